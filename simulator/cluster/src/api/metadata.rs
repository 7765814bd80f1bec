//! Validation of the metadata that every object has.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::{
    Kind, Object,
    delete::{FOREGROUND_FINALIZER, ORPHAN_FINALIZER},
    names::Syntax,
    problems::Problems,
};

const MAX_ANNOTATION_BYTES: usize = 256 * 1024;
/// The API groups in which a finalizer needs a domain.
const STRICT_GROUPS: [&str; 5] = ["", "apps", "batch", "discovery.k8s.io", "rbac.authorization.k8s.io"];

pub(crate) fn validate(kind: &Kind, new: &Object, old: Option<&Object>, problems: &mut Problems) {
    match (old, new.name()) {
        (Some(old), _) => validate_update(new, old, problems),
        (None, "") => problems.required("metadata.name", "name or generateName is required"),
        (None, name) => kind.name_syntax.check("metadata.name", name, problems),
    }
    validate_labels_and_annotations("metadata", new.meta(), problems);
    validate_finalizers(kind, new.finalizers(), problems);
    for owner in new.owners() {
        let fields =
            [("apiVersion", &owner.api_version), ("kind", &owner.kind), ("name", &owner.name), ("uid", &owner.uid)];
        for (field, _) in fields.into_iter().filter(|(_, value)| value.is_empty()) {
            problems.invalid(format_args!("metadata.ownerReferences.{field}"), "", "must not be empty");
        }
    }
    if new.owners().iter().filter(|owner| owner.controller == Some(true)).count() > 1 {
        problems.invalid(
            "metadata.ownerReferences",
            new.owners(),
            "Only one reference can have Controller set to true",
        );
    }
}

fn validate_finalizers(kind: &Kind, finalizers: &[String], problems: &mut Problems) {
    for (index, finalizer) in finalizers.iter().enumerate() {
        Syntax::QualifiedName.check("metadata.finalizers", finalizer, problems);
        let is_known = matches!(finalizer.as_str(), "kubernetes" | ORPHAN_FINALIZER | FOREGROUND_FINALIZER);
        if !is_known && !finalizer.contains('/') && STRICT_GROUPS.contains(&kind.resource.group.as_str()) {
            let detail = "name is neither a standard finalizer name nor is it fully qualified";
            problems.invalid(format_args!("metadata.finalizers[{index}]"), finalizer, detail);
        }
    }
    if [ORPHAN_FINALIZER, FOREGROUND_FINALIZER].iter().all(|policy| finalizers.iter().any(|it| it == policy)) {
        let detail = format_args!("finalizer {ORPHAN_FINALIZER} and {FOREGROUND_FINALIZER} cannot be both set");
        problems.invalid("metadata.finalizers", finalizers, detail);
    }
}

fn validate_update(new: &Object, old: &Object, problems: &mut Problems) {
    let added: Vec<_> = new.finalizers().iter().filter(|finalizer| !old.finalizers().contains(finalizer)).collect();
    if old.is_terminating() && !added.is_empty() {
        let detail =
            format!("no new finalizers can be added if the object is being deleted, found new finalizers {added:?}");
        problems.forbidden("metadata.finalizers", detail);
    }
}

pub(crate) fn validate_labels_and_annotations(path: &str, meta: &ObjectMeta, problems: &mut Problems) {
    validate_labels(&format!("{path}.labels"), meta.labels.as_ref(), problems);
    let annotations = || meta.annotations.iter().flatten();
    for (key, _) in annotations() {
        Syntax::QualifiedName.check(format_args!("{path}.annotations"), &key.to_lowercase(), problems);
    }
    if annotations().map(|(key, value)| key.len() + value.len()).sum::<usize>() > MAX_ANNOTATION_BYTES {
        problems.too_long(format_args!("{path}.annotations"), MAX_ANNOTATION_BYTES);
    }
}

pub(crate) fn validate_labels(path: &str, labels: Option<&BTreeMap<String, String>>, problems: &mut Problems) {
    for (key, value) in labels.into_iter().flatten() {
        Syntax::QualifiedName.check(path, key, problems);
        Syntax::LabelValue.check(path, value, problems);
    }
}
