//! The `NdbCluster` resource. Doc comments here are what `kubectl explain` shows.
//!
//! An empty string is treated as unset, as in the original operator.

mod backups;
mod definition;
pub(crate) mod limits;
mod status;

use std::{collections::BTreeMap, sync::LazyLock};

use k8s_openapi::{
    api::core::v1::{
        Affinity, Container, PersistentVolumeClaimSpec, ResourceRequirements, Toleration, TopologySpreadConstraint,
    },
    apimachinery::pkg::util::intstr::IntOrString,
};
use quorate_accounts::{User, exporter::Metrics};
use quorate_backup_controller::crd::{Settings, native::settings_schema};
use quorate_common::{
    Lenient, Stored,
    schema::{embedded, objects},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use backups::{
    BackupSpec, NdbClusterBackup, NdbClusterRestore, RestoreSpec, backup_definition, restore_definition,
};
pub(crate) use definition::definition;
pub(crate) use status::{Relocation, Status, Unshared};

use crate::engine::{LAST_DATA_ID, NodeType};

pub(crate) type Ndb = Stored<NdbCluster>;
/// Parameters of a section of `config.ini`.
pub(crate) type Parameters = BTreeMap<String, IntOrString>;

/// The desired state of a cluster.
#[serde_with::skip_serializing_none]
#[allow(clippy::duplicated_attributes, reason = "several columns have the same type")]
#[derive(Clone, Debug, PartialEq, kube::CustomResource, Deserialize, Serialize, JsonSchema)]
#[kube(group = "mysql.oracle.com", version = "v1", kind = "NdbCluster", namespaced, plural = "ndbclusters")]
#[kube(shortname = "ndb", shortname = "ndbc", category = "all", status = "Status")]
#[kube(doc = "A MySQL NDB Cluster: management nodes, data nodes and SQL servers.")]
#[kube(printcolumn(name = "Replica", type_ = "string", json_path = ".spec.redundancyLevel"))]
#[kube(printcolumn(name = "Management Nodes", type_ = "string", json_path = ".status.readyManagementNodes"))]
#[kube(printcolumn(name = "Data Nodes", type_ = "string", json_path = ".status.readyDataNodes"))]
#[kube(printcolumn(name = "MySQL Servers", type_ = "string", json_path = ".status.readyMySQLServers"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[kube(printcolumn(
    name = "Up-To-Date",
    type_ = "string",
    json_path = ".status.conditions[?(@.type=='UpToDate')].status"
))]
#[kube(printcolumn(name = "Serving", type_ = "string", json_path = ".status.serving"))]
#[kube(printcolumn(name = "Arbitrator", type_ = "string", json_path = ".status.arbitrator"))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Spec {
    /// How many data nodes hold each row. It cannot be changed.
    #[serde(default = "two")]
    #[schemars(range(min = 1, max = limits::REDUNDANCY))]
    pub redundancy_level: i32,
    /// How many node ids are left for NDB API programs other than the servers.
    #[serde(default = "two", rename = "freeAPISlots")]
    #[schemars(range(min = 0))]
    pub free_api_slots: i32,
    /// The image with NDB's programs and the server.
    #[serde(default = "default_image")]
    #[schemars(length(max = limits::IMAGE))]
    pub image: String,
    /// When that image is pulled.
    #[serde(default)]
    pub image_pull_policy: PullPolicy,
    /// The Secret with which it is pulled.
    #[schemars(length(max = limits::OBJECT_NAME))]
    pub image_pull_secret_name: Option<String>,
    /// A Secret whose `password` encrypts the data nodes' files.
    #[schemars(length(max = limits::OBJECT_NAME))]
    pub tde_secret_name: Option<String>,
    /// The management nodes. There are two, or one if `redundancyLevel` is 1.
    pub management_node: Option<ManagementNode>,
    /// The data nodes.
    pub data_node: DataNode,
    /// The SQL servers. Without this there is one.
    pub mysql_node: Option<MysqlNode>,
    /// Where backups go, and when they are taken. Editing it restarts no pod.
    #[schemars(transform = settings_schema)]
    pub backup: Option<Box<Lenient<Settings>>>,
    /// The accounts and databases of applications. Each account gets a connection Secret. Editing it restarts no pod.
    pub users: Option<Lenient<Vec<User>>>,
    /// Prometheus metrics of the SQL servers.
    pub metrics: Option<Metrics>,
}

// The variants have Kubernetes' own names, which go into the pod templates as they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub(crate) enum PullPolicy {
    Always,
    Never,
    #[default]
    IfNotPresent,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ManagementNode {
    /// Parameters of the section `[ndb_mgmd default]`. A number of 2^31 or more needs quotes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "definition::parameters")]
    pub config: Parameters,
    /// Resources and placement of the pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ndb_pod_spec: Option<NdbPodSpec>,
    /// Makes the Service a LoadBalancer, and opens the NetworkPolicy to all. Anyone who reaches it can stop the cluster.
    #[serde(default)]
    pub enable_load_balancer: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DataNode {
    /// How many there are: a multiple of `redundancyLevel`. It can only rise.
    #[schemars(range(min = 1, max = LAST_DATA_ID))]
    pub node_count: i32,
    /// Parameters of the section `[ndbd default]`. A number of 2^31 or more needs quotes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "definition::parameters")]
    pub config: Parameters,
    /// Resources and placement of the pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ndb_pod_spec: Option<NdbPodSpec>,
    /// The claim of each node. Without it the claim is of the default StorageClass, and is sized from the redo log and
    /// `DataMemory`. Only its size can be changed, and a larger one expands the claims.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "embedded::<PersistentVolumeClaimSpec>")]
    pub pvc_spec: Option<PersistentVolumeClaimSpec>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MysqlNode {
    /// How many there are.
    #[serde(default = "one")]
    #[schemars(range(min = 1))]
    pub node_count: i32,
    /// How many there can be without a restart of every node. Unset or 0, it starts at `nodeCount` + 2.
    pub max_node_count: Option<i32>,
    /// How many connections to the data nodes each server has. It can only rise.
    #[serde(default = "one")]
    #[schemars(range(min = 1, max = limits::POOL_SIZE))]
    pub connection_pool_size: i32,
    /// A Secret whose `password` is root's. Without it one is generated.
    #[schemars(length(max = limits::OBJECT_NAME))]
    pub root_password_secret_name: Option<String>,
    /// Where root may log in from.
    #[serde(default = "any_host")]
    #[schemars(length(max = limits::HOST))]
    pub root_host: String,
    /// Options of the section `[mysqld]`, whose header may be left out.
    #[schemars(length(max = limits::MY_CNF))]
    pub my_cnf: Option<String>,
    /// SQL that is run on each new data directory: the keys to take from each ConfigMap, or an empty list for all.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "definition::scripts")]
    pub init_scripts: BTreeMap<String, Vec<String>>,
    /// Makes the Service a LoadBalancer.
    #[serde(default)]
    pub enable_load_balancer: bool,
    /// Resources and placement of the pods.
    pub ndb_pod_spec: Option<NdbPodSpec>,
    /// The claim of each server. Without it the claim is of the default StorageClass. Only its size can be changed.
    #[serde(default)]
    #[schemars(schema_with = "embedded::<PersistentVolumeClaimSpec>")]
    pub pvc_spec: Option<PersistentVolumeClaimSpec>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NdbPodSpec {
    /// Requests and limits of each container.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "embedded::<ResourceRequirements>")]
    pub resources: Option<ResourceRequirements>,
    /// Labels that a pod's machine must have.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub node_selector: BTreeMap<String, String>,
    /// Each of its three parts replaces that part of the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "embedded::<Affinity>")]
    pub affinity: Option<Affinity>,
    /// The scheduler that places the pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scheduler_name: Option<String>,
    /// The taints that the pods tolerate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "embedded::<Vec<Toleration>>")]
    pub tolerations: Vec<Toleration>,
    /// How the pods are spread over machines or zones. A constraint with no `labelSelector` counts the pods of this type.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "embedded::<Vec<TopologySpreadConstraint>>")]
    pub topology_spread_constraints: Vec<TopologySpreadConstraint>,
    /// Further labels of the pods. The operator's own take precedence.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Further annotations of the pods. The operator's own take precedence.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    /// The pods' PriorityClass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority_class_name: Option<String>,
    /// Further containers. They may mount the pod's volumes, and a pod is Ready only while they are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "objects")]
    pub sidecars: Vec<Container>,
}

impl Spec {
    pub(crate) fn management(&self) -> &ManagementNode {
        static ABSENT: LazyLock<ManagementNode> = LazyLock::new(ManagementNode::default);
        self.management_node.as_ref().unwrap_or(&ABSENT)
    }

    pub(crate) fn servers(&self) -> &MysqlNode {
        static ABSENT: LazyLock<MysqlNode> = LazyLock::new(|| MysqlNode {
            node_count: 1,
            max_node_count: Some(1),
            connection_pool_size: 1,
            root_password_secret_name: None,
            root_host: any_host(),
            my_cnf: None,
            init_scripts: BTreeMap::new(),
            enable_load_balancer: false,
            ndb_pod_spec: None,
            pvc_spec: None,
        });
        self.mysql_node.as_ref().unwrap_or(&ABSENT)
    }

    pub(crate) fn pod_spec(&self, node_type: NodeType) -> Option<&NdbPodSpec> {
        match node_type {
            NodeType::Management => self.management().ndb_pod_spec.as_ref(),
            NodeType::Data => self.data_node.ndb_pod_spec.as_ref(),
            NodeType::Server => self.servers().ndb_pod_spec.as_ref(),
        }
    }

    /// Returns the `pvcSpec` that the user gave for a node type.
    pub(crate) fn claim(&self, node_type: NodeType) -> Option<&PersistentVolumeClaimSpec> {
        match node_type {
            NodeType::Management => None,
            NodeType::Data => self.data_node.pvc_spec.as_ref(),
            NodeType::Server => self.servers().pvc_spec.as_ref(),
        }
    }

    /// Returns how many pods of a node type the spec asks for.
    pub(crate) fn count(&self, node_type: NodeType) -> u8 {
        match node_type {
            NodeType::Management => crate::engine::management_nodes(self.redundancy()),
            NodeType::Data => small(self.data_node.node_count),
            NodeType::Server => small(self.servers().node_count),
        }
    }

    pub(crate) fn node_groups(&self) -> u8 {
        self.count(NodeType::Data) / self.redundancy()
    }

    pub(crate) fn redundancy(&self) -> u8 {
        small(self.redundancy_level).max(1)
    }
}

/// Converts a count to `u8`, saturating. Every count in a valid spec fits, because NDB has only 255 node ids.
pub(crate) fn small(count: i32) -> u8 {
    count.max(0).try_into().unwrap_or(u8::MAX)
}

fn one() -> i32 {
    1
}

fn two() -> i32 {
    2
}

fn any_host() -> String {
    "%".to_owned()
}

fn default_image() -> String {
    "container-registry.oracle.com/mysql/community-cluster:9.7.0".to_owned()
}
