//! Derives the node's state from the status queries that its server answers or fails to answer.

use std::time::Duration;

use tokio::time::Instant;

use super::volume::Start;
use crate::{
    engine::{NodeState, Report},
    sql::ServerStatus,
};

/// How long a partition may take to heal by itself.
const QUORUM_TIMEOUT: Duration = Duration::from_secs(20);
/// Galera can abort an incremental transfer when two nodes join together, and only a restarted server tries again.
const DISCONNECTED_TIMEOUT: Duration = Duration::from_secs(2);
/// How long the last status stays valid while the server does not answer.
const NO_ANSWER_LIMIT: Duration = Duration::from_secs(15);
/// This is three times what HAProxy needs to notice that a node is leaving, plus its grace period for open sessions.
const DRAIN: Duration = Duration::from_secs(8);
/// This is half of the default termination grace period, which leaves the other half for the server's shutdown.
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) struct Progress {
    pub state: NodeState,
    last_answer: Option<Instant>,
    pub has_served: bool,
    is_disconnected: bool,
    /// Since when the node has been unable to reach a primary component.
    no_primary_since: Option<Instant>,
    /// The seqno at which writes are waiting, and since when.
    queued_at: Option<(i64, Instant)>,
}

impl Progress {
    pub(super) fn new(start: Start) -> Self {
        let state = if start == Start::Join { NodeState::Joining } else { NodeState::Bootstrapping };
        Self {
            state,
            last_answer: None,
            has_served: false,
            is_disconnected: false,
            no_primary_since: None,
            queued_at: None,
        }
    }

    pub(super) fn has_answered(&self) -> bool {
        self.last_answer.is_some()
    }

    /// Whether clients may have sessions here that are worth finishing.
    pub(super) fn is_serving(&self) -> bool {
        self.has_served && self.state != NodeState::NonPrimary
    }

    /// Returns whether the server is still waiting for its state transfer. It answers no query until then, so only the
    /// peers' reports show whether the transfer can still come.
    pub(super) fn depends_on_peers(&self) -> bool {
        self.state == NodeState::Joining && !self.has_answered()
    }

    pub(super) fn answered(&mut self, status: &ServerStatus, now: Instant) {
        self.last_answer = Some(now);
        self.is_disconnected = status.is_disconnected;
        self.saw_primary(status.is_primary, now);
        self.state = match status.local_state {
            _ if !status.is_primary => NodeState::NonPrimary,
            state @ (ServerStatus::SYNCED | ServerStatus::DONOR) => NodeState::Primary {
                uuid: status.uuid.clone(),
                seqno: status.seqno,
                donor: state == ServerStatus::DONOR,
            },
            _ if self.state == NodeState::Bootstrapping => NodeState::Bootstrapping,
            _ => NodeState::Joining,
        };
        self.has_served |= self.state.is_primary();
        // A donor or a joiner queues writes without holding up the other nodes.
        let holds_writes = status.has_queued_writes && status.local_state == ServerStatus::SYNCED;
        let unmoved = self.queued_at.filter(|(seqno, _)| *seqno == status.seqno);
        self.queued_at = holds_writes.then(|| unmoved.unwrap_or((status.seqno, now)));
    }

    pub(super) fn writes_hang(&self, now: Instant) -> bool {
        self.queued_at.is_some_and(|(_, since)| now - since >= Report::HANG_TIME)
    }

    pub(super) fn stayed_silent(&mut self, now: Instant) {
        if self.last_answer.is_some_and(|then| now - then >= NO_ANSWER_LIMIT) {
            self.state = NodeState::NonPrimary;
            self.saw_primary(false, now);
        }
    }

    pub(super) fn saw_primary(&mut self, is_reachable: bool, now: Instant) {
        self.no_primary_since = (!is_reachable).then(|| self.no_primary_since.unwrap_or(now));
    }

    pub(super) fn should_start_over(&self, now: Instant) -> bool {
        let limit = if self.is_disconnected { DISCONNECTED_TIMEOUT } else { QUORUM_TIMEOUT };
        self.no_primary_since.is_some_and(|since| now - since >= limit)
    }
}

/// Whether a server that announced its leaving `elapsed` ago may now stop.
pub(super) fn has_drained(elapsed: Duration, is_transferring: bool) -> bool {
    elapsed >= if is_transferring { TRANSFER_TIMEOUT } else { DRAIN }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::{NodeState::*, *};

    #[derive(Clone, Copy)]
    enum Seen {
        State(u8),
        NoQuorum,
        Disconnected,
        Silence,
        NoPrimaryPeer,
    }
    use Seen::*;

    /// Each observation lasts for its number of seconds.
    fn after(start: Start, observations: &[(Seen, u32)]) -> (Progress, Instant) {
        let (mut progress, mut now) = (Progress::new(start), Instant::now());
        for observation in observations.iter().flat_map(|(observation, seconds)| (0..*seconds).map(|_| *observation)) {
            now += Duration::from_secs(1);
            let status = |is_primary, local_state| ServerStatus { is_primary, local_state, ..ServerStatus::default() };
            match observation {
                State(state) => progress.answered(&status(true, state), now),
                NoQuorum => progress.answered(&status(false, 0), now),
                Disconnected => progress.answered(&ServerStatus { is_disconnected: true, ..status(false, 0) }, now),
                Silence => progress.stayed_silent(now),
                NoPrimaryPeer => progress.saw_primary(false, now),
            }
        }
        (progress, now)
    }

    fn primary(donor: bool) -> NodeState {
        Primary { uuid: String::new(), seqno: 0, donor }
    }

    #[rstest]
    #[case::a_long_transfer(&[(Silence, 9000)], Joining, false)]
    #[case::a_transfer_that_will_not_come(&[(NoPrimaryPeer, 21)], Joining, true)]
    #[case::catching_up(&[(NoPrimaryPeer, 15), (State(3), 60)], Joining, false)]
    #[case::synced(&[(State(4), 1)], primary(false), false)]
    #[case::donor(&[(State(2), 1)], primary(true), false)]
    #[case::quorum_just_lost(&[(State(4), 1), (NoQuorum, 20)], NonPrimary, false)]
    #[case::quorum_lost_for_good(&[(State(4), 1), (NoQuorum, 21)], NonPrimary, true)]
    #[case::quorum_lost_twice(&[(NoQuorum, 15), (State(4), 1), (NoQuorum, 15)], NonPrimary, false)]
    #[case::a_failed_transfer(&[(Disconnected, 3)], NonPrimary, true)]
    #[case::busy(&[(State(4), 1), (Silence, 14)], primary(false), false)]
    #[case::hung(&[(State(4), 1), (Silence, 35)], NonPrimary, true)]
    fn a_joiners_course(#[case] observations: &[(Seen, u32)], #[case] state: NodeState, #[case] starts_over: bool) {
        let (progress, now) = after(Start::Join, observations);
        assert_eq!((&progress.state, progress.should_start_over(now)), (&state, starts_over));
    }

    #[rstest]
    #[case::nothing_commits(4, true, 0, true)]
    #[case::busy(4, true, 1, false)]
    #[case::idle(4, false, 0, false)]
    #[case::a_donor(2, true, 0, false)]
    fn writes_hang_if_they_queue_and_none_commits(
        #[case] local_state: u8,
        #[case] has_queued_writes: bool,
        #[case] seqno: i64,
        #[case] expected: bool,
    ) {
        let (mut progress, start) = (Progress::new(Start::Join), Instant::now());
        let status = ServerStatus { is_primary: true, local_state, has_queued_writes, ..ServerStatus::default() };
        progress.answered(&status, start);
        assert!(!progress.writes_hang(start + Report::HANG_TIME / 2));
        progress.answered(&ServerStatus { seqno, ..status }, start + Report::HANG_TIME);
        assert_eq!(progress.writes_hang(start + Report::HANG_TIME), expected);
    }

    #[test]
    fn a_bootstrap_takes_as_long_as_it_takes() {
        let (progress, now) = after(Start::Bootstrap { new_history: false }, &[(Silence, 9000), (State(3), 1)]);
        assert_eq!((&progress.state, progress.should_start_over(now)), (&Bootstrapping, false));
    }

    #[rstest]
    #[case::a_joiner(&[(State(3), 1)], false)]
    #[case::synced(&[(State(4), 1)], true)]
    #[case::a_donor_catching_up(&[(State(2), 1), (State(3), 1)], true)]
    #[case::without_quorum(&[(State(4), 1), (NoQuorum, 1)], false)]
    fn only_a_serving_node_drains_before_it_stops(#[case] observations: &[(Seen, u32)], #[case] expected: bool) {
        assert_eq!(after(Start::Join, observations).0.is_serving(), expected);
    }

    #[rstest]
    #[case::sessions_are_finishing(7, false, false)]
    #[case::drained(8, false, true)]
    #[case::a_donor(200, true, false)]
    #[case::a_donor_out_of_time(300, true, true)]
    fn a_leaving_node_outlasts_the_proxys_drain(#[case] seconds: u64, #[case] transfer: bool, #[case] stops: bool) {
        assert_eq!(has_drained(Duration::from_secs(seconds), transfer), stops);
    }
}
