//! A Deployment's status, and the annotation that gives its revision.

use k8s_openapi::api::apps::v1::{Deployment, DeploymentCondition, DeploymentStatus, ReplicaSetStatus};
use kube::ResourceExt;

use super::{Run, replica_sets};
use crate::{
    api::{ApiError, REVISION_ANNOTATION, Result},
    clock::{plus, seconds},
    control::{Alarm, access::name, replica_set},
};

const PROGRESSING: &str = "Progressing";
const ADVANCING: &str = "ReplicaSetUpdated";
const COMPLETE: &str = "NewReplicaSetAvailable";
const TIMED_OUT: &str = "ProgressDeadlineExceeded";

impl Run<'_> {
    pub(super) fn report(&self, refusal: Option<ApiError>, alarm: &mut Alarm) -> Result<()> {
        let mut status = self.counts();
        let conditions =
            [Some(self.availability(&status)), Some(self.progress(&status, refusal, alarm)), self.failure()];
        status.conditions = Some(conditions.into_iter().flatten().collect());

        let mut deployment = self.deployment.clone();
        if let Some(new) = &self.new {
            deployment
                .annotations_mut()
                .insert(REVISION_ANNOTATION.to_owned(), replica_sets::revision(new).to_string());
        }
        if deployment.metadata != self.deployment.metadata {
            deployment = Deployment::clone(&*self.api.update(&deployment)?);
        }
        if deployment.status.as_ref() != Some(&status) {
            self.api.update_status(&Deployment { status: Some(status), ..deployment })?;
        }
        Ok(())
    }

    /// Whether every replica is of the spec's template and available, and there are no others.
    pub(super) fn is_complete(&self) -> bool {
        let status = self.counts();
        let counts = [status.replicas, status.updated_replicas, status.available_replicas];
        self.new.is_some() && counts.iter().all(|count| i64::from(count.unwrap_or(0)) == self.bounds.replicas)
    }

    fn counts(&self) -> DeploymentStatus {
        let stored = |count: i64| (count > 0).then(|| count.try_into().unwrap_or(i32::MAX));
        let sum = |field: fn(&ReplicaSetStatus) -> Option<i32>| -> i64 {
            self.sets().filter_map(|set| field(set.status.as_ref()?)).map(i64::from).sum()
        };
        let wanted: i64 = self.sets().map(|set| replica_sets::size(set).wanted).sum();
        let available = sum(|status| status.available_replicas);
        DeploymentStatus {
            observed_generation: self.deployment.metadata.generation,
            replicas: stored(sum(|status| Some(status.replicas))),
            updated_replicas: self.new.as_ref().and_then(|new| stored(new.status.as_ref()?.replicas.into())),
            ready_replicas: stored(sum(|status| status.ready_replicas)),
            available_replicas: stored(available),
            unavailable_replicas: stored(wanted - available),
            ..Default::default()
        }
    }

    fn availability(&self, status: &DeploymentStatus) -> DeploymentCondition {
        let (holds, reason, verb) = match i64::from(status.available_replicas.unwrap_or(0)) >= self.bounds.min_available
        {
            true => ("True", "MinimumReplicasAvailable", "has"),
            false => ("False", "MinimumReplicasUnavailable", "does not have"),
        };
        self.condition("Available", holds, reason, format!("Deployment {verb} minimum availability."))
    }

    fn progress(&self, status: &DeploymentStatus, refusal: Option<ApiError>, alarm: &mut Alarm) -> DeploymentCondition {
        let subject = match &self.new {
            Some(new) => format!("ReplicaSet {:?}", name(&**new)),
            None => format!("Deployment {:?}", name(self.deployment)),
        };
        let says = |holds, reason, what: &str| self.condition(PROGRESSING, holds, reason, format!("{subject} {what}."));
        if self.is_paused() {
            return self.condition(PROGRESSING, "Unknown", "DeploymentPaused", "Deployment is paused".to_owned());
        }
        if let Some(refusal) = refusal.filter(|_| self.new.is_none()) {
            let message = format!("Failed to create new replica set: {refusal}");
            return self.condition(PROGRESSING, "False", "ReplicaSetCreateError", message);
        }
        if self.is_complete() {
            return says("True", COMPLETE, "has successfully progressed");
        }
        let is_this_rollout =
            |last: &&DeploymentCondition| last.message.as_ref().is_some_and(|text| text.starts_with(&subject));
        match self.reported(PROGRESSING).filter(is_this_rollout).map(|last| (last, last.reason.as_deref())) {
            // Scaling, or losing a pod, does not reopen a finished rollout.
            Some((last, Some(COMPLETE))) if status.replicas == status.updated_replicas => last.clone(),
            Some((last, Some(ADVANCING | TIMED_OUT))) if !self.has_advanced(status) => {
                let deadline = seconds(self.spec.progress_deadline_seconds.unwrap_or(i32::MAX));
                let since = last.last_update_time.as_ref().filter(|_| last.status == "True");
                match since.is_some_and(|since| alarm.has_come(plus(since.0, deadline), self.api)) {
                    true => says("False", TIMED_OUT, "has timed out progressing"),
                    false => last.clone(),
                }
            }
            // The deadline counts from the last update.
            _ => DeploymentCondition {
                last_update_time: Some(self.api.clock().time()),
                ..says("True", ADVANCING, "is progressing")
            },
        }
    }

    fn has_advanced(&self, status: &DeploymentStatus) -> bool {
        let outdated = |status: &DeploymentStatus| {
            status.replicas.unwrap_or(0).saturating_sub(status.updated_replicas.unwrap_or(0))
        };
        self.deployment.status.as_ref().is_none_or(|last| {
            status.updated_replicas > last.updated_replicas
                || status.ready_replicas > last.ready_replicas
                || status.available_replicas > last.available_replicas
                || outdated(status) < outdated(last)
        })
    }

    fn failure(&self) -> Option<DeploymentCondition> {
        let failure = self.sets().filter_map(replica_set::failure).last()?;
        Some(self.condition(replica_set::FAILURE, "True", failure.reason.as_deref()?, failure.message.clone()?))
    }

    fn reported(&self, type_: &str) -> Option<&DeploymentCondition> {
        self.deployment.status.as_ref()?.conditions.iter().flatten().find(|condition| condition.type_ == type_)
    }

    /// The transition time moves only with the status, and the update time only with what is said.
    fn condition(&self, type_: &str, status: &str, reason: &str, message: String) -> DeploymentCondition {
        let (reason, message, now) = (Some(reason.to_owned()), Some(message), Some(self.api.clock().time()));
        let last = self.reported(type_).filter(|last| last.status == status);
        let unchanged = last.filter(|last| last.reason == reason && last.message == message);
        DeploymentCondition {
            type_: type_.to_owned(),
            status: status.to_owned(),
            last_transition_time: last.and_then(|last| last.last_transition_time.clone()).or(now.clone()),
            last_update_time: unchanged.and_then(|last| last.last_update_time.clone()).or(now),
            reason,
            message,
        }
    }
}
