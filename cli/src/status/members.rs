//! Adds to `status.members` what changes too often to be stored there. A fact that cannot be had is left out.

use futures::future::{join, join_all};
use itertools::Itertools;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::ResourceExt;
use quorate_common::{health::MemberStatus, workload::ClaimSize};
use serde::Serialize;

use crate::{kind::Kind, resource::Resource, session::Session};

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Member {
    #[serde(flatten)]
    pub status: MemberStatus,
    pub restarts: Option<i32>,
    /// The number of the last transaction that a Galera node holds.
    pub position: Option<i64>,
    /// The size of its first PVC.
    pub volume_bytes: Option<u64>,
    pub volume_used_percent: Option<u64>,
}

pub(crate) fn claims_of(pod: &Pod) -> impl Iterator<Item = &str> {
    let volumes = pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
    volumes.filter_map(|volume| Some(volume.persistent_volume_claim.as_ref()?.claim_name.as_str()))
}

pub(super) async fn of(session: &Session, resource: &Resource) -> Vec<Member> {
    let (statuses, pods) = (&resource.status.members, session.pods(resource).await.unwrap_or_default());
    let claims = session.named::<PersistentVolumeClaim>(pods.iter().flat_map(claims_of)).await.unwrap_or_default();
    let positions = join_all(statuses.iter().map(|member| position(session, resource, &member.name)));
    let nodes = statuses.iter().filter_map(|member| member.node.as_ref()).unique();
    let usage =
        join_all(nodes.map(async |node| session.peek(&format!("/api/v1/nodes/{node}/proxy/stats/summary")).await));
    let (positions, usage) = join(positions, usage).await;
    let of_pods = usage.iter().flatten().filter_map(|node| node["pods"].as_array()).flatten();
    let volumes = Vec::from_iter(of_pods.filter_map(|pod| pod["volume"].as_array()).flatten());

    let member = |(status, position): (&MemberStatus, _)| {
        let pod = pods.iter().find(|pod| pod.name_any() == status.name);
        let containers = pod.and_then(|pod| pod.status.as_ref()?.container_statuses.as_ref());
        let name = pod.and_then(|pod| claims_of(pod).next());
        let claim = claims.iter().find(|claim| claim.metadata.name.as_deref() == name);
        let usage = volumes.iter().find(|it| {
            name.is_some_and(|name| it["pvcRef"]["name"] == name) && it["pvcRef"]["namespace"] == session.namespace
        });
        Member {
            status: status.clone(),
            restarts: containers.map(|containers| containers.iter().map(|it| it.restart_count).sum()),
            position,
            volume_bytes: claim.and_then(|claim| ClaimSize::of(None, claim.status.as_ref()).capacity),
            volume_used_percent: usage
                .and_then(|it| (100 * it["usedBytes"].as_u64()?).checked_div(it["capacityBytes"].as_u64()?)),
        }
    };
    statuses.iter().zip(positions).map(member).collect()
}

/// Asks a Galera node's agent, through the API server.
async fn position(session: &Session, resource: &Resource, pod: &str) -> Option<i64> {
    pod.strip_prefix(&format!("{}-pxc-", resource.name)).filter(|_| resource.kind == Kind::Pxc)?;
    let report =
        session.peek(&format!("/api/v1/namespaces/{}/pods/{pod}:33065/proxy/v1/report", session.namespace)).await?;
    report["state"]["seqno"].as_i64().or(report["state"]["position"]["seqno"].as_i64())
}
