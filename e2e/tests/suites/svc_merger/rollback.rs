//! Giving the sources back when the cluster has moved on, against the real allocators and namespace controller.
//!
//! A namespace can be deleted although its merge holds snapshots. A source that was applied again is left alone. If a
//! source's node port or cluster IP is now in use, it gets a new one with a Warning, and nothing else changes.

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1::Event;
use quorate_e2e::{Namespace, eventually, in_namespace};
use serde_json::{Value, json};

use super::{
    apps::{self, definition, service},
    resource::{self, reports},
};

#[tokio::test]
async fn a_namespace_goes_although_its_merge_holds_snapshots() -> Result<()> {
    in_namespace("merge-namespace", async |namespace| {
        apps::start_small(namespace).await?;
        let merge = resource::start(namespace, json!({"services": ["blue", "green"]})).await?;
        reports(&merge, &[("blue", "Deleted", 1), ("green", "Deleted", 1)]).await?;
        let held = merge.get().await?;
        assert_eq!(held.metadata.finalizers.unwrap_or_default(), ["newproj.controller.proj/restore"]);
        assert_eq!(held.data["status"]["sources"][0]["snapshot"]["spec"]["selector"], json!({"app": "blue"}));

        // kubectl returns when the namespace is gone.
        namespace.kubectl(&["delete", "namespace", namespace.name(), "--timeout=2m"]).await.map(drop)
    })
    .await
}

#[tokio::test]
async fn a_rollback_spares_a_reapplied_source_and_replaces_only_taken_addresses() -> Result<()> {
    const SOURCES: [&str; 4] = ["intact", "ip-taken", "port-taken", "reapplied"];
    in_namespace("merge-rollback", async |namespace| {
        apps::start_small(namespace).await?;
        let mut before = Vec::new();
        for name in SOURCES {
            let ports = json!([{"name": "http", "port": 80, "targetPort": "http"}]);
            create(namespace, name, json!({"type": "NodePort", "selector": {"app": "blue"}, "ports": ports})).await?;
            before.push(definition(namespace, name).await?);
        }
        let [intact, mut ip_taken, mut port_taken, mut reapplied] = std::array::from_fn(|index| before[index].take());
        let merge = resource::start(namespace, json!({"services": SOURCES})).await?;
        reports(&merge, &SOURCES.map(|name| (name, "Deleted", 1))).await?;

        let (ip, port) = (ip_taken["spec"]["clusterIP"].clone(), port_taken["spec"]["ports"][0]["nodePort"].clone());
        let squatter = json!({"type": "NodePort", "clusterIP": ip, "ports": [{"port": 80, "nodePort": port}]});
        create(namespace, "squatter", squatter).await?;
        // It takes its old addresses, so a restore would be told "port allocated" and not "already exists".
        reapplied["spec"]["sessionAffinity"] = json!("ClientIP");
        create(namespace, "reapplied", reapplied["spec"].take()).await?;
        let theirs = [service(namespace, "reapplied").await?, service(namespace, "squatter").await?];
        reports(&merge, &SOURCES.map(|name| (name, if name == "reapplied" { "Recreated" } else { "Deleted" }, 1)))
            .await?;

        resource::delete(merge).await?;
        assert_eq!([service(namespace, "reapplied").await?, service(namespace, "squatter").await?], theirs);
        assert_eq!(definition(namespace, "intact").await?, intact);

        let restored = definition(namespace, "port-taken").await?;
        let new_port = &restored["spec"]["ports"][0]["nodePort"];
        assert!(new_port.is_u64() && *new_port != port, "the node port is {new_port}");
        port_taken["spec"]["ports"][0]["nodePort"] = new_port.clone();
        assert_eq!(restored, port_taken);

        let restored = definition(namespace, "ip-taken").await?;
        let new_ip = &restored["spec"]["clusterIP"];
        assert!(new_ip.is_string() && *new_ip != ip, "the cluster IP is {new_ip}");
        ip_taken["spec"]["clusterIP"] = new_ip.clone();
        ip_taken["spec"]["clusterIPs"] = json!([new_ip]);
        assert_eq!(restored, ip_taken);

        let lost = [("ip-taken", ip.as_str().unwrap_or_default().to_owned()), ("port-taken", port.to_string())];
        eventually("one Warning for each address that changed", async || {
            let mut events = namespace.list::<Event>().await?;
            events
                .retain(|it| it.type_.as_deref() == Some("Warning") && it.reason.as_deref() == Some("AddressChanged"));
            let messages: Vec<_> = events.into_iter().filter_map(|event| event.message).collect();
            let told = |(name, old): &(&str, String)| messages.iter().any(|it| it.contains(name) && it.contains(old));
            ensure!(messages.len() == lost.len() && lost.iter().all(told), "there are {messages:?}");
            Ok(())
        })
        .await
    })
    .await
}

async fn create(namespace: &Namespace, name: &str, spec: Value) -> Result<()> {
    namespace.apply(&json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})).await
}
