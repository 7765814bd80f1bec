//! The nodes of a cluster, as a management node sees them.

use std::{fmt, num::NonZeroU8, str::FromStr};

use super::{Error, wire::Reply};

/// What `node_group` says of a started node that has no group yet.
const NO_GROUP: i32 = -256;

/// A node's id, from 1 to 255.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(NonZeroU8);

impl NodeId {
    /// None for 0.
    pub fn new(id: u8) -> Option<Self> {
        NonZeroU8::new(id).map(Self)
    }

    /// The number.
    pub fn get(self) -> u8 {
        self.0.get()
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl FromStr for NodeId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

/// What a node is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NodeKind {
    /// It holds rows.
    Data,
    /// An SQL server or another client.
    Api,
    /// It hands out the configuration, and arbitrates.
    Management,
}

/// How far up a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NodeState {
    /// The management node cannot tell, or gives a state that this client does not know.
    Unknown,
    /// It is down. A management node that has just started says this of running nodes too.
    NoContact,
    /// Its process runs, and waits to be told to start.
    NotStarted,
    /// It is going through its start phases.
    Starting,
    /// A data node that is up.
    Started,
    /// It is stopping cleanly.
    ShuttingDown,
    /// It is restarting.
    Restarting,
    /// It serves one client only.
    SingleUserMode,
    /// It is leaving single user mode.
    Resuming,
    /// A management or API node that is up.
    Connected,
}

/// The data nodes that hold the same rows as one does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Group {
    /// It is in the group with this number.
    Member(u16),
    /// It has started, and waits to be put in a group.
    Unassigned,
    /// It is not a started data node. NDB then gives a number that means nothing.
    Unknown,
}

/// A version of NDB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version([u8; 3]);

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(formatter, "{major}.{minor}.{patch}")
    }
}

/// One node of the configuration.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Node {
    /// Its id.
    pub id: NodeId,
    /// What it is for.
    pub kind: NodeKind,
    /// How far up it is.
    pub state: NodeState,
    /// Its node group.
    pub group: Group,
    /// None while it is not connected.
    pub version: Option<Version>,
}

impl Node {
    /// A node of no known version.
    pub fn new(id: NodeId, kind: NodeKind, state: NodeState, group: Group) -> Self {
        Self { id, kind, state, group, version: None }
    }
}

/// By rising id. A list that is short of a node is refused, since a restart that was planned on it could take down the
/// rest of that node's group.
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
    let state = match reply.get::<String>(&name("status"))?.as_str() {
        "NO_CONTACT" => NodeState::NoContact,
        "NOT_STARTED" => NodeState::NotStarted,
        "STARTING" => NodeState::Starting,
        "STARTED" => NodeState::Started,
        "SHUTTING_DOWN" => NodeState::ShuttingDown,
        "RESTARTING" => NodeState::Restarting,
        "SINGLE USER MODE" => NodeState::SingleUserMode,
        "RESUME" => NodeState::Resuming,
        "CONNECTED" => NodeState::Connected,
        _ => NodeState::Unknown,
    };
    let group = match (kind, state) {
        (NodeKind::Data, NodeState::Started) => match reply.get::<i32>(&name("node_group"))? {
            NO_GROUP => Group::Unassigned,
            number => number.try_into().map_or(Group::Unknown, Group::Member),
        },
        _ => Group::Unknown,
    };
    let [_, version @ ..] = reply.get::<u32>(&name("version"))?.to_be_bytes();
    Ok(Node { id, kind, state, group, version: (version != [0; 3]).then_some(Version(version)) })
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
