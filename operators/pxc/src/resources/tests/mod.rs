//! What is rendered. The compatibility tests hold whole objects against the original's; these cover what those lack.

mod hashes;
mod pods;
mod services;
mod versions;

use serde_json::{Value, json};

use super::*;
use crate::{
    cluster::Component::{self, Database, Proxy},
    fixtures::{cluster, secret_data, yaml},
};

const PMM: &str = "pmm: {enabled: true, image: 'pmm:1', serverHost: monitor.example, serverUser: admin}";

fn inputs() -> Inputs {
    Inputs { users: secret_data(&[("root", "r"), ("monitor", "m"), ("pmmserver", "p")]), ..Inputs::default() }
}

fn set_with(spec: &str, component: Component, inputs: &Inputs) -> Value {
    json!(stateful_set(&cluster(spec), component, inputs, 3).unwrap())
}

fn set(spec: &str, component: Component) -> Value {
    set_with(spec, component, &inputs())
}

fn pod_with(spec: &str, component: Component, inputs: &Inputs) -> Value {
    set_with(spec, component, inputs)["spec"]["template"]["spec"].take()
}

fn pod(spec: &str, component: Component) -> Value {
    pod_with(spec, component, &inputs())
}

fn service(spec: &str, name: &str) -> Value {
    json!(super::services(&cluster(spec), 3).iter().find(|it| it.metadata.name.as_deref() == Some(name)))
}

/// The entry of a list that has this name, or null.
fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().into_iter().flatten().find(|entry| entry["name"] == name).unwrap_or(&Value::Null)
}

/// The names in a list, with spaces between.
fn names(list: &Value) -> String {
    let names = list.as_array().into_iter().flatten().map(|entry| entry["name"].as_str().unwrap());
    names.collect::<Vec<_>>().join(" ")
}

/// A variable's value, or the Secret and key that it comes from. Empty if there is no such variable.
fn variable(container: &Value, name: &str) -> String {
    let variable = named(&container["env"], name);
    let source = &variable["valueFrom"]["secretKeyRef"];
    let parts = [&variable["value"], &source["name"], &source["key"]];
    parts.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join("/")
}

/// A probe's delay, timeout, period, and success and failure thresholds, with 0 for one that is unset.
fn numbers(probe: &Value) -> [i64; 5] {
    ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"]
        .map(|field| probe[field].as_i64().unwrap_or_default())
}

#[test]
fn a_disabled_proxy_has_no_objects() {
    let cluster = cluster("haproxy: {enabled: false, configuration: global, hookScript: x}");
    assert!(stateful_set(&cluster, Proxy, &inputs(), 2).is_none() && budget(&cluster, Proxy, "uid").is_none());
    assert_eq!(config_maps(&cluster), []);
    let services: Vec<_> = super::services(&cluster, 3).into_iter().filter_map(|it| it.metadata.name).collect();
    assert_eq!(services, ["db-pxc", "db-pxc-unready"]);
}

#[test]
fn texts_become_config_maps_that_can_be_watched_by_label() {
    let cluster = cluster(
        "pxc: {configuration: '[sst]', hookScript: b, resources: {limits: {memory: 1G}}},
         haproxy: {configuration: c, hookScript: d}",
    );
    let maps = config_maps(&cluster);
    let found: Vec<_> = maps.iter().map(|map| json!([map.metadata.name, map.data])).collect();
    let expected = r#"
      - [db-pxc, {init.cnf: '[sst]'}]
      - [db-pxc-hookscript, {hook.sh: b}]
      - [db-haproxy, {haproxy-global.cfg: c}]
      - [db-haproxy-hookscript, {hook.sh: d}]
      - [auto-db-pxc, {auto-config.cnf: "[mysqld]\ninnodb_buffer_pool_size = 536870912\nmax_connections = 79\n"}]
    "#;
    assert_eq!(found, yaml::<Vec<Value>>(expected));
    assert_eq!(maps[2].metadata.labels, Some(cluster.names.labels(Proxy)));
    assert!(maps.iter().all(|map| map.metadata.owner_references == Some(vec![cluster.owner()])));
}

#[rstest::rstest]
#[case("null", "[null, 1]")]
#[case("{}", "[null, 1]")]
#[case("{maxUnavailable: 0}", "[null, 0]")]
#[case("{minAvailable: 50%}", "[50%, null]")]
fn a_budget_has_one_bound(#[case] given: &str, #[case] expected: &str) {
    let budget = budget(&cluster(&format!("pxc: {{podDisruptionBudget: {given}}}")), Database, "set").unwrap();
    let spec = budget.spec.unwrap();
    assert_eq!(json!([spec.min_available, spec.max_unavailable]), yaml::<Value>(expected));
    assert_eq!(budget.metadata.owner_references.unwrap()[0].uid, "set");
}
