//! What the API server demands of a CRD outside its schemas.

use itertools::Itertools;
use serde_json::Value;

use super::{
    Schema,
    compiled::{Compiled, SCHEMA_PATH},
};
use crate::api::{Object, Store, json::JsonExt, kind, names::Syntax, problems::Problems, scale::ScalePaths};

const APPROVAL: &str = "api-approved.kubernetes.io";
const COLUMN_TYPES: [&str; 5] = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS: [&str; 8] = ["byte", "date", "date-time", "double", "float", "int32", "int64", "password"];
const MAX_SELECTABLE_FIELDS: usize = 8;
/// With a status subresource, these would make a write of the status depend on the rest.
const NOT_BESIDE_STATUS: [&str; 7] = ["allOf", "anyOf", "default", "maxProperties", "minProperties", "not", "oneOf"];

pub(super) fn validate(new: &Object, old: Option<&Object>, store: &Store, problems: &mut Problems) {
    let spec = &new.body()["spec"];
    validate_group(new, store, problems);
    validate_names(&spec["names"], problems);
    problems.one_of("spec.scope", spec["scope"].text(), &["Cluster", "Namespaced"]);
    if let Some(old) = old.map(|old| &old.body()["spec"]) {
        problems.immutable("spec.scope", &spec["scope"], &old["scope"]);
        problems.immutable("spec.names.kind", &spec["names"]["kind"], &old["names"]["kind"]);
    }
    if spec["preserveUnknownFields"] == true {
        let detail = "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in the schema instead";
        problems.invalid("spec.preserveUnknownFields", true, detail);
    }
    let (strategy, webhook) = (spec["conversion"]["strategy"].text(), &spec["conversion"]["webhook"]);
    problems.one_of("spec.conversion.strategy", strategy, &["None", "Webhook"]);
    if (strategy == "Webhook") != webhook.is_object() {
        problems.invalid("spec.conversion.webhook", webhook, "must be set if, and only if, the strategy is Webhook");
    }

    let versions = spec["versions"].items();
    let names: Vec<_> = versions.iter().map(|version| &version["name"]).collect();
    if !names.iter().all_unique() {
        problems.invalid("spec.versions", &names, "must contain unique version names");
    }
    if versions.iter().filter(|version| version["storage"] == true).count() != 1 {
        problems.invalid("spec.versions", &names, "must have exactly one version marked as storage version");
    }
    for (index, stored) in new.body()["status"]["storedVersions"].items().iter().enumerate() {
        if !names.contains(&stored) {
            problems.invalid(format_args!("status.storedVersions[{index}]"), stored, "must appear in spec.versions");
        }
    }
    for (index, version) in versions.iter().enumerate() {
        validate_version(&format!("spec.versions[{index}]"), version, problems);
    }
}

fn validate_group(definition: &Object, store: &Store, problems: &mut Problems) {
    let (name, spec) = (definition.name(), &definition.body()["spec"]);
    let group = spec["group"].text();
    if name != kind::id(group, spec["names"]["plural"].text()) {
        problems.invalid("metadata.name", name, r#"must be spec.names.plural+"."+spec.group"#);
    }
    if !group.contains('.') {
        problems.invalid("spec.group", group, "should be a domain with at least one dot");
    }
    if store.kinds().get(name).is_some_and(|kind| !kind.is_custom()) {
        problems.invalid("metadata.name", name, "is the name of a built-in resource");
    }
    let is_protected = [".k8s.io", ".kubernetes.io"].iter().any(|suffix| format!(".{group}").ends_with(suffix));
    let approval = definition.body()["metadata"]["annotations"][APPROVAL].text();
    if is_protected && !approval.starts_with("unapproved") && !approval.contains("://") {
        let detail = format!("protected groups must have approval annotation {APPROVAL:?}");
        problems.required(format_args!("metadata.annotations[{APPROVAL}]"), detail);
    }
}

fn validate_names(names: &Value, problems: &mut Problems) {
    let mut check =
        |field: &str, name: &str| Syntax::ServiceName.check(format_args!("spec.names.{field}"), name, problems);
    for field in ["plural", "singular"] {
        check(field, names[field].text());
    }
    for field in ["kind", "listKind"] {
        check(field, &names[field].text().to_lowercase());
    }
    for field in ["shortNames", "categories"] {
        names[field].items().iter().for_each(|name| check(field, name.text()));
    }
    if names["kind"] == names["listKind"] {
        problems.invalid("spec.names.listKind", &names["listKind"], "kind and listKind may not be the same");
    }
}

fn validate_version(path: &str, version: &Value, problems: &mut Problems) {
    Syntax::ServiceName.check(format_args!("{path}.name"), version["name"].text(), problems);
    if !version["deprecationWarning"].is_null() && version["deprecated"] != true {
        let warning = &version["deprecationWarning"];
        problems.invalid(format_args!("{path}.deprecationWarning"), warning, "can only be set for deprecated versions");
    }
    let source = &version["schema"]["openAPIV3Schema"];
    let compiled = Compiled::of(source);
    problems.include(&compiled.problems);
    if version["subresources"]["status"].is_object() {
        for keyword in NOT_BESIDE_STATUS.into_iter().filter(|keyword| !source[keyword].is_null()) {
            problems.invalid(SCHEMA_PATH, keyword, "is not allowed at the root if the status subresource is enabled");
        }
    }
    if let Some(scale) = ScalePaths::declared(version) {
        scale.validate(problems);
    }
    for (index, column) in version["additionalPrinterColumns"].items().iter().enumerate() {
        validate_column(&format!("{path}.additionalPrinterColumns[{index}]"), column, problems);
    }
    if compiled.problems.is_empty() {
        let path = format!("{path}.selectableFields");
        validate_selectable(&path, version["selectableFields"].items(), &compiled.schema, problems);
    }
}

fn validate_column(path: &str, column: &Value, problems: &mut Problems) {
    if column["name"].text().is_empty() {
        problems.required(format_args!("{path}.name"), "");
    }
    problems.one_of(format_args!("{path}.type"), column["type"].text(), &COLUMN_TYPES);
    if let Some(format) = column["format"].as_str().filter(|format| !format.is_empty()) {
        problems.one_of(format_args!("{path}.format"), format, &COLUMN_FORMATS);
    }
    if !column["jsonPath"].text().starts_with('.') {
        let detail = "must be a simple json path starting with .";
        problems.invalid(format_args!("{path}.jsonPath"), &column["jsonPath"], detail);
    }
}

fn validate_selectable(path: &str, fields: &[Value], schema: &Schema, problems: &mut Problems) {
    if fields.len() > MAX_SELECTABLE_FIELDS {
        problems.too_many(path, fields.len(), MAX_SELECTABLE_FIELDS);
    }
    for (index, field) in fields.iter().enumerate() {
        let (path, target) = (format!("{path}[{index}].jsonPath"), field["jsonPath"].text());
        let type_ = schema.at(target).and_then(|field| field.type_.as_deref());
        if !matches!(type_, Some("string" | "boolean" | "integer")) || target.starts_with(".metadata") {
            problems.invalid(&path, target, "must point to a string, boolean or integer outside metadata");
        }
        if fields[..index].contains(field) {
            problems.duplicate(path, target);
        }
    }
}
