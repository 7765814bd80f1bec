//! The kinds that an operator serves, and the `render` command.

use std::{io::Read, path::Path};

use anyhow::{Context, bail};
use itertools::Itertools;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::ObjectMeta;
use serde_json::{Value, json};

use crate::{
    CustomResource, FieldError, Stored,
    child::{Desired, Kind},
    field_error::decode,
    manifest, schema,
};

/// Stands in for the UID that the API server would assign.
const NO_UID: &str = "00000000-0000-0000-0000-000000000000";

type Rendered = Result<Vec<Desired>, Vec<FieldError>>;
type Render<K, S> = fn(&Stored<K>, &[Value], &S) -> Rendered;
type RenderJson<S> = Box<dyn Fn(&Value, &[Value], &S) -> Rendered>;

/// A kind of resource, as the commands `crd` and `render` see it. `S` is the operator's own flags.
pub struct ServedKind<S> {
    kind: Kind,
    pub(super) crd: fn() -> CustomResourceDefinition,
    render: RenderJson<S>,
}

impl<S: 'static> ServedKind<S> {
    /// Describes the kind `K`. `render` returns the objects that the operator would first create for a resource, or why
    /// it is invalid. It also gets the manifests of the resource's namespace that are in the same file.
    pub fn new<K: CustomResource>(crd: fn() -> CustomResourceDefinition, render: Render<K, S>) -> Self {
        let render = move |object: &Value, neighbours: &[Value], settings: &S| {
            render(&as_stored(&crd(), object)?, neighbours, settings)
        };
        Self { kind: Kind::of::<K>(), crd, render: Box::new(render) }
    }
}

/// Returns the children of every resource in `path` that is of one of these kinds, as YAML.
pub(super) fn file<S>(kinds: &[ServedKind<S>], path: &Path, settings: &S) -> anyhow::Result<String> {
    let shown = path.display();
    let mut bytes = Vec::new();
    let read = if path == "-" {
        std::io::stdin().read_to_end(&mut bytes)
    } else {
        std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes))
    };
    read.with_context(|| format!("could not read {shown}"))?;
    let objects =
        manifest::text(&bytes).and_then(|text| manifest::objects(&text)).with_context(|| shown.to_string())?;

    let kind_of = |object: &Value| kinds.iter().find(|served| object["kind"] == served.kind.to_string());
    let resources: Vec<_> = objects.iter().filter_map(|object| Some((kind_of(object)?, object))).collect();
    if resources.is_empty() {
        bail!("{shown} holds no {}", kinds.iter().map(|served| served.kind).join(" or "));
    }
    let namespace = |object: &Value| object["metadata"]["namespace"].as_str().unwrap_or("default").to_owned();
    let (mut output, mut errors) = (String::new(), String::new());
    for (ServedKind { kind, render, .. }, resource) in resources {
        let name = resource["metadata"]["name"].as_str().unwrap_or("(unnamed)");
        let neighbours: Vec<_> = objects.iter().filter(|it| namespace(it) == namespace(resource)).cloned().collect();
        match render(resource, &neighbours, settings) {
            Ok(children) => {
                for child in children {
                    output += &format!("---\n{}", manifest::to_yaml(child.body())?);
                }
            }
            Err(invalid) => errors.extend(invalid.iter().map(|invalid| format!("\n  {kind} {name}: {invalid}"))),
        }
    }
    if !errors.is_empty() {
        bail!("{shown} is invalid:{errors}");
    }
    Ok(output)
}

/// Checks a manifest against its CRD, and fills in what the API server would.
fn as_stored<K: CustomResource>(crd: &CustomResourceDefinition, object: &Value) -> Result<Stored<K>, Vec<FieldError>> {
    let api_version = K::api_version(&());
    if object["apiVersion"] != *api_version {
        return Err(vec![FieldError::new("apiVersion", format!("must be {api_version}"))]);
    }
    let schemas = crd.spec.versions.iter().filter_map(|version| version.schema.as_ref()?.open_api_v3_schema.as_ref());
    let specs = schemas.filter_map(|root| root.properties.as_ref()?.get("spec"));
    let unknown: Vec<_> = specs.flat_map(|spec| schema::unknown_fields(spec, &object["spec"], "spec")).collect();
    if !unknown.is_empty() {
        return Err(unknown);
    }

    let mut metadata: ObjectMeta = decode("metadata", &object["metadata"]).map_err(|invalid| vec![invalid])?;
    metadata.namespace.get_or_insert_with(|| "default".to_owned());
    metadata.uid.get_or_insert_with(|| NO_UID.to_owned());
    metadata.generation.get_or_insert(1);
    decode("", &json!({"metadata": metadata, "spec": without_nulls(&object["spec"])})).map_err(|it| vec![it])
}

/// Removes null fields, such as a bare `roles:`, because the API server treats them as absent.
fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let present = fields.iter().filter(|(_, value)| !value.is_null());
            present.map(|(key, value)| (key.clone(), without_nulls(value))).collect()
        }
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        scalar => scalar.clone(),
    }
}
