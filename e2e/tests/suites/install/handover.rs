//! Each operator's leader is lost in four ways. The API server's audit log then says who acted when.
//!
//! The leader is deleted, killed, cut off and frozen. Another pod must lead within 8 s of a deletion, and the standby
//! within 25 s in the other cases. A leader that is cut off must have exited by then, except that rsm's is only
//! suspended. A frozen one must exit when it is resumed. In the audit log, every request must come from the pod that
//! last wrote the Lease.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use k8s_openapi::{api::core::v1::Pod, jiff::Timestamp};
use kube::ResourceExt;
use quorate_e2e::{
    ControlPlane, Custom, Namespace, OPERATORS, Operator, alone_in_namespace, cut_off, eventually, kill_container,
    signal,
};
use serde_json::Value;

use super::chart;
use crate::fleet::{example, forbid_pods};

const CONTAINER: &str = "operator";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Loss {
    Deleted,
    /// With no way back, as when its machine dies.
    Killed,
    CutOff,
    /// Until its standby has taken over, as in a pause of its machine.
    Frozen,
}

const LOSSES: [Loss; 4] = [Loss::Deleted, Loss::Killed, Loss::CutOff, Loss::Frozen];

#[tokio::test]
async fn a_standby_takes_over_and_two_never_act_at_once() -> Result<()> {
    alone_in_namespace("install-handover", async |namespace| {
        let cluster = namespace.cluster();
        forbid_pods(namespace).await?;
        chart::uninstall(cluster).await?;
        let losses = async {
            chart::install(cluster, &[]).await?;
            for (round, loss) in LOSSES.into_iter().enumerate() {
                try_join_all(cluster.operators().map(|operator| lose_leader(namespace, operator, loss, round))).await?;
            }
            namespace.vanish().await
        };
        let records = ControlPlane::of(cluster).await?.auditing(losses).await?;
        cluster.operators().iter().try_for_each(|operator| only_the_holder_acted(operator, &records))
    })
    .await
}

async fn lose_leader(namespace: &Namespace, operator: Operator<'_>, loss: Loss, round: usize) -> Result<()> {
    let leader = operator.leader().await?;
    let standby = operator.pods().await?.into_iter().find(|pod| pod.uid() != leader.uid()).context("no standby")?;
    let delete = async || namespace.cluster().kubectl(OPERATORS, &["delete", "pod", &leader.name_any()], "").await;
    match loss {
        Loss::Deleted => drop(delete().await?),
        Loss::Killed | Loss::CutOff => cut_off(&leader).await?,
        Loss::Frozen => signal(&leader, CONTAINER, "STOP").await?,
    }
    if loss == Loss::Killed {
        kill_container(&leader, CONTAINER).await?;
    }
    let lost = Instant::now();

    // Work for the next leader, and for a frozen one when it thaws.
    let resource = Custom::apply(namespace, &example(operator.name, &format!("{}-{round}", operator.name))?).await?;
    let acquired = eventually(&format!("another {} to lead", operator.name), async || {
        let lease = operator.lease().await?;
        let holder = lease.holder_identity.unwrap_or_default();
        // A deleted pod's successor may be up in time to compete.
        let is_heir = holder.starts_with(&standby.name_any())
            || (loss == Loss::Deleted && !holder.is_empty() && !holder.starts_with(&leader.name_any()));
        ensure!(is_heir, "the Lease is held by '{holder}'");
        Ok(lease.acquire_time.context("the Lease does not say since when")?.0)
    })
    .await?;
    let (took, limit) = (lost.elapsed(), Duration::from_secs(if loss == Loss::Deleted { 8 } else { 25 }));
    println!("{loss:?}: another {} led after {took:.1?}", operator.name);
    ensure!(took < limit, "{loss:?}: {} had no leader for {took:?}", operator.name);

    match loss {
        // The audit log cannot show this, and such a leader could still reach the databases.
        Loss::CutOff => {
            let ended = gave_up(operator, &leader).await?;
            ensure!(
                ended < acquired || operator.name == "rsm",
                "{} ran until {ended}, and another led from {acquired}",
                leader.name_any()
            );
        }
        Loss::Frozen => {
            signal(&leader, CONTAINER, "CONT").await?;
            gave_up(operator, &leader).await?;
        }
        Loss::Deleted | Loss::Killed => {}
    }
    eventually("the new leader to act", async || {
        ensure!(resource.status().await?["observedGeneration"] == 1, "{} has no status", resource.name);
        Ok(())
    })
    .await?;
    if loss != Loss::Deleted {
        delete().await?;
    }
    Ok(())
}

/// Waits until the pod's first process has ended by itself, and says when.
async fn gave_up(operator: Operator<'_>, pod: &Pod) -> Result<Timestamp> {
    let ending = eventually(&format!("{} to exit", pod.name_any()), async || {
        let now = operator.pods().await?.into_iter().find(|other| other.uid() == pod.uid());
        let status = now.and_then(|pod| pod.status?.container_statuses?.pop()).context("it has no status")?;
        [status.last_state, status.state].into_iter().find_map(|state| state?.terminated).context("it still runs")
    })
    .await?;
    ensure!(
        ending
            .message
            .as_ref()
            .is_some_and(|it| it.contains("could not renew the Lease") || it.contains("has taken the Lease")),
        "it ended as {ending:?}"
    );
    Ok(ending.finished_at.context("it has no time")?.0)
}

/// Fails unless every request, but those about the Lease, came from the pod that had last written the Lease.
fn only_the_holder_acted(operator: &Operator<'_>, records: &[Value]) -> Result<()> {
    let user = format!("system:serviceaccount:{OPERATORS}:{}", operator.object_name());
    let mut records: Vec<_> = records.iter().filter(|record| record["user"]["username"] == user).collect();
    records.sort_by_key(|record| record["requestReceivedTimestamp"].as_str());

    let (mut holder, mut actors) = (None, Vec::new());
    for record in records {
        let pod = record["user"]["extra"]["authentication.kubernetes.io/pod-name"][0].as_str().context("no pod")?;
        if record["objectRef"]["resource"] != "leases" {
            ensure!(holder == Some(pod), "while {holder:?} held the Lease, {pod} sent {record}");
            actors.push(pod);
        } else if record["verb"] != "get" && matches!(record["responseStatus"]["code"].as_u64(), Some(200 | 201)) {
            holder = Some(pod);
        }
    }
    let requests = actors.len();
    actors.dedup();
    println!("{}: {requests} audited requests, from {} leaders in turn", operator.name, actors.len());
    ensure!(actors.len() == LOSSES.len() + 1, "these pods acted in turn: {actors:?}");
    Ok(())
}
