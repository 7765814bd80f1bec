//! Plays one scenario on a cluster of its own.

mod causes;
mod effects;
mod expect;
mod explore;
mod faults;
mod fresh;
mod machines;
mod mirror;
mod objects;
mod relevance;
#[cfg(test)]
mod repeatable;
#[cfg(test)]
mod tests;

use std::{sync::Arc, time::Duration};

use itertools::Itertools;
use parking_lot::Mutex;
use quorate_simulator::{Change, Cluster, Mishap, Plan};
use tokio::{sync::watch, time::Instant};

use crate::{
    blind_time::BlindTime,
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
    /// What kind of failure that is.
    pub cause: Option<Cause>,
    /// The indexes of the steps that were taken.
    pub taken: Vec<usize>,
    /// Those among them whose faults had no effect.
    pub idle: Vec<usize>,
    /// The verbs of the steps that were taken.
    pub verbs: Vec<&'static str>,
    /// The mishaps of `mishap` steps whose writes came.
    pub struck: Vec<Mishap>,
}

/// Why a scenario has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// An operator broke a safety rule, panicked or lacked a permission.
    Rule,
    /// The step with this index could not be taken, or its expectation was not met.
    Step(usize),
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Failure {
    cause: Cause,
    message: String,
}

pub(crate) fn play(scenario: &Scenario, plan: Option<Plan>) -> anyhow::Result<Outcome> {
    in_virtual_time(async {
        let cluster = Cluster::start();
        plan.into_iter().for_each(|plan| cluster.follow(plan));
        let mut stage = Stage::set(cluster, scenario).await?;
        let (cause, failure) = stage.play(scenario).await.err().map(|it| (it.cause, it.message)).unzip();
        // A plan may strike after the last step. Whether the cluster comes to rest is for the explorer to say.
        if plan.is_some() && failure.is_none() {
            let _ = explore::settle(&stage.cluster).await;
        }
        stage.review_effects(None);
        let Stage { timeline, cluster, taken, plans, awaited, .. } = stage;
        let idle = awaited.iter().map(|fault| fault.step).collect();
        let struck = plans.iter().filter(|plan| plan.write <= cluster.writes()).map(|plan| plan.mishap).collect();
        let verbs = taken.iter().map(|index| scenario.steps[*index].verb).collect();
        let (journal, writers, took) = (cluster.changes(0), timeline.writers(), timeline.elapsed());
        Ok(Outcome { timeline: timeline.take(), journal, writers, took, failure, cause, taken, idle, verbs, struck })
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
    awaited: Vec<effects::Awaited>,
    /// When the latest mishap struck, once one has.
    struck_at: Arc<Mutex<Option<Instant>>>,
    /// Those of the `mishap` steps so far.
    plans: Vec<Plan>,
    /// The index of the step that is being taken.
    step: usize,
    /// The indexes of the steps that have been taken.
    taken: Vec<usize>,
}

impl Stage {
    async fn set(cluster: Cluster, scenario: &Scenario) -> anyhow::Result<Self> {
        scenario.seed.into_iter().for_each(|seed| cluster.vary(seed));
        if !scenario.names_managed_fields {
            cluster.omit_managed_fields();
        }
        let timeline = Timeline::start();
        let mirror = Mirror::follow(&cluster);
        let models = models::install(&cluster, &timeline, ENGINE_START_TIME, scenario.seed.is_some());
        let struck_at = Arc::<Mutex<_>>::default();
        let (watched, narrator, moment) = (cluster.clone(), timeline.clone(), struck_at.clone());
        tokio::spawn(async move {
            for earlier in 0..usize::MAX {
                narrator.fault(watched.struck_after(earlier).await);
                *moment.lock() = Some(Instant::now());
            }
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
            awaited: Vec::new(),
            struck_at,
            plans: Vec::new(),
            step: 0,
            taken: Vec::new(),
        })
    }

    async fn play(&mut self, scenario: &Scenario) -> Result<(), Failure> {
        let cluster = self.cluster.clone();
        let failure = |index: usize, cause, why: anyhow::Error| Failure {
            cause,
            message: format!("{}:{}: {why:#}", scenario.path.display(), scenario.steps[index].line),
        };
        for (index, step) in scenario.steps.iter().enumerate() {
            self.step = index;
            let outcome = tokio::select! {
                biased;
                _ = cluster.failed() => Ok(()),
                outcome = self.take(&step.action, scenario) => outcome,
            };
            // A missing permission explains whatever else went wrong.
            let broken = self.operators.check_permissions().err().or_else(|| cluster.failure().map(anyhow::Error::msg));
            match (broken, outcome) {
                (Some(why), _) => return Err(failure(index, Cause::Rule, why)),
                (None, Ok(())) => self.taken.push(index),
                (None, Err(why)) if step.is_optional => self.timeline.note(USER, format_args!("skip a step: {why:#}")),
                (None, Err(why)) => return Err(failure(index, Cause::Step(index), why)),
            }
        }
        // A mishap, or a fault that a search has drawn, may rightly keep away what a fault was waiting for.
        if self.struck_at.lock().is_some() || scenario.is_drawn {
            return Ok(());
        }
        self.review_effects(None);
        let faults = self.awaited.iter().filter(|it| self.is_mistaken(it)).map(|it| (it.step, it.to_string()));
        let mishaps = scenario.steps.iter().positions(|step| matches!(step.action, Action::Mishap(_)));
        let mishaps =
            mishaps.map(|index| (index, "the mishap never struck, because the operators sent fewer writes".into()));
        match faults.chain(mishaps).find(|(index, _)| !scenario.steps[*index].is_optional) {
            Some((index, why)) => Err(failure(index, Cause::Step(index), anyhow::Error::msg(why))),
            None => Ok(()),
        }
    }

    async fn take(&mut self, action: &Action, scenario: &Scenario) -> anyhow::Result<()> {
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
            Action::Mishap(plan) => {
                let plan = Plan::new(plan.mishap, self.cluster.writes().saturating_add(plan.write));
                self.cluster.follow(plan);
                self.plans.push(plan);
                if plan.mishap == Mishap::OldLeader {
                    self.models.blind_time.extend_to(BlindTime::LONGEST);
                }
            }
            Action::CompareWithFresh => self.compare_with_fresh(scenario).await?,
            Action::Upgrade(settings) => {
                self.timeline.note(USER, "restart the operators with new flags");
                self.operators.treat(|treatment| treatment.settings = settings.clone());
            }
            Action::Wait(time) => tokio::time::sleep(*time).await,
            Action::Expect { expectation, timing } => {
                self.expect(expectation, *timing, scenario.seed.is_some()).await?
            }
        }
        Ok(())
    }
}
