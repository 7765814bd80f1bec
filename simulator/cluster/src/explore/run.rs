//! One run of a scenario, on a cluster and a runtime of its own.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    time::Duration,
};

use super::{EndState, Explorer, Failure, Outcome, Plan, plan::HOT_LOOP};
use crate::{Actor, Change, Cluster, sync::panic_text};

/// Longer than a watch mishap and a watcher's back-off after it.
const QUIET: Duration = Duration::from_secs(30);
const SETTLE_LIMIT: Duration = Duration::from_secs(600);
const NO_WRITES: &str = "no controller sent a write, so there is nothing to explore; start it with Cluster::supervise";
/// In virtual time, so a scenario that waits for ever costs little.
const SCENARIO_LIMIT: Duration = Duration::from_secs(48 * 3600);

/// What sets a run apart from the clean one.
#[derive(Clone, Default)]
pub(super) struct Trial {
    pub(super) seed: Option<u64>,
    pub(super) plans: Vec<Plan>,
}

/// How a run that passed has ended.
pub(super) struct Ended {
    pub(super) state: EndState,
    /// How many writes the controllers sent.
    pub(super) writes: usize,
}

impl Trial {
    fn failure(&self, reason: String, timeline: String) -> Failure {
        Failure { plan: self.plans.first().copied(), plans: self.plans.clone(), seed: self.seed, reason, timeline }
    }
}

impl Explorer<'_> {
    pub(super) fn play_cleanly(&self, scenario: &(impl AsyncFn(Cluster) -> Outcome + Sync)) -> Result<Ended, Failure> {
        // On a thread of its own, so that the caller may be inside a runtime.
        let play = || {
            let played =
                std::thread::scope(|scope| scope.spawn(|| self.play(scenario, &Trial::default(), None)).join());
            played.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        let mut clean = play()?;
        if clean.state.has_secrets() {
            clean.state.forget_generated_secrets(&play()?.state);
        }
        Ok(clean)
    }

    pub(super) fn play(
        &self,
        scenario: &impl AsyncFn(Cluster) -> Outcome,
        trial: &Trial,
        clean: Option<&Ended>,
    ) -> Result<Ended, Failure> {
        // With I/O, since most controllers listen for signals.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().start_paused(true).build();
        let runtime =
            runtime.map_err(|error| trial.failure(format!("could not start a runtime: {error}"), String::new()))?;
        let cluster = runtime.block_on(async { Cluster::start() });
        trial.seed.into_iter().for_each(|seed| cluster.vary(seed));
        trial.plans.iter().for_each(|plan| cluster.follow(*plan));

        let run = async {
            tokio::select! {
                biased;
                disaster = cluster.failed() => return Err(disaster),
                outcome = scenario(cluster.clone()) => outcome.map_err(|error| error.to_string())?,
                () = tokio::time::sleep(SCENARIO_LIMIT) => return Err("the scenario did not finish".to_owned()),
            }
            come_to_rest(&cluster).await
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| runtime.block_on(run)))
            .unwrap_or_else(|panic| Err(format!("the scenario panicked: {}", panic_text(&*panic))));
        let failure = |reason| trial.failure(reason, timeline(&cluster));
        outcome.map_err(failure)?;
        let state = EndState::of(&cluster, &self.ignore);
        match clean.and_then(|clean| state.difference(&clean.state, "the clean run")) {
            Some(difference) => Err(failure(difference)),
            None => Ok(Ended { state, writes: cluster.writes() }),
        }
    }
}

async fn come_to_rest(cluster: &Cluster) -> Result<(), String> {
    cluster.settle(QUIET, SETTLE_LIMIT).await.map_err(|error| error.to_string())?;
    let since = cluster.server().clock.elapsed().saturating_sub(QUIET);
    cluster.server().countdown.read(|countdown| match countdown.latest.iter().filter(|at| **at > since).count() {
        _ if countdown.writes == 0 => Err(NO_WRITES.to_owned()),
        HOT_LOOP.. => Err(format!("it never rests: {HOT_LOOP} or more writes in its last {QUIET:?} changed nothing")),
        _ => Ok(()),
    })
}

fn timeline(cluster: &Cluster) -> String {
    let changes = cluster.changes(0).into_iter().filter_map(|Change { at, actor, verb, kind, name, .. }| {
        let who = match actor {
            Actor::ServiceAccount { name, .. } | Actor::User { name } => name,
            Actor::Administrator => "scenario".to_owned(),
            Actor::Kubernetes => return None,
        };
        Some((at, format!("{who:<12}  {verb:?} {kind} {name}")))
    });
    let strikes = cluster.server().countdown.read(|countdown| countdown.strikes.clone());
    let mut lines: Vec<_> = strikes.into_iter().chain(changes).collect();
    lines.sort_by_key(|(at, _)| *at);
    lines.iter().map(|(at, line)| format!("{:9.3}  {line}\n", at.as_secs_f64())).collect()
}
