//! Builds the status of an `NdbCluster`, and the Events for changes in it.

mod members;
mod outage;

use itertools::Itertools;
use quorate_backup_controller::cluster::{self as backups, Reported};
use quorate_common::{
    NewEvent, Readiness,
    conditions::{self, Condition, Conditions},
    health::{AVAILABLE, Cause, Health, MemberState, Members, REDUNDANT},
    reconcile::CommonProblem,
};

pub(crate) use members::members;

use crate::{
    accounts,
    backups::NdbClusters,
    crd::{Ndb, Status},
    engine::NodeType,
    names::Names,
    notes,
    observe::Observed,
    parameters,
    plan::{self, Plan, Problem, Wait},
    resources,
    snapshot::Snapshot,
};

pub(crate) const UP_TO_DATE: &str = "UpToDate";
const DURABLE: &str = "Durable";
/// The reason for an `emptyDir` that the user asked for, which needs no Warning.
const EPHEMERAL: &str = "EphemeralStorage";
const EMPTY_DIR: &str = "EmptyDir";
/// The reason for a wait for a pod while nothing is being changed.
const POD_NOT_READY: &str = "PodNotReady";
const SYNC_ERROR: &str = "SyncError";
const SYNC_SUCCESS: &str = "SyncSuccess";

pub(crate) fn readiness(ndb: &Ndb) -> Readiness {
    let holds = |type_| ndb.status.as_ref().is_ok_and(|status| conditions::holds(&status.conditions, type_));
    Readiness::ready_if(holds(UP_TO_DATE) && holds(AVAILABLE))
}

fn error(status: &Status) -> Option<&Condition> {
    status.conditions.iter().find(|it| it.type_ == UP_TO_DATE && it.reason == SYNC_ERROR)
}

pub(crate) fn shows_error(status: &Status) -> bool {
    error(status).is_some()
}

/// Whether the data nodes or the servers have no claims.
pub(crate) fn shows_empty_dirs(status: &Status) -> bool {
    status.condition(DURABLE).is_some_and(|it| [EPHEMERAL, EMPTY_DIR].contains(&it.reason.as_str()))
}

/// Returns the problems that keep the spec from taking effect. A Backup that cannot be created does not, and nor
/// does a PVC that cannot grow, which would otherwise hold up the backups.
fn sync_problems(plan: &Plan) -> impl Iterator<Item = &Problem> {
    plan.problems.iter().filter(|problem| match problem {
        Problem::Common(CommonProblem::CannotGrow(..)) => false,
        Problem::Common(common) => !backups::concerns_backups::<NdbClusters>(common),
        _ => true,
    })
}

pub(crate) fn is_first_start(status: &Status) -> bool {
    status.processed_generation.is_none()
}

/// Returns the snapshot's generation if it is fully applied.
pub(crate) fn finished(plan: &Plan) -> Option<i64> {
    let is_done = sync_problems(plan).next().is_none() && plan.progress.wait.is_none();
    plan.intent.snapshot.as_ref().filter(|_| is_done).map(|snapshot| snapshot.generation)
}

/// Returns the status that describes an observation and its plan, and the Events for what is new in it.
pub(crate) fn report(ndb: &Ndb, previous: &Status, observed: &Observed, plan: &Plan) -> (Status, Vec<NewEvent>) {
    let (snapshot, names) = (plan.intent.snapshot.as_ref().or(observed.snapshot()), Names::of(ndb));
    let conditions = Conditions::after(&previous.conditions, ndb.metadata.generation, observed.now);
    let (finished, members) = (finished(plan), members(&names, observed, &previous.members));
    let sync = sync_state(ndb, previous, observed, plan, &members);
    let up_to_date = match finished {
        Some(generation) => Cause::new(SYNC_SUCCESS, success(generation)),
        None => {
            sync.waiting.clone().filter(|_| sync_problems(plan).next().is_none()).unwrap_or_else(|| sync_error(plan))
        }
    };
    let mut health = Health {
        unavailable: outage::outage(snapshot, observed, previous),
        unready: sync.unready,
        progress: plan.progress.replacement.clone().or(sync.waiting.filter(|it| it.reason != POD_NOT_READY)),
        problems: plan.problems.iter().filter_map(cause).collect(),
        diagnoses: members.causes(),
    };
    let accounts = quorate_accounts::report(accounts::situation(ndb, observed), &previous.users, &observed.accounts);
    accounts.add_to(&mut health);
    let durable = match storage_risk(ndb, snapshot, observed) {
        None => conditions.state(DURABLE, true, "Claims", "the data nodes and the servers keep their files on claims"),
        Some((reason, message)) => conditions.state(DURABLE, false, reason, &message),
    };

    let spec = ndb.spec.as_ref().ok().or(snapshot.map(|snapshot| &snapshot.spec));
    let arbitrator = members.statuses.iter().find(|it| it.role.as_deref() == Some(members::ARBITRATOR));
    let arbitrator = arbitrator.map(|member| member.name.clone());
    let wanted: usize = NodeType::ALL.iter().filter_map(|it| Some(usize::from(snapshot?.replicas(*it)))).sum();
    // The placement says nothing until every StatefulSet has been made.
    let (redundant, shared_machine) = match snapshot.filter(|_| members.statuses.len() >= wanted) {
        Some(snapshot) => members.redundancy(&conditions, |loss| {
            members::stops(snapshot, arbitrator.as_deref(), &[loss.lost, loss.down].concat())
        }),
        None => (previous.condition(REDUNDANT).cloned(), None),
    };
    let restart = snapshot.and_then(|it| outage::restart_warning(it, observed, previous, health.unavailable.as_ref()));
    let unshared = observed.unshared.as_ref().unwrap_or(&previous.unshared).clone();
    let notes = [notes::of(ndb, observed), Vec::from_iter(notes::of_unshared(&unshared))].concat();
    let new_notes = notes.iter().filter(|note| !previous.notes.contains(&note.message));
    let new_notes = new_notes.map(|note| NewEvent::warning(note.reason, &note.message));
    let warnings =
        members.warnings().into_iter().chain(shared_machine).chain(restart).chain(new_notes).chain(accounts.events);

    let serving = members.statuses.iter().filter(|it| it.state == MemberState::Serving).count();
    let ready = |it| Some(format!("Ready:{}/{}", observed.workload(it).ready().count(), spec?.count(it)));
    let is_generated = snapshot.is_some_and(|it| it.spec.servers().root_password_secret_name.is_none());
    let [available, rest @ ..] = health.conditions(&conditions);
    let up_to_date = conditions.state(UP_TO_DATE, finished.is_some(), up_to_date.reason, &up_to_date.message);
    let backups = match plan::backup_situation(ndb, previous, observed).filter(|_| !ndb.is_terminating()) {
        Some(situation) => backups::report(&situation, plan.intent.backup.clone(), &previous.conditions, &conditions),
        None => Reported::unchanged(&previous.backup, &previous.conditions),
    };
    let status = Status {
        users: accounts.users,
        backup: backups.status,
        observed_generation: ndb.metadata.generation,
        processed_generation: finished.or(previous.processed_generation),
        ready_management_nodes: ready(NodeType::Management),
        ready_data_nodes: ready(NodeType::Data),
        ready_mysql_servers: ready(NodeType::Server),
        generated_root_password_secret_name: (is_generated && observed.servers.set.is_some())
            .then(|| names.generated_root_secret()),
        serving: Some(format!("{serving}/{}", wanted.max(members.statuses.len()))),
        arbitrator,
        members: members.statuses,
        replacement: plan.intent.replacement.clone(),
        relocation: plan.intent.relocation.clone(),
        options: plan.intent.options.clone(),
        unshared,
        notes: notes.iter().map(|note| note.message.clone()).collect(),
        conditions: [up_to_date, available, durable]
            .into_iter()
            .chain(rest)
            .chain(redundant)
            .chain(backups.condition)
            .collect(),
        // A snapshot that this version cannot read is left as it is.
        snapshot: plan.intent.snapshot.as_ref().map(Snapshot::to_json).or_else(|| previous.snapshot.clone()),
    };
    let events = events(previous, &status, &plan.problems).into_iter().chain(warnings).chain(backups.events).collect();
    (status, events)
}

struct SyncState {
    /// What the sync waits for.
    waiting: Option<Cause>,
    /// Why the spec is not in effect, or a member does not serve.
    unready: Option<Cause>,
}

fn sync_state(ndb: &Ndb, previous: &Status, observed: &Observed, plan: &Plan, members: &Members) -> SyncState {
    let generation = plan.intent.snapshot.as_ref().map(|snapshot| snapshot.generation);
    let has_outdated =
        NodeType::ALL.iter().map(|it| observed.workload(*it)).any(|it| it.pods.iter().any(|pod| it.is_outdated(pod)));
    let is_changing = generation != previous.processed_generation || has_outdated;
    let waiting = plan.progress.wait.as_ref().map(|wait| {
        let reason = match wait {
            _ if is_first_start(previous) => "InitialSystemRestart",
            Wait::Ready(_) | Wait::Gone(_) | Wait::Agreement | Wait::Replacement(_) if !is_changing => POD_NOT_READY,
            Wait::Moved(_) if !is_changing => "MovingArbitrator",
            _ => "SpecUpdateInProgress",
        };
        let member = match wait {
            Wait::Ready(pod) | Wait::Gone(pod) | Wait::Replaced(pod) => {
                members.statuses.iter().find(|it| it.name == *pod)
            }
            _ => None,
        };
        let mut message = wait.to_string();
        message.extend(member.and_then(|it| it.node.as_ref()).map(|node| format!(" on node {node}")));
        let phase = member.and_then(|it| observed.start_phase(&it.name));
        message.extend(phase.map(|phase| format!(", which NDB is starting (phase {phase})")));
        // `Ready` and `Degraded` have all the diagnoses anyway.
        let problem = member.and_then(|it| it.problem.as_ref()).filter(|_| is_changing);
        message.extend(problem.map(|problem| format!(": {}", problem.message)));
        Cause::new(reason, message)
    });
    let idle = members.statuses.iter().find(|it| it.state != MemberState::Serving);
    let unready = (sync_problems(plan).find_map(cause))
        .or(waiting.clone())
        .or(idle.map(|member| Cause::new(POD_NOT_READY, format!("pod {} does not serve", member.name))))
        .or((finished(plan) != ndb.metadata.generation).then(|| Cause::new(SYNC_ERROR, "the spec is not in effect")));
    SyncState { waiting, unready }
}

fn sync_error(plan: &Plan) -> Cause {
    Cause::new(SYNC_ERROR, sync_problems(plan).map(line).join("\n"))
}

/// Returns a problem as `Degraded` gives it, unless it is a member's diagnosis, which that has anyway.
fn cause(problem: &Problem) -> Option<Cause> {
    let reason = match problem {
        Problem::Member { .. } => return None,
        Problem::Common(problem) => problem.reason(),
        Problem::NameTaken { .. } => "NameTaken",
        Problem::Replacement(cause) => cause.reason,
        _ => SYNC_ERROR,
    };
    Some(Cause::new(reason, line(problem)))
}

/// Returns the reason and message for why the data is not durable, if it is not.
fn storage_risk(ndb: &Ndb, snapshot: Option<&Snapshot>, observed: &Observed) -> Option<(&'static str, String)> {
    let (spec, volumes) = (&snapshot?.spec, plan::data_volumes(ndb, observed));
    let is_ephemeral = |it| spec.claim(it).is_none() && volumes.get(&it) == Some(&resources::DataVolume::EmptyDir);
    let servers = Names::of(ndb).stateful_set(NodeType::Server);
    let mut risks = Vec::new();
    if is_ephemeral(NodeType::Data) {
        risks.push(
            "the data nodes' files are on emptyDir, so the rows are lost if the pods of a node group go together; to get \
             claims, copy the data into a new cluster with mysqldump"
                .to_owned(),
        );
    }
    if is_ephemeral(NodeType::Server) {
        risks.push(format!(
            "the servers' files are on emptyDir, so their views, routines and whatever else NDB does not hold go with their \
             pods; to get claims, save those and delete StatefulSet {servers}"
        ));
    }
    if !risks.is_empty() {
        let is_wanted = plan::asks_for_empty_dirs(ndb);
        risks.extend(is_wanted.then(|| format!("first remove the annotation {}", crate::keys::EPHEMERAL)));
        return Some((if is_wanted { EPHEMERAL } else { EMPTY_DIR }, risks.join("\n")));
    }
    if let Some(name) = parameters::keeping_rows_off_the_volume(&spec.data_node.config) {
        let message =
            format!("because of the parameter {name}, the rows are lost if the pods of a node group go together");
        return Some(("NotOnClaims", message));
    }
    let needed = resources::least_data_volume(spec);
    let small =
        observed.claims_of(NodeType::Data).find(|claim| claim.size.capacity.is_some_and(|bytes| bytes < needed))?;
    let message = format!(
        "claim {} is smaller than the {} MiB that the redo log and the checkpoints of a full DataMemory take; raise \
         spec.dataNode.pvcSpec.resources.requests.storage, or expand each claim",
        small.name,
        needed >> 20
    );
    Some(("SmallClaims", message))
}

/// Returns the Events for a change of status. A problem gets one only if the previous status did not mention it.
fn events(previous: &Status, next: &Status, problems: &[Problem]) -> Vec<NewEvent> {
    let mentions =
        |status, problem: &Problem| error(status).is_some_and(|it| it.message.lines().any(|it| it == line(problem)));
    let news = problems.iter().filter(|problem| mentions(next, problem) && !mentions(previous, problem));
    let warnings = news.filter_map(|problem| match problem {
        Problem::Member { .. } => None,
        Problem::Replacement(cause) => Some(NewEvent::warning(cause.reason, line(problem))),
        Problem::NameTaken { .. } => Some(NewEvent::warning("ResourceExists", line(problem))),
        _ => Some(NewEvent::warning(SYNC_ERROR, line(problem))),
    });
    let finished = next.processed_generation.filter(|_| next.processed_generation != previous.processed_generation);
    let risk = |status: &Status| {
        let durable = status.conditions.iter().find(|it| it.type_ == DURABLE && it.status == "False")?;
        (durable.reason != EPHEMERAL).then(|| NewEvent::warning(&durable.reason, &durable.message))
    };
    warnings
        .chain(risk(next).filter(|it| Some(it) != risk(previous).as_ref()))
        .chain(finished.map(|generation| NewEvent::normal(SYNC_SUCCESS, success(generation))))
        .collect()
}

fn line(problem: &Problem) -> String {
    problem.to_string().replace(['\r', '\n'], " ")
}

fn success(generation: i64) -> String {
    format!("generation {generation} of the spec is applied")
}
