//! CustomResourceDefinitions as objects: their defaults and status, and what storing or deleting one brings about.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::core::ApiResource;
use serde_json::{Value, json};

use super::{objects, validation};
use crate::{
    Actor,
    api::{
        ApiError, DeleteOptions, Kind, Object, Patch, Record, Result, Store, Write,
        json::JsonExt,
        kind::{Format, Rules},
        problems::Problems,
    },
};

/// It keeps a deleted CRD until its objects have gone.
const CLEANUP_FINALIZER: &str = "customresourcecleanup.apiextensions.k8s.io";
const MANAGER: &str = "kube-apiserver";

pub(crate) fn definition_kind() -> Kind {
    Kind {
        namespaced: false,
        short_names: vec!["crd".to_owned(), "crds".to_owned()],
        has_status: true,
        has_generation: true,
        requires_version: true,
        ..Kind::new(ApiResource::erase::<CustomResourceDefinition>(&()), Format::Definition, DefinitionRules)
    }
}

/// The stored CRD of one version of a custom kind, for what only a few requests need of it.
pub(crate) struct Definition {
    object: Object,
    version: usize,
}

impl Definition {
    pub(crate) fn names(&self) -> &Value {
        &self.object.body()["spec"]["names"]
    }

    pub(crate) fn version(&self) -> &Value {
        &self.object.body()["spec"]["versions"][self.version]
    }
}

impl Store {
    /// `None` for a built-in kind.
    pub(crate) fn definition(&self, kind: &Kind) -> Option<Definition> {
        let object = self.definition_named(&kind.id)?.clone();
        let version =
            object.body()["spec"]["versions"].items().iter().position(|it| it["name"] == kind.resource.version)?;
        Some(Definition { object, version })
    }

    pub(super) fn definition_named(&self, id: &str) -> Option<&Object> {
        self.get(self.kinds().of::<CustomResourceDefinition>().ok()?.as_ref(), "", id)
    }

    fn has_objects_of(&self, id: &str) -> bool {
        self.kinds().get(id).is_some_and(|kind| self.count(kind, "") > 0)
    }

    /// Deletes the objects of a CRD that is being deleted. Those that have finalizers stay for now.
    fn empty_definition(&mut self, id: &str) -> Result<()> {
        let Some(kind) = self.kinds().get(id).cloned() else { return Ok(()) };
        for key in Vec::from_iter(self.list(&kind, "").map(Object::key)) {
            let write = Write::new(kind.clone(), &key.namespace, Actor::Kubernetes, MANAGER);
            self.delete(&write, &key.name, &DeleteOptions::default())?;
        }
        Ok(())
    }

    /// Lets a deleted CRD go, if its last object has.
    pub(super) fn release_definition(&mut self, id: &str) -> Result<()> {
        let held = self.definition_named(id).filter(|it| it.is_terminating() && !self.has_objects_of(id));
        let Some(mut finalizers) = held.map(|definition| definition.finalizers().to_vec()) else { return Ok(()) };
        finalizers.retain(|finalizer| finalizer != CLEANUP_FINALIZER);
        let write = Write::new(self.kinds().of::<CustomResourceDefinition>()?, "", Actor::Kubernetes, MANAGER);
        self.patch(&write, id, &Patch::Merge(json!({ "metadata": { "finalizers": finalizers } }))).map(drop)
    }
}

struct DefinitionRules;

impl Rules for DefinitionRules {
    fn default(&self, definition: &mut Value) {
        let spec = definition.child("spec");
        spec.set_default("conversion", json!({ "strategy": "None" }));
        let names = spec.child("names");
        let kind = names["kind"].text().to_owned();
        names.set_default("singular", kind.to_lowercase());
        names.set_default("listKind", format!("{kind}List"));
    }

    fn prepare(&self, definition: &mut Value, _: Option<&Object>, _: &Store) -> Result<()> {
        let (spec, versions) = (&definition["spec"], definition["spec"]["versions"].items());
        if spec["conversion"]["strategy"] == "Webhook" && versions.iter().filter(|it| it["served"] == true).count() > 1
        {
            return Err(ApiError::unsupported("conversion webhooks; serve one version, or use the strategy None"));
        }
        let mut stored = definition["status"]["storedVersions"].items().to_vec();
        let current = versions.iter().find(|it| it["storage"] == true).map(|it| &it["name"]);
        stored.extend(current.filter(|name| !stored.contains(name)).cloned());
        let since = &definition["metadata"]["creationTimestamp"];
        let condition =
            |kind, reason| json!({ "type": kind, "status": "True", "reason": reason, "lastTransitionTime": since });
        let status = json!({
            "acceptedNames": spec["names"],
            "storedVersions": stored,
            "conditions": [condition("NamesAccepted", "NoConflicts"), condition("Established", "InitialNamesAccepted")],
        });
        definition.set("status", status);
        Ok(())
    }

    fn validate(&self, new: &Object, old: Option<&Object>, store: &Store, problems: &mut Problems) {
        validation::validate(new, old, store, problems);
    }

    fn deletion_finalizer(&self, definition: &Object, store: &Store) -> Option<&'static str> {
        store.has_objects_of(definition.name()).then_some(CLEANUP_FINALIZER)
    }

    fn stored(&self, record: &Record, store: &mut Store) {
        let id = record.object.name();
        let versions = record.after().map(|definition| objects::kinds(&definition.body()["spec"], record.revision));
        store.kinds_mut().define(id, versions.unwrap_or_default());
        let was_terminating = record.before.as_ref().is_some_and(Object::is_terminating);
        if record.object.is_terminating()
            && !was_terminating
            && let Err(error) = store.empty_definition(id)
        {
            tracing::error!(%error, "could not delete the objects of the CRD {id}");
        }
    }
}
