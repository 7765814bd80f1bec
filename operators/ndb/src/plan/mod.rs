//! Decides what to do next, from one observation. Nothing here waits or has effects.

mod accounts;
mod addition;
mod children;
mod findings;
mod generated;
mod inputs;
mod restart;
mod servers;
mod step;
mod storage;
mod sync;
mod teardown;
#[cfg(test)]
mod tests;

use kube::Resource;
use quorate_common::{Invalid, Notice, Password};

pub(crate) use children::companions;
pub(crate) use findings::{Problem, Wait};
pub(crate) use generated::operator_password;
pub(crate) use step::{Content, Entry, Step};
pub(crate) use storage::{asks_for_empty_dirs, data_volumes};
pub(crate) use teardown::{Teardown, teardown};

use crate::{
    Settings,
    crd::Ndb,
    engine::NodeType,
    names::Names,
    observe::Observed,
    resources::Cluster,
    secrets,
    snapshot::Snapshot,
    status,
    tasks::{Goal, Job, Task, TaskState},
    validate,
};
use inputs::Inputs;

/// Fewer failures than this are taken for a pod that is coming or going.
const TRIES_BEFORE_TELLING: u32 = 3;

#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// To be stored before any step is taken.
    pub snapshot: Option<Snapshot>,
    pub steps: Vec<Step>,
    /// Events, published once the snapshot is stored.
    pub notices: Vec<Notice>,
    pub problems: Vec<Problem>,
    /// None if the cluster is level with the snapshot, or a problem stops the sync before it begins.
    pub wait: Option<Wait>,
    /// What a task should be doing.
    pub goal: Option<Goal>,
}

impl Plan {
    /// Sees to it that `job` runs, and gives the tables that it skipped once it has reached its goal.
    fn pursue<'a>(&mut self, job: Job, observed: &'a Observed) -> Option<&'a [String]> {
        let goal = &*self.goal.insert(job.goal());
        let same = observed.task.as_ref().filter(|task| task.goal == *goal);
        let failure = same.and_then(|task| task.failures.as_ref()).filter(|(count, _)| *count >= TRIES_BEFORE_TELLING);
        self.problems.extend(failure.map(|(_, why)| Problem::Failed(why.clone())));
        match same.map(|task| &task.state) {
            Some(TaskState::Done { skipped }) => return Some(skipped),
            Some(TaskState::Resting) => {}
            _ if observed.task.as_ref().is_some_and(Task::is_running) => {}
            _ => self.steps.push(Step::Start(job)),
        }
        None
    }

    fn with_mistakes(mut self, mistakes: Vec<Invalid>) -> Self {
        for problem in mistakes.into_iter().map(Problem::InvalidSpec) {
            if !self.problems.contains(&problem) {
                self.problems.push(problem);
            }
        }
        self
    }
}

pub(crate) fn plan(ndb: &Ndb, settings: &Settings, observed: &Observed) -> Plan {
    let idle = Plan { snapshot: observed.snapshot().cloned(), ..Plan::default() };
    if let Some(Err(why)) = &observed.snapshot {
        return Plan { problems: vec![Problem::UnreadableSnapshot(why.clone())], ..idle };
    }
    if let Some((problems, wait)) = children::obstacles(ndb, observed) {
        return Plan { problems, wait, ..idle };
    }
    let planner = Planner { ndb, names: Names::of(ndb), settings, observed };
    let operator = operator_password(&planner.names, observed);
    let Some(stored) = observed.snapshot() else {
        return match planner.wanted() {
            Ok(wanted) => planner.begin(wanted, operator),
            Err(mistakes) => idle.with_mistakes(mistakes),
        };
    };
    match operator {
        Some(operator) => planner.proceed(stored, &operator),
        None => planner.generate_secrets(stored, idle),
    }
}

struct Planner<'a> {
    ndb: &'a Ndb,
    names: Names,
    settings: &'a Settings,
    observed: &'a Observed,
}

impl Planner<'_> {
    /// The live spec, if it can be applied.
    fn wanted(&self) -> Result<Inputs, Vec<Invalid>> {
        let spec = validate::spec(self.ndb)?;
        let forbidden = match self.observed.snapshot() {
            Some(stored) => validate::change(&stored.spec, spec),
            None => storage::check_claims(spec, self.observed).err().unwrap_or_default(),
        };
        if forbidden.is_empty() { inputs::resolve(spec, self.observed) } else { Err(forbidden) }
    }

    fn begin(&self, wanted: Inputs, operator: Option<Password>) -> Plan {
        let key_id = operator.as_ref().map(|operator| wanted.key_id(operator));
        let first = Snapshot::first(self.generation(), wanted.spec, key_id.unwrap_or_default(), self.settings);
        let first = first.renew_agents(&self.names, self.settings);
        // The key id is made with the operator's password, so nothing is stored until there is one.
        if operator.is_none() { self.generate_secrets(&first, Plan::default()) } else { self.sync(first, Vec::new()) }
    }

    fn generate_secrets(&self, snapshot: &Snapshot, mut plan: Plan) -> Plan {
        plan.wait = generated::keep(&mut plan, &self.cluster(snapshot), self.observed).err();
        plan
    }

    /// Works on the stored snapshot, and takes the live spec once that is done or cannot be.
    fn proceed(&self, stored: &Snapshot, operator: &Password) -> Plan {
        // An edit of the key's Secret cannot be queued, as new pods would already mount it.
        let current = inputs::resolve(&stored.spec, self.observed).and_then(|it| key_id(stored, &it, operator));
        let mut plan = match current {
            Ok(key_id) => {
                let snapshot = Snapshot { key_id, ..stored.clone() };
                self.sync(snapshot.renew_agents(&self.names, self.settings), Vec::new())
            }
            Err(mistakes) => self.sync(stored.clone(), mistakes),
        };

        let next = self.wanted().and_then(|wanted| {
            let key_id = key_id(stored, &wanted, operator)?;
            Ok(stored.next(&self.names, self.generation(), wanted.spec, key_id, self.settings))
        });
        let mut next = match next {
            Ok(next) => next,
            Err(mistakes) => return plan.with_mistakes(mistakes),
        };
        let is_stuck = !plan.problems.is_empty() || self.ndb.status.as_ref().is_ok_and(status::shows_error);
        let is_first_start =
            self.observed.servers.set.is_none() && self.ndb.status.as_ref().is_ok_and(status::is_first_start);
        for node_type in NodeType::ALL.into_iter().filter(|_| is_stuck) {
            // The agent's image may be what is wrong.
            if is_first_start || self.observed.workload(node_type).pods.iter().any(|pod| pod.lacks_agent) {
                next.agent_images.insert(node_type, self.settings.agent_image.clone());
            }
        }
        // An edit queues only behind a generation that is unfinished. It may be the cure for a pod that is down.
        let is_finished = plan.wait.is_none()
            || self.ndb.status.as_ref().is_ok_and(|status| status.processed_generation == Some(stored.generation));
        if next == *stored || !(is_finished || is_stuck) {
            return plan;
        }
        if addition::is_moving_rows(self.observed) {
            (plan.goal, plan.wait) = (None, Some(Wait::Reorganisation));
            plan.steps.retain(|step| !matches!(step, Step::Start(_)));
            return plan;
        }
        self.sync(next, Vec::new())
    }

    /// `missing` is what the snapshot refers to in vain.
    fn sync(&self, snapshot: Snapshot, missing: Vec<Invalid>) -> Plan {
        let is_first_start = self.ndb.status.as_ref().is_ok_and(status::is_first_start);
        let sync = sync::Sync {
            cluster: &self.cluster(&snapshot),
            settings: self.settings,
            observed: self.observed,
            is_first_start,
        };
        let has_references = missing.is_empty();
        let mut plan = Plan { snapshot: Some(snapshot.clone()), ..Plan::default() }.with_mistakes(missing);
        let failures = self.observed.pods().filter_map(|pod| Some((pod.name.clone(), pod.failure.clone()?)));
        plan.problems.extend(failures.map(|(name, why)| Problem::Pod { name, why }));
        plan.problems.extend(storage::missing_classes(self.observed));
        plan.wait = sync.run(&mut plan, has_references).err();
        plan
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

    fn generation(&self) -> i64 {
        self.ndb.metadata.generation.unwrap_or(1)
    }
}

/// A new key is taken on by discarding a node's files, which the only copy cannot afford.
fn key_id(stored: &Snapshot, inputs: &Inputs, operator: &Password) -> Result<String, Vec<Invalid>> {
    let id = inputs.key_id(operator);
    if stored.spec.redundancy() > 1 || id == stored.key_id {
        return Ok(id);
    }
    if inputs.spec.tde_secret_name == stored.spec.tde_secret_name && !secrets::are_comparable(&id, &stored.key_id) {
        return Ok(stored.key_id.clone());
    }
    let remedy = "with redundancyLevel 1 the password cannot change; restore it, or no data node can start again";
    Err(vec![Invalid::new("spec.tdeSecretName", remedy)])
}
