//! Garbage collection under the three propagation policies.

use kube::api::DeleteParams;
use quorate_simulator::{Cluster, Verb};
use serde_json::{Value, json};

use crate::support::*;

async fn create_owned(cluster: &Cluster, name: &str, owners: &[&Value]) -> Value {
    let reference = |owner: &&Value| {
        let (name, uid) = (&owner["metadata"]["name"], &owner["metadata"]["uid"]);
        json!({ "apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid, "blockOwnerDeletion": true })
    };
    let metadata = json!({ "metadata": { "ownerReferences": owners.iter().map(reference).collect::<Value>() } });
    create(cluster, with(config_map(name, json!({})), metadata)).await
}

/// Deletes the first of three generations, and returns the order in which objects went.
async fn delete_family(cluster: &Cluster, params: DeleteParams) -> Vec<String> {
    let parent = create_owned(cluster, "parent", &[]).await;
    let child = create_owned(cluster, "child", &[&parent]).await;
    create_owned(cluster, "grandchild", &[&child]).await;
    objects(cluster, "cm").delete("parent", params).await.unwrap();
    settle(cluster).await;
    cluster.changes(0).into_iter().filter(|change| change.verb == Verb::Deleted).map(|change| change.name).collect()
}

#[tokio::test(start_paused = true)]
async fn in_the_background_the_owner_goes_first() {
    assert_eq!(delete_family(&Cluster::start(), DeleteParams::background()).await, ["parent", "child", "grandchild"]);
}

#[tokio::test(start_paused = true)]
async fn in_the_foreground_the_owner_goes_last() {
    assert_eq!(delete_family(&Cluster::start(), DeleteParams::foreground()).await, ["grandchild", "child", "parent"]);
}

#[tokio::test(start_paused = true)]
async fn orphans_stay_and_lose_their_reference() {
    let cluster = Cluster::start();
    assert_eq!(delete_family(&cluster, DeleteParams::orphan()).await, ["parent"]);
    assert_eq!(get(&cluster, "cm", "child").await["metadata"]["ownerReferences"], Value::Null);
}

#[tokio::test(start_paused = true)]
async fn an_object_stays_while_one_owner_does() {
    let cluster = Cluster::start();
    let (one, two) = (create_owned(&cluster, "one", &[]).await, create_owned(&cluster, "two", &[]).await);
    create_owned(&cluster, "shared", &[&one, &two]).await;
    delete(&cluster, "cm", "one").await;
    create_owned(&cluster, "late", &[&one]).await;
    settle(&cluster).await;
    assert_eq!(objects(&cluster, "cm").names().await, ["shared", "two"]);
}
