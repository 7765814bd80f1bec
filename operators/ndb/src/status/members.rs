//! Lists the pods with their roles and problems, and tells whether NDB would survive the loss of some of them.

use quorate_common::{
    health::{Diagnosis, Member, MemberStatus, Members, Reason},
    workload::Contact,
};

use crate::{
    engine::NodeType,
    names::Names,
    observe::{Observed, Pod},
    polls::{Fill, NEARLY_FULL},
    snapshot::Snapshot,
};

pub(super) const ARBITRATOR: &str = "arbitrator";

/// Returns the pods that exist, and those that a StatefulSet should have created. `previous` is the stored list.
pub(crate) fn members(names: &Names, observed: &Observed, previous: &[MemberStatus]) -> Members {
    let has_no_data_nodes = observed.polled.finds_no_data_node();
    let mut members = Vec::new();
    for node_type in NodeType::ALL {
        let workload = observed.workload(node_type);
        let set = workload.set.as_ref().filter(|set| !set.live.is_terminating());
        let wanted = set.map_or(0, |set| u8::try_from(set.replicas).unwrap_or(u8::MAX));
        for ordinal in (0..wanted).chain(workload.pods.iter().map(|pod| pod.ordinal).filter(|it| *it >= wanted)) {
            let (name, pod) = (names.pod(node_type, ordinal), workload.pod(ordinal));
            let before = previous.iter().find(|it| it.name == name);
            let is_stranded = has_no_data_nodes && node_type != NodeType::Management;
            let serves = !is_stranded && pod.is_some_and(|pod| observed.serves(pod));
            let role = match node_type {
                NodeType::Management if serves && pod.is_some_and(|pod| arbitrates(observed, pod, before)) => {
                    ARBITRATOR
                }
                NodeType::Management => "management",
                NodeType::Data => "data",
                NodeType::Server => "sql",
            };
            members.push(Member {
                name,
                pod: pod.map(|pod| &pod.info),
                due_from: set.map(|set| (set.live.name(), set.live.uid())),
                role: Some(role.to_owned()),
                serves,
                finding: pod.and_then(|pod| finding(observed, pod, before)),
            });
        }
    }
    Members::new(members, &observed.around, previous, observed.now)
}

/// Whether the pod is the arbitrator. Until a server has said, the status keeps what it had.
fn arbitrates(observed: &Observed, pod: &Pod, before: Option<&MemberStatus>) -> bool {
    let was = before.is_some_and(|it| it.role.as_deref() == Some(ARBITRATOR));
    !pod.is_terminating() && observed.survey.arbitrator.map_or(was, |id| id.is_some() && id == pod.id)
}

fn finding(observed: &Observed, pod: &Pod, before: Option<&MemberStatus>) -> Option<Diagnosis> {
    if !pod.runs() || !pod.has_started {
        return None;
    }
    let was = |reason| before.and_then(|it| it.problem.as_ref()).is_some_and(|it| it.reason == reason);
    let is_full = |fill: Option<&Fill>, reason| match fill {
        Some(Fill::NearlyFull) => true,
        Some(Fill::Roomy) => false,
        Some(Fill::InBetween) | None => was(reason),
    };
    let (reason, message) = if observed.contact(pod) == Contact::Silent {
        let machine = pod.machine.as_deref().unwrap_or_default();
        (Reason::NotAnswering, format!("the other NDB nodes do not hear from it; look at node {machine}"))
    } else if is_full(pod.id.and_then(|id| observed.survey.memory.get(&id)), Reason::MemoryNearlyFull) {
        let remedy = "raise it in dataNode.config, add data nodes, or delete rows";
        (Reason::MemoryNearlyFull, format!("DataMemory has reached {NEARLY_FULL}%; {remedy}"))
    } else if is_full(observed.survey.volumes.get(&pod.uid), Reason::VolumeNearlyFull) {
        let remedy = if pod.is_ephemeral { "free some space on its node" } else { "expand its PVC" };
        (Reason::VolumeNearlyFull, format!("the data volume has reached {NEARLY_FULL}%; {remedy}"))
    } else {
        return None;
    };
    Some(Diagnosis::new(reason, message))
}

/// Whether no client could write after the loss of the pods in `lost`.
pub(super) fn stops(snapshot: &Snapshot, arbitrator: Option<&str>, lost: &[&str]) -> bool {
    let is_lost = |node_type, ordinal| {
        lost.iter().filter_map(|pod| NodeType::of_pod(pod)).any(|(_, of, at)| (of, at) == (node_type, ordinal))
    };
    let all_are_lost = |node_type| (0..snapshot.replicas(node_type)).all(|ordinal| is_lost(node_type, ordinal));
    let data: Vec<_> = (0..snapshot.grouped_nodes()).map(|ordinal| is_lost(NodeType::Data, ordinal)).collect();
    let loses_a_group = data.chunks(snapshot.spec.redundancy().into()).any(|group| !group.contains(&false));
    // The others need no arbitrator if they have a whole group, because the lost nodes could then not go on alone.
    let needs_arbitrator = data.chunks(snapshot.spec.redundancy().into()).all(|group| group.contains(&true))
        && data.iter().filter(|is_lost| **is_lost).count() * 2 >= data.len();
    let loses_arbitrator = all_are_lost(NodeType::Management) || arbitrator.is_some_and(|pod| lost.contains(&pod));
    loses_a_group || (needs_arbitrator && loses_arbitrator) || all_are_lost(NodeType::Server)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::snapshot;

    #[rstest]
    #[case::one_of_each(2, 2, "mgmd-1 ndbmtd-0 mysqld-0", false)]
    #[case::both_management_nodes(2, 2, "mgmd-0 mgmd-1", false)]
    #[case::a_group(2, 4, "ndbmtd-2 ndbmtd-3", true)]
    #[case::half(2, 4, "ndbmtd-1 ndbmtd-2", false)]
    #[case::half_and_the_arbitrator(2, 4, "mgmd-0 ndbmtd-1 ndbmtd-2", true)]
    #[case::a_quarter_and_the_arbitrator(2, 4, "mgmd-0 ndbmtd-1", false)]
    #[case::a_third_and_the_arbitrator(3, 3, "mgmd-0 ndbmtd-1", false)]
    #[case::every_server(2, 2, "mysqld-0 mysqld-1", true)]
    #[case::the_only_copy(1, 2, "ndbmtd-1", true)]
    fn losses(#[case] copies: u8, #[case] data_nodes: u8, #[case] lost: &str, #[case] expected: bool) {
        let snapshot = snapshot(&format!("redundancyLevel: {copies}, dataNode: {{nodeCount: {data_nodes}}}"));
        let lost: Vec<_> = lost.split(' ').map(|pod| format!("db-{pod}")).collect();
        assert_eq!(stops(&snapshot, Some("db-mgmd-0"), &Vec::from_iter(lost.iter().map(String::as_str))), expected);
    }
}
