//! ReplicaSets.

use k8s_openapi::api::apps::v1::ReplicaSet;
use serde_json::Value;

use super::workload;
use crate::api::{Kind, Object, Result, Store, json::JsonExt, kind::Rules, problems::Problems};

pub(super) fn kind() -> Kind {
    workload::kind("rs", Kind::typed::<ReplicaSet>(ReplicaSetRules))
}

struct ReplicaSetRules;

impl Rules for ReplicaSetRules {
    fn default(&self, set: &mut Value) {
        set.child("spec").set_default("replicas", 1);
        workload::default_template(set.child("spec"));
    }

    fn prepare(&self, set: &mut Value, _: Option<&Object>, _: &Store) -> Result<()> {
        set.child("status").set_default("replicas", 0);
        Ok(())
    }

    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        let set = new.typed::<ReplicaSet>();
        let Some(spec) = set.as_ref().and_then(|set| set.spec.as_ref()) else { return };
        let Some(template) = &spec.template else { return };
        workload::validate(new, old, &spec.selector, template, problems);
    }
}
