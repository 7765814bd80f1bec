//! How large and how deep a request may be. Whatever walks an object recurses, so these also guard the stack.

use http::StatusCode;
use json_patch::PatchOperation;
use serde::Deserialize;
use serde_json::Value;

use super::{ApiError, Object, Result, json::JsonExt};

pub(crate) const MAX_BODY_BYTES: usize = 3 * 1024 * 1024;

/// The largest request that etcd takes.
const MAX_STORED_BYTES: usize = 3 * 512 * 1024;

/// How many maps and lists may lie inside one another. With `managedFields` and a list around it, an object this deep
/// stays within the 128 levels that a Rust client can parse.
pub(crate) const MAX_DEPTH: usize = 100;

/// `managedFields` mirror the object from this far down, and a client that read an object must be able to send it back.
const MANAGED_FIELDS_OFFSET: usize = 5;

const MAX_PATCH_OPERATIONS: usize = 10_000;

fn too_large(why: String) -> ApiError {
    ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "RequestEntityTooLarge", format!("Request entity too large: {why}"))
}

pub(crate) fn body_too_large() -> ApiError {
    too_large(format!("limit is {MAX_BODY_BYTES}"))
}

pub(crate) fn too_deep() -> ApiError {
    ApiError::bad_request(format!("maps and lists may be nested at most {MAX_DEPTH} deep; flatten the object"))
}

/// Refuses an object that etcd would. Its `managedFields` do not count, since the API server drops them to make room.
pub(crate) fn check_stored_size(object: &Object) -> Result<()> {
    let is_too_large = object.text().len() > MAX_STORED_BYTES && object.body().to_string().len() > MAX_STORED_BYTES;
    if is_too_large { Err(ApiError::unclassified("etcdserver: request is too large")) } else { Ok(()) }
}

/// Whether `value` has at most `levels` of maps and lists.
fn fits(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(|item| fits(item, levels - 1)),
        Value::Object(fields) => levels > 0 && fields.values().all(|field| fits(field, levels - 1)),
        _ => true,
    }
}

pub(crate) fn check_depth(body: &Value) -> Result<()> {
    let fits_beside_managers = || {
        let mut rest = body.clone();
        rest.get_mut("metadata").and_then(|metadata| metadata.unset("managedFields"));
        fits(&rest, MAX_DEPTH) && fits(body, MAX_DEPTH + MANAGED_FIELDS_OFFSET)
    };
    if fits(body, MAX_DEPTH) || fits_beside_managers() { Ok(()) } else { Err(too_deep()) }
}

/// Refuses a JSON patch that would build more than a body may hold: each operation can add to the depth, and each
/// `copy` can double the size. Merging patches need no such check, since their result is no deeper than their inputs.
pub(crate) fn check_json_patch(live: &Value, patch: &Value) -> Result<()> {
    let operations = patch.items();
    if operations.len() > MAX_PATCH_OPERATIONS {
        let count = operations.len();
        return Err(too_large(format!(
            "The allowed maximum operations in a JSON patch is {MAX_PATCH_OPERATIONS}, got {count}"
        )));
    }
    // Only a rehearsal can tell what a `copy` or a `move` carries.
    let mut rehearsal = operations.iter().any(|operation| operation["from"].is_string()).then(|| live.clone());
    let mut copied = 0;
    for operation in operations.iter().filter(|operation| operation["op"] != "test") {
        let placed = match operation["op"].text() {
            "copy" | "move" => rehearsal.as_ref().and_then(|object| object.pointer(operation["from"].text())),
            _ => operation.get("value"),
        };
        if let Some(placed) = placed {
            let levels = MAX_DEPTH.checked_sub(operation["path"].text().matches('/').count());
            if !levels.is_some_and(|levels| fits(placed, levels)) {
                return Err(too_deep());
            }
            if operation["from"].is_string() {
                copied += placed.to_string().len();
            }
            if copied > MAX_BODY_BYTES {
                return Err(too_large(format!("a JSON patch may copy and move at most {MAX_BODY_BYTES} bytes")));
            }
        }
        if let Some(object) = &mut rehearsal
            && !PatchOperation::deserialize(operation).is_ok_and(|it| json_patch::patch(object, &[it]).is_ok())
        {
            // The patch itself will fail here, and say why.
            break;
        }
    }
    Ok(())
}

/// Runs a parser that needs more stack at the greatest depth than a test's or a runtime's thread has, at least in a debug
/// build. None if it panics.
pub(crate) fn with_large_stack<T: Send>(parse: impl FnOnce() -> T + Send) -> Option<T> {
    const STACK_BYTES: usize = 128 * 1024 * 1024;
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, parse).ok()?.join().ok()
    })
}
