//! Requests that the API server must refuse, and for the right reason.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use crate::Namespace;

/// Fails unless `outcome` is an error that says `reason`.
pub fn refused<T>(outcome: Result<T>, reason: &str) -> Result<()> {
    let Err(error) = outcome else { bail!("it was accepted, and not refused with '{reason}'") };
    ensure!(error.to_string().contains(reason), "it was refused without '{reason}': {error}");
    Ok(())
}

/// Applies a variant of `manifest` for each case, and reports all that are not refused as they should be.
///
/// A case is the key of the spec to replace, its new value, and what the refusal must say.
pub async fn refuses_each(namespace: &Namespace, manifest: &Value, cases: &[(&str, Value, &str)]) -> Result<()> {
    let mut wrong = Vec::new();
    for (index, (key, value, reason)) in cases.iter().enumerate() {
        let mut manifest = manifest.clone();
        manifest["metadata"]["name"] = json!(format!("case-{index}"));
        manifest["spec"][key] = value.clone();
        if let Err(error) = refused(namespace.apply(&manifest).await, reason) {
            wrong.push(format!("{key}: {value}: {error}"));
        }
    }
    ensure!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}
