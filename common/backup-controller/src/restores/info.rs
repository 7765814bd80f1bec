//! What the controllers of clusters and Backups read of a Restore.

use std::net::IpAddr;

use jiff::Timestamp;
use kube::ResourceExt;
use quorate_common::Stored;

use crate::{
    Database,
    crd::{Holder, HolderKind},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RestoreInfo {
    pub name: String,
    pub uid: String,
    pub created: Timestamp,
    pub cluster: String,
    /// The UID of its cluster, once it has passed its check.
    pub cluster_uid: Option<String>,
    pub backup_name: String,
    pub destination: Option<String>,
    pub is_finished: bool,
    /// Whether it has failed or is being deleted. Before its commit, that makes the cluster let go of it.
    pub has_withdrawn: bool,
    pub knows_of_commit: bool,
    pub staged_with: Option<String>,
    pub served_at: Option<IpAddr>,
    pub is_from_pod: bool,
    pub fills: Option<String>,
    pub is_installed: bool,
}

impl RestoreInfo {
    pub(crate) fn of<D: Database>(restore: &Stored<D::Restore>) -> Option<Self> {
        let (status, request) = (restore.status.as_ref().ok()?, D::restore_request(restore.spec.as_ref().ok()?));
        Some(Self {
            name: restore.name_any(),
            uid: restore.uid()?,
            created: restore.creation_timestamp()?.0,
            cluster: request.cluster.to_owned(),
            cluster_uid: status.source.as_ref().map(|source| source.cluster_uid.clone()),
            backup_name: request.backup_name.to_owned(),
            destination: status.source.as_ref().map(|source| source.backup.destination.clone()),
            is_finished: status.is_finished(),
            has_withdrawn: restore.is_terminating() || status.reason.is_some(),
            knows_of_commit: status.committed.is_some(),
            staged_with: status.staged_with.clone(),
            served_at: status.served_at,
            is_from_pod: !request.from_pod.is_empty(),
            fills: status.fills.clone(),
            is_installed: status.installed,
        })
    }

    pub(crate) fn holder(&self) -> Holder {
        Holder { kind: HolderKind::Restore, name: self.name.clone(), uid: self.uid.clone() }
    }

    /// Whether it is unfinished, and needs the Backup with this name and destination.
    pub(crate) fn reads(&self, backup: &str, destination: &str) -> bool {
        !self.is_finished && (self.backup_name == backup || self.destination.as_deref() == Some(destination))
    }
}
