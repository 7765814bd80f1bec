//! A client that writes to a group all the time.

use std::collections::BTreeMap;

use super::group::{Group, Ordinal};

#[derive(Default)]
pub(super) struct Client {
    /// The members that stored the latest acknowledged write, each with the UIDs of the PVCs that it stored it on.
    holders: BTreeMap<Ordinal, Vec<String>>,
    pub has_lost_writes: bool,
}

impl Client {
    /// Gives up the writes so far, because the group is founded anew.
    pub(super) fn start_over(&mut self) {
        self.holders.clear();
    }
}

impl Group {
    /// Stores a write on every member that the leader hears. The earlier writes are lost if none of those has them.
    pub(super) fn acknowledge_writes(&mut self, leader: Ordinal, heard: &[Ordinal]) {
        // A primary whose replicas have no vote promises nothing about a failover.
        if !self.needs_majority {
            return;
        }
        let heard = self.engines.iter().filter(|(ordinal, _)| heard.contains(ordinal));
        let heard: BTreeMap<_, _> = heard.map(|(ordinal, engine)| (*ordinal, engine.storage.claims.clone())).collect();
        let holders = &self.client.holders;
        if !holders.is_empty() && !holders.iter().any(|(ordinal, claims)| heard.get(ordinal) == Some(claims)) {
            self.tell(leader, "leads without the latest acknowledged writes");
            self.client.has_lost_writes = true;
        }
        self.client.holders = heard;
    }
}
