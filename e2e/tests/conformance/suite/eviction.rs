//! Evicting pods, and the PodDisruptionBudgets that say when it may be done.

use super::support::*;

const VIOLATION: &str = "Cannot evict pod as it would violate the pod's disruption budget.";

async fn evict(api: &Api, pod: &Value) -> Reply {
    api.evict(pod, json!({})).await
}

/// A budget's status: its expected, current and desired pods, and the disruptions that it allows.
fn counts([expected, current, desired, allowed]: [u32; 4]) -> Value {
    json!({ "expectedPods": expected, "currentHealthy": current, "desiredHealthy": desired, "disruptionsAllowed": allowed })
}

#[tokio::test]
async fn a_pod_with_no_budget_is_marked_and_deleted() {
    let api = Api::start().await;
    let pod = api.run(held(pod("a", json!({})))).await;
    assert_includes(
        &evict(&api, &pod).await.with_code(201),
        json!({ "kind": "Status", "status": "Success", "code": 201 }),
    );
    let evicted = api.read(&pod).await;
    assert!(is_terminating(&evicted));
    assert_includes(
        condition(&evicted, "DisruptionTarget"),
        json!({ "status": "True", "reason": "EvictionByEvictionAPI" }),
    );
    api.merge(&pod, meta(json!({ "finalizers": null }))).await.ok();
}

#[tokio::test]
async fn an_absent_pod_cannot_be_evicted() {
    evict(&Api::rehearse().await, &parked_pod("a")).await.refused(404, "NotFound", r#"pods "a" not found"#);
}

#[tokio::test]
async fn an_eviction_heeds_preconditions_and_dry_run() {
    let api = Api::start().await;
    let pod = api.create(parked_pod("a")).await;
    api.evict(&pod, json!({ "preconditions": { "uid": "other" } })).await.refused(409, "Conflict", "UID");
    api.evict(&pod, json!({ "dryRun": ["All"] })).await.with_code(201);
    assert!(!is_terminating(&api.read(&pod).await));
}

#[tokio::test]
async fn a_budget_lets_pods_go_until_it_is_spent() {
    let api = Api::start().await;
    let (a, b) = tokio::join!(api.run(pod("a", json!({}))), api.run(pod("b", json!({}))));
    let budget = api.create(budget(json!({ "minAvailable": 1 }))).await;
    let open = api.until_status(&budget, counts([2, 2, 1, 1])).await;
    assert_eq!(conditions(&open), json!([["DisruptionAllowed", "True", "SufficientPods"]]));
    evict(&api, &a).await.with_code(201);
    evict(&api, &b).await.refused(429, "TooManyRequests", VIOLATION);

    let spent = api.until_status(&budget, counts([1, 1, 1, 0])).await;
    assert_eq!(conditions(&spent), json!([["DisruptionAllowed", "False", "InsufficientPods"]]));
    assert_eq!(spent["status"]["disruptedPods"], Value::Null);
    let details = evict(&api, &b).await.refused(429, "TooManyRequests", VIOLATION);
    let message = "The disruption budget db needs 1 healthy pods and has 1 currently";
    assert_eq!(details["causes"], json!([{ "reason": "DisruptionBudget", "message": message }]));
    assert!(is_terminating(&api.delete(&b).await.ok()));
}

#[tokio::test]
async fn a_share_is_of_the_controllers_scale_and_rounds_up() {
    let api = Api::start().await;
    // Only the first pod is made, since it never becomes ready.
    api.create(stateful_set(with(json!({ "replicas": 5 }), running(never_ready())))).await;
    let budget = api.create(budget(json!({ "minAvailable": "50%" }))).await;
    api.until_status(&budget, counts([5, 0, 3, 0])).await;
    for (most, desired) in [(json!("30%"), 3), (json!(1), 4), (json!(9), 0)] {
        api.merge(&budget, spec(json!({ "minAvailable": null, "maxUnavailable": most }))).await.ok();
        api.until_status(&budget, counts([5, 0, desired, 0])).await;
    }
}

#[tokio::test]
async fn a_budget_opens_again_when_the_evicted_pod_is_replaced() {
    let api = Api::start().await;
    api.create(deployment(json!({}))).await;
    let budget = api.create(budget(json!({ "maxUnavailable": 1 }))).await;
    api.until_status(&budget, counts([1, 1, 0, 1])).await;
    let first = api.all("Pod").await.remove(0);
    evict(&api, &first).await.with_code(201);
    api.until_gone(&first).await;
    api.until_status(&budget, counts([1, 1, 0, 1])).await;
}

#[tokio::test]
async fn max_unavailable_allows_nothing_for_pods_without_a_controller() {
    let api = Api::start().await;
    api.run(pod("a", json!({}))).await;
    api.until_status(&api.create(budget(json!({ "maxUnavailable": 1 }))).await, counts([0, 1, 0, 0])).await;
}

#[tokio::test]
async fn a_share_cannot_be_worked_out_for_pods_whose_controller_has_no_scale() {
    let api = Api::start().await;
    api.create(job(
        json!({ "template": { "metadata": { "labels": { "app": "db" } }, "spec": parked_pod("")["spec"] } }),
    ))
    .await;
    let budget = api.create(budget(json!({ "maxUnavailable": 1 }))).await;
    api.until(&budget, |budget| conditions(budget) == json!([["DisruptionAllowed", "False", "SyncFailed"]])).await;
}

#[tokio::test]
async fn an_empty_selector_covers_every_pod_and_an_absent_one_none() {
    let api = Api::start().await;
    api.create(parked_pod("a")).await;
    let all = api.create(budget(json!({ "minAvailable": 1, "selector": { "matchLabels": null } }))).await;
    let none = api.create(named(budget(json!({ "minAvailable": 1, "selector": null })), "none")).await;
    api.until_status(&all, counts([1, 0, 1, 0])).await;
    api.until_status(&none, counts([0, 0, 1, 0])).await;
}

#[tokio::test]
async fn a_pending_pod_goes_whatever_the_budget() {
    let api = Api::start().await;
    let pod = api.create(parked_pod("a")).await;
    api.until_status(&api.create(budget(json!({ "minAvailable": 1 }))).await, counts([1, 0, 1, 0])).await;
    evict(&api, &pod).await.with_code(201);
    api.get(&pod).await.with_code(404);
}

#[tokio::test]
async fn an_unready_pod_of_an_unmet_budget_goes_only_if_the_policy_allows() {
    let api = Api::start().await;
    let pod = api.create(pod("a", containing(never_ready()))).await;
    api.until(&pod, |pod| pod["status"]["phase"] == "Running").await;
    let budget = api.create(budget(json!({ "minAvailable": 1 }))).await;
    api.until_status(&budget, counts([1, 0, 1, 0])).await;
    evict(&api, &pod).await.refused(429, "TooManyRequests", VIOLATION);
    api.merge(&budget, spec(json!({ "unhealthyPodEvictionPolicy": "AlwaysAllow" }))).await.ok();
    evict(&api, &pod).await.with_code(201);
}

#[tokio::test]
async fn a_pod_under_two_budgets_cannot_be_evicted() {
    let api = Api::start().await;
    let pod = api.run(pod("a", json!({}))).await;
    for name in ["one", "two"] {
        api.create(named(budget(json!({ "minAvailable": 0 })), name)).await;
    }
    evict(&api, &pod).await.refused(500, "", "more than one PodDisruptionBudget");
}
