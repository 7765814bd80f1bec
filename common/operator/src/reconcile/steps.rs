//! The steps of a plan, and which of them need which.

use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use serde_json::{Value, json};
use smart_default::SmartDefault;

use crate::child::{Desired, Kind, Live};

/// One write to the API server, or an action `A` of the operator's own.
#[derive(Debug)]
pub enum Step<A> {
    /// Creates or updates a child by server-side apply, given what holds its name now.
    Apply(Desired, Option<Arc<Live>>),
    /// Creates an object, and fails if its name is taken.
    Create(Desired),
    /// Sends a merge patch to the object with this name, if it still exists.
    Patch(Kind, String, Value),
    /// Deletes an object and its dependents.
    Delete {
        /// The object's kind.
        kind: Kind,
        /// The object's name.
        name: String,
        /// The object's UID, so that a later object of the same name is left alone.
        uid: String,
        /// The object's resourceVersion, if a change of the object is to make the deletion fail.
        version: Option<String>,
        /// The reason, for the log.
        because: &'static str,
    },
    /// Deletes an object and keeps its dependents, so that it can be recreated with a field that cannot be edited.
    Orphan(Arc<Live>),
    /// Raises the storage request of a PVC.
    GrowClaim {
        /// The PVC's name.
        name: String,
        /// The PVC's UID, so that a later one of the same name is left alone.
        uid: String,
        /// The new request.
        to: Quantity,
    },
    /// Sets a pod's Ready condition to false, which takes it out of its Services.
    MarkNotReady {
        /// The pod's name.
        pod: String,
        /// The pod's UID, so that a later pod of the same name is left alone.
        uid: String,
    },
    /// Sends a merge patch to the resource itself.
    PatchSelf(Value),
    /// Removes a finalizer from the resource.
    RemoveFinalizer(String),
    /// Has the reconciler execute an action.
    Custom(A),
}

impl<A> Step<A> {
    /// Deletes the object with this name and UID.
    pub fn delete(kind: Kind, name: &str, uid: &str, because: &'static str) -> Self {
        Self::Delete { kind, name: name.to_owned(), uid: uid.to_owned(), version: None, because }
    }

    /// As [`Self::delete`], but only if the object still has this resourceVersion. A later plan can then take the
    /// deletion back with a [`CancelledDeletion`].
    pub fn delete_version(kind: Kind, name: &str, uid: &str, version: &str, because: &'static str) -> Self {
        Self::Delete { kind, name: name.to_owned(), uid: uid.to_owned(), version: Some(version.to_owned()), because }
    }

    /// Sets or removes an annotation of the resource.
    pub fn annotate(key: &str, value: Option<String>) -> Self {
        Self::PatchSelf(json!({"metadata": {"annotations": {key: value}}}))
    }

    /// Whether it applies an object of this kind.
    pub fn applies(&self, kind: Kind) -> bool {
        matches!(self, Self::Apply(desired, _) if desired.kind() == kind)
    }
}

/// An object that was to be deleted with [`Step::delete_version`], and is now to be kept.
///
/// A former leader may have sent that request already, and it can reach the API server late. Annotating the object gives
/// it a new resourceVersion, so the API server refuses the request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CancelledDeletion {
    /// The object's kind.
    pub kind: Kind,
    /// The object's name.
    pub name: String,
    /// The object's resourceVersion, from a live read.
    pub version: String,
}

impl CancelledDeletion {
    /// Returns the merge patch. It fails if the object has changed, since the deletion may have arrived meanwhile.
    pub fn patch(&self) -> Value {
        let version = &self.version;
        json!({"metadata": {"resourceVersion": version, "annotations": {"quorate.dev/deletion-cancelled": version}}})
    }
}

/// Names a step within its plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepId(usize);

/// The steps of a plan. They run in the order in which they were added.
#[derive(Debug, SmartDefault)]
pub struct Steps<A>(Vec<Entry<A>>);

#[derive(Debug)]
struct Entry<A> {
    step: Step<A>,
    needs: Needs,
    /// Whether it was refused or is skipped.
    is_dropped: bool,
}

#[derive(Debug)]
enum Needs {
    AllEarlier,
    These(Vec<StepId>),
    FailureOfAny(Vec<StepId>),
}

impl<A> Steps<A> {
    /// Adds a step that needs every earlier one. Use this when in doubt: a needless dependency costs only a delay.
    pub fn add(&mut self, step: Step<A>) {
        self.push(step, Needs::AllEarlier);
    }

    /// Adds a step that needs no other.
    pub fn add_independent(&mut self, step: Step<A>) {
        self.add_after(&[], step);
    }

    /// Adds a step that needs only these.
    pub fn add_after(&mut self, needs: &[StepId], step: Step<A>) -> StepId {
        self.push(step, Needs::These(needs.to_vec()))
    }

    /// Adds steps that need `needs`, and of which each needs those before it.
    pub fn add_chain(&mut self, needs: &[StepId], steps: impl IntoIterator<Item = Step<A>>) {
        let mut needs = needs.to_vec();
        for step in steps {
            needs = vec![self.add_after(&needs, step)];
        }
    }

    /// Adds a step that runs only if one of these was refused or skipped.
    pub fn add_fallback(&mut self, for_any: &[StepId], step: Step<A>) {
        self.push(step, Needs::FailureOfAny(for_any.to_vec()));
    }

    /// Returns the steps added so far that `picks` is true of.
    pub fn find(&self, picks: impl Fn(&Step<A>) -> bool) -> Vec<StepId> {
        self.ids().filter(|id| picks(&self.0[id.0].step)).collect()
    }

    /// Skips the steps that `picks` is true of, and those that need them. Call it once all steps are added.
    pub fn skip_if(&mut self, picks: impl Fn(&Step<A>) -> bool) {
        self.find(picks).into_iter().for_each(|id| self.skip(id));
    }

    /// Takes back the steps that `picks` is true of. The others run as if those had succeeded.
    pub fn remove_if(&mut self, picks: impl Fn(&Step<A>) -> bool) {
        self.find(picks).into_iter().for_each(|id| self.0[id.0].needs = Needs::FailureOfAny(Vec::new()));
    }

    /// Returns the steps that will run if none of them is refused.
    pub fn iter(&self) -> impl Iterator<Item = &Step<A>> {
        self.ids().filter_map(|id| self.due(id))
    }

    /// Whether no step will run.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = StepId> + use<A> {
        (0..self.0.len()).map(StepId)
    }

    /// Returns the step, if it is to run after what has become of the earlier ones.
    pub(super) fn due(&self, id: StepId) -> Option<&Step<A>> {
        let Entry { step, needs, is_dropped } = &self.0[id.0];
        let is_needless = matches!(needs, Needs::FailureOfAny(others) if !self.has_dropped(others));
        (!is_dropped && !is_needless).then_some(step)
    }

    /// Drops a step, and every later one that needs it directly or through others.
    pub(super) fn skip(&mut self, id: StepId) {
        self.0[id.0].is_dropped = true;
        for later in id.0 + 1..self.0.len() {
            self.0[later].is_dropped |= match &self.0[later].needs {
                Needs::AllEarlier => true,
                Needs::These(needs) => self.has_dropped(needs),
                Needs::FailureOfAny(_) => false,
            };
        }
    }

    fn has_dropped(&self, ids: &[StepId]) -> bool {
        ids.iter().any(|id| self.0[id.0].is_dropped)
    }

    fn push(&mut self, step: Step<A>, needs: Needs) -> StepId {
        self.0.push(Entry { step, needs, is_dropped: false });
        StepId(self.0.len() - 1)
    }
}

impl<A> Extend<Step<A>> for Steps<A> {
    /// Adds each step as [`Steps::add`] does.
    fn extend<I: IntoIterator<Item = Step<A>>>(&mut self, steps: I) {
        steps.into_iter().for_each(|step| self.add(step));
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::nothing_refused("", "config set pod order last")]
    #[case::needs_are_transitive("config", "scale order")]
    #[case::a_fallback_is_only_for_its_own_steps("set", "config order")]
    #[case::the_default_needs_everything("order", "config set pod")]
    fn a_refused_step_takes_with_it_those_that_need_it(#[case] refused: &str, #[case] expected: &str) {
        let mut steps = Steps::default();
        let config = steps.add_after(&[], Step::Custom("config"));
        let set = steps.add_after(&[config], Step::Custom("set"));
        steps.add_fallback(&[config], Step::Custom("scale"));
        steps.add_after(&[set], Step::Custom("pod"));
        steps.add_independent(Step::Custom("order"));
        steps.add(Step::Custom("last"));

        steps.skip_if(|step| matches!(step, Step::Custom(name) if *name == refused));
        let names = steps.iter().filter_map(|step| if let Step::Custom(name) = step { Some(*name) } else { None });
        assert_eq!(names.collect::<Vec<_>>().join(" "), expected);
    }
}
