//! One thing going wrong for a controller, at one of its writes.

use std::{collections::VecDeque, fmt, str::FromStr, time::Duration};

use http::request::Parts;

/// What goes wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Mishap {
    /// The write is stored, and the controller's connection is revoked before it sees the reply.
    Crash,
    /// The write is not stored, and gets a 500.
    FailedWrite,
    /// The write is stored, and its reply is lost.
    LostReply,
    /// For ten seconds the controller's watches of the written kind deliver nothing, and then catch up.
    WatchLag,
    /// The same befalls its watches of every other kind, such as those that it only reads.
    OthersLag,
    /// Its watches of the written kind undo their latest events, as after a move to a stale server, and catch up ten seconds later.
    WatchRewind,
    /// For ten seconds all its watches deliver nothing, and then expire. It lists again, and never sees what it missed.
    WatchCut,
    /// The write is stored, and the controller's next read gets a 500.
    FailedRead,
    /// The write is not stored, and gets a 409.
    Conflict,
    /// The write is not stored, and gets a 429.
    Throttled,
    /// The write stalls, with all the controller's requests and watches. After 15 seconds a successor starts. Five
    /// seconds later the write arrives, and the old controller acts on its stale caches for two more.
    OldLeader,
}

impl Mishap {
    /// Those that [`Explorer::run`](crate::Explorer::run) tries at each write.
    pub const SWEPT: &[Self] = Self::ALL.split_at(7).0;

    /// Those that [`Explorer::search`](crate::Explorer::search) draws from.
    pub const ALL: &[Self] = &[
        Self::Crash,
        Self::FailedWrite,
        Self::LostReply,
        Self::WatchLag,
        Self::OthersLag,
        Self::WatchRewind,
        Self::WatchCut,
        Self::FailedRead,
        Self::Conflict,
        Self::Throttled,
        Self::OldLeader,
    ];

    pub(crate) fn troubles_watches(self) -> bool {
        matches!(self, Self::WatchLag | Self::OthersLag | Self::WatchRewind | Self::WatchCut)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::FailedWrite => "failed-write",
            Self::LostReply => "lost-reply",
            Self::WatchLag => "watch-lag",
            Self::OthersLag => "others-lag",
            Self::WatchRewind => "watch-rewind",
            Self::WatchCut => "watch-cut",
            Self::FailedRead => "failed-read",
            Self::Conflict => "conflict",
            Self::Throttled => "throttled",
            Self::OldLeader => "old-leader",
        }
    }
}

/// A mishap and the write at which it strikes. As text it is `crash:12`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Plan {
    /// What goes wrong.
    pub mishap: Mishap,
    /// Which write, counting from 1 over all of the cluster's [connections](crate::Connection).
    pub write: usize,
}

impl Plan {
    /// The plan in which `mishap` strikes at that write.
    pub fn new(mishap: Mishap, write: usize) -> Self {
        Self { mishap, write }
    }
}

/// Text that is no [`Plan`] or [`Mishap`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a plan is written like crash:12; the mishaps are {}", itertools::join(Mishap::ALL, ", "))]
#[non_exhaustive]
pub struct ParsePlanError;

impl fmt::Display for Mishap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.mishap, self.write)
    }
}

impl FromStr for Mishap {
    type Err = ParsePlanError;

    fn from_str(text: &str) -> Result<Self, ParsePlanError> {
        Self::ALL.iter().copied().find(|mishap| mishap.name() == text).ok_or(ParsePlanError)
    }
}

impl FromStr for Plan {
    type Err = ParsePlanError;

    fn from_str(text: &str) -> Result<Self, ParsePlanError> {
        let (mishap, write) = text.split_once(':').ok_or(ParsePlanError)?;
        Ok(Self {
            mishap: mishap.parse()?,
            write: write.parse().ok().filter(|write| *write > 0).ok_or(ParsePlanError)?,
        })
    }
}

/// So many writes in a quiet time, all refused or without effect, are no back-off.
pub(super) const HOT_LOOP: usize = 30;

/// Counts the controllers' writes, and knows at which the plans strike.
#[derive(Default)]
pub(crate) struct Countdown {
    pub(crate) plans: Vec<Plan>,
    pub(crate) writes: usize,
    /// When the last [`HOT_LOOP`] writes were sent.
    pub(super) latest: VecDeque<Duration>,
    /// When each plan struck, and at which request.
    pub(crate) strikes: Vec<(Duration, String)>,
}

impl Countdown {
    pub(crate) fn count(&mut self, request: &Parts, now: Duration) -> Option<Mishap> {
        self.writes += 1;
        self.latest.push_front(now);
        self.latest.truncate(HOT_LOOP);
        let plan = self.plans.iter().find(|plan| plan.write == self.writes)?;
        self.strikes.push((now, format!("{plan} strikes at {} {}", request.method, request.uri.path())));
        Some(plan.mishap)
    }
}
