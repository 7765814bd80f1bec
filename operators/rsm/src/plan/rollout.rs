//! Replaces outdated pods in role order, the leader last, so that an update costs one handover and no quorum.

use quorate_common::{machines::Machines, replacement::Phase};

use super::{
    Activity, Planner, Record,
    repair::{broken_pods, has_never_served},
};
use crate::{
    crd::{JobType, MemberUpdateStrategy as Strategy, Purpose},
    observe::Member,
    roster::{Priority, Roster},
};

impl<'a> Planner<'a> {
    pub(super) fn roll_out(&mut self) {
        let Some(revision) = self.update_revision().map(str::to_owned) else { return };
        // A pod that has been scaled away may linger on a dead node, and has no part in an update.
        let members = &self.roster.members[..self.roster.members.partition_point(|it| it.ordinal < self.size())];
        let roster = Roster { members, ..self.roster };
        let outdated = members.iter().filter(|member| member.revision != revision).count();
        let strategy = self.group.spec.member_strategy();
        let own_strategy = self.group.spec.update_strategy.as_ref().and_then(|it| it.type_.as_deref());
        // With `OnDelete` and no member strategy, updating is the user's business.
        if outdated == 0 || self.group.spec.replicas == 0 || (strategy.is_none() && own_strategy == Some("OnDelete")) {
            return;
        }
        let unhealthy = members.iter().filter(|member| !roster.is_sound(member)).map(|it| it.name.clone()).collect();
        self.plan.progress.get_or_insert(Activity::Updating { outdated, unhealthy });

        // A pass starts at most one disruptive step, and none if it has just changed the record.
        if !self.may_act() || !self.acts.is_empty() || self.plan.intent != Record::of(self.status) {
            return;
        }
        let membership = &self.plan.intent.membership;
        let whole = members.iter().map(|member| member.ordinal).eq(0..self.group.spec.replicas);
        let calm = whole && self.is_at_size() && membership.operations().next().is_none() && self.may_start_job();
        let machines = &self.observed.around.machines;
        let mut pods = match strategy {
            Some(strategy) if calm && !self.is_held() => next_pods(roster, machines, strategy, &revision),
            Some(_) => broken_pods(
                roster,
                machines,
                &revision,
                if self.observed.creates_pods_in_order() { 0 } else { self.size() },
            ),
            None => self.blocking_kubernetes(roster, &revision),
        };
        let subject_of =
            |purpose| membership.operation.as_ref().filter(|it| it.purpose == purpose).map(|it| it.ordinal);
        let (joiner, leaver) = (subject_of(Purpose::Join), subject_of(Purpose::Leave));
        pods.retain(|pod| match self.replaced() {
            // A bad template may keep the replaced member from joining, or another member that its join waits for.
            Some((replaced, phase)) if replaced == pod.ordinal => phase == Phase::Joining,
            Some(_) => has_never_served(roster, pod) || (self.leader().is_none() && !roster.is_up(pod)),
            None if Some(pod.ordinal) == joiner => true,
            // A pod that has left the group, or is leaving it, is not worth replacing.
            None => !membership.left.contains(&pod.ordinal) && Some(pod.ordinal) != leaver,
        });

        if let Some(leader) = self.leader().filter(|leader| pods.iter().any(|pod| pod.ordinal == leader.ordinal))
            && self.group.action(JobType::Switchover).is_some()
            && members.iter().any(|other| other.ordinal != leader.ordinal && roster.may_vote(other))
            && (strategy != Some(Strategy::Parallel) || membership.switchover_tried_for.as_ref() != Some(&revision))
        {
            return self.drive(self.operation(Purpose::Update, leader.ordinal));
        }
        self.acts.extend(pods.iter().map(|pod| pod.delete("it is outdated")));
    }

    /// Returns the pods of a bad, superseded template. Kubernetes' own rolling update would wait for them for ever.
    fn blocking_kubernetes(&self, roster: Roster<'a>, revision: &str) -> Vec<&'a Member> {
        let rolling = self.group.spec.update_strategy.as_ref().and_then(|it| it.rolling_update.as_ref());
        let partition = rolling.and_then(|rolling| rolling.partition).unwrap_or(0);
        let proven = self.status.current_revision.as_ref().filter(|_| self.plan.intent.is_initialized());
        let abandoned =
            |pod: &&Member| pod.revision != revision && Some(&pod.revision) != proven && pod.ordinal >= partition;
        let is_broken = |pod: &&Member| !pod.is_terminating() && has_never_served(roster, pod);
        roster.members.iter().filter(abandoned).filter(is_broken).collect()
    }
}

/// The pods to replace now, in a group that has all its pods and no operation open.
fn next_pods<'a>(roster: Roster<'a>, machines: &Machines, strategy: Strategy, revision: &str) -> Vec<&'a Member> {
    let is_due = |member: &Member| member.revision != revision && !member.is_terminating();
    if strategy == Strategy::Parallel {
        return roster.members.iter().filter(|member| is_due(member)).collect();
    }
    // An outdated pod that is not up goes first, once it is clear that it is down.
    if roster.members.iter().any(|member| is_due(member) && !roster.is_up(member)) {
        return broken_pods(roster, machines, revision, 0);
    }
    // In mid-handover the next leader is still labelled follower.
    let electing = roster.spec.tracks_roles() && roster.leaders().next().is_none() && roster.is_in_flux();
    if electing || (strategy == Strategy::Serial && roster.members.iter().any(|member| member.is_terminating())) {
        return Vec::new();
    }

    let is_done = |member: &&Member| member.revision == revision && roster.is_up(member);
    let mut wave = waves(roster, strategy).into_iter().find(|wave| !wave.iter().all(is_done)).unwrap_or_default();
    let mut spare = spare_voters(roster);
    wave.retain(|member| {
        let affordable = is_due(member) && (spare > 0 || !roster.may_vote(member));
        spare -= usize::from(affordable && roster.may_vote(member));
        affordable
    });
    wave
}

fn waves<'a>(roster: Roster<'a>, strategy: Strategy) -> Vec<Vec<&'a Member>> {
    let mut pods: Vec<_> = roster.members.iter().collect();
    pods.sort_by_key(|member| (roster.priority(member), member.ordinal));
    if strategy == Strategy::Serial {
        return pods.into_iter().map(|member| vec![member]).collect();
    }
    let leaders = pods.split_off(pods.partition_point(|member| roster.priority(member) < Priority::Leader));
    let mut followers = pods.split_off(pods.partition_point(|member| roster.priority(member) <= Priority::NonVoter));
    let other_followers = followers.split_off(followers.len() / 2);
    vec![pods, followers, other_followers, leaders]
}

/// How many healthy voters may go down at once.
fn spare_voters(roster: Roster) -> usize {
    let voters: Vec<_> = roster.members.iter().filter(|member| roster.may_vote(member)).collect();
    let up = voters.iter().filter(|member| roster.is_sound(member)).count();
    // One or two voters cannot keep a majority through any update, so all that can be done is one at a time.
    if voters.len() <= 2 { usize::from(up == voters.len()) } else { up.saturating_sub(voters.len() / 2 + 1) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rstest::rstest;

    use super::{Machines, Roster, Strategy, Strategy::*, next_pods};
    use crate::fixtures::{NOW, members, seeded, spec};

    fn next(patch: &str, strategy: Strategy, pods: &str) -> Vec<i32> {
        let (spec, members) = (spec(patch), members(pods));
        next_pods(Roster { spec: &spec, members: &members, now: NOW }, &Machines::default(), strategy, "new")
            .iter()
            .map(|it| it.ordinal)
            .collect()
    }

    #[rstest]
    #[case::followers_go_first(Serial, "leader old, follower old, follower old", &[1])]
    #[case::learners_before_followers(Serial, "leader old, follower old, follower old, learner old", &[3])]
    #[case::the_leader_goes_last(Serial, "leader old, follower, follower", &[0])]
    #[case::waits_for_the_replacements_role(Serial, "leader old, never lately, follower old", &[])]
    #[case::one_at_a_time_even_with_voters_to_spare(Serial, "leader, follower old, follower old terminating, follower, follower", &[])]
    #[case::a_pod_that_is_down_goes_first(Serial, "leader old, follower old, follower old unready", &[2])]
    #[case::but_not_one_that_only_blinked(Serial, "leader old, follower old, none old lately", &[])]
    #[case::nor_one_whose_claim_was_overruled(Serial, "leader old, follower old, none old overruled", &[])]
    #[case::no_healthy_follower_while_another_is_down(Serial, "leader old, follower old, follower unready", &[])]
    #[case::nor_while_another_is_in_doubt(Serial, "leader old, follower old, follower old doubted", &[])]
    #[case::not_in_mid_handover(Serial, "follower old lately, follower old, follower old", &[])]
    #[case::two_voters_go_one_at_a_time(Serial, "leader old, follower old", &[1])]
    #[case::two_voters_wait_for_each_other(Serial, "follower old, leader unready", &[])]
    #[case::a_single_member(Serial, "leader old", &[0])]
    #[case::non_voters_together(BestEffortParallel, "leader old, learner old, learner old, follower old", &[1, 2])]
    #[case::half_the_followers(BestEffortParallel, "leader old, follower old, follower old, follower old, follower old", &[1, 2])]
    #[case::never_two_of_four(BestEffortParallel, "leader old, follower, follower old, follower old", &[2])]
    #[case::all_at_once(Parallel, "leader old, follower, none old lately", &[0, 2])]
    #[case::rests_when_done(BestEffortParallel, "leader, follower, follower", &[])]
    fn order(#[case] strategy: Strategy, #[case] pods: &str, #[case] expected: &[i32]) {
        assert_eq!(next("{}", strategy, pods), expected);
    }

    #[rstest]
    #[case(Serial)]
    #[case(BestEffortParallel)]
    fn a_group_without_roles_gets_past_its_first_wave(#[case] strategy: Strategy) {
        assert_eq!(next("spec: {roles: null, roleProbe: null}", strategy, "none, none old, none old"), [1]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_healthy_voter_goes_unless_a_majority_stays(
            pods in prop::collection::vec("(follower|follower|learner|none)( old)?( unready| terminating| lately)?", 2..8),
            strategy in prop::sample::select(&[Serial, BestEffortParallel][..]),
        ) {
            let pods = [&["leader old".to_owned()], &pods[..]].concat();
            let votes = |pod: &String| !pod.starts_with("learner");
            let healthy = |pod: &String| votes(pod) && !["none", "unready", "terminating"].iter().any(|it| pod.contains(it));
            let voters = pods.iter().filter(|pod| votes(pod)).count();
            let chosen = next("{}", strategy, &pods.join(","));
            let lost = chosen.iter().filter(|ordinal| healthy(&pods[**ordinal as usize])).count();
            let staying = pods.iter().filter(|pod| healthy(pod)).count() - lost;
            prop_assert!(lost == 0 || staying * 2 > voters || (voters <= 2 && staying + 1 == voters));
            prop_assert!(chosen.iter().all(|ordinal| pods[*ordinal as usize].contains("old")));
        }
    }
}
