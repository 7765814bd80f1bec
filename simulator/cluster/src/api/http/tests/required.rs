use k8s_openapi::api::core::v1::Pod;

use super::*;
use crate::api::published;

/// The paths of the required fields that `value` lacks.
fn lacking(schema: &Value, value: &Value, path: &str) -> Vec<String> {
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let own = required.filter(|name| value.is_object() && value[name].is_null()).map(|name| format!("{path}.{name}"));
    let fields = value.as_object().into_iter().flatten();
    let in_fields =
        fields.flat_map(|(name, field)| lacking(&schema["properties"][name], field, &format!("{path}.{name}")));
    let in_items = value.as_array().into_iter().flatten().flat_map(|item| lacking(&schema["items"], item, path));
    own.chain(in_fields).chain(in_items).collect()
}

#[tokio::test(start_paused = true)]
async fn whatever_the_cluster_writes_has_the_fields_that_its_schema_requires() {
    let (cluster, wait) = (Cluster::start(), || tokio::time::sleep(std::time::Duration::from_secs(400)));
    cluster.use_local_volumes(true);
    for file in ["web", "assorted"] {
        cluster.load(format!("{}/../../e2e/tests/kubectl/{file}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap();
    }
    cluster
        .load_yaml(
            "{apiVersion: v1, kind: Service, metadata: {name: none}, spec: {selector: {a: b}, ports: [port: 1]}}",
        )
        .unwrap();
    wait().await;
    cluster.crash_pod("default", "db-0").unwrap();
    cluster.stop_node(&cluster.get::<Pod>("default", "db-0").unwrap().spec.unwrap().node_name.unwrap()).unwrap();
    wait().await;

    let (mut schemas, mut found) = (std::collections::BTreeMap::new(), std::collections::BTreeSet::new());
    for change in cluster.changes(0) {
        let schema = || published::schema(&cluster.api_resource(&change.kind).unwrap().0).unwrap();
        let schema = schemas.entry(change.kind.clone()).or_insert_with(schema);
        found.extend(change.after.iter().flat_map(|object| lacking(schema, object, &change.kind)));
    }
    assert!(schemas.len() > 15 && found.is_empty(), "{found:?}");
}
