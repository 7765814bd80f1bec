//! What an administrator does around a group: evicting its pods, reclaiming its volumes and upgrading its operator.
//!
//! - The Eviction API allows one eviction in a group of three and refuses a second, unless the PodDisruptionBudget is
//!   disabled. A group of one has no PodDisruptionBudget.
//! - With the retention policy `Delete`, PVCs are deleted after a member leaves, and together with the RSM.
//! - An operator with a different agent image restarts no pod until the template changes. This test runs alone. It sets
//!   `RSM_AGENT_IMAGE` in the operator's Deployment to a second tag of the same agent, and then reverts it.

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::ResourceExt;
use quorate_e2e::{alone_in_namespace, eventually, evict, in_namespace, refused, restarts};
use serde_json::json;

use super::etcd::Etcd;

/// `e2e/run` gives the agent's image this second name.
const NEXT_AGENT: &str = "quorate.invalid/rsm-agent:e2e-next";

#[tokio::test]
async fn the_budget_guards_the_quorum_and_claims_go_on_request() -> Result<()> {
    in_namespace("rsm-evict", async |namespace| {
        let policy = json!({"whenScaled": "Delete", "whenDeleted": "Delete"});
        let etcd = Etcd::start(namespace, |spec| spec["persistentVolumeClaimRetentionPolicy"] = policy).await?;
        evicts_one_of_three(&etcd).await?;

        etcd.scale(1).await?;
        eventually("the leavers' claims to go", async || {
            let claims: Vec<_> =
                namespace.list::<PersistentVolumeClaim>().await?.iter().map(ResourceExt::name_any).collect();
            ensure!(claims == ["data-etcd-0"], "the claims are {claims:?}");
            Ok(())
        })
        .await?;

        namespace.loses_all("poddisruptionbudgets").await?;
        let last = namespace.api::<Pod>().get("etcd-0").await?;
        evict(namespace, "etcd-0").await.context("a group of one must not block a drain")?;
        etcd.rsm.has_replaced(&last).await?;
        etcd.settled().await?;

        namespace.kubectl(&["delete", "rsm", "etcd"]).await?;
        namespace.loses_all("rsm,pods,persistentvolumeclaims").await
    })
    .await
}

async fn evicts_one_of_three(etcd: &Etcd<'_>) -> Result<()> {
    let (rsm, namespace) = (&etcd.rsm, etcd.rsm.namespace);
    let pods = rsm.pods().await?;
    let set_finalizers = async |finalizers: &[&str]| {
        let patch = json!({"metadata": {"finalizers": finalizers}}).to_string();
        namespace.kubectl(&["patch", "pod", "etcd-1", "--type=merge", "-p", &patch]).await
    };
    rsm.allows_evictions(1).await?;

    // The finalizer keeps the first pod from being replaced, as the lack of a node would.
    set_finalizers(&["quorate.dev/e2e"]).await?;
    let while_one_is_down = async {
        evict(namespace, "etcd-1").await?;
        rsm.allows_evictions(0).await?;
        refused(evict(namespace, "etcd-2").await, "would violate the pod's disruption budget")?;

        rsm.patch_spec(json!({"podDisruptionBudget": {"enabled": false}})).await?;
        namespace.loses_all("poddisruptionbudgets").await?;
        evict(namespace, "etcd-2").await
    };
    let outcome = while_one_is_down.await;
    set_finalizers(&[]).await?;
    outcome?;

    for pod in &pods[1..] {
        rsm.has_replaced(pod).await?;
    }
    rsm.patch_spec(json!({"podDisruptionBudget": null})).await?;
    etcd.settled().await?;
    rsm.allows_evictions(1).await
}

/// Alone, since the groups that other tests make meanwhile would get the other agent.
#[tokio::test]
async fn an_upgrade_restarts_no_pod_until_the_template_changes() -> Result<()> {
    alone_in_namespace("rsm-upgrade", async |namespace| {
        let etcd = Etcd::start(namespace, |spec| spec["replicas"] = json!(1)).await?;
        let template = async || namespace.kubectl(&["get", "statefulset/etcd", "-o=jsonpath={.spec.template}"]).await;
        let agent = async || {
            let query = r#"-o=jsonpath={.spec.containers[?(@.name=="kb-role-probe")].image}"#;
            namespace.kubectl(&["get", "pod/etcd-0", query]).await
        };
        let (old_template, old_agent) = (template().await?, agent().await?);
        assert_ne!(old_agent, NEXT_AGENT);
        let pod = namespace.api::<Pod>().get("etcd-0").await?;

        let upgraded = async {
            // An edit outside the template, whose outcome shows that the new operator has been over the group.
            etcd.rsm.patch_spec(json!({"podDisruptionBudget": {"enabled": false}})).await?;
            etcd.settled().await?;
            assert_eq!(template().await?, old_template);
            let same = namespace.api::<Pod>().get("etcd-0").await?;
            assert_eq!((same.uid(), restarts(&same)), (pod.uid(), restarts(&pod)));

            etcd.rsm.patch_spec(json!({"template": {"metadata": {"annotations": {"release": "2"}}}})).await?;
            etcd.rsm.has_replaced(&pod).await?;
            etcd.settled().await?;
            assert_eq!(agent().await?, NEXT_AGENT);
            Ok(())
        };
        namespace.cluster().operator("rsm").with_variable("RSM_AGENT_IMAGE", NEXT_AGENT, upgraded).await
    })
    .await
}
