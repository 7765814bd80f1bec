//! The part of the status that records decisions, and how it is filled in while a group first starts.

use quorate_backup_controller::crd::Record as BackupRecord;
use quorate_common::replacement::Replacement;

use super::{Activity, Planner};
use crate::{
    crd::{JobType, Membership, Status, Switchover},
    observe::{JobState, Start},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Record {
    pub init_replicas: i32,
    pub ready_init_replicas: i32,
    pub membership: Membership,
    pub switchover: Option<Switchover>,
    pub replacement: Option<Replacement>,
    pub backup: BackupRecord,
}

impl Record {
    pub(crate) fn of(status: &Status) -> Self {
        let founders = || Membership { members: status.init_replicas, ..Membership::default() };
        Self {
            init_replicas: status.init_replicas,
            ready_init_replicas: status.ready_init_replicas.unwrap_or(0),
            membership: status.membership.clone().unwrap_or_else(founders),
            switchover: status.switchover.clone(),
            replacement: status.replacement.clone(),
            backup: status.backup.record.clone(),
        }
    }

    pub(crate) fn store_in(&self, status: &mut Status) {
        status.init_replicas = self.init_replicas;
        status.ready_init_replicas = Some(self.ready_init_replicas);
        status.membership = Some(self.membership.clone());
        status.switchover = self.switchover.clone();
        status.replacement = self.replacement.clone();
        status.backup.record = self.backup.clone();
    }

    /// The record of a group that `replicas` pods are about to found.
    pub(super) fn founding(replicas: i32) -> Self {
        Self::of(&Status { init_replicas: replicas, ..Status::default() })
    }

    /// Whether the founding pods have all been up at once.
    pub(crate) fn is_initialized(&self) -> bool {
        self.init_replicas > 0 && self.ready_init_replicas >= self.init_replicas
    }
}

impl Planner<'_> {
    pub(super) fn initialize(&mut self) {
        let (record, replicas, members) = (&mut self.plan.intent, self.group.spec.replicas, self.roster.members);
        if record.is_initialized() {
            return;
        }
        record.membership.started |= members.iter().any(|member| member.start == Start::Started);
        // Once a pod has read the number of founders, pods that read another could found a second group.
        let untouched = !record.membership.started && members.iter().all(|member| member.start == Start::Stuck);
        if replicas > 0 && (record.init_replicas == 0 || untouched || !self.group.has_any(&JobType::ALL)) {
            record.init_replicas = replicas;
            record.membership.members = replicas;
        }

        let missing: Vec<_> = (0..record.init_replicas).filter(|ordinal| !self.roster.is_up_at(*ordinal)).collect();
        record.ready_init_replicas = record.init_replicas - i32::try_from(missing.len()).unwrap_or(0);
        if !missing.is_empty() && replicas > 0 {
            self.plan.progress = Some(Activity::Initializing { founders: record.init_replicas });
        }
    }

    /// Returns the StatefulSet's replica count: the members, plus a pod that is joining or leaving.
    pub(super) fn size(&self) -> i32 {
        let membership = &self.plan.intent.membership;
        let job = membership.operation.as_ref().and_then(|operation| self.observed.job(operation.job_name.as_ref()?));
        if self.group.spec.replicas == 0 && !job.is_some_and(|job| job.state == JobState::Running) {
            return 0;
        }
        if self.is_restoring() { self.may_run_founder().into() } else { membership.pods() }
    }
}
