//! Computes the next snapshot from a spec and the previous snapshot.

use std::collections::BTreeMap;

use quorate_core::text::digest;
use serde_json::json;

use super::{Addition, Snapshot, Undo};
use crate::{
    Settings,
    crd::{Spec, limits::SPARE_SERVERS},
    engine::{NodeType, SERVER_IDS},
    files,
    names::Names,
    resources::{self, Cluster},
};

impl Spec {
    /// Returns a copy in which empty strings are treated as unset. It lacks `backup` and `users`, which no pod uses.
    pub(crate) fn tidied(&self) -> Self {
        let mut spec = Self { backup: None, users: None, ..self.clone() };
        let mut texts = vec![&mut spec.image_pull_secret_name, &mut spec.tde_secret_name];
        if let Some(servers) = &mut spec.mysql_node {
            servers.my_cnf.take_if(|text| text.trim().is_empty());
            texts.push(&mut servers.root_password_secret_name);
            if servers.root_host.is_empty() {
                "%".clone_into(&mut servers.root_host);
            }
        }
        for text in texts {
            text.take_if(|text| text.is_empty());
        }
        spec
    }
}

/// A spec that is to be applied, with what else decides the next snapshot.
pub(crate) struct Edit {
    pub generation: i64,
    /// It must be as for [`Snapshot::first`].
    pub spec: Spec,
    pub key_id: String,
    pub my_cnf_version: u32,
    /// Whether any node has started with the current `config.ini`.
    pub is_config_in_use: bool,
}

impl Snapshot {
    /// Creates a cluster's first snapshot. `spec` must be valid and tidied, and list every key of its init scripts.
    pub(crate) fn first(generation: i64, mut spec: Spec, key_id: String, settings: &Settings) -> Self {
        choose_slots(&mut spec, 0);
        choose_exporter(&mut spec, settings);
        Self {
            generation,
            platform: settings.platform(),
            has_headless_services: true,
            agent_images: NodeType::ALL.map(|node_type| (node_type, settings.agent_image.clone())).into(),
            template_ids: BTreeMap::new(),
            key_id,
            config_version: 1,
            undo: None,
            my_cnf_version: spec.servers().my_cnf.is_some().into(),
            ungrouped_from: None,
            addition: None,
            spec,
        }
    }

    /// Creates the snapshot that follows this one, changing as few objects as possible.
    pub(crate) fn next(&self, names: &Names, edit: Edit, settings: &Settings) -> Self {
        let Edit { generation, mut spec, key_id, my_cnf_version, is_config_in_use } = edit;
        choose_slots(&mut spec, self.server_slots().into());
        choose_exporter(&mut spec, settings);
        let mut next = Self { generation, spec, key_id, my_cnf_version, platform: settings.platform(), ..self.clone() };
        if next == *self {
            return next;
        }

        let is_config_edited = next.config_id(names) != self.config_id(names);
        if is_config_edited {
            next.ungrouped_from = self.addition.and(self.ungrouped_from);
        }
        let before = self.spec.count(NodeType::Data);
        if next.spec.count(NodeType::Data) > before {
            next.ungrouped_from.get_or_insert(before);
            next.addition.get_or_insert(Addition { replicas: before });
        }
        if is_config_edited {
            next.choose_config_version(names, self, is_config_in_use);
        }
        next.renew_agents(names, settings)
    }

    fn config_id(&self, names: &Names) -> String {
        digest(files::config_ini(names, &Self { config_version: 0, ..self.clone() }).as_bytes(), 16)
    }

    /// Takes a new version, unless the edit reverts one that no node has used. The old version then restarts no pod.
    fn choose_config_version(&mut self, names: &Names, before: &Self, is_in_use: bool) {
        let Self { config_version, agent_images, template_ids, .. } = before.clone();
        let current = Undo { config_version, config_id: before.config_id(names), agent_images, template_ids };
        let highest = before.undo.iter().map(|undo| undo.config_version).fold(config_version, u32::max);
        self.config_version = highest.saturating_add(1);
        self.undo = Some(match before.undo.clone().filter(|_| !is_in_use) {
            Some(undo) if undo.config_id == self.config_id(names) => {
                (self.config_version, self.agent_images, self.template_ids) =
                    (undo.config_version, undo.agent_images, undo.template_ids);
                current
            }
            Some(undo) => undo,
            None => current,
        });
    }

    /// Switches to the operator's current agent image for the node types whose pods restart anyway, because the spec
    /// was edited or because this version of the operator builds their template differently.
    pub(crate) fn renew_agents(mut self, names: &Names, settings: &Settings) -> Self {
        let without_agents = Self { agent_images: BTreeMap::new(), ..self.clone() };
        for node_type in NodeType::ALL {
            let template = resources::pod_template(&Cluster::new(names, &without_agents), node_type);
            let id = digest(json!(template).to_string().as_bytes(), 16);
            if self.template_ids.insert(node_type, id.clone()) != Some(id) {
                self.agent_images.insert(node_type, settings.agent_image.clone());
            }
        }
        self
    }
}

fn choose_exporter(spec: &mut Spec, settings: &Settings) {
    if let Some(metrics) = spec.metrics.as_mut().filter(|metrics| metrics.enabled) {
        metrics.image = Some(metrics.image_or(&settings.exporter_image).to_owned());
    }
}

/// Fills in `maxNodeCount` if it is unset. The `remembered` value is kept for as long as it fits the spec, because a
/// change restarts every node.
fn choose_slots(spec: &mut Spec, remembered: i32) {
    let free = spec.free_api_slots;
    let Some(servers) = spec.mysql_node.as_mut().filter(|it| it.max_node_count.unwrap_or(0) == 0) else { return };
    let ids = remembered.saturating_mul(servers.connection_pool_size).saturating_add(free);
    let serves = remembered >= servers.node_count && ids <= SERVER_IDS.into();
    servers.max_node_count = Some(if serves { remembered } else { servers.node_count.saturating_add(SPARE_SERVERS) });
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::{names, resource};

    fn spec(patch: &str) -> Spec {
        resource(&format!("spec: {{{patch}}}")).spec.unwrap().tidied()
    }

    fn edit(snapshot: &Snapshot, patch: &str, settings: &Settings) -> Snapshot {
        snapshot.next(&names(), Edit { is_config_in_use: true, ..unused(snapshot, patch) }, settings)
    }

    fn unused(snapshot: &Snapshot, patch: &str) -> Edit {
        let Snapshot { generation, key_id, my_cnf_version, .. } = snapshot.clone();
        Edit { generation: generation + 1, spec: spec(patch), key_id, my_cnf_version, is_config_in_use: false }
    }

    /// Returns the snapshot that results from applying each spec in turn. Each is a patch to the same base spec.
    fn after(patches: &[&str]) -> Snapshot {
        let settings = Settings::default();
        let first =
            Snapshot::first(1, spec(patches[0]), "none".to_owned(), &settings).renew_agents(&names(), &settings);
        patches[1..].iter().fold(first, |snapshot, patch| edit(&snapshot, patch, &settings))
    }

    const MANAGEMENT: &str = "managementNode: {config: {ExtraSendBufferMemory: 1M}}";

    #[rstest]
    #[case::a_data_parameter(&["", "dataNode: {config: {DataMemory: 30M}}"], 2)]
    #[case::encryption(&["", "tdeSecretName: key"], 2)]
    #[case::an_empty_text_is_none(&["", "tdeSecretName: ''"], 1)]
    #[case::another_edit_beside_management_parameters(&[MANAGEMENT, &format!("{MANAGEMENT}, image: other")], 1)]
    #[case::emptying_the_management_parameters(&[MANAGEMENT, ""], 2)]
    #[case::there_and_back(&["", "freeAPISlots: 3", ""], 3)]
    fn the_config_version_rises_exactly_when_the_file_differs(#[case] patches: &[&str], #[case] expected: u32) {
        assert_eq!(after(patches).config_version, expected);
    }

    #[test]
    fn reverting_edits_that_no_node_has_used_brings_the_old_version_back() {
        let (mut snapshot, settings) = (after(&[""]), Settings::default());
        for (patch, version) in [("freeAPISlots: 3", 2), ("freeAPISlots: 4", 3), ("", 1)] {
            snapshot = snapshot.next(&names(), unused(&snapshot, patch), &settings);
            assert_eq!(snapshot.config_version, version);
        }
        assert_eq!(snapshot.template_ids, after(&[""]).template_ids);
        assert_eq!(edit(&snapshot, "freeAPISlots: 4", &settings).config_version, 4);
    }

    #[rstest]
    #[case::at_first(&["nodeCount: 2"], 4)]
    #[case::within_them(&["nodeCount: 2", "nodeCount: 4", "nodeCount: 1"], 4)]
    #[case::beyond_them(&["nodeCount: 2", "nodeCount: 5"], 7)]
    #[case::too_many_for_a_larger_pool(&["nodeCount: 10", "nodeCount: 1, connectionPoolSize: 20"], 3)]
    fn slots_are_remembered_while_they_serve(#[case] servers: &[&str], #[case] expected: u8) {
        let patches: Vec<_> = servers.iter().map(|it| format!("mysqlNode: {{maxNodeCount: 0, {it}}}")).collect();
        assert_eq!(after(&patches.iter().map(String::as_str).collect::<Vec<_>>()).server_slots(), expected);
    }

    #[test]
    fn new_nodes_are_listed_without_a_group_until_a_later_change() {
        let settings = Settings::default();
        let state = |it: &Snapshot| (it.config_version, it.ungrouped_from, it.replicas(NodeType::Data));
        let adding = after(&["", "dataNode: {nodeCount: 4}"]);
        assert_eq!(state(&adding), (2, Some(2), 2));
        assert_eq!(state(&edit(&adding, "dataNode: {nodeCount: 6}", &settings)), (3, Some(2), 2));

        let added = Snapshot { addition: None, ..adding };
        assert_eq!(state(&edit(&added, "image: other, dataNode: {nodeCount: 4}", &settings)), (2, Some(2), 4));
        assert_eq!(state(&edit(&added, "freeAPISlots: 3, dataNode: {nodeCount: 4}", &settings)), (3, None, 4));
        assert_eq!(state(&edit(&added, "dataNode: {nodeCount: 6}", &settings)), (3, Some(4), 4));
    }

    #[test]
    fn every_pod_gets_the_new_agent_when_the_stored_templates_are_of_another_version() {
        let stored: Snapshot = serde_json::from_str(include_str!("stored.json")).unwrap();
        let settings = Settings::default();
        let renewed = stored.renew_agents(&names(), &settings);
        assert_eq!(NodeType::ALL.map(|node_type| renewed.agent_image(node_type)), [settings.agent_image.as_str(); 3]);
    }

    #[test]
    fn a_new_agent_reaches_only_the_pods_that_restart_anyway() {
        let mut upgraded = Settings::default();
        upgraded.agent_image = "agent:2".to_owned();
        let renewed = |patch| {
            let next = edit(&after(&[""]), patch, &upgraded);
            NodeType::ALL.map(|node_type| next.agent_image(node_type) == "agent:2")
        };
        assert_eq!(renewed("mysqlNode: {nodeCount: 3}"), [false; 3]);
        assert_eq!(renewed("mysqlNode: {myCnf: a=1}"), [false, false, true]);
        assert_eq!(renewed("image: other"), [true; 3]);
    }
}
