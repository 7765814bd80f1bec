//! `kubectl apply`, client-side and server-side.

use serde_json::json;

use crate::session::Session;

pub(crate) const WEB: &str = include_str!("web.yaml");

/// With a new image, and without a label and a variable.
fn edited() -> String {
    WEB.replace("web:1", "web:2").replace(", tier: front", "").replace("- { name: DROPPED, value: b }", "")
}

/// Applies the manifest with one command, and its edit with another.
fn edits_and_removals_arrive(first: &str, second: &str) -> Session {
    let kubectl = Session::without_operators();
    kubectl.shows(&format!("{first} --dry-run=server -f {}", kubectl.file(WEB)), &["web", "(server dry run)"]);
    kubectl.refuses("get deployment web", "NotFound");
    kubectl.run(&format!("{first} -f {}", kubectl.file(WEB)));
    kubectl.run("set env deployment/web FOREIGN=c");

    let before = kubectl.object("deployment web");
    kubectl.run(&format!("{second} --dry-run=server -f {}", kubectl.file(&edited())));
    assert_eq!(kubectl.object("deployment web")["spec"], before["spec"]);
    kubectl.run(&format!("{second} -f {}", kubectl.file(&edited())));

    let web = kubectl.object("deployment web");
    let container = &web["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(web["metadata"]["labels"], json!({ "app": "web" }));
    assert_eq!(container["image"], "web:2");
    assert_eq!(container["env"], json!([{ "name": "KEPT", "value": "a" }, { "name": "FOREIGN", "value": "c" }]));
    kubectl
}

#[test]
fn client_side() {
    let kubectl = edits_and_removals_arrive("apply", "apply");
    kubectl.run("set env deployment/web FOREIGN-");
    assert_eq!(kubectl.apply(&edited()), "deployment.apps/web unchanged\nservice/web unchanged\n");
    // The defaulted `rollingUpdate` must go when the type changes.
    kubectl.apply(&edited().replace("replicas: 2", "strategy: { type: Recreate }"));
    assert_eq!(kubectl.object("deployment web")["spec"]["strategy"], json!({ "type": "Recreate" }));
}

#[test]
fn server_side() {
    let kubectl = edits_and_removals_arrive("apply --server-side", "apply --server-side");
    kubectl.run("set image deployment/web web=web:3");
    kubectl.refuses(&format!("apply --server-side -f {}", kubectl.file(WEB)), r#"conflict with "kubectl-set""#);
    kubectl.run(&format!("apply --server-side --force-conflicts -f {}", kubectl.file(WEB)));
    kubectl.shows("get deployment web -o wide", &["web:1"]);
}

#[test]
fn server_side_takes_over_from_client_side() {
    let kubectl = edits_and_removals_arrive("apply", "apply --server-side");
    kubectl.shows("apply view-last-applied deployment/web", &["image: web:2"]);
}

#[test]
fn mistakes_are_explained() {
    let kubectl = Session::without_operators();
    let apply = |manifest: &str| format!("apply -f {}", kubectl.file(manifest));
    kubectl.refuses(&apply(&WEB.replace("replicas:", "replica:")), r#"unknown field "spec.replica""#);
    kubectl.refuses(&apply(&WEB.replace("replicas: 2", "replicas: -2")), "spec.replicas: Invalid value: -2");
    kubectl.refuses(&apply("apiVersion: a.example/v1\nkind: Absent\nmetadata: {name: a}"), "no matches for kind");
    let data = json!({ "a": "a".repeat(4 << 20) });
    let large = json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": "a" }, "data": data });
    kubectl.refuses(&apply(&large.to_string()), "limit is 3145728");
}
