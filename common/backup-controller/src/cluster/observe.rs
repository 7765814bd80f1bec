//! Reads a cluster's Backups, Restores and collector.

use std::net::IpAddr;

use k8s_openapi::api::apps::v1::Deployment;
use kube::{ResourceExt, runtime::watcher};
use quorate_backup::logs::Progress;
use quorate_common::{
    Cache, Controller, Error, Key, Stored, Writer,
    child::{ChildCaches, Children, Kind},
    workload::PodInfo,
};

use crate::{
    Database,
    backups::BackupInfo,
    jobs::{ListedPod, managed},
    keys,
    restores::RestoreInfo,
};

pub(super) const DEPLOYMENT: Kind = Kind::of::<Deployment>();

pub(super) fn collector_name(cluster: &str) -> String {
    format!("{cluster}-pitr")
}

/// What exists for the backups of one cluster, at one time.
#[derive(Default)]
pub struct Observed {
    pub(super) backups: Vec<BackupInfo>,
    /// The Restores into the cluster. After a live read, it has all those of the namespace, which may read its Backups.
    pub(super) restores: Vec<RestoreInfo>,
    pub(super) children: Children,
    /// The address of the collector's pod.
    pub collector: Option<IpAddr>,
    /// What the collector last answered. The operator asks it, and sets this.
    pub progress: Option<Progress>,
}

impl Observed {
    /// Returns the address from which the staged copy of this Restore can be pulled.
    pub fn staged_copy(&self, restore_uid: &str) -> Option<IpAddr> {
        self.restore(restore_uid)?.served_at
    }

    /// Whether a Job has pulled the staged copy of this Restore into the claim with this UID.
    pub fn has_filled(&self, restore_uid: &str, claim_uid: &str) -> bool {
        self.restore(restore_uid).is_some_and(|it| it.is_installed && it.fills.as_deref() == Some(claim_uid))
    }

    /// Whether a Restore that was committed before this one has not ended, so that its Jobs may still write.
    pub fn has_earlier_restore(&self, uid: &str) -> bool {
        let cluster = self.restore(uid).map(|own| &own.cluster_uid);
        let mut others = self.restores.iter().filter(|it| it.uid != uid && Some(&it.cluster_uid) == cluster);
        others.any(|it| it.knows_of_commit && !it.is_finished)
    }

    /// Whether the Restore with this UID exists.
    pub fn has_restore(&self, uid: &str) -> bool {
        self.restore(uid).is_some()
    }

    pub(super) fn restore(&self, uid: &str) -> Option<&RestoreInfo> {
        self.restores.iter().find(|restore| restore.uid == uid)
    }
}

/// The caches that an [`Observed`] comes from.
pub struct Observer {
    backups: Cache<BackupInfo>,
    restores: Cache<RestoreInfo>,
    children: ChildCaches,
    collectors: Option<Cache<IpAddr>>,
}

impl Observer {
    /// Asks the cluster's controller for the caches.
    pub fn new<D: Database>(controller: &mut Controller<D::Cluster>) -> Self {
        let all = watcher::Config::default;
        let collector = |pod: ListedPod| {
            let (cluster, info) = (pod.labels().get(keys::COLLECTOR)?.clone(), PodInfo::of(&pod, ()));
            Some((cluster, info.address.filter(|_| info.is_ready())?))
        };
        Self {
            backups: controller
                .cache(all(), |it: Stored<D::Backup>| BackupInfo::of::<D>(&it).map(|it| (it.cluster.clone(), it))),
            restores: controller
                .cache(all(), |it: Stored<D::Restore>| RestoreInfo::of::<D>(&it).map(|it| (it.cluster.clone(), it))),
            children: ChildCaches(Vec::from_iter(D::HAS_LOGS.then(|| controller.children(DEPLOYMENT, managed::<D>())))),
            collectors: D::HAS_LOGS.then(|| controller.cache(managed::<D>(), collector)),
        }
    }

    /// Observes from the caches, which may lag.
    pub fn cached(&self, cluster: &Key) -> Observed {
        Observed {
            backups: self.backups.of(cluster),
            restores: self.restores.of(cluster),
            children: self.children.cached(cluster),
            collector: self.collectors.as_ref().and_then(|cache| cache.of(cluster).pop()),
            progress: None,
        }
    }

    /// Observes from the API server. `is_in_use` tells whether the cluster's spec or status mentions backups. If neither
    /// they nor the caches do, there is nothing to decide, and no request is sent.
    pub async fn live<D: Database>(
        &self,
        writer: &Writer,
        cluster: &Key,
        name: &str,
        is_in_use: bool,
    ) -> Result<Observed, Error> {
        let cached = self.cached(cluster);
        if !is_in_use
            && cached.backups.is_empty()
            && cached.restores.is_empty()
            && cached.children.iter().next().is_none()
        {
            return Ok(cached);
        }
        let (backups, restores, children) = futures::try_join!(
            writer.list(BackupInfo::of::<D>),
            writer.list(RestoreInfo::of::<D>),
            self.children.live(writer, cluster, D::HAS_LOGS.then(|| (DEPLOYMENT, collector_name(name)))),
        )?;
        let backups = backups.into_iter().flatten().filter(|backup| backup.cluster == name).collect();
        Ok(Observed { backups, restores: restores.into_iter().flatten().collect(), children, ..cached })
    }
}
