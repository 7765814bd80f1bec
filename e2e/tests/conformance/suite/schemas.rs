//! Which CRDs the API server accepts, and which values their schemas and rules accept. The cases are in `cases/`.

use std::collections::BTreeMap;

use super::support::*;

fn cases(text: &str) -> Value {
    quorate_manifest::documents(text).unwrap().remove(0)
}

fn with_field(schema: &Value) -> Value {
    definition("definitions.quorate.dev", json!({ "type": "object", "properties": { "field": schema } }))
}

/// Notes each answer that is not the expected one, so that one run shows them all.
#[derive(Default)]
struct Surprises(Vec<String>);

impl Surprises {
    async fn post(&mut self, api: &Api, object: Value, is_valid: bool, case: impl std::fmt::Display) -> bool {
        let reply = api.post(object).await;
        let expected: &[u16] = if is_valid { &[201] } else { &[400, 422] };
        if !expected.contains(&reply.code) {
            self.0.push(format!("{case}\n    {} {}", reply.code, reply.body["message"]));
        }
        reply.code == 201
    }

    #[track_caller]
    fn assert_none(self) {
        assert!(self.0.is_empty(), "{} cases have the wrong answer:\n{}", self.0.len(), self.0.join("\n"));
    }
}

/// Each case has a `schema`, and `valid` and `invalid` values. They share one CRD in `group`.
async fn check_values(group: &str, cases: &[Value]) {
    let (api, mut surprises, mut accepted) = (Api::rehearse().await, Surprises::default(), BTreeMap::new());
    let title = |case: &Value| case.get("title").unwrap_or(&case["schema"]).to_string();
    for (index, case) in cases.iter().enumerate() {
        if surprises.post(&api, with_field(&case["schema"]), true, title(case)).await {
            accepted.insert(format!("case{index}"), case);
        }
    }
    let fields: Value = accepted.iter().map(|(field, case)| (field, case["schema"].clone())).collect();
    api.define(definition(group, json!({ "type": "object", "properties": fields }))).await;
    for (field, case) in accepted {
        for (list, is_valid) in [("valid", true), ("invalid", false)] {
            for value in items(&case[list]) {
                let mut sent = widget(json!({ &field: value }));
                sent["apiVersion"] = format!("{group}/v1").into();
                let shown = if case["title"].is_null() { value } else { &Value::Null };
                surprises.post(&api, sent, is_valid, format_args!("{}: {shown} is {list}", title(case))).await;
            }
        }
    }
    surprises.assert_none();
}

async fn check_refusals(cases: impl Iterator<Item = (&Value, Value)>) {
    let (api, mut surprises) = (Api::rehearse().await.option("fieldValidation", "Strict"), Surprises::default());
    for (title, schema) in cases {
        surprises.post(&api, with_field(&schema), false, title).await;
    }
    surprises.assert_none();
}

fn with_rule(expressions: &Value, rule: &Value) -> Value {
    with(expressions["schema"].clone(), json!({ "x-kubernetes-validations": [{ "rule": rule }] }))
}

#[tokio::test]
async fn a_schema_judges_values() {
    check_values("values.quorate.dev", items(&cases(include_str!("cases/values.yaml")))).await;
}

#[tokio::test]
async fn a_schema_is_refused() {
    let schemas = cases(include_str!("cases/refused-schemas.yaml"));
    check_refusals(items(&schemas).iter().map(|schema| (schema, schema.clone()))).await;
}

#[tokio::test]
async fn a_rule_holds_or_fails() {
    let all = cases(include_str!("cases/expressions.yaml"));
    let cases = [("holding", "valid"), ("failing", "invalid")].into_iter().flat_map(|(rules, verdict)| {
        let all = &all;
        items(&all[rules])
            .iter()
            .map(move |rule| json!({ "title": rule, "schema": with_rule(all, rule), verdict: [all["value"]] }))
    });
    check_values("expressions.quorate.dev", &Vec::from_iter(cases)).await;
}

#[tokio::test]
async fn a_rule_is_refused() {
    let all = cases(include_str!("cases/expressions.yaml"));
    check_refusals(items(&all["refused"]).iter().map(|rule| (rule, with_rule(&all, rule)))).await;
}

#[tokio::test]
async fn a_definition_is_accepted_or_refused() {
    let (api, mut surprises) = (Api::rehearse().await.option("fieldValidation", "Strict"), Surprises::default());
    let all = cases(include_str!("cases/definitions.yaml"));
    for (list, is_valid) in [("accepted", true), ("refused", false)] {
        for changes in items(&all[list]) {
            let add = |(path, value): (&String, _)| {
                let path =
                    path.replacen("/root", "/0/schema/openAPIV3Schema", 1).replacen("/0/", "/spec/versions/0/", 1);
                json!({ "op": "add", "path": path, "value": value })
            };
            let patch = serde_json::from_value(changes.as_object().unwrap().iter().map(add).collect()).unwrap();
            let mut crd = with_field(&json!({ "type": "string" }));
            json_patch::patch(&mut crd, &json_patch::Patch(patch)).unwrap();
            surprises.post(&api, crd, is_valid, changes).await;
        }
    }
    surprises.assert_none();
}
