//! Chooses which pods that are already down to replace. This must correct a bad template without spreading one: when a
//! group loses its quorum or its probe, every pod looks down although its engine is alive.

use jiff::SignedDuration;

use crate::{observe::Member, roster::Roster};

/// How long a pod that has served is left to recover by itself while the pods of the new template are down too.
const TIMEOUT: SignedDuration = SignedDuration::from_mins(5);

/// The outdated pods to replace now because they are down.
pub(super) fn broken_pods<'a>(roster: Roster<'a>, revision: &str) -> Vec<&'a Member> {
    let (current, outdated): (Vec<_>, Vec<_>) = roster.members.iter().partition(|it| it.revision == revision);
    let down = || outdated.iter().copied().filter(|member| !member.is_terminating() && roster.is_down(member));
    let never_served: Vec<_> = down().filter(|member| has_never_served(roster, member)).collect();
    if !never_served.is_empty() {
        return never_served;
    }

    // The others are replaced one at a time, each after the previous one is clearly up or down.
    if roster.members.iter().any(|member| !roster.is_up(member) && !roster.is_down(member)) {
        return Vec::new();
    }
    let is_hopeless = |member: &Member| roster.is_down_for(member, TIMEOUT);
    let failing: Vec<_> = current.into_iter().filter(|member| !roster.is_up(member)).collect();
    let next = down().find(|member| {
        !member.has_had_role()
            || failing.is_empty()
            || (is_hopeless(member) && failing.iter().all(|it| is_hopeless(it)))
    });
    let none_absent_below = |pod: &&Member| (0..pod.ordinal).all(|lower| roster.member(lower).is_some());
    next.filter(none_absent_below).into_iter().collect()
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
    #[case::and_to_come_back("never lately, none old, none old", &[])]
    #[case::before_the_next("follower, none old, none old", &[1])]
    #[case::founders_need_each_other_to_get_a_role("never awhile, never old, never old", &[1])]
    #[case::a_lost_quorum_does_not_spread_a_bad_template("none old unready awhile, never unready, follower old unready awhile", &[])]
    #[case::nor_does_a_slow_replacement_doom_the_other_voter("none old, never unready awhile", &[])]
    #[case::but_a_group_that_stays_down_gets_the_new_one("none old unready, never unready, none old unready", &[0])]
    #[case::pods_from_before_the_probe_are_not_down("never old unprobed, never old unprobed", &[])]
    fn replaced(#[case] pods: &str, #[case] expected: &[i32]) {
        let (spec, members) = (spec("{}"), members(pods));
        let broken = broken_pods(Roster { spec: &spec, members: &members, now: NOW }, "new");
        assert_eq!(broken.iter().map(|pod| pod.ordinal).collect::<Vec<_>>(), expected);
    }
}
