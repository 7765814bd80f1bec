//! What the Job controller does, and in which order.

use super::support::*;

async fn ended(api: &Api, job: &Value) -> Value {
    api.until(job, |job| holds(job, "Complete") || holds(job, "Failed")).await
}

async fn phases(api: &Api) -> Vec<Value> {
    api.all("Pod").await.iter().map(|pod| pod["status"]["phase"].clone()).collect()
}

fn failed_for(reason: &str) -> Value {
    json!([["FailureTarget", "True", reason], ["Failed", "True", reason]])
}

#[tokio::test]
async fn completions_run_one_after_another_and_their_pods_stay() {
    let api = Api::start().await;
    let mut pods = api.follow("Pod").await;
    let job = api.create(job(json!({ "completions": 2 }))).await;
    pods.expect_steps_of(|_| "pod", &["ready"], &["made pod", "done pod", "made pod", "done pod"]).await;
    let done = ended(&api, &job).await;
    let reason = "CompletionsReached";
    assert_eq!(conditions(&done), json!([["SuccessCriteriaMet", "True", reason], ["Complete", "True", reason]]));
    assert_includes(
        &done["status"],
        json!({ "succeeded": 2, "active": null, "failed": null, "ready": 0, "terminating": 0 }),
    );
    assert!(done["status"]["startTime"].is_string() && done["status"]["completionTime"].is_string());
    assert_eq!(phases(&api).await, ["Succeeded"; 2]);
    assert_eq!(api.fields("status.successful=2").names("Job").await, ["work"]);
}

#[tokio::test]
async fn no_more_pods_run_than_completions_remain() {
    let api = Api::start().await;
    let job = api.create(job(with(json!({ "completions": 2, "parallelism": 3 }), running(json!({}))))).await;
    api.until(&job, |job| includes(&job["status"], &json!({ "active": 2, "ready": 2 }))).await;
    assert_eq!(phases(&api).await, ["Running"; 2]);
    assert_eq!(api.all("Pod").await[0]["metadata"]["ownerReferences"], controlled_by(&job));
}

#[tokio::test]
async fn a_failed_pod_is_replaced_up_to_the_limit() {
    let api = Api::start().await;
    let job = api.create(job(with(json!({ "backoffLimit": 1 }), running(Act::Fail.command())))).await;
    let failed = ended(&api, &job).await;
    assert_eq!(conditions(&failed), failed_for("BackoffLimitExceeded"));
    assert_includes(&failed["status"], json!({ "failed": 2, "succeeded": null, "completionTime": null }));
    assert_eq!(phases(&api).await, ["Failed"; 2]);
}

#[tokio::test]
async fn restarts_in_place_count_against_the_limit_and_the_pod_is_then_deleted() {
    let api = Api::start().await;
    let in_place = json!({ "backoffLimit": 1, "template": { "spec": { "restartPolicy": "OnFailure" } } });
    let failed = ended(&api, &api.create(job(with(in_place, running(Act::Fail.command())))).await).await;
    assert_eq!((conditions(&failed), &failed["status"]["failed"]), (failed_for("BackoffLimitExceeded"), &json!(1)));
    eventually(async || api.names("Pod").await, Vec::is_empty).await;
}

#[tokio::test]
async fn a_job_past_its_deadline_stops_its_pod_and_fails() {
    let api = Api::start().await;
    let job = api.create(job(running(json!({})))).await;
    api.until(&job, |job| job["status"]["ready"] == 1).await;
    api.merge(&job, spec(json!({ "activeDeadlineSeconds": 1 }))).await.ok();
    let failed = ended(&api, &job).await;
    assert_eq!((conditions(&failed), &failed["status"]["failed"]), (failed_for("DeadlineExceeded"), &json!(1)));
    assert!(!phases(&api).await.contains(&json!("Running")));
}

#[tokio::test]
async fn a_suspended_job_waits_and_a_finished_one_expires() {
    let api = Api::start().await;
    let job = api.create(job(json!({ "suspend": true, "ttlSecondsAfterFinished": 0 }))).await;
    let suspended = api.until(&job, |job| holds(job, "Suspended")).await;
    assert_eq!(conditions(&suspended), json!([["Suspended", "True", "JobSuspended"]]));
    assert_eq!((&suspended["status"]["startTime"], phases(&api).await), (&Value::Null, Vec::new()));
    let mut pods = api.follow("Pod").await;
    api.merge(&job, spec(json!({ "suspend": false }))).await.ok();
    pods.expect_steps_of(|_| "pod", &["ready", "stopping"], &["made pod", "done pod", "gone pod"]).await;
    api.until_gone(&job).await;
}

#[tokio::test]
async fn a_deleted_job_leaves_its_pods_behind_by_default() {
    let api = Api::start().await;
    let job = ended(&api, &api.create(job(json!({}))).await).await;
    assert_eq!(api.delete(&job).await.ok()["metadata"]["finalizers"], json!(["orphan"]));
    api.until_gone(&job).await;
    assert_includes(&api.all("Pod").await[0], meta(json!({ "ownerReferences": null, "deletionTimestamp": null })));
}
