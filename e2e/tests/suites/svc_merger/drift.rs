//! The merged Service against a real API server's defaults and allocations: edits by hand, and changes of type.
//!
//! A manual edit of the selector, a port or the type is reverted in place, and the EndpointSlice that a selector leaves
//! behind is reported. `spec.type` changes from NodePort to ClusterIP and back. A settled merge does not change.

use std::time::Duration;

use anyhow::{Result, ensure};
use quorate_e2e::{Namespace, eventually, in_namespace, served_by};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    apps::{self, rolled_out, service},
    resource::{self, KINDS, WEB, settled},
};

#[tokio::test]
async fn edits_by_hand_are_undone_in_place() -> Result<()> {
    in_namespace("merge-drift", async |namespace| {
        apps::start_small(namespace).await?;
        resource::start(namespace, json!({})).await?;
        namespace.kubectl(&["annotate", "service", WEB, "example.com/note=mine"]).await?;
        let before = service(namespace, WEB).await?;

        for (path, value) in [
            ("/spec/selector", json!({"app": "nobody"})),
            ("/spec/ports/0/port", json!(81)),
            ("/spec/type", json!("NodePort")),
        ] {
            let patch = json!([{"op": "add", "path": path, "value": value}]).to_string();
            let edited = namespace.kubectl(&["patch", "service", WEB, "--type=json", "-p", &patch, "-o=json"]).await?;
            assert_eq!(serde_json::from_str::<Value>(&edited)?.pointer(path), Some(&value));
            eventually(&format!("{path} to be repaired"), async || {
                let now = service(namespace, WEB).await?;
                ensure!(now["spec"] == before["spec"], "the spec is {}", now["spec"]);
                Ok(())
            })
            .await?;
        }
        let after = service(namespace, WEB).await?;
        assert_eq!(after["metadata"]["uid"], before["metadata"]["uid"]);
        assert_eq!(after["metadata"]["annotations"]["example.com/note"], "mine");
        assert_eq!(served_by(namespace, WEB).await?, rolled_out(namespace, &["blue"]).await?);
        Ok(())
    })
    .await
}

#[tokio::test]
async fn the_slice_that_a_stray_selector_leaves_is_reported() -> Result<()> {
    in_namespace("merge-stray", async |namespace| {
        apps::start_small(namespace).await?;
        let merge = resource::start(namespace, json!({})).await?;
        // Kubernetes has to see the selector before the operator removes it, so this may take several tries.
        eventually("the leftover slice to be reported", async || {
            namespace.kubectl(&["patch", "service", WEB, "-p", r#"{"spec": {"selector": {"app": "green"}}}"#]).await?;
            sleep(Duration::from_secs(2)).await;
            let conditions = merge.status().await?["conditions"].to_string();
            ensure!(conditions.contains("StaleSlice"), "the conditions are {conditions}");
            Ok(())
        })
        .await?;

        let theirs =
            "kubernetes.io/service-name=web,endpointslice.kubernetes.io/managed-by=endpointslice-controller.k8s.io";
        namespace.kubectl(&["delete", "endpointslices", "-l", theirs]).await?;
        settled(&merge).await?;
        assert_eq!(served_by(namespace, WEB).await?, rolled_out(namespace, &["blue"]).await?);
        Ok(())
    })
    .await
}

/// The server allocates node ports under one type and refuses them under the other.
#[tokio::test]
async fn the_type_can_change_both_ways_and_then_nothing_is_written() -> Result<()> {
    in_namespace("merge-type", async |namespace| {
        apps::start_small(namespace).await?;
        let merge = resource::start(namespace, json!({"type": "NodePort"})).await?;
        let first = service(namespace, WEB).await?;

        for (type_, has_node_port) in [("ClusterIP", false), ("NodePort", true)] {
            merge.patch_spec(json!({"type": type_})).await?;
            settled(&merge).await?;
            let now = service(namespace, WEB).await?;
            assert_eq!(now["spec"]["type"], type_);
            assert_eq!(now["spec"]["ports"][0]["nodePort"].is_u64(), has_node_port);
            assert_eq!(now["spec"]["clusterIP"], first["spec"]["clusterIP"]);
            assert_eq!(now["metadata"]["uid"], first["metadata"]["uid"]);
        }

        let allocated = node_port(namespace).await?;
        merge.patch_spec(json!({"ports": [{"name": "http", "port": 8000}]})).await?;
        settled(&merge).await?;
        assert_eq!(service(namespace, WEB).await?["spec"]["ports"][0]["port"], 8000);
        assert_eq!(node_port(namespace).await?, allocated);

        let versions = namespace.versions(KINDS).await?;
        // A change to its pods makes the operator look at the merge again.
        namespace.kubectl(&["label", "pods", "--all", "team=shop"]).await?;
        sleep(Duration::from_secs(5)).await;
        assert_eq!(namespace.versions(KINDS).await?, versions);
        Ok(())
    })
    .await
}

async fn node_port(namespace: &Namespace) -> Result<Value> {
    Ok(service(namespace, WEB).await?["spec"]["ports"][0]["nodePort"].take())
}
