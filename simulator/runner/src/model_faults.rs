//! The faults that the models of engines act on.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;

use crate::scenario::Fault;

/// Each fault has a name, which is its image, step or pod, or else empty. All models of a cluster share one value.
#[derive(Clone, Default)]
pub(crate) struct ModelFaults(Arc<Mutex<BTreeMap<Fault, BTreeMap<String, State>>>>);

#[derive(Default)]
struct State {
    is_on: bool,
    /// How often a model has acted on it.
    strikes: usize,
}

impl ModelFaults {
    pub(crate) fn set(&self, fault: Fault, name: &str, on: bool) {
        self.0.lock().entry(fault).or_default().entry(name.to_owned()).or_default().is_on = on;
    }

    pub(crate) fn is_on(&self, fault: Fault, name: &str) -> bool {
        self.with(fault, name, |state| state.is_on)
    }

    /// As [`Self::is_on`], for a model that is about to act on the answer.
    pub(crate) fn strikes(&self, fault: Fault, name: &str) -> bool {
        self.with(fault, name, |state| {
            state.strikes += usize::from(state.is_on);
            state.is_on
        })
    }

    /// How often [`Self::strikes`] has said yes.
    pub(crate) fn count(&self, fault: Fault, name: &str) -> usize {
        self.with(fault, name, |state| state.strikes)
    }

    fn with<T: Default>(&self, fault: Fault, name: &str, act: impl FnOnce(&mut State) -> T) -> T {
        self.0.lock().get_mut(&fault).and_then(|names| names.get_mut(name)).map(act).unwrap_or_default()
    }
}
