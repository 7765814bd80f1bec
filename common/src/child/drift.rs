//! Whether a live object still has the values that were applied, allowing for what the API server does to them.

use serde_json::Value;

use crate::quantity;

/// Fields that hold a quantity or a map of them, which the server respells.
const QUANTITIES: [&str; 5] = ["limits", "requests", "overhead", "sizeLimit", "divisor"];
/// Fields in which an empty string is a value, not a request for the default.
const VERBATIM: [&str; 6] = ["labels", "annotations", "matchLabels", "selector", "data", "value"];
/// Fields in which the server replaces zero with a default.
const DEFAULTED_ZERO: [&str; 7] = [
    "targetPort",
    "nodePort",
    "healthCheckNodePort",
    "timeoutSeconds",
    "periodSeconds",
    "successThreshold",
    "failureThreshold",
];

/// Whether `live` holds everything in `desired`. The server may have added defaults, dropped empty values and
/// respelled quantities, and others may have added map keys and list entries.
pub fn contains(live: &Value, desired: &Value) -> bool {
    holds(live, desired, "", "")
}

fn holds(live: &Value, desired: &Value, parent: &str, field: &str) -> bool {
    let is_in = |fields: &[&str]| fields.contains(&field) || fields.contains(&parent);
    match (live, desired) {
        (_, Value::Null) => true,
        (_, Value::Object(wanted)) => wanted.iter().all(|(key, value)| holds(&live[key], value, field, key)),
        (Value::Array(items), Value::Array(wanted)) if wanted.iter().all(Value::is_object) => {
            wanted.iter().all(|value| items.iter().any(|item| holds(item, value, parent, field)))
        }
        (Value::String(_), Value::String(wanted)) if wanted.is_empty() && !is_in(&VERBATIM) => true,
        (Value::String(text), Value::String(wanted)) if is_in(&QUANTITIES) => quantity::equal(text, wanted),
        (Value::Null, _) => is_zero(desired),
        _ => live == desired || (is_zero(desired) && DEFAULTED_ZERO.contains(&field)),
    }
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case::defaults_added(json!({"a": 1, "b": 2}), json!({"a": 1}), true)]
    #[case::value_changed(json!({"a": 2}), json!({"a": 1}), false)]
    #[case::value_removed(json!({}), json!({"a": {"b": 1}}), false)]
    #[case::empty_values_dropped(json!({}), json!({"a": false, "b": "", "c": 0, "d": [], "e": {}}), true)]
    #[case::empty_string_defaulted(json!({"protocol": "TCP"}), json!({"protocol": ""}), true)]
    #[case::empty_label_changed(json!({"labels": {"a": "x"}}), json!({"labels": {"a": ""}}), false)]
    #[case::zero_port_defaulted(json!({"targetPort": 80}), json!({"targetPort": 0}), true)]
    #[case::zero_replicas_changed(json!({"replicas": 3}), json!({"replicas": 0}), false)]
    #[case::entry_added_to_a_list(json!([{"port": 1}, {"port": 2}]), json!([{"port": 2}]), true)]
    #[case::entry_removed_from_a_list(json!([{"port": 1}]), json!([{"port": 2}]), false)]
    #[case::argument_added(json!(["a", "b"]), json!(["a"]), false)]
    #[case::quantity_respelled(json!({"limits": {"cpu": "500m"}}), json!({"limits": {"cpu": "0.5"}}), true)]
    #[case::quantity_changed(json!({"limits": {"cpu": "600m"}}), json!({"limits": {"cpu": "0.5"}}), false)]
    #[case::text_is_no_quantity(json!({"value": "500m"}), json!({"value": "0.5"}), false)]
    fn drift(#[case] live: Value, #[case] desired: Value, #[case] expected: bool) {
        assert_eq!(contains(&live, &desired), expected);
    }
}
