//! How long things take in a cluster: always the same, or varying with a seed.

use std::{sync::OnceLock, time::Duration};

use crate::{clock::Clock, ids};

/// One step in so many is held up for much longer than the others.
const STRAGGLERS: u64 = 40;
const LONGEST_DELAY: Duration = Duration::from_secs(3);

pub(crate) struct Pace {
    clock: Clock,
    seed: OnceLock<u64>,
}

impl Pace {
    pub(crate) fn new(clock: Clock) -> Self {
        Self { clock, seed: OnceLock::new() }
    }

    pub(crate) fn vary(&self, seed: u64) {
        self.seed.get_or_init(|| ids::scatter(seed));
    }

    /// How long a step takes that begins now and usually takes `usual`.
    pub(crate) fn of(&self, usual: Duration, step: &str) -> Duration {
        usual + self.delay(usual, step, self.clock.elapsed())
    }

    /// How much longer than `usual` a step takes that began at `at`.
    ///
    /// That follows from the step and the time, and not from how many steps came before. So it does not matter in which
    /// order the tasks of one instant run, and a run changes little when a fault is taken out of it.
    pub(crate) fn delay(&self, usual: Duration, step: &str, at: Duration) -> Duration {
        let Some(seed) = self.seed.get() else { return Duration::ZERO };
        let draw = ids::scatter(seed ^ ids::hash(step) ^ ids::scatter(at.as_millis() as u64));
        let longest = (usual * if draw.is_multiple_of(STRAGGLERS) { 200 } else { 3 }).min(LONGEST_DELAY);
        Duration::from_millis(draw / STRAGGLERS % (longest.as_millis() as u64 + 1))
    }
}
