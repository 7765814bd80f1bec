//! Decides which node may bootstrap, and when. No node bootstraps without an order from this module.

use std::{cmp::Reverse, time::Duration};

use itertools::Itertools;
use jiff::Timestamp;
use quorate_common::NewEvent;

use super::{Action, Activity, Plan, Problem, Step, replacement::holds_nothing, users::password};
use crate::{
    cluster::{Component, Names},
    crd::status::{Bootstrap, Record},
    engine::{NodeState, Order, Position},
    keys, layout,
    observe::{Observed, Pod, Workload, has_primary},
};

/// How long pods may take to restart before a person is warned that recovery waits for one.
const TIMEOUT: Duration = Duration::from_secs(60);

/// What the resource asks of recovery.
pub(super) struct RecoveryOptions<'a> {
    pub names: &'a Names,
    /// The size in the spec, or `None` if the spec is invalid.
    pub size: Option<u32>,
    pub paused: bool,
    pub has_ephemeral_data: bool,
    pub automatic: bool,
    /// The pod that a person has chosen.
    pub forced: Option<&'a str>,
}

/// A node that is waiting for a primary component or an order to bootstrap.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    pod: &'a Pod,
    incarnation: &'a str,
    position: &'a Position,
    left_last: bool,
}

impl<'a> Candidate<'a> {
    fn of(pod: &'a Pod) -> Option<Self> {
        let report = pod.report.as_ref().filter(|_| !pod.is_terminating())?;
        let NodeState::Waiting { position, left_last } = &report.state else { return None };
        Some(Self { pod, incarnation: &report.incarnation, position, left_last: *left_last })
    }

    /// Returns the seqno that it had reached in the history `uuid` before Galera marked its data unsafe.
    fn doubtful_seqno(&self, uuid: &str) -> Option<i64> {
        let (held, seqno) = self.pod.report.as_ref()?.doubtful.as_ref()?.history()?;
        (held == uuid).then_some(seqno)
    }
}

pub(super) fn recover(plan: &mut Plan, options: &RecoveryOptions, observed: &Observed) {
    let database = &observed.database;
    let replicas = database.set.as_ref().map_or(0, |set| set.replicas);
    // Until the first order nothing is known of any volume, so each that may hold data is asked.
    let founders = options.size.unwrap_or(0).max(observed.retained);
    let members = if plan.intent.galera.members == 0 { founders } else { plan.intent.galera.members }.max(replicas);
    plan.intent.galera.resuming |= options.paused;
    let waiting_since = plan.intent.galera.waiting_since.take();
    let mut recovery = Recovery { plan, options, observed, database, members };
    if has_primary(database) {
        return recovery.note_the_primary();
    }
    recovery.let_the_order_lapse();
    // A pod that is ready but does not answer may be primary, behind a NetworkPolicy.
    let seems_well = database.pods.iter().any(Pod::is_ready) && database.pods.iter().all(|pod| pod.report.is_none());
    let has_run = recovery.plan.intent.galera.members > 0 && !recovery.plan.intent.galera.resuming;
    if has_run && !database.pods.iter().any(Pod::is_ready) {
        recovery.plan.problems.push(Problem::PrimaryLost);
    }
    if options.paused || (database.set.is_none() && database.pods.is_empty()) || seems_well {
        return;
    }
    let has_begun = recovery.plan.intent.galera.members > 0 || database.pods.iter().any(|pod| pod.report.is_some());
    recovery.plan.intent.galera.waiting_since = waiting_since.or(has_begun.then_some(observed.now));
    match options.forced {
        Some(pod) => recovery.force(pod),
        None if has_begun && recovery.plan.intent.galera.order.is_none() => recovery.choose(),
        None => {}
    }
    recovery.send_the_order();
}

/// Returns how much longer the cluster may lack a primary component before recovery counts as stalled.
pub(super) fn time_left(record: &Record, now: Timestamp) -> Duration {
    TIMEOUT.saturating_sub(now.duration_since(record.waiting_since.unwrap_or(now)).unsigned_abs())
}

struct Recovery<'a> {
    plan: &'a mut Plan,
    options: &'a RecoveryOptions<'a>,
    observed: &'a Observed,
    database: &'a Workload,
    members: u32,
}

impl<'a> Recovery<'a> {
    fn note_the_primary(&mut self) {
        let histories = self.database.pods.iter().filter_map(|pod| match pod.state()? {
            NodeState::Primary { uuid, .. } => Some((&pod.name, uuid)),
            _ => None,
        });
        let record = &mut self.plan.intent.galera;
        if let Ok(uuid) = histories.clone().map(|(_, uuid)| uuid).all_equal_value() {
            record.uuid = Some(uuid.clone());
        } else {
            let histories = histories.map(|(pod, uuid)| format!("{pod}: {uuid}")).join(", ");
            self.plan.problems.push(Problem::SplitBrain(histories));
        }
        // Only an order creates a primary component, so the order has been carried out.
        record.order = None;
        record.members = self.members;
        record.resuming &= self.options.paused;
        if let Some(pod) = self.options.forced {
            self.refuse_to_force(pod, "the cluster has a primary component");
        }
    }

    fn let_the_order_lapse(&mut self) {
        let pods = &self.database.pods;
        self.plan.intent.galera.order.take_if(|order| {
            let report = pods.iter().find(|pod| pod.name == order.pod).and_then(|pod| pod.report.as_ref());
            report.is_some_and(|report| report.incarnation != order.incarnation)
        });
    }

    fn pod_name(&self, ordinal: u32) -> String {
        self.options.names.pod(Component::Database, ordinal)
    }

    /// Returns the waiting nodes, and the names of the members and other pods that may hold writes and are not waiting.
    fn waiting_and_missing(&self) -> (Vec<Candidate<'a>>, Vec<String>) {
        let waiting: Vec<_> = self.database.pods.iter().filter_map(Candidate::of).collect();
        let expected =
            (0..self.members).chain(self.database.pods.iter().map(|it| it.ordinal).filter(|it| *it >= self.members));
        let missing = expected.filter(|ordinal| waiting.iter().all(|it| it.pod.ordinal != *ordinal));
        let missing = missing.map(|ordinal| (ordinal, self.pod_name(ordinal)));
        let missing =
            missing.filter(|(ordinal, name)| !holds_nothing(&self.plan.intent, name, *ordinal, self.observed));
        let missing = missing.map(|(_, name)| name).collect();
        (waiting, missing)
    }

    fn choose(&mut self) {
        let (waiting, missing) = self.waiting_and_missing();
        if !missing.is_empty() && self.is_overdue() {
            return self.plan.problems.push(Problem::MissingMembers(missing));
        }
        if !missing.is_empty() || waiting.iter().any(|it| it.pod.has_just_changed) {
            return self.plan.progress.activities.push(Activity::Gathering);
        }
        // Data on an `emptyDir` was lost with the pods, so a resume is a first start.
        let starts_afresh = self.options.has_ephemeral_data && self.plan.intent.galera.resuming;
        match best(&waiting, self.plan.intent.galera.uuid.as_deref().filter(|_| !starts_afresh)) {
            Err(problem) => self.plan.problems.push(problem),
            Ok(best) => {
                let is_no_crash =
                    self.plan.intent.galera.resuming || best.left_last || *best.position == Position::Empty;
                if self.options.automatic || is_no_crash {
                    self.give_order(best, false, false);
                } else {
                    self.plan.problems.push(Problem::AwaitingChoice(best.pod.name.clone()));
                }
            }
        }
    }

    fn is_overdue(&mut self) -> bool {
        let left = time_left(&self.plan.intent.galera, self.observed.now);
        if !left.is_zero() {
            self.plan.requeue_in(left);
        }
        left.is_zero()
    }

    fn force(&mut self, name: &str) {
        let pods = &self.database.pods;
        if let Some(order) = &self.plan.intent.galera.order {
            if order.forced && order.pod == name {
                return self.plan.steps.add(Step::annotate(keys::FORCE_BOOTSTRAP, None));
            }
            // While that pod exists it may be carrying out its order.
            if pods.iter().any(|pod| pod.uid == order.pod_uid) {
                return;
            }
        }
        if (0..self.members).all(|ordinal| self.pod_name(ordinal) != name) {
            return self.refuse_to_force(name, "it is not a member of the cluster");
        }
        let may_serve = |pod: &Pod| match pod.state() {
            Some(state) => !matches!(state, NodeState::Starting | NodeState::Waiting { .. } | NodeState::Asleep),
            None => pod.is_ready(),
        };
        let (waiting, missing) = self.waiting_and_missing();
        let Some(chosen) = waiting.iter().find(|it| it.pod.name == name).filter(|_| !pods.iter().any(may_serve)) else {
            return self.plan.progress.activities.push(Activity::AwaitingForced(name.to_owned()));
        };
        let holds_history =
            chosen.position.history().is_some_and(|(uuid, _)| self.plan.intent.galera.uuid.as_deref() == Some(uuid));
        if self.plan.intent.backup.installing().is_some() && !holds_history {
            return self.refuse_to_force(name, "it does not have the restored data; create another Restore");
        }
        let is_behind = |(uuid, seqno)| {
            let reached = |it: &Candidate| it.position.history().filter(|it| it.0 == uuid).map(|it| it.1);
            waiting.iter().any(|it| reached(it) > Some(seqno))
        };
        let new_history = chosen.position.history().is_some_and(|history| !missing.is_empty() || is_behind(history));
        self.give_order(*chosen, true, new_history);
        // The annotation is removed between storing the order and sending it, so that it never causes two bootstraps.
        self.plan.steps.add(Step::annotate(keys::FORCE_BOOTSTRAP, None));
    }

    /// Warns and removes the annotation, which would otherwise force a bootstrap after some later crash.
    fn refuse_to_force(&mut self, pod: &str, why: &str) {
        self.plan.events.push(NewEvent::warning("ForceRefused", format!("{pod} is not forced to bootstrap: {why}")));
        self.plan.steps.add(Step::annotate(keys::FORCE_BOOTSTRAP, None));
    }

    fn give_order(&mut self, chosen: Candidate, forced: bool, new_history: bool) {
        let Candidate { pod, incarnation, position, .. } = chosen;
        let record = &mut self.plan.intent.galera;
        // A cluster that is starting for the first time has no primary component to lose.
        record.resuming |= record.members == 0;
        record.members = self.members;
        record.waiting_since = Some(self.observed.now);
        // A new history has no UUID yet. Were the old one kept, a crash just after would be recovered from it.
        record.uuid = position.history().filter(|_| !new_history).map(|(uuid, _)| uuid.to_owned());
        record.order = Some(Bootstrap {
            pod: pod.name.clone(),
            pod_uid: pod.uid.clone(),
            incarnation: incarnation.to_owned(),
            position: position.to_string(),
            forced,
            new_history,
        });
        let (name, why) = (&pod.name, if forced { "is forced to bootstrap" } else { "bootstraps" });
        self.plan.events.push(NewEvent::normal("Bootstrapping", format!("{name} {why} from position {position}")));
    }

    fn send_the_order(&mut self) {
        let Some(stored) = self.plan.intent.galera.order.clone() else { return };
        let Bootstrap { pod: name, incarnation, position, new_history, .. } = stored;
        let pod = self.database.pods.iter().find(|pod| pod.name == name);
        let Some((report, address)) = pod.and_then(|pod| pod.report.as_ref().zip(pod.address)) else {
            return match self.is_overdue() {
                true => self.plan.problems.push(Problem::OrderUnanswered(name)),
                false => self.plan.progress.activities.push(Activity::Bootstrapping(name)),
            };
        };
        self.plan.progress.activities.push(Activity::Bootstrapping(name.clone()));
        let order = Order { incarnation, position, new_history, pull: None };
        let token = self.observed.secret(&self.options.names.agent_secret).and_then(|it| password(it, layout::TOKEN));
        if let Some(token) = token.filter(|_| order.applies_to(report)) {
            self.plan.steps.add(Step::Custom(Action::Order { pod: name, address, order, token }));
        }
    }
}

/// Returns the member that holds the newest writes. On a tie the lowest ordinal wins.
fn best<'a>(members: &[Candidate<'a>], recorded: Option<&str>) -> Result<Candidate<'a>, Problem> {
    let positions = || members.iter().map(|it| format!("{}: {}", it.pod.name, it.position)).join(", ");
    let mut histories = members.iter().filter_map(|it| it.position.history()).map(|(uuid, _)| uuid);
    let uuid = match (recorded, histories.next()) {
        (Some(recorded), _) => recorded,
        (None, Some(first)) if histories.all(|other| other == first) => first,
        (None, Some(_)) => return Err(Problem::ConflictingHistories(positions())),
        (None, None) => {
            let is_new = members.iter().all(|it| *it.position == Position::Empty);
            return members.first().copied().filter(|_| is_new).ok_or_else(|| Problem::HistoryLost(positions()));
        }
    };
    let holders =
        members.iter().filter_map(|it| Some((it.position.history().filter(|(held, _)| *held == uuid)?.1, it)));
    let best = holders.max_by_key(|(seqno, it)| (*seqno, Reverse(it.pod.ordinal)));
    // An unsafe node is never chosen, as its data may be inconsistent. Choosing another would lose its writes.
    let doubtful = members.iter().rev().filter_map(|it| Some((it.doubtful_seqno(uuid)?, it))).max_by_key(|it| it.0);
    if let Some((_, ahead)) = doubtful.filter(|(seqno, _)| best.is_none_or(|(reached, _)| *seqno > reached)) {
        return Err(Problem::NewestIsUnsafe { pod: ahead.pod.name.clone(), positions: positions() });
    }
    best.map(|(_, best)| *best).ok_or_else(|| Problem::HistoryLost(positions()))
}

#[cfg(test)]
mod tests;
