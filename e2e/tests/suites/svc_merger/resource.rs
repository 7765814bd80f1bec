//! The example merge, and waiting for a merge to take effect.

use anyhow::{Result, ensure};
use quorate_e2e::{Custom, Namespace, eventually};
use serde_json::{Value, json};

/// The name of the example merge, and of its merged Service.
pub(crate) const WEB: &str = "web";

/// What the operator reads or writes, for `Namespace::versions`.
pub(crate) const KINDS: &str = "svcmergerobjs,services,endpointslices,deployments";

/// The very file that users copy, with the keys of `spec` replaced.
pub(crate) fn example(spec: Value) -> Result<Value> {
    let mut manifest: Value =
        serde_saphyr::from_str(include_str!("../../../../operators/svc-merger/examples/merge.yaml"))?;
    for (key, value) in spec.as_object().into_iter().flatten() {
        manifest["spec"][key] = value.clone();
    }
    Ok(manifest)
}

/// Applies the example and waits until it has taken effect.
pub(crate) async fn start(namespace: &Namespace, spec: Value) -> Result<Custom<'_>> {
    let merge = Custom::apply(namespace, &example(spec)?).await?;
    settled(&merge).await?;
    Ok(merge)
}

pub(crate) async fn settled(merge: &Custom<'_>) -> Result<()> {
    merge.condition("Merged").await?;
    merge.condition("Ready").await.map(drop)
}

/// Waits until status lists exactly these sources, each as its name, state and number of ready endpoints.
pub(crate) async fn reports(merge: &Custom<'_>, expected: &[(&str, &str, u32)]) -> Result<()> {
    eventually(&format!("the sources to be {expected:?}"), async || {
        let status = merge.status().await?;
        let sources = status["sources"].as_array().into_iter().flatten();
        let found = json!(sources.map(|it| [&it["name"], &it["state"], &it["readyEndpoints"]]).collect::<Vec<_>>());
        ensure!(found == json!(expected), "they are {found}");
        Ok(())
    })
    .await
}

/// Deletes the merge, and returns when the operator has let it go.
pub(crate) async fn delete(merge: Custom<'_>) -> Result<()> {
    merge.namespace.kubectl(&["delete", "svcmergerobj", &merge.name]).await.map(drop)
}
