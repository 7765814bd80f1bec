//! A component's StatefulSet.

use k8s_openapi::api::{
    apps::v1::{RollingUpdateStatefulSetStrategy, StatefulSet, StatefulSetSpec, StatefulSetUpdateStrategy},
    core::v1::{PodSecurityContext, PodSpec, PodTemplateSpec},
};
use kube::api::ObjectMeta;
use quorate_common::parts::{pairs, selecting};

use super::{Inputs, given, hashes, owned, pod::Pod, scheduling};
use crate::{
    cluster::{Cluster, Component, Part, Platform, UpdateStrategy, or},
    engine::wire,
    keys,
};

/// The group id of the user that the database images run as.
const GROUP: i64 = 1001;

/// Builds a component's StatefulSet, or returns `None` for a disabled proxy.
pub(crate) fn stateful_set(
    cluster: &Cluster,
    component: Component,
    inputs: &Inputs,
    replicas: u32,
) -> Option<StatefulSet> {
    let part = cluster.part(component)?;
    let name = cluster.names.stateful_set(component);
    let pod = Pod::new(cluster, part, inputs);
    let pod_management = match component {
        // After a full crash, no node is ready until all have started and the operator has compared their positions.
        Component::Database => "Parallel",
        Component::Proxy => "OrderedReady",
    };
    let spec = StatefulSetSpec {
        replicas: Some(replicas.try_into().unwrap_or(i32::MAX)),
        selector: selecting(cluster.names.labels(component)),
        service_name: Some(name.clone()),
        pod_management_policy: Some(pod_management.to_owned()),
        update_strategy: Some(update_strategy(part.update_strategy, component)),
        volume_claim_templates: given(&pod.claims),
        template: PodTemplateSpec {
            metadata: Some(pod_metadata(cluster, part, inputs, &pod)),
            spec: Some(pod_spec(cluster, part, pod)),
        },
        ..StatefulSetSpec::default()
    };
    let annotations = inputs.configuration_source().map(|kind| pairs([(keys::USER_CONFIGURATION, kind)]));
    Some(StatefulSet { metadata: ObjectMeta { annotations, ..owned(cluster, name) }, spec: Some(spec), status: None })
}

fn update_strategy(strategy: UpdateStrategy, component: Component) -> StatefulSetUpdateStrategy {
    match (strategy, component) {
        (UpdateStrategy::OnDelete, _) | (UpdateStrategy::SmartUpdate, Component::Database) => {
            StatefulSetUpdateStrategy { type_: Some("OnDelete".to_owned()), rolling_update: None }
        }
        // The operator sets the partition so that it owns the field and can remove it later. A partition defaulted by
        // the API server would stay, and would make it refuse a switch to OnDelete.
        _ => StatefulSetUpdateStrategy {
            type_: Some("RollingUpdate".to_owned()),
            rolling_update: Some(RollingUpdateStatefulSetStrategy { partition: Some(0), max_unavailable: None }),
        },
    }
}

fn pod_metadata(cluster: &Cluster, part: &Part, inputs: &Inputs, pod: &Pod) -> ObjectMeta {
    let (mut labels, mut annotations) = (part.section.labels.clone(), part.section.annotations.clone());
    labels.extend(cluster.names.labels(part.component));
    annotations.extend(hashes::annotations(cluster, part, inputs, &pod.containers));
    if part.component == Component::Database {
        annotations.insert(keys::AGENT_PROTOCOL.to_owned(), wire::PROTOCOL.to_owned());
    }
    ObjectMeta { labels: Some(labels), annotations: Some(annotations), ..ObjectMeta::default() }
}

fn pod_spec(cluster: &Cluster, part: &Part, pod: Pod) -> PodSpec {
    let (section, is_database) = (part.section, part.component == Component::Database);
    let account = if cluster.since(1, 6) { "default" } else { "percona-xtradb-cluster-operator-workload" };
    let default_security = is_database.then(|| database_security(cluster.platform));
    // The operator's containers never call the API server, but a user who names a ServiceAccount or a sidecar may need
    // to.
    let may_need_token = !section.service_account_name.is_empty() || !section.sidecars.is_empty();
    let image_pull_secrets = match pod.init {
        Some(_) => cluster.settings.hosting.pull_secrets_after(&section.image_pull_secrets),
        None => given(&section.image_pull_secrets),
    };
    PodSpec {
        automount_service_account_token: (!may_need_token).then_some(false),
        init_containers: pod.init.map(|init| vec![init]),
        containers: pod.containers,
        volumes: Some(pod.volumes),
        affinity: scheduling::affinity(cluster, part),
        topology_spread_constraints: given(&scheduling::spread_constraints(cluster, part)),
        node_selector: given(&section.node_selector),
        tolerations: given(&section.tolerations),
        priority_class_name: given(&section.priority_class_name),
        scheduler_name: given(&section.scheduler_name),
        runtime_class_name: given(&section.runtime_class_name),
        image_pull_secrets,
        service_account_name: Some(or(&section.service_account_name, account).to_owned()),
        security_context: section.pod_security_context.clone().or(default_security),
        termination_grace_period_seconds: Some(section.grace_period.unwrap_or(if is_database { 600 } else { 30 })),
        share_process_namespace: (!is_database && !cluster.since(1, 7)).then_some(true),
        ..PodSpec::default()
    }
}

pub(super) fn database_security(platform: Platform) -> PodSecurityContext {
    PodSecurityContext {
        supplemental_groups: Some(vec![GROUP]),
        // OpenShift assigns an fsGroup itself, and refuses any other.
        fs_group: (platform != Platform::OpenShift).then_some(GROUP),
        ..PodSecurityContext::default()
    }
}
