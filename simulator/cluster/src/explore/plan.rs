//! One thing going wrong for a controller, at one of its writes.

use std::{fmt, str::FromStr, time::Duration};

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
}

impl Mishap {
    pub(super) const ALL: [Self; 7] = [
        Self::Crash,
        Self::FailedWrite,
        Self::LostReply,
        Self::WatchLag,
        Self::OthersLag,
        Self::WatchRewind,
        Self::WatchCut,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::FailedWrite => "failed-write",
            Self::LostReply => "lost-reply",
            Self::WatchLag => "watch-lag",
            Self::OthersLag => "others-lag",
            Self::WatchRewind => "watch-rewind",
            Self::WatchCut => "watch-cut",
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

/// Text that is no [`Plan`] or [`Mishap`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a plan is written like crash:12; the mishaps are {}", Mishap::ALL.map(Mishap::name).join(", "))]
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
        Self::ALL.into_iter().find(|mishap| mishap.name() == text).ok_or(ParsePlanError)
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

/// Counts the controllers' writes, and knows at which the plan strikes.
#[derive(Default)]
pub(crate) struct Countdown {
    pub(crate) plan: Option<Plan>,
    /// When each was sent.
    pub(crate) writes: Vec<Duration>,
    /// When the plan struck, and at which request.
    pub(crate) strike: Option<(Duration, String)>,
}

impl Countdown {
    pub(crate) fn count(&mut self, request: &Parts, now: Duration) -> Option<Mishap> {
        self.writes.push(now);
        let plan = self.plan.filter(|plan| plan.write == self.writes.len())?;
        self.strike = Some((now, format!("{plan} strikes at {} {}", request.method, request.uri.path())));
        Some(plan.mishap)
    }
}
