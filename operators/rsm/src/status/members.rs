//! Describes each member to the shared diagnosis: whether it serves, and what its agent finds wrong with it.

use itertools::Itertools;
use jiff::SignedDuration;
use kube::ResourceExt;
use quorate_common::health::{self, Diagnosis, Loss, MemberState, MemberStatus, Members, Reason};

use crate::{
    crd::{Ordinal, Status},
    observe::{Member, Observed},
    resources::probe::SIDECAR,
    roles::Answer,
    roster::Roster,
};

/// How long a member may fail to serve before its agent's finding is reported. Every start of an engine has one.
pub(super) const GRACE: SignedDuration = SignedDuration::from_secs(15);

/// Diagnoses the pods that the StatefulSet should have, and those that it cannot remove.
pub(super) fn diagnose(name: &str, previous: &Status, observed: &Observed, roster: Roster) -> Members {
    let set = observed.stateful_set.as_ref();
    let set_uid = set.and_then(ResourceExt::uid);
    let size = set.and_then(|set| set.spec.as_ref()?.replicas).unwrap_or(roster.spec.replicas);
    // The probe of a pod that is not in the group is expected to fail.
    let has_joined = |ordinal| {
        previous.membership.as_ref().is_none_or(|it| {
            it.joined().contains(&ordinal) || it.operations().any(|open| open.ordinal == ordinal && open.step.is_none())
        })
    };
    let describe = |ordinal: Ordinal| {
        let (pod, pod_name) = (roster.member(ordinal), format!("{name}-{ordinal}"));
        let known = previous.members.iter().find(|it| it.name == pod_name);
        let finding = pod.filter(|_| has_joined(ordinal)).and_then(|pod| finding(pod, known, roster));
        let is_due = !observed.creates_pods_in_order()
            || (0..ordinal).all(|it| roster.member(it).is_some_and(|pod| pod.is_ready()));
        health::Member {
            name: pod_name,
            pod: pod.map(|pod| &pod.info),
            due_from: set_uid.as_deref().filter(|_| is_due).map(|uid| (name, uid)),
            role: pod.and_then(|pod| pod.marks.role.clone()),
            serves: finding.is_none() && pod.is_some_and(|pod| roster.is_up(pod) && !pod.answer.is_bad()),
            finding,
        }
    };
    let is_left_over = |pod: &&Member| {
        pod.ordinal >= size
            && pod.is_terminating()
            && (pod.is_stuck_terminating(observed.now) || observed.around.machines.is_silent(pod.machine.as_deref()))
    };
    let left_over = roster.members.iter().filter(is_left_over).map(|pod| pod.ordinal);
    Members::new((0..size).chain(left_over).map(describe), &observed.around, &previous.members, observed.now)
}

fn finding(pod: &Member, known: Option<&MemberStatus>, roster: Roster) -> Option<Diagnosis> {
    let known = known.filter(|it| it.state == MemberState::NotServing && !pod.is_terminating())?;
    let is_ours =
        |it: &&Diagnosis| matches!(it.reason, Reason::ProbeFailed | Reason::UnknownRole | Reason::NotAnswering);
    let earlier = known.problem.as_ref().filter(is_ours);
    let has_lasted = roster.now.duration_since(known.since.0) >= GRACE;
    let (reason, message) = match &pod.answer {
        // An operator that has just started has not asked yet, and must not take a finding back.
        Answer::Unknown => return earlier.cloned(),
        Answer::Silence if has_lasted => {
            (Reason::NotAnswering, "its agent does not answer the operator; check its node and the network".to_owned())
        }
        _ if !has_lasted || (earlier.is_none() && !roster.has_settled(pod)) => return None,
        Answer::Failure(Some(why)) => (Reason::ProbeFailed, format!("the role probe fails: {why}")),
        Answer::Failure(None) => {
            (Reason::ProbeFailed, format!("the role probe fails; read the log of container {SIDECAR}"))
        }
        Answer::Role(role) if !role.is_empty() && !roster.spec.roles.is_empty() && roster.spec.role(role).is_none() => {
            let roles = roster.spec.roles.iter().map(|role| &role.name).join(", ");
            (Reason::UnknownRole, format!("the role probe prints {role:?}, and spec.roles has only {roles}"))
        }
        Answer::Role(_) | Answer::Silence => return None,
    };
    Some(Diagnosis::new(reason, message))
}

/// Whether the group would stop after this loss.
pub(super) fn would_stop(loss: Loss, roster: Roster) -> bool {
    let needs_majority = roster.spec.followers_vote();
    let counted: Vec<_> = (0..roster.spec.replicas).filter(|it| !needs_majority || roster.votes(*it)).collect();
    let left = counted.iter().filter_map(|it| roster.member(*it)).filter(|pod| !loss.takes(&pod.name)).count();
    if needs_majority { left * 2 <= counted.len() } else { left == 0 }
}
