//! Chooses the agent image for a StatefulSet. An upgrade of the operator must not restart any database, so pods keep
//! their image until their template changes for another reason.

use k8s_openapi::api::core::v1::PodTemplateSpec;
use quorate_core::text::digest;
use serde_json::json;

/// The annotation of a StatefulSet that holds the [`Choice::note`].
pub const NOTE: &str = "quorate.dev/agent-image";

/// A pod template that was built with the chosen agent image.
#[non_exhaustive]
pub struct Choice {
    /// The template.
    pub template: PodTemplateSpec,
    /// The image and a digest of the template as it was built. The live template cannot be compared instead, because
    /// the API server and other clients modify it.
    pub note: String,
}

impl Choice {
    /// Chooses `offered`, the operator's current agent image. `build` returns the pod template for an image.
    pub fn new(offered: &str, build: impl Fn(&str) -> PodTemplateSpec) -> Self {
        let template = build(offered);
        Self { note: format!("{offered} {}", digest(json!(template).to_string().as_bytes(), 16)), template }
    }

    /// Chooses the image for an existing StatefulSet that has this `note`. Keeps the image in the note if the template
    /// is otherwise unchanged, and chooses `offered` if it has changed.
    pub fn after(note: &str, offered: &str, build: impl Fn(&str) -> PodTemplateSpec) -> Self {
        let kept =
            note.rsplit_once(' ').filter(|(image, _)| *image != offered).map(|(image, _)| Self::new(image, &build));
        kept.filter(|kept| kept.note == note).unwrap_or_else(|| Self::new(offered, build))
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
        for (engine, agent) in [("db:1", "agent:1"), ("db:2", "agent:2")] {
            let expected = Choice::new(agent, build(engine));
            let noted = Choice::after(&first.note, "agent:2", build(engine));
            assert_eq!((&noted.template, &noted.note), (&expected.template, &expected.note));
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
