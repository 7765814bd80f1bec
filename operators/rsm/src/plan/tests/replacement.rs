use quorate_common::{machines::Volume, replacement::Phase};
use rstest::rstest;

use super::*;

const PODS: &str = "leader, follower, follower";

/// A group with PVCs, whose record says that `db-2` is in this phase of a rebuild.
fn rebuilding(pods: &str, phase: &str) -> World {
    let since = NOW - jiff::SignedDuration::from_secs(5);
    let record = format!(
        "replacement: {{pod: db-2, phase: {phase}, claims: {{data-db-2: old}}, message: '', lastTransitionTime: '{since}'}}"
    );
    let mut world = World::new(pods.split(',').count().try_into().unwrap(), pods).with_status(&record).in_parallel();
    world.rsm.spec.as_mut().unwrap().volume_claim_templates = yaml("[metadata: {name: data}]");
    world.observed.volumes.insert("data-db-2".to_owned(), Some(Volume { uid: "old".to_owned(), ..Volume::default() }));
    world
}

fn phase(plan: &Plan) -> Phase {
    plan.intent.replacement.as_ref().unwrap().phase
}

#[rstest]
#[case::a_healthy_follower(PODS, Phase::Leaving, &["member-leave db-2"])]
#[case::one_that_is_down("leader, follower, none unready", Phase::Leaving, &["member-leave db-2"])]
#[case::the_leader_hands_over_first("follower, follower, leader", Phase::Leaving, &["switchover db-0"])]
#[case::two_of_five_down("leader, none unready, none unready, follower, follower", Phase::Leaving, &["member-leave db-2"])]
#[case::another_of_three_is_down("leader, none unready, follower", Phase::Refused, &[])]
#[case::another_does_not_answer("leader, follower doubted, follower", Phase::Refused, &[])]
#[case::a_learner_is_no_help("leader, learner, none unready", Phase::Refused, &[])]
#[case::no_leader("follower, follower, follower", Phase::Refused, &[])]
#[case::an_election_is_waited_out("follower lately, follower, follower", Phase::Pending, &[])]
fn a_request(#[case] pods: &str, #[case] expected: Phase, #[case] jobs: &[&str]) {
    let plan = rebuilding(pods, "Pending").plan();
    assert_eq!(acts(&plan), jobs);
    assert_eq!(phase(&plan), expected);
}

#[rstest]
#[case::fresh(true, &["delete db-2"])]
#[case::stale(false, &[])]
fn a_member_that_has_left_is_deleted_only_on_fresh_answers(#[case] is_fresh: bool, #[case] expected: &[&str]) {
    let mut world = rebuilding(PODS, "Deleting").with_status("membership: {left: [2]}");
    world.observed.roles_are_fresh = is_fresh;
    let plan = world.plan();
    assert_eq!(acts(&plan), expected);
    assert_eq!(plan.steps.iter().any(|it| matches!(it, Step::Delete { name, .. } if name == "data-db-2")), is_fresh);
}

#[test]
fn a_leave_keeps_the_size_and_names_the_pod_that_must_not_return() {
    let world = rebuilding(PODS, "Leaving").with_operation("purpose: Leave, ordinal: 2, step: member-leave");
    let membership = world.with_job(JobState::Succeeded { at: NOW }).plan().intent.membership;
    assert_eq!((membership.members, membership.left), (3, vec![2]));
    assert_eq!(membership.given_up_pod_uid.unwrap(), "uid-2");
}

#[test]
fn no_other_pod_is_updated_meanwhile() {
    let world = rebuilding("leader old, none old unready, never, follower old, follower old", "Joining");
    let world = world.with_status("membership: {left: [2]}").with_operation("ordinal: 2, committed: true");
    assert_eq!(acts(&world.plan()), [""; 0]);
}

#[test]
fn a_join_that_waits_for_the_member_is_set_aside() {
    let world = rebuilding("leader, follower, none unready, never", "Leaving").with_status("membership: {members: 3}");
    let plan = world.with_operation("ordinal: 3, step: member-join").plan();
    assert_eq!(operation(&plan), "Leave 2 member-leave");
    assert_eq!((plan.intent.membership.interrupted.len(), plan.intent.membership.pods()), (1, 4));
}
