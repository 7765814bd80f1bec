//! Keeps the writer where it is, and moves it on request, by setting the ranks that the proxies go by.
//!
//! The writer's rank is the time at which it got it, in milliseconds, and so is higher than any earlier one. Every other
//! node gets [`STANDBY`].

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use quorate_common::{NewEvent, workload::Contact};

use super::{Action, Plan, Step};
use crate::{
    cluster::Names,
    crd::status::{Switchover, SwitchoverPhase as Phase},
    engine::{Health, NodeState, Rank},
    keys,
    observe::{self, Observed, Pod, Pxc, Workload},
};

const STANDBY: Rank = 1;
/// How long the proxies need to notice a new rank and to end the sessions on the former writer.
const NOTICE: Duration = Duration::from_secs(6);
/// A rank shows in its node's report about a second after it was set.
const RETRY: Duration = Duration::from_secs(3);
const TIMEOUT: SignedDuration = SignedDuration::from_secs(60);

pub(super) fn steer(plan: &mut Plan, pxc: &Pxc, observed: &Observed) {
    let mut steering = Steering { plan, names: Names::of(pxc), database: &observed.database, observed };
    if let Some(request) = pxc.annotations().get(keys::SWITCHOVER) {
        steering.take_request(request.trim());
    } else if let Some(running) = steering.plan.intent.switchover.clone().filter(|it| it.phase == Phase::Running) {
        steering.switch_over(running);
    } else if let Ok(writer) = steering.writer() {
        steering.keep(writer);
    }
}

struct Steering<'a> {
    plan: &'a mut Plan,
    names: Names,
    database: &'a Workload,
    observed: &'a Observed,
}

fn is_synced(pod: &Pod) -> bool {
    pod.info.is_ready() && pod.health() == Health::Synced
}

fn rank_at(time: Timestamp) -> Rank {
    time.as_millisecond().unsigned_abs()
}

impl<'a> Steering<'a> {
    /// Returns the writer, or why no rank may be set now.
    fn writer(&self) -> Result<&'a Pod, String> {
        let listed = |workload: &'a Workload| workload.ready().filter(|pod| pod.contact != Contact::Silent);
        if listed(&self.observed.proxy).next().is_none() {
            return Err("no HAProxy pod is ready".to_owned());
        }
        // A proxy that sends no heartbeats may be from before ranks, and would then choose another writer.
        if let Some(pod) = listed(&self.observed.proxy).find(|pod| pod.contact != Contact::Heard) {
            return Err(format!("no node hears from {}; update its agent, and let it reach port 33065", pod.name));
        }
        if let Some(pod) = listed(self.database).find(|pod| pod.report.as_ref().is_none_or(|it| it.rank.is_none())) {
            return Err(format!("the agent of {} does not answer, or is of an earlier release", pod.name));
        }
        observe::writer(self.database).ok_or_else(|| "no node takes writes".to_owned())
    }

    /// The record is stored before the annotation is removed, so that a crash loses no request.
    fn take_request(&mut self, request: &str) {
        let (phase, target, message) = match self.writer().and_then(|writer| self.choose(request, writer)) {
            Ok(pod) => (Phase::Running, pod.name.clone(), format!("the writes are moving to {}", pod.name)),
            Err(why) => (Phase::Refused, request.to_owned(), format!("the writer is not moved, because {why}")),
        };
        self.record(Switchover { phase, target, message, since: self.observed.now });
        self.plan.steps.add_independent(Step::annotate(keys::SWITCHOVER, None));
        self.plan.requeue_in(RETRY);
    }

    fn choose(&self, request: &str, writer: &Pod) -> Result<&'a Pod, String> {
        let mut synced = self.database.pods.iter().filter(|pod| is_synced(pod));
        if request.is_empty() || request.eq_ignore_ascii_case("any") {
            let others = synced.filter(|pod| pod.ordinal != writer.ordinal);
            let best = others.min_by_key(|pod| (self.database.is_outdated(pod), pod.ordinal));
            return best.ok_or_else(|| "no other node is synced".to_owned());
        }
        let named = synced.find(|pod| pod.name == request);
        named.ok_or_else(|| "the annotation names no synced node; give one from status.members, or any".to_owned())
    }

    fn switch_over(&mut self, running: Switchover) {
        let (name, now) = (&running.target, self.observed.now);
        let Some(target) = self.database.pods.iter().find(|pod| pod.name == *name && is_synced(pod)) else {
            let message = format!("{name} is no longer synced");
            return self.record(Switchover { phase: Phase::Failed, message, since: now, ..running });
        };
        if self.promote(target) {
            let message = format!("{name} is the writer");
            self.record(Switchover { phase: Phase::Succeeded, message, since: now, ..running });
            self.keep(target);
        } else if now.duration_since(running.since) > TIMEOUT {
            let message = format!("{name} has not taken its rank; the operator must be able to reach its port 33062");
            self.record(Switchover { phase: Phase::Failed, message, since: now, ..running });
        }
    }

    fn record(&mut self, record: Switchover) {
        self.plan.events.push(match record.phase {
            Phase::Running => NewEvent::normal("SwitchoverStarted", &record.message),
            Phase::Succeeded => NewEvent::normal("SwitchoverSucceeded", &record.message),
            Phase::Failed => NewEvent::warning("SwitchoverFailed", &record.message),
            Phase::Refused => NewEvent::warning("SwitchoverRefused", &record.message),
        });
        self.plan.intent.switchover = Some(record);
    }

    fn keep(&mut self, writer: &Pod) {
        // A writer that is a donor keeps its sessions, and gets its traffic back when it has caught up.
        let is_busy =
            |pod: &Pod| matches!(pod.state(), Some(NodeState::Primary { donor: true, .. } | NodeState::Joining));
        let will_return = self.database.pods.iter().any(|pod| is_busy(pod) && pod.rank() > writer.rank().max(STANDBY));
        // A proxy that has not yet seen the writer's rank would go by the others', so those change last.
        if !will_return && self.promote(writer) {
            let others = self.database.pods.iter().filter(|pod| pod.ordinal != writer.ordinal && is_synced(pod));
            others.filter(|pod| pod.rank() != STANDBY).for_each(|pod| self.set_rank(pod, STANDBY));
        }
    }

    /// Gives `pod` the highest rank, and returns whether the proxies have had the time to follow.
    fn promote(&mut self, pod: &Pod) -> bool {
        let others = self.database.pods.iter().filter(|other| other.ordinal != pod.ordinal);
        let (highest, now) = (others.map(Pod::rank).fold(STANDBY, Rank::max), rank_at(self.observed.now));
        if pod.rank() <= highest {
            self.set_rank(pod, now.max(highest.saturating_add(1)));
            return false;
        }
        let left = NOTICE.saturating_sub(Duration::from_millis(now.abs_diff(pod.rank())));
        if !left.is_zero() {
            self.plan.requeue_in(left);
        }
        left.is_zero()
    }

    fn set_rank(&mut self, pod: &Pod, rank: Rank) {
        if let Some((address, login)) = pod.address.zip(self.observed.login(&self.names)) {
            self.plan.steps.add_independent(Step::Custom(Action::SetRank { address, login, rank }));
        }
        self.plan.requeue_in(RETRY);
    }
}
