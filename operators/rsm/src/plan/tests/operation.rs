use jiff::SignedDuration;
use rstest::rstest;

use super::*;

const DONE: JobState = JobState::Succeeded { at: NOW };

/// A group of three with a fourth pod, which is joining.
fn joining(replicas: i32, newcomer: &str, fields: &str) -> World {
    let world = World::new(replicas, &format!("leader, follower, follower, {newcomer}"));
    world.with_status("membership: {members: 3}").with_operation(&format!("ordinal: 3, {fields}"))
}

#[test]
fn a_job_is_named_in_the_record_that_precedes_it() {
    let plan = joining(4, "never", "step: member-join").plan();
    assert_eq!(acts(&plan), ["member-join db-3"]);
    let recorded = plan.intent.membership.operation.unwrap();
    assert_eq!((recorded.job_name.unwrap().as_str(), recorded.committed), ("db-7-3-member-join", true));
}

#[rstest]
#[case::running(4, JobState::Running, "Join 3 member-join", &[])]
#[case::on_to_the_next_action_that_is_configured(4, DONE, "Join 3 promote", &[])]
#[case::a_failure_halts(4, JobState::Failed, "Join 3 member-join", &["JobFailed"])]
#[case::a_running_job_finishes_though_the_spec_is_reverted(3, JobState::Running, "Join 3 member-join", &[])]
#[case::a_failed_one_is_then_undone(3, JobState::Failed, "Leave 3 switchover", &[])]
fn the_result_of_a_join_job(
    #[case] replicas: i32,
    #[case] job: JobState,
    #[case] next: &str,
    #[case] problems: &[&str],
) {
    let plan = joining(replicas, "never", "step: member-join, committed: true").with_job(job).plan();
    assert_eq!((operation(&plan).as_str(), acts(&plan)), (next, vec![]));
    assert_eq!(reasons(&plan), problems);
}

#[test]
fn a_join_that_did_nothing_yet_is_dropped_when_the_spec_is_reverted() {
    assert_eq!(operation(&joining(3, "never", "step: member-join").plan()), "");
}

#[rstest]
#[case::still_a_learner("learner", 3)]
#[case::a_voter("follower", 4)]
fn a_promoted_member_counts_once_it_votes(#[case] newcomer: &str, #[case] members: i32) {
    assert_eq!(joining(4, newcomer, "committed: true").plan().intent.membership.members, members);
}

#[rstest]
#[case::its_job_was_deleted(7, 2)]
#[case::the_spec_was_edited(6, 1)]
fn a_failed_step_is_tried_again(#[case] generation: i64, #[case] attempt: i32) {
    let plan =
        joining(4, "never", &format!("step: promote, failed: true, jobName: gone, generation: {generation}")).plan();
    let next = plan.intent.membership.operation.unwrap();
    assert_eq!((next.attempt, next.generation, next.failed), (attempt, 7, false));
}

#[test]
fn a_member_is_struck_off_when_its_leave_succeeds() {
    let world =
        World::new(2, "leader, follower, follower").with_operation("purpose: Leave, ordinal: 2, step: member-leave");
    let plan = world.with_job(DONE).plan();
    assert_eq!((plan.intent.membership.members, operation(&plan).as_str()), (2, ""));
}

#[rstest]
#[case::another_leads("leader, follower, follower", 0, "Leave 2 member-leave", 1)]
#[case::the_labels_may_lag("follower, follower, leader", 0, "Leave 2 switchover", 1)]
#[case::nothing_moved("follower, follower, leader", 600, "Leave 2 switchover", 2)]
fn a_switchover_counts_only_if_the_leader_changes(
    #[case] pods: &str,
    #[case] ago: i64,
    #[case] next: &str,
    #[case] attempt: i32,
) {
    let world = World::new(2, pods).with_operation("purpose: Leave, ordinal: 2, step: switchover");
    let plan = world.with_job(JobState::Succeeded { at: NOW - SignedDuration::from_secs(ago) }).plan();
    assert_eq!(
        (operation(&plan).as_str(), plan.intent.membership.operation.as_ref().unwrap().attempt),
        (next, attempt)
    );
}
