//! What a cluster is being brought level with. Every object is made from this, and never from the live spec, so an edit
//! cannot change a restart that is under way. Whatever a release has stored must open in every later one.

mod next;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    crd::{Spec, small},
    engine::NodeType,
    names::Names,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Snapshot {
    pub generation: i64,
    /// A valid one, with no empty text. It has a `maxNodeCount` if it has servers, and names each key of its scripts.
    pub spec: Spec,
    pub platform: Platform,
    /// Each type keeps its image until its pods restart for another reason.
    pub agent_images: BTreeMap<NodeType, String>,
    /// A digest of each type's pod template without that image, which tells when they do.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub template_ids: BTreeMap<NodeType, String>,
    /// Changes with the encryption password, and does not give it away.
    pub key_id: String,
    pub config_version: u32,
    /// 0 while there is no `myCnf`.
    pub my_cnf_version: u32,
    /// The ordinal of the first data node that `config.ini` lists as having no group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ungrouped_from: Option<u8>,
    /// Until the new data nodes have groups and their share of each table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub addition: Option<Addition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Addition {
    /// How many data pods run. It rises to the spec's count once all others know of the new nodes.
    pub replicas: u8,
}

/// What the operator's settings say of pods.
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

    /// The size that a StatefulSet is to have now.
    pub(crate) fn replicas(&self, node_type: NodeType) -> u8 {
        let addition = self.addition.filter(|_| node_type == NodeType::Data);
        addition.map_or(self.spec.count(node_type), |addition| addition.replicas)
    }

    /// How many servers `config.ini` has ids for.
    pub(crate) fn server_slots(&self) -> u8 {
        small(self.spec.servers().max_node_count.unwrap_or_default())
    }

    pub(crate) fn agent_image(&self, node_type: NodeType) -> &str {
        self.agent_images.get(&node_type).map_or("", String::as_str)
    }

    /// The Secret with root's password, be it the user's or ours.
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
