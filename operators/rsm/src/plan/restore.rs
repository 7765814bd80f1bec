//! Installs a committed Restore.
//!
//! ```text
//! Stopping  every pod and every action stops
//! Loading   pod 0 gets new claims ─▶ a Job fills one ─▶ pod 0 founds the group and leads ─▶ the other claims go
//! Joining   the other members join, as in any scaling
//! ```

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::ResourceExt;
use quorate_backup_controller::crd::{InstallStep, Installation, NewClaim};
use quorate_common::{
    child::Desired,
    quantity::{request_storage, requested_storage},
    workload::ClaimSize,
};

use super::{Activity, Planner, Problem, Record, Step};
use crate::{
    crd::Status,
    group::Group,
    keys,
    observe::{Claim, JobState, Observed},
    resources::{CLAIM, JOB, stateful_set::Workload},
};

/// Returns what a person has to change before a Restore can be committed.
pub(super) fn obstacle(group: &Group, workload: &Workload, observed: &Observed) -> Option<Problem> {
    let is_foreign =
        |it: &&Claim| it.mounted_by(group.name, group.spec).is_some() && it.made_for(group.name, group.spec).is_none();
    let foreign = observed.claims.iter().find(is_foreign).map(|claim| Problem::ForeignClaim(claim.name.clone()));
    foreign.or(workload.refused.first().map(|field| Problem::Immutable(field)))
}

/// Returns the PVCs of pod 0 while they are being replaced. Only a read by name shows one that is terminating.
pub(crate) fn claims_to_read(name: &str, status: &Status, observed: &Observed) -> Option<Vec<String>> {
    let is_replacing = status.backup.record.installing()?.step < InstallStep::Joining;
    is_replacing.then(|| observed.claim_names(&format!("{name}-0")))
}

impl<'a> Planner<'a> {
    /// Whether the group is given up for a Restore, and has no other member than its founder yet.
    pub(super) fn is_restoring(&self) -> bool {
        self.plan.intent.backup.installing().is_some_and(|it| it.step < InstallStep::Joining)
    }

    /// Whether pod 0 may run during a Restore. Its claim must hold the whole copy.
    pub(super) fn may_run_founder(&self) -> bool {
        self.plan.intent.backup.installing().filter(|it| it.step == InstallStep::Loading).is_some_and(|it| {
            let is_filled = |claim: &NewClaim| self.observed.backups.has_filled(&it.uid, &claim.uid);
            self.plan.intent.is_initialized() || it.claim.as_ref().is_some_and(is_filled)
        })
    }

    pub(super) fn restore(&mut self) {
        let Some(mut installation) = self.plan.intent.backup.installing().cloned() else { return };
        let stage = match installation.step {
            // What was observed may be from before the commit, so the installation begins with the next pass.
            _ if self.status.backup.record.restore.as_ref().is_none_or(|it| it.uid != installation.uid) => {
                Some("the members are about to stop".to_owned())
            }
            InstallStep::Stopping => Some(self.stop(&mut installation)),
            InstallStep::Loading => Some(self.load(&mut installation)),
            InstallStep::Joining | InstallStep::Finished => {
                let (record, replicas) = (&self.plan.intent, self.group.spec.replicas);
                let is_whole = replicas > 0 && self.is_at_size() && record.membership.operations().next().is_none();
                if is_whole && (0..replicas).all(|ordinal| self.roster.is_up_at(ordinal)) {
                    installation.step = InstallStep::Finished;
                }
                None
            }
        };
        self.plan.progress = stage.map(|stage| Activity::Restoring { name: installation.name.clone(), stage });
        self.plan.intent.backup.restore = Some(installation);
    }

    /// Whether no pod is left, and the StatefulSet's controller knows that it is to make none.
    fn is_stopped(&self) -> bool {
        let replicas = self.observed.stateful_set.as_ref().and_then(|set| set.spec.as_ref()?.replicas);
        replicas == Some(0) && self.observed.stateful_set_has_caught_up() && self.roster.members.is_empty()
    }

    fn stop(&mut self, installation: &mut Installation) -> String {
        // An action that was meant for the old group would change the membership of the new one.
        let running = Vec::from_iter(self.observed.jobs.iter().filter(|job| job.state == JobState::Running));
        for job in running.iter().filter(|job| !job.terminating) {
            self.plan.steps.add_independent(Step::delete(JOB, &job.name, &job.uid, "its group is being restored"));
        }
        if self.is_stopped() && running.is_empty() && !self.observed.backups.has_earlier_restore(&installation.uid) {
            installation.step = InstallStep::Loading;
            self.plan.intent = Record { backup: self.plan.intent.backup.clone(), ..Record::founding(1) };
            self.plan.intent.membership.started = true;
        }
        "waiting for every member to stop".to_owned()
    }

    fn load(&mut self, installation: &mut Installation) -> String {
        let founder = self.group.pod_name(0);
        if self.plan.intent.is_initialized() {
            if self.delete_other_claims() {
                installation.step = InstallStep::Joining;
            }
            return "the other members give up their data".to_owned();
        }
        installation.claim = self.renew_claims(&founder, installation);
        let Some(claim) = &installation.claim else { return format!("{founder} gets new PVCs") };
        if !self.observed.backups.has_restore(&installation.uid) {
            return "the Restore is gone; create another".to_owned();
        }
        let is_filled = self.observed.backups.has_filled(&installation.uid, &claim.uid);
        let leads = !self.group.spec.tracks_roles() || self.roster.leaders().any(|pod| pod.ordinal == 0);
        if is_filled && leads && self.roster.is_up_at(0) {
            self.plan.intent.ready_init_replicas = 1;
        }
        if is_filled { format!("waiting for {founder} to lead") } else { format!("waiting for the data of {founder}") }
    }

    /// Replaces each PVC of the founder that was not made for this Restore. Once all are new, it returns the one that
    /// is to hold the data.
    fn renew_claims(&mut self, founder: &str, installation: &Installation) -> Option<NewClaim> {
        let (observed, mut are_all_new) = (self.observed, true);
        let is_new = |claim: &Claim| claim.metadata.annotations.get(keys::MADE_FOR_RESTORE) == Some(&installation.uid);
        for mut wanted in Vec::from_iter(self.workload.claims_of(founder)) {
            let name = wanted.name_any();
            let step = match (observed.claims.iter().find(|it| it.name == name), observed.volumes.get(&name)) {
                (Some(claim), _) if is_new(claim) => continue,
                (Some(claim), _) if claim.made_for(self.group.name, self.group.spec).is_none() => {
                    self.plan.problems.push(Problem::ForeignClaim(name));
                    None
                }
                (Some(claim), _) => Some(Step::delete(CLAIM, &name, &claim.uid, "a Restore replaces its data")),
                (None, Some(None)) => {
                    // The StatefulSet's template has the size that the group began with.
                    let templates = self.group.spec.volume_claim_templates.iter();
                    let mut own = templates.filter(|it| name == format!("{}-{founder}", it.name_any()));
                    let bytes = |it: &PersistentVolumeClaim| ClaimSize::of(it.spec.as_ref(), None).requested;
                    let larger = own.find(|template| bytes(template) > bytes(&wanted));
                    let size = larger.and_then(|template| requested_storage(template.spec.as_ref()?));
                    if let Some((size, spec)) = size.zip(wanted.spec.as_mut()) {
                        request_storage(spec, size.clone());
                    }
                    wanted.metadata.namespace.clone_from(&self.group.metadata.namespace);
                    wanted.annotations_mut().insert(keys::MADE_FOR_RESTORE.to_owned(), installation.uid.clone());
                    Some(Step::Create(Desired::new(&wanted)))
                }
                (None, _) => None,
            };
            are_all_new = false;
            step.filter(|_| self.is_stopped()).into_iter().for_each(|step| self.plan.steps.add_independent(step));
        }
        let named = || Some(format!("{}-{founder}", self.group.spec.backup_actions().ok()?.volume?.name_any()));
        let name = installation.claim.as_ref().map(|claim| claim.name.clone()).or_else(named)?;
        let data = observed.claims.iter().find(|claim| are_all_new && claim.name == name && is_new(claim))?;
        Some(NewClaim { name, uid: data.uid.clone() })
    }

    /// Deletes the PVCs of every other ordinal, which hold the old history. Returns whether none is left.
    fn delete_other_claims(&mut self) -> bool {
        let group = self.group;
        let is_other = |claim: &&'a Claim| claim.mounted_by(group.name, group.spec).is_some_and(|ordinal| ordinal > 0);
        let others = Vec::from_iter(self.observed.claims.iter().filter(is_other));
        for claim in &others {
            match claim.made_for(group.name, group.spec) {
                None => self.plan.problems.push(Problem::ForeignClaim(claim.name.clone())),
                Some(_) => {
                    let step = Step::delete(CLAIM, &claim.name, &claim.uid, "a Restore has replaced its data");
                    self.plan.steps.add_independent(step);
                }
            }
        }
        others.is_empty()
    }
}
