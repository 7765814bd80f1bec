//! The objects that an RSM owns, against a real API server's defaults, validation and field ownership.
//!
//! The objects of a settled RSM do not change, the update strategy can be changed, manual edits are reverted, and
//! deleting the RSM keeps its PVCs.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::Pod};
use kube::ResourceExt;
use quorate_e2e::{Namespace, eventually, in_namespace};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::etcd::Etcd;

const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

#[tokio::test]
async fn a_settled_rsm_is_left_alone_even_by_a_new_operator() -> Result<()> {
    in_namespace("rsm-settled", async |namespace| {
        let etcd = Etcd::start(namespace, |_| {}).await?;
        let versions =
            async || namespace.versions("rsm,statefulsets,services,configmaps,poddisruptionbudgets,jobs,pods").await;
        // The env ConfigMap follows status by one pass.
        sleep(Duration::from_secs(3)).await;
        let before = versions().await?;

        // A new process has no memory of what it wrote, and looks at everything again.
        namespace.cluster().operator("rsm").delete_pods().await?;
        sleep(Duration::from_secs(45)).await;
        assert_eq!(versions().await?, before);

        // The silence was not that of a dead operator.
        etcd.move_leader(&etcd.a_follower().await?).await
    })
    .await
}

/// The server defaults `rollingUpdate` under one strategy and refuses it under the other.
#[tokio::test]
async fn the_update_strategy_can_change_both_ways() -> Result<()> {
    in_namespace("rsm-strategy", async |namespace| {
        let etcd = Etcd::start(namespace, |spec| {
            spec["replicas"] = json!(1);
            spec["memberUpdateStrategy"] = Value::Null;
            spec["updateStrategy"] = json!({"type": "RollingUpdate"});
        })
        .await?;
        assert_eq!(stateful_set(namespace).await?["spec"]["updateStrategy"]["type"], "RollingUpdate");
        let pod = only_pod(&etcd).await?;

        for (member_strategy, strategy) in [(json!("Serial"), "OnDelete"), (Value::Null, "RollingUpdate")] {
            etcd.rsm.patch_spec(json!({"memberUpdateStrategy": member_strategy})).await?;
            etcd.settled().await?;
            assert_eq!(stateful_set(namespace).await?["spec"]["updateStrategy"]["type"], strategy);
        }
        assert_eq!(only_pod(&etcd).await?.uid(), pod.uid(), "a change of strategy must restart nothing");
        Ok(())
    })
    .await
}

#[tokio::test]
async fn edits_by_hand_are_undone_but_a_rollout_restart_is_not() -> Result<()> {
    in_namespace("rsm-drift", async |namespace| {
        let etcd = Etcd::start(namespace, |spec| spec["replicas"] = json!(1)).await?;

        namespace.kubectl(&["rollout", "restart", "statefulset/etcd"]).await?;
        eventually("the pod to be restarted", async || {
            ensure!(only_pod(&etcd).await?.annotations().contains_key(RESTARTED_AT), "it is the old one");
            Ok(())
        })
        .await?;
        let restarted = stateful_set(namespace).await?;

        namespace.kubectl(&["set", "env", "statefulset/etcd", "--containers=etcd", "BY_HAND=1"]).await?;
        eventually("the template to be as it was after the restart", async || {
            let now = stateful_set(namespace).await?;
            ensure!(now["metadata"]["generation"] != restarted["metadata"]["generation"], "the edit changed nothing");
            ensure!(now["spec"]["template"] == restarted["spec"]["template"], "it is {}", now["spec"]["template"]);
            Ok(())
        })
        .await?;
        etcd.settled().await
    })
    .await
}

#[tokio::test]
async fn deleting_an_rsm_removes_its_children_and_keeps_its_claims_and_password() -> Result<()> {
    in_namespace("rsm-delete", async |namespace| {
        // Growing leaves Jobs behind, which must go too.
        let etcd = Etcd::start(namespace, |spec| spec["replicas"] = json!(1)).await?;
        etcd.scale(2).await?;
        namespace.kubectl(&["create", "configmap", "bystander"]).await?;
        let objects = async || namespace.kubectl(&["get", "all,configmaps,pvc,secrets", "-o", "name"]).await;
        let before = objects().await?;
        for child in ["statefulset.apps/etcd", "service/etcd-headless", "configmap/etcd-rsm-env", "job.batch/etcd-"] {
            ensure!(before.contains(child), "{child} is not among {before}");
        }

        namespace.kubectl(&["delete", "rsm", "etcd"]).await?;
        let kept = [
            "configmap/bystander",
            "configmap/kube-root-ca.crt",
            "persistentvolumeclaim/data-etcd-0",
            "persistentvolumeclaim/data-etcd-1",
            "secret/etcd-password",
        ];
        eventually("the children to go", async || {
            let left = objects().await?;
            ensure!(left.lines().eq(kept), "these are left: {left}");
            Ok(())
        })
        .await
    })
    .await
}

async fn stateful_set(namespace: &Namespace) -> Result<Value> {
    Ok(serde_json::to_value(namespace.api::<StatefulSet>().get("etcd").await?)?)
}

async fn only_pod(etcd: &Etcd<'_>) -> Result<Pod> {
    etcd.rsm.pods().await?.pop().context("there is no pod")
}
