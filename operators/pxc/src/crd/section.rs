//! The sections `pxc` and `haproxy`.

use k8s_openapi::{
    api::core::v1::{
        Affinity, Container, EmptyDirVolumeSource, HostPathVolumeSource, Lifecycle, LocalObjectReference,
        PersistentVolumeClaim, PersistentVolumeClaimSpec, PodSecurityContext, ResourceRequirements, SecurityContext,
        Toleration, TopologySpreadConstraint, Volume,
    },
    apimachinery::pkg::util::intstr::IntOrString,
};
use quorate_common::schema::embedded;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    MAX_SIZE, MAX_TEXT_LENGTH, Others, PULL_POLICIES, Pairs, SERVICE_TYPES, TRAFFIC_POLICIES,
    lacking::Unread,
    schema::{self, open},
};

// One type serves both sections, and each section's schema leaves out the other's fields. If the shared fields were a
// flattened struct, serde could not say which of them failed to decode.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct Section {
    /// Whether to run HAProxy.
    pub enabled: bool,

    /// How many pods to run. Unless unsafe sizes are allowed, the database has 3 or 5 and HAProxy at least 2.
    #[schemars(range(min = 0, max = MAX_SIZE))]
    pub size: Option<i32>,

    /// The image. Required.
    pub image: String,

    /// Always by default.
    #[schemars(extend("enum" = PULL_POLICIES))]
    pub image_pull_policy: String,

    /// As in a pod.
    #[schemars(schema_with = "embedded::<Vec<LocalObjectReference>>")]
    pub image_pull_secrets: Vec<LocalObjectReference>,

    /// The main container's requests and limits. The database sizes its buffer pool and connections by a memory limit.
    #[schemars(schema_with = "embedded::<ResourceRequirements>")]
    pub resources: ResourceRequirements,

    /// The database's option file, or HAProxy's globals and frontends. `{{ containerMemoryLimit * 3 / 4 }}` and the
    /// like become a number of bytes. A Secret named like the StatefulSet takes its place.
    #[schemars(length(max = MAX_TEXT_LENGTH))]
    pub configuration: String,

    /// A shell script to run just before the server starts.
    #[schemars(length(max = MAX_TEXT_LENGTH))]
    pub hook_script: String,

    /// The main container's postStart and preStop hooks.
    #[schemars(schema_with = "embedded::<Lifecycle>")]
    pub lifecycle: Lifecycle,

    /// A Secret of further variables, which need not exist: `<name>-env-vars-pxc` or `<name>-env-vars-haproxy` by
    /// default.
    pub env_vars_secret: String,

    /// The pods' service account, `default` by default. The pods get its token only if this or a sidecar is given.
    pub service_account_name: String,

    /// How many seconds a pod has to stop: by default 600 for the database and 30 for HAProxy.
    #[schemars(range(min = 0))]
    pub grace_period: Option<i64>,

    /// By default, one pod may be unavailable.
    pub pod_disruption_budget: Budget,

    /// By default, no two of these pods share a node.
    pub affinity: Placement,

    /// As in a pod. By default a constraint has maxSkew 1, the hostname key and ScheduleAnyway, and selects these pods.
    #[schemars(schema_with = "schema::spread_constraints")]
    pub topology_spread_constraints: Vec<TopologySpreadConstraint>,

    /// As in a pod.
    pub node_selector: Pairs,

    /// As in a pod.
    #[schemars(schema_with = "embedded::<Vec<Toleration>>")]
    pub tolerations: Vec<Toleration>,

    /// As in a pod.
    pub priority_class_name: String,

    /// As in a pod.
    pub scheduler_name: String,

    /// As in a pod.
    pub runtime_class_name: String,

    /// Further labels of the pods. They cannot replace the operator's.
    pub labels: Pairs,

    /// Annotations of the pods.
    pub annotations: Pairs,

    /// The pods' security context. By default the database has group 1001, which also owns its volume.
    #[schemars(schema_with = "embedded::<PodSecurityContext>")]
    pub pod_security_context: Option<PodSecurityContext>,

    /// The security context of the operator's containers. The database's is also that of every init container.
    #[schemars(schema_with = "embedded::<SecurityContext>")]
    pub container_security_context: Option<SecurityContext>,

    /// The readiness probe's numbers; 0 means the default. A handler is ignored.
    pub readiness_probes: Timing,

    /// The liveness probe's numbers; 0 means the default. A handler is ignored.
    pub liveness_probes: Timing,

    /// Overrides the readiness probe's delay, even with 0.
    #[schemars(range(min = 0))]
    pub readiness_delay_sec: Option<i32>,

    /// Overrides the liveness probe's delay, even with 0.
    #[schemars(range(min = 0))]
    pub liveness_delay_sec: Option<i32>,

    /// Further containers. One whose name is taken is skipped.
    #[schemars(schema_with = "schema::objects")]
    pub sidecars: Vec<Container>,

    /// Further volumes. One whose name is taken is skipped.
    #[schemars(schema_with = "schema::objects")]
    pub sidecar_volumes: Vec<Volume>,

    /// Further claim templates. One whose name is taken is skipped.
    #[serde(rename = "sidecarPVCs")]
    #[schemars(schema_with = "schema::objects")]
    pub sidecar_pvcs: Vec<PersistentVolumeClaim>,

    /// Where the data lives. Required for the database; HAProxy's is mounted only by sidecars that ask for
    /// `haproxydata`.
    pub volume_spec: Option<VolumeSpec>,

    /// Whether the operator restarts the cluster after all its nodes have crashed. True by default.
    pub auto_recovery: Option<bool>,

    /// If enabled, a Service for each pod. The labels and annotations also go on the two headless Services.
    pub expose: Expose,

    /// Not supported: nothing replicates between clusters. With a channel, the state is error.
    pub replication_channels: Vec<Unread>,

    /// The requests and limits of the container pxc-monit.
    #[schemars(schema_with = "embedded::<ResourceRequirements>")]
    pub sidecar_resources: ResourceRequirements,

    /// The Service `<name>-haproxy`, which leads to the writer. It exists whatever `enabled` says.
    pub expose_primary: Option<Expose>,

    /// The Service `<name>-haproxy-replicas`, which leads to all nodes. It exists if this is absent or enabled.
    pub expose_replicas: Option<Expose>,

    /// The older form of exposePrimary.type, and its default.
    #[schemars(extend("enum" = SERVICE_TYPES))]
    pub service_type: String,

    /// The older form of exposePrimary.externalTrafficPolicy, and its default.
    #[schemars(extend("enum" = TRAFFIC_POLICIES))]
    pub external_traffic_policy: String,

    /// Takes the place of exposePrimary.labels below crVersion 1.14.
    pub service_labels: Pairs,

    /// The older form of exposePrimary.annotations. Both apply, and the newer wins.
    pub service_annotations: Pairs,

    /// Takes the place of exposePrimary.loadBalancerIP below crVersion 1.14.
    #[serde(rename = "loadBalancerIP")]
    pub load_balancer_ip: String,

    /// The older form of exposePrimary.loadBalancerSourceRanges, and its default.
    pub load_balancer_source_ranges: Vec<String>,

    /// Takes the place of exposeReplicas.enabled below crVersion 1.14. True by default.
    pub replicas_service_enabled: Option<bool>,

    /// The older form of exposeReplicas.type, and its default.
    #[schemars(extend("enum" = SERVICE_TYPES))]
    pub replicas_service_type: String,

    /// The older form of exposeReplicas.externalTrafficPolicy, and its default.
    #[schemars(extend("enum" = TRAFFIC_POLICIES))]
    pub replicas_external_traffic_policy: String,

    /// Takes the place of exposeReplicas.labels in crVersion 1.12 and 1.13.
    pub replicas_service_labels: Pairs,

    /// The older form of exposeReplicas.annotations. Both apply, and the newer wins.
    pub replicas_service_annotations: Pairs,

    /// Takes the place of exposeReplicas.loadBalancerIP below crVersion 1.14.
    #[serde(rename = "replicasLoadBalancerIP")]
    pub replicas_load_balancer_ip: String,

    /// The older form of exposeReplicas.loadBalancerSourceRanges, and its default.
    pub replicas_load_balancer_source_ranges: Vec<String>,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct Budget {
    /// How many pods, or what percentage, must stay when nodes are drained.
    #[schemars(schema_with = "embedded::<IntOrString>")]
    pub min_available: Option<IntOrString>,

    /// How many pods, or what percentage, may go when nodes are drained.
    #[schemars(schema_with = "embedded::<IntOrString>")]
    pub max_unavailable: Option<IntOrString>,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct Placement {
    /// What no two pods may share: kubernetes.io/hostname (the default), topology.kubernetes.io/zone or region, their
    /// failure-domain.beta.kubernetes.io forms, or `none`.
    pub anti_affinity_topology_key: String,

    /// A pod's affinity, used as written in place of that rule.
    #[schemars(schema_with = "embedded::<Affinity>")]
    pub advanced: Option<Affinity>,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}

#[serde_with::apply(i32 => #[schemars(range(min = 0))])]
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct Timing {
    /// As in a probe.
    pub initial_delay_seconds: i32,

    /// As in a probe.
    pub timeout_seconds: i32,

    /// As in a probe.
    pub period_seconds: i32,

    /// As in a probe.
    pub success_threshold: i32,

    /// As in a probe.
    pub failure_threshold: i32,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct VolumeSpec {
    /// A claim for each pod, ReadWriteOnce by default. It wins over the other two.
    #[schemars(schema_with = "schema::claim")]
    pub persistent_volume_claim: Option<PersistentVolumeClaimSpec>,

    /// A directory of the node. It wins over emptyDir.
    #[schemars(schema_with = "embedded::<HostPathVolumeSource>")]
    pub host_path: Option<HostPathVolumeSource>,

    /// A directory that is lost with its pod. The operator stops the last pod that holds the data only if the resource
    /// has the annotation `pxc.quorate.dev/discard-data: "true"`.
    #[schemars(schema_with = "embedded::<EmptyDirVolumeSource>")]
    pub empty_dir: Option<EmptyDirVolumeSource>,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct Expose {
    /// Whether the Service exists.
    pub enabled: bool,

    /// ClusterIP (the default), NodePort or LoadBalancer.
    #[serde(rename = "type")]
    #[schemars(extend("enum" = SERVICE_TYPES))]
    pub type_: String,

    /// Further labels. They cannot replace the operator's.
    pub labels: Pairs,

    /// Annotations. `percona.com/headless-service: "true"` makes a ClusterIP Service headless.
    pub annotations: Pairs,

    /// The address to ask of a load balancer. Not for the pods' own Services, which cannot share one.
    #[serde(rename = "loadBalancerIP")]
    pub load_balancer_ip: String,

    /// The networks that a load balancer admits. The replicas Service has the primary's by default.
    pub load_balancer_source_ranges: Vec<String>,

    /// Cluster (the default) or Local, for a NodePort or LoadBalancer.
    #[schemars(extend("enum" = TRAFFIC_POLICIES))]
    pub external_traffic_policy: String,

    /// Cluster (the default) or Local.
    #[schemars(extend("enum" = TRAFFIC_POLICIES))]
    pub internal_traffic_policy: String,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}
