//! What a plan has to tell the user: the work in progress, and the problems that a person has to fix.

use quorate_common::{health::Cause, reconcile::CommonProblem};

use crate::crd::JobType;

/// Why `Progressing` is true.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Activity {
    #[error("waiting for the {founders} founding pods to come up; any other change of replicas follows")]
    Initializing { founders: i32 },
    #[error("scaling from {members} to {replicas} members")]
    Scaling { members: usize, replicas: i32 },
    #[error("{pod} is joining: {stage}")]
    Joining { pod: String, stage: String },
    #[error("{pod} is leaving: {stage}")]
    Leaving { pod: String, stage: String },
    #[error("{pod} hands over before its update: {stage}")]
    HandingOver { pod: String, stage: String },
    #[error("a switchover is about to begin")]
    AboutToSwitch,
    #[error("{pod} hands over: {stage}")]
    SwitchingOver { pod: String, stage: String },
    #[error("pods still to update: {outdated}{}", waiting_for(unhealthy))]
    Updating { outdated: usize, unhealthy: Vec<String> },
    #[error("{0}")]
    Replacing(String),
    #[error("Restore {name} is being installed: {stage}")]
    Restoring { name: String, stage: String },
    #[error("{change}; that waits for {holder}")]
    Held { change: Box<Activity>, holder: String },
}

fn waiting_for(pods: &[String]) -> String {
    if pods.is_empty() { String::new() } else { format!("; not healthy: {}", pods.join(", ")) }
}

impl Activity {
    pub(crate) fn reason(&self) -> &'static str {
        match self {
            Self::Initializing { .. } => "Initializing",
            Self::Scaling { .. } | Self::Joining { .. } | Self::Leaving { .. } => "Scaling",
            Self::HandingOver { .. } | Self::Updating { .. } => "Updating",
            Self::AboutToSwitch | Self::SwitchingOver { .. } => "SwitchingOver",
            Self::Replacing(_) => "Replacing",
            Self::Restoring { .. } => "Restoring",
            Self::Held { change, .. } => change.reason(),
        }
    }

    pub(crate) fn changes_size(&self) -> bool {
        matches!(self, Self::Scaling { .. } | Self::Joining { .. } | Self::Leaving { .. } | Self::Restoring { .. })
    }
}

/// Why `Degraded` is true.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
pub(crate) enum Problem {
    #[error(transparent)]
    Common(#[from] CommonProblem),
    #[error("{0} cannot be changed once the StatefulSet exists; change it back, or delete and recreate this resource")]
    Immutable(&'static str),
    #[error(
        "Secret {secret} is missing, and the group may have data, so no password is generated and no pod is replaced; \
         create it with the group's password under the key {key}"
    )]
    PasswordMissing { secret: String, key: String },
    #[error(
        "no pod's agent answers, so roles are not followed and nothing is started; let the operator reach port {port} \
         of the pods in every NetworkPolicy that selects them"
    )]
    AgentsUnreachable { port: i32 },
    #[error("{} all claim to lead; nothing is started until one is left, so delete the pod that is wrong", .0.join(", "))]
    RivalLeaders(Vec<String>),
    #[error("waiting for {} to be Ready, with a role and an engine that answers, before changing the group", .0.join(", "))]
    MembersMissing(Vec<String>),
    #[error("waiting for a leader before changing the group")]
    NoLeader,
    #[error("without {leaver} the healthy voters would be no majority; waiting for {}", missing.join(", "))]
    QuorumAtRisk { leaver: String, missing: Vec<String> },
    #[error("{0} is the last voter; make one of the pods that stay a voter")]
    LastVoter(String),
    #[error("no healthy voter can take over from {0}; waiting for one")]
    NoSwitchoverTarget(String),
    #[error("{step} for {pod} did not succeed; look at Job {job}, then delete it or edit the spec to try again{}", failure.as_ref().map(|it| format!("; {it}")).unwrap_or_default())]
    JobFailed { step: JobType, pod: String, job: String, failure: Option<String> },
    #[error("Job {job} has not started, because {obstacle}")]
    JobNotStarted { job: String, obstacle: String },
    #[error("a Restore must delete PVC {0}, which the StatefulSet did not create; delete it yourself")]
    ForeignClaim(String),
    #[error("{}", .0.message)]
    Replacement(Cause),
}

impl Problem {
    pub(crate) fn reason(&self) -> &'static str {
        match self {
            Self::Common(problem) => problem.reason(),
            Self::Replacement(cause) => cause.reason,
            Self::Immutable(_) => "ImmutableField",
            Self::LastVoter(_) => "QuorumAtRisk",
            named_after_variant => named_after_variant.into(),
        }
    }
}
