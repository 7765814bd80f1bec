use rstest::rstest;

use super::*;

const BUDGETS: &str = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";

impl Server {
    async fn add_pod(&self, name: &str, phase: &str, ready: &str) {
        self.create(PODS, pod(name)).await;
        let status = json!({ "phase": phase, "conditions": [{ "type": "Ready", "status": ready }] });
        self.set_status(&format!("{PODS}/{name}"), status).await;
    }

    /// A budget that needs two pods.
    async fn add_budget(&self, name: &str, policy: &str, healthy: i32) {
        let spec = json!({ "minAvailable": 2, "selector": {}, "unhealthyPodEvictionPolicy": policy });
        self.create(BUDGETS, json!({ "metadata": { "name": name }, "spec": spec })).await;
        let status = json!({
            "observedGeneration": 1,
            "expectedPods": 3,
            "desiredHealthy": 2,
            "currentHealthy": healthy,
            "disruptionsAllowed": (healthy - 2).max(0),
        });
        self.set_status(&format!("{BUDGETS}/{name}"), status).await;
    }

    /// The reply's code, and whether the pod is then being deleted.
    async fn evict(&self, name: &str, options: Value) -> (u16, bool) {
        let eviction = json!({ "metadata": { "name": name }, "deleteOptions": options });
        let (code, _) = self.send("POST", &format!("{PODS}/{name}/eviction"), JSON, eviction).await;
        let (found, pod) = self.send("GET", &format!("{PODS}/{name}"), JSON, "").await;
        (code, found == 404 || pod["metadata"]["deletionTimestamp"].is_string())
    }
}

#[rstest]
#[case::room_to_spare("Running", "True", "IfHealthyBudget", 3, 201)]
#[case::no_room("Running", "True", "AlwaysAllow", 2, 429)]
#[case::unready_beside_enough("Running", "False", "IfHealthyBudget", 2, 201)]
#[case::unready_beside_too_few("Running", "False", "IfHealthyBudget", 1, 429)]
#[case::unready_and_always_allowed("Running", "False", "AlwaysAllow", 1, 201)]
#[case::pending("Pending", "False", "IfHealthyBudget", 1, 201)]
#[case::finished("Succeeded", "False", "IfHealthyBudget", 1, 201)]
#[tokio::test(start_paused = true)]
async fn the_budget_decides(
    #[case] phase: &str,
    #[case] ready: &str,
    #[case] policy: &str,
    #[case] healthy: i32,
    #[case] code: u16,
) {
    let server = Server::start();
    server.add_pod("a", phase, ready).await;
    server.add_budget("web", policy, healthy).await;
    assert_eq!(server.evict("a", json!({ "dryRun": ["All"] })).await, (code, false));
    assert_eq!(server.evict("a", Value::Null).await, (code, code == 201));
}

#[tokio::test(start_paused = true)]
async fn an_eviction_spends_the_budget() {
    let server = Server::start();
    server.add_pod("a", "Running", "True").await;
    server.add_pod("b", "Running", "True").await;
    server.add_budget("web", "IfHealthyBudget", 3).await;
    assert_eq!(server.evict("a", Value::Null).await, (201, true));
    assert!(server.get(&format!("{BUDGETS}/web")).await["status"]["disruptedPods"]["a"].is_string());
    assert_eq!(server.evict("b", Value::Null).await, (429, false));
    assert_eq!(server.evict("a", Value::Null).await, (201, true));
}

#[tokio::test(start_paused = true)]
async fn preconditions_and_rival_budgets_refuse_it() {
    let server = Server::start();
    server.add_pod("a", "Running", "True").await;
    assert_eq!(server.evict("a", json!({ "preconditions": { "uid": "x" } })).await, (409, false));
    let version = server.get(&format!("{PODS}/a")).await["metadata"]["resourceVersion"].clone();
    assert_eq!(server.evict("a", json!({ "preconditions": { "resourceVersion": version } })).await, (201, true));

    server.add_pod("b", "Running", "True").await;
    server.add_budget("one", "IfHealthyBudget", 3).await;
    server.add_budget("two", "IfHealthyBudget", 3).await;
    assert_eq!(server.evict("b", Value::Null).await, (500, false));
}
