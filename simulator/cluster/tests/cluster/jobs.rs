//! The Job controller.

use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::json;

use crate::{puppet::Puppet, support::*};

#[rstest]
#[case::restarts_in_place("OnFailure", vec![1, 0], "Complete", 2, 1)]
#[case::replaces_the_pod("Never", vec![1, 1, 0], "Complete", 3, 3)]
#[case::too_many_restarts("OnFailure", vec![1; 9], "Failed", 3, 0)]
#[case::too_many_pods("Never", vec![1; 9], "Failed", 3, 3)]
#[tokio::test(start_paused = true)]
async fn failures_are_retried_up_to_the_limit(
    #[case] restart_policy: &str,
    #[case] exits: Vec<i32>,
    #[case] outcome: &str,
    #[case] starts: usize,
    #[case] pods_left: usize,
) {
    let cluster = Cluster::start();
    let puppet = Puppet { exits, ..Default::default() }.install(&cluster);
    create(&cluster, job(restart_policy, json!({ "backoffLimit": 2 }))).await;
    wait(10).await;
    assert_eq!(puppet.lock().starts.len(), 1);
    settle(&cluster).await;
    assert_eq!(condition(&get(&cluster, "job", "work").await, outcome)["status"], "True");
    assert_eq!(objects(&cluster, "po").names().await.len(), pods_left);
    assert_eq!(puppet.lock().starts.len(), starts);
}

#[tokio::test(start_paused = true)]
async fn a_job_past_its_deadline_fails_once_its_pod_has_gone() {
    let cluster = Cluster::start();
    Puppet { ignores_sigterm: true, ..Default::default() }.install(&cluster);
    create(&cluster, job("OnFailure", json!({ "activeDeadlineSeconds": 60 }))).await;
    settle(&cluster).await;
    let job = get(&cluster, "job", "work").await;
    assert_eq!(condition(&job, "FailureTarget")["lastTransitionTime"], "2025-01-01T00:01:00Z");
    let failed = condition(&job, "Failed");
    assert_eq!([&failed["reason"], &failed["lastTransitionTime"]], ["DeadlineExceeded", "2025-01-01T00:01:30Z"]);
}

#[tokio::test(start_paused = true)]
async fn a_suspended_job_waits_and_a_finished_one_expires() {
    let cluster = Cluster::start();
    create(&cluster, job("Never", json!({ "suspend": true, "ttlSecondsAfterFinished": 30 }))).await;
    settle(&cluster).await;
    assert_eq!(comings_and_goings(&cluster, 0).len(), 0);
    merge(&cluster, "job", "work", json!({ "spec": { "suspend": false } })).await;
    settle(&cluster).await;
    assert_eq!(comings_and_goings(&cluster, 0).len(), 2);
    assert_eq!(objects(&cluster, "job").names().await, [""; 0]);
}
