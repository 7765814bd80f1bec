//! Names the cause when a member does not serve.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Surroundings;
use crate::{
    machines::OUT_OF_SERVICE,
    workload::{PodInfo, Trouble},
};

/// How long a restarted container must run before its crashes count as over.
const RECOVERY_TIME: SignedDuration = SignedDuration::from_secs(60);

/// The kind of thing that is wrong with a member.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema, strum::IntoStaticStr,
)]
#[expect(missing_docs, reason = "descriptions would change the schema, and docs/conditions.md explains each")]
pub enum Reason {
    NodeNotReady,
    StuckTerminating,
    PodNotCreated,
    Unschedulable,
    ImagePullFailed,
    MountFailed,
    ContainerNotStarted,
    ContainerCrashing,
    // Only an engine can report the rest.
    ProbeFailed,
    UnknownRole,
    NotAnswering,
    WritesHang,
    VolumeNearlyFull,
    MemoryNearlyFull,
}

/// What is wrong with a member.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Diagnosis {
    /// The kind of problem.
    pub reason: Reason,
    /// The cause, as it was first seen, and the remedy.
    pub message: String,
}

impl Diagnosis {
    /// Creates a diagnosis. The message is shown after the names of the pods that have it.
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into() }
    }

    /// Diagnoses a pod that Kubernetes can no longer control. This needs no waiting, because Kubernetes has waited.
    pub(super) fn of_machine<O>(pod: &PodInfo<O>, around: &Surroundings, now: Timestamp) -> Option<Self> {
        let machine = pod.machine.as_deref()?;
        let remedy = format!(
            "if that machine is switched off and will not return, delete its Node or taint it {OUT_OF_SERVICE}"
        );
        if around.machines.is_silent(Some(machine)) {
            return Some(Self::new(Reason::NodeNotReady, format!("node {machine} is not Ready; {remedy}")));
        }
        let message = format!("the pod is past its grace period on node {machine}; {remedy}");
        pod.is_stuck_terminating(now).then(|| Self::new(Reason::StuckTerminating, message))
    }

    /// Diagnoses a pod that is not Ready. `known` is the reason that the status gives so far.
    pub(super) fn of_pod<O>(
        pod: &PodInfo<O>,
        around: &Surroundings,
        known: Option<Reason>,
        now: Timestamp,
    ) -> Option<Self> {
        let (reason, message) = match pod.trouble.as_ref()? {
            Trouble::Unschedulable(why) => (Reason::Unschedulable, format!("the pod cannot be scheduled: {why}")),
            Trouble::Creating => {
                let why = around.warnings_about(&pod.uid).next_back()?;
                (Reason::MountFailed, format!("a volume cannot be mounted: {why}"))
            }
            Trouble::Image { image, why } => {
                (Reason::ImagePullFailed, format!("image {image} cannot be pulled: {why}"))
            }
            Trouble::Start { container, why } => {
                (Reason::ContainerNotStarted, format!("container {container} cannot be started: {why}"))
            }
            Trouble::Crash { container, how, running_since } => {
                // A container in a crash loop also runs now and then, which must not make the diagnosis come and go.
                let is_looping =
                    |since| known == Some(Reason::ContainerCrashing) && now.duration_since(since) < RECOVERY_TIME;
                if !running_since.is_none_or(is_looping) {
                    return None;
                }
                (Reason::ContainerCrashing, format!("container {container} exited with {how}"))
            }
        };
        Some(Self::new(reason, message.trim_end_matches(['.', ':', ' '])))
    }

    /// Diagnoses a pod that the StatefulSet with this name and UID should have created.
    pub(super) fn of_missing_pod((set, uid): (&str, &str), around: &Surroundings) -> Self {
        let latest = around.warnings_about(uid).next_back();
        let why = latest.map_or(format!("run kubectl describe statefulset {set}"), str::to_owned);
        Self::new(Reason::PodNotCreated, format!("StatefulSet {set} has not created the pod: {why}"))
    }
}
