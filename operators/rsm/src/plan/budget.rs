//! Sizes the PodDisruptionBudget by the number of voting members.

use kube::core::SelectorExt;
use quorate_common::child::Desired;

use super::Planner;
use crate::{
    crd::{JobType, Ordinal, Purpose, Role},
    keys,
    observe::Member,
    resources::budget::{Count, budget},
};

impl Planner<'_> {
    pub(super) fn budget(&self) -> Option<Desired> {
        let membership = &self.plan.intent.membership;
        let leaver = membership.operations().find(|it| it.purpose == Purpose::Leave && !self.is_replaced(it.ordinal));
        let mut members: Vec<_> = membership.joined().filter(|it| Some(*it) != leaver.map(|it| it.ordinal)).collect();
        // A member that is being replaced uses up one eviction, even while its pod is Ready.
        let replaced = self.replaced().map(|(ordinal, _)| ordinal).filter(|ordinal| *ordinal < membership.members);
        members.extend(replaced.filter(|ordinal| !members.contains(ordinal)));
        // Overcounting would allow one eviction too many, so a member with no role counts only if all must vote.
        let all_vote =
            self.group.action(JobType::Promote).is_some() || self.group.spec.roles.iter().all(|role| role.can_vote);
        let votes = |ordinal: &&Ordinal| {
            let role = self.roster.member(**ordinal).and_then(|it| self.roster.role(it));
            role.filter(|_| Some(**ordinal) != replaced).map_or(all_vote, |role| role.can_vote)
        };
        let voters: Vec<_> = members.iter().filter(votes).collect();
        let is_ready_without_role = |pod: &&Member| {
            let counts = self.roster.is_up(pod) && Some(pod.ordinal) != replaced;
            self.plan.intent.is_initialized() && pod.is_ready() && !counts
        };
        let ready_without_role =
            voters.iter().filter_map(|ordinal| self.roster.member(**ordinal)).filter(is_ready_without_role).count();
        let count = Count { pods: self.size(), members: members.len(), voters: voters.len(), ready_without_role };
        budget(self.group, self.workload.selector(), count).filter(|_| !self.has_foreign_budget())
    }

    /// Whether a foreign PodDisruptionBudget selects the pods. Kubernetes will not evict a pod that two cover.
    fn has_foreign_budget(&self) -> bool {
        let labels_of = |role: Option<&Role>| {
            let marks = role.map(|it| [(keys::ROLE, &*it.name), (keys::ACCESS_MODE, it.access_mode.as_ref())]);
            let mut labels = self.group.spec.template_labels();
            labels.extend(marks.into_iter().flatten().map(|(key, value)| (key.to_owned(), value.to_owned())));
            labels
        };
        let roles = || self.group.spec.roles.iter().map(Some).chain([None]);
        self.observed.foreign_budgets.iter().any(|selector| roles().any(|role| selector.matches(&labels_of(role))))
    }
}
