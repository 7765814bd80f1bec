//! Decides how a data node starts, whether a management node has started, and whether a new server has a peer.

use std::collections::BTreeSet;

use super::{FIRST_SERVER_ID, Member};
use crate::management::{Node, NodeId, NodeKind, NodeState};

/// The key id of files that are not encrypted.
pub(crate) const NO_KEY: &str = "none";

/// What a data directory has recorded about the encryption key and the layout of its files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyRecord<'a> {
    /// No node has started on this directory.
    Absent,
    /// The files were discarded, and no start has finished since, so their key is unknown.
    Discarded,
    /// A node has started on this directory.
    Started {
        /// The key id of that node's pod.
        key_id: &'a str,
        /// Whether that node had the password that is mounted now, or neither has one.
        has_same_password: bool,
        /// The [`Member::layout_id`] of that node's pod, if it had one.
        layout_id: Option<&'a str>,
    },
}

/// How a data node is to start.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// The node starts on its own files.
    Plain,
    /// The node discards its files and copies the rows from a partner. [`KeyRecord::Discarded`] is recorded first.
    Initial,
    /// The node must not start yet, for this reason.
    Wait(String),
}

/// Decides how a data node starts. `status` is a management node's current status, or empty if none answers.
pub fn start(member: &Member, record: KeyRecord<'_>, status: &[Node]) -> Start {
    let has_copy = status.iter().any(|node| member.partners().contains(&node.id) && node.state == NodeState::Started);
    let wait = |reason: &str| Start::Wait(reason.to_owned());
    match record {
        KeyRecord::Started { has_same_password: true, layout_id: Some(id), .. } if Some(id) != member.layout_id() => {
            if has_copy {
                return Start::Initial;
            }
            wait(
                "this node's files were written with other redo log parameters, and no other node of its group runs to \
                 copy the rows from; put the parameters back or, if a partner ran last, delete this pod and its PVC",
            )
        }
        KeyRecord::Absent | KeyRecord::Started { has_same_password: true, .. } => Start::Plain,
        // The Secret was edited after this pod was created. Only the operator knows if it is safe to discard a copy.
        KeyRecord::Started { key_id, .. } if key_id == member.key_id() => wait(
            "the password in tdeSecretName is not the one that this node's files were written with; restore it, \
             unless the operator is about to replace this pod",
        ),
        _ if has_copy => Start::Initial,
        // A partner cannot bring the cluster back without this node, and a plain start destroys nothing.
        KeyRecord::Discarded => Start::Plain,
        KeyRecord::Started { .. } => wait(
            "this node's files were written with another encryption password, or none, and no other node of its \
             group runs to copy the rows from; keep both passwords, and give the one of the node that ran last",
        ),
    }
}

/// Returns whether management node `id` has started. `own` is its status, and `peer` is the other management node's, if
/// that answers. The two must agree, because a node that has just started shows itself as connected before it has found
/// the data nodes, and cannot arbitrate yet.
pub fn is_management_started(id: NodeId, own: &[Node], peer: Option<&[Node]>) -> bool {
    let disagrees = |node: &Node| peer.into_iter().flatten().any(|it| it.id == node.id && it.state != node.state);
    own.iter().any(|node| node.id == id && node.state == NodeState::Connected)
        && !own.iter().filter(|node| node.kind != NodeKind::Api).any(disagrees)
}

/// Returns the ordinals of the other servers whose ids are connected. It is `None` unless some management node's status
/// shows a started data node, since only the data nodes know.
pub fn connected_peers(server: &Member, views: &[Vec<Node>]) -> Option<BTreeSet<u8>> {
    let nodes = || views.iter().flatten();
    let pool_size = u8::try_from(server.ids().len()).ok()?;
    let connected = nodes().filter(|node| node.state == NodeState::Connected);
    let ordinals = connected.filter_map(|node| node.id.get().checked_sub(FIRST_SERVER_ID)?.checked_div(pool_size));
    let peers = ordinals.filter(|ordinal| *ordinal != server.ordinal()).collect();
    nodes().any(|node| node.state == NodeState::Started).then_some(peers)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::{engine::member::tests::member, layout::env, management::Group};

    /// A letter for each node from id 1: management nodes in upper case, data nodes in lower, and `a` or `z` for an
    /// API node. `C`, `s` and `a` are up.
    fn status(nodes: &str) -> Vec<Node> {
        let node = |(letter, id)| {
            let (kind, state) = match letter {
                'C' => (NodeKind::Management, NodeState::Connected),
                'N' => (NodeKind::Management, NodeState::NoContact),
                's' => (NodeKind::Data, NodeState::Started),
                'b' => (NodeKind::Data, NodeState::Starting),
                'a' => (NodeKind::Api, NodeState::Connected),
                'z' => (NodeKind::Api, NodeState::NoContact),
                _ => (NodeKind::Data, NodeState::NoContact),
            };
            Node::new(NodeId::new(id).unwrap(), kind, state, Group::Unknown)
        };
        nodes.chars().zip(1..).map(node).collect()
    }

    fn had(key_id: &str, has_same_password: bool) -> KeyRecord<'_> {
        KeyRecord::Started { key_id, has_same_password, layout_id: None }
    }

    fn laid_out(id: &str) -> KeyRecord<'_> {
        KeyRecord::Started { key_id: "new", has_same_password: true, layout_id: Some(id) }
    }

    #[rstest]
    #[case::first_start(KeyRecord::Absent, "CCnn", "Plain")]
    #[case::whole_group_restarts_after_the_roll(had("new", true), "CCnn", "Plain")]
    #[case::new_key(had("old", false), "CCns", "Initial")]
    #[case::encryption_turned_on(had(NO_KEY, false), "CCns", "Initial")]
    #[case::new_id_for_the_same_password(had("old", true), "CCns", "Plain")]
    #[case::last_copy(had("old", false), "CCnn", "Wait")]
    #[case::partner_still_starting(had("old", false), "CCnb", "Wait")]
    #[case::only_another_group_runs(had("old", false), "CCnnss", "Wait")]
    #[case::its_own_former_self_is_no_copy(had("old", false), "CCsn", "Wait")]
    #[case::no_management_node(had("old", false), "", "Wait")]
    #[case::secret_edited_under_the_pod(had("new", false), "CCns", "Wait")]
    #[case::the_same_redo_log(laid_out("new"), "CCns", "Plain")]
    #[case::another_redo_log(laid_out("old"), "CCns", "Initial")]
    #[case::another_redo_log_for_the_last_copy(laid_out("old"), "CCnn", "Wait")]
    #[case::died_while_copying(KeyRecord::Discarded, "CCns", "Initial")]
    #[case::died_while_copying_and_so_did_the_partner(KeyRecord::Discarded, "CCnn", "Plain")]
    fn files_are_discarded_only_beside_a_running_copy(
        #[case] record: KeyRecord<'_>,
        #[case] nodes: &str,
        #[case] expected: &str,
    ) {
        let start =
            start(&member("db-ndbmtd-0", &[(env::KEY_ID, "new"), (env::LAYOUT_ID, "new")]), record, &status(nodes));
        assert!(format!("{start:?}").starts_with(expected), "{start:?}");
    }

    #[rstest]
    #[case::alone("CNnn", None, true)]
    #[case::not_itself_connected("NCss", None, false)]
    #[case::has_not_found_the_data_nodes("CCnn", Some("CCss"), false)]
    #[case::the_peer_has_not_found_it("CCss", Some("NCss"), false)]
    #[case::new_nodes_that_the_peer_does_not_know("CCssnn", Some("CCss"), true)]
    #[case::api_nodes_do_not_count("CCssz", Some("CCssa"), true)]
    fn a_management_node_has_started_once_it_agrees(#[case] own: &str, #[case] peer: Option<&str>, #[case] is: bool) {
        assert_eq!(is_management_started(NodeId::new(1).unwrap(), &status(own), peer.map(status).as_deref()), is);
    }
}
