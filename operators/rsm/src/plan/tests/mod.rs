//! Single decisions of the planners. Whole flows are scenarios of the simulator.

mod jobs;
mod operation;
mod replacement;
mod scaling;
mod switchover;

use quorate_common::child::Live;
use serde_json::{Value, json};

use super::{Plan, Record, Step, plan};
use crate::{
    Settings,
    fixtures::{NOW, members, rsm, yaml},
    keys,
    observe::{ActionJob, JobState, Observed, Rsm},
    resources::{JOB, POD, STATEFUL_SET},
    validate,
};

const ACTIONS: &str =
    "{memberJoinAction: &it {command: [x]}, promoteAction: *it, switchoverAction: *it, memberLeaveAction: *it}";

/// A group whose StatefulSet is up to date and whose agents have just answered.
struct World {
    rsm: Rsm,
    observed: Observed,
}

impl World {
    /// Each of `pods` is a member. See [`members`] for how to write them.
    fn new(replicas: i32, pods: &str) -> Self {
        let members = members(pods);
        let (spec, count) = (format!("{{replicas: {replicas}, membershipReconfiguration: {ACTIONS}}}"), members.len());
        let status =
            format!("{{replicas: {count}, initReplicas: 3, readyInitReplicas: 3, membership: {{members: {count}}}}}");
        let observed = Observed { now: NOW, members, roles_are_fresh: true, ..Observed::default() };
        Self { rsm: rsm(&format!("{{spec: {spec}, status: {status}}}")), observed }
    }

    fn in_parallel(mut self) -> Self {
        self.rsm.spec.as_mut().unwrap().pod_management_policy = Some("Parallel".to_owned());
        self
    }

    /// Changes the stored status with a merge patch.
    fn with_status(mut self, patch: &str) -> Self {
        let mut status = json!(self.rsm.status.as_ref().unwrap());
        json_patch::merge(&mut status, &yaml(patch));
        self.rsm.status = Ok(serde_json::from_value(status).unwrap());
        self
    }

    /// Records an operation. `fields` are added to those of a first attempt.
    fn with_operation(self, fields: &str) -> Self {
        self.with_status("membership: {operation: {purpose: Join, ordinal: 0, attempt: 1, generation: 7}}")
            .with_status(&format!("membership: {{operation: {{{fields}}}}}"))
    }

    /// Adds the recorded operation's Job.
    fn with_job(mut self, state: JobState) -> Self {
        let (name, uid) = ("job".to_owned(), "job".to_owned());
        let job = ActionJob {
            name,
            uid,
            owner_uid: None,
            created: NOW,
            state,
            handled: false,
            terminating: false,
            gave_up: None,
            timed_out: false,
            failure: None,
            has_pod: true,
            obstacle: None,
        };
        self.observed.jobs.push(job);
        self.with_status("membership: {operation: {jobName: job}}")
    }

    /// Plans with a StatefulSet that has as many replicas as there are pods.
    fn plan(mut self) -> Plan {
        let settings = Settings::default();
        let group = validate::group(&self.rsm, &settings).unwrap();
        let status = self.rsm.status.as_ref().unwrap();
        let size = self.observed.members.len().try_into().unwrap();
        let desired = crate::resources::stateful_set::Workload::new(&group, None, true).stateful_set(&group, size);
        let mut set = desired.stamped();
        set["status"] = json!({"replicas": size, "updateRevision": "new"});
        self.observed.stateful_set = Some(serde_json::from_value(set.clone()).unwrap());
        self.observed.children =
            [Live::new(STATEFUL_SET, serde_json::from_value(set).unwrap(), keys::MANAGER)].into_iter().collect();
        plan(&self.rsm, &group, status, &self.observed)
    }
}

/// Returns the Jobs that a plan creates, each with the pod that it is about, and the pods that it deletes.
fn acts(plan: &Plan) -> Vec<String> {
    let describe = |step: &Step| match step {
        Step::Create(job) if job.kind() == JOB => {
            let container = &job.body()["spec"]["template"]["spec"]["containers"][0];
            let host =
                container["env"].as_array()?.iter().find(|it| it["name"] == "KB_RSM_TARGET_HOST")?["value"].as_str()?;
            Some(format!("{} {}", container["name"].as_str()?, host.split('.').next()?))
        }
        Step::Delete { kind, name, .. } if *kind == POD => Some(format!("delete {name}")),
        _ => None,
    };
    plan.steps.iter().filter_map(describe).collect()
}

/// Returns the planned operation in a few words, such as `Join 3 promote`.
fn operation(plan: &Plan) -> String {
    let Record { membership, .. } = &plan.intent;
    let operation = json!(membership.operation);
    let words = ["purpose", "ordinal", "step"].map(|key| &operation[key]).into_iter().filter(|it| !it.is_null());
    words.map(Value::to_string).collect::<Vec<_>>().join(" ").replace('"', "")
}

fn reasons(plan: &Plan) -> Vec<&'static str> {
    plan.problems.iter().map(|problem| problem.reason()).collect()
}
