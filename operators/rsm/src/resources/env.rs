//! The ConfigMap through which a start script learns about the group.

use itertools::Itertools;
use k8s_openapi::api::core::v1::ConfigMap;
use quorate_common::child::Desired;

use super::{COMPONENT, Scope, labels, metadata};
use crate::{
    crd::MemberStatus,
    group::{Group, Labels},
    plan::Record,
};

/// Builds the ConfigMap. `size` is the StatefulSet's replica count, which lags behind the spec's while members join or
/// leave.
pub(crate) fn config_map(group: &Group, record: &Record, size: i32, members: &[MemberStatus]) -> Desired {
    let names = |wanted: fn(&MemberStatus) -> bool| members.iter().filter(move |it| wanted(it)).map(|it| &*it.pod_name);
    let leader = names(|member| member.role.is_leader).next().unwrap_or_default().to_owned();
    let followers = names(|member| member.role.can_vote && !member.role.is_leader).join(",");
    let mut shared = vec![("LEADER".to_owned(), leader), ("FOLLOWERS".to_owned(), followers)];
    shared.retain(|(_, pods)| !pods.is_empty());
    shared.extend((0..size).map(|ordinal| (format!("{ordinal}_HOSTNAME"), group.host(ordinal))));

    let mut data = Labels::new();
    let mut family = |prefix: &str, count: &str, uid: &str| {
        data.insert(format!("{prefix}{count}"), size.to_string());
        data.insert(format!("{prefix}{uid}"), group.uid.to_owned());
        data.extend(shared.iter().map(|(key, value)| (format!("{prefix}{key}"), value.clone())));
    };
    family("KB_RSM_", "N", "OWNER_UID");
    family("KB_", "REPLICA_COUNT", "CLUSTER_UID");
    if let Some(component) = group.label(COMPONENT).filter(|component| !component.is_empty()) {
        let readable = component.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        family(&format!("KB_{readable}_"), "N", "CLUSTER_UID");
    }
    data.extend(labels([
        ("KB_RSM_OWNER_UID_SUFFIX8", group.uid.get(group.uid.len().saturating_sub(8)..).unwrap_or(group.uid)),
        ("KB_RSM_INIT_REPLICAS", &record.init_replicas.to_string()),
        ("KB_RSM_INITIALIZED", &record.is_initialized().to_string()),
    ]));

    let marker =
        group.settings.compatibility_mode.then(|| labels([("apps.kubeblocks.io/config-type", "kubeblocks-env")]));
    let scope = Some(Scope::Suffix(".cm.rsm"));
    let metadata = metadata(group, group.env_name(), marker.unwrap_or_default(), Labels::new(), scope);
    Desired::new(&ConfigMap { metadata, data: Some(data), ..ConfigMap::default() }).exclusive(&["/data", "/binaryData"])
}
