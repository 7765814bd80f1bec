//! One database, as the tasks of its pods and the operator's calls share it.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use quorate_simulator::Cluster;
use tokio::sync::Notify;

use super::database::Database;

#[derive(Clone)]
pub(super) struct Shared {
    database: Arc<Mutex<Database>>,
    /// Not a `watch`, which wakes its receivers in a random order.
    changed: Arc<Notify>,
    pub cluster: Cluster,
    is_hurried: bool,
}

impl Shared {
    pub(super) fn new(mut database: Database, cluster: Cluster, is_hurried: bool) -> Self {
        database.network = Some(cluster.clone());
        let shared = Self { database: Arc::new(Mutex::new(database)), changed: Arc::default(), cluster, is_hurried };
        tokio::spawn(shared.clone().follow_network());
        shared
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&Database) -> T) -> T {
        read(&self.database.lock())
    }

    pub(super) fn change<T>(&self, change: impl FnOnce(&mut Database) -> T) -> T {
        let mut database = self.database.lock();
        database.note_spare_nodes();
        let result = change(&mut database);
        database.disaster.take().into_iter().for_each(|disaster| self.cluster.fail(disaster));
        self.changed.notify_waiters();
        result
    }

    /// Looks now and after each change, until there is something to find.
    pub(super) async fn find<T>(&self, mut look: impl FnMut(&Database) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = self.read(&mut look) {
                return found;
            }
            changed.await;
        }
    }

    pub(super) async fn until(&self, holds: impl Fn(&Database) -> bool) {
        self.find(|database| holds(database).then_some(())).await;
    }

    /// Lets the time of one of NDB's steps pass.
    pub(super) async fn spend(&self, time: Duration) {
        tokio::time::sleep(if self.is_hurried { time / 10 } else { time }).await;
    }
}
