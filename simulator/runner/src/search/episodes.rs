//! Lays faults and edits out in time, so that they overlap.

use fastrand::Rng;

use super::script::{Line, Origin, Topic};

/// A fault or an edit, with the steps that undo it later. Each step is YAML in flow style, without the braces.
pub(super) struct Episode {
    pub(super) topic: Topic,
    pub(super) begin: Vec<String>,
    pub(super) end: Vec<String>,
    /// Whether its end needs the operators to work, and so comes after the end of every other episode.
    pub(super) ends_last: bool,
}

impl Episode {
    pub(super) fn new(topic: Topic, step: impl Into<String>) -> Self {
        Self { topic, begin: vec![step.into()], end: Vec::new(), ends_last: false }
    }

    pub(super) fn then(mut self, step: impl Into<String>) -> Self {
        self.begin.push(step.into());
        self
    }

    pub(super) fn until(mut self, step: impl Into<String>) -> Self {
        self.end.push(step.into());
        self
    }
}

pub(super) fn pick<'a, T>(random: &mut Rng, choices: &'a [T]) -> &'a T {
    &choices[random.usize(..choices.len())]
}

/// How many episodes may be under way at once.
const MOST_OPEN: usize = 4;

/// A script's steps, as they are drawn.
pub(super) struct Schedule {
    pub(super) random: Rng,
    pub(super) lines: Vec<Line>,
    open: Vec<(Origin, Episode)>,
    episodes: usize,
}

impl Schedule {
    pub(super) fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), lines: Vec::new(), open: Vec::new(), episodes: 0 }
    }

    pub(super) fn is_calm(&self) -> bool {
        self.open.is_empty()
    }

    /// Begins an episode now.
    pub(super) fn begin(&mut self, episode: Episode) {
        self.episodes += 1;
        let origin = Origin::Episode { number: self.episodes, topic: episode.topic.clone() };
        self.add(&origin, &episode.begin);
        if !episode.end.is_empty() {
            self.open.push((origin, episode));
        }
    }

    /// Whether a drawn step can be taken depends on what the run has come to, so each is optional.
    fn add(&mut self, origin: &Origin, steps: &[String]) {
        let line = |keys: &String| Line { origin: origin.clone(), ..Line::frame(keys).optional() };
        self.lines.extend(steps.iter().map(line));
    }

    /// Lets some time pass, in which some episodes end.
    pub(super) fn go_on(&mut self) {
        self.wait();
        while !self.is_calm() && (self.open.len() >= MOST_OPEN || self.random.u8(..5) < 2) {
            self.end_one();
        }
    }

    pub(super) fn end_all(&mut self) {
        while !self.is_calm() {
            self.end_one();
        }
    }

    fn end_one(&mut self) {
        let early: Vec<_> = (0..self.open.len()).filter(|index| !self.open[*index].1.ends_last).collect();
        let (origin, episode) = self.open.remove(self.random.choice(early).unwrap_or(0));
        self.add(&origin, &episode.end);
        self.wait();
    }

    /// The times are spread from within one reconcile to beyond Kubernetes' patience with a silent node.
    fn wait(&mut self) {
        const MILLISECONDS: [u32; 12] =
            [30, 300, 1_000, 3_000, 3_000, 10_000, 10_000, 10_000, 30_000, 30_000, 90_000, 400_000];
        let longest = *pick(&mut self.random, &MILLISECONDS);
        let time = if longest > 3_000 {
            format!("{}s", self.random.u32(1..=longest / 1000))
        } else {
            format!("{}ms", self.random.u32(..longest))
        };
        self.begin(Episode::new(Topic::Wait, format!("wait: {time}")));
    }
}
