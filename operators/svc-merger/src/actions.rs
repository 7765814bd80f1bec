//! Executes the steps that only this operator has.

use kube::api::Preconditions;
use quorate_common::{
    NewEvent,
    child::Desired,
    reconcile::{Context, StepError},
};

use crate::{
    crd::Spec,
    observe::{Observed, SERVICE, SLICE, live_pods},
    plan::{Action, Problem, Served},
    reconciler::Merges,
    restore::restore,
};

pub(crate) async fn execute(
    cx: &Context<Merges>,
    spec: &Spec,
    observed: &Observed,
    action: &Action,
) -> Result<(), StepError<Problem>> {
    let (writer, merged) = (&cx.writer, &spec.service_name);
    match action {
        Action::CreateService(service) => {
            writer.create(SERVICE, service.body()).await?;
            cx.publish(NewEvent::normal("ServiceCreated", format!("created Service {merged}"))).await;
        }
        Action::RepairService(patch) => writer.json_patch(SERVICE, merged, patch.clone()).await?,
        Action::WriteSlice { slice, exists, owner_uid, .. } => {
            let desired = Desired::new(slice.as_ref());
            match if *exists { None } else { writer.read(SLICE, desired.name()).await? } {
                // A foreign slice of that name must not be overwritten, so the API server is left to refuse a creation.
                Some(live) if !live.is_controlled_by(owner_uid) && !live.is_ours() => {
                    writer.create(SLICE, desired.body()).await?;
                }
                live => writer.apply(&desired, live.as_ref()).await?,
            }
        }
        Action::DeleteSource { source, live } => {
            // The plan used the pod cache. If the live pods differ, their watch events will trigger another pass.
            let selector = source.serving().and_then(|it| it.selector()).ok_or(StepError::Postponed)?;
            let (served, pods) = (Served::by(&observed.slices, spec.strategy), live_pods(writer, selector).await?);
            if source.obstacle(spec, &served, &pods).is_some() {
                return Err(StepError::Postponed);
            }
            let (uid, resource_version) = (Some(live.uid.clone()), Some(live.resource_version.clone()));
            writer.delete_if(SERVICE, &source.name, Preconditions { uid, resource_version }).await?;
            let message = format!("deleted Service {}, whose pods {merged} now serves", source.name);
            cx.publish(NewEvent::normal("SourceDeleted", message)).await;
        }
        Action::Restore { name, snapshot } => restore(cx, name, snapshot).await?,
    }
    Ok(())
}
