//! The kinds that a CRD defines, one for each version.
//!
//! An object is stored in one version. Converting it only changes its `apiVersion`, and drops the fields that the other
//! version does not declare.

use std::{cmp::Reverse, sync::Arc};

use http::StatusCode;
use kube::core::{ApiResource, GroupVersionKind, Version};
use serde_json::Value;

use super::{Schema, cel, compiled::Compiled};
use crate::{
    Verb,
    api::{
        ApiError, Kind, Object, Record, Result, Store,
        json::JsonExt,
        kind::{self, Format, Rules},
        problems::Problems,
        scale::ScalePaths,
    },
};

/// The versions of a valid CRD that was stored at `revision`, with the preferred one first.
pub(super) fn kinds(spec: &Value, revision: u64) -> Vec<Arc<Kind>> {
    let mut versions: Vec<_> = spec["versions"].items().iter().collect();
    versions.sort_by_cached_key(|it| Reverse((it["served"] == true, Version::parse(it["name"].text()).priority())));
    versions.into_iter().map(|version| Arc::new(kind(spec, version, revision))).collect()
}

fn kind(spec: &Value, version: &Value, revision: u64) -> Kind {
    let (group, names) = (spec["group"].text(), &spec["names"]);
    let form = |version: &Value| Form {
        api_version: format!("{group}/{}", version["name"].text()),
        schema: Compiled::of(&version["schema"]["openAPIV3Schema"]).schema.clone(),
    };
    let gvk = GroupVersionKind::gvk(group, version["name"].text(), names["kind"].text());
    let resource = ApiResource::from_gvk_with_plural(&gvk, names["plural"].text());
    let storage =
        spec["versions"].items().iter().find(|other| other["storage"] == true && other["name"] != version["name"]);
    let rules = ObjectRules {
        id: kind::id(group, &resource.plural),
        own: form(version),
        storage: storage.map(form),
        defined_at: revision,
        scale: ScalePaths::declared(version),
    };
    let selectable =
        version["selectableFields"].items().iter().map(|field| field["jsonPath"].text().trim_start_matches('.'));
    let short_names = names["shortNames"].items().iter().chain([&names["singular"]]);
    Kind {
        namespaced: spec["scope"] == "Namespaced",
        short_names: short_names.map(|name| name.text().to_owned()).collect(),
        is_served: version["served"] == true,
        is_storage: rules.storage.is_none(),
        has_status: version["subresources"]["status"].is_object(),
        has_generation: true,
        requires_version: true,
        selectable: selectable.map(str::to_owned).collect(),
        shape: rules.own.schema.shape().with_metadata(),
        ..Kind::new(resource, Format::Custom(rules.own.schema.clone()), rules)
    }
}

/// What the objects of one version look like.
struct Form {
    api_version: String,
    schema: Arc<Schema>,
}

impl Form {
    fn convert(&self, body: &mut Value) {
        body.set("apiVersion", self.api_version.as_str());
        self.schema.prune_object(body);
    }
}

struct ObjectRules {
    id: String,
    own: Form,
    /// None if this is the version that is stored.
    storage: Option<Form>,
    /// The revision of the CRD. An object that was stored later has today's defaults.
    defined_at: u64,
    scale: Option<ScalePaths>,
}

impl Rules for ObjectRules {
    fn default(&self, object: &mut Value) {
        self.own.schema.fill_defaults(object);
    }

    fn prepare(&self, object: &mut Value, old: Option<&Object>, store: &Store) -> Result<()> {
        if old.is_none() && store.definition_named(&self.id).is_some_and(Object::is_terminating) {
            let message =
                format!("{} is forbidden: create not allowed while custom resource definition is terminating", self.id);
            return Err(ApiError::new(StatusCode::FORBIDDEN, "Forbidden", message));
        }
        // A creation drops the status. A real server then fills in its default as it reads the object back.
        if object["status"].is_null() {
            self.own.schema.fill_defaults(object);
        }
        Ok(())
    }

    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        let (schema, new, old) = (&self.own.schema, new.body(), old.map(Object::body));
        schema.check("", new, old, problems);
        if let Some(scale) = self.scale.as_ref().filter(|_| problems.is_empty()) {
            scale.validate_object(new, problems);
        }
        if schema.has_rules() && problems.blocks_rules() {
            let detail = "some validation rules were not checked because the object was invalid; correct the existing \
                          errors to complete validation";
            return problems.invalid("<nil>", Value::Null, detail);
        }
        cel::check_value(schema, "", new, old, problems);
    }

    fn as_stored(&self, object: Object) -> Object {
        let Some(storage) = &self.storage else { return object };
        let mut body = object.body().clone();
        storage.convert(&mut body);
        Object::new(body, object.managers().clone())
    }

    fn as_read(&self, stored: &Object) -> Object {
        let is_recent = stored.resource_version().parse::<u64>().is_ok_and(|revision| revision > self.defined_at);
        if is_recent && self.storage.is_none() {
            return stored.clone();
        }
        let mut body = stored.body().clone();
        self.storage.as_ref().unwrap_or(&self.own).schema.fill_defaults(&mut body);
        self.own.convert(&mut body);
        if body == *stored.body() { stored.clone() } else { Object::new(body, stored.managers().clone()) }
    }

    fn stored(&self, record: &Record, store: &mut Store) {
        if record.verb == Verb::Deleted
            && let Err(error) = store.release_definition(&self.id)
        {
            tracing::error!(%error, "could not finish the deletion of the CRD {}", self.id);
        }
    }
}
