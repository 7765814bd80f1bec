//! Plays one scenario on a cluster of its own.

mod expect;
mod explore;
mod faults;
mod objects;
#[cfg(test)]
mod tests;

use std::{sync::Arc, time::Duration};

use anyhow::{anyhow, bail};
use quorate_simulator::{Cluster, Plan};
use tokio::sync::watch;

use crate::{
    consensus::Consensus,
    merges,
    operators::Operators,
    scenario::{Action, Expectation, Scenario},
    timeline::Timeline,
};

pub(crate) use explore::explore;

/// Who acts in the steps of a scenario, on the timeline.
const USER: &str = "you";

pub(crate) struct Outcome {
    pub timeline: String,
    pub took: Duration,
    /// The file, the line and what went wrong.
    pub failure: Option<String>,
}

pub(crate) fn play(scenario: &Scenario, plan: Option<Plan>) -> anyhow::Result<Outcome> {
    in_virtual_time(async {
        let cluster = Cluster::start();
        plan.into_iter().for_each(|plan| cluster.follow(plan));
        let mut stage = Stage::set(cluster, scenario).await?;
        stage.is_exploring = plan.is_some();
        let failure = stage.play(scenario).await.err().map(|failure| format!("{failure:#}"));
        Ok(Outcome { took: stage.timeline.elapsed(), timeline: stage.timeline.to_string(), failure })
    })?
}

/// Runs `work` on a runtime whose clock jumps ahead whenever every task waits.
fn in_virtual_time<T>(work: impl Future<Output = T>) -> std::io::Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build()?.block_on(work))
}

/// A cluster with the operators and models installed.
struct Stage {
    cluster: Cluster,
    operators: Operators,
    consensus: Consensus,
    timeline: Timeline,
    /// Fires on every change in the cluster.
    changed: watch::Receiver<()>,
    /// Where in the cluster's journal the next `expect: history` starts.
    history_from: usize,
    injected: faults::Injected,
    /// Whether a mishap may strike, which can cost time and Events.
    is_exploring: bool,
}

impl Stage {
    async fn set(cluster: Cluster, scenario: &Scenario) -> anyhow::Result<Self> {
        let timeline = Timeline::start();
        let (announce, changed) = watch::channel(());
        let narrator = timeline.clone();
        cluster.on_change(move |change| {
            narrator.narrate(change);
            announce.send_replace(());
        });
        let consensus = Consensus::new(timeline.clone());
        cluster.add_model(Arc::new(consensus.clone()));
        let guard = consensus.clone();
        cluster.on_change(move |change| guard.judge(change));

        merges::guard(&cluster);

        let operators = Operators::install(&cluster, scenario, &consensus).await?;
        Ok(Self {
            cluster,
            operators,
            consensus,
            timeline,
            changed,
            history_from: 0,
            injected: Default::default(),
            is_exploring: false,
        })
    }

    async fn play(&mut self, scenario: &Scenario) -> anyhow::Result<()> {
        let cluster = self.cluster.clone();
        for step in &scenario.steps {
            let outcome = tokio::select! {
                biased;
                disaster = cluster.failed() => Err(anyhow!(disaster)),
                outcome = self.take(&step.action) => outcome,
            };
            // A missing permission explains whatever else went wrong.
            let forbidden = self.operators.forbidden().map(|it| format!("the chart's role lacks a permission: {it}"));
            let outcome = forbidden.or(cluster.failure()).map_or(outcome, |failure| Err(anyhow!(failure)));
            if let Err(failure) = outcome {
                bail!("{}:{}: {failure:#}", scenario.path.display(), step.line);
            }
        }
        Ok(())
    }

    async fn take(&mut self, action: &Action) -> anyhow::Result<()> {
        match action {
            Action::Say(text) => self.timeline.heading(text),
            Action::Apply { objects, namespace, refused } => {
                let outcome = self.apply(objects, namespace.as_deref()).await;
                self.check_refusal(outcome, refused.as_deref())?;
            }
            Action::Patch { subject, patch, refused } => {
                let outcome = self.patch(subject, patch).await;
                self.check_refusal(outcome, refused.as_deref())?;
            }
            Action::Delete { subject, cascade } => self.delete(subject, *cascade).await?,
            Action::Inject { fault, target } => self.inject(*fault, target).await?,
            Action::Heal(fault) => self.heal(*fault).await?,
            Action::Wait(time) => tokio::time::sleep(*time).await,
            Action::Expect { expectation, within, lasting } if self.is_exploring => {
                if matches!(expectation, Expectation::Quiet) {
                    tokio::time::sleep(explore::RECOVERY_TIME).await;
                }
                if !self.is_about_events(expectation) {
                    self.expect(expectation, *within + explore::RECOVERY_TIME, *lasting).await?;
                }
            }
            Action::Expect { expectation, within, lasting } => self.expect(expectation, *within, *lasting).await?,
        }
        Ok(())
    }
}
