//! How soon a cluster answers, how much memory `serve` takes under many writes, and how many plans `explore` plays in a
//! second. It fails if a target is missed.

mod serve;

use std::{
    num::NonZero,
    ops::Range,
    path::Path,
    process::{Command, ExitCode},
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::{ConfigMap, Node};
use kube::{Api, api::Patch};
use quorate_simulator::Cluster;
use serde_json::json;

use self::serve::Server;

const STARTS: usize = 101;
const START_TARGET: Duration = Duration::from_millis(50);
/// Twenty on two cores.
const PLANS_PER_CORE_TARGET: f64 = 10.0;
const MEMORY_TARGET_MIB: f64 = 150.0;
/// How much more memory ten times the writes may take.
const GROWTH_TARGET: f64 = 1.5;

fn main() -> anyhow::Result<ExitCode> {
    let first = start()?;
    let mut starts = (1..STARTS).map(|_| start()).chain([Ok(first)]).collect::<anyhow::Result<Vec<_>>>()?;
    starts.sort_unstable();
    let (median, slowest) = (starts[STARTS / 2], starts[STARTS - 1]);
    println!("cluster start, {STARTS} times: median {median:.2?}, slowest {slowest:.2?}; target {START_TARGET:?}");

    let mut is_bounded = true;
    for (bytes, updates) in [(0, 100_000), (100_000, 2_000)] {
        let [tenth, all] = memory_of_serve(bytes, updates)?;
        println!(
            "serve, {updates} updates to an object with {bytes} bytes of data: {all:.0} MiB, {:.2} times as much as after a \
             tenth of them; targets {MEMORY_TARGET_MIB} and {GROWTH_TARGET}",
            all / tenth
        );
        is_bounded &= all < MEMORY_TARGET_MIB && all / tenth < GROWTH_TARGET;
    }

    let cores = std::thread::available_parallelism().map_or(1, NonZero::get) as f64;
    let (run, _) = quorate_sim("run")?;
    let (took, output) = quorate_sim("explore")?;
    let plans = output.rsplit_once(" plans)").and_then(|(before, _)| before.rsplit('(').next()?.parse::<f64>().ok());
    let plans = plans.with_context(|| format!("explore did not say how many plans it played: {output}"))?;
    let (rate, target) = (plans / took.as_secs_f64(), PLANS_PER_CORE_TARGET * cores);
    println!("explore, 3 to 5 to 3: {plans} plans in {took:.1?} on {cores} cores, {rate:.1} a second; target {target}");
    println!(
        "  a plan takes a core {:.2} times as long as a whole `run` ({run:.0?})",
        cores / rate / run.as_secs_f64()
    );

    Ok(if slowest < START_TARGET && is_bounded && rate >= target { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// From no runtime to the first answer.
fn start() -> anyhow::Result<Duration> {
    let began = Instant::now();
    tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build()?.block_on(async {
        let cluster = Cluster::start();
        let nodes = Api::<Node>::all(cluster.client()).list(&Default::default()).await?;
        ensure!(!nodes.items.is_empty(), "the cluster has no nodes");
        Ok(began.elapsed())
    })
}

/// The peak of its resident memory in MiB, after a tenth of the updates and after all of them.
fn memory_of_serve(bytes: usize, updates: usize) -> anyhow::Result<[f64; 2]> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let server = Server::start(&[]).await?;
        let maps = Api::<ConfigMap>::default_namespaced(server.client.clone());
        let map = json!({ "metadata": { "name": "a" }, "data": { "text": "x".repeat(bytes) } });
        maps.create(&Default::default(), &serde_json::from_value(map)?).await?;
        let peak_after = async |rounds: Range<usize>| {
            let update = async |round: usize| {
                let patch = Patch::Merge(json!({ "data": { "round": round.to_string() } }));
                maps.patch_metadata("a", &Default::default(), &patch).await.map(drop)
            };
            stream::iter(rounds).map(Ok).try_for_each_concurrent(32, update).await?;
            server.memory("VmHWM")
        };
        Ok([peak_after(0..updates / 10).await?, peak_after(updates / 10..updates).await?])
    })
}

fn quorate_sim(command: &str) -> anyhow::Result<(Duration, String)> {
    let scenario = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenarios/rsm/three-to-five-to-three.yaml");
    let began = Instant::now();
    let output = Command::new(env!("CARGO_BIN_EXE_quorate-sim")).arg(command).arg(scenario).output()?;
    let (took, text) = (began.elapsed(), String::from_utf8(output.stdout)?);
    ensure!(
        output.status.success(),
        "quorate-sim {command} failed:\n{text}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok((took, text))
}
