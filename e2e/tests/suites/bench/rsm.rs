//! How long the Service trails etcd's own election.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use k8s_openapi::{
    api::{core::v1::Pod, discovery::v1::EndpointSlice},
    jiff::Timestamp,
};
use kube::{ResourceExt, api::LogParams};
use quorate_e2e::{History, alone_in_namespace, eventually, kill_container_timed};
use serde_json::Value;
use tokio::time::sleep;

use super::Spread;
use crate::rsm::etcd::{Etcd, keep_killed_members_down};

const KILLS: u32 = 10;
const TARGET_SECONDS: f64 = 0.5;
/// The default, which the example keeps.
const PROBE_PERIOD: Duration = Duration::from_secs(2);
/// Lets the operator and the agents go back to their idle pace.
const REST: Duration = Duration::from_secs(6);

#[tokio::test]
#[ignore = "run by make bench"]
async fn the_service_trails_an_election_by_under_half_a_second() -> Result<()> {
    alone_in_namespace("rsm-bench", async |namespace| {
        let etcd = Etcd::start(namespace, keep_killed_members_down).await?;
        println!("\nkill  killed  elected  election  EndpointSlice  difference");
        let mut differences = Vec::new();
        for kill in 1..=KILLS {
            // So that the kills do not all fall on the same part of a probe period.
            sleep(REST + PROBE_PERIOD * kill / KILLS).await;
            let killed = namespace.api::<Pod>().get(&etcd.leader().await?).await?;
            let Failover { leader, elected, served } = fail_over(&etcd, &killed).await?;
            let (old, difference) = (killed.name_any(), served - elected);
            println!("{kill:>4}  {old}  {leader:<7}  {elected:>6.3} s  {served:>11.3} s  {difference:>8.3} s");
            differences.push(difference);
            // A new pod, which has no restart back-off.
            etcd.replace(&killed).await?;
        }

        let difference = Spread::of(differences)?;
        println!("difference: {difference:.3} s");
        ensure!(difference.median < TARGET_SECONDS, "the median is not under {TARGET_SECONDS} s");
        namespace.vanish().await
    })
    .await
}

/// The times are seconds since the kill.
struct Failover {
    leader: String,
    elected: f64,
    served: f64,
}

/// The node is a container on this host, so the kill, etcd's log and this process all read one clock.
async fn fail_over(etcd: &Etcd<'_>, old: &Pod) -> Result<Failover> {
    let namespace = etcd.rsm.namespace;
    let slices = History::record(namespace.api::<EndpointSlice>()).await?;
    let (instant, time) = (Instant::now(), Timestamp::now());
    let killed = kill_container_timed(old, "etcd").await?;
    let leader = etcd.rsm.successor_of(&old.name_any()).await?;

    // The watch may be a moment behind the list that has just shown the change.
    sleep(Duration::from_secs(1)).await;
    let versions = slices.finish_timed().await?;
    let mut changes = versions.iter().filter(|(arrived, _)| *arrived > instant);
    let (arrived, _) = changes.find(|(_, slice)| serves(slice, &leader)).context("the watch missed the change")?;
    let served = time + arrived.duration_since(instant);

    let of_etcd = LogParams { container: Some("etcd".to_owned()), ..LogParams::default() };
    let elected = eventually(&format!("{leader} to log its election"), async || {
        let log = namespace.api::<Pod>().logs(&leader, &of_etcd).await?;
        log.lines().filter_map(election).find(|elected| *elected > killed).context("it has not")
    })
    .await?;

    let since_the_kill = |moment: Timestamp| moment.duration_since(killed).as_secs_f64();
    Ok(Failover { leader, elected: since_the_kill(elected), served: since_the_kill(served) })
}

/// Whether this is a slice of the leader's Service, with `pod` as a ready endpoint.
fn serves(slice: &EndpointSlice, pod: &str) -> bool {
    let is_the_leaders = slice.labels().get("kubernetes.io/service-name").is_some_and(|service| service == "etcd");
    let slice = serde_json::to_value(slice).unwrap_or_default();
    let mut endpoints = slice["endpoints"].as_array().into_iter().flatten();
    is_the_leaders && endpoints.any(|it| it["targetRef"]["name"] == pod && it["conditions"]["ready"] == true)
}

/// When a member became leader, if this line of its log says that it did.
pub(super) fn election(line: &str) -> Option<Timestamp> {
    let entry: Value = serde_json::from_str(line).ok()?;
    entry["msg"].as_str().filter(|message| message.contains("became leader at term"))?;
    entry["ts"].as_str()?.parse().ok()
}
