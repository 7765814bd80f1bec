//! `switchover`, `restart` and `rebuild`.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use kube::{
    ResourceExt,
    api::{Patch, PatchParams},
};
use quorate_common::{
    health::READY,
    replacement::{Phase, REBUILD},
};
use serde_json::{Value, json};

use crate::{
    arguments::{Rebuild, Restart, Switchover},
    follow::{Progress, follow},
    kind::Kind,
    resource::{Resource, SwitchoverPhase},
    session::Session,
    terminal,
};

const SWITCHOVER: &str = "quorate.dev/switchover";
/// The annotation that `kubectl rollout restart` uses.
const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";
const UNSEEN: &str = "waiting for the operator";

pub(crate) async fn switch_over(session: &Session, options: &Switchover) -> Result<()> {
    let resource = session.find(&options.name).await?;
    ensure!(matches!(resource.kind, Kind::Rsm | Kind::Pxc), "{resource} has no leader or writer that could be moved");
    options.pod.iter().try_for_each(|pod| resource.require_member(pod))?;
    let target = options.pod.as_deref().unwrap_or("any");
    patch(session, &resource, json!({"metadata": {"annotations": {SWITCHOVER: target}}}), "switchover").await?;
    follow(&options.waiting, async || {
        let now = session.reread(&resource).await?;
        // The operator records a request before it removes the annotation, so the record is then of this one.
        let Some(record) = now.status.switchover.filter(|_| !now.object.annotations().contains_key(SWITCHOVER)) else {
            return Ok(Progress::Going(UNSEEN.to_owned()));
        };
        Ok(match record.phase {
            SwitchoverPhase::Pending | SwitchoverPhase::Running => Progress::Going(record.message),
            SwitchoverPhase::Succeeded => Progress::Done(record.message),
            SwitchoverPhase::Failed | SwitchoverPhase::Refused => Progress::Failed(record.message),
        })
    })
    .await
}

pub(crate) async fn restart(session: &Session, options: &Restart) -> Result<()> {
    let resource = session.find(&options.name).await?;
    let spec = resource.kind.annotate_pods(resource.spec(), &json!({RESTARTED_AT: Timestamp::now()}));
    let spec = spec.with_context(|| format!("{resource} has no pods of its own"))?;
    let old_pods = session.pods(&resource).await?;
    patch(session, &resource, json!({"spec": spec}), "restart").await?;
    follow(&options.waiting, async || {
        let now = session.reread(&resource).await?;
        let pods = session.pods(&now).await?;
        let left = pods.iter().filter(|pod| old_pods.iter().any(|old| old.uid() == pod.uid())).count();
        Ok(match now.condition(READY).filter(|_| now.is_observed()) {
            None => Progress::Going(UNSEEN.to_owned()),
            Some(ready) if !ready.is_true() => Progress::Going(ready.message.clone()),
            Some(_) if left > 0 => Progress::Going(format!("{left} pods have yet to be replaced")),
            Some(_) => Progress::Done(format!("{resource} has new pods, and is ready")),
        })
    })
    .await
}

pub(crate) async fn rebuild(session: &Session, options: &Rebuild) -> Result<()> {
    let (resource, pod) = (session.find(&options.name).await?, &options.pod);
    ensure!(resource.kind != Kind::SvcMergerObj, "{resource} has no members");
    resource.require_member(pod)?;
    let warning =
        format!("This deletes the volumes of {pod}, which then copies the data from the other members of {resource}.");
    terminal::confirm(&warning, pod, options.yes)?;
    patch(session, &resource, json!({"metadata": {"annotations": {REBUILD: pod}}}), "rebuild").await?;
    follow(&options.waiting, async || {
        let now = session.reread(&resource).await?;
        let is_taken_up = !now.object.annotations().contains_key(REBUILD);
        let Some(record) = now.status.replacement.filter(|record| is_taken_up && record.pod == *pod) else {
            return Ok(Progress::Going(UNSEEN.to_owned()));
        };
        Ok(match record.phase {
            Phase::Pending | Phase::Leaving | Phase::Deleting | Phase::Joining => Progress::Going(record.message),
            Phase::Succeeded => Progress::Done(record.message),
            Phase::Refused | Phase::Cancelled => Progress::Failed(record.message),
        })
    })
    .await
}

/// Sends a merge patch that asks for `what`. It fails rather than change a later resource of the same name.
async fn patch(session: &Session, resource: &Resource, mut patch: Value, what: &str) -> Result<()> {
    ensure!(!resource.is_paused(), "{resource} is paused or stopped; resume it first");
    patch["metadata"]["uid"] = resource.object.uid().into();
    session.api(&resource.kind.api()).patch(&resource.name, &PatchParams::default(), &Patch::Merge(patch)).await?;
    Ok(terminal::print(&format!("{resource} {what} requested"))?)
}
