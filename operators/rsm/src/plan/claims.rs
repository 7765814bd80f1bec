//! Deletes the claims of members that have left, if the spec asks for it.
//!
//! The StatefulSet's own policy would also delete them when the group is stopped, or its StatefulSet scaled by hand.

use super::{Planner, Record, Step};
use crate::{crd::Ordinal, observe::Claim, resources::CLAIM};

pub(super) fn delete(claim: &Claim, because: &'static str) -> Step {
    Step::Delete { kind: CLAIM, name: claim.name.clone(), uid: claim.uid.clone(), because }
}

impl Planner<'_> {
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
        let doomed = &mut self.plan.record.membership.claims_to_delete;
        let Some(claims) = &self.observed.claims else {
            self.plan.needs_claims = doomed.iter().copied().any(is_due);
            return;
        };
        let due = claims.iter().filter(|claim| doomed.contains(&claim.ordinal) && is_due(claim.ordinal));
        self.plan.steps.extend(due.map(|claim| delete(claim, "its member has left")));
        doomed.retain(|ordinal| !is_due(*ordinal) || claims.iter().any(|claim| claim.ordinal == *ordinal));
    }
}
