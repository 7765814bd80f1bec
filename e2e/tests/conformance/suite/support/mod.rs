//! What the cases are written with. Objects are JSON, so that a case sees exactly what the server answers.

mod api;
mod manifests;
mod reply;
mod watch;
mod widgets;

use std::time::Duration;

pub(crate) use api::*;
pub(crate) use manifests::*;
pub(crate) use reply::*;
pub(crate) use rstest::rstest;
pub(crate) use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
pub(crate) use widgets::*;

/// Several times what the slowest wait takes on a busy two-core host.
const PATIENCE: Duration = Duration::from_secs(120);

/// Repeats `read` until what it gives is `wanted`.
pub(crate) async fn eventually<T: std::fmt::Debug>(read: impl AsyncFn() -> T, wanted: impl Fn(&T) -> bool) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let seen = read().await;
        if wanted(&seen) {
            return seen;
        }
        assert!(Instant::now() < deadline, "gave up waiting, and last saw {seen:?}");
        sleep(Duration::from_millis(250)).await;
    }
}

/// Gives the controllers time to do what they should not, and lets the seconds of a timestamp move on.
pub(crate) async fn linger() {
    sleep(Duration::from_secs(2)).await;
}

pub(crate) fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

pub(crate) fn uid(object: &Value) -> &str {
    object["metadata"]["uid"].as_str().unwrap()
}

pub(crate) fn version(object: &Value) -> &str {
    object["metadata"]["resourceVersion"].as_str().unwrap()
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn names(list: &Value) -> Vec<&str> {
    items(&list["items"]).iter().map(name).collect()
}

pub(crate) fn is_terminating(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

pub(crate) fn condition<'a>(object: &'a Value, type_: &str) -> &'a Value {
    items(&object["status"]["conditions"]).iter().find(|it| it["type"] == type_).unwrap_or(&Value::Null)
}

pub(crate) fn holds(object: &Value, type_: &str) -> bool {
    condition(object, type_)["status"] == "True"
}

/// The type, status and reason of each condition.
pub(crate) fn conditions(object: &Value) -> Value {
    items(&object["status"]["conditions"]).iter().map(|it| json!([it["type"], it["status"], it["reason"]])).collect()
}

/// `object` with a merge patch applied.
pub(crate) fn with(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

pub(crate) fn without(object: &Value, fields: &[&str]) -> Value {
    with(object.clone(), fields.iter().map(|field| (*field, Value::Null)).collect())
}

/// Whether every field of `part` has that value in `whole`. Null stands for an absent field.
pub(crate) fn includes(whole: &Value, part: &Value) -> bool {
    match part.as_object() {
        Some(fields) if !fields.is_empty() => fields.iter().all(|(field, part)| includes(&whole[field], part)),
        _ => whole == part,
    }
}

#[track_caller]
pub(crate) fn assert_includes(whole: &Value, part: Value) {
    assert!(includes(whole, &part), "expected {part}\nwithin {whole}");
}
