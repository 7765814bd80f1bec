//! The defaults of a pod spec.

use serde_json::{Map, Value, json};

use crate::api::{json::JsonExt, quantity::Quantity};

/// 0644, which JSON must write in decimal.
const FILE_MODE: i32 = 420;

pub(crate) fn default(spec: &mut Value) {
    spec.set_default("dnsPolicy", "ClusterFirst");
    spec.set_default("restartPolicy", "Always");
    spec.set_default("schedulerName", "default-scheduler");
    spec.set_default("securityContext", json!({}));
    spec.set_default("terminationGracePeriodSeconds", 30);
    // `serviceAccount` is the old name of the same field.
    spec.set_default("serviceAccountName", spec["serviceAccount"].clone());
    spec.set("serviceAccount", spec["serviceAccountName"].clone());
    spec.items_mut("containers").iter_mut().for_each(default_container);
    spec.items_mut("initContainers").iter_mut().for_each(default_container);
    spec.items_mut("volumes").iter_mut().for_each(default_volume);
}

/// Sets a default inside a structure, if that is present.
fn default_at(value: &mut Value, pointer: &str, field: &str, default: impl Into<Value>) {
    if let Some(structure) = value.pointer_mut(pointer) {
        structure.set_default(field, default);
    }
}

fn default_container(container: &mut Value) {
    container.set_default("imagePullPolicy", pull_policy(container["image"].text()));
    let sides = container.child("resources").as_object_mut().into_iter().flat_map(Map::values_mut);
    for amount in sides.filter_map(Value::as_object_mut).flat_map(Map::values_mut) {
        if let Some(coarser) = amount.text().parse().ok().and_then(Quantity::coarsened) {
            *amount = coarser.to_string().into();
        }
    }
    container.set_default("terminationMessagePath", "/dev/termination-log");
    container.set_default("terminationMessagePolicy", "File");
    for port in container.items_mut("ports") {
        port.set_default("protocol", "TCP");
    }
    for source in container.items_mut("env").iter_mut().filter_map(|variable| variable.get_mut("valueFrom")) {
        default_downward(source);
    }
    for probe in ["livenessProbe", "readinessProbe", "startupProbe"] {
        let Some(probe) = container.get_mut(probe) else { continue };
        probe.set_default("timeoutSeconds", 1);
        probe.set_default("periodSeconds", 10);
        probe.set_default("successThreshold", 1);
        probe.set_default("failureThreshold", 3);
        default_handler(probe);
    }
    if let Some(Value::Object(hooks)) = container.get_mut("lifecycle") {
        hooks.values_mut().for_each(default_handler);
    }
}

fn pull_policy(image: &str) -> &'static str {
    let (reference, digest) = image.split_once('@').unwrap_or((image, ""));
    // A colon before the last slash belongs to the registry's port.
    match reference.rsplit('/').next().and_then(|name| name.split_once(':')) {
        Some((_, "latest")) => "Always",
        None if digest.is_empty() && !image.is_empty() => "Always",
        _ => "IfNotPresent",
    }
}

fn default_handler(handler: &mut Value) {
    default_at(handler, "/httpGet", "path", "/");
    default_at(handler, "/httpGet", "scheme", "HTTP");
    default_at(handler, "/grpc", "service", "");
}

fn default_downward(source: &mut Value) {
    default_at(source, "/fieldRef", "apiVersion", "v1");
    default_at(source, "/resourceFieldRef", "divisor", "0");
}

/// A volume, or one source of a projected volume.
fn default_files(source: &mut Value) {
    default_at(source, "/serviceAccountToken", "expirationSeconds", 3600);
    if let Some(downward) = source.get_mut("downwardAPI") {
        downward.items_mut("items").iter_mut().for_each(default_downward);
    }
}

fn default_volume(volume: &mut Value) {
    if volume.as_object().is_some_and(|fields| fields.keys().all(|field| field == "name")) {
        volume.set("emptyDir", json!({}));
    }
    for source in ["/configMap", "/secret", "/downwardAPI", "/projected"] {
        default_at(volume, source, "defaultMode", FILE_MODE);
    }
    default_at(volume, "/hostPath", "type", "");
    default_at(volume, "/ephemeral/volumeClaimTemplate/spec", "volumeMode", "Filesystem");
    default_files(volume);
    if let Some(projected) = volume.get_mut("projected") {
        projected.items_mut("sources").iter_mut().for_each(default_files);
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("db", "Always")]
    #[case("db:latest", "Always")]
    #[case("registry:5000/db", "Always")]
    #[case("registry:5000/db:1", "IfNotPresent")]
    #[case("db@sha256:00", "IfNotPresent")]
    fn pull_policy(#[case] image: &str, #[case] expected: &str) {
        assert_eq!(super::pull_policy(image), expected);
    }
}
