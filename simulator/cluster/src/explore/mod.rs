//! Plays a scenario once cleanly, and then once for each thing that could go wrong at each of its writes.

mod end_state;
mod plan;

use std::{
    fmt,
    num::NonZero,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use parking_lot::Mutex;
use serde_json::Value;

use end_state::EndState;
pub(crate) use plan::Countdown;
pub use plan::{Mishap, ParsePlanError, Plan};

use crate::{Actor, Change, Cluster};

/// Longer than a watch mishap and a watcher's back-off after it.
const QUIET: Duration = Duration::from_secs(30);
const SETTLE_LIMIT: Duration = Duration::from_secs(600);
/// So many writes in the quiet time, all refused or without effect, are no back-off.
const HOT_LOOP: usize = 30;
const NO_WRITES: &str = "no controller sent a write, so there is nothing to explore; start it with Cluster::supervise";
/// In virtual time, so a scenario that waits for ever costs little.
const SCENARIO_LIMIT: Duration = Duration::from_secs(48 * 3600);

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
    /// How many plans were played, besides the clean run.
    pub plans: usize,
    /// The runs that went wrong, in the order of their plans. If the clean run did, no plan was played.
    pub failures: Vec<Failure>,
}

/// A run that went wrong. `Display` gives its plan, the reason, and each change that a client made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// None for the clean run. [`Cluster::follow`] replays it.
    pub plan: Option<Plan>,
    /// What went wrong.
    pub reason: String,
    timeline: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plan = self.plan.map_or("the clean run".to_owned(), |plan| plan.to_string());
        write!(f, "{plan}: {}\n{}", self.reason, self.timeline)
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
        let (clean, writes) = match self.play_cleanly(&scenario) {
            Ok(ended) => ended,
            Err(failure) => return Exploration { plans: 0, failures: vec![failure] },
        };
        let plans = Mishap::ALL.into_iter().flat_map(|mishap| (1..=writes).map(move |write| Plan { mishap, write }));
        let plans: Vec<_> = plans.filter(|plan| (self.only)(*plan)).collect();

        let (next, failures) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        std::thread::scope(|scope| {
            for _ in 0..std::thread::available_parallelism().map_or(1, NonZero::get) {
                scope.spawn(|| {
                    while let Some(plan) = plans.get(next.fetch_add(1, Ordering::Relaxed)) {
                        let failure = self.play(&scenario, Some(*plan), Some(&clean)).err();
                        failures.lock().extend(failure);
                    }
                });
            }
        });
        let mut failures = failures.into_inner();
        failures.sort_by_key(|failure| failure.plan);
        Exploration { plans: plans.len(), failures }
    }

    fn play_cleanly(&self, scenario: &(impl AsyncFn(Cluster) -> Outcome + Sync)) -> Result<(EndState, usize), Failure> {
        // On a thread of its own, so that the caller may be inside a runtime.
        let play = || {
            let played = std::thread::scope(|scope| scope.spawn(|| self.play(scenario, None, None)).join());
            played.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        let (mut end, writes) = play()?;
        if end.has_secrets() {
            end.forget_generated_secrets(&play()?.0);
        }
        Ok((end, writes))
    }

    /// The end of one run, and how many writes the controllers sent.
    fn play(
        &self,
        scenario: &impl AsyncFn(Cluster) -> Outcome,
        plan: Option<Plan>,
        clean: Option<&EndState>,
    ) -> Result<(EndState, usize), Failure> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
        let runtime = runtime.map_err(|error| Failure {
            plan,
            reason: format!("could not start a runtime: {error}"),
            timeline: String::new(),
        })?;
        let cluster = runtime.block_on(async { Cluster::start() });
        plan.into_iter().for_each(|plan| cluster.follow(plan));

        let run = async {
            tokio::select! {
                biased;
                disaster = cluster.failed() => return Err(disaster),
                outcome = scenario(cluster.clone()) => outcome.map_err(|error| error.to_string())?,
                () = tokio::time::sleep(SCENARIO_LIMIT) => return Err("the scenario did not finish".to_owned()),
            }
            cluster.settle(QUIET, SETTLE_LIMIT).await.map_err(|error| error.to_string())?;
            let since = cluster.server().clock.elapsed().saturating_sub(QUIET);
            cluster.server().countdown.read(|countdown| {
                match countdown.writes.iter().filter(|at| **at > since).count() {
                    _ if countdown.writes.is_empty() => Err(NO_WRITES.to_owned()),
                    futile @ HOT_LOOP.. => {
                        Err(format!("it never rests: {futile} writes in its last {QUIET:?} changed nothing"))
                    }
                    _ => Ok(()),
                }
            })
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| runtime.block_on(run))).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(format!("the scenario panicked: {}", message.unwrap_or("no message")))
        });
        cluster.release();
        let failure = |reason| Failure { plan, reason, timeline: timeline(&cluster) };
        outcome.map_err(failure)?;
        let end = EndState::of(&cluster.changes(0), &self.ignore);
        match clean.and_then(|clean| end.difference(clean)) {
            Some(difference) => Err(failure(difference)),
            None => Ok((end, cluster.server().countdown.read(|countdown| countdown.writes.len()))),
        }
    }
}

fn timeline(cluster: &Cluster) -> String {
    let changes = cluster.changes(0).into_iter().filter_map(|Change { at, actor, verb, kind, name, .. }| {
        let who = match actor {
            Actor::ServiceAccount { name, .. } => name,
            Actor::Administrator => "scenario".to_owned(),
            Actor::Kubernetes => return None,
        };
        Some((at, format!("{who:<12}  {verb:?} {kind} {name}")))
    });
    let strike = cluster.server().countdown.read(|countdown| countdown.strike.clone());
    let mut lines: Vec<_> = strike.into_iter().chain(changes).collect();
    lines.sort_by_key(|(at, _)| *at);
    lines.iter().map(|(at, line)| format!("{:9.3}  {line}\n", at.as_secs_f64())).collect()
}
