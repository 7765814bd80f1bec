//! Phases in which the resource is edited, left alone or deleted.

use std::{collections::BTreeSet, time::Duration};

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use kube::ResourceExt;
use quorate_e2e::{eventually, is_ready};
use serde_json::json;
use tokio::time::sleep;

use super::database::{Database, WRITER};
use crate::mysql::{Client, options};

const HIGHEST_FIRST: &[&str] = &["db-pxc-2", "db-pxc-1", "db-pxc-0"];

/// The proxies' checks, the probes and the transfers of later phases must all cope with this option.
const ONLY_TLS: &str = "[mysqld]\nrequire_secure_transport = ON\n";

pub(super) async fn set_dynamic_options(db: &Database<'_>) -> Result<()> {
    let servers = try_join_all(db.nodes().await?.iter().map(|node| db.directly(node))).await?;
    let edit = async |text: &str| db.patch_spec(json!({"pxc": {"configuration": format!("{ONLY_TLS}{text}")}})).await;
    options::change_without_restart(db, edit, &servers, ("db-pxc-0", "pxc")).await
}

/// Holds a session through HAProxy, and notes the node of each new one that it needs.
async fn keep_a_session(db: &Database<'_>, hosts: &mut Vec<String>) -> Result<()> {
    let login = db.through(WRITER).await?;
    loop {
        let mut session = login.open().await?;
        hosts.extend(session.rows("SELECT @@hostname").await?);
        while session.rows::<u8>("SELECT 1").await.is_ok() {
            sleep(Duration::from_millis(200)).await;
        }
    }
}

pub(super) async fn update(db: &Database<'_>) -> Result<()> {
    db.switch_over(1).await?;
    let mut hosts = Vec::new();
    let restart = async {
        db.patch_spec(json!({"pxc": {"configuration": format!("{ONLY_TLS}back_log = 22\n")}})).await?;
        eventually("every node to have the new setting", async || {
            for node in db.nodes().await?.iter().rev() {
                let value = db.directly(node).await?.value("SELECT @@back_log").await?;
                ensure!(value == "22", "{} has {value}", node.name);
            }
            Ok(())
        })
        .await?;
        db.settled().await?;
        // A proxy would by now have cut the session, had the writes gone back to the node that has returned.
        sleep(Duration::from_secs(8)).await;
        Ok(())
    };
    let update = async {
        tokio::select! {
            outcome = restart => outcome,
            failure = keep_a_session(db, &mut hosts) => failure,
        }
    };
    let mut down = BTreeSet::new();
    for pod in db.deleting(&["db-pxc-2", "db-pxc-0", "db-pxc-1"], db.sparing(&["db-haproxy"], update)).await? {
        if is_ready(&pod) {
            down.remove(&pod.name_any());
        } else {
            down.insert(pod.name_any());
        }
        ensure!(down.len() <= 1, "{down:?} were down together");
    }
    ensure!(hosts == ["db-pxc-1", "db-pxc-0"], "the client's sessions were on {hosts:?}");
    Ok(())
}

pub(super) async fn set_and_revert_an_impossible_affinity(db: &Database<'_>) -> Result<()> {
    let terms = json!([{"matchExpressions": [{"key": "example.com/no-such-label", "operator": "Exists"}]}]);
    let nowhere =
        json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}});
    let mistake = async {
        db.patch_spec(json!({"pxc": {"affinity": {"advanced": nowhere}}})).await?;
        eventually("the first new pod to find no machine", async || {
            let mut conditions = db.node(2).pod().await?.status.into_iter().filter_map(|it| it.conditions).flatten();
            ensure!(conditions.any(|it| it.reason.as_deref() == Some("Unschedulable")), "it is not unschedulable");
            Ok(())
        })
        .await?;
        db.reaches("initializing").await?;
        db.patch_spec(json!({"pxc": {"affinity": {"advanced": null}}})).await?;
        db.settled().await
    };
    db.sparing(&["db-pxc-0", "db-pxc-1", "db-haproxy"], mistake).await
}

/// The first node to get the option keeps its data and asks no donor, and the update goes no further.
pub(super) async fn set_and_revert_a_bad_option(db: &Database<'_>) -> Result<()> {
    let sound = db.get().await?.data["spec"]["pxc"]["configuration"].take();
    let (uuid, node) = (db.uuid().await?, db.node(2));
    let mistake = async {
        db.patch_spec(json!({"pxc": {"configuration": "[mysqld]\ninnodb_flush_method = careful\n"}})).await?;
        db.reports("does not start its server").await?;
        db.reaches("error").await?;
        node.is_down().await?;
        node.exec(&["grep", &uuid, "/var/lib/mysql/grastate.dat"]).await.context("the node has lost its position")?;
        ensure!(!node.log().await?.contains("Joining"), "{} tried to join", node.name);
        db.patch_spec(json!({"pxc": {"configuration": sound}})).await?;
        db.settled().await
    };
    db.sparing(&["db-pxc-0", "db-pxc-1", "db-haproxy"], mistake).await
}

pub(super) async fn grow_and_shrink(db: &Database<'_>, client: &Client) -> Result<()> {
    let scale = async |size: usize| {
        db.patch_spec(json!({"pxc": {"size": size}})).await?;
        db.settled().await
    };
    let there_and_back = async {
        scale(5).await?;
        db.holds_all_writes(client).await?;
        // The transfer script logs the command with which it receives the data.
        let log = db.node(3).log().await?.to_lowercase();
        ensure!(log.contains("openssl-listen"), "db-pxc-3 did not get its state transfer over TLS");

        let claims = db.claims().await?;
        db.deleting(&["db-pxc-4", "db-pxc-3"], scale(3)).await?;
        ensure!(claims.len() == 5 && db.claims().await? == claims, "not all of these claims stayed: {claims:?}");
        Ok(())
    };
    db.sparing(&["db-pxc-0", "db-pxc-1", "db-pxc-2", "db-haproxy"], there_and_back).await
}

/// kind's volumes cannot grow, so the test plays the driver's part. The API server's and the controllers' are real.
pub(super) async fn resize(db: &Database<'_>) -> Result<()> {
    let kubectl = async |arguments: &[&str]| db.namespace.kubectl(arguments).await;
    let request = async |size: &str| {
        let claim = json!({"resources": {"requests": {"storage": size}}});
        db.patch_spec(json!({"pxc": {"volumeSpec": {"persistentVolumeClaim": claim}}})).await
    };
    let allow_expansion = async |allowed: bool| {
        kubectl(&["patch", "storageclass/standard", "-p", &json!({"allowVolumeExpansion": allowed}).to_string()]).await
    };
    let template = "-o=jsonpath={.spec.volumeClaimTemplates[0].spec.resources.requests.storage}";
    let growth = async {
        allow_expansion(false).await?;
        request("2Gi").await?;
        db.reports("cannot grow").await?;
        db.settled().await?;
        ensure!(kubectl(&["get", "sts/db-pxc", template]).await? == "1Gi", "a refused size is in the StatefulSet");

        allow_expansion(true).await?;
        request("3Gi").await?;
        eventually("a new StatefulSet", async || {
            ensure!(kubectl(&["get", "sts/db-pxc", template]).await? == "3Gi", "it has the old size");
            Ok(())
        })
        .await?;
        db.reaches("initializing").await?;
        let grown = json!({"status": {"capacity": {"storage": "3Gi"}}}).to_string();
        for claim in db.claims().await?.keys() {
            kubectl(&["patch", "pvc", claim, "--subresource=status", "-p", &grown]).await?;
        }
        db.settled().await?;
        allow_expansion(false).await.map(drop)
    };
    db.sparing(&["db-pxc", "db-haproxy"], growth).await?;
    let annotations = db.get().await?.annotations().clone();
    ensure!(!annotations.contains_key("percona.com/pvc-resize-in-progress"), "the resize is still announced");
    Ok(())
}

/// With `autoRecovery` off, which must not keep a paused cluster from starting.
pub(super) async fn pause_and_resume(db: &Database<'_>) -> Result<()> {
    let (claims, uuid) = (db.claims().await?, db.uuid().await?);
    let pause = async {
        db.patch_spec(json!({"pause": true, "pxc": {"autoRecovery": false}})).await?;
        db.reaches("paused").await?;
        db.namespace.loses_all("pods").await
    };
    db.deleting(HIGHEST_FIRST, pause).await?;

    db.patch_spec(json!({"pause": false})).await?;
    db.settled().await?;
    ensure!(db.claims().await? == claims, "the claims are not those from before the pause");
    ensure!(db.uuid().await? == uuid, "the cluster began a new history");
    db.patch_spec(json!({"pxc": {"autoRecovery": null}})).await
}

/// A settled cluster gets no writes: not from a new operator, and not when that asks the agents again 30 s later.
pub(super) async fn rest(db: &Database<'_>) -> Result<()> {
    const KINDS: &[&str] =
        &["perconaxtradbclusters", "statefulsets", "services", "secrets", "configmaps", "poddisruptionbudgets"];
    db.sparing(&["db-pxc", "db-haproxy"], db.rests("pxc", KINDS)).await
}

pub(super) async fn delete(db: &Database<'_>) -> Result<()> {
    const FOREIGN: &str = "example.com/not-ours";
    let set_finalizers = async |finalizers: &[&str]| {
        let patch = json!({"metadata": {"finalizers": finalizers}}).to_string();
        db.namespace.kubectl(&["patch", "pxc", "db", "--type=merge", "-p", &patch]).await
    };
    // In both spellings, and with the one that must act first at the end.
    set_finalizers(&["delete-pxc-pvc", "percona.com/delete-ssl", FOREIGN, "delete-pxc-pods-in-order"]).await?;
    let deletion = async {
        db.namespace.kubectl(&["delete", "pxc", "db", "--wait=false"]).await?;
        eventually("the operator to release its finalizers, and no other", async || {
            let finalizers = db.get().await?.finalizers().to_vec();
            ensure!(finalizers == [FOREIGN], "the resource has {finalizers:?}");
            Ok(())
        })
        .await?;
        set_finalizers(&[]).await?;
        db.namespace
            .loses_all("pxc,pods,statefulsets,services,poddisruptionbudgets,persistentvolumeclaims,secrets")
            .await
    };
    db.deleting(HIGHEST_FIRST, deletion).await.map(drop)
}
