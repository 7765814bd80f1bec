//! What a rolling restart must look like in the pods' history.
//!
//! It must replace each pod once: first the management nodes, then one data node of each group at a time, then the
//! servers. A Ready pod must remain in each node group, among the management nodes and among the servers.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use quorate_e2e::{History, is_ready, restarts};

use super::database::{DATA, Database, GROUP_SIZE, MANAGEMENT, SERVERS};

/// Runs `change` until it has been applied, and fails unless that replaced every pod once, in NDB's order, with no
/// crash, and always left a Ready pod among those that stand in for each other.
pub(super) async fn rolling(db: &Database<'_>, change: impl Future<Output = Result<()>>) -> Result<()> {
    let before = db.namespace.list::<Pod>().await?;
    let history = History::record(db.namespace.api::<Pod>()).await?;
    change.await?;
    db.up_to_date().await?;
    let versions = history.finish().await?;

    for old in &before {
        let (name, new) = (old.name_any(), db.pod(&old.name_any()).await?);
        ensure!(new.uid() != old.uid(), "{name} was not replaced");
        ensure!(restarts(&new) == 0, "the new {name} has had {} restarts", restarts(&new));
    }
    let mut seen = BTreeSet::new();
    let deleted = versions.iter().filter(|pod| pod.metadata.deletion_timestamp.is_some() && seen.insert(pod.uid()));
    let deleted: Vec<_> = deleted.map(ResourceExt::name_any).collect();
    let turns = deleted.iter().map(|name| Ok(Place::of(name)?.turn)).collect::<Result<Vec<_>>>()?;
    ensure!(deleted.len() == before.len() && turns.is_sorted(), "the pods were deleted in this order: {deleted:?}");

    let mut ready: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    for pod in &before {
        ready.entry(Place::of(&pod.name_any())?.team).or_default().insert(pod.name_any());
    }
    // A server that has no peer cannot be stood in for.
    ready.retain(|_, team| team.len() > 1);
    for pod in &versions {
        let name = pod.name_any();
        let Some(team) = ready.get_mut(&Place::of(&name)?.team) else { continue };
        if is_ready(pod) {
            team.insert(name);
        } else {
            team.remove(&name);
            ensure!(!team.is_empty(), "{name} went down while no pod that stands in for it was Ready");
        }
    }
    Ok(())
}

struct Place {
    /// Pods restart by rising turn. Data nodes of different groups share one.
    turn: (u8, usize),
    /// The pods that stand in for each other: a StatefulSet, and for data nodes a group within it.
    team: (&'static str, usize),
}

impl Place {
    fn of(pod: &str) -> Result<Self> {
        let (set, ordinal) = pod.rsplit_once('-').with_context(|| format!("{pod} has no ordinal"))?;
        let ordinal: usize = ordinal.parse()?;
        let highest_first = usize::MAX - ordinal;
        Ok(match set {
            MANAGEMENT => Self { turn: (0, highest_first), team: (MANAGEMENT, 0) },
            DATA => Self { turn: (1, ordinal % GROUP_SIZE), team: (DATA, ordinal / GROUP_SIZE) },
            SERVERS => Self { turn: (2, highest_first), team: (SERVERS, 0) },
            _ => anyhow::bail!("{pod} is not of the cluster"),
        })
    }
}
