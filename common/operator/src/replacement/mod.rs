//! Replaces a member whose volume is lost or corrupt: the member gives up its PVCs, and copies the data again.
//!
//! ```text
//! Pending   its machine has not been gone for long enough, or the engine has not yet said that this is safe
//! Leaving   the operator removes the member from the group, if the engine needs that
//! Deleting  the recorded PVCs are deleted, and then the pod
//! Joining   the new pod joins and copies the data
//! ```
//!
//! Each phase is stored before anything is done in it, and the engine is asked again before every deletion. Only one
//! member of a resource is replaced at a time.

mod planner;
mod record;
#[cfg(test)]
mod tests;

use std::{fmt::Display, time::Duration};

use itertools::Itertools;
use jiff::Timestamp;
use kube::api::ObjectMeta;

pub use record::{Phase, Replacement};

use crate::{
    NewEvent,
    child::kinds::CLAIM,
    health::Cause,
    machines::{MachineSettings, Machines, Volumes},
    reconcile::{CancelledDeletion, Step},
    workload::PodInfo,
};

/// The annotation with which a person asks for a pod's data to be rebuilt.
pub const REBUILD: &str = "quorate.dev/rebuild";

/// What only the engine's operator can tell about a replacement.
pub trait Engine {
    /// Whether a member must be removed from the group before its PVCs are deleted. The operator does that while the
    /// phase is `Leaving`, and adds the member again while it is `Joining`.
    const NEEDS_LEAVE: bool = false;

    /// Whether the other members hold all the data and can go on without `pod`, by what they have said just now.
    fn can_spare(&self, pod: &str) -> Verdict;

    /// Whether `pod` could still acknowledge a write that no other member has, should the others fail now. Its PVCs are
    /// then kept until it has stopped.
    fn may_serve_alone(&self, _pod: &str) -> bool {
        false
    }

    /// Whether `pod` has been removed from the group.
    fn has_left(&self, _pod: &str) -> bool {
        true
    }

    /// Whether `pod` is a full member, with a copy of the data.
    fn has_joined(&self, pod: &str) -> bool;
}

/// The engine's answer to whether a member can be given up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It can.
    Safe,
    /// The engine has not answered recently enough. The operator must ask it, and reconcile again.
    Unknown,
    /// It cannot, for this reason.
    Unsafe(String),
}

impl Verdict {
    /// The answer for a running member while a Backup or a Restore holds the cluster.
    pub fn needed_by(holder: impl Display) -> Self {
        Self::Unsafe(format!("it is running, and {holder} needs it"))
    }
}

/// A member that the spec asks for.
pub struct Candidate<'a, O> {
    /// The pod's name.
    pub name: String,
    /// The pod.
    pub pod: Option<&'a PodInfo<O>>,
    /// The names of the PVCs that its StatefulSet creates for it.
    pub claims: Vec<String>,
}

/// Everything but the engine's word that a replacement is planned from.
pub struct Situation<'a, O> {
    /// The resource's metadata, which may hold a request.
    pub metadata: &'a ObjectMeta,
    /// The stored record.
    pub record: Option<&'a Replacement>,
    /// The members.
    pub candidates: &'a [Candidate<'a, O>],
    /// The PVCs that [`claims_to_read`] named. They must have been read after the pods.
    pub volumes: &'a Volumes,
    /// The members' machines.
    pub machines: &'a Machines,
    /// The operator's flags.
    pub settings: &'a MachineSettings,
    /// The current time.
    pub now: Timestamp,
}

/// What the operator adds to its plan.
pub struct Outcome<A> {
    /// The record, which belongs in the plan's intent.
    pub record: Option<Replacement>,
    /// The steps, each of which needs those before it.
    pub steps: Vec<Step<A>>,
    /// The Events.
    pub events: Vec<NewEvent>,
    /// What to report as progress.
    pub progress: Option<Cause>,
    /// What to report as a problem.
    pub problem: Option<Cause>,
    /// When to plan again, since no watch reports on volumes.
    pub requeue_after: Option<Duration>,
}

/// Returns the PVCs to read: those of the recorded member, and of each whose pod cannot be scheduled.
///
/// If there are any, the PVCs of members with no pod are read too. An `OrderedReady` StatefulSet recreates only the first
/// of several lost pods.
pub fn claims_to_read<O>(record: Option<&Replacement>, candidates: &[Candidate<O>]) -> Vec<String> {
    let is_recorded = |name: &str| record.is_some_and(|record| record.pod == name && !record.is_over());
    let matters = |it: &Candidate<O>| is_recorded(&it.name) || it.pod.is_some_and(PodInfo::is_unschedulable);
    let any_matters = candidates.iter().any(matters);
    let to_read = candidates.iter().filter(|it| matters(it) || (any_matters && it.pod.is_none()));
    // These are read even if their member is no longer one, so that their deletion can be cancelled.
    let being_deleted = record.filter(|it| it.phase == Phase::Deleting).into_iter().flat_map(|it| it.claims.keys());
    to_read.flat_map(|candidate| &candidate.claims).chain(being_deleted).unique().cloned().collect()
}

/// Plans the next step of a replacement, if one is due or under way.
pub fn plan<O, A>(situation: &Situation<O>, engine: &impl Engine) -> Outcome<A> {
    planner::Planner::new(situation, engine).plan()
}

/// Returns the deletions of PVCs to cancel before `planned` takes the place of the `stored` record.
pub fn cancelled_deletions(
    stored: Option<&Replacement>,
    planned: Option<&Replacement>,
    volumes: &Volumes,
) -> Vec<CancelledDeletion> {
    let is_deleting = |record: &&Replacement| record.phase == Phase::Deleting;
    let Some(stored) = stored.filter(is_deleting).filter(|_| planned.filter(is_deleting).is_none()) else {
        return Vec::new();
    };
    let kept = |(name, uid): (&String, &String)| {
        let volume = volumes.get(name)?.as_ref().filter(|it| it.uid == *uid && !it.is_terminating)?;
        Some(CancelledDeletion { kind: CLAIM, name: name.clone(), version: volume.version.clone() })
    };
    stored.claims.iter().filter_map(kept).collect()
}
