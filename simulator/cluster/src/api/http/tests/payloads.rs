use rstest::rstest;

use super::*;
use crate::api::limits::{MAX_BODY_BYTES, MAX_DEPTH};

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

#[tokio::test(start_paused = true)]
async fn protobuf_is_answered_with_the_remedy() {
    let reply = Server::start().send("POST", PODS, "application/vnd.kubernetes.protobuf", "k8s\0").await;
    assert_refused(reply, 415, "kubectl apply");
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
#[case::many_nodes("x".to_owned(), 12, "alias")]
#[case::long_text("x".repeat(100_000), 2, "budget")]
#[tokio::test(start_paused = true)]
async fn aliases_cannot_multiply_a_body(#[case] seed: String, #[case] rounds: usize, #[case] words: &str) {
    let round = |n: usize| format!("\n  k{}: &k{} [{}]", n + 1, n + 1, vec![format!("*k{n}"); 8].join(","));
    let spec = format!("\n  k0: &k0 {seed}{}", (0..rounds).map(round).collect::<String>());
    assert_refused(Server::with_widgets().await.send("PATCH", WIDGET, APPLY, yaml(&spec)).await, 400, words);
}

#[tokio::test(start_paused = true)]
async fn aliases_cannot_deepen_a_body() {
    let spec = format!("\n  one: &one {}\n  two: {}", nested(60), nested(60).replace('1', "*one"));
    assert_refused(Server::with_widgets().await.send("PATCH", WIDGET, APPLY, yaml(&spec)).await, 400, "Depth");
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
