//! The Job that runs one membership action.

use k8s_openapi::api::{
    batch::v1::{Job, JobSpec},
    core::v1::{Affinity, Container, EnvVar, PodSpec, PodTemplateSpec},
};
use kube::api::ObjectMeta;
use quorate_common::{
    child::Desired,
    names,
    parts::{given, variable},
};

use super::{CREDENTIAL, IF_NOT_PRESENT, credential_variables, labels, metadata, restrictions};
use crate::{
    agent::TARGET_HOST,
    crd::{Action, JobType, Operation, Ordinal, Purpose},
    group::{Group, Labels},
    keys,
};

/// A switchover that does not finish quickly has gone wrong, and the operator retries it with the next candidate.
const SWITCHOVER_DEADLINE_SECONDS: i64 = 60;
const SWITCHOVER_RESTARTS: i32 = 1;
/// With the kubelet's back-off these restarts take about a minute. A failure that lasts longer needs a person.
const RESTARTS: i32 = 4;

/// Returns the Job's name for this attempt. If the name is taken, the retry suffix is increased until it is free.
pub(crate) fn name(group: &Group, operation: &Operation, job: JobType, is_taken: impl Fn(&str) -> bool) -> String {
    let mut attempt = operation.attempt;
    loop {
        let retry = if attempt > 1 { format!("-r{attempt}") } else { String::new() };
        let tail = format!("{}-{}-{job}{retry}", operation.generation, operation.ordinal);
        let name = names::join_within_label(group.name, &tail);
        if !is_taken(&name) {
            return name;
        }
        attempt = attempt.wrapping_add(1);
    }
}

/// The action that a Job runs, and the members that it concerns.
pub(crate) struct Order<'a> {
    pub name: String,
    pub job: JobType,
    pub action: &'a Action,
    pub purpose: Purpose,
    pub leader: Ordinal,
    pub target: Ordinal,
}

pub(crate) fn job(group: &Group, order: Order) -> Desired {
    let Order { name, job, action, purpose, leader, target } = order;
    let container = Container {
        name: job.to_string(),
        image: Some(image(group, job).to_owned()),
        image_pull_policy: Some(IF_NOT_PRESENT.to_owned()),
        command: Some(action.command.clone()),
        env: Some(environment(group, leader, target)),
        resources: given(group.settings.action_resources.clone()),
        termination_message_policy: Some("FallbackToLogsOnError".to_owned()),
        security_context: restrictions(group, image(group, job)),
        ..Container::default()
    };
    let members = group.spec.template.spec.clone().unwrap_or_default();
    // An action needs an API token only if the user has set a ServiceAccount.
    let account =
        [members.service_account_name, members.service_account].into_iter().flatten().find(|it| !it.is_empty());
    let mounts_token = if account.is_some() { members.automount_service_account_token } else { Some(false) };
    let (deadline, restarts) = match job {
        JobType::Switchover => (SWITCHOVER_DEADLINE_SECONDS, SWITCHOVER_RESTARTS),
        _ => (group.settings.action_deadline_seconds.into(), RESTARTS),
    };
    let node_affinity = members.affinity.and_then(|affinity| affinity.node_affinity);
    let template = PodTemplateSpec {
        // The pod does not get the common labels, because the RSM's selector might match them.
        metadata: Some(ObjectMeta { labels: Some(labels([(keys::JOB_TYPE, &container.name)])), ..Default::default() }),
        spec: Some(PodSpec {
            security_context: members.security_context.filter(|_| container.security_context.is_some()),
            containers: vec![container],
            restart_policy: Some("OnFailure".to_owned()),
            // The kubelet enforces this one itself, so an action on a machine that is cut off does not go on for ever.
            active_deadline_seconds: Some(deadline),
            service_account_name: account,
            automount_service_account_token: mounts_token,
            image_pull_secrets: members.image_pull_secrets,
            tolerations: members.tolerations,
            // The members' nodes may be the only ones that can run their image, or that may reach them.
            node_selector: members.node_selector,
            affinity: given(Affinity { node_affinity, ..Affinity::default() }),
            ..PodSpec::default()
        }),
    };

    let scenario = match purpose {
        Purpose::Update => "pod-update",
        Purpose::Switchover => "switchover",
        Purpose::Join | Purpose::Leave => "membership-reconfiguration",
    };
    let labels =
        labels([(keys::JOB_TYPE, &job.to_string()), (keys::JOB_SCENARIO, scenario), (keys::JOB_HANDLED, "false")]);
    Desired::new(&Job {
        metadata: metadata(group, name, labels, Labels::new(), None),
        spec: Some(JobSpec {
            template,
            suspend: Some(false),
            active_deadline_seconds: Some(deadline),
            backoff_limit: Some(restarts),
            ..JobSpec::default()
        }),
        status: None,
    })
}

/// Returns the variables that every action gets.
pub(super) fn environment(group: &Group, leader: Ordinal, target: Ordinal) -> Vec<EnvVar> {
    let mut env = vec![
        variable("KB_RSM_LEADER_HOST", group.host(leader)),
        variable("KB_RSM_SERVICE_PORT", group.service_port().unwrap_or(0)),
        variable(TARGET_HOST, group.host(target)),
    ];
    env.extend(credential_variables(group, CREDENTIAL));
    env
}

fn image<'a>(group: &Group<'a>, job: JobType) -> &'a str {
    let mut lenders = JobType::ALL.into_iter().skip_while(|other| *other != job);
    lenders.find_map(|lender| group.action(lender)?.image()).unwrap_or(group.spec.engine_image())
}
