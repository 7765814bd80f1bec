//! Adjusts the schemas that are derived from the spec's types.

use k8s_openapi::api::core::v1::TopologySpreadConstraint;
use quorate_common::schema::embedded;
pub(super) use quorate_common::schema::{claim, objects, open};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use super::{MAX_ENTRIES, Section};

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

pub(super) fn database(generator: &mut SchemaGenerator) -> Schema {
    section_without(PROXY_ONLY, generator)
}

pub(super) fn proxy(generator: &mut SchemaGenerator) -> Schema {
    section_without(DATABASE_ONLY, generator)
}

fn section_without(fields: &[&str], generator: &mut SchemaGenerator) -> Schema {
    let mut schema = Section::json_schema(generator);
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.retain(|name, _| !fields.contains(&name.as_str()));
    }
    schema
}

/// Returns the schema of `topologySpreadConstraints`. No field is required, because the operator has defaults for them.
pub(super) fn spread_constraints(generator: &mut SchemaGenerator) -> Schema {
    let mut constraint = embedded::<TopologySpreadConstraint>(generator);
    constraint.remove("required");
    json_schema!({"type": "array", "maxItems": MAX_ENTRIES, "items": constraint})
}
