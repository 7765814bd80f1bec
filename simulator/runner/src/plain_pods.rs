//! What runs in the pods that no engine's model claims.

use std::{collections::BTreeSet, sync::Arc};

use async_trait::async_trait;
use kube::ResourceExt;
use parking_lot::Mutex;
use quorate_simulator::{Change, Model, PodContext, Process, Verb};

use crate::{
    operators::operator_name,
    timeline::{field, text},
};

#[derive(Clone, Default)]
pub(crate) struct PlainPods(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    broken_images: BTreeSet<String>,
    /// The UIDs of the Jobs that the operators have created.
    operators_jobs: BTreeSet<String>,
}

impl PlainPods {
    pub(crate) fn set_broken(&self, image: &str, is_broken: bool) {
        let images = &mut self.0.lock().broken_images;
        if is_broken {
            images.insert(image.to_owned())
        } else {
            images.remove(image)
        };
    }

    pub(crate) fn observe(&self, change: &Change) {
        let jobs = &mut self.0.lock().operators_jobs;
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
        let (pod, state) = (context.pod(), self.0.lock());
        // Left to the simulator, the Job would succeed without having done anything.
        if let Some(job) = pod.owner_references().iter().find(|owner| state.operators_jobs.contains(&owner.uid)) {
            context.cluster().fail(format!("the operator created Job {}, which no model can run", job.name));
        }
        let mut images = pod.spec.iter().flat_map(|spec| &spec.containers).filter_map(|it| it.image.as_ref());
        images.any(|image| state.broken_images.contains(image)).then(|| Arc::new(Broken) as _)
    }
}

struct Broken;

#[async_trait]
impl Process for Broken {
    async fn run(&self) -> i32 {
        1
    }
}
