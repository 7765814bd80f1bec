//! Adjusts the schemas that are derived from the spec's types.

use k8s_openapi::api::core::v1::{PersistentVolumeClaimSpec, TopologySpreadConstraint};
use quorate_common::schema::embedded;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value};

use super::{MAX_ENTRIES, Section};

pub(super) const KEEP_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";

const DATABASE_ONLY: &[&str] = &["autoRecovery", "expose", "replicationChannels"];
const PROXY_ONLY: &[&str] = &[
    "enabled",
    "sidecarResources",
    "exposePrimary",
    "exposeReplicas",
    "serviceType",
    "externalTrafficPolicy",
    "serviceLabels",
    "serviceAnnotations",
    "loadBalancerIP",
    "loadBalancerSourceRanges",
    "replicasServiceEnabled",
    "replicasServiceType",
    "replicasExternalTrafficPolicy",
    "replicasServiceLabels",
    "replicasServiceAnnotations",
    "replicasLoadBalancerIP",
    "replicasLoadBalancerSourceRanges",
];

/// Makes a schema preserve unknown fields, such as those of the original operator's later releases. Also removes its
/// defaults, which the API server would write into specs.
pub(super) fn open(schema: &mut Schema) {
    schema.insert(KEEP_UNKNOWN.to_owned(), true.into());
    for field in properties(schema).into_iter().flat_map(Map::values_mut).filter_map(Value::as_object_mut) {
        field.remove("default");
    }
}

pub(super) fn database(generator: &mut SchemaGenerator) -> Schema {
    section_without(PROXY_ONLY, generator)
}

pub(super) fn proxy(generator: &mut SchemaGenerator) -> Schema {
    section_without(DATABASE_ONLY, generator)
}

fn section_without(fields: &[&str], generator: &mut SchemaGenerator) -> Schema {
    let mut schema = Section::json_schema(generator);
    if let Some(properties) = properties(&mut schema) {
        properties.retain(|name, _| !fields.contains(&name.as_str()));
    }
    schema
}

/// Returns the schema of a list of arbitrary objects. Their full schema would make the CRD too large for `kubectl
/// apply`.
pub(super) fn objects(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "array", "maxItems": MAX_ENTRIES, "items": {"type": "object", KEEP_UNKNOWN: true}})
}

/// Returns the schema of `topologySpreadConstraints`. No field is required, because the operator has defaults for them.
pub(super) fn spread_constraints(generator: &mut SchemaGenerator) -> Schema {
    let mut constraint = embedded::<TopologySpreadConstraint>(generator);
    constraint.remove("required");
    json_schema!({"type": "array", "maxItems": MAX_ENTRIES, "items": constraint})
}

/// Returns the schema of a PVC spec. `resources` preserves unknown fields, because the original operator's CRD dates
/// from when it had one more field.
pub(super) fn claim(generator: &mut SchemaGenerator) -> Schema {
    let mut claim = embedded::<PersistentVolumeClaimSpec>(generator);
    if let Some(Value::Object(resources)) = claim.pointer_mut("/properties/resources") {
        resources.insert(KEEP_UNKNOWN.to_owned(), true.into());
    }
    claim
}

fn properties(schema: &mut Schema) -> Option<&mut Map<String, Value>> {
    schema.get_mut("properties")?.as_object_mut()
}
