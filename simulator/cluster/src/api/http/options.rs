//! Validation of the options of a write, which come in its query or, for a deletion, also in its body.

use serde_json::Value;

use super::request::{Operation, Request};
use crate::api::{Result, json::JsonExt, problems::Problems};

pub(super) fn validate(request: &Request, is_apply: bool) -> Result<()> {
    let mut problems = Problems::default();
    let kind = match request.operation {
        Operation::Get | Operation::List | Operation::Watch => return Ok(()),
        Operation::Create => "CreateOptions",
        Operation::Update => "UpdateOptions",
        Operation::Patch => "PatchOptions",
        Operation::Delete | Operation::DeleteCollection => "DeleteOptions",
    };
    if is_apply && request.option("fieldManager").is_empty() {
        problems.required("fieldManager", "is required for apply patch");
    }
    if request.operation == Operation::Patch && !is_apply && !request.option("force").is_empty() {
        problems.forbidden("force", "may not be specified for non-apply patch");
    }
    if !request.option("dryRun").is_empty() {
        problems.one_of("dryRun", request.option("dryRun"), &["All"]);
    }
    problems.into_options_result(kind)
}

pub(super) fn validate_deletion(options: &Value) -> Result<()> {
    let mut problems = Problems::default();
    if let Some(policy) = options["propagationPolicy"].as_str() {
        problems.one_of("propagationPolicy", policy, &["Foreground", "Background", "Orphan"]);
    }
    for stage in options["dryRun"].items() {
        problems.one_of("dryRun", stage.text(), &["All"]);
    }
    problems.into_options_result("DeleteOptions")
}
