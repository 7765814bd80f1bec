//! The `render` command.

use std::{io::Read, path::Path};

use anyhow::{Context, bail};
use kube::{Resource, api::ObjectMeta};
use serde_json::{Value, json};

use super::Operator;
use crate::{Invalid, Stored, child::Desired, invalid::decode, manifest, schema};

/// Stands in for the UID that the API server would assign.
const NO_UID: &str = "00000000-0000-0000-0000-000000000000";

/// The children of every resource of the operator's kind in `path`, as YAML.
pub(super) fn file<O: Operator>(path: &Path, settings: &O::Settings) -> anyhow::Result<String> {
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

    let kind = O::Resource::kind(&());
    let resources: Vec<_> = objects.iter().filter(|object| object["kind"] == *kind).collect();
    if resources.is_empty() {
        bail!("{shown} holds no {kind}");
    }
    let (mut output, mut mistakes) = (String::new(), String::new());
    for resource in resources {
        let name = resource["metadata"]["name"].as_str().unwrap_or("(unnamed)");
        match children::<O>(resource, &objects, settings) {
            Ok(children) => {
                for child in children {
                    output += &format!("---\n{}", manifest::to_yaml(child.body())?);
                }
            }
            Err(invalid) => mistakes.extend(invalid.iter().map(|invalid| format!("\n  {kind} {name}: {invalid}"))),
        }
    }
    if !mistakes.is_empty() {
        bail!("{shown} is invalid:{mistakes}");
    }
    Ok(output)
}

fn children<O: Operator>(object: &Value, file: &[Value], settings: &O::Settings) -> Result<Vec<Desired>, Vec<Invalid>> {
    let api_version = O::Resource::api_version(&());
    if object["apiVersion"] != *api_version {
        return Err(vec![Invalid::new("apiVersion", format!("must be {api_version}"))]);
    }
    let crd = O::crd();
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
    let resource: Stored<O::Resource> =
        decode("", &json!({"metadata": metadata, "spec": without_nulls(&object["spec"])})).map_err(|it| vec![it])?;
    let namespace = |object: &Value| object["metadata"]["namespace"].as_str().unwrap_or("default").to_owned();
    let neighbours: Vec<_> = file.iter().filter(|other| namespace(other) == namespace(object)).cloned().collect();
    O::render(&resource, &neighbours, settings)
}

/// The API server treats a field that is null, such as a bare `roles:`, as absent.
fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.clone(), without_nulls(value)))
            .collect(),
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        scalar => scalar.clone(),
    }
}
