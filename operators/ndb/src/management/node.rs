//! The nodes of a cluster, as a management node sees them.

use std::num::NonZeroU8;

use derive_more::{Display, FromStr};
use strum::EnumString;

use super::{Error, wire::Reply};

/// The value of `node_group` for a started node that has no group yet.
const NO_GROUP: i32 = -256;

/// A node's id, from 1 to 255.
#[derive(Clone, Copy, Debug, Display, FromStr, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(NonZeroU8);

impl NodeId {
    /// Returns `None` if `id` is 0.
    pub fn new(id: u8) -> Option<Self> {
        NonZeroU8::new(id).map(Self)
    }

    /// Returns the id as a number.
    pub fn get(self) -> u8 {
        self.0.get()
    }
}

/// The role of a node in the cluster. Each has the number that the protocol gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NodeKind {
    /// A data node, which stores rows.
    Data = 0,
    /// An SQL server or another client.
    Api = 1,
    /// A management node, which serves the configuration and acts as arbitrator.
    Management = 2,
}

/// The state of a node. It is parsed from the name that the protocol gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum NodeState {
    /// The management node does not know the state, or reports one that this client does not recognise.
    Unknown,
    /// The node is down. A management node that has just started also reports this for running nodes.
    NoContact,
    /// The node's process is running, and waits for the command to start.
    NotStarted,
    /// The node is going through its start phases.
    Starting,
    /// A data node that is up.
    Started,
    /// The node is stopping cleanly.
    ShuttingDown,
    /// The node is restarting.
    Restarting,
    /// The node serves only one client.
    #[strum(serialize = "SINGLE USER MODE")]
    SingleUserMode,
    /// The node is leaving single user mode.
    #[strum(serialize = "RESUME")]
    Resuming,
    /// A management or API node that is up.
    Connected,
}

/// A node's membership of a node group, which is a set of data nodes that hold the same rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Group {
    /// The node is in the group with this number.
    Member(u16),
    /// The node has started, and waits to be put in a group.
    Unassigned,
    /// The node is not a started data node, so the group number that NDB reports is meaningless.
    Unknown,
}

/// A version of NDB.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord)]
#[display("{}.{}.{}", _0[0], _0[1], _0[2])]
pub struct Version([u8; 3]);

impl Version {
    /// Reads a version as in `9.7.2`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let numbers: Vec<u8> = text.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        numbers.try_into().ok().map(Self)
    }
}

/// One node in the cluster's configuration.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Node {
    /// The node's id.
    pub id: NodeId,
    /// The node's role.
    pub kind: NodeKind,
    /// The node's state.
    pub state: NodeState,
    /// The node's group.
    pub group: Group,
    /// The node's NDB version, or `None` while it is not connected.
    pub version: Option<Version>,
    /// The last start phase that a data node has completed, while it is [`NodeState::Starting`].
    pub start_phase: Option<u32>,
}

impl Node {
    /// Creates a node whose version is unknown.
    pub fn new(id: NodeId, kind: NodeKind, state: NodeState, group: Group) -> Self {
        Self { id, kind, state, group, version: None, start_phase: None }
    }
}

/// Parses the nodes in a status reply, sorted by id. Fails if a node is missing from the list, because a restart
/// planned from an incomplete list could take down the rest of that node's group.
pub(super) fn nodes(reply: &Reply) -> Result<Vec<Node>, Error> {
    let ids = reply.names().filter_map(|name| name.strip_prefix("node.")?.strip_suffix(".type")?.parse().ok());
    let mut nodes = ids.map(|id| node(reply, id)).collect::<Result<Vec<_>, _>>()?;
    nodes.sort_by_key(|node| node.id);
    nodes.dedup();
    let count: usize = reply.get("nodes")?;
    if nodes.len() != count {
        return Err(Error::Malformed(format!("it announces {count} nodes and describes {}", nodes.len())));
    }
    Ok(nodes)
}

fn node(reply: &Reply, id: NodeId) -> Result<Node, Error> {
    let name = |field| format!("node.{id}.{field}");
    let kind = match reply.get::<String>(&name("type"))?.as_str() {
        "NDB" => NodeKind::Data,
        "API" => NodeKind::Api,
        "MGM" => NodeKind::Management,
        _ => return Err(Error::Malformed(format!("node {id} is of no known type"))),
    };
    let state = reply.get::<String>(&name("status"))?.parse().unwrap_or(NodeState::Unknown);
    let group = match (kind, state) {
        (NodeKind::Data, NodeState::Started) => match reply.get::<i32>(&name("node_group"))? {
            NO_GROUP => Group::Unassigned,
            number => number.try_into().map_or(Group::Unknown, Group::Member),
        },
        _ => Group::Unknown,
    };
    let [_, version @ ..] = reply.get::<u32>(&name("version"))?.to_be_bytes();
    let start_phase = reply.get(&name("startphase")).ok().filter(|_| state == NodeState::Starting);
    Ok(Node { id, kind, state, group, version: (version != [0; 3]).then_some(Version(version)), start_phase })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rstest::rstest;

    use super::*;
    use crate::management::wire::tests::seeded;

    const RUNNING: &str = include_str!("samples/status-running.txt");

    fn parse(text: &str) -> Result<Vec<Node>, Error> {
        nodes(&Reply::parse("node status", text)?)
    }

    fn describe(text: &str) -> Vec<String> {
        let version = |node: &Node| node.version.map_or("-".to_owned(), |version| version.to_string());
        let line = |it: &Node| format!("{} {:?} {:?} {:?} {}", it.id, it.kind, it.state, it.group, version(it));
        parse(text).unwrap().iter().map(line).collect()
    }

    #[test]
    fn a_real_cluster_with_two_nodes_being_added() {
        let expected = [
            "1 Management Connected Unknown 9.7.2",
            "3 Data Started Member(0) 9.7.2",
            "4 Data Started Member(0) 9.7.2",
            "5 Data Started Unassigned 9.7.2",
            "6 Data Started Unassigned 9.7.2",
            "148 Api NoContact Unknown -",
        ];
        assert_eq!(describe(RUNNING), expected);
    }

    #[rstest]
    #[case::before_the_first_start(include_str!("samples/status-cold.txt"), "6 Data NoContact Unknown -")]
    #[case::in_the_new_group(include_str!("samples/status-one-stopped.txt"), "5 Data Started Member(1) 9.7.2")]
    #[case::stopped_and_so_in_no_known_group(include_str!("samples/status-one-stopped.txt"), "6 Data NoContact Unknown -")]
    fn other_real_replies(#[case] text: &str, #[case] expected: &str) {
        let nodes = describe(text);
        assert!(nodes.iter().any(|node| node == expected), "{nodes:#?}");
    }

    #[test]
    fn a_list_that_lacks_a_node_is_refused() {
        let lines: Vec<_> = RUNNING.lines().filter(|line| !line.starts_with("node.4.")).collect();
        assert!(parse(&lines.join("\n")).unwrap_err().to_string().ends_with("it announces 6 nodes and describes 5"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn neither_order_nor_new_names_matter(lines in Just(RUNNING.lines().skip(1).collect::<Vec<_>>()).prop_shuffle()) {
            let text = format!("node status\nnode.3.new_field: 1\n{}\n\n", lines.join("\n"));
            prop_assert_eq!(parse(&text).unwrap(), parse(RUNNING).unwrap());
        }

        #[test]
        fn a_lost_line_never_changes_what_is_read(lost in 0..RUNNING.lines().count()) {
            let mut lines: Vec<_> = RUNNING.lines().collect();
            lines.remove(lost);
            prop_assert!(parse(&lines.join("\n")).ok().is_none_or(|nodes| nodes == parse(RUNNING).unwrap()));
        }

        #[test]
        fn damage_gives_an_error_or_as_many_nodes_as_announced(at in 21..RUNNING.len(), damage in "(?s).{0,4}") {
            let text = format!("{}{damage}{}", &RUNNING[..at], &RUNNING[at + 1..]);
            prop_assert!(parse(&text).ok().is_none_or(|nodes| nodes.len() == 6));
        }
    }
}
