//! Finds what a manifest or a client written for one CRD would miss in another.

use serde_json::Value;

pub(crate) fn differences(original: &Value, ours: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for pointer in ["/metadata/name", "/spec/scope", "/spec/names/kind", "/spec/versions/0/name"] {
        if original.pointer(pointer) != ours.pointer(pointer) {
            found.push(format!("{pointer} differs"));
        }
    }
    for list in ["shortNames", "categories"] {
        let lacking = missing(&original["spec"]["names"][list], &ours["spec"]["names"][list]);
        found.extend(lacking.map(|name| format!("{list} lacks {name}")));
    }
    let schema = |crd: &Value| crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"].clone();
    assert!(schema(original)["properties"]["spec"].is_object(), "the original has no schema");
    compare(&schema(original), &schema(ours), "", &mut found);
    found
}

fn compare(original: &Value, ours: &Value, path: &str, found: &mut Vec<String>) {
    if ours.is_null() {
        // The API server supplies these at the top of every resource.
        if ![".apiVersion", ".kind", ".metadata"].contains(&path) {
            found.push(format!("{path} is missing"));
        }
        return;
    }
    if ours["x-kubernetes-preserve-unknown-fields"] == true && ours["properties"].is_null() {
        return;
    }
    if original["type"] != ours["type"] {
        found.push(format!("{path} is of type {}, not {}", ours["type"], original["type"]));
    }
    // Kubernetes gives a port its protocol later, in the object that we make.
    if !original["default"].is_null() && original["default"] != ours["default"] && !path.ends_with(".protocol") {
        found.push(format!("{path} defaults to {}, not {}", ours["default"], original["default"]));
    }
    if ours["enum"].is_array() {
        found.extend(missing(&original["enum"], &ours["enum"]).map(|value| format!("{path} cannot be {value}")));
    }
    // A resource without a spec meant nothing to the originals either.
    if !path.is_empty() {
        found.extend(missing(&ours["required"], &original["required"]).map(|field| format!("{path} requires {field}")));
    }

    for (name, field) in original["properties"].as_object().into_iter().flatten() {
        let counterpart = &ours["properties"][name];
        if !counterpart.is_null() || ours["x-kubernetes-preserve-unknown-fields"] != true {
            compare(field, counterpart, &format!("{path}.{name}"), found);
        }
    }
    for nested in ["items", "additionalProperties"].into_iter().filter(|nested| original[nested].is_object()) {
        compare(&original[nested], &ours[nested], &format!("{path}[]"), found);
    }
}

/// The entries of the list `wanted` that the list `present` lacks.
fn missing<'a>(wanted: &'a Value, present: &'a Value) -> impl Iterator<Item = &'a Value> {
    wanted.as_array().into_iter().flatten().filter(|entry| !present.as_array().is_some_and(|list| list.contains(entry)))
}
