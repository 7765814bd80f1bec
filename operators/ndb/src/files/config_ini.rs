//! Writes `config.ini`, which the management nodes read and distribute to every other node.

use crate::{
    crd::Spec,
    parameters::{self, NEEDING_SYSTEM_RESTART, PATHS, TLS_REQUIREMENTS},
};
use std::fmt::Display;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use crate::{
    crd::{Parameters, small},
    engine::{FIRST_SERVER_ID, NodeType, OPERATOR_ID, data_id, management_id, server_ids},
    layout::{DATA, MANAGEMENT_PORT},
    management::NodeId,
    names::Names,
    snapshot::Snapshot,
};

/// Tells NDB to start without the node, and to leave it out of every group.
const NO_GROUP: u32 = 65536;

pub(crate) fn config_ini(names: &Names, snapshot: &Snapshot) -> String {
    let mut file = File::default();
    file.section("system").set("ConfigGenerationNumber", snapshot.config_version).set("Name", &names.resource);
    defaults(&mut file, snapshot);
    nodes(&mut file, names, snapshot);
    clients(&mut file, names, snapshot);
    file.0
}

fn defaults(file: &mut File, Snapshot { spec, .. }: &Snapshot) {
    if given(&spec.management().config).next().is_some() {
        file.section("ndb_mgmd default").set_all(&spec.management().config);
    }
    file.section("ndbd default").set("NoOfReplicas", spec.redundancy()).set("ServerPort", MANAGEMENT_PORT);
    if spec.tde_secret_name.is_some() {
        file.set("EncryptedFileSystem", 1);
    }
    file.set_all(&spec.data_node.config);
    // A pod has no name in DNS until it exists.
    file.section("tcp default").set("AllowUnresolvedHostnames", 1);
}

/// Returns the section `[ndbd default]` of the cluster in which a backup is verified. It has the user's limits, so that
/// the same tables fit, and one data node with the memory of all node groups.
pub(crate) fn trial_defaults(spec: &Spec) -> String {
    let mut parameters = spec.data_node.config.clone();
    let memory = parameters::data_memory(&parameters).saturating_mul(spec.node_groups().into());
    let replaced = ["DataMemory", "LockPagesInMainMemory", "LockExecuteThreadToCPU", "LockMaintThreadsToCPU"];
    let left_out = [&replaced[..], &NEEDING_SYSTEM_RESTART, &PATHS, &TLS_REQUIREMENTS].concat();
    parameters.retain(|name, _| !left_out.iter().any(|it| it.eq_ignore_ascii_case(name)));
    let mut file = File::default();
    file.section("ndbd default").set("NoOfReplicas", 1).set("DataMemory", memory).set_all(&parameters);
    file.0
}

fn nodes(file: &mut File, names: &Names, snapshot: &Snapshot) {
    let (spec, dns) = (&snapshot.spec, snapshot.dns());
    let host = |node_type, ordinal| names.host(node_type, ordinal, &dns);
    for ordinal in 0..spec.count(NodeType::Management) {
        let Some(id) = management_id(ordinal) else { break };
        file.node("ndb_mgmd", id, &host(NodeType::Management, ordinal)).set("DataDir", DATA);
    }
    for ordinal in 0..spec.count(NodeType::Data) {
        let Some(id) = data_id(spec.redundancy(), ordinal) else { break };
        file.node("ndbd", id, &host(NodeType::Data, ordinal)).set("DataDir", DATA);
        if snapshot.ungrouped_from.is_some_and(|first| ordinal >= first) {
            file.set("NodeGroup", NO_GROUP);
        }
    }
}

fn clients(file: &mut File, names: &Names, snapshot: &Snapshot) {
    let (spec, dns) = (&snapshot.spec, snapshot.dns());
    file.section("api").set("NodeId", OPERATOR_ID).set("Dedicated", 1);
    let pool_size = small(spec.servers().connection_pool_size);
    for ordinal in 0..snapshot.server_slots() {
        for id in server_ids(pool_size, ordinal).into_iter().flatten() {
            file.node("mysqld", id, &names.host(NodeType::Server, ordinal, &dns));
        }
    }
    let taken = usize::from(snapshot.server_slots()) * usize::from(pool_size);
    for id in (FIRST_SERVER_ID..=u8::MAX).skip(taken).take(small(spec.free_api_slots).into()) {
        file.section("api").set("NodeId", id);
    }
}

/// The parameters that have a value, as text.
fn given(parameters: &Parameters) -> impl Iterator<Item = (&str, String)> {
    let text = |value: &IntOrString| match value {
        IntOrString::Int(number) => number.to_string(),
        IntOrString::String(text) => text.trim_ascii().to_owned(),
    };
    parameters.iter().map(move |(key, value)| (key.as_str(), text(value))).filter(|(_, value)| !value.is_empty())
}

#[derive(Default)]
struct File(String);

impl File {
    fn section(&mut self, name: &str) -> &mut Self {
        let gap = if self.0.is_empty() { "" } else { "\n" };
        self.0 += &format!("{gap}[{name}]\n");
        self
    }

    fn node(&mut self, section: &str, id: NodeId, host: &str) -> &mut Self {
        self.section(section).set("NodeId", id).set("Hostname", host)
    }

    fn set(&mut self, key: &str, value: impl Display) -> &mut Self {
        self.0 += &format!("{key}={value}\n");
        self
    }

    fn set_all(&mut self, parameters: &Parameters) {
        for (key, value) in given(parameters) {
            self.set(key, value);
        }
    }
}
