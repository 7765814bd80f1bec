//! The ReplicaSet controller.

use std::{cmp::Reverse, sync::Arc};

use k8s_openapi::api::{
    apps::v1::{ReplicaSet, ReplicaSetCondition, ReplicaSetSpec, ReplicaSetStatus},
    core::v1::{Pod, PodTemplateSpec},
};
use kube::ResourceExt;

use super::{
    Alarm, Controller,
    access::{Access, claim, count, is_terminating, log_refusal},
    events::Warning,
    pods,
};
use crate::api::{ApiError, Record, Result, selects};

/// The type of the condition that says why pods cannot be created.
pub(super) const FAILURE: &str = "ReplicaFailure";

#[derive(Default)]
pub(super) struct ReplicaSets;

impl Controller for ReplicaSets {
    fn is_concerned(record: &Record) -> bool {
        record.kind.is::<ReplicaSet>() || record.kind.is::<Pod>()
    }

    fn pass(&mut self, api: &Access, alarm: &mut Alarm) {
        for set in api.list::<ReplicaSet>("") {
            if let Some(spec @ ReplicaSetSpec { template: Some(template), .. }) = &set.spec {
                log_refusal(Run { api, set: &set, spec, template }.reconcile(alarm));
            }
        }
    }
}

/// One pass over one set.
struct Run<'a> {
    api: &'a Access,
    set: &'a ReplicaSet,
    spec: &'a ReplicaSetSpec,
    template: &'a PodTemplateSpec,
}

impl Run<'_> {
    fn reconcile(&self, alarm: &mut Alarm) -> Result<()> {
        let mut pods = self.active_pods()?;
        let wanted = usize::try_from(self.spec.replicas.unwrap_or(1)).unwrap_or(0);
        let mut refusal = None;
        if !is_terminating(self.set) && pods.len() != wanted {
            self.shrink(&pods, wanted)?;
            refusal = self.grow(wanted.saturating_sub(pods.len())).err();
            pods = self.active_pods()?;
        }
        self.report(&pods, refusal, alarm)
    }

    /// A terminating pod does not count, so its replacement starts at once.
    fn active_pods(&self) -> Result<Vec<Arc<Pod>>> {
        let mut pods =
            claim(self.api, self.set, |pod: &Pod| selects(&self.spec.selector, pod.metadata.labels.as_ref()))?;
        pods.retain(|pod| !is_terminating(&**pod) && !pods::has_finished(pod));
        Ok(pods)
    }

    fn grow(&self, missing: usize) -> Result<()> {
        let create = |_| self.api.create(&pods::from_template(self.template, self.set)).map(drop);
        (0..missing.min(pods::BURST)).try_for_each(create).inspect_err(|error| {
            let message = format!("Error creating: {error}");
            Warning::new("replicaset-controller", "FailedCreate", message).record(self.api, self.set);
        })
    }

    fn shrink(&self, pods: &[Arc<Pod>], wanted: usize) -> Result<()> {
        let mut ranked: Vec<_> = pods.iter().map(Arc::as_ref).collect();
        ranked.sort_by_cached_key(|pod| worth(pod, pods));
        ranked.into_iter().take(pods.len().saturating_sub(wanted)).try_for_each(|pod| self.api.delete(pod))
    }

    fn report(&self, pods: &[Arc<Pod>], refusal: Option<ApiError>, alarm: &mut Alarm) -> Result<()> {
        let labels = self.template.metadata.as_ref().and_then(|meta| meta.labels.clone()).unwrap_or_default();
        let is_available = |pod: &&Arc<Pod>| pods::is_available(pod, self.spec.min_ready_seconds, self.api, alarm);
        let status = Some(ReplicaSetStatus {
            observed_generation: self.set.metadata.generation,
            replicas: count(pods.len()).unwrap_or(0),
            fully_labeled_replicas: count(pods.iter().filter(|pod| pods::has_labels(&pod.metadata, &labels)).count()),
            ready_replicas: count(pods.iter().filter(|pod| pods::is_ready(pod)).count()),
            available_replicas: count(pods.iter().filter(is_available).count()),
            conditions: refusal.map(|refusal| vec![self.failure(&refusal)]),
            ..Default::default()
        });
        if status != self.set.status {
            self.api.update_status(&ReplicaSet { status, ..self.set.clone() })?;
        }
        Ok(())
    }

    /// The first refusal stands. Each names another pod, so reporting the latest would bring pass after pass.
    fn failure(&self, refusal: &ApiError) -> ReplicaSetCondition {
        failure(self.set).cloned().unwrap_or_else(|| ReplicaSetCondition {
            type_: FAILURE.to_owned(),
            status: "True".to_owned(),
            reason: Some("FailedCreate".to_owned()),
            message: Some(refusal.to_string()),
            last_transition_time: Some(self.api.clock().time()),
        })
    }
}

pub(super) fn failure(set: &ReplicaSet) -> Option<&ReplicaSetCondition> {
    set.status.as_ref()?.conditions.iter().flatten().find(|condition| condition.type_ == FAILURE)
}

/// How much it is worth keeping a pod: the further it has come, the emptier its node and the older it is, the more.
fn worth(pod: &Pod, siblings: &[Arc<Pod>]) -> impl Ord + use<> {
    let cost = pod.annotations().get("controller.kubernetes.io/pod-deletion-cost");
    (
        pods::node_name(pod).is_some(),
        pods::phase(pod) == "Running",
        pods::is_ready(pod),
        cost.and_then(|cost| cost.parse::<i32>().ok()).unwrap_or(0),
        Reverse(siblings.iter().filter(|sibling| pods::node_name(sibling) == pods::node_name(pod)).count()),
        Reverse(pods::readiness(pod).and_then(|ready| ready.last_transition_time.clone())),
        Reverse(pod.creation_timestamp()),
    )
}
