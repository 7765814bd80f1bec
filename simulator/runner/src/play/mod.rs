//! Plays one scenario on a cluster of its own.

mod expect;
mod explore;
mod faults;
mod machines;
mod mirror;
mod objects;
#[cfg(test)]
mod repeatable;
#[cfg(test)]
mod tests;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::{anyhow, bail};
use quorate_simulator::{Change, Cluster, Plan};
use tokio::{sync::watch, time::Instant};

use crate::{
    models::{self, Models},
    operators::Operators,
    scenario::{Action, Scenario},
    timeline::{Entry, Stint, Timeline, USER},
};

pub(crate) use explore::explore;
use mirror::Mirror;

const ENGINE_START_TIME: Duration = Duration::from_secs(1);

pub(crate) struct Outcome {
    pub timeline: Vec<Entry>,
    pub journal: Vec<Change>,
    pub writers: Vec<Stint>,
    pub took: Duration,
    /// The file, the line and what went wrong.
    pub failure: Option<String>,
}

pub(crate) fn play(scenario: &Scenario, plan: Option<Plan>) -> anyhow::Result<Outcome> {
    in_virtual_time(async {
        let cluster = Cluster::start();
        plan.into_iter().for_each(|plan| cluster.follow(plan));
        let mut stage = Stage::set(cluster, scenario).await?;
        let failure = stage.play(scenario).await.err().map(|failure| format!("{failure:#}"));
        // A plan may strike after the last step. Whether the cluster comes to rest is for the explorer to say.
        if plan.is_some() && failure.is_none() {
            let _ = explore::settle(&stage.cluster).await;
        }
        let Stage { timeline, cluster, .. } = stage;
        let (journal, writers) = (cluster.changes(0), timeline.writers());
        Ok(Outcome { timeline: timeline.take(), journal, writers, took: timeline.elapsed(), failure })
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
    models: Models,
    timeline: Timeline,
    mirror: watch::Receiver<Mirror>,
    /// Where in the cluster's journal the next `expect: history` starts.
    history_from: usize,
    injected: faults::Injected,
    /// When a plan's mishap struck, once it has.
    struck_at: Arc<OnceLock<Instant>>,
}

impl Stage {
    async fn set(cluster: Cluster, scenario: &Scenario) -> anyhow::Result<Self> {
        let timeline = Timeline::start();
        let mirror = Mirror::follow(&cluster);
        let models = models::install(&cluster, &timeline, ENGINE_START_TIME);
        let struck_at = Arc::<OnceLock<_>>::default();
        let (watched, narrator, moment) = (cluster.clone(), timeline.clone(), struck_at.clone());
        tokio::spawn(async move {
            narrator.fault(watched.struck().await);
            moment.get_or_init(Instant::now);
        });

        let operators = Operators::install(&cluster, scenario, &models).await?;
        Ok(Self {
            cluster,
            operators,
            models,
            timeline,
            mirror,
            history_from: 0,
            injected: Default::default(),
            struck_at,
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
            let outcome = cluster.failure().map_or(outcome, |failure| Err(anyhow!(failure)));
            let outcome = self.operators.check_permissions().and(outcome);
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
            Action::Patch { subject, patch, subresource, refused } => {
                let outcome = self.patch(subject, patch, *subresource).await;
                self.check_refusal(outcome, refused.as_deref())?;
            }
            Action::Delete { subject, cascade } => self.delete(subject, *cascade).await?,
            Action::Evict { subject, refused } => {
                let outcome = self.evict(subject).await;
                self.check_refusal(outcome, refused.as_deref())?;
            }
            Action::AddNode { name, zone } => {
                self.timeline.note(USER, format_args!("add Node {name} in {zone}"));
                self.cluster.add_node(name, zone)?;
            }
            Action::Drain { machines, within } => self.drain(machines, *within).await?,
            Action::Inject { fault, target } => self.inject(*fault, target).await?,
            Action::Heal(fault) => self.heal(*fault).await?,
            Action::Upgrade(settings) => {
                self.timeline.note(USER, "restart the operators with new flags");
                self.operators.treat(|treatment| treatment.settings = settings.clone());
            }
            Action::Wait(time) => tokio::time::sleep(*time).await,
            Action::Expect { expectation, timing } => self.expect(expectation, *timing).await?,
        }
        Ok(())
    }
}
