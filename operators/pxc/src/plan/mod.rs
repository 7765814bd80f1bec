//! Decides what to do next, from one observation. Nothing here waits or has effects.

mod action;
mod agent_image;
mod backups;
mod children;
mod ephemeral;
mod findings;
mod held;
mod mounted;
mod option_files;
mod options;
mod protections;
mod recovery;
mod replacement;
mod restore;
mod rollout;
mod rotation;
mod scaling;
mod storage;
mod teardown;
#[cfg(test)]
pub(crate) mod testing;
mod tls;
mod users;
mod writer;

use kube::ResourceExt;
use quorate_common::{
    FieldError,
    child::Kind,
    health::Cause,
    machines::MachineSettings,
    reconcile::{self, CommonProblem, StepId},
    workload::remove_silent_endpoints,
};
use serde_json::json;

pub(crate) use action::{Action, Certificate, Contents, SecretRef};
pub(crate) use backups::situation as backup_situation;
pub(crate) use children::{first_children, notes};
pub(crate) use findings::{Activity, Problem};
pub(crate) use replacement::claims_to_read;
pub(crate) use rotation::{Awaited, awaited_passwords};
pub(crate) use teardown::teardown;
pub(crate) use users::{password as secret_password, password_note, value as secret_value};

use crate::{
    cluster::{Cluster, Component, Names, Version},
    crd::status::Intent,
    observe::{CONFIG_MAP, Observed, Pod, Pxc, STATEFUL_SET},
    reconciler::Clusters,
};

/// Most steps are independent, so that a refused write holds up neither recovery nor scaling.
pub(crate) type Plan = reconcile::Plan<Clusters>;
type Step = reconcile::Step<Action>;

#[derive(Default)]
pub(crate) struct Progress {
    pub activities: Vec<Activity>,
    /// Whether the database's StatefulSet or volumes are not yet as the spec wants them.
    pub is_changing: bool,
    /// Whether some StatefulSet does not have the wanted spec yet, or a status that describes it.
    pub is_behind: bool,
    /// The step that the replacement of a member has reached.
    pub replacement: Option<Cause>,
    /// What the servers are to be asked about their options.
    pub options: Option<quorate_options::Request>,
    /// The children whose names must be looked up before any step is taken.
    pub wanted: Vec<(Kind, String)>,
}

/// Whether `step` applies an object of this kind that belongs to `component`.
fn applies(step: &Step, kind: Kind, component: Component) -> bool {
    let Step::Apply(desired, _) = step else { return false };
    let labels = if kind == STATEFUL_SET { "/spec/selector/matchLabels" } else { "/metadata/labels" };
    desired.kind() == kind
        && desired.body().pointer(labels).is_some_and(|it| it[crate::keys::COMPONENT] == component.name())
}

/// Returns the planned writes of the ConfigMaps and Secrets that a component's pods read when they start.
fn configuration_writes(plan: &Plan, component: Component) -> Vec<StepId> {
    let is_secret = |step: &Step| matches!(step, Step::Custom(Action::Fill { .. } | Action::Issue { .. }));
    plan.steps.find(|step| applies(step, CONFIG_MAP, component) || is_secret(step))
}

/// Adds a step that is safe only if a component's new pods would start as the spec says, such as a pod's deletion.
fn add_after_template(plan: &mut Plan, component: Component, step: Step) {
    let set = plan.steps.find(|step| applies(step, STATEFUL_SET, component));
    plan.steps.add_after(&[configuration_writes(plan, component), set].concat(), step);
}

/// Returns the plan for `pxc`. `checked` is its validated spec, and `intent` is the one in its status.
pub(crate) fn plan(
    pxc: &Pxc,
    checked: &Result<Cluster, Vec<FieldError>>,
    intent: Intent,
    observed: &Observed,
    settings: &MachineSettings,
) -> Plan {
    let mut plan = Plan::new(intent);
    if let Some(foreign) = observed.children.made_by_another_operator(&pxc.uid().unwrap_or_default()) {
        return plan.with_problems([foreign]);
    }
    let names = &Names::of(pxc);
    if let Some(problem) = protections::forbids_creation(names, &plan.intent.galera, observed) {
        return plan.with_problems([problem]);
    }
    let checked = checked.as_ref().map(|cluster| ephemeral::protect(&mut plan, cluster, observed));
    // Recovery runs even if the spec is invalid, so that a typing mistake does not leave a crashed cluster down.
    let spec = pxc.spec.as_ref().ok();
    let size = checked.as_ref().ok().and_then(|cluster| cluster.size(Component::Database));
    let paused = checked.as_ref().map_or(spec.is_some_and(|spec| spec.pause), |cluster| cluster.paused);
    let options = recovery::RecoveryOptions {
        names,
        size,
        paused: paused || size == Some(0),
        has_ephemeral_data: checked.as_ref().is_ok_and(|cluster| cluster.has_ephemeral_data),
        automatic: spec.is_some_and(|spec| spec.pxc.as_ref().is_none_or(|it| it.auto_recovery != Some(false))),
        forced: pxc.annotations().get(crate::keys::FORCE_BOOTSTRAP).map(String::as_str),
    };
    backups::plan(&mut plan, pxc, checked.as_deref().ok(), observed);
    restore::install(&mut plan, names, checked.as_deref().ok(), observed);
    if plan.intent.nodes_during_restore().is_none() {
        recovery::recover(&mut plan, &options, observed);
    }
    replacement::replace(&mut plan, pxc, observed, settings);
    let proxies: Vec<_> = observed.proxy.pods.iter().map(|pod| (&pod.info, pod.contact)).collect();
    remove_silent_endpoints(&proxies, observed.now).into_iter().for_each(|step| plan.steps.add_independent(step));

    let accounts = crate::accounts::situation(pxc, observed).map(|it| quorate_accounts::steps(&it, &observed.accounts));
    accounts.into_iter().flatten().for_each(|step| plan.steps.add_independent(step));

    let option_error =
        |pod: &Pod| Some(Problem::BadOptions { pod: pod.name.clone(), why: pod.option_error()?.to_owned() });
    plan.problems.extend(observed.database.pods.iter().filter_map(option_error));

    match checked {
        Err(errors) => plan.problems.extend(errors.iter().map(|it| CommonProblem::InvalidSpec(it.clone()).into())),
        Ok(cluster) => {
            if spec.is_some_and(|spec| spec.cr_version.is_empty()) {
                plan.steps.add_independent(Step::PatchSelf(json!({"spec": {"crVersion": Version::DEFAULT}})));
            }
            plan.problems.extend(protections::missing(&cluster, observed));
            children::converge(&mut plan, pxc, &cluster, observed);
        }
    }
    writer::steer(&mut plan, pxc, observed);
    plan
}
