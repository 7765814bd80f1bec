//! The reconcile driver, which every controller runs on.
//!
//! An operator implements [`Reconciler`] for each kind of resource. One pass of the driver then goes like this:
//!
//! 1. It observes from the caches, runs the fast path and makes a [`Plan`].
//! 2. If the plan would change anything, it observes again from the API server and plans again, because caches lag.
//! 3. It cancels the deletions that the plan takes back. It then stores the finalizer and the plan's intent, so that a
//!    crash during the steps loses no decision.
//! 4. It runs the [`Steps`]. A step that the API server refuses becomes a problem, the steps that need it are skipped,
//!    and the rest run. Any other failure ends the pass, which is tried again after a backoff.
//! 5. It writes the status if that has changed. After a failure, it does so once the failure has repeated.

mod context;
mod driver;
mod failures;
mod measurements;
mod problem;
mod refusals;
mod steps;

use std::time::Duration;

use kube::core::object::HasStatus;
use smart_default::SmartDefault;

pub use context::Context;
pub(crate) use driver::{Driver, Ending};
pub(crate) use failures::Failures;
pub use problem::{CommonProblem, FAILED, REFUSED, StepError};
pub use steps::{CancelledDeletion, Step, StepId, Steps};

use crate::{CustomResource, Error, Key, NewEvent, Readiness, Reading, Stored};

/// The status type of a reconciler's resource.
pub type StatusOf<R> = <<R as Reconciler>::Resource as HasStatus>::Status;

/// A status to write, and the Events to publish if it differs from the stored one.
pub type Report<R> = (StatusOf<R>, Vec<NewEvent>);

/// What is particular to the controller of one kind of resource.
pub trait Reconciler: Sized + Send + Sync + 'static {
    /// The custom resource that it reconciles.
    type Resource: CustomResource;
    /// Everything that it reads about one resource at one time.
    type Observed: Send + Sync;
    /// The part of the status that records decisions, and that must be stored before any step acts on them.
    type Intent: Default + PartialEq + Send + Sync;
    /// What a plan passes on to the status besides its problems, such as what it is waiting for.
    type Progress: Default + Send + Sync;
    /// The steps of its own, such as a call to a database.
    type Action: Send + Sync;
    /// Something that a person has to fix.
    type Problem: From<CommonProblem> + Clone + Send + Sync;

    /// For how long a refused write is not sent again. No watch reports that a quota or a webhook has changed.
    const REMEMBER_REFUSALS_FOR: Duration = Duration::ZERO;

    /// Tells from the stored status whether the resource is ready, for the metrics.
    fn readiness(resource: &Stored<Self::Resource>) -> Readiness;

    /// Returns the values of further gauges, from the stored status.
    fn readings(_resource: &Stored<Self::Resource>) -> Vec<Reading> {
        Vec::new()
    }

    /// Returns the gauges that are not in the status, such as figures that keep changing.
    fn measure(_resource: &Stored<Self::Resource>, _observed: &Self::Observed) -> Vec<Reading> {
        Vec::new()
    }

    /// Returns the member that takes the writes, if there is just one. Its changes are counted as failovers.
    fn leader(_status: &StatusOf<Self>) -> Option<&str> {
        None
    }

    /// Observes from the caches. `None` ends the pass, because there is nothing to go by or nothing left to do.
    fn observe(&self, cx: &Context<Self>) -> impl Future<Output = Result<Option<Self::Observed>, Error>> + Send;

    /// Makes the writes that traffic waits on, with no live read first, and updates `observed` to match.
    fn fast_path(
        &self,
        _cx: &Context<Self>,
        _observed: &mut Self::Observed,
    ) -> impl Future<Output = Result<(), Error>> + Send {
        async { Ok(()) }
    }

    /// Observes from the API server. `cached` and `plan` are what the caches led to.
    fn observe_live(
        &self,
        cx: &Context<Self>,
        cached: &Self::Observed,
        plan: &Plan<Self>,
    ) -> impl Future<Output = Result<Self::Observed, Error>> + Send;

    /// Decides what to do. It has no effects.
    fn plan(&self, resource: &Stored<Self::Resource>, observed: &Self::Observed) -> Result<Plan<Self>, Error>;

    /// Returns the intent that `status` holds.
    fn stored_intent(status: &StatusOf<Self>, observed: &Self::Observed) -> Self::Intent;

    /// Whether a plan that has no steps must still be made again from live reads.
    fn must_confirm(
        _cx: &Context<Self>,
        stored: &StatusOf<Self>,
        observed: &Self::Observed,
        plan: &Plan<Self>,
    ) -> bool {
        plan.intent != Self::stored_intent(stored, observed)
    }

    /// Returns the status to write before the steps run. It must hold the plan's intent.
    fn with_intent(
        cx: &Context<Self>,
        stored: &StatusOf<Self>,
        observed: &Self::Observed,
        plan: &Plan<Self>,
    ) -> Report<Self>;

    /// Runs one of its own steps.
    fn execute(
        &self,
        cx: &Context<Self>,
        observed: &Self::Observed,
        action: &Self::Action,
    ) -> impl Future<Output = Result<(), StepError<Self::Problem>>> + Send;

    /// Returns a text that is equal whenever `action` asks for the same thing, if its refusal is to be remembered.
    fn request(_action: &Self::Action) -> Option<String> {
        None
    }

    /// Returns the status to write at the end of the pass.
    fn status(
        &self,
        cx: &Context<Self>,
        stored: &StatusOf<Self>,
        observed: &Self::Observed,
        plan: &Plan<Self>,
    ) -> Report<Self>;

    /// Ends a pass that did not fail, and returns how soon to reconcile again if no watch fires first.
    fn finish(&self, cx: &Context<Self>, observed: &Self::Observed, plan: &Plan<Self>) -> Option<Duration>;

    /// Drops what it keeps in memory about a resource that no longer exists.
    ///
    /// A watch that has to list again misses deletions. The driver learns of those only when it tries to reconcile the
    /// resource, so a reconciler that keeps anything must always ask to be run again.
    fn forget(&self, _resource: &Key) {}
}

/// What one pass is to do and to report.
#[derive(SmartDefault)]
pub struct Plan<R: Reconciler> {
    /// A finalizer that the resource must have before the intent is stored.
    pub finalizer: Option<&'static str>,
    /// The deletions that the stored intent allows and `intent` does not. `intent` is stored only once they are cancelled.
    pub cancelled_deletions: Vec<CancelledDeletion>,
    /// The decisions, which are stored before any step runs.
    pub intent: R::Intent,
    /// The Events to publish once the intent is stored.
    pub events: Vec<NewEvent>,
    /// The writes and actions.
    pub steps: Steps<R::Action>,
    /// What the status is to say of the work in hand.
    pub progress: R::Progress,
    /// What a person has to fix. The driver adds refused steps, and a failure that has repeated.
    pub problems: Vec<R::Problem>,
    /// When a wait ends that no watch will report.
    pub requeue_after: Option<Duration>,
}

impl<R: Reconciler> Plan<R> {
    /// A plan that keeps `intent` and does nothing.
    pub fn new(intent: R::Intent) -> Self {
        Self { intent, ..Self::default() }
    }

    /// Adds problems.
    #[must_use]
    pub fn with_problems(mut self, problems: impl IntoIterator<Item = impl Into<R::Problem>>) -> Self {
        self.problems.extend(problems.into_iter().map(Into::into));
        self
    }

    /// Asks for another pass after `wait` at the latest.
    pub fn requeue_in(&mut self, wait: Duration) {
        self.requeue_after = Some(self.requeue_after.map_or(wait, |other| other.min(wait)));
    }
}
