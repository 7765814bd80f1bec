//! Remembers for a while what the API server refused, so that each reconcile does not ask again. It is safe to lose.

use std::{collections::BTreeMap, time::Duration};

use parking_lot::Mutex;
use quorate_common::{Key, names::digest};
use tokio::time::Instant;

use crate::plan::{Plan, Problem, Step};

/// A quota or a storage class may change, and no watch of ours would tell.
const RETRY_AFTER: Duration = Duration::from_secs(120);

#[derive(Default)]
pub(crate) struct Refusals(Mutex<BTreeMap<Key, Vec<Refusal>>>);

struct Refusal {
    request: String,
    problem: Problem,
    at: Instant,
}

fn request(step: &Step) -> Option<String> {
    match step {
        Step::Apply { desired, live } => {
            let target = live.as_ref().map_or("", |live| live.uid());
            Some(digest(format!("{target} {}", desired.body()).as_bytes(), 32))
        }
        Step::GrowClaim { uid, to, .. } => Some(format!("{uid} {}", to.0)),
        _ => None,
    }
}

impl Refusals {
    pub(crate) fn note(&self, resource: &Key, step: &Step, problem: &Problem) {
        if let Some(request) = request(step) {
            let refusal = Refusal { request, problem: problem.clone(), at: Instant::now() };
            self.0.lock().entry(resource.clone()).or_default().push(refusal);
        }
    }

    /// Replaces each step that was lately refused with the problem that came of it.
    pub(crate) fn spare(&self, resource: &Key, plan: &mut Plan) {
        let mut all = self.0.lock();
        let Some(refusals) = all.get_mut(resource) else { return };
        refusals.retain(|refusal| refusal.at.elapsed() < RETRY_AFTER);
        plan.steps.retain(|step| {
            let refusal = request(step).and_then(|request| refusals.iter().find(|it| it.request == request));
            plan.problems.extend(refusal.map(|refusal| refusal.problem.clone()));
            refusal.is_none()
        });
    }

    pub(crate) fn forget(&self, resource: &Key) {
        self.0.lock().remove(resource);
    }
}
