//! How long a first start and a rolling restart take, and where the time goes. Only correctness is asserted.
//!
//! With one server, the test measures the time from `kubectl apply` to `UpToDate`, and that of a `DataMemory` change,
//! as a watch sees them. It prints when each pod was deleted, created, initialised and ready. Run it with `KEEP=1
//! ONLY=ndb e2e/run ndb::timing`.

use std::{collections::BTreeSet, time::Instant};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::{ResourceExt, api::DynamicObject};
use quorate_e2e::{History, Namespace, alone_in_namespace, eventually, is_ready};
use serde_json::json;

use super::{
    changes::{has_the_new_data_memory, set_data_memory},
    database::{Database, example, is_up_to_date},
    roll::rolling,
    tables::Witness,
};

#[tokio::test]
async fn a_small_cluster_starts_and_rolls() -> Result<()> {
    let mut manifest = example()?;
    manifest["spec"]["mysqlNode"]["nodeCount"] = json!(1);
    alone_in_namespace("ndb-timing", async |namespace| {
        earlier_pods_have_gone(namespace).await?;

        let pods = History::record(namespace.api::<Pod>()).await?;
        let began = Instant::now();
        let db = Database::apply(namespace, &manifest).await?;
        let statuses = db.history().await?;
        db.up_to_date().await?;
        report("apply", began, &db, statuses, pods).await?;
        db.expose().await?;
        db.settled().await?;
        let witness = Witness::create(&db).await?;

        let (statuses, pods) = (db.history().await?, History::record(namespace.api::<Pod>()).await?);
        let began = Instant::now();
        let rolled = rolling(&db, set_data_memory(&db)).await;
        // The timeline also explains a roll that went wrong.
        let reported = report("a DataMemory change", began, &db, statuses, pods).await;
        rolled.and(reported)?;
        db.settled().await?;
        has_the_new_data_memory(&db).await?;
        witness.saw_no_outage(&db).await?;
        db.delete().await
    })
    .await
}

/// A test does not wait for its namespace to go, and pods that are stopping would slow these.
async fn earlier_pods_have_gone(namespace: &Namespace) -> Result<()> {
    eventually("earlier tests' pods to go", async || {
        let query = ["get", "pods", "--all-namespaces", "-o=jsonpath={.items[*].metadata.deletionTimestamp}"];
        ensure!(namespace.kubectl(&query).await?.trim().is_empty(), "some are still stopping");
        Ok(())
    })
    .await
}

/// Prints when each pod passed each milestone, and when the watch first showed the newest spec as applied.
async fn report(
    what: &str,
    began: Instant,
    db: &Database<'_>,
    statuses: History<DynamicObject>,
    pods: History<Pod>,
) -> Result<()> {
    let generation = db.get().await?.metadata.generation;
    let mut passed = BTreeSet::new();
    for (at, pod) in pods.finish_timed().await? {
        let news: Vec<_> = milestones(&pod).filter(|milestone| passed.insert((pod.uid(), *milestone))).collect();
        if at > began && !news.is_empty() {
            println!("{:6.1} s  {:12} {}", (at - began).as_secs_f64(), pod.name_any(), news.join(", "));
        }
    }
    let mut statuses = statuses.finish_timed().await?.into_iter();
    let done = statuses.find(|(_, it)| it.metadata.generation == generation && is_up_to_date(it).is_ok());
    let (at, _) = done.context("the watch never showed UpToDate")?;
    println!("from {what} to UpToDate: {:.1?}\n", at - began);
    Ok(())
}

fn milestones(pod: &Pod) -> impl Iterator<Item = &'static str> {
    let status = pod.status.clone().unwrap_or_default();
    let has = |type_| status.conditions.iter().flatten().any(|it| it.type_ == type_ && it.status == "True");
    let mut states = status.container_statuses.iter().flatten().filter_map(|it| it.state.as_ref());
    let milestones = [
        ("created", true),
        ("scheduled", has("PodScheduled")),
        ("has its network", has("PodReadyToStartContainers")),
        ("initialised", has("Initialized")),
        ("running", states.any(|state| state.running.is_some())),
        ("ready", is_ready(pod)),
        ("deleted", pod.metadata.deletion_timestamp.is_some()),
        // The kubelet removes a pod that has stopped by taking away the rest of its grace.
        ("gone", pod.metadata.deletion_grace_period_seconds == Some(0)),
    ];
    milestones.into_iter().filter_map(|(name, is_passed)| is_passed.then_some(name))
}
