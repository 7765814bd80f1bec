//! A StatefulSet's PodDisruptionBudget.

use k8s_openapi::{
    api::{
        apps::v1::StatefulSet,
        policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec},
    },
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::api::ObjectMeta;
use quorate_common::parts::selecting;

use super::owned;
use crate::cluster::{Cluster, Component, controlled_by};

/// Builds a component's PodDisruptionBudget, or returns `None` for a disabled proxy. The StatefulSet owns it, so both
/// are deleted together.
pub(crate) fn budget(cluster: &Cluster, component: Component, stateful_set_uid: &str) -> Option<PodDisruptionBudget> {
    let given = &cluster.part(component)?.section.pod_disruption_budget;
    let name = cluster.names.stateful_set(component);
    let owner = controlled_by::<StatefulSet>(&name, stateful_set_uid);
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
