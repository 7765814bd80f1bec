//! What happens to a Job after its result was used.

use super::*;

/// Returns the patch that marks the Job of a finished operation as handled.
fn patch_of_succeeded_job(has_pod: bool) -> Value {
    let world = World::new(3, "leader, follower, follower").with_operation("step: member-join");
    let mut world = world.with_job(JobState::Succeeded { at: NOW }).with_status("membership: {operation: null}");
    world.observed.jobs[0].has_pod = has_pod;
    let patch = |step: &Step| match step {
        Step::Patch(kind, _, patch) if *kind == JOB => Some(patch.clone()),
        _ => None,
    };
    world.plan().steps.iter().find_map(patch).unwrap()
}

#[test]
fn a_job_whose_sidecar_outlives_the_action_is_suspended() {
    assert_eq!(patch_of_succeeded_job(true)["spec"], json!({"suspend": true}));
}

#[test]
fn a_job_whose_pod_has_ended_keeps_its_pod_and_log() {
    assert_eq!(patch_of_succeeded_job(false)["spec"], Value::Null);
}
