//! Reads the values of a step: its objects, patches, patterns and times.

use std::{path::Path, time::Duration};

use anyhow::{Context, ensure};
use quorate_common::manifest;
use serde::Deserialize;
use serde_json::Value;

const LONGEST_DURATION: Duration = Duration::from_secs(24 * 3600);

pub(super) fn objects(source: Value, patch: Option<Value>, directory: &Path) -> anyhow::Result<Vec<Value>> {
    let mut objects = match source {
        Value::String(file) => manifest::objects(&read(&directory.join(&file))?).context(file)?,
        Value::Array(objects) => objects,
        object => vec![object],
    };
    ensure!(!objects.is_empty(), "there is nothing to apply");
    // An example may bring a NetworkPolicy along, and no patch of the resource itself would fit that.
    let is_policy = |object: &Value| object["kind"] == "NetworkPolicy";
    let patches_policies = objects.iter().all(is_policy);
    for object in &mut objects {
        match patch.as_ref().filter(|_| patches_policies || !is_policy(object)) {
            Some(patch @ Value::Object(_)) => json_patch::merge(object, patch),
            Some(patch) => {
                json_patch::patch(object, &json_patch(patch)?).context("`with` does not fit the manifest")?
            }
            None => {}
        }
        let named =
            [&object["apiVersion"], &object["kind"], &object["metadata"]["name"]].iter().all(|it| it.is_string());
        ensure!(named, "`apply` takes a file's path, or objects that have apiVersion, kind and metadata.name");
    }
    Ok(objects)
}

pub(super) fn json_patch(patch: &Value) -> anyhow::Result<json_patch::Patch> {
    Deserialize::deserialize(patch).context("`with` is neither a merge patch (a map) nor a JSON patch (a list)")
}

pub(super) fn pattern(key: &str, pattern: Option<Value>) -> anyhow::Result<Option<Value>> {
    ensure!(
        pattern.as_ref().is_none_or(Value::is_object),
        "`{key}` takes part of an object, such as `{{spec: {{replicas: 3}}}}`"
    );
    Ok(pattern)
}

pub(crate) fn duration(key: &str, text: &str) -> anyhow::Result<Duration> {
    let duration = text.parse::<jiff::SignedDuration>().ok().and_then(|duration| Duration::try_from(duration).ok());
    let duration = duration.filter(|duration| *duration <= LONGEST_DURATION);
    duration.with_context(|| format!("`{key}: {text}` is not a time of up to 24h; write it like 30s, 10m or 1h"))
}

pub(crate) fn read(path: &Path) -> anyhow::Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("could not read {}", path.display()))?;
    manifest::text(&bytes).with_context(|| path.display().to_string())
}
