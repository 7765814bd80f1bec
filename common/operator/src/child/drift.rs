//! Checks whether a live object still has the values that were applied, allowing for the API server's defaulting and
//! normalisation.

use serde_json::Value;

use crate::quantity;

/// Fields that hold a quantity or a map of quantities, which the API server rewrites in canonical form.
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

/// Lists whose order matters: it decides which container starts first, and which variables another can refer to.
const ORDERED: [&str; 4] = ["containers", "initContainers", "env", "envFrom"];
/// Maps in which a key with an empty value differs from no key.
const MAPS: [&str; 6] = ["labels", "annotations", "matchLabels", "selector", "nodeSelector", "data"];
/// The fields in which Kubernetes stores `false`, `0`, `""` or `{}`, because its Go types hold them by pointer. It drops
/// these values from every other field.
const POINTERS: &[&str] = &[
    // Security contexts
    "allowPrivilegeEscalation",
    "capabilities",
    "fsGroup",
    "hostProcess",
    "privileged",
    "readOnlyRootFilesystem",
    "runAsGroup",
    "runAsNonRoot",
    "runAsUser",
    "seLinuxOptions",
    "securityContext",
    "windowsOptions",
    // Pods
    "affinity",
    "automountServiceAccountToken",
    "dnsConfig",
    "enableServiceLinks",
    "hostUsers",
    "labelSelector",
    "lifecycle",
    "namespaceSelector",
    "nodeAffinity",
    "podAffinity",
    "podAntiAffinity",
    "priority",
    "setHostnameAsFQDN",
    "shareProcessNamespace",
    "terminationGracePeriodSeconds",
    "tolerationSeconds",
    // Volumes
    "defaultMode",
    "downwardAPI",
    "emptyDir",
    "mode",
    "optional",
    "projected",
    "storageClassName",
    // Workloads, PodDisruptionBudgets and NetworkPolicies
    "backoffLimit",
    "completions",
    "maxUnavailable",
    "minAvailable",
    "parallelism",
    "podSelector",
    "replicas",
    "revisionHistoryLimit",
    "suspend",
    "ttlSecondsAfterFinished",
    // Services and their endpoints
    "allocateLoadBalancerNodePorts",
    "ready",
    "serving",
    "terminating",
];
/// Like [`POINTERS`], but as (parent, field), for fields that are pointers only under these parents.
const NESTED_POINTERS: [(&str, &str); 3] =
    [("rollingUpdate", "partition"), ("csi", "readOnly"), ("azureDisk", "readOnly")];

/// Whether `live` contains everything in `desired`. The API server may have added defaults, dropped empty values and
/// normalised quantities, and other clients may have added map keys and list entries.
pub fn contains(live: &Value, desired: &Value) -> bool {
    holds(live, desired, "", "")
}

fn holds(live: &Value, desired: &Value, parent: &str, field: &str) -> bool {
    let is_in = |fields: &[&str]| fields.contains(&field) || fields.contains(&parent);
    match (live, desired) {
        (_, Value::Null) => true,
        (Value::Null, _) if is_stored_when_zero(parent, field) => false,
        (_, Value::Object(wanted)) => wanted.iter().all(|(key, value)| holds(&live[key], value, field, key)),
        (Value::Array(items), Value::Array(wanted)) if ORDERED.contains(&field) => {
            let mut remaining = items.iter();
            wanted.iter().all(|value| remaining.any(|item| holds(item, value, parent, field)))
        }
        (Value::Array(items), Value::Array(wanted)) if wanted.iter().all(Value::is_object) => {
            wanted.iter().all(|value| items.iter().any(|item| holds(item, value, parent, field)))
        }
        (Value::String(_), Value::String(wanted)) if wanted.is_empty() && !is_in(&VERBATIM) => true,
        (Value::String(text), Value::String(wanted)) if is_in(&QUANTITIES) => quantity::equal(text, wanted),
        (Value::Null, _) => is_zero(desired),
        _ => live == desired || (is_zero(desired) && DEFAULTED_ZERO.contains(&field)),
    }
}

fn is_stored_when_zero(parent: &str, field: &str) -> bool {
    // A Service's `selector` is a plain map. Elsewhere a `selector` is a LabelSelector, with these two fields.
    let is_map_entry = MAPS.contains(&parent) && !["matchLabels", "matchExpressions"].contains(&field);
    is_map_entry || POINTERS.contains(&field) || NESTED_POINTERS.contains(&(parent, field))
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
    #[case::stored_false_removed(json!({}), json!({"allowPrivilegeEscalation": false}), false)]
    #[case::stored_false_kept(json!({"privileged": false}), json!({"privileged": false}), true)]
    #[case::stored_zero_removed(json!({"securityContext": {}}), json!({"securityContext": {"runAsGroup": 0}}), false)]
    #[case::stored_object_removed(json!({"hostPath": {"path": "/"}}), json!({"emptyDir": {}}), false)]
    #[case::stored_text_removed(json!({}), json!({"storageClassName": ""}), false)]
    #[case::empty_label_removed(json!({"labels": {}}), json!({"labels": {"a": ""}}), false)]
    #[case::empty_variable_dropped(json!({"env": [{"name": "A"}]}), json!({"env": [{"name": "A", "value": ""}]}), true)]
    #[case::empty_selector_parts_dropped(json!({"selector": {}}), json!({"selector": {"matchExpressions": []}}), true)]
    #[case::false_dropped_from_a_mount(json!({"volumeMounts": [{}]}), json!({"volumeMounts": [{"readOnly": false}]}), true)]
    #[case::false_removed_from_a_driver(json!({"csi": {}}), json!({"csi": {"readOnly": false}}), false)]
    #[case::variables_swapped(json!({"env": [{"name": "B"}, {"name": "A"}]}), json!({"env": [{"name": "A"}, {"name": "B"}]}), false)]
    #[case::container_put_between(
        json!({"containers": [{"name": "a"}, {"name": "x"}, {"name": "b"}]}),
        json!({"containers": [{"name": "a"}, {"name": "b"}]}),
        true
    )]
    #[case::ports_swapped(json!({"ports": [{"port": 2}, {"port": 1}]}), json!({"ports": [{"port": 1}, {"port": 2}]}), true)]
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
