//! The proxies' choice of writer, and a client that writes through them once a second.

use std::time::Duration;

use quorate_pxc::engine::{Account, usable, writer};
use tokio::time::Instant;

use super::{database::Database, host::Host, node::Ordinal, volume::Writes};

/// It needs no timer: its writes are counted when something changes, or somebody looks.
pub(super) struct Client {
    /// Whether it connects to the proxies' Service rather than to the database's.
    pub is_proxied: bool,
    /// The node that acknowledges its writes, if one does.
    pub writer: Option<Ordinal>,
    /// How often its writes have begun to fail or to hang.
    pub outages: u32,
    /// Each node that has become its writer, in order.
    pub writers: Vec<String>,
    /// The acknowledged writes, less those that are lost for good.
    pub owed: Writes,
    pub lost: u64,
    acknowledged: u64,
    counted_until: Instant,
}

impl Client {
    pub(super) fn new() -> Self {
        Self {
            is_proxied: false,
            writer: None,
            outages: 0,
            writers: Vec::new(),
            owed: Writes::default(),
            lost: 0,
            acknowledged: 0,
            counted_until: Instant::now(),
        }
    }
}

impl Database {
    pub(super) fn commit_writes(&mut self, now: Instant) {
        let client = &mut self.client;
        let count = now.saturating_duration_since(client.counted_until).as_secs();
        client.counted_until += Duration::from_secs(count);
        if count > 0 && client.writer.is_some() {
            let batch = client.acknowledged..client.acknowledged + count;
            client.acknowledged = batch.end;
            client.owed.add(batch.clone());
            self.enter_in_ledger(batch.clone(), self.client.counted_until);
            self.replicate(count, |data| data.writes.add(batch.clone()));
        }
    }

    /// Gives up the acknowledged writes that a new primary component does not have.
    pub(super) fn write_off_all_but(&mut self, kept: &Writes) {
        let lost = self.client.owed.missing_from(kept);
        if lost > 0 {
            self.timeline.note("client", format_args!("has lost {lost} acknowledged writes to {}", self.name));
        }
        self.client.lost += lost;
        self.client.owed = self.client.owed.shared_with(kept);
    }

    /// Only ready pods are in the DNS, and so known to a proxy.
    fn best_node(&self, is_reached: impl Fn(&Host) -> bool) -> Option<Ordinal> {
        let listed = self.members().filter(|(_, node)| node.host.is_ready && is_reached(&node.host));
        let checked = listed.filter_map(|(ordinal, _)| Some((ordinal, self.report(ordinal)?.state.health())));
        // A proxy of the last release knows no ranks.
        let knows_ranks = self.proxies.values().all(|proxy| !proxy.has_old_agent);
        writer(&usable(&Vec::from_iter(checked), false), |ordinal| if knows_ranks { self.rank(ordinal) } else { 0 })
    }

    pub(super) fn has_writer_for(&self, proxy: &Host) -> bool {
        self.can_check_nodes(proxy) && self.best_node(|node| self.connects(proxy, node)).is_some()
    }

    /// A real proxy with no authority could log in to nodes that use TLS. Here it cannot, so that the lapse is noticed.
    fn can_check_nodes(&self, proxy: &Host) -> bool {
        let trusted = proxy.trusted_authority();
        self.lets_in(proxy, Account::Monitor) && self.members().all(|(_, node)| node.authority == trusted)
    }

    pub(super) fn route(&mut self) {
        let mut proxies = self.proxies.values().filter(|proxy| proxy.is_ready).peekable();
        let gets_through =
            !self.client.is_proxied || (proxies.peek().is_some() && proxies.all(|proxy| self.has_writer_for(proxy)));
        let writer =
            self.best_node(|_| true).filter(|_| gets_through && self.silence.is_none() && self.hanging_since.is_none());
        if std::mem::replace(&mut self.client.writer, writer) != writer {
            self.client.outages += u32::from(writer.is_none());
            self.client.writers.extend(writer.map(|ordinal| self.pod(ordinal)));
            match writer {
                Some(ordinal) => self.timeline.note("client", format_args!("writes to {}", self.pod(ordinal))),
                None => self.timeline.note("client", format_args!("cannot write to {}", self.name)),
            }
            self.timeline.set_writer(&self.namespace, &self.name, writer.map(|ordinal| self.pod(ordinal)));
        }
    }
}
