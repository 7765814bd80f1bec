//! Estimates a node's memory request and the size of its PVC, for specs that give none.
//!
//! The kubelet first evicts the pods that use more than they request, so each estimate is above the measured use.

use k8s_openapi::{api::core::v1::ResourceRequirements, apimachinery::pkg::api::resource::Quantity};
use quorate_common::{parts::given, quantity};
use quorate_mysql::option_file::OptionFile;

use crate::{
    crd::{Parameters, Spec, small},
    engine::NodeType,
    parameters::{data_memory, value},
};

const MEMORY: &str = "memory";
const M: u64 = 1 << 20;
const G: u64 = 1 << 30;
/// The largest quantity that Kubernetes stores unchanged.
const LARGEST: u64 = i64::MAX.unsigned_abs();
const MANAGEMENT_NODE: u64 = 64 * M;
/// The memory that a data node needs regardless of its parameters: its program and its threads' job buffers.
const DATA_NODE: u64 = 300 * M;
/// The memory that a server needs besides its buffer pool and the Performance Schema.
const SERVER: u64 = 300 * M;
const PERFORMANCE_SCHEMA: u64 = 250 * M;
/// The memory for each of a server's connections to the data nodes, after the first.
const CONNECTION: u64 = 32 * M;
/// Room for a server's system tables, its redo log and its binary log.
const SERVER_VOLUME: u64 = 2 * G;
/// The memory of the small server with which a backup is verified. Its files need no more than that.
const TRIAL_SERVER: u64 = 300 * M;

/// The parameters whose values are added to the estimate unchanged, each with NDB's default.
const SUMMED: [(&str, u64); 10] = [
    ("IndexMemory", 0),
    ("TransactionBufferMemory", M),
    ("LongMessageBuffer", 64 * M),
    ("DiskPageBufferMemory", 64 * M),
    ("SharedGlobalMemory", 128 * M),
    ("MaxNoOfTables", 128),
    ("MaxNoOfAttributes", 1000),
    ("MaxNoOfOrderedIndexes", 128),
    ("MaxNoOfUniqueHashIndexes", 64),
    ("MaxNoOfConcurrentOperations", 32768),
];

/// Returns the requests and limits of a pod's containers. The memory request is estimated, unless the user has set a
/// memory request or limit. If only a limit is set, Kubernetes uses it as the request too.
pub(crate) fn requirements(spec: &Spec, node_type: NodeType) -> ResourceRequirements {
    let ResourceRequirements { requests, limits, .. } =
        spec.pod_spec(node_type).and_then(|pod| pod.resources.clone()).unwrap_or_default();
    let mut resources =
        ResourceRequirements { requests: requests.and_then(given), limits: limits.and_then(given), claims: None };
    if resources.limits.as_ref().is_some_and(|limits| limits.contains_key(MEMORY)) {
        return resources;
    }
    let bytes = match node_type {
        NodeType::Management => MANAGEMENT_NODE,
        NodeType::Data => data_node_memory(&spec.data_node.config),
        NodeType::Server => server_memory(spec),
    };
    resources.requests.get_or_insert_default().entry(MEMORY.to_owned()).or_insert_with(|| rounded_up(bytes, M, "Mi"));
    resources
}

/// Returns the default size of a node's PVC. A PVC is hard to expand, so a data node's has room for `DataMemory` to be
/// doubled, and for logs and traces.
pub(super) fn volume(spec: &Spec, node_type: NodeType) -> Quantity {
    let bytes = match node_type {
        NodeType::Data => {
            let spare = data_memory(&spec.data_node.config).saturating_mul(2).saturating_add(G);
            least_data_volume(spec).saturating_add(spare)
        }
        NodeType::Management | NodeType::Server => SERVER_VOLUME,
    };
    rounded_up(bytes, G, "Gi")
}

/// Returns the size of the volume on which a backup is staged. It has room for one data node of each node group.
pub(super) fn scratch_volume(spec: &Spec) -> Quantity {
    let usual = volume(spec, NodeType::Data);
    let size = spec.claim(NodeType::Data).and_then(quantity::requested_storage).unwrap_or(&usual);
    let bytes = quantity::whole(&size.0).unwrap_or(G).saturating_mul(spec.node_groups().into());
    rounded_up(bytes.saturating_add(TRIAL_SERVER), M, "Mi")
}

/// Returns the memory of the cluster in which a backup is verified. Its one data node holds the rows of every group.
pub(super) fn trial_memory(spec: &Spec) -> Quantity {
    let parameters = &spec.data_node.config;
    let others = data_memory(parameters).saturating_mul(u64::from(spec.node_groups()).saturating_sub(1));
    rounded_up(
        data_node_memory(parameters).saturating_add(others).saturating_add(MANAGEMENT_NODE + TRIAL_SERVER),
        M,
        "Mi",
    )
}

/// Returns how many bytes a data node needs for its redo log and the checkpoints of a full `DataMemory`.
pub(crate) fn least_data_volume(spec: &Spec) -> u64 {
    let parameters = &spec.data_node.config;
    let redo_log = [("NoOfFragmentLogParts", 4), ("NoOfFragmentLogFiles", 16), ("FragmentLogFileSize", 16 * M)];
    let redo_log =
        redo_log.into_iter().map(|(name, default)| value(parameters, name, default)).fold(1, u64::saturating_mul);
    redo_log.saturating_add(data_memory(parameters).saturating_mul(2))
}

fn rounded_up(bytes: u64, unit: u64, suffix: &str) -> Quantity {
    Quantity(format!("{}{suffix}", bytes.div_ceil(unit).min(LARGEST / unit)))
}

fn data_node_memory(parameters: &Parameters) -> u64 {
    let value = |name: &str, default| value(parameters, name, default);
    let data = data_memory(parameters);
    let transactions = Some(value("TransactionMemory", 0)).filter(|bytes| *bytes > 0).unwrap_or(data / 10);
    let redo = value("RedoBuffer", 32 * M).saturating_mul(value("NoOfFragmentLogParts", 4));
    let backup_log = value("BackupLogBufferSize", 16 * M).saturating_mul(value("NoOfFragmentLogParts", 4));
    // With 0, NDB sizes the send buffers itself.
    let send = Some(value("TotalSendBufferMemory", 0)).filter(|bytes| *bytes > 0).unwrap_or(64 * M);
    let summed = SUMMED.into_iter().map(|(name, default)| value(name, default));
    summed.chain([data, transactions, redo, backup_log, send]).fold(DATA_NODE, u64::saturating_add)
}

fn server_memory(spec: &Spec) -> u64 {
    let file = OptionFile::read(spec.servers().my_cnf.as_deref().unwrap_or_default());
    // The server accepts the units in upper or lower case, and reads them as powers of 1024.
    let size =
        |text: &str| quantity::whole(&text.to_uppercase().replace('K', "Ki").replace('M', "Mi").replace('G', "Gi"));
    let pool = file.get("innodb_buffer_pool_size").and_then(size).unwrap_or(128 * M);
    let is_off = |text: &str| ["0", "off", "false"].iter().any(|word| text.eq_ignore_ascii_case(word));
    let has_schema = !file.sets("skip_performance_schema") && !file.get("performance_schema").is_some_and(is_off);
    let connections = u64::from(small(spec.servers().connection_pool_size).saturating_sub(1)) * CONNECTION;
    pool.saturating_add(SERVER + connections + if has_schema { PERFORMANCE_SCHEMA } else { 0 })
}
