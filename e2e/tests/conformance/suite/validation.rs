//! Objects of the built-in kinds that the server refuses to create. A case gives every cause, and a part of the message.

use super::support::*;

async fn refuse(object: Value, causes: &[&str], message: &str) {
    Api::rehearse().await.post(object).await.invalid(causes, message);
}

#[tokio::test]
async fn a_refusal_names_the_object_and_lists_every_fault() {
    let reply = Api::rehearse().await.post(stateful_set(json!({ "replicas": -1, "minReadySeconds": -2 }))).await;
    let message = r#"StatefulSet.apps "db" is invalid: [spec.replicas: Invalid value: -1: must be greater than or equal to 0, spec.minReadySeconds: Invalid value: -2: must be greater than or equal to 0]"#;
    let details = reply.refused(422, "Invalid", message);
    assert_includes(&details, json!({ "name": "db", "group": "apps", "kind": "StatefulSet" }));
    let first = "Invalid value: -1: must be greater than or equal to 0";
    assert_eq!(
        details["causes"][0],
        json!({ "reason": "FieldValueInvalid", "field": "spec.replicas", "message": first })
    );
}

#[rstest]
#[case::upper_case(secret("A"), "a lowercase RFC 1123 subdomain")]
#[case::too_long(secret(&"a".repeat(254)), "must be no more than 253")]
#[case::service_with_a_digit_first(named(service(json!({})), "1db"), "a DNS-1035 label")]
#[case::long_service(named(service(json!({})), &"a".repeat(64)), "must be no more than 63")]
#[case::stateful_set_with_a_dot(named(stateful_set(json!({})), "a.b"), "must not contain dots")]
#[case::namespace_with_a_dot(object("Namespace", "a.b"), "must not contain dots")]
#[case::service_account(object("ServiceAccount", "a_b"), "a lowercase RFC 1123 subdomain")]
#[case::lease(named(lease(json!({})), "a:b"), "a lowercase RFC 1123 subdomain")]
#[tokio::test]
async fn of_a_name(#[case] object: Value, #[case] message: &str) {
    refuse(object, &["metadata.name: Invalid"], message).await;
}

#[tokio::test]
async fn names_and_labels_at_their_limits_are_accepted() {
    let api = Api::rehearse().await;
    let labels = json!({ format!("quorate.dev/{}", "K".repeat(63)): "V".repeat(63), "a_b.c": "" });
    api.create(labelled(secret(&format!("{}.b", "a".repeat(251))), labels)).await;
    api.create(named(job(json!({})), &"a".repeat(63))).await;
    api.create(object("Role", "system:Odd_name")).await;
}

#[tokio::test]
async fn only_some_kinds_demand_a_domain_in_a_finalizer() {
    let api = Api::rehearse().await.with_widgets().await;
    let bare = async |object: Value| api.post(with(object, meta(json!({ "finalizers": ["hold"] })))).await;
    for object in [deployment(json!({})), job(json!({})), slice(json!({})), object("Role", "a")] {
        bare(object).await.invalid(&["metadata.finalizers[0]: Invalid"], "nor is it fully qualified");
    }
    for object in [lease(json!({})), budget(json!({})), widget(json!({}))] {
        bare(object).await.with_code(201);
    }
}

fn owner(name: &str) -> Value {
    json!({ "apiVersion": "v1", "kind": "Secret", "name": name, "uid": name, "controller": true })
}

#[rstest]
#[case::no_name(json!({ "name": null }), &["metadata.name: Required"], "name or generateName is required")]
#[case::generate_name(json!({ "name": null, "generateName": "A-" }), &["metadata.name: Invalid"], "RFC 1123")]
#[case::label_key(json!({ "labels": { "a/b/c": "" } }), &["metadata.labels: Invalid"], r#"Invalid value: "a/b/c""#)]
#[case::label_value(json!({ "labels": { "a": "-" } }), &["metadata.labels: Invalid"], "a valid label must be an empty string or")]
#[case::long_label_value(json!({ "labels": { "a": "v".repeat(64) } }), &["metadata.labels: Invalid"], "must be no more than 63")]
#[case::annotation_key(json!({ "annotations": { "a b": "" } }), &["metadata.annotations: Invalid"], "name part must consist of")]
#[case::large_annotations(json!({ "annotations": { "a": "v".repeat(256 << 10) } }), &["metadata.annotations: TooLong"], "262144 bytes")]
#[case::bare_finalizer(json!({ "finalizers": ["hold"] }), &["metadata.finalizers[0]: Invalid"], "neither a standard finalizer name nor is it fully qualified")]
#[case::opposed_finalizers(json!({ "finalizers": ["orphan", "foregroundDeletion"] }), &["metadata.finalizers: Invalid"], "cannot be both set")]
#[case::owner_without_a_uid(json!({ "ownerReferences": [with(owner("a"), json!({ "uid": "" }))] }), &["metadata.ownerReferences.uid: Invalid"], "must not be empty")]
#[case::two_controllers(json!({ "ownerReferences": [owner("a"), owner("b")] }), &["metadata.ownerReferences: Invalid"], "Only one reference can have Controller set to true")]
#[tokio::test]
async fn of_metadata(#[case] metadata: Value, #[case] causes: &[&str], #[case] message: &str) {
    refuse(with(secret("a"), meta(metadata)), causes, message).await;
}

#[rstest]
#[case::no_image(json!({ "image": null }), "image: Required", "Required value")]
#[case::name(json!({ "name": "Main" }), "name: Invalid", "a lowercase RFC 1123 label")]
#[case::unknown_volume(json!({ "volumeMounts": [{ "name": "v", "mountPath": "/v" }] }), "volumeMounts[0].name: NotFound", r#"Not found: "v""#)]
#[case::probe_without_a_handler(json!({ "readinessProbe": {} }), "readinessProbe: Required", "must specify a handler type")]
#[case::long_port_name(json!({ "ports": [{ "name": "far-too-long-a-name", "containerPort": 1 }] }), "ports[0].name: Invalid", "no more than 15")]
#[case::port_number(json!({ "ports": [{ "containerPort": 65536 }] }), "ports[0].containerPort: Invalid", "between 1 and 65535")]
#[case::variable_name(json!({ "env": [{ "name": "A=B" }] }), "env[0].name: Invalid", "printable ASCII characters other than '='")]
#[case::value_and_source(json!({ "env": [{ "name": "A", "value": "a", "valueFrom": { "fieldRef": { "fieldPath": "metadata.name" } } }] }), "env[0].valueFrom: Invalid", "may not be specified when `value` is not empty")]
#[case::request_over_limit(json!({ "resources": { "requests": { "cpu": "2" }, "limits": { "cpu": "1" } } }), "resources.requests: Invalid", "must be less than or equal to cpu limit of 1")]
#[case::pull_policy(json!({ "imagePullPolicy": "Often" }), "imagePullPolicy: NotSupported", r#""Always", "IfNotPresent", "Never""#)]
#[tokio::test]
async fn of_a_container(#[case] container: Value, #[case] cause: &str, #[case] message: &str) {
    refuse(pod("a", containing(container)), &[&format!("spec.containers[0].{cause}")], message).await;
}

#[rstest]
#[case::no_containers(json!({ "containers": [] }), "spec.containers: Required", "Required value")]
#[case::container_name_twice(json!({ "initContainers": containing(json!({}))["containers"] }), "spec.initContainers[0].name: Duplicate", r#"Duplicate value: "main""#)]
#[case::container_twice(json!({ "containers": [{ "name": "a", "image": "a" }, { "name": "a", "image": "a" }] }), "spec.containers[1].name: Duplicate", r#"Duplicate value: "a""#)]
#[case::volume_name_twice(json!({ "volumes": [{ "name": "v" }, { "name": "v" }] }), "spec.volumes[1].name: Duplicate", r#"Duplicate value: "v""#)]
#[case::restart_policy(json!({ "restartPolicy": "Often" }), "spec.restartPolicy: NotSupported", r#""Always", "OnFailure", "Never""#)]
#[case::hostname(json!({ "hostname": "a.b" }), "spec.hostname: Invalid", "must not contain dots")]
#[tokio::test]
async fn of_a_pod(#[case] patch: Value, #[case] cause: &str, #[case] message: &str) {
    refuse(pod("a", patch), &[cause], message).await;
}

fn rolling(bounds: Value) -> Value {
    deployment(json!({ "strategy": { "rollingUpdate": bounds } }))
}

fn restarting(policy: &str) -> Value {
    json!({ "template": { "spec": { "restartPolicy": policy } } })
}

#[rstest]
#[case::other_labels(stateful_set(json!({ "selector": { "matchLabels": { "app": "web" } } })), "spec.template.metadata.labels: Invalid", "`selector` does not match template `labels`")]
#[case::empty_selector(deployment(json!({ "selector": { "matchLabels": null } })), "spec.selector: Invalid", "empty selector is invalid")]
#[case::pods_that_end(
    deployment(restarting("Never")),
    "spec.template.spec.restartPolicy: NotSupported",
    r#"supported values: "Always""#
)]
#[case::management_policy(stateful_set(json!({ "podManagementPolicy": "Random" })), "spec.podManagementPolicy: Invalid", "must be 'OrderedReady' or 'Parallel'")]
#[case::no_room_to_roll(rolling(json!({ "maxSurge": 0, "maxUnavailable": "0%" })), "spec.strategy.rollingUpdate.maxUnavailable: Invalid", "may not be 0 when `maxSurge` is 0")]
#[case::not_a_percentage(rolling(json!({ "maxSurge": "3" })), "spec.strategy.rollingUpdate.maxSurge: Invalid", "a valid percent string")]
#[case::negative_surge(rolling(json!({ "maxSurge": -1 })), "spec.strategy.rollingUpdate.maxSurge: Invalid", "greater than or equal to 0")]
#[case::more_than_all(rolling(json!({ "maxUnavailable": "101%" })), "spec.strategy.rollingUpdate.maxUnavailable: Invalid", "must not be greater than 100%")]
#[case::both_strategies(deployment(json!({ "strategy": { "type": "Recreate", "rollingUpdate": {} } })), "spec.strategy.rollingUpdate: Forbidden", "may not be specified")]
#[case::short_deadline(deployment(json!({ "minReadySeconds": 600 })), "spec.progressDeadlineSeconds: Invalid", "must be greater than minReadySeconds")]
#[case::job_that_never_ends(
    job(restarting("Always")),
    "spec.template.spec.restartPolicy: Required",
    r#"valid values: "OnFailure", "Never""#
)]
#[case::long_job_name(named(job(json!({})), &"j".repeat(64)), "spec.template.labels: Invalid", "must be no more than 63")]
#[case::backoff_limit(job(json!({ "backoffLimit": -1 })), "spec.backoffLimit: Invalid", "greater than or equal to 0")]
#[tokio::test]
async fn of_a_workload(#[case] object: Value, #[case] cause: &str, #[case] message: &str) {
    refuse(object, &[cause], message).await;
}

#[rstest]
#[case::no_ports(json!({ "ports": null }), "spec.ports: Required", "Required value")]
#[case::unnamed_port(json!({ "ports": [{ "port": 1 }, { "name": "b", "port": 2 }] }), "spec.ports[0].name: Required", "Required value")]
#[case::port_twice(json!({ "ports": [{ "name": "a", "port": 1 }, { "name": "b", "port": 1 }] }), "spec.ports[1]: Duplicate", "Duplicate value")]
#[case::port_name_twice(json!({ "ports": [{ "name": "a", "port": 1 }, { "name": "a", "port": 2 }] }), "spec.ports[1].name: Duplicate", r#"Duplicate value: "a""#)]
#[case::target_port(json!({ "ports": [{ "port": 1, "targetPort": "80" }] }), "spec.ports[0].targetPort: Invalid", "must contain at least one letter")]
#[case::protocol(json!({ "ports": [{ "port": 1, "protocol": "HTTP" }] }), "spec.ports[0].protocol: NotSupported", r#""SCTP", "TCP", "UDP""#)]
#[case::internal_node_port(json!({ "ports": [{ "port": 1, "nodePort": 30001 }] }), "spec.ports[0].nodePort: Forbidden", "may not be used when `type` is 'ClusterIP'")]
#[case::internal_traffic_policy(json!({ "externalTrafficPolicy": "Local" }), "spec.externalTrafficPolicy: Invalid", "externally-accessible")]
#[case::headless_node_port(json!({ "type": "NodePort", "clusterIP": "None" }), "spec.clusterIPs[0]: Invalid", "may not be set to 'None' for NodePort services")]
#[case::selector(json!({ "selector": { "app": "-" } }), "spec.selector: Invalid", "a valid label must be")]
#[tokio::test]
async fn of_a_service(#[case] patch: Value, #[case] cause: &str, #[case] message: &str) {
    refuse(service(patch), &[cause], message).await;
}

#[tokio::test]
async fn an_address_or_a_node_port_is_held_by_one_service() {
    let api = Api::start().await;
    let first = api.create(service(json!({ "type": "NodePort" }))).await["spec"].take();
    let address = api.post(named(service(json!({ "clusterIP": first["clusterIP"] })), "b")).await;
    address.invalid(&["spec.clusterIPs: Invalid"], "provided IP is already allocated");
    let port = api.post(named(service(json!({ "type": "NodePort", "ports": first["ports"] })), "b")).await;
    port.invalid(&["spec.ports[0].nodePort: Invalid"], "provided port is already allocated");
}

#[rstest]
#[case::data_key(config_map(json!({ "a b": "" })), &["data[a b]: Invalid"], "a valid config key")]
#[case::key_in_both(with(config_map(json!({ "a": "" })), json!({ "binaryData": { "a": "" } })), &["data[a]: Invalid"], "duplicate of key present in binaryData")]
#[case::large_config_map(config_map(json!({ "a": "v".repeat((1 << 20) + 1) })), &["[]: TooLong"], "1048576 bytes")]
#[case::tls_secret(with(secret("a"), json!({ "type": "kubernetes.io/tls" })), &["data[tls.crt]: Required", "data[tls.key]: Required"], "Required value")]
#[case::claim_without_modes(claim(json!({ "accessModes": null })), &["spec.accessModes: Required"], "at least 1 access mode is required")]
#[case::claim_without_a_size(claim(json!({ "resources": null })), &["spec.resources[storage]: Required"], "Required value")]
#[case::claim_of_nothing(claim(json!({ "resources": { "requests": { "storage": "0" } } })), &["spec.resources[storage]: Invalid"], "must be greater than zero")]
#[case::slice_address(slice(json!({ "endpoints": [{ "addresses": ["db"] }] })), &["endpoints[0].addresses[0]: Invalid"], "must be a valid IP")]
#[case::slice_on_loopback(slice(json!({ "endpoints": [{ "addresses": ["127.0.0.1"] }] })), &["endpoints[0].addresses[0]: Invalid"], "may not be in the loopback range")]
#[case::slice_port_twice(slice(json!({ "ports": [{ "port": 1 }, { "port": 2 }] })), &["ports[1].name: Duplicate"], "Duplicate value")]
#[case::budget_with_both_bounds(budget(json!({ "minAvailable": 1, "maxUnavailable": 1 })), &["spec: Invalid"], "minAvailable and maxUnavailable cannot be both set")]
#[case::negative_budget(budget(json!({ "minAvailable": -1 })), &["spec.minAvailable: Invalid"], "greater than or equal to 0")]
#[case::budget_over_all(budget(json!({ "maxUnavailable": "101%" })), &["spec.maxUnavailable: Invalid"], "must not be greater than 100%")]
#[case::budget_policy(budget(json!({ "unhealthyPodEvictionPolicy": "Never" })), &["spec.unhealthyPodEvictionPolicy: NotSupported"], r#""AlwaysAllow", "IfHealthyBudget""#)]
#[case::lease_of_no_time(lease(json!({ "leaseDurationSeconds": 0 })), &["spec.leaseDurationSeconds: Invalid"], "must be greater than 0")]
#[case::lease_transitions(lease(json!({ "leaseTransitions": -1 })), &["spec.leaseTransitions: Invalid"], "greater than or equal to 0")]
#[case::event_without_an_action(event("default", json!({ "action": null })), &["action: Required"], "Required value")]
#[case::event_with_a_long_note(event("default", json!({ "note": "n".repeat(1025) })), &["message: Invalid"], "can have at most 1024 characters")]
#[case::event_about_another_namespace(with(object("Event", "a"), json!({ "involvedObject": { "namespace": "other" } })), &["involvedObject.namespace: Invalid"], "does not match event.namespace")]
#[case::pull_secret(with(secret("a"), json!({ "type": "kubernetes.io/dockerconfigjson" })), &["data[.dockerconfigjson]: Required"], "Required value")]
#[case::ssh_secret(with(secret("a"), json!({ "type": "kubernetes.io/ssh-auth" })), &["data[ssh-privatekey]: Required"], "Required value")]
#[case::rule_about_nothing(with(object("Role", "a"), json!({ "rules": [{ "verbs": ["get"] }] })), &["rules[0].apiGroups: Required", "rules[0].resources: Required"], "at least one api group")]
#[case::cluster_binding_of_a_role(with(object("ClusterRoleBinding", "a"), json!({ "roleRef": { "kind": "Role", "name": "a" } })), &["roleRef.kind: NotSupported"], r#"supported values: "ClusterRole""#)]
#[case::account_without_a_namespace(with(object("ClusterRoleBinding", "a"), json!({ "roleRef": { "kind": "ClusterRole", "name": "a" }, "subjects": [{ "kind": "ServiceAccount", "name": "a" }] })), &["subjects[0].namespace: Required"], "Required value")]
#[case::rule_without_verbs(with(object("Role", "a"), json!({ "rules": [{ "apiGroups": [""], "resources": ["pods"], "verbs": [] }] })), &["rules[0].verbs: Required"], "at least one value")]
#[tokio::test]
async fn of_other_kinds(#[case] object: Value, #[case] causes: &[&str], #[case] message: &str) {
    refuse(object, causes, message).await;
}
