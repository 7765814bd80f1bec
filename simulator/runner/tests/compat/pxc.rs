//! Runs the pxc operator on the original's manifests, and holds what it makes against what the original made.

use std::{net::IpAddr, sync::Arc, time::Duration};

use async_trait::async_trait;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{
    Api,
    api::{DynamicObject, PostParams},
};
use quorate_accounts::{Refusals, Wanted};
use quorate_common::{Clock, Runtime};
use quorate_pxc::engine::{Account, Engines, Login, Order, Password, PasswordChange, Report};
use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::{Value, json};

use crate::{entries, read, schema};

const NAMESPACE: &str = "default";

/// Fields that the original's tests remove wherever they occur, before they compare.
const NOWHERE: &[&str] =
    &["image", "imagePullSecrets", "namespace", "uid", "creationTimestamp", "clusterIP", "clusterIPs"];
/// Fields that they remove in one place, or that only count the steps of the test.
const NOT_AT: &[(&str, &[&str])] = &[
    ("", &["status"]),
    ("/metadata", &["resourceVersion", "managedFields", "generation"]),
    ("/metadata/ownerReferences/0", &["apiVersion"]),
    ("/spec", &["ipFamilies", "ipFamilyPolicy"]),
];
const HASHES: &[&str] = &[
    "percona.com/last-config-hash",
    "percona.com/configuration-hash",
    "percona.com/env-secret-config-hash",
    "last-applied-secret",
];
/// Where a proxy's objects differ from the original's on purpose. Each is the end of a
/// field's path, in which an entry of a list goes by its name, with the value that ours must have.
const DELIBERATE: &[(&str, &str)] = &[
    (".spec.automountServiceAccountToken", "false"),
    (
        ".volumes[mysql-users-secret-file].secret.items",
        r#"[{"key": "monitor", "path": "monitor"}, {"key": "challenge-key", "path": "challenge-key"},
            {"key": "ca.crt", "path": "ca.crt"}]"#,
    ),
    (".env[PMM_AGENT_SERVER_INSECURE_TLS].value", r#""0""#),
    (".initContainers[pxc-init].imagePullPolicy", r#""IfNotPresent""#),
    (".appProtocol", r#""tcp""#),
];

#[test]
fn the_crd_takes_every_field_of_the_original() {
    let (original, ours) = (&read("pxc/crd.yaml")[0], json!(quorate_pxc::crds()[0]));
    // No manifest has a status. Ours says nothing of what we do not run, and writes only whole conditions.
    let in_status = [
        ".status.backup.image is missing",
        ".status.backup.labelSelectorPath is missing",
        ".status.backup.message is missing",
        ".status.backup.status is missing",
        ".status.backup.version is missing",
        ".status.conditions[] requires \"status\"",
        ".status.conditions[] requires \"type\"",
        ".status.logcollector is missing",
        ".status.pmm is missing",
        ".status.proxysql is missing",
        ".status.pxcReplication is missing",
    ];
    assert_eq!(schema::differences(original, &ours), in_status);

    let [original, ours] = [original, &ours].map(|crd| &crd["spec"]["versions"][0]);
    assert_eq!(original["subresources"], ours["subresources"]);
    let columns = |version: &Value| -> Vec<_> {
        let columns = version["additionalPrinterColumns"].as_array().unwrap();
        columns.iter().map(|column| json!([column["name"], column["type"], column["jsonPath"]])).collect()
    };
    let mut kept = columns(ours);
    kept.retain(|column| column[0] != "Writer" && column[0] != "Serving");
    assert_eq!(columns(original), kept);
}

#[rstest]
#[case::asks_for_backups("cr.yaml", "initializing")]
#[case::asks_for_nothing_that_we_lack("cr-minimal.yaml", "initializing")]
#[tokio::test(start_paused = true)]
async fn a_sample_is_stored_as_written_and_runs_with_tls(#[case] file: &str, #[case] state: &str) {
    let cluster = with_operator().await;
    let sample = &read(&format!("pxc/{file}"))[0];
    create(&cluster, sample).await;
    let stored = read_back(&cluster, sample).await;
    assert_eq!(stored["spec"], sample["spec"]);
    assert_eq!(stored["status"]["state"], state, "{}", stored["status"]);
    let name = format!("{}-pxc", sample["metadata"]["name"].as_str().unwrap());
    let set = read_back(&cluster, &json!({"kind": "StatefulSet", "metadata": {"name": name}})).await;
    let variables = set["spec"]["template"]["spec"]["containers"][0]["env"].as_array().unwrap();
    assert!(variables.contains(&json!({"name": "PXC_TLS", "value": "true"})), "{variables:?}");
}

#[tokio::test(start_paused = true)]
async fn the_proxys_objects_equal_the_originals() {
    let mut compared = 0;
    for pair in entries("pxc/pairs") {
        let cluster = with_operator().await;
        // In the order of their names, what is given comes before the input.
        let (inputs, expected): (Vec<_>, Vec<_>) =
            entries(&pair).into_iter().partition(|file| file.ends_with("/given.yaml") || file.ends_with("/input.yaml"));
        for object in inputs.iter().flat_map(|file| read(file)) {
            create(&cluster, &object).await;
        }
        for file in expected {
            let original = read(&file).remove(0);
            let ours = read_back(&cluster, &original).await;
            assert_eq!(differences(&comparable(original), &comparable(ours), ""), [""; 0], "{file}");
            println!("equal but for what is deliberate: {file}");
            compared += 1;
        }
    }
    assert!(compared > 0, "there are no expected objects in pxc/pairs");
}

/// No database ever starts, which HAProxy's objects do not wait for.
struct Silent;

#[async_trait]
impl Engines for Silent {
    async fn report(&self, _: IpAddr) -> Option<Report> {
        None
    }

    async fn stays_unchanged(&self, _: IpAddr, _: &Report) -> bool {
        false
    }

    async fn order(&self, _: IpAddr, _: &Order, _: &Password) -> Result<(), String> {
        Err("no agent answers".to_owned())
    }

    async fn uses_password(&self, _: IpAddr, _: Account, _: &Password, _: &Password) -> Option<bool> {
        None
    }

    async fn accept_passwords(&self, _: IpAddr, _: &Login, _: &[PasswordChange]) -> Result<(), String> {
        Err("no server answers".to_owned())
    }

    async fn set_users(&self, _: IpAddr, _: &Login, _: &Wanted) -> Result<Refusals, String> {
        Err("no server answers".to_owned())
    }

    async fn set_rank(&self, _: IpAddr, _: &Login, _: quorate_pxc::engine::Rank) -> Result<(), String> {
        Err("no server runs".to_owned())
    }

    async fn set_options(
        &self,
        _: IpAddr,
        _: &Login,
        _: &quorate_options::Request,
    ) -> Option<quorate_options::Verdict> {
        None
    }

    async fn archive(&self, _: IpAddr) -> Option<quorate_backup::logs::Progress> {
        None
    }
}

async fn with_operator() -> Cluster {
    let cluster = Cluster::api_only();
    let definitions = Api::<CustomResourceDefinition>::all(cluster.client());
    for crd in quorate_pxc::crds() {
        definitions.create(&PostParams::default(), &crd).await.unwrap();
    }
    let runtime = Runtime::new(cluster.client(), Clock::starting_at(cluster.now()));
    tokio::spawn(quorate_pxc::run(runtime, quorate_pxc::Settings::default(), Arc::new(Silent)));
    cluster
}

fn api_for(cluster: &Cluster, object: &Value) -> Api<DynamicObject> {
    let (resource, _) = cluster.api_resource(object["kind"].as_str().unwrap()).unwrap();
    Api::namespaced_with(cluster.client(), NAMESPACE, &resource)
}

async fn create(cluster: &Cluster, object: &Value) {
    let api = api_for(cluster, object);
    api.create(&PostParams::default(), &serde_json::from_value(object.clone()).unwrap()).await.unwrap();
    tokio::time::sleep(Duration::from_secs(10)).await;
}

async fn read_back(cluster: &Cluster, object: &Value) -> Value {
    json!(api_for(cluster, object).get(object["metadata"]["name"].as_str().unwrap()).await.unwrap())
}

fn comparable(mut object: Value) -> Value {
    for (pointer, fields) in NOT_AT {
        let parent = object.pointer_mut(pointer).and_then(Value::as_object_mut).unwrap();
        parent.retain(|key, _| !fields.contains(&key.as_str()));
    }
    strip(&mut object);
    object
}

fn strip(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(strip),
        Value::Object(fields) => {
            if let Some(Value::Object(annotations)) = fields.get_mut("annotations") {
                annotations.retain(|key, _| !HASHES.contains(&key.as_str()));
            }
            fields
                .retain(|key, value| !(NOWHERE.contains(&key.as_str()) || key == "annotations" && *value == json!({})));
            fields.values_mut().for_each(strip);
        }
        _ => {}
    }
}

fn differences(original: &Value, ours: &Value, path: &str) -> Vec<String> {
    match (original, ours) {
        (Value::Object(left), Value::Object(right)) => {
            let keys = left.keys().chain(right.keys().filter(|key| !left.contains_key(*key)));
            keys.flat_map(|key| differences(&original[key], &ours[key], &format!("{path}.{key}"))).collect()
        }
        (Value::Array(left), Value::Array(right)) => (0..left.len().max(right.len()))
            .flat_map(|i| {
                let entry = original[i]["name"].as_str().map_or_else(|| i.to_string(), str::to_owned);
                differences(&original[i], &ours[i], &format!("{path}[{entry}]"))
            })
            .collect(),
        _ if original == ours => Vec::new(),
        _ if is_deliberate(path, ours) => {
            println!("deliberate: {path} is {ours}, not {original}");
            Vec::new()
        }
        _ => vec![format!("{path} is {ours}, not {original}")],
    }
}

fn is_deliberate(path: &str, ours: &Value) -> bool {
    DELIBERATE.iter().any(|(end, value)| path.ends_with(end) && serde_json::from_str::<Value>(value).unwrap() == *ours)
}
