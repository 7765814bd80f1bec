//! A StatefulSet's PodDisruptionBudget.

use k8s_openapi::{
    Resource,
    api::{
        apps::v1::StatefulSet,
        policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec},
    },
    apimachinery::pkg::{apis::meta::v1::OwnerReference, util::intstr::IntOrString},
};
use kube::api::ObjectMeta;
use quorate_common::parts::selecting;

use super::owned;
use crate::cluster::{Cluster, Component};

/// Builds a component's PodDisruptionBudget, or returns `None` for a disabled proxy. The StatefulSet owns it, so both
/// are deleted together.
pub(crate) fn budget(cluster: &Cluster, component: Component, stateful_set_uid: &str) -> Option<PodDisruptionBudget> {
    let given = &cluster.part(component)?.section.pod_disruption_budget;
    let name = cluster.names.stateful_set(component);
    let owner = OwnerReference {
        api_version: StatefulSet::API_VERSION.to_owned(),
        kind: StatefulSet::KIND.to_owned(),
        name: name.clone(),
        uid: stateful_set_uid.to_owned(),
        controller: Some(true),
        block_owner_deletion: None,
    };
    let default = given.min_available.is_none().then_some(IntOrString::Int(1));
    Some(PodDisruptionBudget {
        metadata: ObjectMeta { owner_references: Some(vec![owner]), ..owned(cluster, name) },
        spec: Some(PodDisruptionBudgetSpec {
            min_available: given.min_available.clone(),
            max_unavailable: given.max_unavailable.clone().or(default),
            selector: Some(selecting(cluster.names.labels(component))),
            ..Default::default()
        }),
        status: None,
    })
}
