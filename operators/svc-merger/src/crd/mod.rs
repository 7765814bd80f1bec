//! The `SvcMergerObj` resource. Doc comments here are what `kubectl explain` shows.

mod status;

use k8s_openapi::{
    apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
    apimachinery::pkg::util::intstr::IntOrString,
};
use quorate_common::schema::{self, embedded};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use strum::{AsRefStr, Display};

pub(crate) use status::{Reason, Snapshot, SourceStatus, State, Status};

use crate::validate::remedy;

pub(crate) const MAX_ENTRIES: usize = 32;
const SERVICE_NAME: &str = "^[a-z]([-a-z0-9]*[a-z0-9])?$";
const CONTAINER_PORT_NAME: &str = "^([a-z0-9]+-)*[0-9]*[a-z][a-z0-9]*(-[a-z0-9]+)*$";
const PORT_NAME: &str = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$";

/// The Services to merge, and the Service to merge them into.
#[allow(clippy::duplicated_attributes, reason = "several columns have the same type")]
#[derive(Clone, Debug, kube::CustomResource, Deserialize, Serialize, JsonSchema, SmartDefault)]
#[kube(group = "newproj.controller.proj", version = "v1", kind = "SvcMergerObj", plural = "svcmergerobjs")]
#[kube(namespaced, status = "Status")]
#[kube(
    doc = "Puts the pods of several Services behind one. On request it deletes those Services, and later restores them."
)]
#[kube(printcolumn(name = "Service", type_ = "string", json_path = ".status.serviceName"))]
#[kube(printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"))]
#[kube(printcolumn(name = "Merged", type_ = "string", json_path = ".status.conditions[?(@.type==\"Merged\")].status"))]
#[kube(printcolumn(name = "Endpoints", type_ = "integer", json_path = ".status.readyEndpoints"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Spec {
    /// The sources: names of Services in this namespace.
    #[schemars(length(max = MAX_ENTRIES), inner(length(max = 63), pattern(SERVICE_NAME)))]
    #[schemars(extend("x-kubernetes-list-type" = "set"))]
    pub services: Vec<String>,

    /// The name of the merged Service. It cannot be changed.
    #[serde(default = "default_service_name")]
    #[schemars(length(max = 63), pattern(SERVICE_NAME))]
    #[default(default_service_name())]
    pub service_name: String,

    /// The ports of the merged Service.
    #[serde(default = "default_ports")]
    #[schemars(length(min = 1, max = MAX_ENTRIES))]
    #[default(default_ports())]
    pub ports: Vec<Port>,

    /// The type of the merged Service.
    #[serde(default, rename = "type")]
    pub type_: ServiceType,

    /// EndpointSlices restarts no pod. PodLabels labels the workloads' templates, which rolls them. It cannot be changed.
    #[serde(default)]
    pub strategy: Strategy,

    /// Keep leaves the sources as they are. Alias has each of them lead to all the merged pods. Delete removes each once the
    /// merged Service serves its pods, and restores it later.
    #[serde(default)]
    pub sources: SourcePolicy,
}

/// A port of the merged Service.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Port {
    /// The port's name. A source's port of the same name gives the target.
    #[schemars(length(max = 63), pattern(PORT_NAME))]
    pub name: String,
    /// The port's number. Failing a name, a source's port of the same number gives the target.
    #[schemars(range(min = 1, max = 65535))]
    pub port: i32,
    /// Only a source's ports of this protocol count.
    #[serde(default)]
    pub protocol: Protocol,
    /// The number or name of the container port, for all sources alike.
    #[serde(default)]
    #[schemars(schema_with = "embedded::<IntOrString>")]
    #[schemars(extend("minimum" = 1, "maximum" = 65535, "maxLength" = 15, "pattern" = CONTAINER_PORT_NAME))]
    pub target_port: Option<IntOrString>,
    /// As in a Service.
    #[schemars(length(max = 317))]
    pub app_protocol: Option<String>,
    /// As in a Service. Not with type ClusterIP.
    #[schemars(range(min = 1, max = 65535))]
    pub node_port: Option<i32>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    Serialize,
    JsonSchema,
    AsRefStr,
    strum::EnumString,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub(crate) enum Protocol {
    #[default]
    Tcp,
    Udp,
    Sctp,
}

impl Protocol {
    /// Reads a Kubernetes object's `protocol` field. An unset field means TCP.
    pub(crate) fn of(written: Option<&str>) -> Option<Self> {
        written.map_or(Some(Self::Tcp), |name| name.parse().ok())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema, Display)]
pub(crate) enum ServiceType {
    #[default]
    #[serde(rename = "ClusterIP")]
    #[strum(serialize = "ClusterIP")]
    ClusterIp,
    NodePort,
    LoadBalancer,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub(crate) enum Strategy {
    #[default]
    EndpointSlices,
    PodLabels,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub(crate) enum SourcePolicy {
    Delete,
    #[default]
    Keep,
    Alias,
}

fn default_service_name() -> String {
    "merged-service".to_owned()
}

fn default_ports() -> Vec<Port> {
    let name = "merged-service-port".to_owned();
    vec![Port { name, port: 89, protocol: Protocol::Tcp, target_port: None, app_protocol: None, node_port: None }]
}

/// The CustomResourceDefinition of `SvcMergerObj`.
pub fn definition() -> CustomResourceDefinition {
    schema::with_rules::<SvcMergerObj>(&[
        (&["spec"], "!(self.serviceName in self.services)", remedy::OWN_SOURCE),
        (&["spec"], "self.type != 'ClusterIP' || self.ports.all(port, !has(port.nodePort))", remedy::NODE_PORT),
        (&["spec", "serviceName"], "self == oldSelf", remedy::IMMUTABLE),
        (&["spec", "strategy"], "self == oldSelf", remedy::IMMUTABLE),
        (&["spec", "ports"], "self.all(a, self.exists_one(b, a.name == b.name))", remedy::DISTINCT_NAMES),
        (
            &["spec", "ports"],
            "self.all(a, self.exists_one(b, a.port == b.port && a.protocol == b.protocol))",
            remedy::DISTINCT_NUMBERS,
        ),
    ])
}
