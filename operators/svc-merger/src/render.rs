//! The `render` command. It reads the sources from the same file instead of from a cluster.

use quorate_common::{FieldError, Rendering};
use serde_json::Value;

use crate::{
    crd::{Reason, State, Status},
    observe::{Merge, Observed},
    plan::{self, Problem},
    status, validate,
};

pub(crate) fn render(merge: &Merge, neighbours: &[Value]) -> Result<Rendering, Vec<FieldError>> {
    let (spec, observed) = (validate::spec(merge)?, Observed::from_manifests(neighbours));
    let plan = plan::plan(merge, spec, &Status::default(), &observed);
    let mut rendering = Rendering {
        children: vec![plan::first_service(merge, spec, &observed)],
        errors: plan.problems.iter().map(ToString::to_string).collect(),
        notes: Vec::new(),
    };
    for source in plan.intent {
        match (source.state, source.reason) {
            // A Service that is not in the file may well be in the cluster.
            (State::Rejected, Some(Reason::NotFound)) => {
                rendering.notes.push(format!("Service {} is not in this file, so it was not checked", source.name));
            }
            (State::Rejected, Some(why)) => {
                rendering.errors.push(Problem::SourceRejected(source.name, why).to_string())
            }
            (State::Kept, Some(why)) => rendering.notes.push(status::protected(&source.name, why)),
            _ => {}
        }
    }
    Ok(rendering)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{merge, yaml};

    /// Renders a merge of the source `a`. Its `spec` is as a user types it, without the API server's defaults.
    fn with_source(spec: &str) -> Rendering {
        render(&merge("{}"), &[yaml(&format!("{{kind: Service, metadata: {{name: a}}, spec: {spec}}}"))]).unwrap()
    }

    #[test]
    fn a_source_without_defaults_gives_no_error_or_note() {
        let rendering = with_source("{selector: {app: a}, ports: [{port: 80}]}");
        assert_eq!((rendering.errors, rendering.notes), (vec![], vec![]));
    }

    #[test]
    fn a_source_that_the_operator_would_reject_is_an_error() {
        let rendering = with_source("{ports: [{port: 80}]}");
        assert_eq!(rendering.errors, ["a has no selector; give it one, or take it off the list"]);
    }

    #[test]
    fn a_source_that_the_operator_would_keep_is_a_note() {
        let rendering = with_source("{clusterIP: None, selector: {app: a}, ports: [{port: 80}]}");
        assert_eq!(rendering.errors, [""; 0]);
        assert_eq!(rendering.notes, [status::protected("a", Reason::Headless)]);
    }

    #[test]
    fn a_source_that_is_not_in_the_file_is_a_note() {
        let rendering = render(&merge("{}"), &[]).unwrap();
        assert_eq!(rendering.errors, [""; 0]);
        assert_eq!(rendering.notes, ["Service a is not in this file, so it was not checked"]);
    }
}
