//! The Deployment controller: it keeps a ReplicaSet for each template, and moves replicas to the current one.

mod replica_sets;
mod sizes;
mod status;

use std::sync::Arc;

use k8s_openapi::api::{
    apps::v1::{Deployment, DeploymentSpec, ReplicaSet},
    core::v1::Pod,
};
use kube::ResourceExt;

use self::{
    replica_sets::{is_observed, size},
    sizes::{Bounds, Size},
};
use super::{
    Alarm, Controller,
    access::{Access, claim, is_controlled_by, is_terminating, log_refusal, namespace},
    pods,
};
use crate::{
    Verb,
    api::{Record, Result, selects},
};

#[derive(Default)]
pub(super) struct Deployments;

impl Controller for Deployments {
    fn is_concerned(record: &Record) -> bool {
        // Recreate waits for terminating pods, which no ReplicaSet's status counts.
        let is_pod_gone = record.kind.is::<Pod>() && record.verb == Verb::Deleted;
        record.kind.is::<Deployment>() || record.kind.is::<ReplicaSet>() || is_pod_gone
    }

    fn pass(&mut self, api: &Access, alarm: &mut Alarm) {
        for deployment in api.list::<Deployment>("").iter().filter(|deployment| !is_terminating(&***deployment)) {
            if let Some(spec) = &deployment.spec {
                log_refusal(reconcile(api, deployment, spec, alarm));
            }
        }
    }
}

fn reconcile(api: &Access, deployment: &Deployment, spec: &DeploymentSpec, alarm: &mut Alarm) -> Result<()> {
    let mut run = Run { api, deployment, spec, bounds: Bounds::of(spec), old: Vec::new(), new: None };
    run.observe()?;
    // A set that has yet to act on its last resize would overstate what is available. Its status brings another pass.
    if !run.sets().all(is_observed) {
        return Ok(());
    }
    let refusal = run.act().err();
    run.observe()?;
    run.report(refusal, alarm)?;
    if run.is_paused() || run.is_complete() { run.truncate_history() } else { Ok(()) }
}

/// One pass over one Deployment.
struct Run<'a> {
    api: &'a Access,
    deployment: &'a Deployment,
    spec: &'a DeploymentSpec,
    bounds: Bounds,
    /// The sets of earlier templates, by revision.
    old: Vec<Arc<ReplicaSet>>,
    /// The set of the spec's template.
    new: Option<Arc<ReplicaSet>>,
}

impl Run<'_> {
    fn observe(&mut self) -> Result<()> {
        let belongs = |set: &ReplicaSet| selects(&self.spec.selector, set.metadata.labels.as_ref());
        let mut sets = claim(self.api, self.deployment, belongs)?;
        sets.sort_by_key(|set| (replica_sets::revision(set), set.creation_timestamp()));
        let new = sets.iter().rposition(|set| replica_sets::runs(set, &self.spec.template));
        self.new = new.map(|index| sets.remove(index));
        self.old = sets;
        Ok(())
    }

    /// The new set comes last.
    fn sets(&self) -> impl Iterator<Item = &ReplicaSet> {
        self.old.iter().chain(&self.new).map(Arc::as_ref)
    }

    fn is_paused(&self) -> bool {
        self.spec.paused == Some(true)
    }

    fn recreates(&self) -> bool {
        self.spec.strategy.as_ref().is_some_and(|strategy| strategy.type_.as_deref() == Some("Recreate"))
    }

    fn act(&self) -> Result<()> {
        let mut sizes: Vec<_> = self.sets().map(size).collect();
        if self.is_paused() || self.sets().any(|set| self.was_sized_for_another_count(set)) {
            sizes::scale(&mut sizes, self.bounds);
            return self.resize(&sizes);
        }
        if self.new.is_none() {
            sizes.push(Size::default());
        }
        let Some((new, old)) = sizes.split_last_mut() else { return Ok(()) };
        if !self.recreates() {
            sizes::roll(new, old, self.bounds);
        } else if old.iter().any(|size| size.wanted > 0) || self.has_old_pods() {
            old.fill(Size::default());
            return self.resize(&sizes);
        } else {
            new.wanted = self.bounds.replicas;
        }
        if self.new.is_none() {
            self.create_set(new.wanted)?;
        }
        self.resize(&sizes)
    }

    fn has_old_pods(&self) -> bool {
        let is_old = |pod: &Pod| self.old.iter().any(|set| is_controlled_by(pod, &**set));
        self.api.list::<Pod>(namespace(self.deployment)).iter().any(|pod| is_old(pod) && !pods::has_finished(pod))
    }

    fn truncate_history(&self) -> Result<()> {
        let limit = self.spec.revision_history_limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX);
        let surplus = self.old.iter().map(Arc::as_ref).rev().filter(|set| !is_terminating(*set)).skip(limit);
        surplus.filter(|set| size(set).wanted == 0 && is_observed(set)).try_for_each(|set| self.api.delete(set))
    }
}
