//! Finds the other nodes, and decides from their reports what a waiting node does next.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
    time::Duration,
};

use futures::future::join_all;
use quorate_agent::dns::{Dns, LookupIpStrategy, ResolveHosts};
use tokio::time::timeout;

use super::pod::Pod;
use crate::engine::{self, Engines, Network, NodeState, Order, Report};

/// A stale DNS answer may name an address that does not respond, and each request then takes this long.
const REPORT_TIMEOUT: Duration = Duration::from_secs(1);
const DNS_TIMEOUT: Duration = Duration::from_secs(6);

/// A node of this cluster that answered.
#[derive(Clone, Debug)]
pub(super) struct Peer {
    pub address: IpAddr,
    pub report: Report,
}

pub(super) struct Peers {
    dns: Dns,
    service: String,
    own_address: IpAddr,
    cluster: String,
    /// The last answer from DNS.
    listed: Vec<IpAddr>,
    /// The peers that answered last time. They are asked again even if DNS no longer lists them.
    answering: Vec<IpAddr>,
    is_dns_failing: bool,
}

impl Peers {
    pub(super) fn new(pod: &Pod, cluster: String) -> anyhow::Result<Self> {
        Ok(Self {
            dns: Dns::new(Duration::from_secs(1), LookupIpStrategy::default(), ResolveHosts::Auto)?,
            service: pod.service.clone(),
            own_address: pod.ip,
            cluster,
            listed: Vec::new(),
            answering: Vec::new(),
            is_dns_failing: false,
        })
    }

    pub(super) async fn find(&mut self) -> Vec<Peer> {
        self.find_within(DNS_TIMEOUT).await
    }

    /// Like [`Self::find`], with a short DNS timeout, for when the operator is waiting for an answer.
    pub(super) async fn find_quickly(&mut self) -> Vec<Peer> {
        self.find_within(Duration::from_millis(300)).await
    }

    async fn find_within(&mut self, dns_timeout: Duration) -> Vec<Peer> {
        let answer = timeout(dns_timeout, self.dns.addresses(&self.service)).await;
        let answer = answer.ok().and_then(Result::ok).filter(|addresses| !addresses.is_empty());
        let was_failing = std::mem::replace(&mut self.is_dns_failing, answer.is_none());
        match answer {
            Some(addresses) => self.listed = addresses,
            _ if !was_failing => log!("{} does not resolve for now", self.service),
            _ => {}
        }
        let addresses: BTreeSet<_> = self.listed.iter().chain(&self.answering).copied().collect();
        let asked = addresses.into_iter().filter(|address| *address != self.own_address).map(|address| async move {
            Some(Peer { address, report: timeout(REPORT_TIMEOUT, Network.report(address)).await.ok()?? })
        });
        let answers = join_all(asked).await.into_iter().flatten();
        let peers: Vec<_> = answers.filter(|peer| peer.report.cluster == self.cluster).collect();
        self.answering = peers.iter().map(|peer| peer.address).collect();
        peers
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Decision {
    Wait,
    Join(Vec<IpAddr>),
    Obey(Order),
}

pub(super) fn decide(own: &Report, peers: &[Peer], order: Option<Order>) -> Decision {
    let primaries: Vec<_> = peers.iter().filter(|peer| own.should_join(&peer.report)).collect();
    if !primaries.is_empty() {
        return Decision::Join(primaries.iter().map(|peer| peer.address).collect());
    }
    // The operator's view may be older than ours. Refusing is safe, because it repeats an order that is still needed.
    let may_take_writes = |peer: &Peer| {
        matches!(peer.report.state, NodeState::Primary { .. } | NodeState::Bootstrapping | NodeState::Stopping)
    };
    order
        .filter(|order| order.applies_to(own) && !peers.iter().any(may_take_writes))
        .map_or(Decision::Wait, Decision::Obey)
}

/// Returns the ordinal of the peer that takes the writes, as far as the reports tell.
pub(super) fn writer(peers: &[Peer]) -> u32 {
    let ranks: BTreeMap<_, _> = peers.iter().filter_map(|peer| peer.report.ordinal.zip(peer.report.rank)).collect();
    engine::writer(&Vec::from_iter(ranks.keys().copied()), |ordinal| ranks[&ordinal]).unwrap_or(0)
}

/// Returns whether a peer that was primary `before` a join no longer is, which would explain a failed join.
pub(super) fn lost_a_primary(before: &[Peer], now: &[Peer]) -> bool {
    let primaries = |peers: &[Peer]| -> BTreeSet<String> {
        let primaries = peers.iter().filter(|peer| peer.report.state.is_primary());
        primaries.map(|peer| peer.report.incarnation.clone()).collect()
    };
    !primaries(before).is_subset(&primaries(now))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::{NodeState::*, *};
    use crate::engine::Position;

    fn peers(states: Vec<NodeState>) -> Vec<Peer> {
        let peer = |(index, state): (u8, _)| Peer {
            address: [10, 0, 0, index].into(),
            report: Report { state, ..Report::new("ns/db-pxc".into(), "uid".into(), index.to_string()) },
        };
        (0..).zip(states).map(peer).collect()
    }

    fn waiting(position: Position) -> NodeState {
        Waiting { position, left_last: true }
    }

    fn primary(seqno: i64) -> NodeState {
        Primary { uuid: "a".into(), seqno, donor: false }
    }

    fn order() -> Order {
        Order { incarnation: "0".into(), position: "a:5".into(), new_history: false, pull: None }
    }

    #[rstest]
    fn without_an_order_no_node_bootstraps(
        #[values(Position::Empty, Position::Unknown, Position::new("a", 5))] position: Position,
        #[values(vec![], vec![waiting(Position::Empty)], vec![NonPrimary, Starting])] others: Vec<NodeState>,
    ) {
        assert_eq!(decide(&peers(vec![waiting(position)])[0].report, &peers(others), None), Decision::Wait);
    }

    #[rstest]
    #[case::alone(vec![], Decision::Obey(order()))]
    #[case::all_wait(vec![waiting(Position::Empty), Asleep], Decision::Obey(order()))]
    #[case::a_primary_has_appeared(vec![Starting, primary(5)], Decision::Join(vec![[10, 0, 0, 1].into()]))]
    #[case::a_primary_that_is_behind(vec![primary(4)], Decision::Wait)]
    #[case::another_is_bootstrapping(vec![Bootstrapping], Decision::Wait)]
    #[case::another_still_serves(vec![Stopping], Decision::Wait)]
    fn an_order_never_makes_a_second_primary(#[case] others: Vec<NodeState>, #[case] expected: Decision) {
        let own = &peers(vec![waiting(Position::new("a", 5))])[0].report;
        assert_eq!(decide(own, &peers(others), Some(order())), expected);
    }

    #[rstest]
    #[case::as_before(vec![primary(9), primary(9), primary(9)], false)]
    #[case::the_donor_has_gone(vec![primary(9)], true)]
    #[case::quorum_is_lost(vec![NonPrimary, NonPrimary], true)]
    fn a_failed_join_is_excused_only_by_a_change(#[case] now: Vec<NodeState>, #[case] expected: bool) {
        assert_eq!(lost_a_primary(&peers(vec![primary(5), primary(5), Joining]), &peers(now)), expected);
    }
}
