//! Checks the safety of what users copy: the examples, the chart's values and the plain manifests.

use std::{fs, path::PathBuf};

use anyhow::Result;
use quorate_common::manifest;
use rstest::rstest;
use serde_json::{Value, json};

fn read(path: &str) -> Result<String> {
    Ok(fs::read_to_string(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..").join(path))?)
}

/// Returns every value of `key`, at any depth.
fn values_of<'a>(value: &'a Value, key: &str) -> Vec<&'a Value> {
    match value {
        Value::Object(fields) => {
            fields.get(key).into_iter().chain(fields.values().flat_map(|it| values_of(it, key))).collect()
        }
        Value::Array(items) => items.iter().flat_map(|it| values_of(it, key)).collect(),
        _ => Vec::new(),
    }
}

/// Anyone could own a name such as `quorate/etcd` on a public registry. A name under `.invalid` never resolves.
#[rstest]
#[case("operators/rsm/examples/etcd.yaml")]
#[case("operators/rsm/examples/valkey.yaml")]
#[case("operators/rsm/examples/postgres.yaml")]
#[case("operators/svc-merger/examples/apps.yaml")]
#[case("operators/pxc/examples/cluster.yaml")]
#[case("deploy/manifests/rsm.yaml")]
#[case("deploy/manifests/svc-merger.yaml")]
#[case("deploy/manifests/pxc.yaml")]
#[case("deploy/manifests/ndb.yaml")]
fn no_default_image_can_be_pulled_from_a_registry_that_is_not_ours(#[case] path: &str) -> Result<()> {
    let objects = json!(manifest::objects(&read(path)?)?);
    let variables = values_of(&objects, "value")
        .into_iter()
        .filter(|it| it.as_str().is_some_and(|it| it.ends_with(env!("CARGO_PKG_VERSION"))));
    let images: Vec<_> = values_of(&objects, "image").into_iter().chain(variables).filter_map(Value::as_str).collect();
    assert!(!images.is_empty() && images.iter().all(|image| image.starts_with("quorate.invalid/")), "{images:?}");
    Ok(())
}

#[rstest]
#[case("operators/rsm/examples/etcd.yaml", 1)]
#[case("operators/rsm/examples/valkey.yaml", 1)]
#[case("operators/rsm/examples/postgres.yaml", 1)]
#[case("operators/pxc/examples/cluster.yaml", 2)]
#[case("operators/ndb/examples/cluster.yaml", 3)]
fn each_kind_of_pod_is_spread_over_the_machines(#[case] path: &str, #[case] kinds_of_pod: usize) -> Result<()> {
    let objects = json!(manifest::objects(&read(path)?)?);
    let rule = |list: &Value| json!(["topologyKey", "whenUnsatisfiable", "nodeTaintsPolicy"].map(|key| &list[0][key]));
    let rules: Vec<_> = values_of(&objects, "topologySpreadConstraints").into_iter().map(rule).collect();
    assert_eq!(rules, vec![json!(["kubernetes.io/hostname", "DoNotSchedule", "Honor"]); kinds_of_pod]);
    Ok(())
}

/// The ndb operator creates its own NetworkPolicy.
#[rstest]
#[case("operators/rsm/examples/etcd.yaml")]
#[case("operators/rsm/examples/valkey.yaml")]
#[case("operators/rsm/examples/postgres.yaml")]
#[case("operators/pxc/examples/cluster.yaml")]
fn peer_ports_have_a_network_policy(#[case] path: &str) -> Result<()> {
    assert!(manifest::objects(&read(path)?)?.iter().any(|object| object["kind"] == "NetworkPolicy"));
    Ok(())
}

/// etcd keeps every revision unless it compacts. Its default quota of 2 GiB would let it fill the volume.
#[test]
fn etcd_compacts_and_keeps_to_a_quarter_of_its_volume() -> Result<()> {
    let text = read("operators/rsm/examples/etcd.yaml")?;
    let flag = |name: &str| text.split_whitespace().skip_while(|word| *word != name).nth(1);
    let objects = json!(manifest::objects(&text)?);
    let volume = values_of(&objects, "storage")[0].as_str().and_then(|it| it.strip_suffix("Gi")?.parse::<u64>().ok());
    let quarter = volume.map(|gibibytes| ((gibibytes << 30) / 4).to_string());
    assert_eq!(flag("--auto-compaction-retention"), Some("1h"));
    assert!(quarter.is_some() && flag("--quota-backend-bytes") == quarter.as_deref(), "a quarter is {quarter:?}");
    Ok(())
}
