//! The time axis. Long pauses are folded, or ten quiet minutes would leave no room for the one in which things happen.

use std::time::Duration;

/// A pause that is longer than this is drawn as if it were `FOLDED`.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
const FOLDED: Duration = Duration::from_secs(4);
/// The least distance between two labels, as a share of the axis.
const LABEL_ROOM: f64 = 0.06;

pub(super) struct Axis {
    /// Each moment at which something happened, with its distance from the start after folding.
    moments: Vec<(Duration, Duration)>,
}

impl Axis {
    pub(super) fn new(moments: impl IntoIterator<Item = Duration>) -> Self {
        let mut times: Vec<_> = moments.into_iter().chain([Duration::ZERO]).collect();
        times.sort_unstable();
        times.dedup();
        let place = |last: &mut (Duration, Duration), time: Duration| {
            let pause = time - last.0;
            *last = (time, last.1 + if pause > LONGEST_PAUSE { FOLDED } else { pause });
            Some(*last)
        };
        Self { moments: times.into_iter().scan(Default::default(), place).collect() }
    }

    /// Where `time` lies, from 0 to 1.
    pub(super) fn share(&self, time: Duration) -> f64 {
        let next = self.moments.partition_point(|(at, _)| *at <= time);
        let Some([(from, left), (to, right)]) = self.moments.get(next.saturating_sub(1)..=next) else { return 1.0 };
        let drawn = left.as_secs_f64() + (*right - *left).as_secs_f64() * (time - *from).div_duration_f64(*to - *from);
        drawn / self.length().as_secs_f64()
    }

    /// The start and end of each folded pause.
    pub(super) fn folds(&self) -> impl Iterator<Item = (Duration, Duration)> {
        let pauses = self.moments.iter().zip(self.moments.iter().skip(1)).map(|(from, to)| (from.0, to.0));
        pauses.filter(|(from, to)| *to - *from > LONGEST_PAUSE)
    }

    /// Round times to label, none of them inside a fold or too near another.
    pub(super) fn ticks(&self) -> Vec<Duration> {
        let room = self.length().as_secs_f64() * LABEL_ROOM;
        let step = [1, 2, 5, 10, 15, 30, 60, 120, 300].into_iter().find(|step| f64::from(*step) >= room).unwrap_or(600);
        let end = self.moments.last().map(|(at, _)| *at).unwrap_or_default();
        let times = (0..).map(|count| Duration::from_secs(1) * step * count).take_while(|time| *time <= end);
        let mut ticks: Vec<_> =
            times.filter(|time| !self.folds().any(|(from, to)| from < *time && *time < to)).collect();
        ticks.dedup_by(|next, kept| self.share(*next) - self.share(*kept) < LABEL_ROOM * 0.9);
        ticks
    }

    fn length(&self) -> Duration {
        self.moments.last().map(|(_, drawn)| *drawn).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds<const N: usize>(times: [u64; N]) -> [Duration; N] {
        times.map(Duration::from_secs)
    }

    #[test]
    fn a_long_pause_takes_little_room_and_no_label() {
        let axis = Axis::new(seconds([8, 608, 616]));
        assert_eq!(seconds([0, 4, 8, 308, 608, 616, 999]).map(|it| axis.share(it)), [0., 0.2, 0.4, 0.5, 0.6, 1., 1.]);
        assert_eq!(Vec::from_iter(axis.folds()), [seconds([8, 608]).into()]);
        assert_eq!(axis.ticks(), seconds([0, 2, 4, 6, 8, 608, 610, 612, 614, 616]));
    }

    #[test]
    fn a_run_that_takes_no_time_has_an_axis() {
        let axis = Axis::new([]);
        assert_eq!((axis.share(Duration::ZERO), axis.ticks()), (1.0, vec![Duration::ZERO]));
    }
}
