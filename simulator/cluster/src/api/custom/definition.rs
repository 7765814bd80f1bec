//! CustomResourceDefinitions, and the kinds that they define.

use std::sync::Arc;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::core::{ApiResource, GroupVersionKind};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Schema, cel::CelRules};
use crate::api::{
    ApiError, Kind, Object, Record, Result, Store,
    json::JsonExt,
    kind::{self, Format, Rules},
    problems::Problems,
    scale::ScalePaths,
};

const SCHEMA_PATH: &str = "spec.validation.openAPIV3Schema";

pub(crate) fn definition_kind() -> Kind {
    Kind {
        namespaced: false,
        short_names: vec!["crd".to_owned(), "crds".to_owned()],
        has_status: true,
        has_generation: true,
        requires_version: true,
        // The typed form would rewrite the schema, whose field names are the user's.
        ..Kind::new(ApiResource::erase::<CustomResourceDefinition>(&()), Format::Verbatim, DefinitionRules)
    }
}

fn served_versions(spec: &Value) -> impl Iterator<Item = &Value> {
    spec["versions"].items().iter().filter(|version| version["served"] == true)
}

/// The stored CRD of a custom kind, for what only a few requests need of it.
pub(crate) struct Definition(Object);

impl Definition {
    pub(crate) fn names(&self) -> &Value {
        &self.0.body()["spec"]["names"]
    }

    /// The one version that it serves.
    pub(crate) fn version(&self) -> &Value {
        served_versions(&self.0.body()["spec"]).next().unwrap_or(&Value::Null)
    }
}

impl Store {
    /// `None` for a built-in kind.
    pub(crate) fn definition(&self, kind: &Kind) -> Option<Definition> {
        let definitions = self.kinds().of::<CustomResourceDefinition>().ok()?;
        self.get(&definitions, "", &kind.id).cloned().map(Definition)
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
        let spec = &definition["spec"];
        let [version] = served_versions(spec).collect::<Vec<_>>()[..] else {
            return Err(ApiError::unsupported(
                "a CRD that does not serve exactly one version; set `served: false` on the others",
            ));
        };
        let since = &definition["metadata"]["creationTimestamp"];
        let condition =
            |kind, reason| json!({ "type": kind, "status": "True", "reason": reason, "lastTransitionTime": since });
        let status = json!({
            "acceptedNames": spec["names"],
            "storedVersions": [version["name"]],
            "conditions": [condition("NamesAccepted", "NoConflicts"), condition("Established", "InitialNamesAccepted")],
        });
        definition.set("status", status);
        Ok(())
    }

    fn validate(&self, new: &Object, old: Option<&Object>, store: &Store, problems: &mut Problems) {
        let spec = &new.body()["spec"];
        let group = spec["group"].text();
        if new.name() != kind::id(group, spec["names"]["plural"].text()) {
            problems.invalid("metadata.name", new.name(), r#"must be spec.names.plural+"."+spec.group"#);
        }
        if !group.contains('.') {
            problems.invalid("spec.group", group, "should be a domain with at least one dot");
        }
        if store.kinds().get(new.name()).is_some_and(|kind| !kind.is_custom()) {
            problems.invalid("metadata.name", new.name(), "is the name of a built-in resource");
        }
        if spec["names"]["kind"].text().is_empty() {
            problems.required("spec.names.kind", "");
        }
        problems.one_of("spec.scope", spec["scope"].text(), &["Cluster", "Namespaced"]);
        if let Some(old) = old.map(|old| &old.body()["spec"]) {
            problems.immutable("spec.scope", &spec["scope"], &old["scope"]);
            problems.immutable("spec.names.kind", &spec["names"]["kind"], &old["names"]["kind"]);
        }
        for version in served_versions(spec) {
            validate_schema(&version["schema"]["openAPIV3Schema"], problems);
            if let Some(scale) = ScalePaths::declared(version) {
                scale.validate(problems);
            }
        }
    }

    fn grace_period(&self, definition: &Object, _: Option<i64>, store: &Store) -> Result<i64> {
        match store.kinds().get(definition.name()).and_then(|kind| store.list(kind, "").next()) {
            Some(object) => Err(ApiError::unsupported(format_args!(
                "deleting a CRD that has objects, such as {}; delete them first",
                object.key()
            ))),
            None => Ok(0),
        }
    }

    fn stored(&self, record: &Record, store: &mut Store) {
        match record.after().and_then(|definition| defined_kind(&definition.body()["spec"])) {
            Some(kind) => store.kinds_mut().add(kind),
            None => store.kinds_mut().remove(record.object.name()),
        }
    }
}

fn validate_schema(source: &Value, problems: &mut Problems) {
    match Schema::deserialize(source) {
        Ok(schema) => schema.check_structure(SCHEMA_PATH, problems),
        Err(_) if source.is_null() => problems.required(SCHEMA_PATH, "schemas are required"),
        Err(error) => problems.invalid(SCHEMA_PATH, "object", error),
    }
    CelRules::compile(source).check_syntax(SCHEMA_PATH, problems);
}

fn defined_kind(spec: &Value) -> Option<Kind> {
    let (names, version) = (&spec["names"], served_versions(spec).next()?);
    let source = &version["schema"]["openAPIV3Schema"];
    let schema = Arc::new(Schema::deserialize(source).ok()?);
    let gvk = GroupVersionKind::gvk(spec["group"].text(), version["name"].text(), names["kind"].text());
    let resource = ApiResource::from_gvk_with_plural(&gvk, names["plural"].text());
    let rules =
        ObjectRules { schema: schema.clone(), cel: CelRules::compile(source), scale: ScalePaths::declared(version) };
    let selectable =
        version["selectableFields"].items().iter().map(|field| field["jsonPath"].text().trim_start_matches('.'));
    Some(Kind {
        namespaced: spec["scope"] == "Namespaced",
        short_names: names["shortNames"]
            .items()
            .iter()
            .chain([&names["singular"]])
            .map(|name| name.text().to_owned())
            .collect(),
        has_status: version["subresources"]["status"].is_object(),
        has_generation: true,
        requires_version: true,
        selectable: selectable.map(str::to_owned).collect(),
        shape: schema.shape().with_metadata(),
        ..Kind::new(resource, Format::Custom(schema), rules)
    })
}

/// The rules for the objects of one CRD.
struct ObjectRules {
    schema: Arc<Schema>,
    cel: CelRules,
    scale: Option<ScalePaths>,
}

impl Rules for ObjectRules {
    fn default(&self, object: &mut Value) {
        self.schema.fill_defaults(object);
    }

    /// A creation drops the status. A real server then fills in its default as it reads the object back.
    fn prepare(&self, object: &mut Value, old: Option<&Object>, _: &Store) -> Result<()> {
        if old.is_none() {
            self.schema.fill_defaults(object);
        }
        Ok(())
    }

    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        let (new, old) = (new.body(), old.map(Object::body));
        self.schema.check("", new, old, problems);
        if let Some(scale) = self.scale.as_ref().filter(|_| problems.is_empty()) {
            scale.validate_object(new, problems);
        }
        self.cel.check(&self.schema, new, old, problems);
    }
}
