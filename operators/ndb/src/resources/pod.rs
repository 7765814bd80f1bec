//! The pod template of each type of node. Any change to a template restarts its pods.

use k8s_openapi::api::core::v1::{PodSpec, PodTemplateSpec};
use kube::api::ObjectMeta;
use quorate_accounts::exporter::{self, Metrics};
use quorate_common::hosting::pull_secrets;

use super::{Cluster, Pairs, containers::Containers, given, pairs, scheduling, security, volumes};
use crate::{engine::NodeType, keys, parameters::layout_id};

/// A data node takes 10 to 25 s to stop cleanly, and NDB may refuse the stop for 20 s before that.
const DATA_GRACE_SECONDS: i64 = 60;
/// A management node has no state to save, and would otherwise take almost four seconds to shut down.
const MANAGEMENT_GRACE_SECONDS: i64 = 1;

pub(crate) fn pod_template(cluster: &Cluster, node_type: NodeType) -> PodTemplateSpec {
    let snapshot = cluster.snapshot;
    let mut custom = snapshot.spec.pod_spec(node_type).cloned().unwrap_or_default();
    for constraint in &mut custom.topology_spread_constraints {
        constraint.label_selector.get_or_insert_with(|| cluster.selector(node_type));
    }
    let storage = volumes::storage(cluster, node_type);
    let containers = Containers { cluster, node_type, mounts: &storage.mounts };
    let metrics = Metrics::wanted(snapshot.spec.metrics.as_ref()).filter(|_| node_type == NodeType::Server);
    let exporter = metrics.map(|metrics| metrics.container(&cluster.names.resource, exporter::IMAGE, true));
    let spec = PodSpec {
        init_containers: Some(containers.init()),
        containers: [containers.main()].into_iter().chain(exporter).chain(custom.sidecars).collect(),
        priority_class_name: custom.priority_class_name.and_then(given),
        volumes: Some(storage.volumes),
        affinity: Some(scheduling::affinity(cluster, node_type, custom.affinity)),
        node_selector: given(custom.node_selector),
        scheduler_name: custom.scheduler_name.and_then(given),
        tolerations: given(custom.tolerations),
        topology_spread_constraints: given(custom.topology_spread_constraints),
        service_account_name: Some(cluster.names.service_account()),
        image_pull_secrets: pull_secrets(
            snapshot.spec.image_pull_secret_name.iter().chain(&snapshot.platform.pull_secrets),
        ),
        security_context: security::of_pod(snapshot.platform.hardening),
        termination_grace_period_seconds: match node_type {
            NodeType::Management => Some(MANAGEMENT_GRACE_SECONDS),
            NodeType::Data => Some(DATA_GRACE_SECONDS),
            NodeType::Server => None,
        },
        // A Service named `mysql` or `ndb` would add environment variables that look like MySQL's or the agent's.
        enable_service_links: Some(false),
        ..PodSpec::default()
    };
    let metadata = ObjectMeta {
        labels: Some(custom.labels.into_iter().chain(cluster.pod_labels(node_type)).collect()),
        annotations: Some(custom.annotations.into_iter().chain(annotations(cluster, node_type)).collect()),
        ..ObjectMeta::default()
    };
    PodTemplateSpec { metadata: Some(metadata), spec: Some(spec) }
}

/// Returns the annotations that track inputs which a node reads only at startup, so that a change restarts its pod.
fn annotations(cluster: &Cluster, node_type: NodeType) -> Pairs {
    let snapshot = cluster.snapshot;
    let mut annotations = pairs([(keys::CONFIG_VERSION, &snapshot.config_version.to_string())]);
    annotations.extend(match node_type {
        NodeType::Management => Pairs::new(),
        NodeType::Data => {
            pairs([(keys::KEY_ID, &snapshot.key_id), (keys::LAYOUT_ID, &layout_id(&snapshot.spec.data_node.config))])
        }
        NodeType::Server => pairs([
            (keys::MY_CNF_VERSION, &snapshot.my_cnf_version.to_string()),
            (keys::CERTIFICATE_ID, &cluster.certificate_id),
        ]),
    });
    annotations
}
