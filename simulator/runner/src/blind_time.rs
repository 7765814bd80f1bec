//! No operator can heed what happens between its last look and the arrival of its write. So under a seed, which delays
//! both, a guard accepts a write that would have been safe a moment before.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::Instant;

/// How long ago an operator may have taken the look on which its write depends. The default is no time at all.
#[derive(Clone, Default)]
pub(crate) struct BlindTime(Arc<Mutex<Duration>>);

impl BlindTime {
    /// Two periods of a probe, and a few slow requests.
    pub(crate) const OF_A_SEED: Duration = Duration::from_secs(6);
    /// The same, and the stall of an old leader.
    pub(crate) const LONGEST: Duration = Duration::from_secs(30);

    pub(crate) fn extend_to(&self, time: Duration) {
        let mut current = self.0.lock();
        *current = time.max(*current);
    }

    pub(crate) fn is_of_seed(&self) -> bool {
        !self.0.lock().is_zero()
    }

    /// Whether a write may be one that an old leader decided on, before its successor went another way.
    pub(crate) fn has_old_leader(&self) -> bool {
        *self.0.lock() == Self::LONGEST
    }

    /// Whether an operator may not know of what has happened since `moment`.
    pub(crate) fn hides(&self, moment: Instant) -> bool {
        self.hid(moment, Instant::now())
    }

    /// The same, for a write that arrived at `arrival`.
    pub(crate) fn hid(&self, moment: Instant, arrival: Instant) -> bool {
        let time = *self.0.lock();
        !time.is_zero() && arrival.saturating_duration_since(moment) <= time
    }
}

/// The latest states of something, each with the last moment at which it held.
pub(crate) struct Recent<T>(VecDeque<(Instant, T)>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: PartialEq> Recent<T> {
    const KEPT: usize = 32;

    pub(crate) fn note(&mut self, state: T) {
        self.0.pop_front_if(|(_, latest)| *latest == state);
        self.0.push_front((Instant::now(), state));
        self.0.truncate(Self::KEPT);
    }

    /// The states that an operator may have seen last before a write that arrived at `arrival`, and all later ones.
    pub(crate) fn seen_before(&self, arrival: Instant, blind_time: &BlindTime) -> impl Iterator<Item = &T> {
        self.0.iter().take_while(move |(until, _)| blind_time.hid(*until, arrival)).map(|(_, state)| state)
    }

    pub(crate) fn amend(&mut self, amend: impl Fn(&mut T)) {
        self.0.iter_mut().for_each(|(_, state)| amend(state));
    }
}
