//! Chooses which pods that are already down to replace. This must correct a bad template without spreading one: when a
//! group loses its quorum or its probe, every pod looks down although its engine is alive.

use itertools::Itertools;
use jiff::SignedDuration;
use quorate_common::machines::Machines;

use crate::{crd::Ordinal, observe::Member, roster::Roster};

/// How long a pod that has served is left to recover by itself while the pods of the new template are down too.
const TIMEOUT: SignedDuration = SignedDuration::from_mins(5);

/// The outdated pods to replace now because they are down. The StatefulSet creates the first `created` pods whatever
/// the state of the others.
pub(super) fn broken_pods<'a>(
    roster: Roster<'a>,
    machines: &Machines,
    revision: &str,
    created: Ordinal,
) -> Vec<&'a Member> {
    let (current, outdated): (Vec<_>, Vec<_>) = roster.members.iter().partition(|it| it.revision == revision);
    let down = || outdated.iter().copied().filter(|member| !member.is_terminating() && roster.is_down(member));
    let never_served: Vec<_> = down().filter(|member| has_never_served(roster, member)).collect();
    if !never_served.is_empty() {
        return never_served;
    }

    // The others are replaced one at a time, each after the previous one is clearly up or down.
    let is_unclear = |member: &Member| match member.is_terminating() {
        true => !member.is_stuck_terminating(roster.now),
        false => !roster.is_up(member) && !roster.is_down(member),
    };
    if roster.members.iter().any(is_unclear) {
        return Vec::new();
    }
    let is_hopeless = |member: &Member| roster.is_down_for(member, TIMEOUT);
    // A pod that is stuck on its way out will return with the new template too, which may be a bad one.
    let leaving = outdated.iter().copied().filter(|member| member.is_terminating());
    let failing: Vec<_> = current.into_iter().filter(|member| !roster.is_up(member)).chain(leaving).collect();
    // A pod on a silent machine may still be part of the quorum, and could be replaced only when it is heard again.
    let is_heard = |member: &Member| !machines.is_silent(member.machine.as_deref());
    // A pod that is Ready may lack only its role probe, and still be part of the quorum.
    let next = down().sorted_by_key(|member| member.is_ready()).find(|member| {
        !member.has_had_role()
            || failing.is_empty()
            || (is_hopeless(member) && is_heard(member) && failing.iter().all(|it| is_hopeless(it)))
    });
    let is_none_about_to_start = |pod: &&Member| (0..pod.ordinal.max(created)).all(|it| roster.member(it).is_some());
    next.filter(is_none_about_to_start).filter(|pod| !may_carry_quorum(roster, pod)).into_iter().collect()
}

/// Whether the pod is Ready, and the quorum that another member's role proves would be too small without it.
fn may_carry_quorum(roster: Roster, pod: &Member) -> bool {
    let voters = || roster.members.iter().filter(|member| roster.may_vote(member));
    let ready_others = voters().filter(|other| other.ordinal != pod.ordinal && other.is_ready());
    // No update can keep a majority of one or two voters.
    let is_needed = voters().count() > 2 && ready_others.count() * 2 <= voters().count();
    roster.spec.followers_vote() && pod.is_ready() && is_needed && voters().any(|member| roster.is_sound(member))
}

/// Whether the pod is down and has never had a role, so that deleting it loses nothing.
pub(super) fn has_never_served(roster: Roster, member: &Member) -> bool {
    !member.has_had_role() && !member.is_ready() && roster.is_down(member)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::{NOW, members, spec};

    #[rstest]
    #[case::a_reverted_template("leader, never old unready, follower", &[1])]
    #[case::founders_that_never_ran("never old unready, never old unready, never unready", &[0, 1])]
    #[case::a_broken_probe_costs_one_pod_at_a_time("none old, none old, none old", &[0])]
    #[case::and_waits_for_it_to_go("none old terminating lately, none old, none old", &[])]
    #[case::however_long_it_was_down("none old terminating, none old, none old", &[])]
    #[case::an_unready_pod_goes_before_one_that_only_lacks_a_role("none old, follower old, none old unready", &[2])]
    #[case::a_ready_pod_that_the_leader_needs_stays("never unready, leader old, never old", &[])]
    #[case::and_to_come_back("never lately, none old, none old", &[])]
    #[case::before_the_next("follower, none old, none old", &[1])]
    #[case::founders_need_each_other_to_get_a_role("never awhile, never old, never old", &[1])]
    #[case::a_lost_quorum_does_not_spread_a_bad_template("none old unready awhile, never unready, follower old unready awhile", &[])]
    #[case::nor_does_a_slow_replacement_doom_the_other_voter("none old, never unready awhile", &[])]
    #[case::but_a_group_that_stays_down_gets_the_new_one("none old unready, never unready, none old unready", &[0])]
    #[case::pods_from_before_the_probe_are_not_down("never old unprobed, never old unprobed", &[])]
    fn replaced(#[case] pods: &str, #[case] expected: &[i32]) {
        let (spec, members) = (spec("{}"), members(pods));
        let broken = broken_pods(Roster { spec: &spec, members: &members, now: NOW }, &Machines::default(), "new", 0);
        assert_eq!(broken.iter().map(|pod| pod.ordinal).collect::<Vec<_>>(), expected);
    }

    #[rstest]
    #[case::which_the_stateful_set_is_about_to_create(3, 0)]
    #[case::but_not_one_that_waits_for_the_others(0, 1)]
    fn a_replacement_waits_for_an_absent_pod(#[case] created: Ordinal, #[case] expected: usize) {
        let (spec, members) = (spec("{}"), members("none old, none old"));
        assert_eq!(
            broken_pods(Roster { spec: &spec, members: &members, now: NOW }, &Machines::default(), "new", created)
                .len(),
            expected
        );
    }
}
