//! The metrics of a resource that are not in its status. They are kept in memory, from one pass to the next.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::{Key, Reading};

#[derive(Default)]
pub(crate) struct Measurements(Mutex<BTreeMap<Key, Measured>>);

#[derive(Default)]
struct Measured {
    readings: Vec<Reading>,
    /// The last member that led. It is kept while none does.
    leader: Option<String>,
    failovers: u32,
}

impl Measurements {
    pub(super) fn note(&self, resource: &Key, leader: Option<&str>, readings: Vec<Reading>) {
        let mut all = self.0.lock();
        if leader.is_none() && readings.is_empty() && !all.contains_key(resource) {
            return;
        }
        let measured = all.entry(resource.clone()).or_default();
        let current = leader.map(|it| Reading::new("resource_leader", "The member that leads", 1).with("member", it));
        measured.readings = readings.into_iter().chain(current).collect();
        if let Some(leader) = leader {
            let previous = measured.leader.replace(leader.to_owned());
            measured.failovers += u32::from(previous.is_some_and(|previous| previous != leader));
        }
    }

    pub(crate) fn of(&self, resource: &Key) -> Vec<Reading> {
        let all = self.0.lock();
        let Some(Measured { readings, leader, failovers }) = all.get(resource) else { return Vec::new() };
        let count = Reading::new("failovers", "How often another member has become the leader", *failovers).counted();
        readings.iter().cloned().chain(leader.is_some().then_some(count)).collect()
    }

    pub(super) fn forget(&self, resource: &Key) {
        self.0.lock().remove(resource);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_another_leader_is_a_failover() {
        let (measurements, key) = (Measurements::default(), Key { namespace: "a".into(), name: "db".into() });
        for leader in [None, Some("db-0"), None, Some("db-0"), None, Some("db-1"), Some("db-0")] {
            measurements.note(&key, leader, Vec::new());
        }
        assert_eq!(measurements.0.lock()[&key].failovers, 2);
    }
}
