//! Decides what to do next, from one observation. Nothing here waits or has effects.

mod agent_image;
mod children;
mod ephemeral;
mod findings;
mod mounted;
mod option_files;
mod protections;
mod recovery;
mod rollout;
mod rotation;
mod scaling;
mod step;
mod storage;
mod teardown;
#[cfg(test)]
pub(crate) mod testing;
mod tls;
mod users;

use std::time::Duration;

use kube::ResourceExt;
use quorate_common::{Invalid, Notice, child::Kind};

pub(crate) use children::first_children;
pub(crate) use findings::{Activity, Problem};
pub(crate) use rotation::{Awaited, awaited_passwords};
pub(crate) use step::{Certificate, Contents, SecretRef, Step};
pub(crate) use teardown::teardown;

use crate::{
    cluster::{Cluster, Component, Names},
    crd::status::Record,
    observe::{Observed, Pod, Pxc},
};

#[derive(Default)]
pub(crate) struct Plan {
    /// To be stored before any step is taken.
    pub record: Record,
    pub steps: Vec<Step>,
    /// Events, published once the record is stored.
    pub notices: Vec<Notice>,
    pub problems: Vec<Problem>,
    pub activities: Vec<Activity>,
    /// Whether the database's StatefulSet or volumes are not yet as the spec wants them.
    pub is_changing: bool,
    /// The children whose names must be looked up before any step is taken.
    pub wanted: Vec<(Kind, String)>,
    /// When a wait ends that no watch will tell of.
    pub look_again: Option<Duration>,
}

impl Plan {
    pub(crate) fn new(record: &Record) -> Self {
        Self { record: record.clone(), ..Self::default() }
    }

    fn look_again_in(&mut self, wait: Duration) {
        self.look_again = Some(self.look_again.map_or(wait, |sooner| sooner.min(wait)));
    }
}

/// `checked` is the spec of `pxc`, and `record` what its status holds.
pub(crate) fn plan(pxc: &Pxc, checked: &Result<Cluster, Vec<Invalid>>, record: &Record, observed: &Observed) -> Plan {
    let mut plan = Plan::new(record);
    if let Some(foreign) = children::made_by_another_operator(pxc, observed) {
        plan.problems.push(foreign);
        return plan;
    }
    let names = &Names::of(pxc);
    if let Some(problem) = protections::forbids_creation(names, record, observed) {
        plan.problems.push(problem);
        return plan;
    }
    let checked = checked.as_ref().map(|cluster| ephemeral::protect(&mut plan, cluster, observed));
    // A typing mistake in the spec must not leave a crashed cluster down, so this much needs no valid one.
    let spec = pxc.spec.as_ref().ok();
    let size = checked.as_ref().ok().and_then(|cluster| cluster.size(Component::Database));
    let paused = checked.as_ref().map_or(spec.is_some_and(|spec| spec.pause), |cluster| cluster.paused);
    let wishes = recovery::Wishes {
        names,
        size,
        paused: paused || size == Some(0),
        has_ephemeral_data: checked.as_ref().is_ok_and(|cluster| cluster.has_ephemeral_data),
        automatic: spec.is_some_and(|spec| spec.pxc.as_ref().is_none_or(|it| it.auto_recovery != Some(false))),
        forced: pxc.annotations().get(crate::keys::FORCE_BOOTSTRAP).map(String::as_str),
    };
    recovery::recover(&mut plan, &wishes, observed);

    let option_error =
        |pod: &Pod| Some(Problem::BadOptions { pod: pod.name.clone(), why: pod.option_error()?.to_owned() });
    plan.problems.extend(observed.database.pods.iter().filter_map(option_error));

    match checked {
        Err(mistakes) => plan.problems.extend(mistakes.iter().cloned().map(Problem::InvalidSpec)),
        Ok(cluster) => {
            if spec.is_some_and(|spec| spec.cr_version.is_empty()) {
                plan.steps.push(Step::PinVersion);
            }
            plan.problems.extend(protections::missing(&cluster, observed));
            children::converge(&mut plan, pxc, &cluster, observed);
        }
    }
    plan
}
