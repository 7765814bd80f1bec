//! Each engine's example on three workers with local volumes, under a client that writes through its Service.
//!
//! Every worker loses power in turn. The leader's is then frozen, cut off, drained, and finally lost for good. In each
//! phase, writes must resume while the machine is still away, and the cluster must then become whole with no help and
//! with every acknowledged write. A killed worker keeps its page cache, so the loss of unsynced writes cannot be seen.

pub(crate) mod etcd;
pub(crate) mod galera;
mod merge;
pub(crate) mod ndb;
mod valkey;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::ResourceExt;
use quorate_e2e::{Custom, Machine, Outage, chosen_phases, eventually, served_by, within};

const PHASES: [&str; 6] = ["kill", "freeze", "cut", "cut-control-plane", "drain", "lose"];
/// How soon a silent pod must leave its Service.
const LEAVES_WITHIN: Duration = Duration::from_secs(10);
/// What is added to that if the acting operator was on the same machine.
const TAKEOVER: Duration = Duration::from_secs(20);
/// Kubernetes takes a minute to remove the pods of a deleted Node, and the copy then takes another.
const REPLACED_WITHIN: Duration = Duration::from_mins(8);

/// A running database with its client.
pub(crate) trait Engine {
    /// The operator's name.
    const OPERATOR: &str;
    /// The Service that the client writes through.
    const SERVICE: &str;
    /// The longest time without an acknowledged write when a machine falls silent.
    const LONGEST_GAP: Duration;

    fn resource(&self) -> &Custom<'_>;

    /// The pod whose loss matters most, by the engine's own account.
    async fn leader(&self) -> Result<String>;

    /// A pod with a volume, to lose for good.
    async fn member_to_lose(&self) -> Result<String> {
        self.leader().await
    }

    /// Waits until the engine, the pods and the operator agree that the database is whole.
    async fn settled(&self) -> Result<()>;

    /// Runs `phase`, and fails if the client waits for longer than `limit` for a write.
    async fn throughout(&self, name: &str, limit: Duration, phase: impl Future<Output = Result<()>>) -> Result<()>;

    /// Waits until several more writes have been acknowledged.
    async fn writes(&self) -> Result<()>;

    async fn holds_all_writes(&self) -> Result<()>;
}

async fn survives_every_loss<E: Engine>(db: &E) -> Result<()> {
    let namespace = db.resource().namespace;
    db.resource().condition("Redundant").await?;
    let mut late = Vec::new();
    for phase in chosen_phases(PHASES)? {
        let leaders = Machine::of(namespace, &db.leader().await?).await?;
        match phase {
            "kill" => {
                for machine in Machine::all(namespace).await?.0 {
                    outage(db, &machine, Outage::Killed, &mut late).await?;
                }
            }
            "freeze" => outage(db, &leaders, Outage::Frozen, &mut late).await?,
            "cut" => outage(db, &leaders, Outage::CutOff, &mut late).await?,
            "cut-control-plane" => outage(db, &leaders, Outage::CutFromControlPlane, &mut late).await?,
            "drain" => outage(db, &leaders, Outage::Drained, &mut late).await?,
            _ => {
                let operator = namespace.cluster().operator(E::OPERATOR);
                operator.with_variable("QUORATE_REPLACE_AFTER_SECONDS", "10", loss(db)).await?;
            }
        }
    }
    ensure!(late.is_empty(), "{} led elsewhere only after: {late:#?}", E::SERVICE);
    Ok(())
}

/// Adds to `late` if the Service keeps a silent pod for too long. That does not spoil the later phases.
async fn outage<E: Engine>(db: &E, machine: &Machine<'_>, outage: Outage, late: &mut Vec<String>) -> Result<()> {
    let (resource, lost) = (db.resource(), machine.pods().await?);
    let had_operator = machine.runs(&resource.namespace.cluster().operator(E::OPERATOR).leader().await?);
    let away = async {
        let began = Instant::now();
        if outage == Outage::CutFromControlPlane {
            // The engine notices nothing, so nothing happens until Kubernetes does.
            resource.says("Degraded", true, &format!("node {machine} is not Ready")).await?;
        }
        eventually(&format!("{} to lead elsewhere", E::SERVICE), async || {
            let served = served_by(resource.namespace, E::SERVICE).await?;
            ensure!(!served.is_empty() && served.iter().all(|pod| !lost.contains(pod)), "it leads to {served:?}");
            Ok(())
        })
        .await?;
        let (took, limit) = (began.elapsed(), LEAVES_WITHIN + if had_operator { TAKEOVER } else { Duration::ZERO });
        println!(
            "{} led elsewhere after {took:.1?}{}",
            E::SERVICE,
            if had_operator { ", with a new operator" } else { "" }
        );
        if outage != Outage::CutFromControlPlane && took > limit {
            late.push(format!("{took:.1?} while {machine} was {outage:?}, and the limit is {limit:?}"));
        }
        db.writes().await?;
        // A drained pod that has no volume may be running elsewhere already.
        if outage != Outage::Drained {
            resource.says("Ready", false, "").await?;
        }
        resource.says("Available", true, "").await
    };
    // The client is on the control plane, so it too loses a machine that is cut from there, until Kubernetes notices.
    let limit = match outage {
        Outage::CutFromControlPlane => Duration::from_secs(90),
        Outage::Drained => Duration::from_secs(6),
        _ => E::LONGEST_GAP,
    };
    let name = format!("{machine} {outage:?}, with {}", lost.join(", "));
    db.throughout(&name, limit, machine.during(outage, away)).await?;
    heals(db, machine).await
}

async fn loss<E: Engine>(db: &E) -> Result<()> {
    let (namespace, victim) = (db.resource().namespace, db.member_to_lose().await?);
    let (machine, (_, spare)) = (Machine::of(namespace, &victim).await?, Machine::all(namespace).await?);
    let claims = async || {
        let claims = namespace.list::<PersistentVolumeClaim>().await?;
        anyhow::Ok(claims.iter().map(|claim| (claim.name_any(), claim.uid())).collect::<Vec<_>>())
    };
    let (before, lost) = (claims().await?, machine.pods().await?);
    let was_lost = |claim: &str| lost.iter().any(|pod| claim.ends_with(pod));
    let replaced = async {
        let began = Instant::now();
        within(REPLACED_WITHIN, "new PVCs for the lost members, and for no other", async || {
            let now = claims().await?;
            let is_right = |old: &(String, _)| now.iter().any(|new| new.0 == old.0 && (new != old) == was_lost(&old.0));
            ensure!(before.iter().all(is_right), "they went from {before:?} to {now:?}");
            let record = db.resource().status().await?["replacement"].take();
            ensure!(record["phase"] == "Succeeded", "the replacement is at {record}");
            Ok(())
        })
        .await?;
        db.settled().await?;
        println!("whole again after {:.0?}", began.elapsed());
        db.holds_all_writes().await
    };
    let name = format!("{machine} lost, with {}", lost.join(", "));
    db.throughout(&name, E::LONGEST_GAP, machine.after_its_loss(&spare, replaced)).await?;
    heals(db, &machine).await
}

async fn heals(db: &impl Engine, machine: &Machine<'_>) -> Result<()> {
    let whole = async {
        machine.is_back().await?;
        db.settled().await?;
        db.resource().condition("Ready").await?;
        db.resource().condition("Redundant").await?;
        db.settled().await?;
        db.writes().await?;
        db.holds_all_writes().await
    };
    whole.await.with_context(|| format!("after {machine} came back"))
}
