//! Generates the password of a new group, if the spec asks for it.

use super::{Planner, Problem, Step};
use crate::resources::{STATEFUL_SET, secret::NewSecret};

impl Planner<'_> {
    /// Plans the Secret's creation if that is needed and safe. Returns whether new pods will find their password.
    pub(super) fn provide_password(&mut self) -> bool {
        let (group, observed) = (self.group, self.observed);
        let Some(source) = group.spec.generated_password().filter(|_| observed.lacks_secret) else { return true };
        // An engine may keep its password with its data, so a new one would lock out the group and its clients.
        let may_have_data = self.plan.intent.membership.started
            || self.plan.intent.is_initialized()
            || observed.children.get(STATEFUL_SET, group.name).is_some()
            || observed.claims.iter().any(|claim| claim.mounted_by(group.name, group.spec).is_some());
        if may_have_data {
            self.plan.problems.push(Problem::PasswordMissing { secret: source.name.clone(), key: source.key.clone() });
        } else {
            self.essential.push(self.plan.steps.add_after(&[], Step::Custom(NewSecret::new(group, source))));
        }
        !may_have_data
    }
}
