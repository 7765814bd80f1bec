//! The controller of `SvcMergerObj`, as the reconcile driver sees it.

use std::{borrow::Cow, sync::Arc, time::Duration};

use kube::ResourceExt;
use quorate_common::{
    Error, FieldError, Manager, Readiness, Runtime, conditions, health, names,
    reconcile::{CommonProblem, Context, Reconciler, Report, Step, StepError},
};
use serde_json::json;

use crate::{
    actions,
    crd::{SourceStatus, Spec, Status, SvcMergerObj},
    keys,
    observe::{Lister, Merge, Observed, Observer, SLICE},
    plan::{self, Action, Plan, Problem, Progress},
    status, validate,
};

/// No watch reports that a quota has been raised or an admission rule lifted.
const RETRY_REFUSED: Duration = Duration::from_secs(30);

/// Runs the operator until the future is dropped.
pub async fn run(runtime: Runtime) {
    let manager = Manager::new(runtime, keys::MANAGER);
    manager.with(|controller| Merges { observer: Observer::new(controller), lister: Lister::default() }).run().await;
}

pub(crate) struct Merges {
    observer: Observer,
    lister: Lister,
}

impl Reconciler for Merges {
    type Resource = SvcMergerObj;
    type Observed = Observed;
    /// Each source as it will stand once the steps are done.
    type Intent = Vec<SourceStatus>;
    type Progress = Progress;
    type Action = Action;
    type Problem = Problem;

    fn readiness(merge: &Merge) -> Readiness {
        Readiness::ready_if(merge.status.as_ref().is_ok_and(|it| conditions::holds(&it.conditions, health::READY)))
    }

    async fn observe(&self, cx: &Context<Self>) -> Result<Option<Observed>, Error> {
        let is_finalized = cx.resource.is_terminating() && !cx.resource.has_finalizer(keys::FINALIZER);
        Ok((!is_finalized).then(|| self.observer.cached(&cx.resource, &usable_spec(&cx.resource).0)))
    }

    /// Writes the slices in which only the pods' readiness has changed, because traffic waits on that. However stale the
    /// rest of the view is, such a write moves no pod, and it fails if the slice has changed.
    async fn fast_path(&self, cx: &Context<Self>, observed: &mut Observed) -> Result<(), Error> {
        if observed.slices.is_empty() && observed.alias_slices.is_empty() {
            return Ok(());
        }
        let plan = self.plan(&cx.resource, observed)?;
        for step in plan.steps.iter() {
            let Step::Custom(Action::WriteSlice { slice, is_readiness_only: true, .. }) = step else { continue };
            let mut slices = observed.slices.iter_mut().chain(&mut observed.alias_slices);
            let Some(cached) = slices.find(|it| it.metadata.name == slice.metadata.name) else {
                continue;
            };
            // A merge patch costs the API server much less than server-side apply.
            let patch =
                json!({"metadata": {"resourceVersion": cached.resource_version()}, "endpoints": slice.endpoints});
            match cx.writer.merge(SLICE, &slice.name_any(), &patch).await {
                Ok(()) => Arc::make_mut(cached).endpoints.clone_from(&slice.endpoints),
                // The step stays in the plan, so the driver tries it again after a live read.
                Err(error) if error.status().is_some() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    async fn observe_live(&self, cx: &Context<Self>, cached: &Observed, _: &Plan) -> Result<Observed, Error> {
        let mut observed = self.observer.live(&cx.writer, &cx.resource, &usable_spec(&cx.resource).0, cached).await?;
        // Listing the whole namespace is costly, so it waits until a source is to be deleted or restored.
        let moves_source =
            |step: &_| matches!(step, &Step::Custom(Action::DeleteSource { .. } | Action::Restore { .. }));
        if self.plan(&cx.resource, &observed)?.steps.iter().any(moves_source) {
            observed.merges = self.lister.live(&cx.writer, &cx.resource).await?;
        }
        Ok(observed)
    }

    fn plan(&self, merge: &Merge, observed: &Observed) -> Result<Plan, Error> {
        let (stored, (spec, errors)) = (merge.stored_status()?, usable_spec(merge));
        // An invalid spec must not keep a deleted merge's sources from coming back. The status is enough for that.
        if errors.is_empty() || merge.is_terminating() {
            return Ok(plan::plan(merge, &spec, stored, observed));
        }
        let progress = Progress { ready_endpoints: plan::count(observed.working_endpoints()) };
        let plan = Plan { progress, ..Plan::new(stored.sources.clone()) };
        Ok(plan.with_problems(errors.into_iter().map(CommonProblem::InvalidSpec)))
    }

    fn stored_intent(status: &Status, _: &Observed) -> Vec<SourceStatus> {
        status.sources.clone()
    }

    fn must_confirm(_: &Context<Self>, stored: &Status, _: &Observed, plan: &Plan) -> bool {
        status::moves_a_source(stored, plan)
    }

    fn with_intent(_: &Context<Self>, stored: &Status, _: &Observed, plan: &Plan) -> Report<Self> {
        let status = status::before_acting(stored, plan);
        let events = status::transitions(stored, &status);
        (status, events)
    }

    async fn execute(
        &self,
        cx: &Context<Self>,
        observed: &Observed,
        action: &Action,
    ) -> Result<(), StepError<Problem>> {
        actions::execute(cx, &usable_spec(&cx.resource).0, observed, action).await
    }

    fn status(&self, cx: &Context<Self>, stored: &Status, _: &Observed, plan: &Plan) -> Report<Self> {
        let (status, warnings) =
            status::after_acting(&cx.resource, &usable_spec(&cx.resource).0, stored, plan, cx.now());
        let events = [status::transitions(stored, &status), warnings].concat();
        (status, events)
    }

    fn finish(&self, _: &Context<Self>, _: &Observed, plan: &Plan) -> Option<Duration> {
        let is_refusal =
            |it: &_| matches!(it, &Problem::Common(CommonProblem::Refused(..)) | &Problem::RestoreFailed { .. });
        plan.problems.iter().any(is_refusal).then_some(RETRY_REFUSED)
    }
}

/// Returns the spec, or else as much of it as can be used and what is wrong with it.
fn usable_spec(merge: &Merge) -> (Cow<'_, Spec>, Vec<FieldError>) {
    let errors = match validate::spec(merge) {
        Ok(spec) => return (Cow::Borrowed(spec), Vec::new()),
        Err(errors) => errors,
    };
    // The ports may be what is wrong. Those of the live Service stay served whatever the spec says.
    let mut spec = Spec { ports: Spec::default().ports, ..merge.spec.clone().unwrap_or_default() };
    spec.services.retain(|name| names::is_service_name(name));
    spec.service_name = merge.status.as_ref().ok().and_then(|it| it.service_name.clone()).unwrap_or(spec.service_name);
    (Cow::Owned(spec), errors)
}
