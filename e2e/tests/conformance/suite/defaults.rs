//! What the server fills in, leaves out and respells.

use super::support::*;

async fn created(object: Value) -> Value {
    Api::rehearse().await.create(object).await
}

/// A container as the server stores it in a template.
async fn stored_container(container: Value) -> Value {
    created(deployment(running(container))).await["spec"]["template"]["spec"]["containers"][0].take()
}

fn default_pod_spec() -> Value {
    let container = json!({
        "imagePullPolicy": "IfNotPresent",
        "resources": {},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
    });
    let rest = json!({
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "terminationGracePeriodSeconds": 30,
    });
    with(containing(container), rest)
}

#[tokio::test]
async fn of_a_stateful_set() {
    let created = created(stateful_set(with_claims())).await;
    let expected = stateful_set(json!({
        "persistentVolumeClaimRetentionPolicy": { "whenDeleted": "Retain", "whenScaled": "Retain" },
        "podManagementPolicy": "OrderedReady",
        "replicas": 1,
        "revisionHistoryLimit": 10,
        "template": { "spec": default_pod_spec() },
        "updateStrategy": { "type": "RollingUpdate", "rollingUpdate": { "partition": 0 } },
        "volumeClaimTemplates": [with(claim(json!({ "volumeMode": "Filesystem" })), json!({ "status": { "phase": "Pending" } }))],
    }));
    assert_eq!(created["spec"], expected["spec"]);
    assert_eq!(created["status"], json!({ "availableReplicas": 0, "replicas": 0 }));
}

#[tokio::test]
async fn of_a_deployment() {
    let created = created(deployment(json!({}))).await;
    let expected = deployment(json!({
        "progressDeadlineSeconds": 600,
        "replicas": 1,
        "revisionHistoryLimit": 10,
        "strategy": { "type": "RollingUpdate", "rollingUpdate": { "maxSurge": "25%", "maxUnavailable": "25%" } },
        "template": { "spec": default_pod_spec() },
    }));
    assert_eq!([&created["spec"], &created["status"]], [&expected["spec"], &json!({})]);
}

#[tokio::test]
async fn of_a_job() {
    let created = created(job(json!({}))).await;
    let uid = uid(&created);
    let labels = json!({
        "batch.kubernetes.io/controller-uid": uid,
        "batch.kubernetes.io/job-name": "work",
        "controller-uid": uid,
        "job-name": "work",
    });
    assert_eq!([&created["metadata"]["labels"], &created["spec"]["template"]["metadata"]["labels"]], [&labels; 2]);
    let expected = json!({
        "backoffLimit": 6,
        "completionMode": "NonIndexed",
        "completions": 1,
        "manualSelector": false,
        "parallelism": 1,
        "podReplacementPolicy": "TerminatingOrFailed",
        "selector": { "matchLabels": { "batch.kubernetes.io/controller-uid": uid } },
        "suspend": false,
    });
    assert_eq!(without(&created["spec"], &["template"]), expected);
}

#[tokio::test]
async fn a_job_with_a_parallelism_gets_no_completions() {
    assert_includes(&created(job(json!({ "parallelism": 2 }))).await, spec(json!({ "completions": null })));
}

/// What admission plugins add to a real pod is left aside: a token volume, tolerations and a priority.
#[tokio::test]
async fn of_a_pod() {
    let no_token = json!({ "automountServiceAccountToken": false });
    let created = created(pod("a", no_token.clone())).await;
    let own = json!({ "enableServiceLinks": true, "serviceAccount": "default", "serviceAccountName": "default" });
    let stored = without(&created["spec"], &["tolerations", "priority", "preemptionPolicy"]);
    assert_eq!(stored, with(with(default_pod_spec(), no_token), own));
    assert_eq!(created["status"], json!({ "phase": "Pending", "qosClass": "BestEffort" }));
}

#[rstest]
#[case::guaranteed(json!({ "cpu": "1", "memory": "1Gi" }), "Guaranteed")]
#[case::burstable(json!({ "memory": "1Gi" }), "Burstable")]
#[tokio::test]
async fn a_pod_requests_its_limits(#[case] limits: Value, #[case] class: &str) {
    let created = created(pod("a", containing(json!({ "resources": { "limits": limits } })))).await;
    assert_eq!(created["spec"]["containers"][0]["resources"]["requests"], limits);
    assert_eq!(created["status"]["qosClass"], class);
}

#[tokio::test]
async fn of_probes_ports_and_field_references() {
    let from = |field: Value| json!([{ "name": "A", "valueFrom": { "fieldRef": with(field, json!({ "fieldPath": "metadata.name" })) } }]);
    let sent = json!({ "env": from(json!({})), "ports": [{ "containerPort": 1 }], "readinessProbe": { "httpGet": { "port": 1 } } });
    let expected = json!({
        "env": from(json!({ "apiVersion": "v1" })),
        "ports": [{ "containerPort": 1, "protocol": "TCP" }],
        "readinessProbe": {
            "httpGet": { "path": "/", "port": 1, "scheme": "HTTP" },
            "failureThreshold": 3, "periodSeconds": 10, "successThreshold": 1, "timeoutSeconds": 1,
        },
    });
    assert_includes(&stored_container(sent).await, expected);
}

#[tokio::test]
async fn of_volumes() {
    let volumes = json!([
        { "name": "a" },
        { "name": "b", "configMap": { "name": "b" } },
        { "name": "c", "secret": { "secretName": "c" } },
        { "name": "d", "projected": { "sources": [{ "serviceAccountToken": { "path": "token" } }] } },
        { "name": "e", "hostPath": { "path": "/e" } },
    ]);
    let token = json!({ "serviceAccountToken": { "path": "token", "expirationSeconds": 3600 } });
    let expected = json!([
        { "name": "a", "emptyDir": {} },
        { "name": "b", "configMap": { "name": "b", "defaultMode": 420 } },
        { "name": "c", "secret": { "secretName": "c", "defaultMode": 420 } },
        { "name": "d", "projected": { "sources": [token], "defaultMode": 420 } },
        { "name": "e", "hostPath": { "path": "/e", "type": "" } },
    ]);
    let created = created(deployment(json!({ "template": { "spec": { "volumes": volumes } } }))).await;
    assert_eq!(created["spec"]["template"]["spec"]["volumes"], expected);
}

#[rstest]
#[case::no_tag("registry:5000/db", "Always")]
#[case::latest("db:latest", "Always")]
#[case::digest(&format!("db@sha256:{}", "0".repeat(64)), "IfNotPresent")]
#[tokio::test]
async fn the_pull_policy_follows_the_tag(#[case] image: &str, #[case] policy: &str) {
    assert_eq!(stored_container(json!({ "image": image })).await["imagePullPolicy"], policy);
}

#[tokio::test]
async fn zero_values_are_left_out_unless_the_field_tells_them_from_absence() {
    let context = json!({ "runAsUser": 0, "privileged": false });
    let sent = json!({ "env": [{ "name": "A", "value": "" }], "args": [], "tty": false, "securityContext": context });
    let expected = json!({ "env": [{ "name": "A" }], "args": null, "tty": null, "securityContext": context });
    assert_includes(&stored_container(sent).await, expected);
}

#[rstest]
#[case::fraction("cpu", json!("0.5"), "500m")]
#[case::number("cpu", json!(1.5), "1500m")]
#[case::whole_millis("cpu", json!("2000m"), "2")]
#[case::rounded_up_to_a_milli("cpu", json!("0.0001"), "1m")]
#[case::larger_binary_unit("memory", json!("1024Mi"), "1Gi")]
#[case::binary_fraction("memory", json!("1.5Gi"), "1536Mi")]
#[case::larger_decimal_unit("memory", json!("1000M"), "1G")]
#[case::plain_bytes("memory", json!("1048576"), "1048576")]
#[case::exponent("memory", json!("12e6"), "12e6")]
#[tokio::test]
async fn quantities_are_respelled(#[case] resource: &str, #[case] sent: Value, #[case] stored: &str) {
    let container = stored_container(json!({ "resources": { "limits": { resource: sent } } })).await;
    assert_eq!(container["resources"], json!({ "limits": { resource: stored } }));
}

#[tokio::test]
async fn a_malformed_quantity_is_a_bad_request() {
    let sent = pod("a", containing(json!({ "resources": { "limits": { "memory": "1GB" } } })));
    Api::rehearse().await.post(sent).await.refused(400, "BadRequest", "quantities must match the regular expression");
}

fn default_service_spec(address: &Value) -> Value {
    let filled = json!({
        "clusterIP": address,
        "clusterIPs": [address],
        "internalTrafficPolicy": "Cluster",
        "ipFamilies": ["IPv4"],
        "ipFamilyPolicy": "SingleStack",
        "ports": [{ "port": 80, "protocol": "TCP", "targetPort": 80 }],
        "sessionAffinity": "None",
        "type": "ClusterIP",
    });
    service(filled)["spec"].take()
}

#[tokio::test]
async fn of_a_service() {
    let created = Api::start().await.create(service(json!({}))).await;
    let address = &created["spec"]["clusterIP"];
    assert!(address.as_str().unwrap().starts_with("10.96."), "{address}");
    assert_eq!(
        [&created["spec"], &created["status"]],
        [&default_service_spec(address), &json!({ "loadBalancer": {} })]
    );
}

#[tokio::test]
async fn of_a_headless_service() {
    assert_eq!(created(service(json!({ "clusterIP": "None" }))).await["spec"], default_service_spec(&json!("None")));
}

#[tokio::test]
async fn of_an_external_name() {
    let sent = json!({ "type": "ExternalName", "externalName": "example.com" });
    let expected = with(sent.clone(), json!({ "sessionAffinity": "None" }));
    assert_eq!(created(with(object("Service", "db"), spec(sent))).await["spec"], expected);
}

#[tokio::test]
async fn of_a_load_balancer_with_affinity() {
    let created =
        Api::start().await.create(service(json!({ "type": "LoadBalancer", "sessionAffinity": "ClientIP" }))).await;
    let expected = json!({
        "allocateLoadBalancerNodePorts": true,
        "externalTrafficPolicy": "Cluster",
        "sessionAffinityConfig": { "clientIP": { "timeoutSeconds": 10800 } },
    });
    assert_includes(&created["spec"], expected);
    assert!((30000..=32767).contains(&created["spec"]["ports"][0]["nodePort"].as_u64().unwrap()));
}

#[tokio::test]
async fn a_service_that_becomes_internal_keeps_its_address_and_loses_its_node_port() {
    let api = Api::start().await;
    let created = api.create(service(json!({ "type": "NodePort" }))).await;
    let internal = api.merge(&created, spec(json!({ "type": "ClusterIP" }))).await.ok();
    assert_eq!(internal["spec"], default_service_spec(&created["spec"]["clusterIP"]));
}

#[tokio::test]
async fn a_secrets_string_data_overrides_its_data() {
    let sent = json!({ "data": { "a": "b2xk", "b": "b2xk" }, "stringData": { "a": "new" } });
    let expected = json!({ "type": "Opaque", "data": { "a": "bmV3", "b": "b2xk" }, "stringData": null });
    assert_includes(&created(with(secret("a"), sent)).await, expected);
}

#[tokio::test]
async fn a_config_map_keeps_an_empty_value_and_not_an_empty_map() {
    let created =
        created(with(config_map(json!({ "a": "" })), json!({ "binaryData": {}, "metadata": { "labels": {} } }))).await;
    assert_includes(&created, json!({ "data": { "a": "" }, "binaryData": null, "metadata": { "labels": null } }));
}

#[tokio::test]
async fn of_a_claim() {
    let created = created(claim(json!({ "storageClassName": "" }))).await;
    assert_eq!(created["spec"], claim(json!({ "storageClassName": "", "volumeMode": "Filesystem" }))["spec"]);
    assert_eq!(created["status"], json!({ "phase": "Pending" }));
    assert_eq!(created["metadata"]["finalizers"], json!(["kubernetes.io/pvc-protection"]));
}

#[tokio::test]
async fn of_an_endpoint_slice() {
    let created = created(slice(json!({}))).await;
    assert_eq!(created["ports"], json!([{ "name": "", "port": 80, "protocol": "TCP" }]));
    assert_eq!(created["endpoints"], json!([{ "addresses": ["10.1.0.1"], "conditions": {} }]));
}

#[tokio::test]
async fn of_a_budget() {
    let sent = budget(json!({ "maxUnavailable": 0 }));
    let status = json!({ "currentHealthy": 0, "desiredHealthy": 0, "disruptionsAllowed": 0, "expectedPods": 0 });
    let created = created(sent.clone()).await;
    assert_eq!([&created["spec"], &created["status"]], [&sent["spec"], &status]);
}

#[tokio::test]
async fn a_lease_keeps_its_zeros_and_microseconds() {
    let sent =
        lease(json!({ "holderIdentity": "", "leaseTransitions": 0, "renewTime": "2025-01-01T00:00:00.120000Z" }));
    assert_eq!(created(sent.clone()).await["spec"], sent["spec"]);
}

#[tokio::test]
async fn a_service_account_gets_no_secret() {
    let sent = with(object("ServiceAccount", "a"), json!({ "automountServiceAccountToken": false }));
    assert_eq!(without(&created(sent.clone()).await, &["metadata"]), without(&sent, &["metadata"]));
}

#[tokio::test]
async fn of_a_namespace() {
    let expected = json!({
        "metadata": { "labels": { "kubernetes.io/metadata.name": "rehearsed" } },
        "spec": { "finalizers": ["kubernetes"] },
        "status": { "phase": "Active" },
    });
    assert_includes(&created(object("Namespace", "rehearsed")).await, expected);
}
