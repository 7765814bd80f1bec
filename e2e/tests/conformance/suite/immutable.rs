//! What may change in an object of a built-in kind, and what may not.

use super::support::*;

const IMMUTABLE: &str = "field is immutable";
const SET_SPEC: &str = "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template'";
const POD_SPEC: &str = "pod updates may not change fields other than `spec.containers[*].image`";

fn sealed(object: Value) -> Value {
    with(object, json!({ "immutable": true }))
}

fn suspended_job() -> Value {
    job(json!({ "suspend": true }))
}

/// A claim that no real cluster binds.
fn classless_claim() -> Value {
    claim(json!({ "storageClassName": "" }))
}

fn binding() -> Value {
    with(
        object("RoleBinding", "a"),
        json!({ "roleRef": { "apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "a" } }),
    )
}

#[rstest]
#[case::service_name(stateful_set(idle()), spec(json!({ "serviceName": "x" })), "spec: Forbidden", SET_SPEC)]
#[case::claim_templates(stateful_set(idle()), spec(with_claims()), "spec: Forbidden", SET_SPEC)]
#[case::management_policy(stateful_set(idle()), spec(json!({ "podManagementPolicy": "Parallel" })), "spec: Forbidden", SET_SPEC)]
#[case::deployment_selector(deployment(idle()), spec(json!({ "selector": { "matchExpressions": [{ "key": "app", "operator": "Exists" }] } })), "spec.selector: Invalid", IMMUTABLE)]
#[case::job_template(suspended_job(), spec(running(json!({ "image": "db:2" }))), "spec.template: Invalid", IMMUTABLE)]
#[case::job_completions(suspended_job(), spec(json!({ "completions": 2 })), "spec.completions: Invalid", IMMUTABLE)]
#[case::pod_hostname(parked_pod("a"), spec(json!({ "hostname": "x" })), "spec: Forbidden", POD_SPEC)]
#[case::cluster_ip(service(json!({})), spec(json!({ "clusterIP": "None" })), "spec.clusterIPs[0]: Invalid", "may not change once set")]
#[case::sealed_config_map(sealed(config_map(json!({}))), json!({ "data": { "a": "" } }), "data: Forbidden", IMMUTABLE)]
#[case::seal_of_a_secret(sealed(secret("a")), json!({ "immutable": false }), "immutable: Forbidden", IMMUTABLE)]
#[case::secret_type(secret("a"), json!({ "type": "quorate.dev/odd" }), "type: Invalid", IMMUTABLE)]
#[case::claim_modes(classless_claim(), spec(json!({ "accessModes": ["ReadWriteMany"] })), "spec: Forbidden", "spec is immutable after creation")]
#[case::address_type(slice(json!({ "endpoints": [] })), json!({ "addressType": "IPv6" }), "addressType: Invalid", IMMUTABLE)]
#[case::role_of_a_binding(binding(), json!({ "roleRef": { "name": "b" } }), "roleRef: Invalid", "cannot change roleRef")]
#[tokio::test]
async fn cannot_change(#[case] object: Value, #[case] patch: Value, #[case] cause: &str, #[case] message: &str) {
    let api = Api::start().await;
    api.merge(&api.create(object).await, patch).await.invalid(&[cause], message);
}

#[rstest]
#[case::most_of_a_stateful_set(stateful_set(idle()), spec(json!({ "minReadySeconds": 1, "revisionHistoryLimit": 1, "ordinals": { "start": 1 } })))]
#[case::limits_of_a_job(suspended_job(), spec(json!({ "parallelism": 3, "activeDeadlineSeconds": 600, "backoffLimit": 1 })))]
#[case::placement_of_a_job_not_yet_started(suspended_job(), spec(json!({ "template": { "spec": { "nodeSelector": { "a": "b" } } } })))]
#[case::labels_of_a_sealed_secret(sealed(secret("a")), meta(json!({ "labels": { "a": "b" } })))]
#[case::selector_of_a_service(service(json!({})), spec(json!({ "selector": { "app": "web" } })))]
#[case::selector_of_a_budget(budget(json!({})), spec(json!({ "selector": { "matchLabels": { "app": "web" } } })))]
#[tokio::test]
async fn can_change(#[case] object: Value, #[case] patch: Value) {
    let api = Api::start().await;
    assert_includes(&api.merge(&api.create(object).await, patch.clone()).await.ok(), patch);
}

#[tokio::test]
async fn a_pods_image_can_change() {
    let api = Api::start().await;
    let patch = spec(json!({ "containers": [{ "name": "main", "image": "db:2" }] }));
    let patched = api.strategic(&api.create(parked_pod("a")).await, patch).await.ok();
    assert_eq!(patched["spec"]["containers"][0]["image"], "db:2");
}

#[tokio::test]
async fn a_bound_claim_cannot_shrink() {
    let api = Api::start().await;
    let created = api.create(claim(json!({}))).await;
    // Some storage binds a claim only for a pod.
    api.create(pod("a", json!({ "volumes": [{ "name": "v", "persistentVolumeClaim": { "claimName": "data" } }] })))
        .await;
    api.until(&created, |claim| claim["status"]["phase"] == "Bound").await;
    let reply = api.merge(&created, spec(json!({ "resources": { "requests": { "storage": "1Ki" } } }))).await;
    reply.invalid(&["spec.resources.requests.storage: Forbidden"], "field can not be less than status.capacity");
}
