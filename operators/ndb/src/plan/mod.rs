//! Decides what to do next, from one observation. Nothing here waits or has effects.

mod accounts;
mod addition;
mod backups;
mod children;
mod findings;
mod generated;
mod inputs;
mod options;
mod placement;
mod replacement;
mod restart;
mod servers;
mod storage;
mod sync;
mod teardown;
#[cfg(test)]
mod tests;

use kube::Resource;
use quorate_backup_controller::crd::Record;
use quorate_common::{
    FieldError,
    health::{Cause, Reason},
    reconcile::{self, CommonProblem},
    replacement::Replacement,
    workload,
};
use quorate_core::Password;
use quorate_options::Hold;

pub(crate) use backups::situation as backup_situation;
pub(crate) use children::companions;
pub(crate) use findings::{Problem, Wait};
pub(crate) use inputs::resolve;
pub(crate) use replacement::claims_to_read;
pub(crate) use storage::{asks_for_empty_dirs, data_volumes};
pub(crate) use teardown::teardown;

pub(crate) use crate::actions::{Action, Content, Entry};
use crate::{
    Settings,
    crd::{Ndb, Relocation},
    engine::NodeType,
    names::Names,
    observe::Observed,
    parameters::layout_id,
    reconciler::Clusters,
    resources::Cluster,
    secrets,
    snapshot::{Edit, Snapshot},
    status,
    tasks::{Goal, Job, Task, TaskState},
    validate,
};
use inputs::Inputs;

/// A task's failure is reported after this many tries. Fewer may only mean that a pod is starting or stopping.
const TRIES_BEFORE_REPORTING: u32 = 3;

/// Every step needs all those before it, so a refused write ends the work of that pass.
pub(crate) type Plan = reconcile::Plan<Clusters>;
type Step = reconcile::Step<Action>;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Intent {
    pub snapshot: Option<Snapshot>,
    pub replacement: Option<Replacement>,
    pub relocation: Option<Relocation>,
    pub backup: Record,
    pub options: Option<quorate_options::Record>,
}

#[derive(Default)]
pub(crate) struct Progress {
    /// How far the replacement of a member has come.
    pub replacement: Option<Cause>,
    /// What the sync waits for. It is `None` if the cluster matches the snapshot, or if a problem prevents the sync.
    pub wait: Option<Wait>,
    /// What a background task should be doing.
    pub goal: Option<Goal>,
    /// What the servers are to be asked about their options.
    pub options: Option<quorate_options::Request>,
}

/// Starts `job` if no task is running. Once the job has reached its goal, returns the tables that it skipped.
fn pursue<'a>(plan: &mut Plan, job: Job, observed: &'a Observed) -> Option<&'a [String]> {
    let goal = &*plan.progress.goal.insert(job.goal());
    let same = observed.task.as_ref().filter(|task| task.goal == *goal);
    let failure = same.and_then(|task| task.failures.as_ref()).filter(|(count, _)| *count >= TRIES_BEFORE_REPORTING);
    plan.problems.extend(failure.map(|(_, why)| CommonProblem::Failed(why.clone()).into()));
    match same.map(|task| &task.state) {
        Some(TaskState::Done { skipped }) => return Some(skipped),
        Some(TaskState::Resting) => {}
        _ if observed.task.as_ref().is_some_and(Task::is_running) => {}
        _ => plan.steps.add(Step::Custom(Action::Start(job))),
    }
    None
}

/// Adds the errors that the plan does not have yet. The spec and the snapshot may have the same ones.
fn with_errors(mut plan: Plan, errors: Vec<FieldError>) -> Plan {
    for problem in errors.into_iter().map(|error| CommonProblem::InvalidSpec(error).into()) {
        if !plan.problems.contains(&problem) {
            plan.problems.push(problem);
        }
    }
    plan
}

pub(crate) fn plan(ndb: &Ndb, settings: &Settings, observed: &Observed) -> Plan {
    let (names, stored) = (Names::of(ndb), ndb.status.as_ref().ok());
    let members = status::members(&names, observed, stored.map_or(&[], |it| &it.members));
    let backups = backups::decide(ndb, observed);
    let record = backups.as_ref().map(|it| &it.record).or(stored.map(|it| &it.backup.record));
    let intent = Intent {
        backup: record.cloned().unwrap_or_default(),
        snapshot: observed.snapshot().cloned(),
        replacement: observed.replacement.clone(),
        relocation: stored.and_then(|it| it.relocation.clone()),
        options: stored.and_then(|it| it.options.clone()),
    };
    // What only NDB has found may pass by itself, or leaves the pod working.
    let by_ndb = [Reason::NotAnswering, Reason::MemoryNearlyFull, Reason::VolumeNearlyFull];
    let troubled = members.statuses.into_iter().filter_map(|it| Some((it.name, it.problem?)));
    let troubled = troubled.filter(|(_, diagnosis)| !by_ndb.contains(&diagnosis.reason));
    let troubles = troubled.map(|(name, diagnosis)| Problem::Member { name, why: diagnosis.message }).collect();
    let mut plan = Planner { ndb, names, settings, observed, intent, troubles }.plan();
    backups.into_iter().for_each(|outcome| backups::add(&mut plan, outcome));
    let users = crate::accounts::situation(ndb, observed).map(|it| quorate_accounts::steps(&it, &observed.accounts));
    let growth = plan.intent.snapshot.as_ref().map(|snapshot| storage::grow_claims(&snapshot.spec, observed));
    users.into_iter().chain(growth).flatten().for_each(|step| plan.steps.add_independent(step));

    let contacts: Vec<_> = observed.servers.pods.iter().map(|pod| (&pod.info, observed.contact(pod))).collect();
    for step in workload::remove_silent_endpoints(&contacts, observed.now) {
        plan.steps.add_independent(step);
    }
    members.recheck_after.into_iter().for_each(|wait| plan.requeue_in(wait));
    plan
}

struct Planner<'a> {
    ndb: &'a Ndb,
    names: Names,
    settings: &'a Settings,
    observed: &'a Observed,
    /// What every plan starts from.
    intent: Intent,
    /// The pods that Kubernetes cannot run.
    troubles: Vec<Problem>,
}

impl Planner<'_> {
    fn plan(mut self) -> Plan {
        let (observed, mut idle) = (self.observed, Plan::new(self.intent.clone()));
        if let Some(Err(why)) = &observed.snapshot {
            return idle.with_problems([Problem::UnreadableSnapshot(why.clone())]);
        }
        if let Some((problems, wait)) = children::obstacles(self.ndb, observed) {
            idle.problems
                .extend((wait.is_some() && observed.unchanged_for >= sync::LONG_TIMEOUT).then_some(Problem::Leftovers));
            idle.progress.wait = wait;
            return idle.with_problems(problems);
        }
        let Some(stored) = observed.snapshot() else {
            return match self.wanted() {
                Ok(wanted) => self.begin(wanted),
                Err(errors) => with_errors(idle, errors),
            };
        };
        let Some(operator) = &observed.operator_password else { return self.generate_secrets(stored, idle) };
        // The replacement is decided first, so that no restart begins in the same pass as it does.
        let outcome = replacement::decide(self.ndb, &self.syncing(&self.cluster(stored)));
        self.intent.replacement = outcome.record.clone();
        let mut plan = self.proceed(stored, operator);
        replacement::add(&mut plan, observed, outcome);
        plan
    }

    /// Returns the resource's current spec with its references resolved, or why it cannot be applied.
    fn wanted(&self) -> Result<Inputs, Vec<FieldError>> {
        let spec = validate::spec(self.ndb)?;
        let (observed, has_started) = (self.observed, !self.is_starting_for_the_first_time());
        let forbidden = match observed.snapshot() {
            Some(Snapshot { spec: before, .. }) => {
                let volumes = [
                    storage::check_kinds(self.ndb, spec, observed),
                    storage::check_sizes(before, spec, observed),
                    storage::check_room(before, spec, observed),
                ];
                [validate::change(before, spec, has_started), volumes.concat()].concat()
            }
            // The PVCs of a deleted cluster may need the parameters that it had.
            None if observed.claims_of(NodeType::Data).any(|claim| claim.groups.is_some()) => {
                storage::check_claims(spec, observed).err().unwrap_or_default()
            }
            None => validate::creation(spec),
        };
        if forbidden.is_empty() { inputs::resolve(spec, self.observed) } else { Err(forbidden) }
    }

    fn begin(&self, wanted: Inputs) -> Plan {
        let operator = self.observed.operator_password.as_ref();
        let key_id = operator.map(|operator| wanted.key_id(operator));
        let first = Snapshot::first(self.generation(), wanted.spec, key_id.unwrap_or_default(), self.settings);
        // The StatefulSets may have outlived the snapshot, and their `serviceName` cannot be changed.
        let mut sets = [&self.observed.management, &self.observed.servers].into_iter().flat_map(|it| &it.set);
        let has_headless_services = sets.all(|set| set.service_name != set.live.name());
        let first = Snapshot { has_headless_services, ..first }.renew_agents(&self.names, self.settings);
        // The key id is made with the operator's password, so nothing is stored until there is one.
        if operator.is_none() { self.generate_secrets(&first, Plan::default()) } else { self.sync(first, Vec::new()) }
    }

    fn generate_secrets(&self, snapshot: &Snapshot, mut plan: Plan) -> Plan {
        plan.progress.wait = generated::keep(&mut plan, &self.cluster(snapshot), self.observed).err();
        plan
    }

    /// Applies the stored snapshot, and moves on to the current spec once that is finished or stuck.
    fn proceed(&self, stored: &Snapshot, operator: &Password) -> Plan {
        // An edit of the key's Secret cannot be queued, as new pods would already mount it.
        let current = inputs::resolve(&stored.spec, self.observed).and_then(|it| key_id(stored, &it, operator));
        let mut plan = match current {
            Ok(key_id) => {
                let snapshot = Snapshot { key_id, ..stored.clone() };
                self.sync(snapshot.renew_agents(&self.names, self.settings), Vec::new())
            }
            Err(errors) => self.sync(stored.clone(), errors),
        };

        let wanted = self.wanted().and_then(|wanted| Ok((key_id(stored, &wanted, operator)?, wanted.spec)));
        let (key_id, spec) = match wanted {
            Ok(wanted) => wanted,
            Err(errors) => return with_errors(plan, errors),
        };
        let (generation, record) = (self.generation(), self.intent.options.clone());
        // A changed record is stored with the whole status, which must not report what the steps have yet to do.
        let is_at_rest = plan.progress.wait.is_none() && plan.steps.is_empty();
        let options::Judgement { decision, record, my_cnf_version } =
            options::judge(record, (stored, is_at_rest), (&spec, generation), self.observed);
        match decision.hold {
            Some(Hold::Asking) => drop(plan.progress.wait.get_or_insert(Wait::Options)),
            Some(Hold::Refused(why)) => plan = with_errors(plan, vec![FieldError::new("spec.mysqlNode.myCnf", why)]),
            None => {
                let mut pods = self.observed.pods().filter(|pod| pod.config_version == Some(stored.config_version));
                let is_config_in_use = pods.any(|pod| pod.has_started);
                let edit = Edit { generation, spec, key_id, my_cnf_version, is_config_in_use };
                plan = self.move_on(plan, stored, stored.next(&self.names, edit, self.settings));
            }
        }
        (plan.intent.options, plan.progress.options) = (record, decision.request);
        plan
    }

    /// Returns the plan for the `next` snapshot if its turn has come, and otherwise `plan`, which is for the stored one.
    fn move_on(&self, mut plan: Plan, stored: &Snapshot, mut next: Snapshot) -> Plan {
        let is_stuck = !plan.problems.is_empty() || self.ndb.status.as_ref().is_ok_and(status::shows_error);
        let is_first_start = self.is_starting_for_the_first_time();
        for node_type in NodeType::ALL.into_iter().filter(|_| is_stuck) {
            // The agent's image may be the cause, so these pods get the operator's current one.
            if is_first_start || self.observed.workload(node_type).pods.iter().any(|pod| pod.lacks_agent) {
                next.agent_images.insert(node_type, self.settings.agent_image.clone());
            }
        }
        // An edit waits only for an unfinished generation, because it may be the fix for a pod that is down.
        let is_finished = plan.progress.wait.is_none()
            || self.ndb.status.as_ref().is_ok_and(|status| status.processed_generation == Some(stored.generation));
        // A node can tell that its files have another layout only after it has recorded the one that they have.
        let changes_layout = layout_id(&next.spec.data_node.config) != layout_id(&stored.spec.data_node.config);
        let awaits_records = changes_layout && !self.observed.data.pods.iter().all(|pod| pod.has_recorded_layout);
        if next == *stored || !((is_finished && !awaits_records) || is_stuck) {
            return plan;
        }
        let is_only_renumbered = Snapshot { generation: stored.generation, ..next.clone() } == *stored;
        if let Some(holder) = self.intent.backup.active.as_ref().filter(|_| !is_stuck && !is_only_renumbered) {
            plan.progress.wait.get_or_insert(Wait::Held(holder.to_string()));
            return plan;
        }
        if addition::is_moving_rows(self.observed) {
            (plan.progress.goal, plan.progress.wait) = (None, Some(Wait::Reorganisation));
            plan.steps.remove_if(|step| matches!(step, Step::Custom(Action::Start(_))));
            return plan;
        }
        self.sync(next, Vec::new())
    }

    /// Plans the sync to `snapshot`. `missing` has the errors for its references that are absent or unusable.
    fn sync(&self, snapshot: Snapshot, missing: Vec<FieldError>) -> Plan {
        let has_references = missing.is_empty();
        let intent = Intent { snapshot: Some(snapshot.clone()), ..self.intent.clone() };
        let mut plan = with_errors(Plan::new(intent), missing).with_problems(self.troubles.clone());
        plan.problems.extend(storage::missing_classes(self.observed));
        plan.progress.wait = self.syncing(&self.cluster(&snapshot)).run(&mut plan, has_references).err();
        plan
    }

    fn syncing<'a>(&'a self, cluster: &'a Cluster<'a>) -> sync::Sync<'a> {
        sync::Sync {
            cluster,
            settings: self.settings,
            observed: self.observed,
            is_first_start: self.has_never_finished(),
            holder: self.intent.backup.active.as_ref(),
            replacing: self.intent.replacement.as_ref().filter(|it| it.is_under_way()).map(|it| it.pod.as_str()),
        }
    }

    fn cluster<'a>(&'a self, snapshot: &'a Snapshot) -> Cluster<'a> {
        Cluster {
            names: &self.names,
            owner: self.ndb.controller_owner_ref(&()).unwrap_or_default(),
            snapshot,
            volumes: storage::data_volumes(self.ndb, self.observed),
            certificate_id: generated::certificate_id(&self.names, self.observed),
        }
    }

    fn has_never_finished(&self) -> bool {
        self.ndb.status.as_ref().is_ok_and(status::is_first_start)
    }

    /// Whether the data nodes have never all been up. The servers' StatefulSet is created once they are.
    fn is_starting_for_the_first_time(&self) -> bool {
        self.observed.servers.set.is_none() && self.has_never_finished()
    }

    fn generation(&self) -> i64 {
        self.ndb.metadata.generation.unwrap_or(1)
    }
}

/// Returns the id of the encryption key. With one replica a change is refused, since it discards a node's files.
fn key_id(stored: &Snapshot, inputs: &Inputs, operator: &Password) -> Result<String, Vec<FieldError>> {
    let id = inputs.key_id(operator);
    if stored.spec.redundancy() > 1 || id == stored.key_id {
        return Ok(id);
    }
    if inputs.spec.tde_secret_name == stored.spec.tde_secret_name && !secrets::are_comparable(&id, &stored.key_id) {
        return Ok(stored.key_id.clone());
    }
    let remedy = "with redundancyLevel 1 the password cannot change; restore it, or no data node can start again";
    Err(vec![FieldError::new("spec.tdeSecretName", remedy)])
}
