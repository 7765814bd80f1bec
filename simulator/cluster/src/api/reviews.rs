//! The kinds that ask a question and are never stored: who a user is, and what a user may do.

use serde_json::{Value, json};

use super::{ApiError, Kind, Result, Store, json::JsonExt, problems::Problems, rbac::Access, user::User};

/// Returns the review with its answer in the status. `namespace` is that of the request.
pub(super) fn answer(kind: &Kind, review: &Value, asker: &User, namespace: &str, store: &Store) -> Result<Value> {
    let mut review = kind.decode(review).map_err(|why| ApiError::undecodable(kind, why))?;
    let spec = &review["spec"];
    let status = match kind.resource.kind.as_str() {
        "SelfSubjectReview" => json!({ "userInfo": { "username": asker.name, "groups": asker.groups } }),
        "SelfSubjectRulesReview" => rules(asker, spec["namespace"].text(), store)?,
        "SelfSubjectAccessReview" => access(kind, spec, Some(asker), namespace, store)?,
        "SubjectAccessReview" | "LocalSubjectAccessReview" => access(kind, spec, None, namespace, store)?,
        "TokenReview" => json!({ "user": {}, "error": "the simulator issues no tokens, so it accepts none" }),
        _ => return Err(ApiError::unsupported(format_args!("the creation of {}", kind.id))),
    };
    review.set("apiVersion", kind.resource.api_version.as_str());
    review.set("kind", kind.resource.kind.as_str());
    review.set("status", status);
    Ok(review)
}

/// With no `user`, the question is about the one that `spec` names.
fn access(kind: &Kind, spec: &Value, user: Option<&User>, namespace: &str, store: &Store) -> Result<Value> {
    let (resource, path) = (&spec["resourceAttributes"], &spec["nonResourceAttributes"]);
    let groups = spec["groups"].items().iter().map(|group| group.text().to_owned()).collect();
    let named = User { name: spec["user"].text().to_owned(), groups };
    let mut problems = Problems::default();
    if resource.is_object() == path.is_object() {
        let detail = "exactly one of nonResourceAttributes or resourceAttributes must be specified";
        problems.invalid("spec.resourceAttributes", resource, detail);
    }
    if user.is_none() && named.name.is_empty() && named.groups.is_empty() {
        problems.invalid("spec.user", "", "at least one of user or group must be specified");
    }
    if kind.namespaced && resource["namespace"] != namespace {
        problems.invalid("spec.resourceAttributes.namespace", &resource["namespace"], "must match metadata.namespace");
    }
    problems.into_result(&kind.resource, "")?;

    let user = user.unwrap_or(&named);
    let [verb, group, plural, subresource, namespace, name] =
        ["verb", "group", "resource", "subresource", "namespace", "name"].map(|field| resource[field].text());
    let is_allowed = if resource.is_object() {
        user.authorize(&Access { verb, group, plural, subresource, namespace, name }, store).is_ok()
    } else {
        user.may_use_path(path["verb"].text(), path["path"].text(), store)
    };
    Ok(json!({ "allowed": is_allowed }))
}

fn rules(user: &User, namespace: &str, store: &Store) -> Result<Value> {
    if namespace.is_empty() {
        return Err(ApiError::bad_request("no namespace on request"));
    }
    let (mut of_resources, mut of_paths) = (Vec::new(), Vec::new());
    user.has_rule(namespace, store, |rule| {
        if rule.resources.is_some() { &mut of_resources } else { &mut of_paths }.push(json!(rule));
        false
    });
    Ok(json!({ "resourceRules": of_resources, "nonResourceRules": of_paths, "incomplete": false }))
}
