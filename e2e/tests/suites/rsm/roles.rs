//! Roles travel from each engine to labels, status and the Service, by every mechanism and handler.
//!
//! - Both mechanisms record their Events, and polling alone is enough to update a role.
//! - While the agents' port is blocked, the status says so, and an Event changes no label.
//! - A custom handler passes each command's output to the next.
//! - When a demoted Redis primary restarts and reports that it is the leader, the Service stays with the promoted pod.

use std::{collections::BTreeSet, time::Duration};

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1::{Event, Pod};
use kube::{ResourceExt, api::DeleteParams};
use quorate_e2e::{block_port, consistently, eventually, in_namespace, kill_container, served_by};
use serde_json::json;

use super::{
    etcd::{self, Etcd},
    resource::Rsm,
};

/// Where the agent serves its latest report to the operator.
const AGENT_PORT: u16 = 7373;

#[tokio::test]
async fn no_event_moves_a_label_while_the_agents_cannot_be_asked() -> Result<()> {
    in_namespace("rsm-readiness", async |namespace| {
        let etcd = Etcd::start(namespace, |_| {}).await?;
        let (leader, follower) = (etcd.leader().await?, etcd.a_follower().await?);
        reports_arrive_as(&etcd, "Unhealthy").await?;
        for pod in etcd.rsm.pods().await? {
            block_port(&pod, AGENT_PORT).await?;
        }
        etcd.rsm.has_event("Warning", "AgentsUnreachable", &format!("port {AGENT_PORT}")).await?;

        let pod = namespace.api::<Pod>().get(&follower).await?;
        let report = json!({"event": "Success", "role": "leader", "originalRole": "follower", "version": i64::MAX});
        namespace
            .apply(&json!({
                "apiVersion": "v1",
                "kind": "Event",
                "metadata": {"name": "by-hand"},
                "involvedObject": {"kind": "Pod", "namespace": namespace.name(), "name": follower, "uid": pod.uid()},
                "reason": "checkRole",
                "message": report.to_string(),
            }))
            .await?;
        stays_with(&etcd.rsm, &leader, Duration::from_secs(5)).await
    })
    .await
}

#[tokio::test]
async fn the_agent_records_its_own_events_if_it_may() -> Result<()> {
    in_namespace("rsm-direct", async |namespace| {
        namespace.kubectl(&["create", "role", "report", "--verb=create", "--resource=events"]).await?;
        namespace
            .apply(&json!({
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": "RoleBinding",
                "metadata": {"name": "report"},
                "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "report"},
                "subjects": [{"kind": "ServiceAccount", "name": "default"}],
            }))
            .await?;
        let etcd = Etcd::start(namespace, |spec| {
            spec["replicas"] = json!(1);
            spec["roleProbe"]["roleUpdateMechanism"] = json!("DirectAPIServerEventUpdate");
            spec["template"]["spec"]["automountServiceAccountToken"] = json!(true);
        })
        .await?;
        reports_arrive_as(&etcd, "checkRole").await
    })
    .await
}

/// The agents may not create Events here, so only the operator's polling can bring it a role.
#[tokio::test]
async fn polling_alone_carries_a_new_role() -> Result<()> {
    in_namespace("rsm-polling", async |namespace| {
        let direct = json!("DirectAPIServerEventUpdate");
        let etcd = Etcd::start(namespace, |spec| spec["roleProbe"]["roleUpdateMechanism"] = direct).await?;
        etcd.move_leader(&etcd.a_follower().await?).await?;
        let events = namespace.list::<Event>().await?;
        assert_eq!(events.iter().filter(|event| is_report(event)).count(), 0);
        Ok(())
    })
    .await
}

#[tokio::test]
async fn a_custom_handler_chains_its_actions() -> Result<()> {
    in_namespace("rsm-custom", async |namespace| {
        // The second action never talks to etcd: all it knows is what the first one printed. It names no image, so it
        // runs in the engine's.
        let decide = r#"printf %s "$KB_RSM_LAST_STDOUT" | awk -F', ' '{print ($5 == "true" ? "leader" : "follower")}'"#;
        let probe = json!({
            "timeoutSeconds": 3,
            "customHandler": [
                {"image": etcd::IMAGE, "command": ["etcdctl", "endpoint", "status"]},
                {"command": [decide]},
            ],
        });
        let etcd = Etcd::start(namespace, |spec| spec["roleProbe"] = probe).await?;
        etcd.move_leader(&etcd.a_follower().await?).await
    })
    .await
}

/// No Sentinel runs here, and `redis-0` always starts as a primary, with no data.
#[tokio::test]
async fn the_service_follows_a_promotion_and_not_a_restarted_former_primary() -> Result<()> {
    in_namespace("rsm-redis", async |namespace| {
        let (roles, pods) = (["primary", "secondary"], namespace.api::<Pod>());
        let cli = async |pod, args: &[&str]| namespace.exec(pod, &[&["redis-cli", "-e"], args].concat()).await;
        namespace.kubectl(&["create", "secret", "generic", "redis", "--from-literal=password=two words"]).await?;
        let redis = Rsm::apply(namespace, &serde_saphyr::from_str(include_str!("redis.yaml"))?).await?;
        redis.ready().await?;
        redis.follows("redis-0", roles).await?;

        // Refused until the replica has finished its first sync.
        eventually("Redis to accept a failover", async || cli("redis-0", &["failover"]).await).await?;
        redis.follows("redis-1", roles).await?;
        eventually("a write through the Service", async || {
            cli("redis-1", &["-h", "redis", "set", "key", "kept"]).await
        })
        .await?;

        // First the engine restarts beside an agent that knew it as a replica, and then the whole pod does.
        let former = pods.get("redis-0").await?;
        kill_container(&former, "redis").await?;
        for replaces_pod in [false, true] {
            if replaces_pod {
                pods.delete("redis-0", &DeleteParams::default()).await?;
                redis.has_replaced(&former).await?;
            }
            stays_with(&redis, "redis-1", Duration::from_secs(20)).await?;
            ensure!(cli("redis-0", &["role"]).await?.starts_with("master"), "redis-0 does not claim to lead");
            assert_eq!(cli("redis-1", &["-h", "redis", "get", "key"]).await?, "kept\n");
            assert_eq!(redis.condition("Degraded").await?["reason"], "RivalLeaders");
        }

        cli("redis-0", &["replicaof", "redis-1.redis-headless", "6379"]).await?;
        redis.follows("redis-1", roles).await?;
        redis.ready().await
    })
    .await
}

async fn stays_with(rsm: &Rsm<'_>, leader: &str, period: Duration) -> Result<()> {
    consistently(&format!("the Service to stay with {leader}"), period, async || {
        let served = served_by(rsm.namespace, &rsm.name).await?;
        ensure!(served == [leader], "it leads to {served:?}");
        Ok(())
    })
    .await
}

async fn reports_arrive_as(etcd: &Etcd<'_>, reason: &str) -> Result<()> {
    eventually("reports to come by the chosen mechanism and no other", async || {
        let events = etcd.rsm.namespace.list::<Event>().await?;
        let reports = events.iter().filter(|event| is_report(event));
        let reasons: BTreeSet<_> = reports.map(|event| event.reason.as_deref()).collect();
        ensure!(reasons == [Some(reason)].into(), "their reasons are {reasons:?}");
        Ok(())
    })
    .await
}

fn is_report(event: &Event) -> bool {
    event.message.as_deref().is_some_and(|message| message.contains(r#""operation":"checkRole""#))
}
