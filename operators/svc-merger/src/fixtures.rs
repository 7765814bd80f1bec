//! Short ways to write the inputs of unit tests.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::observe::{Merge, Pod, Service};

pub(crate) fn yaml<T: DeserializeOwned>(text: &str) -> T {
    serde_json::from_value(serde_saphyr::from_str(text).unwrap()).unwrap()
}

fn patched<T: DeserializeOwned>(mut base: Value, patch: &str) -> T {
    json_patch::merge(&mut base, &yaml(patch));
    serde_json::from_value(base).unwrap()
}

/// A merge of the source `a` into `merged-service`, after a merge patch in YAML.
pub(crate) fn merge(patch: &str) -> Merge {
    patched(
        json!({"metadata": {"name": "m", "namespace": "ns", "uid": "merge"}, "spec": {"services": ["a"], "sources": "Delete"}}),
        patch,
    )
}

/// A Service that selects `app: <name>` and leads from port 80 to 8080.
pub(crate) fn service(name: &str, patch: &str) -> Arc<Service> {
    let ports = json!([{"port": 80, "protocol": "TCP", "targetPort": 8080}]);
    let spec = json!({"type": "ClusterIP", "selector": {"app": name}, "ipFamilies": ["IPv4"], "ports": ports});
    Arc::new(Service::of(patched(json!({"metadata": {"name": name, "uid": name}, "spec": spec}), patch)))
}

/// A ready pod `<app>-<number>`, unless the patch makes it one that is no endpoint.
pub(crate) fn pod(app: &str, number: u16, patch: &str) -> Option<Arc<Pod>> {
    let [high, low] = number.to_be_bytes();
    let address = format!("10.{}.{high}.{low}", app.as_bytes()[0]);
    let pod = json!({
        "metadata": {"name": format!("{app}-{number}"), "uid": "pod", "labels": {"app": app}},
        "spec": {"nodeName": "node", "containers": [{"name": "web"}]},
        "status": {"podIPs": [{"ip": address}], "conditions": [{"type": "Ready", "status": "True"}]},
    });
    Pod::of(&patched(pod, patch)).map(Arc::new)
}
