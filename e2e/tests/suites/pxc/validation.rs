//! Bad manifests are refused by the real API server, or else in the status, and the message names the field.
//!
//! A resource with an invalid spec can still be deleted.

use anyhow::{Result, ensure};
use k8s_openapi::api::apps::v1::StatefulSet;
use quorate_e2e::{Custom, eventually, in_namespace, refused, refuses_each};
use serde_json::{Value, json};

use super::database::example;

#[tokio::test]
async fn apply_refuses_a_bad_manifest_and_names_the_field() -> Result<()> {
    let manifest = example()?;
    let edited = |section: &'static str, edit: Value, field| {
        let mut value = manifest["spec"][section].clone();
        json_patch::merge(&mut value, &edit);
        (section, value, field)
    };
    let no_request = json!({"volumeSpec": {"persistentVolumeClaim": {"resources": null}}});
    // The key of the spec to replace, its new value, and the field that the refusal must name.
    let cases = [
        ("crVersion", json!("latest"), "spec.crVersion"),
        ("updateStrategy", json!("Random"), "spec.updateStrategy"),
        ("pxc", Value::Null, "section pxc"),
        edited("pxc", json!({"size": -1}), "pxc.size"),
        edited("pxc", json!({"image": null}), "spec.pxc:"),
        edited("pxc", json!({"volumeSpec": null}), "volumeSpec"),
        edited("pxc", no_request, "resources.requests.storage"),
        edited("haproxy", json!({"image": null}), "spec.haproxy:"),
        ("pmm", json!({"enabled": true}), "spec.pmm:"),
    ];
    in_namespace("pxc-refused", async |namespace| {
        refuses_each(namespace, &manifest, &cases).await?;
        let mut long_name = manifest.clone();
        long_name["metadata"]["name"] = json!("a".repeat(23));
        refused(namespace.apply(&long_name).await, "metadata.name must be at most 22")
    })
    .await
}

#[tokio::test]
async fn what_the_schema_cannot_see_is_reported_and_does_not_block_deletion() -> Result<()> {
    in_namespace("pxc-invalid", async |namespace| {
        let mut manifest = example()?;
        manifest["metadata"]["finalizers"] = json!(["delete-pxc-pods-in-order", "delete-pxc-pvc"]);
        // The template needs a memory limit.
        manifest["spec"]["pxc"]["resources"] = json!({});
        manifest["spec"]["pxc"]["configuration"] = json!("[mysqld]\nkey_buffer_size = {{ containerMemoryLimit }}\n");
        let pxc = Custom::apply(namespace, &manifest).await?;

        eventually("the error to be reported", async || {
            let status = pxc.status().await?;
            let names_the_field = status["message"].to_string().contains("pxc.configuration");
            ensure!(status["state"] == "error" && names_the_field, "the status is {status}");
            Ok(())
        })
        .await?;
        assert_eq!(namespace.list::<StatefulSet>().await?.len(), 0);
        namespace.kubectl(&["delete", "pxc", "db", "--timeout=60s"]).await.map(drop)
    })
    .await
}
