//! The CEL rules of a CRD.

use super::support::*;

fn range(low: u32, high: u32) -> Value {
    json!({ "range": { "low": low, "high": high } })
}

async fn with_widget(spec: Value) -> (Api, Value) {
    let api = Api::start().await.with_widgets().await;
    let created = api.create(widget(spec)).await;
    (api, created)
}

#[rstest]
#[case::with_its_message(range(2, 1), "spec.range: Invalid", "is upside down")]
#[case::with_its_text(range(7, 9), "spec.range: Invalid", "failed rule: self.low != 7")]
#[case::with_its_reason_and_field(range(8, 9), "spec.range.low: Forbidden", "spec.range.low: Forbidden: is taken")]
#[case::with_a_computed_message(range(9, 10), "spec.range: Invalid", "is wide")]
#[case::with_a_kubernetes_function(json!({ "memory": "1GB" }), "spec.memory: Invalid", "is no quantity")]
#[tokio::test]
async fn a_rule_refuses(#[case] spec: Value, #[case] cause: &str, #[case] message: &str) {
    Api::rehearse().await.with_widgets().await.post(widget(spec)).await.invalid(&[cause], message);
}

#[tokio::test]
async fn rules_and_bounds_are_reported_together() {
    let sent = widget(with(range(8, 1), json!({ "size": 100 })));
    let causes = ["spec.range.low: Forbidden", "spec.range: Invalid", "spec.size: Invalid"];
    Api::rehearse().await.with_widgets().await.post(sent).await.invalid(&causes, "is upside down");
}

#[tokio::test]
async fn a_rule_sees_the_object_as_patched() {
    let (api, created) = with_widget(range(1, 2)).await;
    api.merge(&created, spec(json!({ "range": { "low": 2 } }))).await.ok();
    api.merge(&created, spec(json!({ "range": { "low": 3 } })))
        .await
        .invalid(&["spec.range: Invalid"], "is upside down");
}

#[tokio::test]
async fn a_transition_rule_refuses_a_change_by_any_route() {
    let (api, created) = with_widget(json!({ "engine": "etcd" })).await;
    let change = json!({ "engine": "redis" });
    for reply in [
        api.merge(&created, spec(change.clone())).await,
        api.put(with(created.clone(), spec(change.clone()))).await,
        api.force().apply("m", widget(change)).await,
    ] {
        reply.invalid(&["spec.engine: Invalid"], "is for life");
    }
}

#[tokio::test]
async fn a_transition_rule_does_not_see_its_field_come_or_go() {
    let (api, created) = with_widget(json!({})).await;
    for engine in [json!("etcd"), Value::Null, json!("redis")] {
        assert_eq!(api.merge(&created, spec(json!({ "engine": engine }))).await.ok()["spec"]["engine"], engine);
    }
}

#[tokio::test]
async fn a_transition_rule_on_the_parent_does() {
    let (api, created) = with_widget(json!({ "seal": "wax" })).await;
    api.merge(&created, spec(json!({ "seal": null }))).await.invalid(&["spec: Invalid"], "the seal cannot be removed");
}

#[tokio::test]
async fn a_transition_rule_pairs_the_items_of_a_list_by_key() {
    let parts = |parts: [(&str, u32); 2]| json!({ "parts": parts.map(|(name, weight)| json!({ "name": name, "weight": weight })) });
    let (api, created) = with_widget(parts([("a", 1), ("b", 5)])).await;
    api.merge(&created, spec(parts([("b", 5), ("a", 2)]))).await.ok();
    let lighter = api.merge(&created, spec(parts([("a", 9), ("b", 4)]))).await;
    lighter.invalid(&["spec.parts[1].weight: Invalid"], "only grows");
}

#[tokio::test]
async fn a_transition_rule_judges_a_write_that_changes_only_labels() {
    let api = Api::start().await;
    let rules = json!([{ "rule": "self > oldSelf", "message": "must grow" }]);
    let turn = json!({ "type": "integer", "x-kubernetes-validations": rules });
    api.define(definition("turns.quorate.dev", json!({ "type": "object", "properties": { "turn": turn } }))).await;
    let created = api.create(with(widget(json!({ "turn": 1 })), json!({ "apiVersion": "turns.quorate.dev/v1" }))).await;
    api.merge(&created, meta(json!({ "labels": { "a": "b" } }))).await.invalid(&["spec.turn: Invalid"], "must grow");
}
