//! Events, stored in the form of the core API.

use k8s_openapi::api::core::v1::Event;

use super::strings;
use crate::api::{Kind, Object, Store, json::JsonExt, kind::Rules, names::Syntax, problems::Problems};

pub(super) fn kind() -> Kind {
    let of_object = ["apiVersion", "fieldPath", "kind", "name", "namespace", "resourceVersion", "uid"];
    let mut selectable = strings(["reason", "reportingComponent", "type"]);
    selectable.extend(of_object.map(|field| format!("involvedObject.{field}")));
    Kind {
        short_names: strings(["ev"]),
        name_syntax: Syntax::PathSegment,
        selectable,
        ..Kind::typed::<Event>(EventRules)
    }
}

struct EventRules;

impl Rules for EventRules {
    fn validate(&self, new: &Object, _: Option<&Object>, _: &Store, problems: &mut Problems) {
        let event = new.body();
        let is_new_style = !event["eventTime"].is_null();
        let about = event["involvedObject"]["namespace"].text();
        let misplaced = match about {
            "" => !matches!(new.namespace(), "default" | "kube-system"),
            _ => !is_new_style && about != new.namespace(),
        };
        if misplaced {
            problems.invalid("involvedObject.namespace", about, "does not match event.namespace");
        }
        if !is_new_style {
            return;
        }
        for field in ["reportingComponent", "reportingInstance", "action", "reason"] {
            if event[field].is_null() {
                problems.required(field, "");
            }
        }
        for (field, limit) in [("reportingInstance", 128), ("action", 128), ("reason", 128), ("message", 1024)] {
            if event[field].text().len() > limit {
                problems.invalid(field, "", format_args!("can have at most {limit} characters"));
            }
        }
    }
}
