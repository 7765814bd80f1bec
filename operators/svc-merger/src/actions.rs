//! Executes the steps that only this operator has.

use std::sync::Arc;

use kube::ResourceExt;
use quorate_common::{
    Error, NewEvent,
    child::Desired,
    reconcile::{Context, StepError},
};
use serde_json::json;

use crate::{
    crd::Spec,
    keys,
    observe::{Observed, Pod, SERVICE, SLICE, live_pods},
    plan::{Action, Problem, Served, own_slices},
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
            mark_slices(cx, observed, &pods).await?;
            writer.delete(SERVICE, &source.name, &live.uid, Some(&live.resource_version)).await?;
            let message = format!("deleted Service {}, whose pods {merged} now serves", source.name);
            cx.publish(NewEvent::normal("SourceDeleted", message)).await;
        }
        Action::Restore { name, snapshot } => restore(cx, name, snapshot).await?,
    }
    Ok(())
}

/// Annotates the slices that list `pods`, whose source is about to be deleted. A former leader may have sent a write that
/// takes those pods out of a slice, and this change of the slice makes that write fail.
async fn mark_slices(cx: &Context<Merges>, observed: &Observed, pods: &[Arc<Pod>]) -> Result<(), Error> {
    let generation = cx.resource.metadata.generation.unwrap_or_default().to_string();
    let patch = json!({"metadata": {"annotations": {keys::SOURCE_DELETED_AT: generation}}});
    for slice in own_slices(&observed.slices) {
        let mut listed = slice.endpoints.iter().filter_map(|endpoint| endpoint.target_ref.as_ref()?.uid.as_ref());
        let is_marked = slice.annotations().get(keys::SOURCE_DELETED_AT) == Some(&generation);
        if !is_marked && listed.any(|uid| pods.iter().any(|pod| pod.uid == *uid)) {
            cx.writer.merge(SLICE, &slice.name_any(), &patch).await?;
        }
    }
    Ok(())
}
