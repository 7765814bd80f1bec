use base64::{Engine, prelude::BASE64_STANDARD};
use rstest::rstest;

use super::*;
use crate::api::{
    http::payload::PROTOBUF,
    limits::{MAX_BODY_BYTES, MAX_DEPTH},
};

const WIDGET: &str = "/apis/example.com/v1/namespaces/default/widgets/a?fieldManager=me";

fn yaml(spec: &str) -> String {
    format!("apiVersion: example.com/v1\nkind: Widget\nmetadata: {{name: a}}\nspec: {spec}\n")
}

fn json(spec: &str) -> String {
    format!(r#"{{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {{"name": "a"}}, "spec": {spec}}}"#)
}

fn nested(levels: usize) -> String {
    format!("{}1{}", r#"{"a": "#.repeat(levels), "}".repeat(levels))
}

#[track_caller]
fn assert_refused((code, status): (u16, Value), expected: u16, words: &str) {
    assert!(code == expected && status["message"].as_str().unwrap().contains(words), "{code} {status}");
}

#[tokio::test(start_paused = true)]
async fn an_apply_may_be_yaml() {
    let body = format!("\u{FEFF}# note\n{}", yaml("\n  mode: &mode 0755\n  again: *mode")).replace('\n', "\r\n");
    let (code, widget) = Server::with_widgets().await.send("PATCH", WIDGET, APPLY, body).await;
    assert_eq!((code, &widget["spec"]), (201, &json!({ "mode": 493, "again": 493 })), "{widget}");
}

/// What `kubectl create deployment web --image=web:1 --port=80 --replicas=0` sends.
const DEPLOYMENT_IN_PROTOBUF: &str = "\
    azhzAAoVCgdhcHBzL3YxEgpEZXBsb3ltZW50ErYBCh8KA3dlYhIAGgAiACoAMgA4AEIAWgoKA2FwcBIDd2ViEoQBCAASDAoKCgNhcHASA3dlYh\
    pqChwKABIAGgAiACoAMgA4AEIAWgoKA2FwcBIDd2ViEkoSLAoDd2ViEgV3ZWI6MSoAMgoKABAAGFAiACoAQgBqAHIAgAEAiAEAkAEAogEAGgAy\
    AEIASgBSAFgAYABoAIIBAIoBAJoBAMIBACICCgAoADgAGgwIABAAGAAgACgAOAAaACIA";

#[tokio::test(start_paused = true)]
async fn protobuf_gives_the_object_that_json_does() {
    let (server, path) = (Server::start(), format!("{DEPLOYMENTS}?dryRun=All"));
    let post =
        async |body: &[u8]| server.exchange(http::Request::post(&path).header(CONTENT_TYPE, PROTOBUF), body).await;
    let bytes = BASE64_STANDARD.decode(DEPLOYMENT_IN_PROTOBUF).unwrap();
    let container = json!({ "name": "web", "image": "web:1", "ports": [{ "containerPort": 80 }] });
    let template = json!({ "metadata": { "labels": { "app": "web" } }, "spec": { "containers": [container] } });
    let mut in_json = deployment();
    (in_json["spec"]["replicas"], in_json["spec"]["template"]) = (json!(0), template);
    assert_eq!(post(&bytes).await.1["spec"], server.send("POST", &path, JSON, in_json).await.1["spec"]);
    assert_refused(post(&bytes[..60]).await, 400, "not Kubernetes' protobuf");
}

#[tokio::test(start_paused = true)]
async fn an_anchor_may_be_used_often() {
    let spec = format!("{{first: &it a, rest: [{}]}}", vec!["*it"; 150].join(", "));
    assert_eq!(
        Server::with_widgets().await.send("PATCH", WIDGET, APPLY, yaml(&spec)).await.1["spec"]["rest"][149],
        "a"
    );
}

#[tokio::test(start_paused = true)]
async fn a_body_may_fill_the_limit_and_no_more() {
    let (server, body) = (Server::with_widgets().await, json("{}"));
    let full = " ".repeat(MAX_BODY_BYTES - body.len()) + &body;
    assert_refused(server.send("PATCH", WIDGET, APPLY, format!("{full} ")).await, 413, "3145728");
    assert_eq!(server.send("PATCH", WIDGET, APPLY, full).await.0, 201);
}

#[rstest]
#[tokio::test(start_paused = true)]
async fn nesting_may_reach_the_limit_and_no_more(#[values(json, yaml)] widget: fn(&str) -> String) {
    let server = Server::with_widgets().await;
    for levels in [MAX_DEPTH, 200, 100_000] {
        assert_refused(server.send("PATCH", WIDGET, APPLY, widget(&nested(levels))).await, 400, "at most 100 deep");
    }
    let (code, deepest) = server.send("PATCH", WIDGET, APPLY, widget(&nested(MAX_DEPTH - 1))).await;
    assert_eq!(code, 201, "{deepest}");
    assert_eq!(server.get(WIDGETS).await["items"][0], deepest);
    assert_eq!(server.send("PUT", WIDGET, JSON, deepest).await.0, 200);
}

#[tokio::test(start_paused = true)]
async fn the_deepest_schema_is_refused_without_harm() {
    // The schema of `spec` is the eighth level of its definition.
    let schema = (8..MAX_DEPTH).fold(json!({ "type": "integer" }), |item, _| json!({ "type": "array", "items": item }));
    let mut definition = widget_definition();
    let root = json!({ "type": "object", "properties": { "spec": schema } });
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = root;
    let path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    assert_refused(Server::start().send("POST", path, JSON, definition).await, 422, "the maximum of 64");
}

#[rstest]
#[case::a_long_chain(format!("1{} > 0", "+1".repeat(100_000)), "operators and dots")]
#[case::a_deep_chain(format!("1{} > 0", "+1".repeat(900)), "nested more than")]
#[case::a_doubling_type(format!("[1]{}.size() > 0", ".map(a, {a: a})".repeat(40)), "too complex a type")]
#[case::a_growing_text(format!("'a'{}.size() > 0", ".replace('a', 'aaaaaaaaaa')".repeat(13)), "exceeds budget")]
#[tokio::test(start_paused = true)]
async fn a_rule_cannot_exhaust_the_stack_or_the_memory(#[case] rule: String, #[case] words: &str) {
    let mut definition = widget_definition();
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["x-kubernetes-validations"] =
        json!([{ "rule": rule }]);
    let path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    assert_refused(Server::start().send("POST", path, JSON, definition).await, 422, words);
}

#[rstest]
#[case::many_nodes("x".to_owned(), 12)]
#[case::long_text("x".repeat(100_000), 2)]
#[tokio::test(start_paused = true)]
async fn aliases_cannot_multiply_a_body(#[case] seed: String, #[case] rounds: usize) {
    let round = |n: usize| format!("\n  k{}: &k{} [{}]", n + 1, n + 1, vec![format!("*k{n}"); 8].join(","));
    let spec = format!("\n  k0: &k0 {seed}{}", (0..rounds).map(round).collect::<String>());
    assert_refused(
        Server::with_widgets().await.send("PATCH", WIDGET, APPLY, yaml(&spec)).await,
        400,
        "aliases expanded",
    );
}

#[tokio::test(start_paused = true)]
async fn aliases_cannot_deepen_a_body() {
    let spec = format!("\n  one: &one {}\n  two: {}", nested(60), nested(60).replace('1', "*one"));
    assert_refused(
        Server::with_widgets().await.send("PATCH", WIDGET, APPLY, yaml(&spec)).await,
        400,
        "at most 100 deep",
    );
}

#[rstest]
#[case::add(json!([
    {"op": "add", "path": format!("/spec{}", "/a".repeat(60)), "value": nested(60).parse::<Value>().unwrap()},
]), 400, "deep")]
#[case::copy(json!([{"op": "copy", "from": "/spec", "path": format!("/spec{}", "/a".repeat(60))}]), 400, "deep")]
#[case::moves(json!([
    {"op": "copy", "from": "/spec", "path": "/twin"},
    {"op": "move", "from": "/twin", "path": format!("/spec{}", "/a".repeat(60))},
]), 400, "deep")]
#[case::doubling(
    (0..30).map(|n| json!({"op": "copy", "from": "/spec", "path": format!("/spec/{n}")})).collect(), 413, "copy"
)]
#[case::operations(vec![json!({"op": "add", "path": "/x", "value": 1}); 10_001].into(), 413, "10000")]
#[tokio::test(start_paused = true)]
async fn a_patch_cannot_build_what_a_body_may_not_hold(#[case] patch: Value, #[case] code: u16, #[case] words: &str) {
    let server = Server::with_widgets().await;
    server.send("PATCH", WIDGET, APPLY, json(&nested(60))).await;
    assert_refused(server.send("PATCH", WIDGET, JSON_PATCH, patch).await, code, words);
    let modest = json!([{ "op": "copy", "from": "/spec/a", "path": "/spec/b" }]);
    assert_eq!(server.send("PATCH", WIDGET, JSON_PATCH, modest).await.0, 200);
}
