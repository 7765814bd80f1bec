//! Loading YAML files.

use std::fs;

use k8s_openapi::api::core::v1::ConfigMap;
use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::json;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn a_folder_is_applied_with_its_definitions_and_namespaces_first() {
    let (cluster, folder) = (Cluster::api_only(), tempfile::tempdir().unwrap());
    let crd = definition(json!({ "type": "integer" }));
    let (group, kind) = (crd["spec"]["group"].as_str().unwrap(), crd["spec"]["names"]["kind"].as_str().unwrap());
    let objects = format!(
        "\u{FEFF}apiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {{name: a, namespace: shop}}\r\n---\r\n\
         {{apiVersion: {group}/v1, kind: {kind}, metadata: {{name: a}}, spec: 1}}\r\n---\r\n"
    );
    fs::create_dir(folder.path().join("later")).unwrap();
    for (name, text) in [
        ("a.yaml", objects.as_str()),
        ("later/crd.json", &crd.to_string()),
        ("later/namespace.YML", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"),
        ("README.md", "This is no manifest: ["),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    cluster.load(folder.path()).unwrap();
    assert!(cluster.get::<ConfigMap>("shop", "a").is_some());
    assert_eq!(get(&cluster, kind, "a").await["spec"], 1);
}

#[rstest]
#[case::empty("# Nothing.", "there is no object to apply")]
#[case::not_yaml("a: [", "line 1")]
#[case::nameless("{apiVersion: v1, kind: ConfigMap}", "needs apiVersion, kind and metadata.name")]
#[case::unknown_kind("{apiVersion: a.b/v1, kind: Toy, metadata: {name: a}}", "Toy in a.b/v1; load its CRD too")]
#[case::misspelt("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, date: {}}", "ConfigMap a: ")]
#[tokio::test(start_paused = true)]
async fn a_mistake_is_named(#[case] text: &str, #[case] words: &str) {
    let error = Cluster::api_only().load_yaml(text).unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

#[tokio::test(start_paused = true)]
async fn a_missing_file_is_named() {
    assert_eq!(Cluster::api_only().load("absent.yaml").unwrap_err().place, "absent.yaml");
}
