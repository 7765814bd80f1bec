//! The Pod Security Standards that a namespace's label enforces.

use super::support::*;

fn context(context: Value) -> Value {
    json!({ "securityContext": context })
}

/// Creates a pod that would meet the restricted profile, but for the two patches.
async fn post(level: &str, of_pod: Value, of_container: Value) -> Reply {
    let api = Api::start().await;
    let label = json!({ "pod-security.kubernetes.io/enforce": level });
    api.merge(&object("Namespace", &api.namespace), meta(json!({ "labels": label }))).await.ok();
    // The real API server admits by its cached copy of the namespace, which may be behind.
    let on_host = pod("probe", json!({ "hostPID": true }));
    eventually(async || api.dry_run().post(on_host.clone()).await, |reply| reply.code == 403).await.with_code(403);

    let own = context(json!({ "allowPrivilegeEscalation": false, "capabilities": { "drop": ["ALL"] } }));
    let container = with(with(json!({ "name": "main", "image": IMAGE }), own), of_container);
    let shared = context(json!({ "runAsNonRoot": true, "seccompProfile": { "type": "RuntimeDefault" } }));
    let whole = with(with(shared, json!({ "containers": [container] })), of_pod);
    api.dry_run().post(with(object("Pod", "a"), spec(whole))).await
}

#[rstest]
#[case::the_network(json!({ "hostNetwork": true }), json!({}))]
#[case::a_folder(json!({ "volumes": [{ "name": "a", "hostPath": { "path": "/a" } }] }), json!({}))]
#[case::a_port(json!({}), json!({ "ports": [{ "containerPort": 80, "hostPort": 80 }] }))]
#[case::a_probed_host(json!({}), json!({ "readinessProbe": { "tcpSocket": { "host": "a.invalid", "port": 80 } } }))]
#[case::privileges(json!({}), context(json!({ "privileged": true, "allowPrivilegeEscalation": null })))]
#[case::a_capability(json!({}), context(json!({ "capabilities": { "add": ["SYS_NICE"] } })))]
#[case::no_seccomp(json!({}), context(json!({ "seccompProfile": { "type": "Unconfined" } })))]
#[case::a_sysctl(context(json!({ "sysctls": [{ "name": "net.core.somaxconn", "value": "9" }] })), json!({}))]
#[case::a_label(context(json!({ "seLinuxOptions": { "user": "a" } })), json!({}))]
#[tokio::test]
async fn baseline_refuses(#[case] of_pod: Value, #[case] of_container: Value) {
    post("baseline", of_pod, of_container).await.refused(403, "Forbidden", "violates PodSecurity \"baseline:latest\"");
}

#[rstest]
#[case::escalation(json!({}), context(json!({ "allowPrivilegeEscalation": null })))]
#[case::kept_capabilities(json!({}), context(json!({ "capabilities": null })))]
#[case::an_added_capability(json!({}), context(json!({ "capabilities": { "add": ["CHOWN"] } })))]
#[case::any_user(context(json!({ "runAsNonRoot": null })), json!({}))]
#[case::root_in_a_container(json!({}), context(json!({ "runAsNonRoot": false })))]
#[case::user_zero(context(json!({ "runAsUser": 0 })), json!({}))]
#[case::no_profile(context(json!({ "seccompProfile": null })), json!({}))]
#[case::an_init_container(json!({ "initContainers": [{ "name": "first", "image": IMAGE }] }), json!({}))]
#[case::a_volume(json!({ "volumes": [{ "name": "a", "nfs": { "server": "a.invalid", "path": "/" } }] }), json!({}))]
#[tokio::test]
async fn only_restricted_refuses(
    #[case] of_pod: Value,
    #[case] of_container: Value,
    #[values(("baseline", 201), ("restricted", 403))] outcome: (&str, u16),
) {
    let (level, code) = outcome;
    post(level, of_pod, of_container).await.with_code(code);
}

#[rstest]
#[case::as_it_is(json!({}), json!({}))]
#[case::set_on_the_container(context(json!({ "runAsNonRoot": null })), context(json!({ "runAsNonRoot": true })))]
#[case::a_low_port(json!({}), context(json!({ "capabilities": { "add": ["NET_BIND_SERVICE"] } })))]
#[case::a_volume(json!({ "volumes": [{ "name": "a", "emptyDir": {} }] }), json!({}))]
#[tokio::test]
async fn restricted_accepts(#[case] of_pod: Value, #[case] of_container: Value) {
    post("restricted", of_pod, of_container).await.with_code(201);
}
