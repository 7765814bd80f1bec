//! The report that a database node gives about itself, and the bootstrap order that it accepts.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
    time::Duration,
};

use quorate_backup::{EngineVersion, Failure, Reason};
use serde::{Deserialize, Serialize};

use super::{Health, Hearing, Rank};
use crate::sql::Flavour;

/// Converts a server's version, such as `11.8.10-MariaDB-log`.
pub fn engine_version(version: &str) -> EngineVersion {
    let name = <&str>::from(Flavour::of_version(version)).to_owned();
    EngineVersion { name, version: version.split('-').next().unwrap_or_default().to_owned() }
}

/// The position of a volume's data in Galera's replication history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[serde(rename_all = "camelCase", tag = "is")]
#[non_exhaustive]
pub enum Position {
    /// There is no database, or only a partly initialised one that never served.
    #[display("empty")]
    Empty,
    /// There are files, but they belong to no history: the all-zero UUID, as after a broken state transfer.
    #[display("unknown")]
    Unknown,
    /// The data holds a history up to a transaction.
    #[display("{uuid}:{seqno}")]
    At {
        /// The history's UUID.
        uuid: String,
        /// The last transaction's number.
        seqno: i64,
    },
}

impl Position {
    /// Converts Galera's UUID and sequence number. The all-zero UUID or a negative number gives [`Self::Unknown`].
    pub fn new(uuid: &str, seqno: i64) -> Self {
        if seqno < 0 || uuid.chars().all(|c| matches!(c, '0' | '-')) {
            return Self::Unknown;
        }
        Self::At { uuid: uuid.to_owned(), seqno }
    }

    /// Returns the UUID and the sequence number, if the data holds a history.
    pub(crate) fn history(&self) -> Option<(&str, i64)> {
        if let Self::At { uuid, seqno } = self { Some((uuid, *seqno)) } else { None }
    }
}

/// What a node is doing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", tag = "is")]
#[non_exhaustive]
pub enum NodeState {
    /// The agent is checking the options and finding the volume's position.
    Starting,
    /// No server runs, and none will until a peer is primary or an order comes.
    Waiting {
        /// What its volume holds.
        position: Position,
        /// Whether it stopped cleanly as the last node of its cluster.
        left_last: bool,
    },
    /// The node is executing a bootstrap order.
    Bootstrapping,
    /// Its server is finding the primary component, receiving a state transfer or catching up.
    Joining,
    /// It is in the primary component, with all the data.
    Primary {
        /// The history's UUID.
        uuid: String,
        /// The last transaction that it committed.
        seqno: i64,
        /// Whether it is sending a state transfer.
        donor: bool,
    },
    /// Its server runs without quorum. If that lasts, it stops the server and starts over.
    NonPrimary,
    /// Its server is leaving.
    Stopping,
    /// The file `sleep-forever` on the volume keeps the server from starting.
    Asleep,
}

impl NodeState {
    /// Whether it is in the primary component with all the data, which is when its pod is ready.
    pub fn is_primary(&self) -> bool {
        matches!(self, Self::Primary { .. })
    }

    /// What HAProxy's check finds.
    pub fn health(&self) -> Health {
        match self {
            Self::Primary { donor: false, .. } => Health::Synced,
            Self::Primary { donor: true, .. } => Health::Donor,
            Self::Stopping => Health::Leaving,
            _ => Health::Down,
        }
    }
}

/// What a database node reports about itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    /// The namespace and the Galera cluster's name, as in `default/db-pxc`. Readers check it, because a pod of another
    /// cluster may reuse an address.
    pub cluster: String,
    /// The pod's UID.
    pub pod_uid: String,
    /// The pod's ordinal.
    pub ordinal: Option<u32>,
    /// A token that is new each time the node is [`NodeState::Starting`], and never used again.
    pub incarnation: String,
    /// What it is doing.
    pub state: NodeState,
    /// The server's version, once it has run.
    pub version: Option<String>,
    /// The position that recovery found, if the reported one is [`Position::Unknown`] only because Galera has marked
    /// the data unsafe, as it does during a schema change.
    pub doubtful: Option<Position>,
    /// Why its server would not start with its options. It stays [`NodeState::Starting`] until they are corrected.
    pub option_error: Option<String>,
    /// The addresses of the nodes in its primary component, with its own. It is empty if they are not known.
    #[serde(default)]
    pub component: BTreeSet<IpAddr>,
    /// The proxies that it has heard from lately, by address, while it is primary.
    #[serde(default)]
    pub proxies: BTreeMap<IpAddr, Hearing>,
    /// Its server's rank. An agent that gives none is from before ranks.
    pub rank: Option<Rank>,
    /// Whether writes have been waiting for [`Self::HANG_TIME`], with none committed.
    #[serde(default)]
    pub writes_hang: bool,
    /// Whether its volume is nearly full.
    #[serde(default)]
    pub is_nearly_full: bool,
    /// How many percent of its volume are in use.
    pub volume_percent: Option<u8>,
    /// Whether its server writes GTIDs, as a node that joins it must too.
    #[serde(default)]
    pub has_gtids: bool,
    /// Whether its agent can send backups and logs, and pull a staged copy.
    #[serde(default)]
    pub has_backups: bool,
    /// The Restore whose data it has pulled and then served.
    pub restored: Option<Restored>,
    /// Why its last pull failed.
    pub pull_error: Option<String>,
    /// A token that changes with everything but the seqno. An agent that gives none cannot be watched.
    pub revision: Option<String>,
}

impl Report {
    /// How long writes must wait before they are reported. A change of Galera's membership blocks them for less.
    pub const HANG_TIME: Duration = Duration::from_secs(15);

    /// The report of a node that is starting.
    pub fn new(cluster: String, pod_uid: String, incarnation: String) -> Self {
        Self {
            cluster,
            pod_uid,
            incarnation,
            ordinal: None,
            rank: Some(0),
            volume_percent: None,
            state: NodeState::Starting,
            version: None,
            doubtful: None,
            option_error: None,
            component: BTreeSet::new(),
            proxies: BTreeMap::new(),
            writes_hang: false,
            is_nearly_full: false,
            has_gtids: false,
            has_backups: true,
            restored: None,
            pull_error: None,
            revision: None,
        }
    }

    /// Fails if the node's agent is from before backups. `pod` is the node's name.
    pub fn require_backups(&self, pod: &str) -> Result<(), Failure> {
        let message = format!(
            "{pod} still runs the agent of an earlier release; restart the nodes by adding any annotation to \
             spec.pxc.annotations, and remove or update any spec.initContainer.image"
        );
        if self.has_backups { Ok(()) } else { Err(Failure::new(Reason::AgentTooOld, message)) }
    }

    /// Returns it with a seqno of 0 if the node is primary, so that it does not change with each write.
    #[must_use]
    pub fn without_seqno(mut self) -> Self {
        if let NodeState::Primary { seqno, .. } = &mut self.state {
            *seqno = 0;
        }
        self
    }

    /// Whether this node should start its server to join `peer`.
    pub fn should_join(&self, peer: &Report) -> bool {
        let (NodeState::Waiting { position, .. }, NodeState::Primary { uuid, seqno, .. }) = (&self.state, &peer.state)
        else {
            return false;
        };
        // A node that is ahead of the cluster is refused by Galera, but only after it has disturbed the others.
        let is_ahead = position.history().is_some_and(|(held, reached)| held == uuid && reached > *seqno);
        peer.cluster == self.cluster && !is_ahead
    }
}

/// A Restore that a node has served. It is recorded on the node's volume.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Restored {
    /// The Restore's UID.
    pub restore: String,
    /// The history that began with it.
    pub history: String,
}

/// A staged copy that is to replace a node's data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pull {
    /// The Restore's UID.
    pub restore: String,
    /// The address of the pod that sends the copy.
    pub address: IpAddr,
}

/// The operator's order to bootstrap a primary component.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Order {
    /// The only incarnation that may obey.
    pub incarnation: String,
    /// The position that it reported, as text.
    pub position: String,
    /// Whether to take a new UUID, because other volumes may be ahead. They then get a full copy and cannot silently
    /// diverge.
    pub new_history: bool,
    /// The copy to start from, in place of the node's own data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pull: Option<Pull>,
}

impl Order {
    /// Whether the node that gives `report` must bootstrap now.
    pub fn applies_to(&self, report: &Report) -> bool {
        // Clients may have written since the node served the copy, so it is never pulled again.
        let is_repeated = self.pull.iter().zip(&report.restored).any(|(pull, done)| pull.restore == done.restore);
        report.incarnation == self.incarnation
            && !is_repeated
            && matches!(&report.state, NodeState::Waiting { position, .. } if position.to_string() == self.position)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn node(state: NodeState) -> Report {
        Report { state, ..Report::new("ns/db-pxc".into(), "uid".into(), "one".into()) }
    }

    fn waiting(position: Position) -> Report {
        node(NodeState::Waiting { position, left_last: false })
    }

    fn primary(seqno: i64) -> Report {
        node(NodeState::Primary { uuid: "a".into(), seqno, donor: false })
    }

    #[rstest]
    #[case::empty(waiting(Position::Empty), primary(5), true)]
    #[case::level(waiting(Position::new("a", 5)), primary(5), true)]
    #[case::ahead(waiting(Position::new("a", 6)), primary(5), false)]
    #[case::another_history(waiting(Position::new("b", 6)), primary(5), true)]
    #[case::peer_waits(waiting(Position::Empty), waiting(Position::new("a", 5)), false)]
    #[case::peer_has_no_quorum(waiting(Position::Empty), node(NodeState::NonPrimary), false)]
    #[case::another_cluster(waiting(Position::Empty), Report { cluster: "other/db-pxc".into(), ..primary(5) }, false)]
    fn joining(#[case] own: Report, #[case] peer: Report, #[case] expected: bool) {
        assert_eq!(own.should_join(&peer), expected);
    }

    #[rstest]
    #[case::as_reported(waiting(Position::new("a", 5)), true)]
    #[case::moved_on(waiting(Position::new("a", 6)), false)]
    #[case::restarted(Report { incarnation: "two".into(), ..waiting(Position::new("a", 5)) }, false)]
    #[case::already_obeyed(primary(5), false)]
    fn an_order_is_good_once(#[case] report: Report, #[case] expected: bool) {
        let order = Order { incarnation: "one".into(), position: "a:5".into(), new_history: false, pull: None };
        assert_eq!(order.applies_to(&report), expected);
    }

    /// An upgraded operator must understand the agents of pods that have not been replaced yet.
    #[test]
    fn a_released_agents_report_can_be_read() {
        let state = r#"{"is": "waiting", "position": {"is": "at", "uuid": "a", "seqno": 5}, "leftLast": false}"#;
        let report = format!(r#"{{"cluster": "ns/db-pxc", "podUid": "uid", "incarnation": "one", "state": {state}}}"#);
        let expected = Report { has_backups: false, rank: None, ..waiting(Position::new("a", 5)) };
        assert_eq!(serde_json::from_str::<Report>(&report).unwrap(), expected);
    }

    #[test]
    fn the_zero_uuid_is_no_history() {
        assert_eq!(Position::new("00000000-0000-0000-0000-000000000000", 7), Position::Unknown);
        assert_eq!(Position::new("a", -1), Position::Unknown);
    }
}
