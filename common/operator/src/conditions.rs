//! Status conditions whose `lastTransitionTime` changes only when their `status` does.

use std::fmt::Display;

use itertools::Itertools;
use jiff::{RoundMode, Timestamp, TimestampRound, Unit};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use quorate_core::text::clip;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MESSAGE_BYTES: usize = 8192;
const SEPARATOR: &str = ". ";

/// One aspect of a resource's state.
// Kubernetes' own type is not used, because it requires a reason, a message and a time, which statuses written by the
// original operators may lack.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Condition {
    /// The aspect, such as `Ready`.
    #[serde(rename = "type")]
    pub type_: String,
    /// `True`, `False` or `Unknown`.
    pub status: String,
    /// The cause, in one CamelCase word.
    #[serde(default)]
    pub reason: String,
    /// The cause, and the remedy if one is needed.
    #[serde(default)]
    pub message: String,
    /// The generation of the spec that this describes.
    pub observed_generation: Option<i64>,
    /// When `status` last changed.
    pub last_transition_time: Option<Time>,
}

impl Condition {
    /// Whether its status is `True`.
    pub fn is_true(&self) -> bool {
        self.status == "True"
    }

    /// Whether its status is `False`, and not just unknown.
    pub fn is_false(&self) -> bool {
        self.status == "False"
    }
}

/// Builds the conditions of a new status from those of the previous one.
pub struct Conditions<'a> {
    previous: &'a [Condition],
    generation: Option<i64>,
    now: Timestamp,
}

impl<'a> Conditions<'a> {
    /// Starts from `previous`, for a resource at `generation`.
    pub fn after(previous: &'a [Condition], generation: Option<i64>, now: Timestamp) -> Self {
        Self { previous, generation, now }
    }

    pub(crate) fn previous(&self, type_: &str) -> Option<&'a Condition> {
        find(self.previous, type_)
    }

    /// Builds the condition `type_`, keeping the previous transition time if its status has not changed.
    pub fn state(&self, type_: &str, holds: bool, reason: &str, message: &str) -> Condition {
        self.with_status(type_, if holds { "True" } else { "False" }, reason, message)
    }

    /// Works as [`Self::state`] does, for a condition that is neither true nor false.
    pub fn unknown(&self, type_: &str, reason: &str, message: &str) -> Condition {
        self.with_status(type_, "Unknown", reason, message)
    }

    fn with_status(&self, type_: &str, status: &str, reason: &str, message: &str) -> Condition {
        let unchanged = find(self.previous, type_).filter(|previous| previous.status == status);
        Condition {
            type_: type_.to_owned(),
            status: status.to_owned(),
            reason: reason.to_owned(),
            message: clip(message, MESSAGE_BYTES),
            observed_generation: self.generation,
            last_transition_time: unchanged
                .and_then(|it| it.last_transition_time.clone())
                .or(Some(whole_seconds(self.now))),
        }
    }
}

/// Rounds `time` down to the whole seconds that are stored, so that a status is unchanged when it is read back.
pub fn whole_seconds(time: Timestamp) -> Time {
    Time(time.round(TimestampRound::new().smallest(Unit::Second).mode(RoundMode::Floor)).unwrap_or(time))
}

/// Joins several problems into one message.
pub fn join(problems: impl IntoIterator<Item = impl Display>) -> String {
    problems.into_iter().join(SEPARATOR)
}

/// Whether `problem` is one of those [`join`]ed in the message of the condition `type_`. This lets an operator send a
/// Warning Event only once, with no state other than the status.
pub fn mentions(conditions: &[Condition], type_: &str, problem: &impl Display) -> bool {
    let delimited = |text: &dyn Display| format!("{SEPARATOR}{text}{SEPARATOR}");
    find(conditions, type_).is_some_and(|condition| delimited(&condition.message).contains(&delimited(problem)))
}

/// Whether the condition `type_` is true.
pub fn holds(conditions: &[Condition], type_: &str) -> bool {
    find(conditions, type_).is_some_and(Condition::is_true)
}

/// Returns the condition `type_`.
pub fn find<'a>(conditions: &'a [Condition], type_: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.type_ == type_)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_problem_is_not_mistaken_for_part_of_another() {
        let told = [Conditions::after(&[], None, Timestamp::UNIX_EPOCH).state(
            "A",
            true,
            "",
            &join(["ab is gone", "c is gone"]),
        )];
        assert_eq!(["ab is gone", "b is gone", "c is gone"].map(|it| mentions(&told, "A", &it)), [true, false, true]);
    }

    #[test]
    fn the_transition_time_follows_the_truth_alone() {
        let at = |millis| Timestamp::from_millisecond(millis).unwrap();
        let first = [Conditions::after(&[], Some(1), at(1900)).state("Ready", false, "Starting", "")];
        let later = Conditions::after(&first, Some(2), at(9000));
        assert_eq!(later.state("Ready", false, "Scaling", "").last_transition_time, Some(Time(at(1000))));
        assert_eq!(later.state("Ready", true, "Ready", "").last_transition_time, Some(Time(at(9000))));
    }
}
