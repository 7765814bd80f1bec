//! Manifests, and short ways to send them. Objects are JSON, so that a test sees exactly what the server answers.

use std::{collections::BTreeMap, time::Duration};

use kube::{
    Api, Client,
    api::{DeleteParams, DynamicObject, Patch, PatchParams},
    core::Status,
    discovery::Scope,
};
use quorate_simulator::{Cluster, Verb};
use serde_json::{Value, json};

/// The objects of one kind in the namespace `default`.
pub(crate) struct Objects(pub(crate) Api<DynamicObject>);

pub(crate) type Reply = Result<Value, Box<Status>>;

pub(crate) fn objects(cluster: &Cluster, kind: &str) -> Objects {
    objects_as(cluster, cluster.client(), kind)
}

pub(crate) fn objects_as(cluster: &Cluster, client: Client, kind: &str) -> Objects {
    Objects(match cluster.api_resource(kind).unwrap() {
        (resource, Scope::Namespaced) => Api::namespaced_with(client, "default", &resource),
        (resource, Scope::Cluster) => Api::all_with(client, &resource),
    })
}

pub(crate) fn reply<T: serde::Serialize>(result: kube::Result<T>) -> Reply {
    match result {
        Ok(object) => Ok(json!(object)),
        Err(kube::Error::Api(status)) => Err(status),
        Err(other) => panic!("no answer from the server: {other}"),
    }
}

pub(crate) fn typed<K: serde::de::DeserializeOwned>(object: Value) -> K {
    serde_json::from_value(object).unwrap()
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

impl Objects {
    pub(crate) async fn create(&self, object: Value) -> Reply {
        reply(self.0.create(&Default::default(), &typed(object)).await)
    }

    pub(crate) async fn get(&self, name: &str) -> Reply {
        reply(self.0.get(name).await)
    }

    pub(crate) async fn list(&self) -> Vec<Value> {
        self.0.list(&Default::default()).await.unwrap().iter().map(|object| json!(object)).collect()
    }

    pub(crate) async fn names(&self) -> Vec<String> {
        self.list().await.iter().map(|object| name(object).to_owned()).collect()
    }

    pub(crate) async fn replace(&self, object: Value) -> Reply {
        reply(self.0.replace(name(&object), &Default::default(), &typed(object.clone())).await)
    }

    pub(crate) async fn merge(&self, name: &str, patch: Value) -> Reply {
        reply(self.0.patch(name, &Default::default(), &Patch::Merge(patch)).await)
    }

    pub(crate) async fn apply(&self, manager: &str, object: Value) -> Reply {
        reply(self.0.patch(name(&object), &PatchParams::apply(manager), &Patch::Apply(&object)).await)
    }

    pub(crate) async fn force(&self, manager: &str, object: Value) -> Reply {
        reply(self.0.patch(name(&object), &PatchParams::apply(manager).force(), &Patch::Apply(&object)).await)
    }

    pub(crate) async fn delete(&self, name: &str, params: DeleteParams) -> Result<(), Box<Status>> {
        reply(self.0.delete(name, &params).await.map(drop)).map(drop)
    }
}

pub(crate) async fn create(cluster: &Cluster, object: Value) -> Value {
    objects(cluster, object["kind"].as_str().unwrap()).create(object).await.unwrap()
}

pub(crate) async fn get(cluster: &Cluster, kind: &str, name: &str) -> Value {
    objects(cluster, kind).get(name).await.unwrap()
}

pub(crate) async fn merge(cluster: &Cluster, kind: &str, name: &str, patch: Value) -> Value {
    objects(cluster, kind).merge(name, patch).await.unwrap()
}

pub(crate) async fn delete(cluster: &Cluster, kind: &str, name: &str) {
    objects(cluster, kind).delete(name, DeleteParams::default()).await.unwrap();
}

pub(crate) async fn settle(cluster: &Cluster) {
    cluster.settle(Duration::from_secs(100), Duration::from_secs(3600)).await.unwrap();
}

pub(crate) async fn wait(seconds: u64) {
    tokio::time::sleep(Duration::from_secs(seconds)).await;
}

pub(crate) async fn is_pod_ready(cluster: &Cluster, name: &str) -> bool {
    condition(&get(cluster, "po", name).await, "Ready")["status"] == "True"
}

/// The node that a pod has a second from now, or else why it has none.
pub(crate) async fn placement(cluster: &Cluster, name: &str) -> Value {
    wait(1).await;
    let pod = get(cluster, "po", name).await;
    pod["spec"].get("nodeName").unwrap_or(&condition(&pod, "PodScheduled")["message"]).clone()
}

/// The pods that came (`+name`) and went (`-name`) since a place in the journal.
pub(crate) fn comings_and_goings(cluster: &Cluster, from: usize) -> Vec<String> {
    let changes =
        cluster.changes(from).into_iter().filter(|change| change.kind == "Pod" && change.verb != Verb::Updated);
    changes.map(|change| format!("{}{}", if change.verb == Verb::Created { '+' } else { '-' }, change.name)).collect()
}

/// The extremes since a place in the journal. Terminating pods do not count.
pub(crate) fn fewest_ready_and_most_pods(cluster: &Cluster, from: usize) -> (usize, usize) {
    let (mut pods, mut fewest, mut most) = (BTreeMap::new(), usize::MAX, 0);
    for (index, change) in cluster.changes(0).into_iter().enumerate() {
        match change.after.filter(|object| object["metadata"]["deletionTimestamp"].is_null()) {
            _ if change.kind != "Pod" => None,
            Some(pod) => pods.insert(change.name, condition(&pod, "Ready")["status"] == "True"),
            None => pods.remove(&change.name),
        };
        if index >= from {
            fewest = fewest.min(pods.values().filter(|ready| **ready).count());
            most = most.max(pods.len());
        }
    }
    (fewest, most)
}

/// The image of each pod, sorted.
pub(crate) async fn images(cluster: &Cluster) -> Vec<String> {
    let pods = objects(cluster, "po").list().await;
    let mut images: Vec<String> = pods.iter().map(|pod| typed(pod["spec"]["containers"][0]["image"].clone())).collect();
    images.sort();
    images
}

/// The reason and the field of each cause of a refusal.
pub(crate) fn causes(reply: &Reply) -> Vec<[&str; 2]> {
    let details = reply.as_ref().unwrap_err().details.as_ref().unwrap();
    details.causes.iter().map(|cause| [cause.reason.as_str(), cause.field.as_str()]).collect()
}

pub(crate) fn condition<'a>(object: &'a Value, type_: &str) -> &'a Value {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == type_).unwrap_or(&Value::Null)
}

#[track_caller]
pub(crate) fn assert_refused<T: std::fmt::Debug>(reply: Result<T, Box<Status>>, code: u16, message: &str) {
    let status = reply.unwrap_err();
    assert!(status.code == code && status.message.contains(message), "got {}: {}", status.code, status.message);
}

/// `object` with a merge patch applied.
pub(crate) fn with(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

pub(crate) fn renamed(object: Value, name: &str) -> Value {
    with(object, json!({ "metadata": { "name": name } }))
}

pub(crate) fn config_map(name: &str, data: Value) -> Value {
    json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": name }, "data": data })
}

/// A pod spec whose one container is patched by `container`.
pub(crate) fn pod_spec(container: Value) -> Value {
    json!({ "containers": [with(json!({ "name": "main", "image": "db:1" }), container)] })
}

pub(crate) fn pod(name: &str, container: Value) -> Value {
    let metadata = json!({ "name": name, "labels": { "app": "db" } });
    json!({ "apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_spec(container) })
}

pub(crate) fn pod_on(name: &str, node: &str) -> Value {
    with(pod(name, json!({})), json!({ "spec": { "nodeName": node } }))
}

/// A patch that gives a workload this container.
pub(crate) fn running(container: Value) -> Value {
    json!({ "spec": { "template": { "spec": pod_spec(container) } } })
}

/// The StatefulSet `db`, with its spec patched by `spec`.
pub(crate) fn stateful_set(spec: Value) -> Value {
    with(workload("StatefulSet", json!({ "serviceName": "db" })), json!({ "spec": spec }))
}

/// The workload `db` of a kind in the `apps` group, with its spec patched by `spec`.
pub(crate) fn workload(kind: &str, spec: Value) -> Value {
    let base = json!({
        "selector": { "matchLabels": { "app": "db" } },
        "template": { "metadata": { "labels": { "app": "db" } }, "spec": pod_spec(json!({})) },
    });
    json!({ "apiVersion": "apps/v1", "kind": kind, "metadata": { "name": "db" }, "spec": with(base, spec) })
}

pub(crate) fn claim_templates() -> Value {
    let spec = json!({ "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "1.5Gi" } } });
    json!([{ "metadata": { "name": "data" }, "spec": spec }])
}

/// The Service `db`, with its spec patched by `spec`.
pub(crate) fn service(spec: Value) -> Value {
    let base = json!({ "selector": { "app": "db" }, "ports": [{ "port": 80 }] });
    json!({ "apiVersion": "v1", "kind": "Service", "metadata": { "name": "db" }, "spec": with(base, spec) })
}

/// The Job `work`, with its spec patched by `spec`.
pub(crate) fn job(restart_policy: &str, spec: Value) -> Value {
    let base = json!({ "template": { "spec": with(pod_spec(json!({})), json!({ "restartPolicy": restart_policy })) } });
    json!({ "apiVersion": "batch/v1", "kind": "Job", "metadata": { "name": "work" }, "spec": with(base, spec) })
}

/// The CRD of the kind Widget.
pub(crate) fn definition(spec_schema: Value) -> Value {
    let status = json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
    let schema = json!({ "type": "object", "properties": { "spec": spec_schema, "status": status } });
    let version = json!({
        "name": "v1", "served": true, "storage": true,
        "subresources": { "status": {} },
        "schema": { "openAPIV3Schema": schema },
    });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": "widgets.example.com" },
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": { "kind": "Widget", "plural": "widgets", "shortNames": ["wd"] },
            "versions": [version],
        },
    })
}
