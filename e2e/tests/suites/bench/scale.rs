//! How long a thousand resources take to get their first objects, beside a client that only creates the same objects,
//! and how much memory the operator then has.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{ConfigMap, Secret, Service, ServiceAccount},
    policy::v1::PodDisruptionBudget,
};
use kube::{
    ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, PostParams},
};
use quorate_e2e::{ControlPlane, Namespace, Operator, alone_in_namespace, eventually, memory};
use rstest::rstest;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::{Spread, met, rounds};
use crate::fleet::{example, forbid_pods};

const RESOURCES: usize = 1000;
const TARGET_RATIO: f64 = 1.3;
const TARGET_MEBIBYTES: f64 = 50.0;
/// How many resources are created at a time.
const USERS: usize = 4;
/// How many objects the baseline creates at a time. An operator runs as many reconciles.
const CONCURRENCY: usize = 32;

/// How many objects there are of each of [`kinds`].
type Counts = Vec<usize>;

fn kinds() -> [ApiResource; 6] {
    [
        ApiResource::erase::<Service>(&()),
        ApiResource::erase::<StatefulSet>(&()),
        ApiResource::erase::<PodDisruptionBudget>(&()),
        ApiResource::erase::<ConfigMap>(&()),
        ApiResource::erase::<Secret>(&()),
        ApiResource::erase::<ServiceAccount>(&()),
    ]
}

struct Round {
    seconds: f64,
    /// Of the operator that made the objects, of one that started among them, and the most that either had.
    memory: [f64; 3],
    controller_manager: f64,
}

#[rstest]
#[case::rsm("rsm")]
#[case::svc_merger("svc-merger")]
#[case::pxc("pxc")]
#[case::ndb("ndb")]
#[tokio::test]
#[ignore = "run by make bench"]
async fn the_operator_adds_little_to_the_api_servers_time(#[case] name: &'static str) -> Result<()> {
    let each = first_objects(name).await?;
    let (mut by_operator, mut by_client) = (Vec::new(), Vec::new());
    for _ in 0..rounds()? {
        let mut objects = Vec::new();
        alone_in_namespace("bench-scale", async |namespace| {
            let (manifests, before) = prepare(namespace, name, RESOURCES).await?;
            let earlier = copies(namespace).await?;
            by_operator.push(round(namespace, namespace.cluster().operator(name), &manifests, before, &each).await?);
            objects = copies(namespace).await?;
            objects.retain(|object| !earlier.contains(object));
            namespace.vanish().await
        })
        .await?;
        alone_in_namespace("bench-scale", async |namespace| {
            let (manifests, _) = prepare(namespace, name, RESOURCES).await?;
            let measure = async {
                by_client.push(baseline(namespace, &manifests, objects).await?);
                namespace.vanish().await
            };
            namespace.cluster().operator(name).while_stopped(measure).await
        })
        .await?;
    }

    let (time, baseline) = (Spread::of(by_operator.iter().map(|round| round.seconds))?, Spread::of(by_client)?);
    let (ratio, objects) = (time.median / baseline.median, each.iter().sum::<usize>());
    println!(
        "\n{name}, {RESOURCES} with {objects} objects each: {time} s, a plain client {baseline} s, {ratio:.2} times"
    );
    let [made, found, peak] = [0, 1, 2].map(|index| Spread::of(by_operator.iter().map(|round| round.memory[index])));
    let (made, found, peak, manager) =
        (made?, found?, peak?, Spread::of(by_operator.iter().map(|round| round.controller_manager))?);
    println!("MiB: {made}, after a restart {found}, peak {peak}; kube-controller-manager {manager}");
    met([
        (ratio <= TARGET_RATIO, format!("at most {TARGET_RATIO} times as long")),
        (peak.median <= TARGET_MEBIBYTES, format!("at most {TARGET_MEBIBYTES} MiB")),
    ])
}

/// What one resource gets before any of its pods runs.
async fn first_objects(name: &'static str) -> Result<Counts> {
    let mut each = Counts::new();
    alone_in_namespace("bench-scale", async |namespace| {
        let (manifests, before) = prepare(namespace, name, 1).await?;
        create(namespace, &manifests, USERS).await?;
        each = eventually("the objects to stop coming", async || {
            let earlier = counts(namespace).await?;
            sleep(Duration::from_secs(4)).await;
            ensure!(earlier != before && counts(namespace).await? == earlier, "there were {earlier:?}");
            Ok(earlier.iter().zip(&before).map(|(now, before)| now - before).collect())
        })
        .await?;
        namespace.vanish().await
    })
    .await?;
    Ok(each)
}

async fn round(
    namespace: &Namespace,
    operator: Operator<'_>,
    manifests: &[Value],
    before: Counts,
    each: &Counts,
) -> Result<Round> {
    let leader = operator.replace_pods().await?;

    let began = Instant::now();
    create(namespace, manifests, USERS).await?;
    let all_exist = async {
        for ((kind, before), each) in kinds().iter().zip(before).zip(each) {
            while count_of(namespace, kind).await? < before + each * RESOURCES {
                sleep(Duration::from_millis(500)).await;
            }
        }
        anyhow::Ok(())
    };
    timeout(Duration::from_mins(20), all_exist).await.context("some objects were never made")??;
    let seconds = began.elapsed().as_secs_f64();

    sleep(Duration::from_secs(5)).await;
    let made = memory(&leader, "operator").await?;
    let manager = ControlPlane::of(namespace.cluster()).await?.controller_manager_memory().await?;
    let leader = operator.replace_pods().await?;
    eventually("the new leader to look at every resource", async || {
        let reconciles = operator.metrics_of(&leader).await?.sum("quorate_reconciles_total", &[])?;
        ensure!(reconciles >= u64::try_from(RESOURCES)?, "it has done {reconciles}");
        Ok(())
    })
    .await?;
    let found = memory(&leader, "operator").await?;
    Ok(Round { seconds, memory: [made.now, found.now, made.peak.max(found.peak)], controller_manager: manager.now })
}

/// Creates the resources and then `objects`, and returns the seconds that this took.
async fn baseline(namespace: &Namespace, manifests: &[Value], mut objects: Vec<Value>) -> Result<f64> {
    let began = Instant::now();
    let uids = create(namespace, manifests, USERS).await?;
    for owner in objects.iter_mut().filter_map(|it| it["metadata"]["ownerReferences"].as_array_mut()).flatten() {
        let uid = owner["name"].as_str().and_then(|name| uids.get(name));
        owner["uid"] = json!(uid.with_context(|| format!("{owner} is none of the resources"))?);
    }
    create(namespace, &objects, CONCURRENCY).await?;
    Ok(began.elapsed().as_secs_f64())
}

/// Returns the objects of [`kinds`] as manifests that can be created in another namespace.
async fn copies(namespace: &Namespace) -> Result<Vec<Value>> {
    let mut copies = Vec::new();
    for kind in kinds() {
        for DynamicObject { metadata, data: mut copy, .. } in
            namespace.custom_api(&kind).list(&ListParams::default()).await?
        {
            let metadata = json!({"name": metadata.name, "labels": metadata.labels, "annotations": metadata.annotations,
                "ownerReferences": metadata.owner_references});
            let fresh =
                json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata, "status": null});
            json_patch::merge(&mut copy, &fresh);
            if copy["spec"]["clusterIP"].as_str().is_some_and(|address| address != "None") {
                json_patch::merge(&mut copy["spec"], &json!({"clusterIP": null, "clusterIPs": null}));
            }
            copies.push(copy);
        }
    }
    Ok(copies)
}

/// Returns the resources to create, and what is there before them. Each merge gets a source of its own.
async fn prepare(namespace: &Namespace, operator: &str, count: usize) -> Result<(Vec<Value>, Counts)> {
    forbid_pods(namespace).await?;
    let mut manifests = (0..count).map(|index| example(operator, &format!("db{index}"))).collect::<Result<Vec<_>>>()?;
    let mut sources = Vec::new();
    for (index, merge) in manifests.iter_mut().enumerate().filter(|_| operator == "svc-merger") {
        let name = format!("source{index}");
        let spec = json!({"selector": {"app": name}, "ports": [{"name": "http", "port": 80}]});
        sources.push(json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}));
        merge["spec"]["services"] = json!([name]);
    }
    create(namespace, &sources, USERS).await?;
    eventually("what Kubernetes puts in every namespace", async || {
        namespace.kubectl(&["get", "serviceaccount/default", "configmap/kube-root-ca.crt"]).await
    })
    .await?;
    Ok((manifests, counts(namespace).await?))
}

/// Returns the UID of each object, by name.
async fn create(
    namespace: &Namespace,
    manifests: &[Value],
    at_a_time: usize,
) -> Result<BTreeMap<String, Option<String>>> {
    let create = async |manifest: &Value| {
        let object: DynamicObject = serde_json::from_value(manifest.clone())?;
        let kind = GroupVersionKind::try_from(object.types.clone().context("the manifest has no kind")?)?;
        let created =
            namespace.custom_api(&ApiResource::from_gvk(&kind)).create(&PostParams::default(), &object).await?;
        anyhow::Ok((created.name_any(), created.uid()))
    };
    stream::iter(manifests).map(create).buffer_unordered(at_a_time).try_collect().await
}

async fn counts(namespace: &Namespace) -> Result<Counts> {
    stream::iter(kinds()).then(async |kind| count_of(namespace, &kind).await).try_collect().await
}

/// The API server says how many a page leaves out, so this costs little however many there are.
async fn count_of(namespace: &Namespace, kind: &ApiResource) -> Result<usize> {
    let page = namespace.custom_api(kind).list_metadata(&ListParams::default().limit(1)).await?;
    Ok(page.items.len() + usize::try_from(page.metadata.remaining_item_count.unwrap_or(0))?)
}
