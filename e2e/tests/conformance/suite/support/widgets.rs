//! The custom resource that the cases share, and CRDs for those that need their own.

use super::*;

pub(crate) fn widget(spec: Value) -> Value {
    let mut widget = object("Widget", "w");
    // Not by a merge patch, which would drop the nulls.
    widget["spec"] = spec;
    widget
}

/// A CRD of the kind Widget in `group`, with no subresources.
pub(crate) fn definition(group: &str, spec_schema: Value) -> Value {
    let status = json!({ "type": "object", "properties": {
        "size": { "type": "integer", "maximum": 99 },
        "selector": { "type": "string" },
        "phase": { "type": "string" },
    } });
    let schema = json!({ "type": "object", "properties": { "spec": spec_schema, "status": status } });
    let version = json!({ "name": "v1", "served": true, "storage": true, "schema": { "openAPIV3Schema": schema } });
    let names = json!({ "kind": "Widget", "plural": "widgets" });
    let definition = spec(json!({ "group": group, "scope": "Namespaced", "names": names, "versions": [version] }));
    with(object("CustomResourceDefinition", &format!("widgets.{group}")), definition)
}

fn rule(rule: &str, message: &str) -> Value {
    json!([{ "rule": rule, "message": message }])
}

fn widget_schema() -> Value {
    let word = json!({ "type": "string", "maxLength": 8 });
    let part = json!({ "type": "object", "required": ["name"], "properties": {
        "name": word,
        "weight": { "type": "integer", "default": 1, "x-kubernetes-validations": rule("self >= oldSelf", "only grows") },
    } });
    let range = json!({
        "type": "object",
        "required": ["low", "high"],
        "properties": { "low": { "type": "integer" }, "high": { "type": "integer" } },
        "x-kubernetes-validations": [
            { "rule": "self.low <= self.high", "message": "is upside down" },
            { "rule": "self.low != 7" },
            { "rule": "self.low != 8", "message": "is taken", "reason": "FieldValueForbidden", "fieldPath": ".low" },
            { "rule": "self.low != 9", "messageExpression": "self.high > 9 ? 'is wide' : 'is narrow'" },
        ],
    });
    let properties = json!({
        "size": { "type": "integer", "format": "int32", "maximum": 99, "default": 1 },
        "colour": { "type": "string", "enum": ["red", "blue"] },
        "code": { "type": "string", "pattern": "^[a-z]*$", "minLength": 2, "maxLength": 4 },
        "note": { "type": "string", "nullable": true },
        "port": { "x-kubernetes-int-or-string": true },
        "since": { "type": "string", "format": "date-time" },
        "args": { "type": "array", "items": word, "minItems": 1, "maxItems": 2 },
        "tags": { "type": "array", "items": word, "x-kubernetes-list-type": "set" },
        "parts": {
            "type": "array", "items": part, "maxItems": 8,
            "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"],
        },
        "limits": { "type": "object", "additionalProperties": { "type": "integer" } },
        "match": { "type": "object", "additionalProperties": word, "x-kubernetes-map-type": "atomic" },
        "probe": { "type": "object", "properties": { "period": { "type": "integer", "minimum": 1, "default": 10 } } },
        "extra": { "type": "object", "x-kubernetes-preserve-unknown-fields": true },
        "range": range,
        "engine": with(word.clone(), json!({ "x-kubernetes-validations": rule("self == oldSelf", "is for life") })),
        "memory": with(word.clone(), json!({ "x-kubernetes-validations": rule("isQuantity(self)", "is no quantity") })),
        "seal": word,
    });
    let rules = rule("!has(oldSelf.seal) || has(self.seal)", "the seal cannot be removed");
    json!({ "type": "object", "properties": properties, "x-kubernetes-validations": rules })
}

impl Api {
    /// Defines [`widget`]s. The cases share the CRD, since a real server is slow to take up a new one.
    pub(crate) async fn with_widgets(self) -> Self {
        let mut crd = definition("conformance.quorate.dev", widget_schema());
        let scale = json!({
            "specReplicasPath": ".spec.size",
            "statusReplicasPath": ".status.size",
            "labelSelectorPath": ".status.selector",
        });
        crd["spec"]["versions"][0]["subresources"] = json!({ "status": {}, "scale": scale });
        crd["spec"]["versions"][0]["selectableFields"] = json!([{ "jsonPath": ".spec.colour" }]);
        self.define(crd).await;
        self
    }

    /// Applies a CRD in earnest, and waits until its kind is served.
    pub(crate) async fn define(&self, crd: Value) -> Value {
        let api = self.plain();
        let applied = api.force().apply("conformance", crd.clone()).await;
        assert!([200, 201].contains(&applied.code), "{applied:?}");
        let established = api.until(&crd, |crd| holds(crd, "Established")).await;
        let kind = json!({ "apiVersion": format!("{}/v1", crd["spec"]["group"].as_str().unwrap()), "kind": "Widget" });
        api.until(&kind, |_| true).await;
        established
    }
}
