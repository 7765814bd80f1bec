//! Keeps the init image that pods have until their template changes anyway, so that an upgrade restarts none.
//!
//! The choice is stored in the status and not on the StatefulSet, which a resize deletes and recreates.

use k8s_openapi::api::apps::v1::StatefulSetSpec;
use quorate_common::agent_image::Choice;

use crate::{
    cluster::{Cluster, Component},
    crd::status::Record,
    resources::INIT_CONTAINER,
};

/// Sets the init image in `wanted`, and returns the note to record once that is applied.
pub(super) fn choose(
    cluster: &Cluster,
    record: &Record,
    component: Component,
    wanted: &mut StatefulSetSpec,
) -> Option<String> {
    // Until the first bootstrap the newest image is always used, since the old one may be what blocks it.
    if record.members == 0 {
        return None;
    }
    let build = |image: &str| {
        let mut template = wanted.template.clone();
        let inits = template.spec.iter_mut().flat_map(|pod| pod.init_containers.iter_mut().flatten());
        inits.filter(|it| it.name == INIT_CONTAINER).for_each(|init| init.image = Some(image.to_owned()));
        template
    };
    let offered = cluster.init_image;
    let choice = if cluster.names_init_image() {
        // The note names no image, so that this one is not kept once the spec stops naming it.
        Choice::new("", |_| wanted.template.clone())
    } else if let Some(note) = record.agent_images.get(component.name()) {
        Choice::after(note, offered, build)
    } else {
        Choice::new(offered, build)
    };
    wanted.template = choice.template;
    Some(choice.note)
}
