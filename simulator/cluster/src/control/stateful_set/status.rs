//! A StatefulSet's status.

use k8s_openapi::api::apps::v1::{StatefulSet, StatefulSetStatus};

use super::{Run, revisions};
use crate::{
    api::Result,
    control::{
        access::{count, is_terminating},
        pods,
    },
};

impl Run<'_> {
    pub(super) fn report(&mut self) -> Result<()> {
        // A terminating pod still counts as a replica, and as ready, but for no revision.
        let pods: Vec<_> = self.pods.values().cloned().collect();
        let available = pods.iter().filter(|pod| self.is_available(pod)).count();
        let ready = pods.iter().filter(|pod| pods::is_ready(pod)).count();
        let at =
            |revision| pods.iter().filter(|pod| !is_terminating(&***pod) && revisions::of_pod(pod) == revision).count();
        let update = self.revisions.update_name();

        // Under OnDelete `currentRevision` never catches up, even when every pod has.
        let wanted = self.ordinals().size_hint().0;
        let rolled_out = self.rolls() && [pods.len(), ready, at(update)] == [wanted; 3];
        let current = if rolled_out { update } else { self.revisions.current_name() };

        let status = Some(StatefulSetStatus {
            observed_generation: self.set.metadata.generation,
            replicas: count(pods.len()).unwrap_or(0),
            ready_replicas: count(ready),
            available_replicas: count(available).or(Some(0)),
            current_replicas: count(at(current)),
            updated_replicas: count(at(update)),
            current_revision: Some(current.to_owned()),
            update_revision: Some(update.to_owned()),
            collision_count: Some(0),
            conditions: self.set.status.as_ref().and_then(|status| status.conditions.clone()),
        });
        if status != self.set.status {
            self.api.update_status(&StatefulSet { status, ..self.set.clone() })?;
        }
        Ok(())
    }
}
