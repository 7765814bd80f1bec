//! Roles travel from each engine to labels, status and the Service, by every mechanism and handler.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1::Event;
use kube::ResourceExt;
use quorate_e2e::{block_port, eventually, in_namespace};
use serde_json::json;

use super::{
    etcd::{self, Etcd},
    resource::Rsm,
};

/// Where the agent serves its latest report to the operator.
const AGENT_PORT: u16 = 7373;

#[tokio::test]
async fn failed_readiness_checks_alone_carry_a_new_role() -> Result<()> {
    in_namespace("rsm-readiness", async |namespace| {
        let etcd = Etcd::start(namespace, |_| {}).await?;
        follows_by_events_alone(&etcd, "Unhealthy").await
    })
    .await
}

#[tokio::test]
async fn the_agents_own_events_alone_carry_a_new_role() -> Result<()> {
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
        let direct = json!("DirectAPIServerEventUpdate");
        let etcd = Etcd::start(namespace, |spec| spec["roleProbe"]["roleUpdateMechanism"] = direct).await?;
        follows_by_events_alone(&etcd, "checkRole").await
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
        // The second action never talks to etcd: all it knows is what the first one printed.
        let decide = r#"printf %s "$KB_RSM_LAST_STDOUT" | awk -F', ' '{print ($5 == "true" ? "leader" : "follower")}'"#;
        let probe = json!({
            "timeoutSeconds": 3,
            "customHandler": [
                {"image": etcd::IMAGE, "command": ["etcdctl", "endpoint", "status"]},
                {"image": etcd::IMAGE, "command": [decide]},
            ],
        });
        let etcd = Etcd::start(namespace, |spec| spec["roleProbe"] = probe).await?;
        etcd.move_leader(&etcd.a_follower().await?).await
    })
    .await
}

#[tokio::test]
async fn the_redis_handler_follows_a_failover() -> Result<()> {
    in_namespace("rsm-redis", async |namespace| {
        let roles = ["primary", "secondary"];
        namespace.kubectl(&["create", "secret", "generic", "redis", "--from-literal=password=two words"]).await?;
        let redis = Rsm::apply(namespace, &serde_saphyr::from_str(include_str!("redis.yaml"))?).await?;
        redis.ready().await?;
        redis.follows("redis-0", roles).await?;

        // Refused until the replica has finished its first sync.
        eventually("Redis to accept a failover", async || {
            namespace.exec("redis-0", &["redis-cli", "-e", "failover"]).await
        })
        .await?;
        redis.follows("redis-1", roles).await
    })
    .await
}

/// Cuts the operator off from the agents, so that polling cannot make up for an Event that never arrives.
async fn follows_by_events_alone(etcd: &Etcd<'_>, reason: &str) -> Result<()> {
    let namespace = etcd.rsm.namespace;
    let pods = etcd.rsm.pods().await?;
    for (pod, neighbour) in pods.iter().zip(pods.iter().cycle().skip(1)) {
        let dial = format!(": </dev/tcp/{}.etcd-headless/{AGENT_PORT}", pod.name_any());
        namespace.exec(&neighbour.name_any(), &["bash", "-c", &dial]).await?;
        block_port(pod, AGENT_PORT).await?;
        let outcome = namespace.exec(&neighbour.name_any(), &["bash", "-c", &dial]).await;
        ensure!(outcome.is_err(), "the agent of {} can still be polled", pod.name_any());
    }

    // There and back, so that a pod reports a role it has had before. A request that was open when the port closed
    // may still bring the first move, but not the second.
    let (first, second) = (etcd.leader().await?, etcd.a_follower().await?);
    etcd.move_leader(&second).await?;
    etcd.move_leader(&first).await?;

    let events = namespace.list::<Event>().await?;
    let reports = events.iter().filter(|event| is_report(event));
    let reasons: BTreeSet<_> = reports.map(|event| event.reason.as_deref()).collect();
    assert_eq!(reasons, [Some(reason)].into(), "reports must come by the chosen mechanism and no other");
    Ok(())
}

fn is_report(event: &Event) -> bool {
    event.message.as_deref().is_some_and(|message| message.contains(r#""operation":"checkRole""#))
}
