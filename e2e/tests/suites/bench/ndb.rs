//! How long NDB's rolling restart takes, beside the same stops and starts by a script.

use std::time::Instant;

use anyhow::{Context, Result};
use quorate_e2e::{Namespace, alone_in_namespace};
use serde_json::{Value, json};

use super::{rounds, script, timeline};
use crate::ndb::{
    changes::set_data_memory,
    database::{Database, example},
};

#[tokio::test]
#[ignore = "run by make bench"]
async fn a_rolling_restart_takes_little_longer_than_a_script() -> Result<()> {
    let (manifest, mut times) = (with_one_server()?, Vec::new());
    for _ in 0..rounds()? {
        alone_in_namespace("bench-ndb", async |namespace| {
            // The script ends by printing the data nodes' DataMemory, in bytes.
            let [written, rolled, _] =
                by_script(namespace, &manifest, "roll", ["written", "rolled", "33554432"]).await?;
            let db = Database::start(namespace, &manifest).await?;
            let roll = async {
                let began = Instant::now();
                set_data_memory(&db).await?;
                db.up_to_date().await?;
                Ok(began.elapsed().as_secs_f64())
            };
            times.push([timeline::printing(namespace, roll).await?, rolled - written]);
            namespace.vanish().await
        })
        .await?;
    }
    script::compare("NDB's rolling restart", &times)
}

/// The example with one server, as the script has.
pub(super) fn with_one_server() -> Result<Value> {
    let mut manifest = example()?;
    manifest["spec"]["mysqlNode"]["nodeCount"] = json!(1);
    Ok(manifest)
}

/// Runs the script with the image and the settings of `manifest`.
pub(super) async fn by_script<const N: usize>(
    namespace: &Namespace,
    manifest: &Value,
    task: &str,
    milestones: [&str; N],
) -> Result<[f64; N]> {
    let spec = &manifest["spec"];
    let setting = |(name, value): (&String, &Value)| format!("{name}={}\n", value.to_string().trim_matches('"'));
    let config: String = spec["dataNode"]["config"].as_object().into_iter().flatten().map(setting).collect();
    let my_cnf = spec["mysqlNode"]["myCnf"].as_str().context("the example has no myCnf")?;
    let image = spec["image"].as_str().context("the example has no image")?;
    script::run(namespace, image, script::NDB, &[&config, my_cnf, task], milestones).await
}
