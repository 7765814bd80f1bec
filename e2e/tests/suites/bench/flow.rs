//! How much faster the simulator takes etcd from 3 to 5 to 3 members than kind does.

use std::{env, process::Command, time::Instant};

use anyhow::{Context, Result, ensure};
use quorate_e2e::alone_in_namespace;
use serde_json::json;

use super::{Spread, met, rounds};
use crate::rsm::{
    etcd::{Etcd, example},
    resource::Rsm,
};

const SCENARIO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../simulator/scenarios/rsm/three-to-five-to-three.yaml");
const SIMULATIONS: usize = 11;
const TARGET_RATIO: f64 = 100.0;

#[tokio::test]
#[ignore = "run by make bench"]
async fn the_simulator_outruns_kind() -> Result<()> {
    let simulator = env::var("QUORATE_SIM").context("set QUORATE_SIM to a release build of quorate-sim")?;
    let simulate = |_| {
        let began = Instant::now();
        let output = Command::new(&simulator).args(["run", "--quiet", SCENARIO]).output()?;
        ensure!(output.status.success(), "the scenario failed: {}", String::from_utf8_lossy(&output.stdout));
        Ok(began.elapsed().as_secs_f64())
    };
    let simulated = Spread::of((0..SIMULATIONS).map(simulate).collect::<Result<Vec<_>>>()?)?;

    let mut real = Vec::new();
    for _ in 0..rounds()? {
        alone_in_namespace("bench-flow", async |namespace| {
            // The scenario's steps.
            let began = Instant::now();
            let etcd = Etcd { rsm: Rsm::apply(namespace, &example()?).await? };
            etcd.rsm.ready().await?;
            etcd.rsm.patch_spec(json!({"replicas": 5})).await?;
            etcd.rsm.ready().await?;
            etcd.move_leader("etcd-4").await?;
            etcd.rsm.patch_spec(json!({"replicas": 3})).await?;
            etcd.rsm.ready().await?;
            real.push(began.elapsed().as_secs_f64());
            namespace.vanish().await
        })
        .await?;
    }
    let real = Spread::of(real)?;
    let ratio = real.median / simulated.median;
    println!("\n3 to 5 to 3: simulator {simulated:.3} s, kind {real} s, {ratio:.0} times faster");
    met([(ratio >= TARGET_RATIO, format!("at least {TARGET_RATIO} times faster"))])
}
