//! The step `expect: fresh`: whatever has happened to a cluster, it has the objects that a new one would have.

use anyhow::bail;
use quorate_simulator::{Cluster, EndState};
use serde_json::{Value, json};

use super::{
    Stage,
    explore::{drop_derived, drop_named, settle},
};
use crate::{
    operators::is_request,
    scenario::{Action, Scenario},
    timeline::{items, name, text},
};

impl Stage {
    /// The new cluster gets all the edits that this one has got, and only then do its operators start.
    pub(super) async fn compare_with_fresh(&self, scenario: &Scenario) -> anyhow::Result<()> {
        let mut fresh = Self::set(Cluster::start(), scenario).await?;
        fresh.operators.treat(|treatment| {
            treatment.down = true;
            treatment.settings = self.operators.settings();
        });
        for action in self.taken.iter().map(|index| &scenario.steps[*index].action) {
            // An edit fails if it is about an object that an operator makes.
            let _ = match action {
                Action::Apply { objects, namespace, .. } => {
                    let objects = objects.iter().filter(|object| !is_request(text(&object["kind"])));
                    fresh.apply(&Vec::from_iter(objects.cloned()), namespace.as_deref()).await
                }
                Action::Delete { subject, .. } if self.resource(&subject.kind)?.0.kind == "Pod" => Ok(()),
                Action::Patch { .. } | Action::AddNode { .. } | Action::Delete { .. } => {
                    Box::pin(fresh.take(action, scenario)).await
                }
                _ => Ok(()),
            };
        }
        fresh.operators.treat(|treatment| treatment.down = false);
        settle(&fresh.cluster).await?;
        let [ours, theirs] = [&self.cluster, &fresh.cluster].map(|cluster| EndState::of(cluster, &drop_history));
        match ours.difference(&theirs, "a fresh cluster") {
            Some(difference) => bail!(difference),
            None => Ok(()),
        }
    }
}

/// Removes what rightly tells of the past.
fn drop_history(object: &mut Value) {
    drop_derived(object);
    drop_counters(object);
    // The proxies' StatefulSet stays `Parallel` once a silent machine has called for that.
    if name(object).ends_with("-haproxy") {
        drop_named(object, &|field| field == "podManagementPolicy");
    }
    let owner = text(&object["metadata"]["ownerReferences"][0]["kind"]);
    let is_of_job = owner == "Job" || is_request(owner);
    *object = match text(&object["kind"]) {
        "" | "ControllerRevision" | "ReplicaSet" | "Job" | "PersistentVolumeClaim" | "EndpointSlice" => Value::Null,
        kind if is_request(kind) || is_of_job => Value::Null,
        "Secret" => json!({}),
        "Pod" => {
            let images = items(&object["spec"]["containers"]).iter().map(|container| &container["image"]);
            json!({ "images": Vec::from_iter(images), "annotations": object["metadata"]["annotations"] })
        }
        _ => {
            let parts = ["spec", "data", "rules", "roleRef", "subjects"].map(|part| (part, object[part].clone()));
            parts.into_iter().chain([("labels", object["metadata"]["labels"].clone())]).collect()
        }
    };
}

/// Removes the values that depend on a cluster's past: its leader, its first size, and the versions of its configuration.
fn drop_counters(value: &mut Value) {
    const KEYS: [&str; 9] = [
        "KB_FOLLOWERS",
        "KB_LEADER",
        "KB_RSM_FOLLOWERS",
        "KB_RSM_INIT_REPLICAS",
        "KB_RSM_LEADER",
        "NDB_CONFIG_VERSION",
        "ndb.generation",
        "percona.com/configuration-hash",
        "spec.json",
    ];
    const LINES: [&str; 3] = ["ConfigGenerationNumber=", "NodeGroup=", "# ConfigVersion="];
    drop_named(value, &|name| KEYS.contains(&name) || name.starts_with("mysql.oracle.com/last-applied-"));
    let files = value.get_mut("data").and_then(Value::as_object_mut);
    for file in files.into_iter().flat_map(|files| files.values_mut()) {
        // An NdbCluster keeps the node IDs for as many servers as it has ever had.
        let end = text(file).find("\n[mysqld]\nNodeId=").unwrap_or(text(file).len());
        let kept =
            text(file)[..end].split_inclusive('\n').filter(|line| !LINES.iter().any(|start| line.starts_with(start)));
        *file = kept.collect::<String>().into();
    }
}
