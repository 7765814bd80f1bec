//! Builds the status of an `NdbCluster`, and the Events for changes in it.

use itertools::Itertools;
use quorate_common::{
    NewEvent, Readiness,
    conditions::{self, Condition, Conditions},
};

use crate::{
    crd::{Ndb, Status},
    engine::NodeType,
    names::Names,
    observe::Observed,
    plan::{self, Plan, Problem},
    resources,
    snapshot::Snapshot,
};

const UP_TO_DATE: &str = "UpToDate";
const AVAILABLE: &str = "Available";
const DURABLE: &str = "Durable";
/// The reason for an `emptyDir` that the user asked for, which needs no Warning.
const EPHEMERAL: &str = "EphemeralStorage";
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

pub(crate) fn is_first_start(status: &Status) -> bool {
    status.processed_generation.is_none()
}

/// Returns the snapshot's generation if it is fully applied.
pub(crate) fn finished(plan: &Plan) -> Option<i64> {
    let is_done = plan.problems.is_empty() && plan.progress.wait.is_none();
    plan.intent.as_ref().filter(|_| is_done).map(|snapshot| snapshot.generation)
}

/// Returns the status that describes an observation and its plan, and the Events for what is new in it.
pub(crate) fn report(ndb: &Ndb, previous: &Status, observed: &Observed, plan: &Plan) -> (Status, Vec<NewEvent>) {
    let (snapshot, names) = (plan.intent.as_ref().or(observed.snapshot()), Names::of(ndb));
    let conditions = Conditions::after(&previous.conditions, ndb.metadata.generation, observed.now);
    let finished = finished(plan);
    let (reason, message) = match (&plan.progress.wait, finished) {
        (_, Some(generation)) => (SYNC_SUCCESS, success(generation)),
        (Some(wait), _) if plan.problems.is_empty() && is_first_start(previous) => {
            ("InitialSystemRestart", wait.to_string())
        }
        (Some(wait), _) if plan.problems.is_empty() => ("SpecUpdateInProgress", wait.to_string()),
        _ => (SYNC_ERROR, plan.problems.iter().map(line).join("\n")),
    };
    let available = match outage(snapshot, observed) {
        None => {
            conditions.state(AVAILABLE, true, "Serving", "every node group has a started node, and a server is ready")
        }
        Some((reason, message)) => conditions.state(AVAILABLE, false, reason, &message),
    };

    let durable = match storage_risk(ndb, snapshot, observed) {
        None => conditions.state(DURABLE, true, "Claims", "the data nodes and the servers keep their files on claims"),
        Some((reason, message)) => conditions.state(DURABLE, false, reason, &message),
    };
    let spec = ndb.spec.as_ref().ok().or(snapshot.map(|snapshot| &snapshot.spec));
    let ready = |it| Some(format!("Ready:{}/{}", observed.workload(it).ready().count(), spec?.count(it)));
    let is_generated = snapshot.is_some_and(|it| it.spec.servers().root_password_secret_name.is_none());
    let status = Status {
        processed_generation: finished.or(previous.processed_generation),
        ready_management_nodes: ready(NodeType::Management),
        ready_data_nodes: ready(NodeType::Data),
        ready_mysql_servers: ready(NodeType::Server),
        generated_root_password_secret_name: (is_generated && observed.servers.set.is_some())
            .then(|| names.generated_root_secret()),
        conditions: vec![conditions.state(UP_TO_DATE, finished.is_some(), reason, &message), available, durable],
        // A snapshot that this version cannot read is left as it is.
        snapshot: plan.intent.as_ref().map(Snapshot::to_json).or_else(|| previous.snapshot.clone()),
    };
    let events = events(previous, &status, &plan.problems);
    (status, events)
}

/// Returns the reason and message for why the database is unavailable, if it is.
fn outage(snapshot: Option<&Snapshot>, observed: &Observed) -> Option<(&'static str, String)> {
    let Some(snapshot) = snapshot else { return Some(("NodeGroupDown", "no data node has been made".to_owned())) };
    // Nodes that are being added may have no group. If they have one and it is down, so are all the others.
    let grouped = snapshot.addition.and(snapshot.ungrouped_from).unwrap_or(snapshot.spec.count(NodeType::Data));
    let copies = snapshot.spec.redundancy();
    let is_down =
        |group: &u8| !(0..copies).any(|member| observed.is_data_node_started(copies, group * copies + member));
    if let Some(group) = (0..grouped / copies).find(is_down) {
        return Some(("NodeGroupDown", format!("node group {group} has no started node")));
    }
    observed.servers.ready().next().is_none().then(|| ("NoServerReady", "no server is ready".to_owned()))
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
        return Some((if is_wanted { EPHEMERAL } else { "EmptyDir" }, risks.join("\n")));
    }
    let needed = resources::least_data_volume(spec);
    let small = observed.claims_of(NodeType::Data).find(|claim| claim.capacity.is_some_and(|bytes| bytes < needed))?;
    let message = format!(
        "claim {} is smaller than the {} MiB that the redo log and the checkpoints of a full DataMemory take; raise \
         spec.resources.requests.storage of each data node's claim",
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
        // Kubernetes has events of its own for this.
        Problem::Pod { .. } => None,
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
