//! The lead changes hands: by itself, on request, and in a crash. The bounds are loose, and `bench` does the timing.
//!
//! Without the help of Events, the Service follows `etcdctl move-leader` within 10 s and a SIGKILL within 15 s.
//! Switchovers to a named pod and to `any` succeed. Those to a pod that is no member, or that is down, are refused. The
//! status and the Events report each result.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use quorate_e2e::{alone_in_namespace, eventually, is_ready, kill_container, sparing};
use serde_json::json;

use super::etcd::{Etcd, keep_killed_members_down};

/// A probe period of 2 s, and room for a busy host. The poll of a quiet group comes only every 30 s.
const AFTER_A_MOVE: Duration = Duration::from_secs(10);
/// A crash adds an election, or two.
const AFTER_A_CRASH: Duration = Duration::from_secs(15);

#[tokio::test]
async fn the_service_follows_moves_switchovers_and_a_crash() -> Result<()> {
    alone_in_namespace("rsm-lead", async |namespace| {
        let etcd = Etcd::start(namespace, |spec| {
            keep_killed_members_down(spec);
            // The agents may not create Events here, so nothing that the operator watches tells of a new role.
            spec["roleProbe"]["roleUpdateMechanism"] = json!("DirectAPIServerEventUpdate");
        })
        .await?;
        sparing(namespace, &["etcd-"], moves_unannounced(&etcd)).await?;
        switches_over(&etcd).await?;
        crashes(&etcd).await
    })
    .await
}

/// Three times, so that a slow poll cannot pass by luck.
async fn moves_unannounced(etcd: &Etcd<'_>) -> Result<()> {
    for _ in 0..3 {
        let follower = etcd.a_follower().await?;
        let began = Instant::now();
        etcd.move_leader(&follower).await?;
        ensure!(began.elapsed() < AFTER_A_MOVE, "the Service followed a move after {:?}", began.elapsed());
    }
    Ok(())
}

async fn switches_over(etcd: &Etcd<'_>) -> Result<()> {
    let rsm = &etcd.rsm;
    let first = etcd.leader().await?;
    let named = etcd.members().await?.into_keys().rfind(|name| *name != first).context("there is no follower")?;
    let outcome = rsm.switch_over(&named, "Succeeded").await?;
    ensure!(outcome["target"] == *named && outcome["from"] == *first && outcome["to"] == *named, "it is {outcome}");
    assert_eq!(etcd.leader().await?, named);
    rsm.has_event("Normal", "SwitchoverStarted", &format!("{first} hands over to {named}")).await?;
    rsm.has_event("Normal", "SwitchoverSucceeded", &format!("{named} leads")).await?;
    etcd.settled().await?;

    let outcome = rsm.switch_over("any", "Succeeded").await?;
    let best = etcd.leader().await?;
    ensure!(best != named && outcome["from"] == *named && outcome["to"] == *best, "{best} leads after {outcome}");
    etcd.settled().await?;

    is_refused(etcd, "etcd-7", "etcd-7 is not a member").await?;
    assert_eq!(etcd.leader().await?, best);
    Ok(())
}

async fn crashes(etcd: &Etcd<'_>) -> Result<()> {
    let (pods, old) = (etcd.rsm.namespace.api::<Pod>(), etcd.leader().await?);
    let killed = pods.get(&old).await?;
    kill_container(&killed, "etcd").await?;
    let began = Instant::now();
    let new = etcd.rsm.successor_of(&old).await?;
    ensure!(began.elapsed() < AFTER_A_CRASH, "the Service followed a crash after {:?}", began.elapsed());

    eventually("the killed pod to show it", async || {
        ensure!(!is_ready(&pods.get(&old).await?), "it is Ready");
        Ok(())
    })
    .await?;
    is_refused(etcd, &old, &format!("{old} is not Ready")).await?;

    etcd.replace(&killed).await?;
    assert_eq!(etcd.leader().await?, new);
    Ok(())
}

async fn is_refused(etcd: &Etcd<'_>, target: &str, reason: &str) -> Result<()> {
    let outcome = etcd.rsm.switch_over(target, "Refused").await?;
    ensure!(outcome["message"].as_str().is_some_and(|message| message.contains(reason)), "it is {outcome}");
    etcd.rsm.has_event("Warning", "SwitchoverRefused", reason).await
}
