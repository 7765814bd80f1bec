//! How the memory and the requests of an operator at rest grow from 30 ready clusters to 300. It fails if a target is
//! missed.
//!
//! The operator runs inside `serve`, because only there can it reach the modelled databases. The memory therefore
//! includes the API server's objects, the pods and the models.

mod serve;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use kube::{
    Api,
    api::{ApiResource, DynamicObject, GroupVersionKind, ListParams},
};
use quorate_common::manifest;
use serde_json::Value;
use tokio::time::sleep;

use self::serve::Server;

const FEW: usize = 30;
const MANY: usize = 300;
const TARGET_RATIO: f64 = 10.0;
/// How many clusters start at a time. `serve` has one thread, and pods would miss their deadlines if all started at once.
const BATCH: usize = 10;
const PATIENCE: Duration = Duration::from_mins(10);
const SETTLING: Duration = Duration::from_secs(20);
/// Longer than the slowest periodic check of a settled resource.
const REST: Duration = Duration::from_secs(310);

struct Subject {
    operator: &'static str,
    example: &'static str,
    /// The condition that is true of a resource whose pods are all ready.
    condition: &'static str,
}

const SUBJECTS: [Subject; 3] = [
    Subject { operator: "rsm", example: include_str!("../../../operators/rsm/examples/etcd.yaml"), condition: "Ready" },
    Subject {
        operator: "pxc",
        example: include_str!("../../../operators/pxc/examples/cluster.yaml"),
        condition: "Ready",
    },
    Subject {
        operator: "ndb",
        example: include_str!("../../../operators/ndb/examples/cluster.yaml"),
        condition: "UpToDate",
    },
];

/// What was measured at rest.
struct Rest {
    /// By how many MiB the process has grown since it had no resource.
    growth: f64,
    reads_per_second: f64,
    writes: u64,
}

fn main() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut missed = Vec::new();
    for subject in &SUBJECTS {
        // Each size has a process of its own, so that both can rest during the same minutes.
        let (few, many) = runtime.block_on(async { tokio::try_join!(subject.rest(FEW), subject.rest(MANY)) })?;
        for (count, Rest { growth, reads_per_second, writes }) in [(FEW, &few), (MANY, &many)] {
            let operator = subject.operator;
            println!(
                "{operator}, {count} clusters: {growth:.1} MiB more, {reads_per_second:.2} reads a second, {writes} writes"
            );
        }
        let ratio = many.growth / few.growth;
        println!("  {ratio:.1} times the growth; targets {TARGET_RATIO} and no write");
        // Even at rest the watches are renewed, so the baseline is never zero.
        let reads = many.reads_per_second / few.reads_per_second;
        if ratio > TARGET_RATIO || reads > TARGET_RATIO || few.writes + many.writes > 0 {
            missed.push(subject.operator);
        }
    }
    ensure!(missed.is_empty(), "these missed a target: {}", missed.join(", "));
    Ok(())
}

impl Subject {
    async fn rest(&self, count: usize) -> Result<Rest> {
        let server = Server::start(&["--operators", self.operator]).await?;
        sleep(SETTLING).await;
        let idle = server.memory("VmRSS")?;
        self.create(&server, count).await?;
        sleep(SETTLING).await;
        let before = requests(&server).await?;
        sleep(REST).await;
        let after = requests(&server).await?;
        Ok(Rest {
            growth: server.memory("VmRSS")? - idle,
            reads_per_second: (after[0] - before[0]) as f64 / REST.as_secs_f64(),
            writes: after[1] - before[1],
        })
    }

    /// Creates each copy of the example in a namespace of its own, and waits until all are ready.
    async fn create(&self, server: &Server, count: usize) -> Result<()> {
        let example = manifest::objects(self.example)?.into_iter().next().context("the example is empty")?;
        let example: DynamicObject = serde_json::from_value(example)?;
        let kind = ApiResource::from_gvk(&GroupVersionKind::try_from(example.types.as_ref().context("no kind")?)?);
        let namespaces = Api::<k8s_openapi::api::core::v1::Namespace>::all(server.client.clone());
        for first in (0..count).step_by(BATCH) {
            let mut batch = Vec::new();
            for name in (first..count.min(first + BATCH)).map(|index| format!("team-{index}")) {
                let namespace = serde_json::from_value(serde_json::json!({"metadata": {"name": name}}))?;
                namespaces.create(&Default::default(), &namespace).await?;
                let api = Api::<DynamicObject>::namespaced_with(server.client.clone(), &name, &kind);
                api.create(&Default::default(), &example).await?;
                batch.push((name, api));
            }
            let began = Instant::now();
            for (name, api) in batch {
                while !api.list(&ListParams::default()).await?.iter().all(|it| self.is_ready(&it.data["status"])) {
                    ensure!(began.elapsed() < PATIENCE, "the cluster of {} in {name} is not ready", self.operator);
                    sleep(Duration::from_secs(1)).await;
                }
            }
        }
        Ok(())
    }

    fn is_ready(&self, status: &Value) -> bool {
        let mut conditions = status["conditions"].as_array().into_iter().flatten();
        conditions.any(|it| it["type"] == self.condition && it["status"] == "True")
    }
}

/// Returns how many reads and how many writes the operator has sent.
async fn requests(server: &Server) -> Result<[u64; 2]> {
    let page = server.client.request_text(axum::http::Request::get("/metrics").body(Vec::new())?).await?;
    let count = |type_: &str| {
        let series = format!("quorate_sim_operator_requests_total{{type=\"{type_}\"}} ");
        let value = page.lines().find_map(|line| line.strip_prefix(&series));
        anyhow::Ok(value.with_context(|| format!("the metrics lack {series}"))?.parse()?)
    };
    Ok([count("read")?, count("write")?])
}
