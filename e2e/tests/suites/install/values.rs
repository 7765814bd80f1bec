//! What the chart makes of its values.
//!
//! Each operator can be installed alone, a misspelt value is refused, and each ServiceMonitor selects a leader and a
//! standby. The Prometheus Operator's CRDs are stubs.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use kube::ResourceExt;
use quorate_e2e::{Cluster, OPERATORS, alone_in_namespace, eventually, refused};
use serde_json::{Value, json};

use super::chart::{self, CHART};

/// Each operator's block of the values.
const BLOCKS: [&str; 4] = ["rsm", "svcMerger", "pxc", "ndb"];

async fn render(cluster: &Cluster, settings: &str) -> Result<Vec<Value>> {
    Ok(serde_saphyr::from_multiple(&cluster.helm(&["template", "quorate", CHART, "--set", settings]).await?)?)
}

#[tokio::test]
async fn an_operator_comes_alone_and_a_mistake_is_refused() -> Result<()> {
    alone_in_namespace("install-values", async |namespace| {
        let cluster = namespace.cluster();
        for (operator, block) in cluster.operators().iter().zip(BLOCKS) {
            let settings = BLOCKS.map(|other| format!("{other}.enabled={}", other == block)).join(",");
            let objects = render(cluster, &format!("{settings},metrics.serviceMonitor.enabled=true")).await?;
            let of: BTreeSet<_> =
                objects.iter().map(|it| it["metadata"]["labels"]["app.kubernetes.io/name"].as_str()).collect();
            assert_eq!(of, [Some(&*format!("{}-operator", operator.name))].into());
            assert_eq!(objects.iter().filter(|object| object["kind"] == "Deployment").count(), 1);
        }
        for (setting, named) in [
            ("rsm.replica=2", "replica"),
            ("pxc.resources.limit.memory=1Gi", "limit"),
            ("watchNamespace=Team_A", "watchNamespace"),
            ("metrics.serviceMonitor.interval=often", "interval"),
        ] {
            refused(render(cluster, setting).await, named)?;
        }
        Ok(())
    })
    .await
}

/// No Prometheus Operator runs here. Its CRDs are stand-ins, and the test follows each ServiceMonitor as it would.
#[tokio::test]
async fn each_service_monitor_leads_to_a_leader_and_a_standby() -> Result<()> {
    alone_in_namespace("install-monitor", async |namespace| {
        let cluster = namespace.cluster();
        for kind in ["ServiceMonitor", "PrometheusRule"] {
            namespace.apply(&stand_in(kind)).await?;
        }
        chart::install(cluster, &["--set=metrics.serviceMonitor.enabled=true,metrics.prometheusRule.enabled=true"])
            .await?;
        let get = async |what: &[&str]| {
            let text = cluster.kubectl(OPERATORS, &[&["get", "-o=json"], what].concat(), "").await?;
            anyhow::Ok(serde_json::from_str::<Value>(&text)?)
        };
        assert!(get(&["prometheusrule/quorate-alerts"]).await?["spec"]["groups"][0]["rules"][0]["alert"].is_string());

        for operator in cluster.operators() {
            let monitor = get(&["servicemonitor", &operator.object_name()]).await?["spec"].take();
            let labels = monitor["selector"]["matchLabels"].as_object().context("it has no selector")?;
            let selector: Vec<_> =
                labels.iter().map(|(key, it)| format!("{key}={}", it.as_str().unwrap_or_default())).collect();
            let pods = operator.pods().await?;
            eventually("the Service's slice", async || {
                // A slice has its Service's labels.
                let slice = get(&["endpointslices", "-l", &selector.join(",")]).await?["items"][0].take();
                let port = &slice["ports"][0];
                ensure!(port["name"] == monitor["endpoints"][0]["port"] && port["port"] == 8080, "it has {port}");
                let targets = slice["endpoints"].as_array().into_iter().flatten();
                let targets: BTreeSet<_> =
                    targets.filter_map(|it| it["targetRef"]["name"].as_str().map(str::to_owned)).collect();
                ensure!(targets == pods.iter().map(ResourceExt::name_any).collect(), "it leads to {targets:?}");
                Ok(())
            })
            .await?;
            let mut leading = Vec::new();
            for pod in &pods {
                leading.push(operator.metrics_of(pod).await?.sum("quorate_leader", &[])?);
            }
            leading.sort_unstable();
            assert_eq!(leading, [0, 1]);
        }
        Ok(())
    })
    .await
}

fn stand_in(kind: &str) -> Value {
    let (group, plural) = ("monitoring.coreos.com", format!("{}s", kind.to_lowercase()));
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}
