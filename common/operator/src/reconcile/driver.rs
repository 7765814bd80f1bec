//! One pass over one resource. This is the only place that decides what follows a write that was refused or failed.

use std::{sync::Arc, time::Duration};

use kube::ResourceExt;
use serde_json::json;

use super::{
    CommonProblem, Context, Plan, Reconciler, Report, StatusOf, Step, StepError, measurements::Measurements,
    refusals::Refusals,
};
use crate::{Error, Key, child::kinds::CLAIM};

/// How a pass ended, if it did not fail.
pub(crate) enum Ending {
    /// It reported. The next pass is due after this time, if no watch fires first.
    Complete(Option<Duration>),
    /// It had nothing to go by, or the resource was gone or changing.
    Early,
}

pub(crate) struct Driver<R: Reconciler> {
    reconciler: R,
    refusals: Refusals<R::Problem>,
    pub measurements: Arc<Measurements>,
}

/// What a pass has found and decided so far.
struct Pass<R: Reconciler> {
    cx: Context<R>,
    observed: R::Observed,
    plan: Plan<R>,
    /// Whether the plan comes from live reads and its intent is stored.
    is_committed: bool,
}

impl<R: Reconciler> Driver<R> {
    pub(crate) fn new(reconciler: R) -> Self {
        Self { reconciler, refusals: Refusals::default(), measurements: Arc::default() }
    }

    pub(crate) fn forget(&self, resource: &Key) {
        self.reconciler.forget(resource);
        self.refusals.forget(resource);
        self.measurements.forget(resource);
    }

    /// Runs one pass.
    pub(crate) async fn reconcile(&self, mut cx: Context<R>) -> Result<Ending, Error> {
        if cx.distrusts_caches() && !cx.reread().await? {
            return Ok(Ending::Early);
        }
        let Some(mut observed) = self.reconciler.observe(&cx).await? else { return Ok(Ending::Early) };
        let mut result = self.reconciler.fast_path(&cx, &mut observed).await;
        let mut pass = Pass { plan: self.plan(&cx, &observed)?, cx, observed, is_committed: false };

        if result.is_ok() && pass.changes_something() {
            let planned_for = pass.cx.resource.clone();
            // Boxed, because most passes change nothing and these futures are large.
            result = match Box::pin(self.confirm(&mut pass)).await {
                Ok(true) => Box::pin(self.apply(&mut pass)).await,
                Ok(false) => return Ok(Ending::Early),
                Err(error) => {
                    // The plan is for the resource as it was, and must not be reported on a newer version of it.
                    pass.cx.resource = planned_for;
                    Err(error)
                }
            };
        }
        match result {
            Ok(()) => self.report(&mut pass).await?,
            // Another pass follows at once, and it reports.
            Err(error) if !pass.cx.failures.is_lasting(&error) => return Err(error),
            Err(error) => {
                pass.note_failure(&error);
                if let Err(error) = self.report(&mut pass).await {
                    tracing::debug!(%error, "could not report the failure");
                }
                return Err(error);
            }
        }
        let readings = R::measure(&pass.cx.resource, &pass.observed);
        self.measurements.note(&pass.cx.key, pass.stored_status().and_then(R::leader), readings);
        let interval = self.reconciler.finish(&pass.cx, &pass.observed, &pass.plan);
        Ok(Ending::Complete(interval.into_iter().chain(pass.plan.requeue_after).min()))
    }

    /// Makes a plan in which a step that was lately refused counts as refused again.
    fn plan(&self, cx: &Context<R>, observed: &R::Observed) -> Result<Plan<R>, Error> {
        let mut plan = self.reconciler.plan(&cx.resource, observed)?;
        for id in plan.steps.ids() {
            if let Some(problem) = self.refusals.recall(&cx.key, || request::<R>(plan.steps.due(id)?)) {
                plan.problems.push(problem);
                plan.steps.skip(id);
            }
        }
        Ok(plan)
    }

    /// Plans again from live reads. Returns false if the resource is gone or keeps changing.
    async fn confirm(&self, pass: &mut Pass<R>) -> Result<bool, Error> {
        // The second round is for a cached resource that was out of date, since other objects may matter to the new one.
        for _ in 0..2 {
            let version = pass.cx.resource.resource_version();
            let live = self.reconciler.observe_live(&pass.cx, &pass.observed, &pass.plan).await?;
            // The resource is read last, so that nothing read before can belong to a later one of the same name.
            if !pass.cx.reread().await? {
                break;
            }
            if pass.cx.resource.resource_version() == version {
                pass.plan = self.plan(&pass.cx, &live)?;
                pass.observed = live;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Cancels deletions, stores the finalizer and the intent, and then runs the steps.
    async fn apply(&self, pass: &mut Pass<R>) -> Result<(), Error> {
        for deletion in &pass.plan.cancelled_deletions {
            tracing::info!(kind = %deletion.kind, name = deletion.name, "cancelling a deletion");
            pass.cx.writer.merge_into_existing(deletion.kind, &deletion.name, &deletion.patch()).await?;
        }
        if let Some(finalizer) = pass.missing_finalizer() {
            pass.cx.resource = Arc::new(pass.cx.writer.set_finalizer(&pass.cx.resource, finalizer, true).await?);
        }
        let Pass { cx, observed, plan, is_committed } = pass;
        if let Some(stored) =
            cx.resource.status.as_ref().ok().filter(|it| R::stored_intent(it, observed) != plan.intent)
        {
            let report = R::with_intent(cx, stored, observed, plan);
            write_status(cx, report).await?;
        }
        *is_committed = true;
        for event in std::mem::take(&mut plan.events) {
            cx.publish(event).await;
        }
        for id in plan.steps.ids() {
            let Some(step) = plan.steps.due(id) else { continue };
            match self.run(cx, observed, step).await {
                Ok(()) => continue,
                Err(StepError::Failed(error)) => return Err(error),
                Err(StepError::Postponed) => {}
                Err(StepError::Problem(problem)) => {
                    if let Some(request) = request::<R>(step) {
                        self.refusals.note(&cx.key, request, problem.clone(), R::REMEMBER_REFUSALS_FOR);
                    }
                    plan.problems.push(problem);
                }
            }
            plan.steps.skip(id);
        }
        Ok(())
    }

    async fn run(
        &self,
        cx: &mut Context<R>,
        observed: &R::Observed,
        step: &Step<R::Action>,
    ) -> Result<(), StepError<R::Problem>> {
        let writer = &cx.writer;
        match step {
            Step::Apply(desired, live) => {
                tracing::debug!(kind = %desired.kind(), name = desired.name(), "applying");
                writer.apply(desired, live.as_deref()).await?;
            }
            Step::Create(desired) => {
                tracing::info!(kind = %desired.kind(), name = desired.name(), "creating");
                writer.create(desired.kind(), desired.body()).await?;
            }
            Step::Patch(kind, name, patch) => writer.merge(*kind, name, patch).await?,
            Step::Delete { kind, name, uid, version, because } => {
                tracing::info!(%kind, name, because, "deleting");
                writer.delete(*kind, name, uid, version.as_deref()).await?;
            }
            Step::Orphan(live) => {
                tracing::info!(kind = %live.kind(), name = live.name(), "deleting, and keeping its dependents");
                writer.orphan(live.kind(), live.name(), live.uid()).await?;
            }
            Step::GrowClaim { name, uid, to } => {
                let patch = json!({"metadata": {"uid": uid}, "spec": {"resources": {"requests": {"storage": to}}}});
                writer.merge(CLAIM, name, &patch).await.map_err(|error| match error.refusal() {
                    Some(why) => StepError::Problem(CommonProblem::CannotGrow(name.clone(), why.to_owned()).into()),
                    None => StepError::Failed(error),
                })?;
            }
            Step::MarkNotReady { pod, uid } => {
                tracing::info!(pod, "taking a silent pod out of its Services");
                writer.mark_not_ready(pod, uid).await?;
            }
            Step::PatchSelf(patch) => cx.resource = Arc::new(writer.patch_resource(&cx.resource, patch.clone()).await?),
            Step::RemoveFinalizer(name) => {
                cx.resource = Arc::new(writer.set_finalizer(&cx.resource, name, false).await?)
            }
            Step::Custom(action) => self.reconciler.execute(cx, observed, action).await?,
        }
        Ok(())
    }

    async fn report(&self, Pass { cx, observed, plan, .. }: &mut Pass<R>) -> Result<(), Error> {
        let is_gone = cx.resource.is_terminating() && cx.resource.finalizers().is_empty();
        // A status that this version cannot read is never overwritten.
        let Some(stored) = cx.resource.status.as_ref().ok().filter(|_| !is_gone) else { return Ok(()) };
        let report = self.reconciler.status(cx, stored, observed, plan);
        write_status(cx, report).await
    }
}

impl<R: Reconciler> Pass<R> {
    fn stored_status(&self) -> Option<&StatusOf<R>> {
        self.cx.resource.status.as_ref().ok()
    }

    fn missing_finalizer(&self) -> Option<&'static str> {
        self.plan.finalizer.filter(|it| !self.cx.resource.has_finalizer(it) && !self.cx.resource.is_terminating())
    }

    fn changes_something(&self) -> bool {
        !self.plan.steps.is_empty()
            || !self.plan.cancelled_deletions.is_empty()
            || self.missing_finalizer().is_some()
            || self.stored_status().is_some_and(|stored| R::must_confirm(&self.cx, stored, &self.observed, &self.plan))
    }

    /// Prepares the plan for the status of a failed pass.
    fn note_failure(&mut self, error: &Error) {
        // An intent that came from the caches must not reach the status, where the next pass would act on it.
        if let Some(stored) = self.stored_status().filter(|_| !self.is_committed) {
            self.plan.intent = R::stored_intent(stored, &self.observed);
        }
        self.plan.problems.push(CommonProblem::Failed(error.to_string()).into());
    }
}

/// Writes the status and publishes its Events, unless it equals the stored one.
async fn write_status<R: Reconciler>(cx: &mut Context<R>, (status, events): Report<R>) -> Result<(), Error> {
    if status != *cx.resource.stored_status()? {
        cx.resource = Arc::new(cx.writer.set_status(&cx.resource, &status).await?);
        for event in events {
            cx.publish(event).await;
        }
    }
    Ok(())
}

/// Returns a text that is equal whenever `step` asks for the same thing, if its refusal is to be remembered.
fn request<R: Reconciler>(step: &Step<R::Action>) -> Option<String> {
    match step {
        _ if R::REMEMBER_REFUSALS_FOR.is_zero() => None,
        Step::Apply(desired, live) => Some(desired.request(live.as_deref())),
        Step::GrowClaim { uid, to, .. } => Some(format!("{uid} {}", to.0)),
        Step::Custom(action) => R::request(action),
        _ => None,
    }
}
