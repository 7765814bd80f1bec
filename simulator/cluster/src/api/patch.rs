//! The three patch formats that edit a live object. Server-side apply is in [`fields`](super::fields).

use http::StatusCode;
use json_patch::{AddOperation, PatchOperation, ReplaceOperation, TestOperation};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{ApiError, Kind, Result, fields::Shape, json::JsonExt};

pub(crate) enum Patch {
    Json(Value),
    Merge(Value),
    Strategic(Value),
}

impl Patch {
    /// Whether it may read or change `managedFields`. If it cannot, it is applied without them, which is much cheaper.
    pub(crate) fn may_touch_managers(&self) -> bool {
        match self {
            Self::Json(operations) => operations.items().iter().any(|operation| {
                let mut paths = [&operation["path"], &operation["from"]].into_iter().filter_map(Value::as_str);
                paths.any(|path| "/metadata".starts_with(path) || path.starts_with("/metadata/managedFields"))
            }),
            Self::Merge(patch) | Self::Strategic(patch) => patch["metadata"].get("managedFields").is_some(),
        }
    }

    pub(crate) fn apply_to(&self, live: &Value, kind: &Kind) -> Result<Value> {
        let mut object = live.clone();
        match self {
            Self::Json(operations) => json_patch(&mut object, operations)?,
            Self::Merge(patch) => json_patch::merge(&mut object, patch),
            Self::Strategic(_) if kind.is_custom() => {
                let accepted =
                    "application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml";
                return Err(ApiError::unsupported_media_type(accepted));
            }
            Self::Strategic(patch) => strategic(&mut object, patch, &kind.shape).map_err(ApiError::unclassified)?,
        }
        Ok(object)
    }
}

fn json_patch(object: &mut Value, operations: &Value) -> Result<()> {
    let operations = Vec::<PatchOperation>::deserialize(operations)
        .map_err(|error| ApiError::bad_request(format!("error decoding patch: {error}")))?;
    for operation in operations {
        // The real server lets an absent field pass a test for null, and kube's `finalizer` relies on it.
        if let PatchOperation::Test(TestOperation { path, value: Value::Null }) = &operation
            && object.pointer(path.as_str()).is_none()
        {
            continue;
        }
        // It also lets an absent field be replaced.
        let operation = match operation {
            PatchOperation::Replace(ReplaceOperation { path, value })
                if path.parent().and_then(|parent| object.pointer(parent.as_str())).is_some_and(Value::is_object) =>
            {
                PatchOperation::Add(AddOperation { path, value })
            }
            other => other,
        };
        json_patch::patch(object, &[operation]).map_err(|error| {
            let why = format!("{}: {}", error.path, error.kind);
            let message = format!("the server rejected our request due to an error in our request: {why}");
            ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, "Invalid", message)
        })?;
    }
    Ok(())
}

fn strategic(live: &mut Value, patch: &Value, shape: &Shape) -> Result<(), String> {
    match (patch, shape) {
        (Value::Object(fields), _) => strategic_fields(live, fields, shape)?,
        (Value::Array(items), Shape::Keyed { keys, item }) => {
            // Where apply has several keys, a strategic merge knows only the first: ports merge by number alone.
            let key = keys.first().map_or("", |key| key.field.as_str());
            *live = strategic_items(live.items(), items, key, item)?.into();
        }
        (Value::Array(items), Shape::Set) => {
            let kept = live.items().iter().filter(|value| !items.contains(value));
            *live = items.iter().chain(kept).cloned().collect();
        }
        _ => *live = patch.clone(),
    }
    Ok(())
}

fn strategic_fields(live: &mut Value, patch: &Map<String, Value>, shape: &Shape) -> Result<(), String> {
    match patch.get("$patch").map(JsonExt::text) {
        Some("delete") => {
            *live = Map::new().into();
            return Ok(());
        }
        None if live.is_object() => {}
        None | Some("replace") => *live = Map::new().into(),
        Some(other) => return Err(format!("unknown patch type: {other}")),
    }
    for (field, value) in patch.iter().filter(|(field, _)| !field.starts_with('$')) {
        let mut child = live.unset(field).unwrap_or_default();
        strategic(&mut child, value, shape.field(field))?;
        live.set(field, child);
    }
    for (directive, argument) in patch.iter().filter(|(field, _)| field.starts_with('$') && *field != "$patch") {
        follow_directive(live, directive, argument.items(), shape)?;
    }
    Ok(())
}

fn follow_directive(live: &mut Value, directive: &str, listed: &[Value], shape: &Shape) -> Result<(), String> {
    match directive.split_once('/') {
        Some(("$deleteFromPrimitiveList", field)) => {
            if let Some(Value::Array(items)) = live.get_mut(field) {
                items.retain(|item| !listed.contains(item));
            }
        }
        Some(("$setElementOrder", field)) => {
            let is_same = |entry: &Value, item: &Value| match shape.field(field) {
                Shape::Keyed { keys, .. } => keys.iter().take(1).all(|key| entry[&key.field] == item[&key.field]),
                _ => entry == item,
            };
            let place = |item: &Value| listed.iter().position(|entry| is_same(entry, item)).unwrap_or(usize::MAX);
            live.items_mut(field).sort_by_key(place);
        }
        None if directive == "$retainKeys" => {
            if let Value::Object(fields) = live {
                fields.retain(|field, _| listed.iter().any(|kept| kept == field));
            }
        }
        _ => return Err(format!("unknown directive: {directive}")),
    }
    Ok(())
}

fn strategic_items(live: &[Value], patch: &[Value], key: &str, shape: &Shape) -> Result<Vec<Value>, String> {
    let is_replace = |item: &Value| item["$patch"] == "replace" && item[key].is_null();
    let live = if patch.iter().any(is_replace) { &[] } else { live };
    let is_patched = |old: &Value| patch.iter().any(|item| item[key] == old[key]);
    let mut untouched = live.iter().enumerate().filter(|(_, old)| !is_patched(old)).peekable();
    let mut merged = Vec::new();
    for item in patch.iter().filter(|item| !is_replace(item) && item["$patch"] != "delete") {
        if item[key].is_null() {
            return Err(format!("map: {item} does not contain declared merge key: {key}"));
        }
        // An item that exists keeps its place among the untouched ones. A new one goes before them.
        let old = live.iter().enumerate().find(|(_, old)| old[key] == item[key]);
        while let Some((_, earlier)) = untouched.next_if(|(index, _)| old.is_some_and(|(place, _)| *index < place)) {
            merged.push(earlier.clone());
        }
        let mut value = old.map(|(_, old)| old.clone()).unwrap_or_default();
        strategic(&mut value, item, shape)?;
        merged.push(value);
    }
    merged.extend(untouched.map(|(_, old)| old.clone()));
    Ok(merged)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case::merges_by_key(json!({"env": [{"k": "b", "v": 3}]}), "env", json!([{"k": "a"}, {"k": "b", "v": 3}]))]
    #[case::new_items_go_first(json!({"env": [{"k": "c"}]}), "env", json!([{"k": "c"}, {"k": "a"}, {"k": "b"}]))]
    #[case::deletes_an_item(json!({"env": [{"k": "a", "$patch": "delete"}]}), "env", json!([{"k": "b"}]))]
    #[case::replaces_a_list(json!({"env": [{"k": "c"}, {"$patch": "replace"}]}), "env", json!([{"k": "c"}]))]
    #[case::orders(json!({"$setElementOrder/env": [{"k": "b"}, {"k": "a"}]}), "env", json!([{"k": "b"}, {"k": "a"}]))]
    #[case::unites_sets(json!({"tags": ["z"]}), "tags", json!(["z", "x", "y"]))]
    #[case::deletes_from_a_set(json!({"$deleteFromPrimitiveList/tags": ["x"]}), "tags", json!(["y"]))]
    #[case::replaces_other_lists(json!({"args": [2]}), "args", json!([2]))]
    #[case::null_deletes(json!({"map": {"p": null}}), "map", json!({"q": 2}))]
    #[case::replaces_a_map(json!({"map": {"$patch": "replace", "r": 3}}), "map", json!({"r": 3}))]
    #[case::retains_keys(json!({"map": {"$retainKeys": ["q", "r"], "r": 3}}), "map", json!({"q": 2, "r": 3}))]
    fn strategic_merge(#[case] patch: Value, #[case] field: &str, #[case] expected: Value) {
        let shape = Shape::fields([("env", Shape::keyed("k", Shape::Deduced)), ("tags", Shape::Set)]);
        let mut live =
            json!({"env": [{"k": "a"}, {"k": "b"}], "tags": ["x", "y"], "args": [1], "map": {"p": 1, "q": 2}});
        strategic(&mut live, &patch, &shape).unwrap();
        assert_eq!(live[field], expected);
    }
}
