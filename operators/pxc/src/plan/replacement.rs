//! Galera's part in replacing a member. A node needs no leave or join: with an empty volume it asks for a full copy.

use kube::ResourceExt;
use quorate_backup_controller::crd::Holder;
use quorate_common::{
    machines::MachineSettings,
    replacement::{self, Candidate, Engine, Phase, Situation, Verdict, cancelled_deletions},
    workload::Contact,
};

use super::{Plan, Problem};
use crate::{
    cluster::{Component, Names},
    crd::status::{Intent, Status},
    engine::{Health, NodeState},
    observe::{DATA_VOLUME, Observed, Pod, Pxc},
};

/// Returns the PVCs that must be read before [`replace`] is called.
pub(crate) fn claims_to_read(pxc: &Pxc, observed: &Observed) -> Vec<String> {
    let Some(status) = pxc.status.as_ref().ok().filter(|_| !pxc.is_terminating()) else { return Vec::new() };
    let candidates = candidates(&Names::of(pxc), status, observed).unwrap_or_default();
    replacement::claims_to_read(status.replacement.as_ref(), &candidates)
}

/// Plans the next step of a replacement, if one is due or under way.
pub(super) fn replace(plan: &mut Plan, pxc: &Pxc, observed: &Observed, settings: &MachineSettings) {
    let Ok(status) = &pxc.status else { return };
    let Some(candidates) = candidates(&Names::of(pxc), status, observed) else { return };
    let situation = Situation {
        metadata: &pxc.metadata,
        record: status.replacement.as_ref(),
        candidates: &candidates,
        volumes: &observed.volumes,
        machines: &observed.surroundings.machines,
        settings,
        now: observed.now,
    };
    let galera = Galera {
        observed,
        uuid: status.galera.uuid.as_deref(),
        members: candidates.len(),
        holder: plan.intent.backup.holds_back_changes().cloned(),
        has_given_up_data: plan.intent.nodes_during_restore().is_some(),
    };
    let outcome = replacement::plan(&situation, &galera);
    plan.steps.add_chain(&[], outcome.steps);
    plan.cancelled_deletions = cancelled_deletions(situation.record, outcome.record.as_ref(), situation.volumes);
    plan.intent.replacement = outcome.record;
    plan.events.extend(outcome.events);
    plan.problems.extend(outcome.problem.map(Problem::Replacement));
    plan.progress.replacement = outcome.progress;
    outcome.requeue_after.into_iter().for_each(|wait| plan.requeue_in(wait));
}

/// Returns the recorded members, which a pause does not change. Without the StatefulSet their PVCs are not known.
fn candidates<'a>(names: &Names, status: &Status, observed: &'a Observed) -> Option<Vec<Candidate<'a, u32>>> {
    let set = observed.database.set.as_ref().filter(|set| !set.live.is_terminating())?;
    let mut templates: Vec<_> = set.claim_templates.iter().map(ResourceExt::name_any).collect();
    if !templates.iter().any(|name| name == DATA_VOLUME) {
        templates.clear();
    }
    let candidate = |ordinal| {
        let name = names.pod(Component::Database, ordinal);
        let claims = templates.iter().map(|template| format!("{template}-{name}")).collect();
        Candidate { name, pod: observed.database.pod(ordinal).map(|pod| &pod.info), claims }
    };
    Some((0..status.galera.members.max(set.replicas)).map(candidate).collect())
}

/// Whether this member has given up its volume, and the new one has never been mounted. It then holds no write, so
/// recovery need not wait for it. The record alone cannot tell, as the member may have joined while the operator was down.
pub(super) fn holds_nothing(intent: &Intent, name: &str, ordinal: u32, observed: &Observed) -> bool {
    intent.replacement.as_ref().is_some_and(|it| it.pod == name && it.phase == Phase::Joining)
        && observed.database.pod(ordinal).is_none_or(|pod| pod.machine.is_none())
        && observed.claims.iter().all(|claim| claim.ordinal != ordinal || claim.size.capacity.is_none())
}

/// The nodes' answers. The driver asks them again before it stores or does anything that follows from them.
struct Galera<'a> {
    observed: &'a Observed,
    /// The recorded history.
    uuid: Option<&'a str>,
    members: usize,
    /// Whether no volume is needed any more, because of a Restore.
    has_given_up_data: bool,
    /// The Backup or Restore that may be reading from a node.
    holder: Option<Holder>,
}

impl Galera<'_> {
    fn pod(&self, name: &str) -> Option<&Pod> {
        self.observed.database.pods.iter().find(|pod| pod.name == name)
    }

    /// Whether the primary component has a server that is in none of the pods.
    fn has_stranger(&self) -> bool {
        let pods = &self.observed.database.pods;
        let witnesses = pods.iter().filter(|pod| pod.is_primary() && pod.contact == Contact::Heard);
        let mut component = witnesses.filter_map(|pod| pod.report.as_ref()).flat_map(|report| &report.component);
        component.any(|address| pods.iter().all(|pod| pod.address != Some(*address)))
    }
}

impl Engine for Galera<'_> {
    fn can_spare(&self, name: &str) -> Verdict {
        if self.has_given_up_data {
            return Verdict::Safe;
        }
        let (target, others) = (self.pod(name), || self.observed.database.pods.iter().filter(|pod| pod.name != name));
        let serving = || others().filter(|pod| pod.is_primary());
        let has_other_history =
            |pod: &Pod| matches!(pod.state(), Some(NodeState::Primary { uuid, .. }) if Some(&**uuid) != self.uuid);
        let is_given_up = self
            .observed
            .volumes
            .get(&format!("{DATA_VOLUME}-{name}"))
            .and_then(Option::as_ref)
            .is_some_and(|it| it.is_terminating);
        let may_serve = target.is_some_and(|pod| pod.is_primary() || pod.is_ready() || pod.contact == Contact::Heard);
        if let Some(holder) = self.holder.as_ref().filter(|_| !is_given_up && target.is_some_and(Pod::is_primary)) {
            return Verdict::needed_by(holder);
        }
        let why = if self.members < 2 {
            "it holds the only copy of the data"
        } else if serving().next().is_none() {
            if others().any(Pod::is_ready) {
                return Verdict::Unknown;
            }
            "no other node is in a primary component, so it may hold the newest writes"
        } else if self.observed.database.pods.iter().any(has_other_history) {
            "a running node holds another history than the recorded one"
        } else if serving().all(|pod| pod.health() != Health::Synced) {
            "no other node is synced, to copy the data from"
        } else if may_serve && !is_given_up && serving().count() + 1 < self.members {
            "it serves, and another node is down or does not answer"
        } else if target.is_none_or(|pod| pod.address.is_none()) && self.has_stranger() {
            "a server that is in none of the pods is still in the primary component; switch off its machine"
        } else {
            return Verdict::Safe;
        };
        Verdict::Unsafe(why.to_owned())
    }

    fn has_joined(&self, name: &str) -> bool {
        self.pod(name).is_some_and(Pod::is_primary)
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use rstest::rstest;

    use super::*;
    use crate::{fixtures::yaml, observe::Claim, plan::testing::observed};

    fn verdict(observed: &Observed, uuid: &str) -> Verdict {
        let members = observed.database.pods.len();
        Galera { observed, uuid: Some(uuid), members, holder: None, has_given_up_data: false }.can_spare("db-pxc-0")
    }

    #[rstest]
    #[case::all_serve("P P P", "a", None)]
    #[case::it_is_down_anyway("- P -", "a", None)]
    #[case::the_only_node("P", "a", Some("only copy"))]
    #[case::the_only_one_that_serves("P J -", "a", Some("no other node is in a primary"))]
    #[case::after_a_crash("- a:5 a:5", "a", Some("no other node is in a primary"))]
    #[case::another_history("- P P", "b", Some("another history"))]
    #[case::the_only_donor_is_busy("- D J", "a", Some("no other node is synced"))]
    #[case::a_second_node_would_be_down("P P P P S", "a", Some("another node is down"))]
    fn sparing_node_0(#[case] nodes: &str, #[case] uuid: &str, #[case] obstacle: Option<&str>) {
        match (verdict(&observed(nodes), uuid), obstacle) {
            (Verdict::Unsafe(why), Some(words)) => assert!(why.contains(words), "{why}"),
            (verdict, obstacle) => assert_eq!((verdict, obstacle), (Verdict::Safe, None)),
        }
    }

    #[test]
    fn readiness_is_not_the_engines_word() {
        let mut observed = observed("- P P");
        observed.database.pods.iter_mut().for_each(|pod| pod.report = None);
        assert_eq!(verdict(&observed, "a"), Verdict::Unknown);
    }

    #[rstest]
    #[case::never_bound("Joining", None, None, true)]
    #[case::bound_at_some_time("Joining", None, Some(1), false)]
    #[case::scheduled("Joining", Some("node-1"), None, false)]
    #[case::not_yet_given_up("Pending", None, None, false)]
    fn only_an_unused_volume_is_left_out_of_recovery(
        #[case] phase: &str,
        #[case] machine: Option<&str>,
        #[case] capacity: Option<u64>,
        #[case] expected: bool,
    ) {
        let record =
            format!("{{pod: db-pxc-0, phase: {phase}, message: m, lastTransitionTime: '2026-01-01T00:00:00Z'}}");
        let intent = Intent { replacement: Some(yaml(&record)), ..Intent::default() };
        let mut observed = observed("- a:5 a:5");
        observed.database.pods[0].info.machine = machine.map(Into::into);
        let (name, uid, created) = (String::new(), String::new(), Timestamp::UNIX_EPOCH);
        observed.claims.push(Claim {
            name,
            uid,
            ordinal: 0,
            created,
            size: quorate_common::workload::ClaimSize { requested: 1, capacity },
            is_terminating: false,
        });
        assert_eq!(holds_nothing(&intent, "db-pxc-0", 0, &observed), expected);
    }
}
