//! What the nodes do for backups and restores: they keep logs, and the first pulls a staged copy.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
    ops::Range,
    time::Duration,
};

use jiff::Timestamp;
use quorate_pxc::engine::{Pull, Restored};
use tokio::time::Instant;

use super::{Galera, database::Database, node::Ordinal, volume::Data};
use crate::backups::Staged;

#[derive(Default)]
pub(super) struct Restores {
    /// The UID of the Restore that the resource's status shows as committed.
    pub committed: Option<String>,
    /// Whether no node has started on that Restore's copy yet.
    pub awaits_copy: bool,
    /// The histories that have been given up.
    pub given_up: BTreeSet<String>,
    /// The pods that serve a staged copy.
    pub senders: BTreeMap<IpAddr, Staged<Data>>,
    /// Every write of the client, in batches.
    ledger: Vec<Batch>,
}

/// Writes that were committed one second apart.
struct Batch {
    history: String,
    after: u64,
    writes: Range<u64>,
    last_at: Instant,
}

/// One write of the client.
pub(super) struct Transaction {
    pub number: u64,
    pub write: u64,
    pub time: Timestamp,
}

impl Galera {
    /// Returns all transactions of one history of `cluster`, whether or not any log has them.
    pub(super) fn ledger(&self, cluster: &str, history: &str) -> Vec<Transaction> {
        let (namespace, name) = cluster.split_once('/').unwrap_or_default();
        let now = self.state.lock().cluster.as_ref().map(|cluster| cluster.now()).unwrap_or_default();
        self.change(&(namespace.to_owned(), name.to_owned()), |database| {
            let batches = database.restores.ledger.iter().filter(|batch| batch.history == history);
            let transactions = batches.flat_map(|batch| {
                batch.writes.clone().zip(batch.after + 1..).map(move |(write, number)| {
                    let age = batch.last_at.elapsed() + Duration::from_secs(batch.writes.end - 1 - write);
                    Transaction { number, write, time: now.saturating_sub(age).unwrap_or(now) }
                })
            });
            transactions.collect()
        })
    }
}

impl Database {
    /// Notes writes that are about to be replicated.
    pub(super) fn enter_in_ledger(&mut self, writes: Range<u64>, last_at: Instant) {
        let position = self.data().map(|data| (data.uuid.clone(), data.seqno.unsigned_abs()));
        self.restores.ledger.extend(position.map(|(history, after)| Batch { history, after, writes, last_at }));
    }

    /// Deletes the logs of every node, as a purge does.
    pub(super) fn purge_logs(&mut self) {
        for volume in self.volumes.values_mut().filter(|volume| volume.logs_after.is_some()) {
            volume.logs_after = volume.data.as_ref().map(|data| data.seqno.unsigned_abs());
        }
    }

    /// Follows the Restore that the status shows as committed.
    pub(super) fn note_commit(&mut self, uid: Option<&str>) {
        if uid.is_some() && self.restores.committed.as_deref() != uid {
            self.restores.given_up.extend(self.volumes.values().filter_map(|it| Some(it.data.as_ref()?.uuid.clone())));
            self.restores.awaits_copy = true;
        }
        self.restores.committed = uid.map(str::to_owned);
    }

    fn copy_for(&self, pull: &Pull) -> Option<&Data> {
        self.restores.senders.get(&pull.address).filter(|staged| staged.uid == pull.restore).map(|staged| &staged.data)
    }

    /// Empties the node's volume, if the sender answers.
    pub(super) fn begin_pull(&mut self, ordinal: Ordinal, pull: &Pull) {
        self.guard_pull(ordinal, pull);
        let volume = self.nodes.get(&ordinal).filter(|_| self.copy_for(pull).is_some()).map(|node| node.volume.clone());
        volume.and_then(|volume| self.volumes.get_mut(&volume)).into_iter().for_each(|volume| volume.tear());
    }

    /// Puts the copy on the node's volume as the history `uuid`, and returns it unless the sender has gone.
    pub(super) fn finish_pull(&mut self, ordinal: Ordinal, pull: Pull, uuid: String) -> Option<Data> {
        let data = self.copy_for(&pull).map(|data| Data { uuid: uuid.clone(), seqno: 0, ..data.clone() });
        let (node, volume) = self.parts(ordinal)?;
        node.report.pull_error = data.is_none().then(|| "connection refused".to_owned());
        let data = data?;
        volume.restored = Some(Restored { restore: pull.restore.clone(), history: uuid.clone() });
        node.report.restored.clone_from(&volume.restored);
        if self.restores.committed == Some(pull.restore) {
            self.restores.awaits_copy = false;
        } else {
            // A later Restore was committed during the pull.
            self.restores.given_up.insert(uuid);
        }
        // A person has asked for the later writes to be given up.
        self.client.owed = data.writes.clone();
        Some(data)
    }
}
