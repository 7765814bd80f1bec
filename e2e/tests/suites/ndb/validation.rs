//! The real API server refuses bad manifests and bad edits with a message that names the cause, and takes good ones.
//!
//! It refuses bad counts, names, `config` and `myCnf`, and edits of fields that are immutable or may only rise.
//! `ndbPodSpec.resources` can be edited, and so can the metadata when `redundancyLevel` is 1. A quota keeps the pods
//! from starting.

use anyhow::{Context, Result, ensure};
use quorate_e2e::{Namespace, eventually, in_namespace, refused};
use serde_json::{Value, json};

use super::database::example;

/// What to merge into the spec, and what the refusal must say.
type Case = (Value, &'static str);

#[tokio::test]
async fn apply_refuses_a_bad_manifest_and_names_the_cause() -> Result<()> {
    let my_cnf = |text: &str| json!({"mysqlNode": {"myCnf": text}});
    let mut cases = vec![
        (json!({"dataNode": null}), "spec.dataNode: Required"),
        (json!({"dataNode": {"nodeCount": 3}}), "multiple of redundancyLevel"),
        (json!({"dataNode": {"nodeCount": 144}}), "144 node ids"),
        (json!({"freeAPISlots": 105}), "at most 108"),
        (json!({"mysqlNode": {"maxNodeCount": 27, "connectionPoolSize": 4}}), "at most 108"),
        (json!({"mysqlNode": {"maxNodeCount": 1}}), "maxNodeCount must be at least nodeCount"),
        (my_cnf("[client]\nuser=x\n"), "one section"),
        (my_cnf("[mysqld]\nmax_connections=9\n[client]\nuser=x\n"), "one section"),
        (my_cnf("[mysqld]\nmax_connections=9\n[mysqld]\n"), "one section"),
        (my_cnf("max_connections=9\n[mysqld]\n"), "one section"),
    ];
    for section in ["managementNode", "dataNode"] {
        let config = |key: &str, value: &str| json!({section: {"config": {key: value}}});
        let reserved = "NoOfReplicas NodeId HostName ServerPort ExecuteOnComputer NodeGroup PortNumber DataDir \
                        EncryptedFileSystem nOdEiD";
        cases.extend(reserved.split(' ').map(|key| (config(key, "1"), "the operator sets")));
        cases.push((config("Data Memory", "1"), "letters, digits or underscores"));
        cases.push((config("DataMemory", "20M\n[api]"), "line break"));
    }
    without_pods("ndb-refused", async |namespace| {
        refuses(namespace, &example()?, &cases).await?;
        for name in ["a".repeat(46).as_str(), "1db", "my.db"] {
            let outcome = namespace.apply(&named(name, &json!({}))?).await;
            refused(outcome, "metadata.name must be at most 45").with_context(|| format!("the name {name}"))?;
        }
        Ok(())
    })
    .await
}

#[tokio::test]
async fn apply_takes_a_manifest_at_the_limits() -> Result<()> {
    let cases = [
        json!({"dataNode": {"nodeCount": 142}}),
        json!({"freeAPISlots": 104}),
        json!({"mysqlNode": null}),
        json!({"mysqlNode": {"myCnf": "# No header\nskip-name-resolve\n"}}),
        json!({"mysqlNode": {"myCnf": "# A comment first\n[mysqld]\nskip-name-resolve\n"}}),
    ];
    without_pods("ndb-limits", async |namespace| {
        for spec in cases {
            let manifest = named(&"a".repeat(45), &spec)?;
            namespace.apply_with(&["--dry-run=server"], &manifest).await.with_context(|| spec.to_string())?;
        }
        Ok(())
    })
    .await
}

#[tokio::test]
async fn apply_refuses_a_bad_edit_and_takes_one_of_resources() -> Result<()> {
    let claim = |size: &str| json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
    let in_class = json!({"storageClassName": "other", "resources": {"requests": {"storage": "1Gi"}}});
    let pooled = [
        (json!({"redundancyLevel": 4}), "redundancyLevel cannot be changed"),
        (json!({"dataNode": {"nodeCount": 2}}), "nodeCount cannot be lowered"),
        (json!({"mysqlNode": {"connectionPoolSize": 1}}), "connectionPoolSize cannot be lowered"),
        (json!({"mysqlNode": null}), "connectionPoolSize cannot be lowered"),
        (json!({"dataNode": {"pvcSpec": in_class}}), "dataNode.pvcSpec cannot be"),
        (json!({"dataNode": {"pvcSpec": null}}), "dataNode.pvcSpec cannot be"),
        (json!({"mysqlNode": {"pvcSpec": in_class}}), "mysqlNode.pvcSpec cannot be"),
    ];
    let claimed = [
        (json!({"mysqlNode": {"pvcSpec": in_class}}), "mysqlNode.pvcSpec cannot be"),
        (json!({"mysqlNode": null}), "mysqlNode.pvcSpec cannot be"),
    ];
    without_pods("ndb-edits", async |namespace| {
        let manifest = named("claimed", &json!({"mysqlNode": {"pvcSpec": claim("1Gi")}}))?;
        namespace.apply(&manifest).await?;
        refuses(namespace, &manifest, &claimed).await?;
        namespace.apply(&named("claimed", &json!({"mysqlNode": {"pvcSpec": claim("2Gi")}}))?).await?;

        let manifest = named("pooled", &json!({"dataNode": {"nodeCount": 4}, "mysqlNode": {"connectionPoolSize": 2}}))?;
        namespace.apply(&manifest).await?;
        refuses(namespace, &manifest, &pooled).await?;

        // Added, changed and removed.
        for memory in [Some("1Gi"), Some("2Gi"), None] {
            let node = json!({"ndbPodSpec": memory.map(|it| json!({"resources": {"limits": {"memory": it}}}))});
            let edit = json!({"managementNode": node, "dataNode": node, "mysqlNode": node});
            namespace.apply(&edited(&manifest, &edit)).await.with_context(|| edit.to_string())?;
            let query = "-o=jsonpath={.spec.dataNode.ndbPodSpec.resources.limits.memory}";
            assert_eq!(namespace.kubectl(&["get", "ndb/pooled", query]).await?, memory.unwrap_or_default());
        }
        Ok(())
    })
    .await
}

#[tokio::test]
async fn with_one_copy_only_the_metadata_can_be_edited() -> Result<()> {
    let cases = [
        (json!({"dataNode": {"config": {"DataMemory": "64M"}}}), "when redundancyLevel is 1"),
        (json!({"mysqlNode": {"nodeCount": 3}}), "when redundancyLevel is 1"),
        (json!({"managementNode": null}), "when redundancyLevel is 1"),
    ];
    without_pods("ndb-single", async |namespace| {
        let mut manifest = named("single", &json!({"redundancyLevel": 1}))?;
        namespace.apply(&manifest).await?;
        refuses(namespace, &manifest, &cases).await?;

        manifest["metadata"]["labels"] = json!({"team": "orders"});
        manifest["metadata"]["annotations"] = json!({"example.com/note": "edited"});
        namespace.apply(&manifest).await?;
        assert_eq!(namespace.kubectl(&["get", "ndb/single", "-o=jsonpath={.metadata.labels.team}"]).await?, "orders");
        Ok(())
    })
    .await
}

/// A quota keeps the resources that are accepted from starting clusters.
async fn without_pods(prefix: &str, test: impl AsyncFnOnce(&Namespace) -> Result<()>) -> Result<()> {
    in_namespace(prefix, async |namespace| {
        namespace.kubectl(&["create", "quota", "no-pods", "--hard=pods=0"]).await?;
        eventually("the quota to take effect", async || {
            let limit = namespace.kubectl(&["get", "quota/no-pods", "-o=jsonpath={.status.hard.pods}"]).await?;
            ensure!(limit == "0", "its status has no limit");
            Ok(())
        })
        .await?;
        test(namespace).await
    })
    .await
}

/// Applies `manifest` with each case's edit, and reports all that are not refused as they should be.
async fn refuses(namespace: &Namespace, manifest: &Value, cases: &[Case]) -> Result<()> {
    let mut wrong = Vec::new();
    for (edit, reason) in cases {
        if let Err(error) = refused(namespace.apply(&edited(manifest, edit)).await, reason) {
            wrong.push(format!("{edit}: {error}"));
        }
    }
    ensure!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}

/// The example under another name, with an edit.
fn named(name: &str, edit: &Value) -> Result<Value> {
    let mut manifest = edited(&example()?, edit);
    manifest["metadata"]["name"] = json!(name);
    Ok(manifest)
}

fn edited(manifest: &Value, edit: &Value) -> Value {
    let mut manifest = manifest.clone();
    json_patch::merge(&mut manifest["spec"], edit);
    manifest
}
