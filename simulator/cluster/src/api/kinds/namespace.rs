//! Namespaces, which can be created but not deleted.

use k8s_openapi::api::core::v1::Namespace;
use serde_json::{Value, json};

use super::strings;
use crate::api::{ApiError, Kind, Object, Result, Store, json::JsonExt, kind::Rules, names::Syntax};

pub(super) fn kind() -> Kind {
    Kind {
        namespaced: false,
        short_names: strings(["ns"]),
        name_syntax: Syntax::Label,
        has_status: true,
        selectable: strings(["status.phase"]),
        ..Kind::typed::<Namespace>(NamespaceRules)
    }
}

struct NamespaceRules;

impl Rules for NamespaceRules {
    fn prepare(&self, namespace: &mut Value, _: Option<&Object>, _: &Store) -> Result<()> {
        let name = namespace["metadata"]["name"].clone();
        namespace.child("metadata").child("labels").set("kubernetes.io/metadata.name", name);
        namespace.set("spec", json!({ "finalizers": ["kubernetes"] }));
        namespace.child("status").set_default("phase", "Active");
        Ok(())
    }

    fn grace_period(&self, _: &Object, _: Option<i64>, _: &Store) -> Result<i64> {
        Err(ApiError::unsupported("deleting a Namespace"))
    }
}
