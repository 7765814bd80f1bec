//! Which pods serve and which is the writer, by the word of the nodes and their agents.

use std::time::Duration;

use quorate_common::{
    health::{Cause, Diagnosis, Loss, Member, MemberStatus, Members, Reason},
    workload::Contact,
};

use crate::{
    cluster::{Component, Names},
    engine::{self, Health, NodeState, Rank, Report},
    observe::{Observed, Pod},
};

/// How long an agent may fail to answer before that is reported. One slow answer on a busy machine means nothing.
const PATIENCE: Duration = Duration::from_secs(8);
const WRITER: &str = "writer";

/// The pods of one cluster, with what the status has said of them so far.
pub(super) struct Roster<'a> {
    pub names: &'a Names,
    pub observed: &'a Observed,
    pub previous: &'a [MemberStatus],
}

impl<'a> Roster<'a> {
    /// Whether the pod's agent has not answered for too long. The status remembers that across a restart of the operator.
    fn is_mute(&self, pod: &Pod) -> bool {
        let known = self.previous.iter().find(|it| it.name == pod.name).and_then(|it| it.problem.as_ref());
        let is_known = known.is_some_and(|it| it.reason == Reason::NotAnswering);
        pod.unanswered_for.is_some_and(|time| time >= PATIENCE || is_known)
    }

    fn serves(&self, pod: &Pod) -> bool {
        match (pod.state(), pod.contact) {
            (Some(_), _) => pod.is_primary(),
            // Its peers would also list a node that is still joining, which its readiness rules out.
            (None, Contact::Heard) => pod.info.is_ready(),
            (None, Contact::Silent) => false,
            (None, Contact::Unknown) => pod.info.is_ready() && !self.is_mute(pod),
        }
    }

    /// Returns the node that the proxies choose. They know only the nodes whose pods are Ready.
    pub(super) fn writer(&self) -> Option<&'a Pod> {
        let database = &self.observed.database;
        let listed = database.pods.iter().filter(|pod| pod.info.is_ready() && self.serves(pod));
        let health: Vec<_> =
            listed.map(|pod| (pod.ordinal, pod.state().map_or(Health::Synced, NodeState::health))).collect();
        let settings = self.observed.secret(&self.names.env_secret(Component::Proxy));
        let ok_if_donor =
            settings.and_then(|it| it.data.as_ref()?.get("OK_IF_DONOR")).is_some_and(|it| it.0.trim_ascii() == b"1");
        // A writer whose agent does not answer has most likely kept its rank.
        let was_writer =
            |pod: &Pod| self.previous.iter().any(|it| it.name == pod.name && it.role.as_deref() == Some(WRITER));
        let rank = |pod: &Pod| if pod.report.is_none() && was_writer(pod) { Rank::MAX } else { pod.rank() };
        database.pod(engine::writer(&engine::usable(&health, ok_if_donor), |it| database.pod(it).map_or(0, rank))?)
    }

    pub(super) fn writes_hang(&self) -> bool {
        self.writer().and_then(|pod| pod.report.as_ref()).is_some_and(|report| report.writes_hang)
    }

    /// Returns why no client can write, if none can.
    pub(super) fn unavailable(&self, wants_proxies: bool) -> Option<Cause> {
        let Observed { database, proxy, .. } = self.observed;
        if self.writer().is_none() {
            let is_unknown = database.pods.iter().all(|pod| pod.report.is_none()) && database.ready().next().is_some();
            return Some(match is_unknown {
                true => Cause::new("NotAnswering", "no database pod answers the operator"),
                false => Cause::new("NoWriter", "no ready node is known to be in a primary component"),
            });
        }
        if self.writes_hang() {
            return Some(Cause::new("WritesHang", "the writer commits nothing"));
        }
        let has_no_proxy = (wants_proxies || proxy.set.is_some()) && !proxy.pods.iter().any(|pod| self.serves(pod));
        has_no_proxy.then(|| Cause::new("NoProxy", "no HAProxy pod serves"))
    }

    /// Diagnoses the pods that exist or should exist.
    pub(super) fn members(&self) -> Members {
        let writer = self.writer().map(|pod| &pod.name);
        let mut members = Vec::new();
        for component in Component::ALL {
            let workload = self.observed.workload(component);
            let replicas = workload.set.as_ref().map_or(0, |set| set.replicas);
            for ordinal in (0..replicas).chain(workload.pods.iter().map(|pod| pod.ordinal).filter(|it| *it >= replicas))
            {
                let pod = workload.pod(ordinal);
                let has_turn = || (0..ordinal).all(|lower| workload.pod(lower).is_some_and(|pod| pod.info.is_ready()));
                let set = workload.set.as_ref().filter(|set| !set.is_ordered || has_turn());
                members.push(Member {
                    name: self.names.pod(component, ordinal),
                    pod: pod.map(|pod| &pod.info),
                    due_from: set.map(|set| (set.live.name(), set.live.uid())),
                    role: self.role(component, pod, writer).map(str::to_owned),
                    serves: pod.is_some_and(|pod| self.serves(pod)),
                    finding: pod.filter(|pod| !pod.is_terminating()).and_then(|pod| self.finding(pod)),
                });
            }
        }
        let mut members = Members::new(members, &self.observed.surroundings, self.previous, self.observed.now);
        let waits = self.observed.database.pods.iter().filter_map(|pod| PATIENCE.checked_sub(pod.unanswered_for?));
        members.recheck_after = waits.filter(|wait| !wait.is_zero()).chain(members.recheck_after).min();
        members
    }

    fn role(&self, component: Component, pod: Option<&Pod>, writer: Option<&String>) -> Option<&'static str> {
        if component == Component::Proxy {
            return Some("proxy");
        }
        let pod = pod?;
        match pod.state() {
            _ if Some(&pod.name) == writer => Some(WRITER),
            Some(NodeState::Primary { donor: true, .. }) => Some("donor"),
            Some(NodeState::Joining) => Some("joiner"),
            _ => self.serves(pod).then_some("standby"),
        }
    }

    fn finding(&self, pod: &Pod) -> Option<Diagnosis> {
        let (reason, message) = match (&pod.report, pod.contact) {
            (Some(Report { writes_hang: true, .. }), _) => (
                Reason::WritesHang,
                "writes are waiting and none is committed; look for a full volume, a long schema change or a very large transaction",
            ),
            (Some(Report { is_nearly_full: true, .. }), _) => (
                Reason::VolumeNearlyFull,
                "less than a tenth of the data volume is free; raise the storage request, or delete data",
            ),
            _ if !pod.info.is_ready() => return None,
            (None, Contact::Silent) if self.is_mute(pod) => (
                Reason::NotAnswering,
                "its agent does not answer, and it has left the primary component; check its node",
            ),
            _ if self.is_mute(pod) => (
                Reason::NotAnswering,
                "its agent does not answer; check its node, and that NetworkPolicies let the operator reach port 33065",
            ),
            _ => return None,
        };
        Some(Diagnosis::new(reason, message))
    }

    /// Whether the database would stop after this loss. Galera needs a majority only of the nodes that are still up.
    pub(super) fn stops_after(&self, loss: Loss) -> bool {
        let count = |component| {
            let up = self.observed.workload(component).pods.iter().filter(|pod| !loss.down.contains(&&*pod.name));
            (up.clone().filter(|pod| loss.takes(&pod.name)).count(), up.count())
        };
        let ((lost_nodes, nodes), (lost_proxies, proxies)) = (count(Component::Database), count(Component::Proxy));
        (lost_nodes > 0 && lost_nodes * 2 >= nodes) || (lost_proxies > 0 && lost_proxies == proxies)
    }
}
