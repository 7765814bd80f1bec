//! Namespaces. A deleted one is held by the finalizer in its spec until it has been emptied.

use k8s_openapi::api::core::v1::Namespace;
use serde_json::{Value, json};

use super::strings;
use crate::{
    Actor, Verb,
    api::{ApiError, Kind, Object, Result, Store, json::JsonExt, kind::Rules, names::Syntax},
};

const PERMANENT: [&str; 3] = ["default", "kube-public", "kube-system"];

pub(super) fn kind() -> Kind {
    let mut typed = Kind::typed::<Namespace>(NamespaceRules);
    typed.verbs.retain(|verb| *verb != "deletecollection");
    Kind {
        namespaced: false,
        short_names: strings(["ns"]),
        name_syntax: Syntax::Label,
        has_status: true,
        selectable: strings(["status.phase"]),
        ..typed
    }
}

struct NamespaceRules;

impl Rules for NamespaceRules {
    fn prepare(&self, namespace: &mut Value, old: Option<&Object>, _: &Store) -> Result<()> {
        let name = namespace["metadata"]["name"].clone();
        namespace.child("metadata").child("labels").set("kubernetes.io/metadata.name", name);
        let spec = old.map_or_else(|| json!({ "finalizers": ["kubernetes"] }), |old| old.body()["spec"].clone());
        namespace.set("spec", spec);
        namespace.child("status").set_default("phase", "Active");
        Ok(())
    }

    fn grace_period(&self, namespace: &Object, _: Option<i64>, store: &Store) -> Result<i64> {
        if PERMANENT.contains(&namespace.name()) {
            let kind = store.kinds().of::<Namespace>()?;
            return Err(ApiError::forbidden(&kind, namespace.name(), "this namespace may not be deleted"));
        }
        Ok(0)
    }

    fn is_held(&self, namespace: &Object) -> bool {
        !namespace.body()["spec"]["finalizers"].items().is_empty()
    }

    fn mark_terminating(&self, namespace: &mut Value) {
        namespace.child("status").set("phase", "Terminating");
    }
}

impl Store {
    /// Drops the finalizer in a deleted namespace's spec, as the `finalize` subresource would.
    pub(crate) fn finalize_namespace(&mut self, name: &str) -> Result<()> {
        let kind = self.kinds().of::<Namespace>()?;
        let old = self.require(&kind, "", name)?;
        if old.is_terminating() && kind.rules.is_held(&old) {
            let mut body = old.body().clone();
            body.child("spec").unset("finalizers");
            let new = Object::new(body, old.managers().clone()).with_revision(self.revision() + 1);
            let verb = if new.finalizers().is_empty() { Verb::Deleted } else { Verb::Updated };
            self.commit(&kind, &Actor::Kubernetes, verb, new);
        }
        Ok(())
    }
}
