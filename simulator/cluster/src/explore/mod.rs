//! Plays a scenario once cleanly, and then again with things going wrong at its writes.

mod end_state;
mod plan;
mod run;

use std::{
    fmt,
    num::NonZero,
    sync::atomic::{AtomicUsize, Ordering},
};

use parking_lot::Mutex;
use serde_json::Value;

pub use end_state::EndState;
pub(crate) use plan::Countdown;
pub use plan::{Mishap, ParsePlanError, Plan};
use run::Trial;

use crate::Cluster;

/// How many plans a seed draws at most.
const MOST_PLANS: usize = 6;

/// Finds the bugs that show only when a controller crashes, a write fails or a watch misbehaves.
///
/// Every run must finish its scenario, not [fail](Cluster::fail), come to rest, and end as the clean run did. That
/// comparison ignores Events, UIDs, resource versions, generations, times, generated names, the values of Secrets that
/// differ between two clean runs, and the addresses, node ports and nodes that the cluster allocates. A reference to
/// an object that is gone never equals one to an object that exists.
///
/// ```
/// use k8s_openapi::api::core::v1::ConfigMap;
/// use kube::{Api, api::ObjectMeta};
/// use quorate_simulator::{Explorer, Mishap};
/// use serde_json::{from_value, json};
///
/// // The bug: it takes the first object as proof of the second.
/// async fn controller(client: kube::Client) {
///     let api = Api::<ConfigMap>::default_namespaced(client);
///     if let Ok(None) = api.get_opt("first").await {
///         for name in ["first", "second"] {
///             let metadata = ObjectMeta { name: Some(name.into()), ..Default::default() };
///             let _ = api.create(&Default::default(), &ConfigMap { metadata, ..Default::default() }).await;
///         }
///     }
///     std::future::pending().await
/// }
///
/// let exploration = Explorer::new().only(|plan| plan.mishap == Mishap::Crash).run(async |cluster| {
///     let rules = from_value(json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}]))?;
///     cluster.grant("default", "controller", rules).await?;
///     cluster.supervise("default", "controller", controller);
///     Ok(())
/// });
/// assert_eq!(exploration.failures[0].plan, Some("crash:1".parse()?));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Explorer<'a> {
    only: Box<dyn Fn(Plan) -> bool + Sync + 'a>,
    ignore: Box<dyn Fn(&mut Value) + Sync + 'a>,
}

/// What an [`Explorer`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "an exploration proves nothing until its failures are looked at"]
pub struct Exploration {
    /// How many plans or seeds were played, besides the clean run.
    pub plans: usize,
    /// The runs that went wrong, in the order of their plans or seeds. If the clean run did, no plan was played.
    pub failures: Vec<Failure>,
}

/// A run that went wrong. `Display` gives its plan, the reason, and each change that a client made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The first of its plans, or None for the clean run.
    pub plan: Option<Plan>,
    /// All its plans. To replay the run, pass each to [`Cluster::follow`].
    pub plans: Vec<Plan>,
    /// Its seed, if it is from a search. To replay the run, pass that to [`Cluster::vary`] first.
    pub seed: Option<u64>,
    /// What went wrong.
    pub reason: String,
    timeline: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.seed.map(|seed| format!("seed {seed}")).into_iter();
        let parts: Vec<_> = parts.chain(self.plans.iter().map(Plan::to_string)).collect();
        let run = if parts.is_empty() { "the clean run".to_owned() } else { parts.join(", ") };
        write!(f, "{run}: {}\n{}", self.reason, self.timeline)
    }
}

type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

impl Default for Explorer<'_> {
    fn default() -> Self {
        Self { only: Box::new(|_| true), ignore: Box::new(|_| {}) }
    }
}

impl<'a> Explorer<'a> {
    /// An explorer of every plan.
    pub fn new() -> Self {
        Self::default()
    }

    /// Plays only the plans that `wanted` accepts.
    pub fn only(self, wanted: impl Fn(Plan) -> bool + Sync + 'a) -> Self {
        Self { only: Box::new(wanted), ..self }
    }

    /// Lets `ignore` remove from each object what else may differ between runs. An object set to null is left out.
    pub fn ignoring(self, ignore: impl Fn(&mut Value) + Sync + 'a) -> Self {
        Self { ignore: Box::new(ignore), ..self }
    }

    /// Plays `scenario`, each time on a new [`Cluster`] in virtual time, using every core. It should start its
    /// controllers with [`Cluster::supervise`]. A panic in it counts as a failure. This call blocks.
    pub fn run(&self, scenario: impl AsyncFn(Cluster) -> Outcome + Sync) -> Exploration {
        self.explore(&scenario, |writes| {
            let plans = Mishap::SWEPT.iter().flat_map(|mishap| (1..=writes).map(|write| Plan::new(*mishap, write)));
            plans.filter(|plan| (self.only)(*plan)).map(|plan| Trial { seed: None, plans: vec![plan] }).collect()
        })
    }

    /// As [`run`](Self::run), but once for each seed. A seed [varies](Cluster::vary) how long everything takes, and
    /// draws up to six plans that strike in the same run. A failure is shrunk to the fewest plans that still fail.
    pub fn search(
        &self,
        seeds: impl IntoIterator<Item = u64>,
        scenario: impl AsyncFn(Cluster) -> Outcome + Sync,
    ) -> Exploration {
        self.explore(&scenario, |writes| seeds.into_iter().map(|seed| self.draw(seed, writes)).collect())
    }

    /// Half of the plans strike soon after the one before, while the controller is still recovering from that.
    fn draw(&self, seed: u64, writes: usize) -> Trial {
        let (mut random, mut plans) = (fastrand::Rng::with_seed(seed), Vec::<Plan>::new());
        for _ in 0..random.usize(2..=MOST_PLANS) {
            let soon = plans.last().filter(|_| random.bool()).map(|last| last.write + random.usize(1..=3));
            let write = soon.unwrap_or_else(|| random.usize(1..=writes));
            plans.push(Plan::new(Mishap::ALL[random.usize(..Mishap::ALL.len())], write));
        }
        plans.retain(|plan| (self.only)(*plan));
        plans.sort_by_key(|plan| plan.write);
        Trial { seed: Some(seed), plans }
    }

    /// `trials` is given the number of writes in the clean run.
    fn explore(
        &self,
        scenario: &(impl AsyncFn(Cluster) -> Outcome + Sync),
        trials: impl FnOnce(usize) -> Vec<Trial>,
    ) -> Exploration {
        let clean = match self.play_cleanly(scenario) {
            Ok(clean) => clean,
            Err(failure) => return Exploration { plans: 0, failures: vec![failure] },
        };
        let trials = trials(clean.writes);
        let (next, failures) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let play = |trial: &Trial| self.play(scenario, trial, Some(&clean)).err();
        std::thread::scope(|scope| {
            for _ in 0..std::thread::available_parallelism().map_or(1, NonZero::get) {
                scope.spawn(|| {
                    while let Some(trial) = trials.get(next.fetch_add(1, Ordering::Relaxed)) {
                        let failure = play(trial).map(|failure| shrink(failure, play));
                        failures.lock().extend(failure);
                    }
                });
            }
        });
        let mut failures = failures.into_inner();
        failures.sort_by_key(|failure| (failure.seed, failure.plan));
        Exploration { plans: trials.len(), failures }
    }
}

/// Takes plans away from a seed's failure for as long as the run still fails.
fn shrink(mut failure: Failure, play: impl Fn(&Trial) -> Option<Failure>) -> Failure {
    while let Some(smaller) = (0..failure.plans.len()).filter(|_| failure.seed.is_some()).find_map(|left_out| {
        let mut plans = failure.plans.clone();
        plans.remove(left_out);
        play(&Trial { seed: failure.seed, plans })
    }) {
        failure = smaller;
    }
    failure
}
