//! Remembers when each proxy was last heard from.

use std::{collections::BTreeMap, net::IpAddr};

use tokio::time::Instant;

use crate::{crd::MAX_SIZE, engine::Hearing};

/// Anything that reaches the agent's port can send a heartbeat, so the list is bounded.
const MOST_SENDERS: usize = 2 * MAX_SIZE as usize;

#[derive(Default)]
pub(super) struct Heartbeats(BTreeMap<IpAddr, Instant>);

impl Heartbeats {
    pub(super) fn note(&mut self, sender: IpAddr, now: Instant) {
        let sender = sender.to_canonical();
        self.0.retain(|_, last| Hearing::after(now - *last).is_some());
        if self.0.len() < MOST_SENDERS || self.0.contains_key(&sender) {
            self.0.insert(sender, now);
        }
    }

    pub(super) fn judge(&self, now: Instant) -> BTreeMap<IpAddr, Hearing> {
        self.0.iter().filter_map(|(sender, last)| Some((*sender, Hearing::after(now - *last)?))).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(3, Some(Hearing::Heard))]
    #[case(4, Some(Hearing::Silent))]
    #[case(90, None)]
    fn a_proxy_falls_silent_and_is_then_forgotten(#[case] seconds: u64, #[case] expected: Option<Hearing>) {
        let (mut heartbeats, start) = (Heartbeats::default(), Instant::now());
        heartbeats.note("::ffff:10.0.0.1".parse().unwrap(), start);
        let judged = heartbeats.judge(start + Duration::from_secs(seconds));
        assert_eq!(judged.get(&IpAddr::from([10, 0, 0, 1])).copied(), expected);
    }

    #[test]
    fn a_crowd_of_senders_does_not_silence_a_known_proxy() {
        let (mut heartbeats, start) = (Heartbeats::default(), Instant::now());
        (0..=u8::MAX).for_each(|last| heartbeats.note([10, 0, 0, last].into(), start));
        let later = start + Hearing::SILENT_AFTER;
        heartbeats.note([10, 0, 0, 0].into(), later);
        let judged = heartbeats.judge(later);
        assert_eq!((judged.len(), judged[&IpAddr::from([10, 0, 0, 0])]), (MOST_SENDERS, Hearing::Heard));
    }
}
