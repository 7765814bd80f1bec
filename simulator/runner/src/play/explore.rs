//! Plays a scenario under every plan of the simulator's explorer.

use std::{sync::OnceLock, time::Duration};

use quorate_simulator::{Cluster, Exploration, Explorer, Plan, SettleError};
use serde_json::Value;

use super::Stage;
use crate::{ndb, scenario::Scenario, timeline::name};

/// Longer than a watch mishap and the back-off after it.
const QUIET: Duration = Duration::from_secs(15);
const SETTLE_LIMIT: Duration = Duration::from_secs(600);

/// Fields that are made from UIDs, times, generations, placement or generated passwords, in a form that the explorer
/// cannot recognise.
const DERIVED: [&str; 7] = [
    "volume.kubernetes.io/selected-node",
    "quorate.dev/applied-hash",
    "quorate.dev/accounts-id",
    "newproj.controller.proj/source-deleted-at-generation",
    "KB_RSM_OWNER_UID_SUFFIX8",
    "apps.kubeblocks.io/last-role-snapshot-version",
    "rsm.workloads.kubeblocks.io/last-report-time",
];

/// None if the scenario passes with no write of an operator, as when every manifest in it is refused.
pub(crate) fn explore(scenario: &Scenario, wanted: impl Fn(Plan) -> bool + Sync) -> Option<Exploration> {
    let (clean_leaders, clean_writes) = (OnceLock::new(), OnceLock::new());
    let exploration = Explorer::new().only(wanted).ignoring(drop_derived).run(async |cluster: Cluster| {
        let mut stage = Stage::set(cluster.clone(), scenario).await?;
        stage.play(scenario).await?;
        settle(&cluster).await?;
        stage.operators.check_permissions()?;
        clean_writes.get_or_init(|| stage.operators.writes());
        // Who leads may differ between runs. Handing over to the leaders of the clean run, which is played first, lets
        // the labels, routes and status that follow a leader be compared all the same.
        for (namespace, pod) in clean_leaders.get_or_init(|| stage.models.consensus.leaders()) {
            stage.models.consensus.elect(namespace, pod);
        }
        // The operators stop with the stage, and must still be running while the explorer waits for rest.
        tokio::spawn(async move {
            let _stage = stage;
            std::future::pending::<()>().await;
        });
        Ok(())
    });
    (clean_writes.get() != Some(&0)).then_some(exploration)
}

pub(super) async fn settle(cluster: &Cluster) -> Result<(), SettleError> {
    cluster.settle(QUIET, SETTLE_LIMIT).await
}

pub(super) fn drop_derived(object: &mut Value) {
    // Which node a `node-failure` strikes, and which one a volume is on, follows from where a pod was placed.
    if object["kind"] == "Node" || object["kind"] == "PersistentVolume" {
        *object = Value::Null;
    }
    // An account's id is made with a generated key.
    let users = object.pointer_mut("/status/users").and_then(Value::as_array_mut);
    users.into_iter().flatten().for_each(|user| user["applied"] = Value::Null);
    // The explorer compares no pod's node, and the status repeats it.
    let members = object.pointer_mut("/status/members").and_then(Value::as_array_mut);
    for member in members.into_iter().flatten().filter_map(Value::as_object_mut) {
        member.remove("node");
    }
    // A budget's hash covers the UID of the StatefulSet that owns it.
    if object["kind"] == "PodDisruptionBudget"
        && let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations")
    {
        annotations.remove("percona.com/last-config-hash");
    }
    if object["kind"] == ndb::KIND || object["metadata"]["labels"][ndb::CLUSTER_LABEL].is_string() {
        drop_key_id(object);
    }
    // A Deployment's controller numbers only the templates that it sees, and under a lagging watch it misses some.
    if object["kind"] == "Deployment" || object["kind"] == "ReplicaSet" {
        drop_named(object, &|name| name.contains("deployment.kubernetes.io/revision"));
    }
    drop_positions(object);
    for map in ["/metadata/annotations", "/data"] {
        if let Some(Value::Object(entries)) = object.pointer_mut(map) {
            entries.retain(|key, _| !DERIVED.contains(&key.as_str()));
        }
    }
}

/// How many writes a backup or an archive holds follows from the time. So does which scheduled Backups are left, and a
/// mishap may cost one more Job.
fn drop_positions(object: &mut Value) {
    const OF_REQUESTS: [&str; 5] = ["position", "lastTransaction", "restoredTo", "jobCount", "comments"];
    const OF_CLUSTERS: [&str; 4] = ["archive", "recoveryWindow", "lastSuccess", "lastVerified"];
    let is_request = object["kind"].as_str().is_some_and(|kind| kind.ends_with("Backup") || kind.ends_with("Restore"));
    if is_request && object["metadata"]["labels"]["quorate.dev/backup-cluster"].is_string() {
        *object = Value::Null;
    }
    let (pointer, fields) =
        if is_request { ("/status", &OF_REQUESTS[..]) } else { ("/status/backup", &OF_CLUSTERS[..]) };
    if let Some(Value::Object(status)) = object.pointer_mut(pointer) {
        status.retain(|key, _| !fields.contains(&key.as_str()));
        // A verification's message names a position too.
        let conditions = status.get_mut("conditions").and_then(Value::as_array_mut).into_iter().flatten();
        conditions.for_each(|condition| condition["message"] = Value::Null);
    }
}

/// The id of an NdbCluster's encryption key is made with a generated password, and that of its certificate with a
/// generated key. The revisions of the data pods and the servers are made from those.
fn drop_key_id(object: &mut Value) {
    for pointer in ["/status/snapshot", "/data/spec.json"] {
        if let Some(text) = object.pointer_mut(pointer)
            && let Some(Ok(Value::Object(mut snapshot))) = text.as_str().map(serde_json::from_str)
        {
            snapshot.retain(|field, _| !["keyId", "templateIds"].contains(&field.as_str()));
            *text = Value::Object(snapshot).to_string().into();
        }
    }
    match object["kind"].as_str().filter(|_| ["-ndbmtd", "-mysqld"].iter().any(|part| name(object).contains(part))) {
        Some("ControllerRevision") => *object = Value::Null,
        Some("StatefulSet" | "Pod") => drop_revision(object),
        _ => {}
    }
}

fn drop_revision(value: &mut Value) {
    const FIELDS: [&str; 5] = [
        "quorate.dev/key-id",
        "quorate.dev/certificate-id",
        "controller-revision-hash",
        "currentRevision",
        "updateRevision",
    ];
    drop_named(value, &|name| name == "NDB_KEY_ID" || FIELDS.contains(&name));
}

/// Removes, at any depth, each field with such a name and each list item that has one as its `name`.
pub(super) fn drop_named(value: &mut Value, is_dropped: &impl Fn(&str) -> bool) {
    match value {
        Value::Array(items) => {
            items.retain(|item| !item["name"].as_str().is_some_and(is_dropped));
            items.iter_mut().for_each(|item| drop_named(item, is_dropped));
        }
        Value::Object(fields) => {
            fields.retain(|key, _| !is_dropped(key));
            fields.values_mut().for_each(|field| drop_named(field, is_dropped));
        }
        _ => {}
    }
}
