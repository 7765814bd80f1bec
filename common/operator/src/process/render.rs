//! The kinds that an operator serves, and the `render` command.

use std::{collections::BTreeMap, io::Read, path::Path, sync::Arc};

use anyhow::{Context, bail, ensure};
use itertools::Itertools;
use k8s_openapi::{
    ByteString, api::core::v1::Secret, apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
};
use kube::api::ObjectMeta;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    CustomResource, FieldError, Stored,
    child::{Desired, Kind},
    field_error::decode,
    manifest, schema,
};

/// Stands in for the UID that the API server would assign.
const NO_UID: &str = "00000000-0000-0000-0000-000000000000";

/// What the operator would do with a new resource whose spec is valid.
#[derive(Default)]
pub struct Rendering {
    /// The objects that it would first create.
    pub children: Vec<Desired>,
    /// What would keep the resource from becoming ready.
    pub errors: Vec<String>,
    /// What the spec asks for and would not get.
    pub notes: Vec<String>,
}

type Rendered = Result<Rendering, Vec<FieldError>>;
type Render<K, S> = fn(&Stored<K>, &[Value], &S) -> Rendered;
type RenderJson<S> = Box<dyn Fn(&Value, &[Value], &S) -> Rendered>;

/// A kind of resource, as the commands `crd` and `render` see it. `S` is the operator's own flags.
pub struct ServedKind<S> {
    pub(super) kind: Kind,
    pub(super) crd: fn() -> CustomResourceDefinition,
    render: RenderJson<S>,
}

impl<S: 'static> ServedKind<S> {
    /// Describes the kind `K`. `render` returns what the operator would do with a new resource, or why the
    /// resource is invalid. It also gets the manifests of the resource's namespace that are in the same file.
    pub fn new<K: CustomResource>(crd: fn() -> CustomResourceDefinition, render: Render<K, S>) -> Self {
        let render = move |object: &Value, neighbours: &[Value], settings: &S| {
            render(&as_stored(&crd(), object)?, neighbours, settings)
        };
        Self { kind: Kind::of::<K>(), crd, render: Box::new(render) }
    }

    /// Describes a kind whose children depend on a running cluster, so that `render` can only check its fields.
    pub fn without_children<K: CustomResource>(crd: fn() -> CustomResourceDefinition) -> Self {
        Self::new::<K>(crd, |_, _, _| Ok(Rendering::default()))
    }
}

/// Prints the children of every resource in `path` that is of one of these kinds. Notes and errors go to standard
/// error, and any error fails the command.
pub(super) fn file<S>(kinds: &[ServedKind<S>], path: &Path, settings: &S) -> anyhow::Result<()> {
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

    // A kind in the wrong letter case is taken too, so that the error can name it.
    let kind_of = |object: &Value| {
        let written = object["kind"].as_str()?;
        kinds.iter().find(|served| written.eq_ignore_ascii_case(&served.kind.to_string()))
    };
    let resources: Vec<_> = objects.iter().filter_map(|object| Some((kind_of(object)?, object))).collect();
    if resources.is_empty() {
        bail!("{shown} holds no {}", kinds.iter().map(|served| served.kind).join(" or "));
    }
    let namespace = |object: &Value| object["metadata"]["namespace"].as_str().unwrap_or("default").to_owned();
    let (mut output, mut error_count) = (String::new(), 0);
    for (ServedKind { kind, render, .. }, resource) in resources {
        let name = resource["metadata"]["name"].as_str().unwrap_or("(unnamed)");
        let neighbours: Vec<_> = objects.iter().filter(|it| namespace(it) == namespace(resource)).cloned().collect();
        let Rendering { children, errors, notes } = render(resource, &neighbours, settings).unwrap_or_else(|invalid| {
            Rendering { errors: invalid.iter().map(ToString::to_string).collect(), ..Rendering::default() }
        });
        for child in children {
            output += &format!("---\n{}", manifest::to_yaml(child.body())?);
        }
        notes.iter().for_each(|note| eprintln!("note: {kind} {name}: {note}"));
        errors.iter().for_each(|error| eprintln!("error: {kind} {name}: {error}"));
        error_count += errors.len();
    }
    super::print(output)?;
    ensure!(error_count == 0, "{shown} has {error_count} error{}", if error_count == 1 { "" } else { "s" });
    Ok(())
}

/// Returns the objects of the kind `K` among a resource's neighbours, by name, as the API server would store them.
pub fn neighbours_of_kind<K: k8s_openapi::Resource + DeserializeOwned>(
    neighbours: &[Value],
) -> Result<BTreeMap<String, Arc<K>>, Vec<FieldError>> {
    let decode = |object: &Value| {
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        // serde's own message would quote the value, which may be a password.
        let remedy = "cannot be read; quote each value, and encode those under a Secret's data in base64";
        let decoded = with_string_data_encoded(without_nulls(object)).and_then(K::deserialize);
        let decoded = decoded.map_err(|_| vec![FieldError::new(format!("{} {name}", K::KIND), remedy)])?;
        Ok((name.to_owned(), Arc::new(decoded)))
    };
    neighbours.iter().filter(|object| object["kind"] == K::KIND).map(decode).collect()
}

/// Moves a Secret's `stringData` into its `data`, and returns any other object as it is.
fn with_string_data_encoded(object: Value) -> serde_json::Result<Value> {
    if object["kind"] != "Secret" {
        return Ok(object);
    }
    let mut secret: Secret = serde_json::from_value(object)?;
    let texts = secret.string_data.take().into_iter().flatten();
    secret.data.get_or_insert_default().extend(texts.map(|(key, text)| (key, ByteString(text.into()))));
    serde_json::to_value(secret)
}

/// Checks a manifest against its CRD, and fills in what the API server would.
fn as_stored<K: CustomResource>(crd: &CustomResourceDefinition, object: &Value) -> Result<Stored<K>, Vec<FieldError>> {
    for (field, expected) in [("apiVersion", K::api_version(&())), ("kind", K::kind(&()))] {
        if object[field] != *expected {
            return Err(vec![FieldError::new(field, format!("must be {expected}; write that, and keep the rest"))]);
        }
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
