use kube::ResourceExt;
use rstest::rstest;

use super::*;
use crate::crd::Phase;

const PODS: &str = "leader, follower, follower";

fn with_record(world: World, fields: &str) -> World {
    let pending = format!("switchover: {{cause: Request, phase: Pending, message: '', lastTransitionTime: '{NOW}'}}");
    world.with_status(&pending).with_status(&format!("switchover: {{{fields}}}"))
}

fn cordoned(mut world: World, ordinals: &[usize]) -> World {
    ordinals.iter().for_each(|ordinal| world.observed.members[*ordinal].info.machine = Some("a".to_owned()));
    let machine = quorate_common::machines::Machine {
        name: "a".to_owned(),
        is_ready: true,
        is_cordoned: true,
        ..Default::default()
    };
    world.observed.around.machines.used.push(machine);
    world
}

#[rstest]
#[case(" db-2 ", Some("db-2"))]
#[case("any", None)]
fn a_request_is_recorded_and_its_annotation_removed_before_any_job(#[case] asked: &str, #[case] target: Option<&str>) {
    let mut world = World::new(3, PODS);
    world.rsm.annotations_mut().insert(keys::SWITCHOVER.to_owned(), asked.to_owned());
    let plan = world.plan();
    assert!(acts(&plan).is_empty() && plan.steps.iter().any(|step| matches!(step, Step::PatchSelf(_))));
    let record = plan.intent.switchover.unwrap();
    assert_eq!((record.phase, record.target.as_deref()), (Phase::Pending, target));
}

#[rstest]
#[case::the_named_pod(PODS, "db-2", Phase::Running, &["switchover db-2"])]
#[case::the_best_one("leader, follower doubted, follower", "null", Phase::Running, &["switchover db-2"])]
#[case::it_leads_already(PODS, "db-0", Phase::Succeeded, &[])]
#[case::no_member(PODS, "db-7", Phase::Refused, &[])]
#[case::no_voter("leader, follower, learner", "db-2", Phase::Refused, &[])]
#[case::not_ready("leader, follower, follower unready", "db-2", Phase::Refused, &[])]
#[case::from_a_leader_that_is_not_ready("leader unready, follower, follower", "db-2", Phase::Running, &["switchover db-2"])]
#[case::no_leader("follower, follower, follower", "null", Phase::Refused, &[])]
#[case::while_scaling("leader, follower", "db-1", Phase::Refused, &[])]
fn a_recorded_request(#[case] pods: &str, #[case] target: &str, #[case] phase: Phase, #[case] jobs: &[&str]) {
    let plan = with_record(World::new(3, pods), &format!("target: {target}")).plan();
    assert_eq!(acts(&plan), jobs);
    assert_eq!(plan.intent.switchover.unwrap().phase, phase);
}

#[rstest]
#[case::the_target_leads("follower, follower, leader", 1, Phase::Succeeded)]
#[case::another_does("follower, leader, follower", 1, Phase::Failed)]
#[case::it_was_elected_after_the_leader_died("none unready, follower, leader", 1, Phase::Failed)]
#[case::it_is_tried_again(PODS, 2, Phase::Running)]
#[case::but_only_three_times(PODS, 3, Phase::Failed)]
fn after_a_failed_job(#[case] pods: &str, #[case] attempt: i32, #[case] phase: Phase) {
    let world = with_record(World::new(3, pods), "phase: Running, from: db-0, target: db-2");
    let world = world.with_operation(&format!("purpose: Switchover, step: switchover, attempt: {attempt}"));
    assert_eq!(world.with_job(JobState::Failed).plan().intent.switchover.unwrap().phase, phase);
}

#[rstest]
#[case::to_a_node_that_is_not(&[0, 1], &["switchover db-2"])]
#[case::not_if_all_are(&[0, 1, 2], &[])]
#[case::a_follower_needs_none(&[1], &[])]
fn a_leader_leaves_a_cordoned_node(#[case] ordinals: &[usize], #[case] jobs: &[&str]) {
    assert_eq!(acts(&cordoned(World::new(3, PODS), ordinals).plan()), jobs);
}

#[test]
fn a_cordoned_leader_that_stayed_is_left_alone_for_a_while() {
    let world = with_record(cordoned(World::new(3, PODS), &[0]), "cause: Cordon, phase: Failed");
    assert_eq!(acts(&world.plan()), [""; 0]);
}

#[rstest]
#[case::not_ready("leader unready", &["switchover db-1"])]
#[case::but_not_for_a_moment("leader unready lately", &[])]
#[case::nor_if_it_may_be_dead("leader unready doubted", &[])]
#[case::terminating("leader terminating held", &["switchover db-1"])]
#[case::but_not_with_no_hook_to_wait("leader terminating", &[])]
fn a_leader_that_clients_lose_hands_over(#[case] leader: &str, #[case] jobs: &[&str]) {
    let mut world = World::new(3, &format!("{leader}, follower, follower"));
    let deadline = &mut world.observed.members[0].info.deletion_deadline;
    *deadline = deadline.map(|now| now + jiff::SignedDuration::from_secs(30));
    assert_eq!(acts(&world.plan()), jobs);
}
