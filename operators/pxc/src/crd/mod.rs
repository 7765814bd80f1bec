//! The `PerconaXtraDBCluster` resource. Doc comments here are what `kubectl explain` shows.
//!
//! An empty string is treated as unset, as in the original operator. The schema has no defaults, so the API server
//! writes none into a spec.

mod backups;
mod definition;
mod lacking;
mod schema;
mod section;
pub(crate) mod status;

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{ResourceRequirements, SecurityContext};
use quorate_accounts::{User, exporter::Metrics};
use quorate_backup_controller::crd::Settings as BackupSettings;
use quorate_common::{Lenient, schema::embedded};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use backups::{
    BackupSpec, PerconaXtraDBClusterBackup, PerconaXtraDBClusterRestore, RestoreSpec, backup_definition,
    restore_definition,
};
pub(crate) use definition::definition;
pub(crate) use lacking::{Switch, UpgradeOptions};
use schema::open;
pub(crate) use section::{Budget, Expose, Section, Timing, VolumeSpec};
use status::Status;

/// Labels, annotations or a node selector.
pub(crate) type Pairs = BTreeMap<String, String>;
/// The fields that this operator does not know, such as those of the original's later releases.
pub(crate) type Others = BTreeMap<String, serde_json::Value>;

pub(crate) const MAX_NAME_LENGTH: usize = 22;
/// The most pods in a component. A server's id is seven digits followed by its ordinal, and must fit in 32 bits.
pub(crate) const MAX_SIZE: i32 = 100;
pub(crate) const MAX_ENTRIES: usize = 100;
/// The longest configuration or hook script. A ConfigMap can hold four times as much.
pub(crate) const MAX_TEXT_LENGTH: usize = 256 * 1024;

pub(crate) const UPDATE_STRATEGIES: &[&str] = &["", "RollingUpdate", "OnDelete", "SmartUpdate"];
pub(crate) const PLATFORMS: &[&str] = &["", "kubernetes", "openshift"];
pub(crate) const PULL_POLICIES: &[&str] = &["", "Always", "IfNotPresent", "Never"];
pub(crate) const SERVICE_TYPES: &[&str] = &["", "ClusterIP", "NodePort", "LoadBalancer"];
pub(crate) const TRAFFIC_POLICIES: &[&str] = &["", "Cluster", "Local"];

/// The desired state of a cluster.
#[allow(clippy::duplicated_attributes, reason = "several columns have the same type")]
#[derive(Clone, Debug, Default, kube::CustomResource, Deserialize, Serialize, JsonSchema)]
#[kube(group = "pxc.percona.com", version = "v1", kind = "PerconaXtraDBCluster", namespaced)]
#[kube(plural = "perconaxtradbclusters", shortname = "pxc", shortname = "pxcs", status = "Status")]
#[kube(scale(
    spec_replicas_path = ".spec.pxc.size",
    status_replicas_path = ".status.pxc.size",
    label_selector_path = ".status.pxc.labelSelectorPath"
))]
#[kube(doc = "A Galera MySQL cluster behind HAProxy.")]
#[kube(printcolumn(name = "Endpoint", type_ = "string", json_path = ".status.host"))]
#[kube(printcolumn(name = "Status", type_ = "string", json_path = ".status.state"))]
#[kube(printcolumn(name = "PXC", type_ = "string", json_path = ".status.pxc.ready"))]
#[kube(printcolumn(name = "proxysql", type_ = "string", json_path = ".status.proxysql.ready"))]
#[kube(printcolumn(name = "haproxy", type_ = "string", json_path = ".status.haproxy.ready"))]
#[kube(printcolumn(name = "Writer", type_ = "string", json_path = ".status.writer"))]
#[kube(printcolumn(name = "Serving", type_ = "string", json_path = ".status.serving"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct Spec {
    /// The release of Percona's operator whose pods and Services to make. Set to 1.14.0 if empty; a later one is
    /// treated as that.
    pub cr_version: String,

    /// Stops every pod, and keeps the data, Secrets and Services.
    pub pause: bool,

    /// Allows any sizes.
    pub allow_unsafe_configurations: bool,

    /// Lifts single limits on size.
    pub unsafe_flags: UnsafeFlags,

    /// How database pods are replaced: SmartUpdate (the default), which waits for a whole cluster and takes the writer
    /// last, RollingUpdate or OnDelete.
    #[schemars(extend("enum" = UPDATE_STRATEGIES))]
    pub update_strategy: String,

    /// The Secret with the accounts' passwords, `<name>-secrets` by default. A new cluster generates those that it
    /// lacks. If it goes missing, it is made again with the passwords that the database has.
    pub secrets_name: Option<String>,

    /// The Secret with the certificate for clients, `<name>-ssl` by default.
    pub ssl_secret_name: Option<String>,

    /// The Secret with the certificate that the servers prefer, `<name>-ssl-internal` by default.
    pub ssl_internal_secret_name: Option<String>,

    /// Has no effect: annotations that others add to a Service always stay.
    pub ignore_annotations: Vec<String>,

    /// Has no effect: labels that others add to a Service always stay.
    pub ignore_labels: Vec<String>,

    /// kubernetes or openshift, where pods get no fsGroup. Detected by default.
    #[schemars(extend("enum" = PLATFORMS))]
    pub platform: String,

    /// The container that brings the agent into each pod.
    pub init_container: InitContainer,

    /// An older spelling of initContainer.image.
    pub init_image: String,

    /// Encryption of clients' connections, replication and state transfers.
    pub tls: Tls,

    /// The database. Required.
    #[schemars(schema_with = "schema::database")]
    pub pxc: Option<Section>,

    /// The proxies, which send all writes to one node.
    #[schemars(schema_with = "schema::proxy")]
    pub haproxy: Option<Section>,

    /// A sidecar for Percona Monitoring and Management.
    pub pmm: Pmm,

    /// Where backups go, when they are taken, and point-in-time recovery. A mistake here never stops the cluster.
    pub backup: Option<Lenient<BackupSettings>>,

    /// The accounts and databases of applications. Each account gets a connection Secret. Editing it restarts no pod.
    pub users: Option<Lenient<Vec<User>>>,

    /// Prometheus metrics of the database servers.
    pub metrics: Option<Metrics>,

    /// Not supported. Enabling it is an error.
    pub proxysql: Switch,

    /// Not acted on: the servers log to their containers' output.
    pub logcollector: Switch,

    /// Encryption at rest is not supported. If this Secret exists (`<name>-vault` by default), a new cluster is not
    /// made, and a running one has the state error.
    pub vault_secret_name: String,

    /// Not acted on: images change only when you change them.
    pub upgrade_options: UpgradeOptions,

    /// Not acted on: the CRD's own rules refuse bad manifests.
    #[serde(rename = "enableCRValidationWebhook")]
    pub enable_cr_validation_webhook: bool,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct UnsafeFlags {
    /// Allows any pxc.size.
    pub pxc_size: bool,

    /// Allows any haproxy.size.
    pub proxy_size: bool,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct InitContainer {
    /// An image of this operator. By default the one that is running.
    pub image: String,

    /// By default, limits of 50m CPU and 50M memory.
    #[schemars(schema_with = "embedded::<ResourceRequirements>")]
    pub resources: Option<ResourceRequirements>,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct Tls {
    /// false turns TLS off.
    pub enabled: Option<bool>,

    /// Further DNS names and IP addresses for the certificates that the operator signs.
    #[serde(rename = "SANs")]
    #[schemars(length(max = MAX_ENTRIES))]
    pub sans: Vec<String>,

    /// A cert-manager issuer. With one, the operator signs nothing; it does not create Certificates either.
    pub issuer_conf: Option<lacking::Unread>,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct Pmm {
    /// Adds the sidecar to every pod, once the users Secret has the key pmmservertoken (for PMM 3), pmmserverkey or
    /// pmmserver.
    pub enabled: bool,

    /// The PMM client's image. Required if enabled.
    pub image: String,

    /// Always by default.
    #[schemars(extend("enum" = PULL_POLICIES))]
    pub image_pull_policy: String,

    /// The PMM server's address. Its certificate must be signed by one of the system's authorities, or by the one in
    /// the key pmmserverca of the users Secret.
    pub server_host: String,

    /// The user whose password is the key pmmserver.
    pub server_user: String,

    /// Settings of the database's service in PMM, written as flags of `pmm-admin add mysql`.
    pub pxc_params: String,

    /// The sidecar's requests and limits.
    #[schemars(schema_with = "embedded::<ResourceRequirements>")]
    pub resources: ResourceRequirements,

    /// The sidecar's security context.
    #[schemars(schema_with = "embedded::<SecurityContext>")]
    pub container_security_context: Option<SecurityContext>,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}
