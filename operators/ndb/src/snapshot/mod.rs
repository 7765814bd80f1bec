//! The snapshot: the desired state that the operator is currently applying to a cluster.
//!
//! Every object is built from the snapshot and never from the live spec, so an edit cannot affect a restart that is in
//! progress. Every later release must be able to read a stored snapshot.

mod next;

pub(crate) use next::Edit;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    crd::{Spec, small},
    engine::NodeType,
    names::{Names, PodDns},
};

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Snapshot {
    pub generation: i64,
    /// A valid spec with no empty strings. It has a `maxNodeCount` if it has servers, and lists every key of its init
    /// scripts.
    pub spec: Spec,
    pub platform: Platform,
    /// See [`PodDns::has_headless_services`]. A StatefulSet's `serviceName` is immutable, so this never changes.
    #[serde(default)]
    pub has_headless_services: bool,
    /// The agent image of each node type. A type keeps its image until its pods restart for another reason.
    pub agent_images: BTreeMap<NodeType, String>,
    /// A digest of each type's pod template without the agent image. A new digest means that the pods restart anyway.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub template_ids: BTreeMap<NodeType, String>,
    /// An id that changes with the encryption password but does not reveal it.
    pub key_id: String,
    pub config_version: u32,
    /// What is needed to take back the last change of `config.ini`.
    pub undo: Option<Undo>,
    /// This is 0 while there is no `myCnf`. Otherwise it changes with each edit that needs a restart.
    pub my_cnf_version: u32,
    /// The ordinal of the first data node that `config.ini` lists as having no group.
    pub ungrouped_from: Option<u8>,
    /// This is set while data nodes are being added, until they have node groups and their share of each table.
    pub addition: Option<Addition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Addition {
    /// How many data pods run. This rises to the spec's count once all existing nodes know about the new ones.
    pub replicas: u8,
}

/// What the pods had before the last change of `config.ini`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Undo {
    config_version: u32,
    /// A digest of that `config.ini`, without its version.
    config_id: String,
    agent_images: BTreeMap<NodeType, String>,
    template_ids: BTreeMap<NodeType, String>,
}

/// The operator's settings that affect pods.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Platform {
    pub domain: String,
    pub pull_secrets: Vec<String>,
    pub hardening: Hardening,
    pub debug: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Hardening {
    Off,
    As(Identity),
    /// The platform chooses the user and the groups.
    AsAssigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Identity {
    pub user: u32,
    pub group: u32,
    pub fs_group: u32,
}

impl Snapshot {
    pub(crate) fn to_json(&self) -> String {
        serde_json::json!(self).to_string()
    }

    pub(crate) fn dns(&self) -> PodDns {
        PodDns { domain: self.platform.domain.clone(), has_headless_services: self.has_headless_services }
    }

    /// Returns the number of replicas that a node type's StatefulSet should have now.
    pub(crate) fn replicas(&self, node_type: NodeType) -> u8 {
        let addition = self.addition.filter(|_| node_type == NodeType::Data);
        addition.map_or(self.spec.count(node_type), |addition| addition.replicas)
    }

    /// Returns how many data nodes are known to be in a node group. Nodes that are being added may have none.
    pub(crate) fn grouped_nodes(&self) -> u8 {
        self.addition.and(self.ungrouped_from).unwrap_or(self.spec.count(NodeType::Data))
    }

    /// Returns how many servers have node ids in `config.ini`.
    pub(crate) fn server_slots(&self) -> u8 {
        small(self.spec.servers().max_node_count.unwrap_or_default())
    }

    pub(crate) fn agent_image(&self, node_type: NodeType) -> &str {
        self.agent_images.get(&node_type).map_or("", String::as_str)
    }

    /// Returns the name of the Secret with root's password, which is either the user's or a generated one.
    pub(crate) fn root_secret(&self, names: &Names) -> String {
        self.spec.servers().root_password_secret_name.clone().unwrap_or_else(|| names.generated_root_secret())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_snapshot_opens_whole() {
        let stored: serde_json::Value = serde_json::from_str(include_str!("stored.json")).unwrap();
        let snapshot = Snapshot::deserialize(&stored).unwrap();
        assert_eq!((snapshot.replicas(NodeType::Data), snapshot.server_slots()), (2, 4));
        assert!(quorate_common::child::contains(&serde_json::json!(snapshot), &stored));
    }
}
