//! Turns the CRDs on standard input into their page of `docs/fields`. `make crds` runs it.

use std::{fmt::Write, io};

use anyhow::Context;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, JSONSchemaProps, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool,
};
use quorate_common::manifest;

fn main() -> anyhow::Result<()> {
    let crds = manifest::documents::<CustomResourceDefinition>(&io::read_to_string(io::stdin())?)?;
    let pages: Vec<_> = crds.into_iter().map(describe).collect::<anyhow::Result<_>>()?;
    anyhow::ensure!(!pages.is_empty(), "standard input holds no CRD");
    print!("{}", pages.join("\n"));
    Ok(())
}

fn describe(CustomResourceDefinition { spec: crd, .. }: CustomResourceDefinition) -> anyhow::Result<String> {
    let version = crd.versions.first().context("the CRD has no version")?;
    let root = version.schema.as_ref().and_then(|it| it.open_api_v3_schema.as_ref()).context("it has no schema")?;

    let mut page = format!("# Fields of {}\n\n", crd.names.kind);
    writeln!(page, "`apiVersion: {}/{}`. Generated from the CRD by `make crds`.", crd.group, version.name)?;
    writeln!(page, "Kubernetes' own types, such as a pod template, are not spelled out.")?;
    for (name, part) in root.properties.iter().flatten().filter(|(_, part)| is_ours(part)) {
        section(&mut page, name, part)?;
    }
    Ok(page)
}

/// A table of the fields of `object`, and then a section for each that has fields of its own.
fn section(page: &mut String, path: &str, object: &JSONSchemaProps) -> std::fmt::Result {
    writeln!(page, "\n## `{path}`\n\n| Field | Type | Default | Meaning |\n|---|---|---|---|")?;
    for (name, field) in object.properties.iter().flatten() {
        let is_required = object.required.iter().flatten().any(|required| required == name);
        let default = field.default.as_ref().filter(|it| !it.0.is_null()).map(|it| format!("`{}`", it.0));
        let default = default.unwrap_or_else(|| if is_required { "required" } else { "" }.to_owned());
        writeln!(page, "| `{name}` | {} | {default} | {} |", type_of(field), meaning(field))?;
    }
    for rule in rules(object) {
        writeln!(page, "\nRule: {rule}.")?;
    }
    for (name, field) in object.properties.iter().flatten() {
        let (suffix, inner) = element(field).unwrap_or(("", field));
        if is_ours(inner) {
            section(page, &format!("{path}.{name}{suffix}"), inner)?;
        }
    }
    Ok(())
}

/// The CRDs leave out the descriptions within Kubernetes' own types.
fn is_ours(object: &JSONSchemaProps) -> bool {
    object.properties.iter().flatten().any(|(_, field)| field.description.is_some())
}

/// What a list or a map holds, and how a path shows that.
fn element(field: &JSONSchemaProps) -> Option<(&'static str, &JSONSchemaProps)> {
    match (&field.items, &field.additional_properties) {
        (Some(JSONSchemaPropsOrArray::Schema(item)), _) => Some(("[]", item)),
        (_, Some(JSONSchemaPropsOrBool::Schema(value))) => Some((".*", value)),
        _ => None,
    }
}

fn type_of(field: &JSONSchemaProps) -> String {
    let choices: Vec<_> = field.enum_.iter().flatten().filter_map(|it| Some(format!("`{}`", it.0.as_str()?))).collect();
    let bounds = [
        field.minimum.map(|least| format!("at least {least}")),
        field.maximum.map(|most| format!("at most {most}")),
        field.max_length.map(|most| format!("at most {most} characters")),
        field.max_items.or(field.max_properties).map(|most| format!("at most {most} entries")),
    ];
    let bounds: Vec<_> = bounds.into_iter().flatten().collect();
    let bounds = if bounds.is_empty() { String::new() } else { format!(" ({})", bounds.join(", ")) };
    match (element(field), &field.type_) {
        _ if !choices.is_empty() => choices.join(", ").replace("``", "empty"),
        (Some(("[]", item)), _) => format!("list{bounds} of {}", type_of(item)),
        (Some((_, value)), _) => format!("map{bounds} of {}", type_of(value)),
        (None, Some(name)) => format!("{name}{bounds}"),
        (None, None) if field.x_kubernetes_int_or_string == Some(true) => format!("integer or string{bounds}"),
        (None, None) => "any".to_owned(),
    }
}

fn meaning(field: &JSONSchemaProps) -> String {
    // The rules of an object of ours are under its own table.
    let rules = rules(field).filter(|_| !is_ours(field)).map(|rule| format!("Rule: {rule}."));
    field.description.iter().map(|text| escape(text)).chain(rules).collect::<Vec<_>>().join(" ")
}

fn rules(field: &JSONSchemaProps) -> impl Iterator<Item = String> {
    field.x_kubernetes_validations.iter().flatten().filter_map(|rule| rule.message.as_deref()).map(escape)
}

/// One line, in which Markdown finds no table cell and no tag.
fn escape(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|");
    let parts = line.split('`').enumerate();
    let parts = parts.map(|(index, part)| if index % 2 == 0 { part.replace('<', "&lt;") } else { part.to_owned() });
    parts.collect::<Vec<_>>().join("`")
}
