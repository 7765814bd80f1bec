//! Carries out `persistentVolumeClaimRetentionPolicy`, and keeps the PVCs' labels, annotations and sizes.
//!
//! The operator deletes the PVCs of members that have left. The StatefulSet's own policy would also delete them when
//! the group is stopped, or its StatefulSet is deleted or scaled by hand.
//!
//! It deletes no claim when the RSM is deleted. The RSM owns the PVCs that are to go with it, and the garbage collector
//! decides, because only that knows for certain whether the deletion asked to orphan them.

use itertools::Itertools;
use k8s_openapi::{api::core::v1::PersistentVolumeClaim, apimachinery::pkg::apis::meta::v1::OwnerReference};
use kube::ResourceExt;
use quorate_common::{quantity::requested_storage, reconcile::CancelledDeletion, replacement::cancelled_deletions};
use serde_json::json;

use super::{Plan, Planner, Record, Step};
use crate::{
    crd::Ordinal,
    observe::{Claim, Observed, Rsm},
    resources::{CLAIM, owner_reference},
};

/// Removes the RSM from the owners of its PVCs, unless its spec says that they are to be deleted with it.
///
/// This must not wait for a valid spec or for the finalizer: a foreground deletion removes the dependents first.
pub(super) fn release_kept(plan: &mut Plan, rsm: &Rsm, observed: &Observed) {
    if !rsm.spec.as_ref().is_ok_and(|spec| spec.deletes_claims_with_itself()) {
        let uid = rsm.uid().unwrap_or_default();
        let owned = observed.claims.iter().filter(|claim| claim.is_owned_by(&uid));
        owned.for_each(|claim| plan.steps.add_independent(release(claim, &uid)));
    }
}

fn release(claim: &Claim, owner_uid: &str) -> Step {
    set_owners(claim, claim.owners.iter().filter(|owner| owner.uid != owner_uid).collect())
}

/// Returns the patch that sets the PVC's owners. It fails if the PVC has changed since it was read.
fn set_owners(claim: &Claim, owners: Vec<&OwnerReference>) -> Step {
    let metadata = json!({"resourceVersion": claim.resource_version, "ownerReferences": owners});
    Step::Patch(CLAIM, claim.name.clone(), json!({"metadata": metadata}))
}

impl Planner<'_> {
    /// Makes the RSM an owner of its members' PVCs under `whenDeleted: Delete`, and of none otherwise.
    pub(super) fn own_claims(&mut self) {
        let group = self.group;
        for claim in &self.observed.claims {
            let is_wanted = group.spec.deletes_claims_with_itself() && claim.made_for(group.name, group.spec).is_some();
            match (claim.is_owned_by(group.uid), is_wanted) {
                (true, false) => self.plan.steps.add_independent(release(claim, group.uid)),
                // If the StatefulSet is foreign, the PVCs with these names are foreign too.
                (false, true) if self.observed.stateful_set.is_some() => {
                    let owner = owner_reference(group);
                    self.plan.steps.add_independent(set_owners(claim, claim.owners.iter().chain([&owner]).collect()));
                }
                _ => {}
            }
        }
    }

    /// Gives the members' PVCs the labels, annotations and sizes of their templates.
    pub(super) fn update_claims(&mut self) {
        let (group, Some(set)) = (self.group, self.observed.stateful_set.as_ref().and_then(|it| it.spec.as_ref()))
        else {
            return;
        };
        let selector = set.selector.match_labels.clone().unwrap_or_default();
        for claim in &self.observed.claims {
            let Some(pod) = claim.made_for(group.name, group.spec).map(|ordinal| group.pod_name(ordinal)) else {
                continue;
            };
            let is_its = |template: &&PersistentVolumeClaim| claim.name == format!("{}-{pod}", template.name_any());
            let wanted = group.spec.volume_claim_templates.iter().find(is_its);
            let live = set.volume_claim_templates.iter().flatten().find(is_its);
            if let Some(patch) =
                wanted.zip(live).and_then(|(wanted, live)| claim.metadata.patch(wanted, live, &selector))
            {
                self.plan.steps.add_independent(Step::Patch(CLAIM, claim.name.clone(), patch));
            }
            let size = wanted.and_then(|template| requested_storage(template.spec.as_ref()?));
            if let Some(step) = size.and_then(|size| claim.size.grow(&claim.name, &claim.uid, size)) {
                self.plan.steps.add_independent(step);
            }
        }
    }

    /// Marks these members' PVCs for deletion, in the same status write that records their leaving.
    pub(super) fn mark_claims_for_deletion(&mut self, leavers: impl IntoIterator<Item = Ordinal>) {
        if self.group.spec.deletes_claims_of_leavers() {
            let marked = &mut self.plan.intent.membership.claims_to_delete;
            marked.extend(leavers);
            marked.sort_unstable();
            marked.dedup();
        }
    }

    /// Whether the group has a leader and all its members are up. With no leave action nothing else has checked this,
    /// and the PVC of a member that left may be needed to restore the quorum.
    pub(super) fn can_do_without_leavers(&self) -> bool {
        let is_led = !self.group.spec.tracks_roles() || self.leader().is_some();
        is_led && self.plan.intent.membership.joined().all(|ordinal| self.roster.is_up_at(ordinal))
    }

    pub(super) fn delete_claims(&mut self) {
        if !self.group.spec.deletes_claims_of_leavers() {
            return self.plan.intent.membership.claims_to_delete.clear();
        }
        if !self.is_synced || !self.can_do_without_leavers() || self.plan.intent != Record::of(self.status) {
            return;
        }
        // Until its pod is scaled away, the StatefulSet would recreate the PVC.
        let (size, roster) = (self.size(), self.roster);
        let is_due =
            |ordinal: Ordinal| ordinal >= size && roster.member(ordinal).is_none_or(|pod| pod.is_terminating());
        let (marked, group) = (&mut self.plan.intent.membership.claims_to_delete, self.group);
        let claims: Vec<_> =
            self.observed.claims.iter().filter_map(|it| Some((it.made_for(group.name, group.spec)?, it))).collect();
        for (_, Claim { name, uid, resource_version, .. }) in
            claims.iter().filter(|(ordinal, _)| marked.contains(ordinal) && is_due(*ordinal))
        {
            self.acts.push(Step::delete_version(CLAIM, name, uid, resource_version, "its member has left"));
        }
        marked.retain(|ordinal| !is_due(*ordinal) || claims.iter().any(|(other, _)| other == ordinal));
    }

    /// Cancels the deletion of each PVC that the stored status gives up and the plan keeps. Call it once the intent is final.
    pub(super) fn cancel_deletions(&mut self) {
        let (group, stored, planned) = (self.group, Record::of(self.status), &self.plan.intent);
        let is_taken_back = |ordinal: Ordinal| {
            stored.membership.claims_to_delete.contains(&ordinal)
                && !planned.membership.claims_to_delete.contains(&ordinal)
        };
        let kept =
            self.observed.claims.iter().filter(|it| it.made_for(group.name, group.spec).is_some_and(is_taken_back));
        let cancel =
            |it: &Claim| CancelledDeletion { kind: CLAIM, name: it.name.clone(), version: it.resource_version.clone() };
        let replaced =
            cancelled_deletions(stored.replacement.as_ref(), planned.replacement.as_ref(), &self.observed.volumes);
        // A second patch of one PVC would fail, because the first changes its resourceVersion.
        self.plan.cancelled_deletions = kept.map(cancel).chain(replaced).unique_by(|it| it.name.clone()).collect();
    }
}
