//! `helm upgrade --wait` on a chart that holds one resource. Helm judges it with kstatus, as Flux does.

use std::fs;

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use quorate_e2e::{Namespace, alone_in_namespace, refused};
use serde_json::{Value, json};

use super::chart;
use crate::{fleet::small_examples, svc_merger};

const MISSING: &str = "quorate.invalid/missing:1";

#[tokio::test]
async fn helm_waits_for_a_healthy_resource_and_fails_on_a_broken_one() -> Result<()> {
    alone_in_namespace("install-waiting", async |namespace| {
        chart::install(namespace.cluster(), &[]).await?;
        svc_merger::apps::start_small(namespace).await?;
        let mistakes = [
            ("/spec/template/spec/containers/0/image", MISSING),
            ("/spec/services/0", "missing"),
            ("/spec/pxc/image", MISSING),
            ("/spec/image", MISSING),
        ];
        let trials = small_examples()?.into_iter().zip(mistakes);
        try_join_all(trials.map(|(manifest, mistake)| install_and_break(namespace, manifest, mistake))).await?;
        namespace.vanish().await
    })
    .await
}

async fn install_and_break(namespace: &Namespace, mut manifest: Value, (field, wrong): (&str, &str)) -> Result<()> {
    let name = manifest["metadata"]["name"].as_str().context("no name")?.to_owned();
    let object = format!("{}/{name}", manifest["kind"].as_str().context("no kind")?);
    let chart = tempfile::tempdir()?;
    fs::create_dir(chart.path().join("templates"))?;
    fs::write(chart.path().join("Chart.yaml"), "{apiVersion: v2, name: database, version: 1.0.0}")?;
    fs::write(chart.path().join("templates/resource.yaml"), r#"{{ .Files.Get "resource.json" | fromJson | toYaml }}"#)?;
    let upgrade = async |manifest: &Value, timeout: &str| {
        fs::write(chart.path().join("resource.json"), manifest.to_string())?;
        let path = chart.path().to_str().context("the temporary directory's name is not UTF-8")?;
        let place = ["--namespace", namespace.name(), "--timeout", timeout];
        namespace.cluster().helm(&[&["upgrade", "--install", &name, path, "--wait"], &place[..]].concat()).await
    };
    let condition = async |type_: &str, field: &str| {
        let query = format!(r#"-o=jsonpath={{.status.conditions[?(@.type=="{type_}")].{field}}}"#);
        namespace.kubectl(&["get", &object, &query]).await
    };

    upgrade(&manifest, "8m").await?;
    ensure!(condition("Available", "status").await? == "True", "Helm did not wait until {object} served");

    *manifest.pointer_mut(field).with_context(|| format!("{object} has no {field}"))? = json!(wrong);
    refused(upgrade(&manifest, "60s").await, "not ready")?;
    let cause = condition("Ready", "message").await?;
    ensure!(cause.contains(wrong), "{object} does not name the cause: {cause}");
    Ok(())
}
