//! Phases in which nodes restart, die, are added or are left alone.

use anyhow::{Result, ensure};
use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::Pod};
use kube::{ResourceExt, api::DeleteParams};
use quorate_e2e::{eventually, is_ready, kill_container, restarts, sparing};
use serde_json::json;

use super::{
    database::{DATA, Database, MANAGEMENT, SERVERS},
    roll::rolling,
    tables,
};

const FIRST: &str = "db-ndbmtd-0";
const SECOND: &str = "db-ndbmtd-1";
const CONTAINER: &str = "ndbmtd-container";
/// Not the example's.
const DATA_MEMORY_MIB: usize = 32;

pub(crate) async fn set_data_memory(db: &Database<'_>) -> Result<()> {
    db.patch_spec(json!({"dataNode": {"config": {"DataMemory": format!("{DATA_MEMORY_MIB}M")}}})).await
}

pub(super) async fn has_the_new_data_memory(db: &Database<'_>) -> Result<()> {
    db.data_nodes_have("DataMemory", DATA_MEMORY_MIB << 20).await
}

/// The operator goes when a group has one node down, which is when its successor could do the most harm.
pub(super) async fn change_data_memory_and_lose_the_operator(db: &Database<'_>) -> Result<()> {
    let (first, second) = (db.pod(FIRST).await?, db.pod(SECOND).await?);
    let is_untouched = async |old: &Pod| {
        let now = db.namespace.api::<Pod>().get_opt(&old.name_any()).await?;
        anyhow::Ok(now.is_some_and(|now| now.uid() == old.uid() && now.metadata.deletion_timestamp.is_none()))
    };
    let change = async {
        set_data_memory(db).await?;
        eventually("the roll to reach the data nodes", async || {
            ensure!(!is_untouched(&first).await?, "{FIRST} has not been deleted");
            Ok(())
        })
        .await?;
        ensure!(is_untouched(&second).await?, "{SECOND} was deleted before the operator's pod could be");
        db.namespace.cluster().operator("ndb").replace_pods().await.map(drop)
    };
    rolling(db, change).await?;
    db.settled().await?;
    has_the_new_data_memory(db).await
}

/// A node that kept its files would refuse to start with another number of them.
pub(super) async fn change_the_redo_log(db: &Database<'_>) -> Result<()> {
    rolling(db, db.patch_spec(json!({"dataNode": {"config": {"NoOfFragmentLogFiles": 5}}}))).await?;
    db.settled().await?;
    db.data_nodes_have("NoOfFragmentLogFiles", 5).await
}

/// The kubelet starts it again, at the same address.
pub(super) async fn kill_a_data_node(db: &Database<'_>) -> Result<()> {
    let killed = db.pod(FIRST).await?;
    let crash = async {
        kill_container(&killed, CONTAINER).await?;
        rejoins(db, FIRST, |now| now.uid() == killed.uid() && restarts(now) > restarts(&killed)).await
    };
    sparing(db.namespace, &[MANAGEMENT, SECOND, SERVERS], crash).await
}

/// It comes back in a new pod, at a new address.
pub(super) async fn kill_a_data_pod(db: &Database<'_>) -> Result<()> {
    let killed = db.pod(SECOND).await?;
    let crash = async {
        kill_container(&killed, CONTAINER).await?;
        // With no grace at all, its successor could start before the kubelet has let go of this one.
        db.namespace.api::<Pod>().delete(SECOND, &DeleteParams::default().grace_period(1)).await?;
        rejoins(db, SECOND, |now| now.uid() != killed.uid()).await
    };
    sparing(db.namespace, &[MANAGEMENT, FIRST, SERVERS], crash).await
}

async fn rejoins(db: &Database<'_>, name: &str, is_new: impl Fn(&Pod) -> bool) -> Result<()> {
    eventually(&format!("{name} to start again"), async || {
        let now = db.pod(name).await?;
        ensure!(is_new(&now), "it has not been restarted");
        ensure!(is_ready(&now), "it is not Ready");
        Ok(())
    })
    .await?;
    db.settled().await
}

pub(super) async fn grow(db: &Database<'_>) -> Result<()> {
    let (root, old_ids) = (db.root().await?, db.data_ids().await?);
    // NDB refuses to spread this one. Its name comes first, so an operator that gave up on it would not reach the other.
    tables::create_filled(&root, "fixed", "PARTITION BY KEY () PARTITIONS 2").await?;
    rolling(db, db.patch_spec(json!({"dataNode": {"nodeCount": 4}}))).await?;

    // No waiting here: the status has said that all is done.
    tables::is_on(&root, "order-items", &db.data_ids().await?).await?;
    tables::is_on(&root, "fixed", &old_ids).await?;
    tables::is_filled(&root, "fixed").await?;
    let set = db.namespace.api::<StatefulSet>().get(DATA).await?;
    let is_announced = set.annotations().contains_key("mysql.oracle.com/add-node-online-in-progress");
    ensure!(!is_announced, "{DATA} still says that nodes are being added");
    Ok(())
}

pub(super) async fn rest(db: &Database<'_>) -> Result<()> {
    // Not service accounts: the API server counts each pod's request for a token as a write to them.
    const KINDS: &[&str] = &[
        "ndbclusters",
        "statefulsets",
        "services",
        "secrets",
        "configmaps",
        "poddisruptionbudgets",
        "networkpolicies",
        "persistentvolumeclaims",
    ];
    sparing(db.namespace, &[MANAGEMENT, DATA, SERVERS], db.rests("ndb", KINDS)).await
}
