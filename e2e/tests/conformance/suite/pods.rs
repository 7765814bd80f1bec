//! The life of a pod, and the claims and endpoints that follow it.

use super::support::*;

fn state(pod: &Value) -> &Value {
    &pod["status"]["containerStatuses"][0]["state"]
}

#[tokio::test]
async fn a_ready_pod_has_a_node_an_address_and_its_conditions() {
    let pod = Api::start().await.run(pod("a", json!({}))).await;
    assert!(pod["spec"]["nodeName"].is_string() && state(&pod)["running"]["startedAt"].is_string());
    assert_includes(&pod["status"], json!({ "phase": "Running", "podIPs": [{ "ip": pod["status"]["podIP"] }] }));
    for type_ in ["PodScheduled", "PodReadyToStartContainers", "Initialized", "ContainersReady"] {
        assert!(holds(&pod, type_), "{type_}");
    }
    let container = json!({ "name": "main", "ready": true, "started": true, "restartCount": 0 });
    assert_includes(&pod["status"]["containerStatuses"][0], container);
}

#[tokio::test]
async fn a_pod_that_fits_no_node_says_so() {
    let api = Api::start().await;
    let pod = api.until(&api.create(parked_pod("a")).await, |pod| pod["status"]["conditions"].is_array()).await;
    assert_eq!(conditions(&pod), json!([["PodScheduled", "False", "Unschedulable"]]));
}

#[rstest]
#[case::succeeds(Act::Succeed, "Succeeded", json!({ "exitCode": 0, "reason": "Completed" }))]
#[case::fails(Act::Fail, "Failed", json!({ "exitCode": 3, "reason": "Error" }))]
#[tokio::test]
async fn a_pod_that_is_not_restarted(#[case] act: Act, #[case] phase: &str, #[case] end: Value) {
    let api = Api::start().await;
    let created = api.create(pod("a", with(containing(act.command()), json!({ "restartPolicy": "Never" })))).await;
    let ended = api.until(&created, |pod| pod["status"]["phase"] == phase).await;
    assert_includes(&state(&ended)["terminated"], end);
    api.delete(&ended).await.ok();
    api.get(&ended).await.with_code(404);
}

#[tokio::test]
async fn a_pod_waits_for_the_config_map_of_its_environment() {
    let api = Api::start().await;
    let created = api.create(pod("a", containing(json!({ "envFrom": [{ "configMapRef": { "name": "a" } }] })))).await;
    let stuck = api.until(&created, |pod| state(pod)["waiting"]["reason"] == "CreateContainerConfigError").await;
    assert_eq!(
        [&stuck["status"]["phase"], &state(&stuck)["waiting"]["message"]],
        ["Pending", r#"configmap "a" not found"#]
    );
}

#[tokio::test]
async fn a_grace_period_can_be_shortened_and_not_lengthened() {
    let api = Api::start().await;
    let pod = api
        .run(pod("a", with(containing(Act::IgnoreSigterm.command()), json!({ "terminationGracePeriodSeconds": 60 }))))
        .await;
    for (asked, given) in [(None, 60), (Some(90), 60), (Some(40), 40)] {
        let marked = api.delete_with(&pod, json!({ "gracePeriodSeconds": asked })).await.ok();
        assert_eq!(marked["metadata"]["deletionGracePeriodSeconds"], given);
    }
    api.delete_with(&pod, json!({ "gracePeriodSeconds": 0 })).await.ok();
    api.get(&pod).await.with_code(404);
}

#[tokio::test]
async fn a_pod_that_ignores_sigterm_is_killed() {
    let api = Api::start().await;
    let pod = api.run(pod("a", containing(Act::IgnoreSigterm.command()))).await;
    let mut watch = api.follow("Pod").await;
    api.delete_with(&pod, json!({ "gracePeriodSeconds": 2 })).await.ok();
    let last = loop {
        if let (type_, pod) = watch.next().await.unwrap()
            && type_ == "DELETED"
        {
            break pod;
        }
    };
    assert_eq!((&last["status"]["phase"], &state(&last)["terminated"]["exitCode"]), (&json!("Failed"), &json!(137)));
}

#[tokio::test]
async fn a_deleted_claim_stays_while_a_pod_uses_it() {
    let api = Api::start().await;
    let claim = api.create(claim(json!({}))).await;
    let pod = api
        .run(pod("a", json!({ "volumes": [{ "name": "v", "persistentVolumeClaim": { "claimName": "data" } }] })))
        .await;
    api.delete(&claim).await.ok();
    linger().await;
    assert_includes(&api.read(&claim).await["status"], json!({ "phase": "Bound", "capacity": { "storage": "1Mi" } }));
    api.delete(&pod).await.ok();
    api.until_gone(&claim).await;
}

/// Waits until the Service's endpoints are these: for each pod, its port and whether it is ready and serving.
async fn until_endpoints(api: &Api, expected: Value) {
    let endpoints = async || {
        let mut found = json!({});
        for slice in api.labels("kubernetes.io/service-name=db").all("EndpointSlice").await {
            for endpoint in items(&slice["endpoints"]) {
                let (pod, is) = (endpoint["targetRef"]["name"].as_str().unwrap(), &endpoint["conditions"]);
                found[pod] = json!([slice["ports"][0]["port"], is["ready"], is["serving"]]);
            }
        }
        found
    };
    eventually(endpoints, |found| *found == expected).await;
}

#[tokio::test]
async fn endpoints_follow_labels_named_ports_and_readiness() {
    let api = Api::start().await;
    let web = |port: u16| json!({ "ports": [{ "name": "web", "containerPort": port }] });
    let service = api.create(service(json!({ "ports": [{ "port": 80, "targetPort": "web" }] }))).await;
    let ready = api.create(pod("a", containing(web(1)))).await;
    api.create(pod("b", containing(with(web(2), never_ready())))).await;
    until_endpoints(&api, json!({ "a": [1, true, true], "b": [2, false, false] })).await;
    api.merge(&ready, meta(json!({ "labels": null }))).await.ok();
    api.merge(&service, spec(json!({ "publishNotReadyAddresses": true }))).await.ok();
    until_endpoints(&api, json!({ "b": [2, true, false] })).await;
    api.delete(&service).await.ok();
    until_endpoints(&api, json!({})).await;
}

#[tokio::test]
async fn a_terminating_pod_serves_and_is_not_ready() {
    let api = Api::start().await;
    api.create(service(json!({}))).await;
    let pod = api.run(pod("a", containing(Act::IgnoreSigterm.command()))).await;
    api.delete(&pod).await.ok();
    until_endpoints(&api, json!({ "a": [80, false, true] })).await;
}
