//! A move from blue to green under traffic: no request fails, and the sources come back as they were.
//!
//! Under each strategy, the test adds a source, does a rolling update of a source, deletes the operator's pod and
//! removes a source. The merged Service keeps its IP, and the new operator process writes nothing. Adding and removing
//! a source restarts no pod, or causes one rolling update each under `PodLabels`. Each source is restored with its
//! labels, annotations and whole spec.
//!
//! A client in the cluster calls the merged Service throughout, with a new connection for each request and no retry,
//! and no other test runs. A phase ends when the last 100 answers come from all the pods that should serve, and from no
//! other pod.

use std::time::Duration;

use anyhow::{Result, anyhow};
use k8s_openapi::api::{apps::v1::Deployment, discovery::v1::EndpointSlice};
use quorate_e2e::{Namespace, alone_in_namespace, eventually};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    apps::{self, definition, rolled_out, rollouts, service, service_names},
    client::Client,
    resource::{self, KINDS, WEB, reports},
};

const BOTH: [&str; 2] = ["blue", "green"];

#[tokio::test]
async fn no_request_fails_and_no_pod_restarts_by_default() -> Result<()> {
    alone_in_namespace("merge-slices", async |namespace| blue_to_green(namespace, json!({}), 0).await).await
}

#[tokio::test]
async fn no_request_fails_under_pod_labels() -> Result<()> {
    let spec = json!({"strategy": "PodLabels"});
    alone_in_namespace("merge-labels", async |namespace| blue_to_green(namespace, spec, 1).await).await
}

#[tokio::test]
async fn no_request_to_an_old_name_fails_while_it_is_aliased_and_given_back() -> Result<()> {
    alone_in_namespace("merge-aliases", async |namespace| {
        apps::start(namespace).await?;
        let sources = [service(namespace, "blue").await?, service(namespace, "green").await?];
        let mut blue = Client::calling(namespace, "blue-client", "blue").await?;
        let mut green = Client::calling(namespace, "green-client", "green").await?;

        let merge = resource::start(namespace, json!({"sources": "Alias", "services": BOTH})).await?;
        reports(&merge, &[("blue", "Aliased", 2), ("green", "Aliased", 2)]).await?;
        for client in [&mut blue, &mut green] {
            client.throughout("aliasing", rolled_out(namespace, &BOTH)).await?;
        }
        for replicas in ["0", "2"] {
            namespace.kubectl(&["scale", "deployment/blue", "--replicas", replicas]).await?;
            eventually("blue's pods", async || {
                let count = apps::pods(namespace, "blue").await?.len();
                if count.to_string() == replicas { Ok(()) } else { Err(anyhow!("there are {count}")) }
            })
            .await?;
            let serving = if replicas == "0" { &BOTH[1..] } else { &BOTH };
            for client in [&mut blue, &mut green] {
                client.throughout(&format!("scaling blue to {replicas}"), rolled_out(namespace, serving)).await?;
            }
        }
        resource::delete(merge).await?;
        blue.throughout("undoing", rolled_out(namespace, &["blue"])).await?;
        green.throughout("undoing", rolled_out(namespace, &["green"])).await?;
        assert_eq!([service(namespace, "blue").await?, service(namespace, "green").await?], sources);
        Ok(())
    })
    .await
}

/// `cost` is how many rollouts it takes a source to join the merge, and as many to leave it.
async fn blue_to_green(namespace: &Namespace, spec: Value, cost: u32) -> Result<()> {
    apps::start(namespace).await?;
    // With these, every part of a definition has something to lose.
    namespace.kubectl(&["label", "services", "--all", "team=shop"]).await?;
    namespace.kubectl(&["annotate", "services", "--all", "example.com/note=mine"]).await?;
    let sources = [definition(namespace, "blue").await?, definition(namespace, "green").await?];
    let first_containers = [containers(namespace, "blue").await?, containers(namespace, "green").await?];

    let merge = resource::start(namespace, spec).await?;
    let merged = service(namespace, WEB).await?;
    let mut client = Client::start(namespace).await?;

    let add = async {
        merge.patch_spec(json!({"services": BOTH})).await?;
        reports(&merge, &[("blue", "Deleted", 2), ("green", "Deleted", 2)]).await?;
        rolled_out(namespace, &BOTH).await
    };
    client.throughout("adding a source", add).await?;
    assert_eq!(service_names(namespace).await?, [WEB]);
    assert_eq!([rollouts(namespace, "blue").await?, rollouts(namespace, "green").await?], [cost, cost]);
    if cost == 0 {
        assert_eq!(containers(namespace, "green").await?, first_containers[1]);
    }

    let update = async {
        namespace.kubectl(&["set", "env", "deployment/green", "VERSION=2"]).await?;
        rolled_out(namespace, &BOTH).await
    };
    client.throughout("a rolling update", update).await?;
    assert_eq!(rollouts(namespace, "green").await?, cost + 1);
    let updated_containers = containers(namespace, "green").await?;

    // A new process has no memory of what it wrote, and looks at everything again.
    let versions = namespace.versions(KINDS).await?;
    let replace = async {
        namespace.cluster().operator("svc-merger").replace_pods().await?;
        sleep(Duration::from_secs(3)).await;
        rolled_out(namespace, &BOTH).await
    };
    client.throughout("deleting the operator's pod", replace).await?;
    assert_eq!(namespace.versions(KINDS).await?, versions, "a settled merge must cause no write");

    let remove = async {
        merge.patch_spec(json!({"services": ["green"]})).await?;
        reports(&merge, &[("green", "Deleted", 2)]).await?;
        rolled_out(namespace, &["blue"]).await?;
        rolled_out(namespace, &["green"]).await
    };
    client.throughout("removing a source", remove).await?;
    assert_eq!(service_names(namespace).await?, ["blue", WEB]);
    assert_eq!(containers(namespace, "green").await?, updated_containers);
    let now = service(namespace, WEB).await?;
    assert_eq!(now["metadata"]["uid"], merged["metadata"]["uid"]);
    assert_eq!(now["spec"]["clusterIP"], merged["spec"]["clusterIP"]);

    resource::delete(merge).await?;
    assert_eq!(service_names(namespace).await?, BOTH);
    for (app, before) in BOTH.into_iter().zip(&sources) {
        assert_eq!(&definition(namespace, app).await?, before);
        let deployment = serde_json::to_value(namespace.api::<Deployment>().get(app).await?)?;
        assert_eq!(deployment["spec"]["template"]["metadata"]["labels"], json!({"app": app}));
        let call = ["curl", "--silent", "--show-error", "--fail", "--max-time", "5", app];
        let answer = eventually(&format!("{app} to answer"), async || namespace.exec("client", &call).await).await?;
        assert!(answer.starts_with(app), "{app} led to {answer}");
    }
    eventually("the merged Service's slices to go", async || {
        let slices = namespace.list::<EndpointSlice>().await?;
        let mut names = slices.iter().filter_map(|slice| slice.metadata.name.as_deref());
        names.find(|name| name.starts_with(WEB)).map_or(Ok(()), |name| Err(anyhow!("{name} is left")))
    })
    .await?;

    assert_eq!(rollouts(namespace, "blue").await?, 2 * cost);
    if cost == 0 {
        assert_eq!(containers(namespace, "blue").await?, first_containers[0]);
        assert_eq!(containers(namespace, "green").await?, updated_containers);
    }
    Ok(())
}

/// The IDs of an application's running containers, which change if a pod is replaced or merely restarts.
async fn containers(namespace: &Namespace, app: &str) -> Result<Vec<String>> {
    let pods = apps::pods(namespace, app).await?;
    let statuses = pods.into_iter().filter_map(|pod| pod.status?.container_statuses).flatten();
    let ids: Vec<_> = statuses.filter_map(|status| status.container_id).collect();
    assert!(!ids.is_empty(), "{app} runs no container");
    Ok(ids)
}
