//! Validates a spec before anything else uses it. Each error names the field and says how to fix it.

pub(crate) mod remedy;
#[cfg(test)]
mod tests;
mod texts;

use std::ops::RangeInclusive;

use k8s_openapi::{api::core::v1::PersistentVolumeClaimSpec, apimachinery::pkg::api::resource::Quantity};
use quorate_accounts::exporter::{self, Metrics};
use quorate_common::{FieldError, FieldErrors, names, quantity};

pub(crate) use texts::check_scripts;

use crate::{
    crd::{Ndb, Spec, limits},
    engine::{LAST_DATA_ID, NodeType, SERVER_IDS, management_nodes},
    layout::INSTALLER,
    parameters::{self, layout_id, normalised},
};

const ACCESS_MODES: &[&str] = &["ReadWriteOnce", "ReadWriteOncePod", "ReadWriteMany"];

/// Returns the spec if it is valid, or else all of its errors.
pub(crate) fn spec(ndb: &Ndb) -> Result<&Spec, Vec<FieldError>> {
    let spec = ndb.spec.as_ref().map_err(|undecodable| vec![undecodable.clone()])?;
    let mut errors = FieldErrors::default();
    let name = ndb.metadata.name.as_deref().unwrap_or_default();
    errors.require(name.len() <= limits::NAME && names::is_service_name(name), "metadata.name", remedy::NAME);
    check_ranges(spec, &mut errors);
    check_ids(spec, &mut errors);
    check_names(spec, &mut errors);
    texts::check(spec, &mut errors);
    spec.metrics.iter().for_each(|metrics| metrics.check(&mut errors));
    for node_type in NodeType::ALL {
        check_pods(spec, node_type, &mut errors);
    }
    errors.or(spec)
}

/// Returns an error for each change that cannot be applied to a cluster. Until `has_started`, its data nodes have no
/// rows, and any parameter may be corrected.
pub(crate) fn change(before: &Spec, after: &Spec, has_started: bool) -> Vec<FieldError> {
    let mut errors = FieldErrors::default();
    errors.require(before.redundancy_level == after.redundancy_level, "spec.redundancyLevel", remedy::FIXED_REDUNDANCY);
    let holds = before.data_node.node_count <= after.data_node.node_count;
    errors.require(holds, "spec.dataNode.nodeCount", remedy::FEWER_DATA_NODES);
    let holds = before.servers().connection_pool_size <= after.servers().connection_pool_size;
    errors.require(holds, "spec.mysqlNode.connectionPoolSize", remedy::SMALLER_POOL);
    for node_type in NodeType::ALL {
        let field = format!("{}.pvcSpec", section(node_type));
        errors.require(
            differ_only_in_size(before.claim(node_type), after.claim(node_type)),
            field,
            remedy::FIXED_CLAIM,
        );
    }
    for name in parameters::NEEDING_SYSTEM_RESTART.into_iter().filter(|_| has_started) {
        let holds = normalised(&before.data_node.config, name) == normalised(&after.data_node.config, name);
        errors.require(holds, format!("spec.dataNode.config.{name}"), remedy::SYSTEM_RESTART);
    }
    let keeps_layout = layout_id(&before.data_node.config) == layout_id(&after.data_node.config);
    errors.require(
        keeps_layout || before.redundancy() > 1 || !has_started,
        "spec.dataNode.config",
        remedy::SINGLE_COPY,
    );
    check_new_parameters(Some(before), after, &mut errors);
    errors.or(()).err().unwrap_or_default()
}

/// Whether a `pvcSpec` has been changed in nothing but its size. With none, a node has a claim with every default.
fn differ_only_in_size(before: Option<&PersistentVolumeClaimSpec>, after: Option<&PersistentVolumeClaimSpec>) -> bool {
    let without_size = |claim: Option<&PersistentVolumeClaimSpec>| {
        let mut claim = claim.cloned().unwrap_or_default();
        claim.access_modes.get_or_insert_with(|| vec![ACCESS_MODES[0].to_owned()]);
        quantity::request_storage(&mut claim, Quantity::default());
        claim
    };
    (before.is_none() || after.is_some()) && without_size(before) == without_size(after)
}

/// Returns an error for each parameter that a new cluster may not have.
pub(crate) fn creation(spec: &Spec) -> Vec<FieldError> {
    let mut errors = FieldErrors::default();
    check_new_parameters(None, spec, &mut errors);
    errors.or(()).err().unwrap_or_default()
}

/// Refuses a path or a TLS requirement, unless the cluster already runs with it.
fn check_new_parameters(before: Option<&Spec>, after: &Spec, errors: &mut FieldErrors) {
    let paths = parameters::PATHS.map(|name| (name, remedy::PATH));
    for (name, remedy) in paths.into_iter().chain(parameters::TLS_REQUIREMENTS.map(|name| (name, remedy::NDB_TLS))) {
        for node_type in [NodeType::Management, NodeType::Data] {
            let value = |spec: &Spec| match node_type {
                NodeType::Data => normalised(&spec.data_node.config, name),
                _ => normalised(&spec.management().config, name),
            };
            let holds = value(after).is_none() || value(after) == before.and_then(value);
            errors.require(holds, format!("{}.config.{name}", section(node_type)), remedy);
        }
    }
}

fn check_ranges(spec: &Spec, errors: &mut FieldErrors) {
    let servers = spec.servers();
    let ranges: [(&str, i32, RangeInclusive<i32>); 5] = [
        ("spec.redundancyLevel", spec.redundancy_level, 1..=limits::REDUNDANCY),
        ("spec.freeAPISlots", spec.free_api_slots, 0..=SERVER_IDS.into()),
        ("spec.dataNode.nodeCount", spec.data_node.node_count, 1..=LAST_DATA_ID.into()),
        ("spec.mysqlNode.nodeCount", servers.node_count, 1..=SERVER_IDS.into()),
        ("spec.mysqlNode.connectionPoolSize", servers.connection_pool_size, 1..=limits::POOL_SIZE),
    ];
    for (field, value, range) in ranges {
        errors.require(range.contains(&value), field, format!("must be from {} to {}", range.start(), range.end()));
    }
}

fn check_ids(spec: &Spec, errors: &mut FieldErrors) {
    let (data_nodes, field) = (i64::from(spec.data_node.node_count), "spec.dataNode.nodeCount");
    errors.require(data_nodes % i64::from(spec.redundancy()) == 0, field, remedy::WHOLE_GROUPS);
    let nodes = data_nodes + i64::from(management_nodes(spec.redundancy()));
    errors.require(nodes <= LAST_DATA_ID.into(), field, remedy::DATA_IDS);

    let servers = spec.servers();
    let stated = servers.max_node_count.filter(|count| *count != 0);
    let holds = stated.is_none_or(|count| count >= servers.node_count);
    errors.require(holds, "spec.mysqlNode.maxNodeCount", remedy::MAX_SERVERS);
    let slots = stated.map_or(i64::from(servers.node_count) + i64::from(limits::SPARE_SERVERS), i64::from);
    let ids = slots * i64::from(servers.connection_pool_size) + i64::from(spec.free_api_slots);
    errors.require(ids <= SERVER_IDS.into(), "spec", remedy::SERVER_IDS);
}

fn check_names(spec: &Spec, errors: &mut FieldErrors) {
    let holds =
        !spec.image.is_empty() && spec.image.len() <= limits::IMAGE && !spec.image.contains(char::is_whitespace);
    errors.require(holds, "spec.image", remedy::IMAGE);
    errors.object_name(spec.image_pull_secret_name.as_deref().unwrap_or_default(), "spec.imagePullSecretName");
    errors.object_name(spec.tde_secret_name.as_deref().unwrap_or_default(), "spec.tdeSecretName");
    let servers = spec.servers();
    let root_secret = servers.root_password_secret_name.as_deref().unwrap_or_default();
    errors.object_name(root_secret, "spec.mysqlNode.rootPasswordSecretName");
    // NDB copies an account between servers with its own SQL statements, in which it does not quote the host.
    let is_plain = servers.root_host.chars().all(|c| c.is_ascii_alphanumeric() || "._%:/-".contains(c));
    let holds = is_plain && servers.root_host.len() <= limits::HOST;
    errors.require(holds, "spec.mysqlNode.rootHost", remedy::ROOT_HOST);
}

/// Checks the parts that go into pods and PVCs against Kubernetes' rules, so that an error is reported before anything
/// restarts.
fn check_pods(spec: &Spec, node_type: NodeType, errors: &mut FieldErrors) {
    if let Some(claim) = spec.claim(node_type) {
        let at = format!("{}.pvcSpec", section(node_type));
        errors.claim(claim, ACCESS_MODES, &at);
        let holds = claim.volume_mode.as_ref().is_none_or(|mode| mode == "Filesystem");
        errors.require(holds, format!("{at}.volumeMode"), "a node keeps files; give Filesystem, or leave it out");
    }
    let Some(pod) = spec.pod_spec(node_type) else { return };
    let at = |field| format!("{}.ndbPodSpec.{field}", section(node_type));
    pod.resources.iter().for_each(|resources| errors.resources(resources, &at("resources")));
    errors.labels(&pod.node_selector, &at("nodeSelector"));
    errors.object_name(pod.scheduler_name.as_deref().unwrap_or_default(), &at("schedulerName"));
    errors.tolerations(&pod.tolerations, &at("tolerations"));
    errors.labels(&pod.labels, &at("labels"));
    errors.annotations(&pod.annotations, &at("annotations"));
    errors.object_name(pod.priority_class_name.as_deref().unwrap_or_default(), &at("priorityClassName"));
    for (index, sidecar) in pod.sidecars.iter().enumerate() {
        let (name, at) = (&sidecar.name, format!("{}[{index}]", at("sidecars")));
        let is_taken = pod.sidecars[..index].iter().any(|other| other.name == *name)
            || [format!("{node_type}-container"), format!("{node_type}-init-container"), INSTALLER.to_owned()]
                .contains(name)
            || (node_type == NodeType::Server
                && name == exporter::CONTAINER
                && Metrics::wanted(spec.metrics.as_ref()).is_some());
        let remedy =
            "give up to 63 lower-case letters, digits or inner dashes, which no other container of the pod has";
        errors.require(names::is_dns_label(name) && !is_taken, format!("{at}.name"), remedy);
        errors.image(sidecar.image.as_deref().unwrap_or_default(), &format!("{at}.image"));
        sidecar.resources.iter().for_each(|resources| errors.resources(resources, &format!("{at}.resources")));
    }
}

pub(crate) fn section(node_type: NodeType) -> &'static str {
    match node_type {
        NodeType::Management => "spec.managementNode",
        NodeType::Data => "spec.dataNode",
        NodeType::Server => "spec.mysqlNode",
    }
}
