//! Tells the shared planner when NDB can do without a data node's or a server's volume.

use jiff::SignedDuration;
use kube::ResourceExt;
use quorate_common::{
    NewEvent,
    replacement::{
        self, Candidate, Engine, Outcome, Phase, REBUILD, Replacement, Situation, Verdict, cancelled_deletions,
    },
    workload::Contact,
};

use super::{Action, Plan, Problem, addition, restart, sync::Sync};
use crate::{
    crd::Ndb,
    engine::{LocalObject, NodeType, data_id},
    management::NodeState,
    names::{Names, data_volume},
    observe::{Observed, Pod},
    polls::has_started_node,
};

/// How long a server that is down gets to come back and say what it holds, before its volume counts as unreadable.
const RESTART_TIME: SignedDuration = SignedDuration::from_mins(2);

/// Returns the PVCs that [`decide`] needs to know about.
pub(crate) fn claims_to_read(ndb: &Ndb, observed: &Observed) -> Vec<String> {
    replacement::claims_to_read(observed.replacement.as_ref(), &candidates(&Names::of(ndb), observed, &NodeType::ALL))
}

fn candidates<'a>(names: &Names, observed: &'a Observed, types: &[NodeType]) -> Vec<Candidate<'a, u8>> {
    let of_type = |node_type: NodeType| {
        let workload = observed.workload(node_type);
        let has_claims = workload.set.as_ref().is_some_and(|set| !set.claim_templates.is_empty());
        (0..observed.snapshot().map_or(0, |snapshot| snapshot.replicas(node_type))).map(move |ordinal| {
            let name = names.pod(node_type, ordinal);
            let claims = has_claims.then(|| format!("{}-{name}", data_volume(node_type))).into_iter().collect();
            Candidate { name, pod: workload.pod(ordinal).map(|pod| &pod.info), claims }
        })
    };
    types.iter().copied().flat_map(of_type).collect()
}

/// Plans the next step of a replacement.
///
/// The planner sees the members of one type only. It refuses when most members seem lost, and one machine may well hold
/// most of a small cluster's volumes.
pub(super) fn decide(ndb: &Ndb, sync: &Sync<'_>) -> Outcome<Action> {
    let (observed, names) = (sync.observed, sync.cluster.names);
    let is_lost =
        |claim: &String| observed.volumes.get(claim).is_some_and(|it| it.iter().any(|it| it.lost_with.is_some()));
    let has_lost_data_node =
        candidates(names, observed, &[NodeType::Data]).iter().flat_map(|it| &it.claims).any(is_lost);
    let type_of = |record: &Replacement| NodeType::of_pod(&record.pod).map(|(_, node_type, _)| node_type);
    // A server may wait for ever for a peer, or fail to start on its new volume. It must not keep a data node waiting.
    let gives_way = |record: &Replacement| {
        has_lost_data_node
            && type_of(record) == Some(NodeType::Server)
            && (record.phase == Phase::Joining || (record.phase == Phase::Pending && record.lost_node.is_some()))
            && !ndb.annotations().contains_key(REBUILD)
    };
    let record = observed.replacement.as_ref().filter(|record| !gives_way(record));
    let types = match record.filter(|record| record.phase == Phase::Pending || record.is_under_way()) {
        // For the only member of a type, NDB's own refusal says more than that most members are lost.
        Some(record) if type_of(record).is_some_and(|it| sync.cluster.snapshot.replicas(it) == 1) => {
            NodeType::ALL.to_vec()
        }
        Some(record) if record.lost_node.is_some() => Vec::from_iter(type_of(record)),
        Some(_) => NodeType::ALL.to_vec(),
        None if has_lost_data_node => vec![NodeType::Data],
        None => vec![NodeType::Server],
    };
    let situation = Situation {
        metadata: &ndb.metadata,
        record,
        candidates: &candidates(names, observed, &types),
        volumes: &observed.volumes,
        machines: &observed.around.machines,
        settings: &sync.settings.machines,
        now: observed.now,
    };
    let mut outcome = replacement::plan(&situation, sync);

    let begun =
        outcome.record.as_ref().filter(|it| it.is_under_way() && !record.is_some_and(Replacement::is_under_way));
    let has_other_agent = sync.cluster.snapshot.agent_image(NodeType::Server) != sync.settings.agent_image;
    if let Some(record) = begun.filter(|it| type_of(it) == Some(NodeType::Server) && has_other_agent) {
        let message = format!(
            "{} gets the agent of an earlier release, which may not copy a peer's views, routines, triggers and events; \
             check them once it is ready",
            record.pod
        );
        outcome.events.push(NewEvent::warning("OutdatedAgent", message));
    }
    outcome
}

/// Adds `outcome` to the plan. Its steps need no others, because a refused edit must not hold up a replacement.
pub(super) fn add(plan: &mut Plan, observed: &Observed, outcome: Outcome<Action>) {
    let stored = observed.replacement.as_ref();
    plan.cancelled_deletions = cancelled_deletions(stored, outcome.record.as_ref(), &observed.volumes);
    plan.steps.add_chain(&[], outcome.steps);
    plan.intent.replacement = outcome.record;
    plan.events.extend(outcome.events);
    plan.problems.extend(outcome.problem.map(Problem::Replacement));
    plan.progress.replacement = outcome.progress;
    outcome.requeue_after.into_iter().for_each(|wait| plan.requeue_in(wait));
}

impl Engine for Sync<'_> {
    fn can_spare(&self, pod: &str) -> Verdict {
        if self.observed.polled.views.is_empty() {
            return Verdict::Unknown;
        }
        let runs = self.observed.pods().any(|it| it.name == pod && is_up(self.observed, it));
        if let Some(holder) = self.holder.filter(|_| runs) {
            return Verdict::needed_by(holder);
        }
        match NodeType::of_pod(pod) {
            Some((_, NodeType::Data, ordinal)) => can_spare_data_node(self, ordinal),
            Some((_, NodeType::Server, ordinal)) => can_spare_server(self.observed, ordinal),
            _ => Verdict::Unsafe("it holds no data".to_owned()),
        }
    }

    fn may_serve_alone(&self, pod: &str) -> bool {
        let mut pods = self.observed.data.pods.iter().filter(|it| it.name == pod);
        pods.any(|pod| {
            let is_stopping = pod.is_terminating() && !pod.is_stuck_terminating(self.observed.now);
            is_stopping || pod.id.is_some_and(|id| self.observed.polled.is_started(id))
        })
    }

    fn has_joined(&self, pod: &str) -> bool {
        let observed = self.observed;
        observed.pods().any(|it| it.name == pod && it.is_ready() && is_up(observed, it))
    }
}

/// Whether the pod serves by NDB's own word, and is not about to stop.
fn is_up(observed: &Observed, pod: &Pod) -> bool {
    pod.runs() && observed.contact(pod) == Contact::Heard && observed.serves(pod)
}

pub(super) fn can_spare_data_node(sync: &Sync<'_>, ordinal: u8) -> Verdict {
    let (observed, copies) = (sync.observed, sync.redundancy());
    // One management node may not have noticed yet that the partner has stopped.
    let is_started_for_all = |pod: &Pod| {
        let mut informed = observed.polled.views.values().filter(|view| has_started_node(view));
        informed.all(|view| view.iter().any(|node| Some(node.id) == pod.id && node.state == NodeState::Started))
    };
    let keeps_its_volume = |pod: &Pod| observed.claims_of(NodeType::Data).any(|claim| claim.ordinal == pod.ordinal);
    let mut partners =
        observed.data.pods.iter().filter(|pod| pod.ordinal / copies == ordinal / copies && pod.ordinal != ordinal);
    if !partners.any(|pod| is_up(observed, pod) && is_started_for_all(pod) && keeps_its_volume(pod)) {
        let group = ordinal / copies;
        return Verdict::Unsafe(format!("no other data node of node group {group} runs, so it may hold the last copy"));
    }
    let is_started = data_id(copies, ordinal).is_some_and(|id| observed.polled.is_started(id));
    // A node that is Ready but unheard may be cut off, and may yet be the one of its group that survives the split.
    if !is_started && observed.data.pod(ordinal).is_some_and(|pod| pod.is_ready()) {
        return Verdict::Unknown;
    }
    if !is_started || observed.data.pod(ordinal).is_none_or(|pod| pod.is_terminating()) {
        return Verdict::Safe;
    }
    // Stopping a node that runs is a restart like any other.
    let is_whole = (0..sync.cluster.snapshot.replicas(NodeType::Data)).all(|it| observed.data.pod(it).is_some())
        && observed.management.pods.iter().all(|pod| pod.is_ready());
    if !is_whole || restart::agreed_groups(sync).is_err() {
        Verdict::Unsafe("it is running, and another data or management node is down".to_owned())
    } else if sync.cluster.snapshot.addition.is_some() || addition::is_moving_rows(observed) {
        Verdict::Unsafe("data nodes are being added".to_owned())
    } else {
        Verdict::Safe
    }
}

fn can_spare_server(observed: &Observed, ordinal: u8) -> Verdict {
    let peers = || observed.servers.pods.iter().filter(|pod| pod.ordinal != ordinal && is_up(observed, pod));
    if peers().next().is_none() {
        return Verdict::Unsafe("no other server runs, from which to copy the views, routines and triggers".to_owned());
    }
    let Some(pod) = observed.servers.pod(ordinal) else { return Verdict::Unknown };
    // A server that stays down cannot be asked what it holds, and is the very one that a person wants rebuilt.
    if !is_up(observed, pod) {
        let stays_down = !pod.passes_probes && observed.now.duration_since(pod.since) >= RESTART_TIME;
        return if stays_down || pod.is_unschedulable() { Verdict::Safe } else { Verdict::Unknown };
    }
    let inventory = |pod: &Pod| observed.polled.local_objects.get(&pod.uid);
    let (Some(own), Some(others)) = (inventory(pod), peers().map(inventory).collect::<Option<Vec<_>>>()) else {
        return Verdict::Unknown;
    };
    let would_be_lost = |it: &&LocalObject| !it.is_copied() || !others.iter().any(|other| other.contains(it));
    match own.iter().find(would_be_lost) {
        Some(it) => Verdict::Unsafe(format!("it holds {it}, which no peer would give back; save and drop that first")),
        None => Verdict::Safe,
    }
}
