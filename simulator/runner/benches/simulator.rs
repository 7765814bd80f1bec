//! How soon a cluster answers, and how many plans `explore` plays in a second. It fails if a target is missed.

use std::{
    num::NonZero,
    path::Path,
    process::{Command, ExitCode},
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use k8s_openapi::api::core::v1::Node;
use kube::Api;
use quorate_simulator::Cluster;

const STARTS: usize = 101;
const START_TARGET: Duration = Duration::from_millis(50);
/// Ten on two cores.
const PLANS_PER_CORE_TARGET: f64 = 5.0;

fn main() -> anyhow::Result<ExitCode> {
    let first = start()?;
    let mut starts = (1..STARTS).map(|_| start()).chain([Ok(first)]).collect::<anyhow::Result<Vec<_>>>()?;
    starts.sort_unstable();
    let (median, slowest) = (starts[STARTS / 2], starts[STARTS - 1]);
    println!("cluster start, {STARTS} times: median {median:.2?}, slowest {slowest:.2?}; target {START_TARGET:?}");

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

    Ok(if slowest < START_TARGET && rate >= target { ExitCode::SUCCESS } else { ExitCode::FAILURE })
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
