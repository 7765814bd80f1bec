//! Tells from the agents' answers whether a client can write through the Service.

use itertools::Itertools;
use jiff::Timestamp;
use quorate_common::{
    conditions,
    health::{AVAILABLE, Cause},
};

use crate::{
    crd::Status,
    observe::{Member, Observed},
    plan::SILENT_ROUNDS_TO_REPORT,
    roles::Answer,
    roster::{Priority, Roster},
};

pub(super) const STOPPED: &str = "Stopped";
pub(super) const NO_LEADER: &str = "NoLeader";
pub(super) const NO_QUORUM: &str = "NoQuorum";
pub(super) const LEADER_NOT_READY: &str = "LeaderNotReady";

const NO_POD_READY: &str = "MembersMissing";

/// Whether the status leaves it possible that a majority has a leader, or will have one once the group is started.
pub(crate) fn may_have_quorum(status: &Status) -> bool {
    conditions::find(&status.conditions, AVAILABLE).is_none_or(|it| !means_no_quorum(&it.reason))
}

/// Returns since when the group has been unavailable, if the status and `observed` both show that it has no quorum.
pub(crate) fn lacks_quorum_since(status: &Status, observed: &Observed, roster: Roster) -> Option<Timestamp> {
    let known = conditions::find(&status.conditions, AVAILABLE).filter(|it| means_no_quorum(&it.reason))?;
    outage(status, observed, roster).filter(|cause| means_no_quorum(cause.reason))?;
    Some(known.last_transition_time.as_ref()?.0)
}

fn means_no_quorum(reason: &str) -> bool {
    [NO_LEADER, NO_QUORUM, NO_POD_READY].contains(&reason)
}

/// Returns why no client can write now.
pub(super) fn outage(status: &Status, observed: &Observed, roster: Roster) -> Option<Cause> {
    if roster.spec.replicas == 0 {
        return Some(Cause::new(STOPPED, "the group is stopped, because replicas is 0"));
    }
    if !roster.spec.tracks_roles() {
        let serves = roster.members.iter().any(|pod| pod.is_ready());
        return (!serves).then(|| Cause::new(NO_POD_READY, "no pod is Ready"));
    }
    if observed.silent_rounds >= SILENT_ROUNDS_TO_REPORT {
        return Some(Cause::new("AgentsUnreachable", "no pod's agent answers, so the group may be down"));
    }
    let Some(leader) = roster.members.iter().find(|pod| roster.priority(pod) == Priority::Leader) else {
        return Some(Cause::new(NO_LEADER, "no pod is the leader"));
    };
    if matches!(leader.answer, Answer::Failure(_)) {
        return Some(Cause::new(NO_LEADER, format!("the engine of the leader, {}, does not answer", leader.name)));
    }
    // A Service that has no other endpoint keeps sending to a terminating one.
    if !leader.passes_probes {
        let message = format!("the leader, {}, is not Ready, so the Service has no endpoint", leader.name);
        return Some(Cause::new(LEADER_NOT_READY, message));
    }

    // A pod that only the operator cannot reach may still vote. That is assumed only while the leader itself answers.
    let votes = |pod: &Member| match &pod.answer {
        Answer::Role(role) => roster.spec.role(role).is_some(),
        Answer::Failure(_) => false,
        Answer::Silence if leader.answer == Answer::Silence => false,
        Answer::Silence | Answer::Unknown => roster.is_up(pod),
    };
    let joined = status.membership.iter().flat_map(|membership| membership.joined());
    let (up, down): (Vec<_>, Vec<_>) =
        joined.filter(|it| roster.votes(*it)).partition(|it| roster.member(*it).is_some_and(votes));
    (!down.is_empty() && up.len() <= down.len()).then(|| {
        let group = leader.name.rsplit_once('-').unwrap_or_default().0;
        let pods = down.iter().map(|ordinal| format!("{group}-{ordinal}")).join(", ");
        Cause::new(NO_QUORUM, format!("the voters that are up are no majority; not up: {pods}"))
    })
}
