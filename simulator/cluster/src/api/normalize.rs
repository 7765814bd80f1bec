//! What a trip through the real server's Go types does to an object: quantities take their canonical form, and empty
//! values vanish. k8s-openapi does not say which fields are pointers in Go, so the exceptions are listed by name.

use serde_json::Value;

use super::{json::join, quantity::Quantity};

/// Fields whose keys are the user's, so that the rules by name do not apply inside.
const OPAQUE: &[&str] =
    &["annotations", "binaryData", "data", "labels", "matchLabels", "nodeSelector", "stringData", "volumeAttributes"];
const QUANTITY_MAPS: &[&str] = &["allocatable", "capacity", "hard", "limits", "overhead", "requests", "used"];
const QUANTITIES: &[&str] = &["divisor", "sizeLimit"];

/// Strings that are pointers or required, so that an empty one is kept.
pub(crate) const KEPT_WHEN_EMPTY: &[&str] = &["holderIdentity", "imageID", "runtimeClassName", "storageClassName"];
/// Booleans and numbers that are not pointers, so that false and 0 are dropped.
const DROPPED_WHEN_ZERO: &[&str] = &[
    "active",
    "count",
    "currentReplicas",
    "failed",
    "failureThreshold",
    "healthCheckNodePort",
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "hostPort",
    "initialDelaySeconds",
    "minReadySeconds",
    "nodePort",
    "observedGeneration",
    "paused",
    "periodSeconds",
    "publishNotReadyAddresses",
    "readOnly",
    "readyReplicas",
    "stdin",
    "stdinOnce",
    "succeeded",
    "successThreshold",
    "targetPort",
    "timeoutSeconds",
    "tty",
    "unschedulable",
    "updatedReplicas",
];

/// A Service's selector is a map of labels, while other kinds have a structure there.
fn is_opaque(field: &str, value: &Value) -> bool {
    let is_labels = || value.as_object().is_some_and(|map| !map.is_empty() && map.values().all(Value::is_string));
    OPAQUE.contains(&field) || (field == "selector" && is_labels())
}

/// Brings quantities, and nulls in maps of strings, into the form that Go reads them as.
pub(crate) fn canonicalize_quantities(value: &mut Value) -> Result<(), String> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(canonicalize_quantities),
        Value::Object(fields) => fields.iter_mut().try_for_each(|(field, value)| match value {
            Value::Object(map) if QUANTITY_MAPS.contains(&field.as_str()) => {
                map.values_mut().try_for_each(canonicalize)
            }
            _ if QUANTITIES.contains(&field.as_str()) => canonicalize(value),
            // Go reads a null in a map of strings as the empty one.
            Value::Object(map) if OPAQUE.contains(&field.as_str()) => {
                map.values_mut().filter(|it| it.is_null()).for_each(|it| *it = "".into());
                Ok(())
            }
            _ if is_opaque(field, value) => Ok(()),
            _ => canonicalize_quantities(value),
        }),
        _ => Ok(()),
    }
}

fn canonicalize(value: &mut Value) -> Result<(), String> {
    let text = match &*value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => return Ok(()),
    };
    *value = text.parse::<Quantity>()?.to_string().into();
    Ok(())
}

/// Turns `1.0` into `1`. The real server has one kind of number in a custom object, so the two are the same value.
pub(crate) fn unify_numbers(value: &mut Value) {
    /// Up to here a float holds every whole number.
    const EXACT: f64 = (1u64 << 53) as f64;
    match value {
        Value::Array(items) => items.iter_mut().for_each(unify_numbers),
        Value::Object(fields) => fields.values_mut().for_each(unify_numbers),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() <= EXACT) {
                *value = (whole as i64).into();
            }
        }
        _ => {}
    }
}

pub(crate) fn omit_empty(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(omit_empty),
        Value::Object(fields) => {
            // Only the standard type of condition requires a message, and k8s-openapi writes an empty one only there.
            let is_condition = fields.contains_key("lastTransitionTime");
            fields.retain(|field, value| {
                if (value.is_object() || value.is_array()) && !is_opaque(field, value) {
                    omit_empty(value);
                }
                !is_omitted(field, value) || (is_condition && field == "message" && value.is_string())
            });
        }
        _ => {}
    }
}

fn is_omitted(field: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(set) => !set && DROPPED_WHEN_ZERO.contains(&field),
        Value::Number(number) => number.as_i64() == Some(0) && DROPPED_WHEN_ZERO.contains(&field),
        Value::String(text) => text.is_empty() && !KEPT_WHEN_EMPTY.contains(&field),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.is_empty() && (OPAQUE.contains(&field) || QUANTITY_MAPS.contains(&field)),
    }
}

/// The paths of the fields that were in `sent` and did not survive decoding.
pub(crate) fn unknown_fields(sent: &Value, decoded: &Value) -> Vec<String> {
    fn walk(sent: &Value, decoded: &Value, path: &str, found: &mut Vec<String>) {
        match (sent, decoded) {
            (Value::Object(sent), Value::Object(decoded)) => {
                for (field, value) in sent.iter().filter(|(_, value)| !value.is_null()) {
                    match decoded.get(field) {
                        Some(kept) => walk(value, kept, &join(path, field), found),
                        None => found.push(join(path, field)),
                    }
                }
            }
            (Value::Array(sent), Value::Array(decoded)) => {
                for (index, (value, kept)) in sent.iter().zip(decoded).enumerate() {
                    walk(value, kept, &format!("{path}[{index}]"), found);
                }
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    walk(sent, decoded, "", &mut found);
    found
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case::plain_zero_values(json!({"hostNetwork": false, "hostPort": 0, "value": "", "args": []}), json!({}))]
    #[case::empty_maps(json!({"labels": {}, "resources": {"limits": {}}}), json!({"resources": {}}))]
    fn drops(#[case] mut value: Value, #[case] expected: Value) {
        omit_empty(&mut value);
        assert_eq!(value, expected);
    }

    #[rstest]
    #[case::pointers(json!({"replicas": 0, "optional": false, "storageClassName": "", "emptyDir": {}}))]
    #[case::the_users_keys(json!({"labels": {"a": ""}, "data": {"sizeLimit": ""}, "selector": {"divisor": ""}}))]
    #[case::list_items(json!({"args": [""]}))]
    fn keeps(#[case] value: Value) {
        let mut normalized = value.clone();
        canonicalize_quantities(&mut normalized).unwrap();
        omit_empty(&mut normalized);
        assert_eq!(normalized, value);
    }
}
