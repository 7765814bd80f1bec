//! The part of the status that all operators share: the standard conditions, the list of members, and the diagnosis of
//! a member that does not serve.

mod diagnosis;
mod members;
mod passwords;
mod readings;
mod redundancy;
mod surroundings;
#[cfg(test)]
mod tests;

pub use diagnosis::{Diagnosis, Reason};
pub use members::{Member, MemberState, MemberStatus, Members};
pub use passwords::{LINE_BREAK_IN_PASSWORD, line_break_note};
pub use readings::{certificate_reading, readings, volume_reading};
pub use redundancy::Loss;
pub use surroundings::{KubernetesWarning, Surroundings, SurroundingsWatch};

use crate::conditions::{self, Condition, Conditions};

/// The condition that a client can write now.
pub const AVAILABLE: &str = "Available";
/// The condition that the spec is in effect and every member is healthy. `helm --wait` and Flux wait for it.
pub const READY: &str = "Ready";
/// The condition that the operator is changing something.
pub const PROGRESSING: &str = "Progressing";
/// The condition that something may need a person's attention.
pub const DEGRADED: &str = "Degraded";
/// The condition that the database would survive the loss of any one machine.
pub const REDUNDANT: &str = "Redundant";

/// The reason and the message of a condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// One CamelCase word.
    pub reason: &'static str,
    /// What is the case, and the remedy if one is needed.
    pub message: String,
}

impl Cause {
    /// Creates a cause.
    pub fn new(reason: &'static str, message: impl ToString) -> Self {
        Self { reason, message: message.to_string() }
    }
}

/// What an operator has found out about one resource.
#[derive(Clone, Debug, Default)]
pub struct Health {
    /// Why no client can write now.
    pub unavailable: Option<Cause>,
    /// Why the spec is not in effect, or a member is not healthy.
    pub unready: Option<Cause>,
    /// The change that is under way, and what it waits for.
    pub progress: Option<Cause>,
    /// What a person may have to fix, the most important first.
    pub problems: Vec<Cause>,
    /// What is wrong with the members, from [`Members::causes`].
    pub diagnoses: Vec<Cause>,
}

impl Health {
    /// Builds `Available`, `Ready`, `Progressing` and `Degraded`.
    pub fn conditions(&self, conditions: &Conditions) -> [Condition; 4] {
        let state = |type_, holds, cause: Option<&Cause>, usual| {
            conditions.state(type_, holds, cause.map_or(usual, |it| it.reason), cause.map_or("", |it| &it.message))
        };
        // The diagnoses are repeated in these two, because tools show only the message of the condition they wait for.
        let explained = |cause: &Cause| joined([cause].into_iter().chain(&self.diagnoses));
        let unavailable = self.unavailable.as_ref().and_then(explained);
        let unready = self.unready.as_ref().or(self.progress.as_ref()).or(self.unavailable.as_ref());
        let unready = joined(unready.into_iter().chain(&self.diagnoses));
        let degraded = joined(self.problems.iter().chain(&self.diagnoses));
        [
            state(AVAILABLE, unavailable.is_none(), unavailable.as_ref(), "Serving"),
            state(READY, unready.is_none(), unready.as_ref(), READY),
            state(PROGRESSING, self.progress.is_some(), self.progress.as_ref(), "Idle"),
            state(DEGRADED, degraded.is_some(), degraded.as_ref(), "AsExpected"),
        ]
    }
}

/// Returns the first reason with all the messages.
fn joined<'a>(causes: impl Iterator<Item = &'a Cause>) -> Option<Cause> {
    let mut causes = causes.peekable();
    Some(Cause::new(causes.peek()?.reason, conditions::join(causes.map(|cause| &cause.message))))
}
