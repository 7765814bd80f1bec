//! How the time until resources have their first objects, and an operator's memory, grow with their number.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{ConfigMap, Secret, Service, ServiceAccount},
    policy::v1::PodDisruptionBudget,
};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, PostParams};
use quorate_e2e::{ControlPlane, Namespace, Operator, alone_in_namespace, eventually, memory};
use rstest::rstest;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::{Spread, met, rounds};
use crate::fleet::{example, forbid_pods};

const FEW: usize = 100;
const MANY: usize = 1000;
const TARGET_RATIO: f64 = 12.0;
const TARGET_MEBIBYTES: f64 = 80.0;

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
async fn ten_times_the_resources_take_ten_times_as_long(#[case] name: &'static str) -> Result<()> {
    let each = first_objects(name).await?;
    let (mut few, mut many) = (Vec::new(), Vec::new());
    // The baseline is cheap, and varies the most.
    for (count, rounds, results) in [(FEW, rounds()?.max(3), &mut few), (MANY, rounds()?, &mut many)] {
        for _ in 0..rounds {
            alone_in_namespace("bench-scale", async |namespace| {
                results.push(round(namespace, namespace.cluster().operator(name), count, &each).await?);
                namespace.vanish().await
            })
            .await?;
        }
    }

    let [few, time] = [&few, &many].map(|rounds| Spread::of(rounds.iter().map(|round| round.seconds)));
    let (few, time) = (few?, time?);
    let ratio = time.median / few.median;
    println!(
        "\n{name}, {} objects each: {FEW} in {few} s, {MANY} in {time} s, {ratio:.1} times",
        each.iter().sum::<usize>()
    );
    let [made, found, peak] = [0, 1, 2].map(|index| Spread::of(many.iter().map(|round| round.memory[index])));
    let (made, found, peak, manager) =
        (made?, found?, peak?, Spread::of(many.iter().map(|round| round.controller_manager))?);
    println!("MiB at {MANY}: {made}, after a restart {found}, peak {peak}; kube-controller-manager {manager}");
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
        create(namespace, &manifests).await?;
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

async fn round(namespace: &Namespace, operator: Operator<'_>, count: usize, each: &Counts) -> Result<Round> {
    let (manifests, before) = prepare(namespace, operator.name, count).await?;
    let leader = operator.replace_pods().await?;

    let began = Instant::now();
    create(namespace, &manifests).await?;
    let created = began.elapsed();
    let all_exist = async {
        for ((kind, before), each) in kinds().iter().zip(before).zip(each) {
            while count_of(namespace, kind).await? < before + each * count {
                sleep(Duration::from_millis(count as u64 / 2)).await;
            }
        }
        anyhow::Ok(())
    };
    timeout(Duration::from_mins(20), all_exist).await.context("some objects were never made")??;
    let seconds = began.elapsed().as_secs_f64();
    println!("{count} of {} took {seconds:.1} s, and were all created after {created:.1?}", operator.name);
    if count < MANY {
        return Ok(Round { seconds, memory: [0.0; 3], controller_manager: 0.0 });
    }

    sleep(Duration::from_secs(5)).await;
    let made = memory(&leader, "operator").await?;
    let manager = ControlPlane::of(namespace.cluster()).await?.controller_manager_memory().await?;
    let leader = operator.replace_pods().await?;
    eventually("the new leader to look at every resource", async || {
        let reconciles = operator.metrics_of(&leader).await?.sum("quorate_reconciles_total", &[])?;
        ensure!(reconciles >= u64::try_from(count)?, "it has done {reconciles}");
        Ok(())
    })
    .await?;
    let found = memory(&leader, "operator").await?;
    Ok(Round { seconds, memory: [made.now, found.now, made.peak.max(found.peak)], controller_manager: manager.now })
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
    create(namespace, &sources).await?;
    eventually("what Kubernetes puts in every namespace", async || {
        namespace.kubectl(&["get", "serviceaccount/default", "configmap/kube-root-ca.crt"]).await
    })
    .await?;
    Ok((manifests, counts(namespace).await?))
}

async fn create(namespace: &Namespace, manifests: &[Value]) -> Result<()> {
    let create = async |manifest: &Value| {
        let object: DynamicObject = serde_json::from_value(manifest.clone())?;
        let kind = GroupVersionKind::try_from(object.types.clone().context("the manifest has no kind")?)?;
        namespace.custom_api(&ApiResource::from_gvk(&kind)).create(&PostParams::default(), &object).await?;
        anyhow::Ok(())
    };
    stream::iter(manifests).map(create).buffer_unordered(4).try_collect().await
}

async fn counts(namespace: &Namespace) -> Result<Counts> {
    stream::iter(kinds()).then(async |kind| count_of(namespace, &kind).await).try_collect().await
}

/// The API server says how many a page leaves out, so this costs little however many there are.
async fn count_of(namespace: &Namespace, kind: &ApiResource) -> Result<usize> {
    let page = namespace.custom_api(kind).list_metadata(&ListParams::default().limit(1)).await?;
    Ok(page.items.len() + usize::try_from(page.metadata.remaining_item_count.unwrap_or(0))?)
}
