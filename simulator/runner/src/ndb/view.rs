//! What `expect: ndb-engine/NAME` sees.

use std::time::Duration;

use quorate_ndb::engine::{NodeType, Password};
use serde_json::{Map, Value, json};

use super::database::{Database, Node, Phase};

/// Longer than the operator's slowest polling.
const NEGLECT: Duration = Duration::from_secs(60);
/// The most calls in that time that count as few.
const CALLS_AT_REST: usize = 50;

impl Database {
    pub(super) fn describe(&self) -> Value {
        let (history, schema) = (&self.history, &self.schema);
        let data_nodes = |phase| names(self.of_type(NodeType::Data).filter(|node| node.phase == phase));
        let nodes = self.nodes.values().filter_map(|node| Some((node.host.name.clone(), self.describe_node(node)?)));
        let groups = self.groups.iter().map(|group| Vec::from_iter(group.iter().map(|id| id.get())));
        let restarts = history.starts.iter().map(|(pod, starts)| (pod.clone(), json!(starts - 1)));
        let tables = schema.tables.iter().map(|it| (it.table.to_string(), json!(it.table.primaries)));
        let unoptimised = schema.tables.iter().filter(|it| it.has_leftovers).map(|it| it.table.to_string());
        let accounts = schema.accounts.iter().map(|(name, password)| (name.clone(), json!(password.expose())));
        json!({
            "metadata": {"name": self.name},
            "started": data_nodes(Phase::Started),
            "starting": data_nodes(Phase::Starting),
            "connected": names(self.of_type(NodeType::Server).filter(|node| self.is_connected(&node.host))),
            "groups": Vec::from_iter(groups),
            "arbitrator": self.arbitrator.and_then(|id| Some(&self.node(id)?.host.name)),
            "nodes": Map::from_iter(nodes),
            "restarts": Map::from_iter(restarts),
            "initialStarts": history.initial_starts,
            "initialisations": history.initialisations,
            "refusedStops": history.refused_stops,
            "uncleanStops": history.unclean_stops,
            "outages": history.outages,
            "hasLostRows": history.has_lost_rows,
            "restoredFrom": self.load.as_ref().and_then(|load| load.data.as_ref()),
            "tables": Map::from_iter(tables),
            "unoptimised": Vec::from_iter(unoptimised),
            "statement": self.statement.as_ref().map(ToString::to_string),
            "accounts": Map::from_iter(accounts),
            "users": self.users.describe(),
            "isLeftAlone": history.calls.iter().filter(|at| at.elapsed() < NEGLECT).count() <= CALLS_AT_REST,
            "isPolled": history.calls.last().is_some_and(|at| at.elapsed() < NEGLECT),
        })
    }

    /// None until its program runs.
    fn describe_node(&self, node: &Node) -> Option<Value> {
        let (member, volume) = (&node.host.member, &node.host.volume);
        if member.node_type() == NodeType::Server {
            let directory = self.server_directories.get(volume).filter(|_| node.phase != Phase::Waiting)?;
            let ids = Vec::from_iter(member.ids().iter().map(|id| id.get()));
            let (root, scripts) = (directory.root.expose(), &directory.scripts);
            return Some(
                json!({"ids": ids, "root": root, "scripts": scripts, "options": node.options, "variables": node.variables, "views": directory.views}),
            );
        }
        let config = node.config.as_ref()?;
        let is_data = member.node_type() == NodeType::Data;
        let key = self.data_directories.get(volume).and_then(|directory| directory.rows.as_ref()?.key.as_ref());
        Some(json!({
            "version": config.version,
            "config": if is_data { &config.data_defaults } else { &config.management_defaults },
            "key": key.map(Password::expose),
        }))
    }
}

fn names<'a>(nodes: impl Iterator<Item = &'a Node>) -> Vec<&'a str> {
    nodes.map(|node| node.host.name.as_str()).collect()
}
