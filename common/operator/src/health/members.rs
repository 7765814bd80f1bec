//! Builds `status.members`, and derives from it the diagnoses and their Warnings.

use std::time::Duration;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cause, Diagnosis, Reason, Surroundings};
use crate::{NewEvent, conditions, workload::PodInfo};

/// How long a pod may be missing or not Ready before it is diagnosed. A normal restart passes through the same states.
const GRACE: SignedDuration = SignedDuration::from_secs(15);
/// How often a crashed container that runs again is looked at, since no watch reports that it has kept running.
const RECHECK: Duration = Duration::from_secs(30);

/// One pod of the database.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct MemberStatus {
    /// The pod's name.
    pub name: String,
    /// What it does in the database.
    pub role: Option<String>,
    /// Whether it is serving.
    pub state: MemberState,
    /// When the state last changed.
    pub since: Time,
    /// The Kubernetes node that it runs on.
    pub node: Option<String>,
    /// What is wrong with it.
    pub problem: Option<Diagnosis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "descriptions would change the schema, and docs/conditions.md explains each")]
pub enum MemberState {
    Serving,
    NotServing,
    Terminating,
    Missing,
}

/// What an operator knows about a pod that exists or should exist.
pub struct Member<'a, O> {
    /// The pod's name.
    pub name: String,
    /// The pod.
    pub pod: Option<&'a PodInfo<O>>,
    /// The name and UID of its StatefulSet, if that should have created it by now. An `OrderedReady` StatefulSet waits
    /// for the pods before it.
    pub due_from: Option<(&'a str, &'a str)>,
    /// What it does in the database.
    pub role: Option<String>,
    /// Whether it does that now. The engine's word counts for more than the pod's readiness, which lags.
    pub serves: bool,
    /// What the engine or the agent finds wrong with it. It is reported at once, unless Kubernetes names a cause.
    pub finding: Option<Diagnosis>,
}

/// The members of one resource.
pub struct Members {
    /// The value of `status.members`.
    pub statuses: Vec<MemberStatus>,
    /// When a diagnosis may change although no watch fires.
    pub recheck_after: Option<Duration>,
    known_reasons: Vec<Reason>,
    pub(super) can_be_spread: bool,
}

impl Members {
    /// Diagnoses `members`. `previous` is the stored `status.members`.
    pub fn new<'a, O: 'a>(
        members: impl IntoIterator<Item = Member<'a, O>>,
        around: &Surroundings,
        previous: &[MemberStatus],
        now: Timestamp,
    ) -> Self {
        let known_reasons = previous.iter().filter_map(|it| Some(it.problem.as_ref()?.reason)).collect();
        let can_be_spread = around.machines.offer_a_choice();
        let mut all = Self { statuses: Vec::new(), recheck_after: None, known_reasons, can_be_spread };
        for member in members {
            let previous = previous.iter().find(|it| it.name == member.name);
            all.add(member, around, previous, now);
        }
        all
    }

    fn add<O>(&mut self, member: Member<O>, around: &Surroundings, previous: Option<&MemberStatus>, now: Timestamp) {
        let state = match member.pod {
            None => MemberState::Missing,
            Some(pod) if pod.is_terminating() => MemberState::Terminating,
            Some(_) if member.serves => MemberState::Serving,
            Some(_) => MemberState::NotServing,
        };
        let since =
            previous.filter(|it| it.state == state).map_or(conditions::whole_seconds(now), |it| it.since.clone());
        let known = previous.and_then(|it| it.problem.as_ref());
        let by_kubernetes = match member.pod {
            Some(pod) => Diagnosis::of_machine(pod, around, now).or_else(|| {
                if pod.is_terminating() {
                    self.recheck_in(RECHECK);
                }
                let is_due = !pod.is_terminating() && pod.trouble.is_some() && self.has_waited(pod.since, now);
                is_due.then(|| Diagnosis::of_pod(pod, around, known.map(|it| it.reason), now))?
            }),
            None => (member.due_from.filter(|_| self.has_waited(since.0, now)))
                .map(|set| Diagnosis::of_missing_pod(set, around)),
        };
        if by_kubernetes.as_ref().is_some_and(|it| it.reason == Reason::ContainerCrashing) {
            self.recheck_in(RECHECK);
        }
        // The messages of these change with each attempt, so the first is kept and the status stays quiet.
        let varies = |reason| {
            matches!(reason, Reason::ImagePullFailed | Reason::ContainerCrashing | Reason::ProbeFailed)
                && known.is_some_and(|known| known.reason == reason)
        };
        let problem = by_kubernetes.or(member.finding);
        let problem = if problem.as_ref().is_some_and(|it| varies(it.reason)) { known.cloned() } else { problem };
        let node = member.pod.and_then(|pod| pod.machine.clone());
        self.statuses.push(MemberStatus { name: member.name, role: member.role, state, since, node, problem });
    }

    /// Whether the grace period that began at `since` is over. If it is not, this asks for a pass at its end.
    fn has_waited(&mut self, since: Timestamp, now: Timestamp) -> bool {
        let left = GRACE.saturating_sub(now.duration_since(since));
        if left.is_positive() {
            self.recheck_in(left.unsigned_abs());
        }
        !left.is_positive()
    }

    fn recheck_in(&mut self, wait: Duration) {
        self.recheck_after = self.recheck_after.into_iter().chain([wait]).min();
    }

    /// Returns how many members serve, of how many, as `kubectl get` shows it.
    pub fn serving(&self) -> String {
        let serving = self.statuses.iter().filter(|it| it.state == MemberState::Serving);
        format!("{}/{}", serving.count(), self.statuses.len())
    }

    /// Returns each diagnosis once, with the pods that have it.
    pub fn causes(&self) -> Vec<Cause> {
        self.grouped().map(|(reason, message)| Cause::new(reason.into(), message)).collect()
    }

    /// Returns one Warning for each kind of problem that no member had before.
    pub fn warnings(&self) -> Vec<NewEvent> {
        let news = self.grouped().filter(|(reason, _)| !self.known_reasons.contains(reason));
        news.dedup_by(|a, b| a.0 == b.0).map(|(reason, text)| NewEvent::warning(<&str>::from(reason), text)).collect()
    }

    fn grouped(&self) -> impl Iterator<Item = (Reason, String)> {
        let mut pods = std::collections::BTreeMap::<_, Vec<_>>::new();
        for member in &self.statuses {
            if let Some(Diagnosis { reason, message }) = &member.problem {
                pods.entry((*reason, message)).or_default().push(&*member.name);
            }
        }
        pods.into_iter().map(|((reason, message), pods)| (reason, format!("{}: {message}", pods.join(", "))))
    }
}
