use rstest::rstest;

use super::*;

#[rstest]
#[case::at_size(3, "leader, follower, follower", "", &[], &[])]
#[case::one_joins_at_a_time(5, "leader, follower, follower", "Join 3 member-join", &[], &[])]
#[case::no_ordered_pod_joins_while_a_member_is_down(4, "leader, follower, follower unready", "", &[], &["MembersMissing"])]
#[case::none_joins_without_a_leader(4, "follower, follower, follower", "", &[], &["NoLeader"])]
#[case::the_highest_leaves(2, "leader, follower, follower", "Leave 2 member-leave", &["member-leave db-2"], &[])]
#[case::a_leader_hands_over_first(2, "follower, follower, leader", "Leave 2 switchover", &["switchover db-0"], &[])]
#[case::a_dead_one_goes_first_to_keep_the_quorum(1, "leader, follower unready, follower", "Leave 1 member-leave", &["member-leave db-1"], &[])]
#[case::the_last_voter_stays(1, "learner, leader", "", &[], &["QuorumAtRisk"])]
fn the_next_change_of_membership(
    #[case] replicas: i32,
    #[case] pods: &str,
    #[case] expected: &str,
    #[case] jobs: &[&str],
    #[case] problems: &[&str],
) {
    let plan = World::new(replicas, pods).plan();
    assert_eq!(operation(&plan), expected);
    assert_eq!(acts(&plan), jobs);
    assert_eq!(reasons(&plan), problems);
}

#[rstest]
#[case::as_a_learner("leader, follower, follower unready", true, "Join 3 member-join")]
#[case::not_as_a_voter_that_may_never_come_up("leader, follower, follower unready", false, "")]
#[case::unless_the_majority_holds_anyway("leader, follower, follower, follower unready", false, "Join 4 member-join")]
#[case::not_while_the_other_may_be_restarting("leader, follower, follower unready lately", true, "")]
fn a_member_joins_while_another_is_away(#[case] pods: &str, #[case] promotes: bool, #[case] expected: &str) {
    let mut world = World::new(5, pods).in_parallel();
    let actions = world.rsm.spec.as_mut().unwrap().membership_reconfiguration.as_mut().unwrap();
    actions.promote.take_if(|_| !promotes);
    assert_eq!(operation(&world.plan()), expected);
}

#[test]
fn a_member_that_left_out_of_turn_returns_before_any_new_one() {
    let plan = World::new(4, "leader, none, follower").with_status("membership: {left: [1]}").plan();
    assert_eq!(operation(&plan), "Join 1 member-join");
    assert_eq!(plan.intent.membership.operation.unwrap().stale_pod_uid.unwrap(), "uid-1");
}

#[test]
fn without_actions_the_size_changes_at_once() {
    let mut world = World::new(5, "leader, follower, follower");
    world.rsm.spec.as_mut().unwrap().membership_reconfiguration = Default::default();
    let plan = world.plan();
    assert_eq!((plan.intent.membership.members, operation(&plan).as_str()), (5, ""));
}

#[test]
fn nothing_starts_on_roles_that_may_be_stale() {
    let mut world = World::new(2, "leader, follower, follower");
    world.observed.roles_are_fresh = false;
    assert_eq!(acts(&world.plan()), [""; 0]);
}
