//! Which image of the agent a StatefulSet gets. An upgrade of the operator must restart no database, so pods keep theirs
//! until their template changes for another reason.

use k8s_openapi::api::core::v1::PodTemplateSpec;
use serde_json::json;

use crate::{child::contains, names::digest};

/// The annotation of a StatefulSet that holds the [`Choice::note`].
pub const NOTE: &str = "quorate.dev/agent-image";

/// A pod template, with the image that it is to have.
#[non_exhaustive]
pub struct Choice {
    /// The template.
    pub template: PodTemplateSpec,
    /// The image and a digest of the template. The template itself will not do: the API server and others edit it.
    pub note: String,
}

impl Choice {
    /// `build` makes the template for an image, and `offered` is the operator's own.
    pub fn new(offered: &str, build: impl Fn(&str) -> PodTemplateSpec) -> Self {
        let template = build(offered);
        Self { note: format!("{offered} {}", digest(json!(template).to_string().as_bytes(), 16)), template }
    }

    /// For a StatefulSet that exists, and has this `note`.
    pub fn after(note: &str, offered: &str, build: impl Fn(&str) -> PodTemplateSpec) -> Self {
        let kept =
            note.rsplit_once(' ').filter(|(image, _)| *image != offered).map(|(image, _)| Self::new(image, &build));
        kept.filter(|kept| kept.note == note).unwrap_or_else(|| Self::new(offered, build))
    }

    /// For a StatefulSet that has no note, and this `live` template. `container` is the one that has the image.
    pub fn after_unnoted(
        live: &PodTemplateSpec,
        container: &str,
        offered: &str,
        build: impl Fn(&str) -> PodTemplateSpec,
    ) -> Self {
        let mut containers =
            live.spec.iter().flat_map(|pod| pod.init_containers.iter().flatten().chain(&pod.containers));
        let kept =
            containers.find(|it| it.name == container).and_then(|it| Some(Self::new(it.image.as_ref()?, &build)));
        kept.filter(|kept| contains(&json!(live), &json!(kept.template))).unwrap_or_else(|| Self::new(offered, build))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build(engine: &str) -> impl Fn(&str) -> PodTemplateSpec {
        move |agent| {
            let containers = json!([{"name": "engine", "image": engine}, {"name": "agent", "image": agent}]);
            serde_json::from_value(json!({"spec": {"containers": containers}})).unwrap()
        }
    }

    #[test]
    fn the_image_changes_only_with_the_rest_of_the_template() {
        let first = Choice::new("agent:1", build("db:1"));
        let mut live = first.template.clone();
        live.spec.as_mut().unwrap().dns_policy = Some("ClusterFirst".to_owned());
        for (engine, agent) in [("db:1", "agent:1"), ("db:2", "agent:2")] {
            let expected = Choice::new(agent, build(engine));
            let noted = Choice::after(&first.note, "agent:2", build(engine));
            let unnoted = Choice::after_unnoted(&live, "agent", "agent:2", build(engine));
            assert_eq!((&noted.template, &noted.note), (&expected.template, &expected.note));
            assert_eq!((unnoted.template, unnoted.note), (expected.template, expected.note));
        }
    }

    #[test]
    fn a_stored_note_keeps_its_meaning() {
        assert_eq!(
            Choice::after("agent:1 ce8fd3789dac8c69", "agent:2", build("db:1")).template,
            build("db:1")("agent:1")
        );
    }
}
