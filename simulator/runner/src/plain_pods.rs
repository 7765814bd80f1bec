//! What runs in the pods that no engine's model claims.

use std::{collections::BTreeSet, sync::Arc};

use async_trait::async_trait;
use kube::ResourceExt;
use parking_lot::Mutex;
use quorate_simulator::{Change, Model, PodContext, Process, Verb};

use crate::{
    model_faults::ModelFaults,
    operators::operator_name,
    scenario::Fault,
    timeline::{field, text},
};

#[derive(Clone)]
pub(crate) struct PlainPods {
    faults: ModelFaults,
    /// The UIDs of the Jobs that the operators have created.
    operators_jobs: Arc<Mutex<BTreeSet<String>>>,
}

impl PlainPods {
    pub(crate) fn new(faults: ModelFaults) -> Self {
        Self { faults, operators_jobs: Arc::default() }
    }

    pub(crate) fn observe(&self, change: &Change) {
        let jobs = &mut self.operators_jobs.lock();
        match (change.kind.as_str(), change.verb) {
            ("Job", Verb::Created) if operator_name(&change.actor).is_some() => {
                jobs.insert(text(field(&change.after, "/metadata/uid")).to_owned())
            }
            ("Job", Verb::Deleted) => jobs.remove(text(field(&change.before, "/metadata/uid"))),
            _ => false,
        };
    }
}

impl Model for PlainPods {
    fn start(&self, context: &PodContext) -> Option<Arc<dyn Process>> {
        let (pod, jobs) = (context.pod(), self.operators_jobs.lock());
        // Left to the simulator, the Job would succeed without having done anything.
        if let Some(job) = pod.owner_references().iter().find(|owner| jobs.contains(&owner.uid)) {
            context.cluster().fail(format!("the operator created Job {}, which no model can run", job.name));
        }
        let mut images = pod.spec.iter().flat_map(|spec| &spec.containers).filter_map(|it| it.image.as_ref());
        images.any(|image| self.faults.strikes(Fault::BrokenImage, image)).then(|| Arc::new(Broken) as _)
    }
}

struct Broken;

#[async_trait]
impl Process for Broken {
    async fn run(&self) -> i32 {
        1
    }
}
