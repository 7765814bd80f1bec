//! Carries out `persistentVolumeClaimRetentionPolicy`.
//!
//! The operator deletes the claims of members that have left. The StatefulSet's own policy would also delete them when
//! the group is stopped, or its StatefulSet is deleted or scaled by hand.
//!
//! It deletes no claim when the RSM is deleted. The RSM owns the claims that are to go with it, and the garbage
//! collector decides, because only that knows for certain whether the deletion asked to orphan them.

use super::{Planner, Record, Step};
use crate::{
    crd::Ordinal,
    observe::Claim,
    resources::{CLAIM, owner_reference},
};

/// Takes the RSM with this UID off the owners of `claim`.
pub(super) fn release(claim: &Claim, owner_uid: &str) -> Step {
    let mut claim = claim.clone();
    claim.owners.retain(|owner| owner.uid != owner_uid);
    Step::SetOwners(claim)
}

impl Planner<'_> {
    /// Makes the RSM an owner of its members' claims under `whenDeleted: Delete`, and of none otherwise.
    pub(super) fn own_claims(&mut self) {
        let group = self.group;
        for claim in &self.observed.claims {
            let is_wanted = group.spec.deletes_claims_with_itself() && claim.made_for(group.name, group.spec).is_some();
            match (claim.is_owned_by(group.uid), is_wanted) {
                (true, false) => self.plan.steps.push(release(claim, group.uid)),
                // Under a stranger's StatefulSet, claims of these names are the stranger's.
                (false, true) if self.observed.stateful_set.is_some() => {
                    let mut claim = claim.clone();
                    claim.owners.push(owner_reference(group));
                    self.plan.steps.push(Step::SetOwners(claim));
                }
                _ => {}
            }
        }
    }

    /// Notes, in the write that records their leaving, that these members' claims are to go.
    pub(super) fn doom_claims(&mut self, leavers: impl IntoIterator<Item = Ordinal>) {
        if self.group.spec.deletes_claims_of_leavers() {
            let doomed = &mut self.plan.record.membership.claims_to_delete;
            doomed.extend(leavers);
            doomed.sort_unstable();
            doomed.dedup();
        }
    }

    /// With no leave action nothing has checked that, and a leaver's claim may be what brings the quorum back.
    pub(super) fn can_do_without_leavers(&self) -> bool {
        let is_led = !self.group.spec.tracks_roles() || self.leader().is_some();
        is_led && self.plan.record.membership.joined().all(|ordinal| self.roster.is_up_at(ordinal))
    }

    pub(super) fn delete_claims(&mut self) {
        if !self.group.spec.deletes_claims_of_leavers() {
            return self.plan.record.membership.claims_to_delete.clear();
        }
        if !self.in_step || !self.can_do_without_leavers() || self.plan.record != Record::of(self.status) {
            return;
        }
        // Until its pod is scaled away, the StatefulSet would make a claim again.
        let (size, roster) = (self.size(), self.roster);
        let is_due =
            |ordinal: Ordinal| ordinal >= size && roster.member(ordinal).is_none_or(|pod| pod.is_terminating());
        let (doomed, group) = (&mut self.plan.record.membership.claims_to_delete, self.group);
        let claims: Vec<_> =
            self.observed.claims.iter().filter_map(|it| Some((it.made_for(group.name, group.spec)?, it))).collect();
        for (_, claim) in claims.iter().filter(|(ordinal, _)| doomed.contains(ordinal) && is_due(*ordinal)) {
            let (name, uid) = (claim.name.clone(), claim.uid.clone());
            self.plan.steps.push(Step::Delete { kind: CLAIM, name, uid, because: "its member has left" });
        }
        doomed.retain(|ordinal| !is_due(*ordinal) || claims.iter().any(|(other, _)| other == ordinal));
    }
}
