//! A real Prometheus scrapes a Galera, an NDB and an etcd cluster. Every query of the dashboard must have an answer, and
//! killing a database must fire the critical alert. Grafana is not packaged, so nothing draws the dashboard.

mod prometheus;

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use quorate_e2e::{Custom, Namespace, alone_in_namespace, eventually};
use serde_json::{Value, json};

use self::prometheus::Prometheus;
use crate::{backup::requests, fleet, ndb, pxc, rsm};

/// Each cluster, with the panels that have nothing to show for it. Only Galera is backed up here.
const CLUSTERS: [(&str, &[&str]); 3] = [
    ("db", &[]),
    ("ndb", &["Failovers", "Last good backup"]),
    ("etcd", &["Last good backup", "Certificate expires in", "Connections", "Replication pressure", "Space in use"]),
];

#[tokio::test]
async fn the_dashboard_has_answers_and_an_outage_is_an_alert() -> Result<()> {
    alone_in_namespace("monitoring", async |namespace| {
        let prometheus = Prometheus::start(namespace).await?;
        let [etcd, _, _, mut ndb] = fleet::small_examples()?;
        let mut galera = pxc::database::example()?;
        let claim = galera["spec"]["pxc"]["volumeSpec"].clone();
        galera["spec"]["backup"] = json!({"storages": {"claim": {"type": "filesystem", "volume": claim}}});
        galera["spec"]["pxc"]["configuration"] = json!("require_secure_transport=ON");
        for manifest in [&mut galera, &mut ndb] {
            manifest["spec"]["metrics"] = json!({"enabled": true});
        }
        let (etcd, ndb) = (rsm::resource::Rsm::apply(namespace, &etcd).await?, Custom::apply(namespace, &ndb).await?);
        let galera = pxc::database::Database::start_from(namespace, galera).await?;
        etcd.ready().await?;
        ndb::database::up_to_date(&ndb).await?;
        requests::succeeds(&requests::PXC.backup(namespace, "first", "claim").await?).await?;

        eventually("every query to have an answer", async || has_answers(&prometheus, namespace).await).await?;
        let value = async |query: String, expected: &str| {
            let found = prometheus.query(&query).await?;
            ensure!(found.first().is_some_and(|it| it["value"][1] == expected), "{query} gives {found:?}");
            Ok(())
        };
        let own = format!(r#"namespace="{}""#, namespace.name());
        eventually("all exporters to log in", async || value(format!("sum(mysql_up{{{own}}})"), "4").await).await?;
        value(format!("min(mysql_exporter_collector_success{{{own}}})"), "1").await?;
        galera.switch_over(1).await?;
        let failovers = format!(r#"quorate_failovers_total{{{own}, name="db"}}"#);
        eventually("the switchover to be counted", async || value(failovers.clone(), "1").await).await?;
        value(r#"absent(ALERTS{severity="critical", alertstate="firing"})"#.to_owned(), "1").await?;

        let (nodes, began) = (galera.nodes().await?, Instant::now());
        for node in &nodes {
            node.keep_down().await?;
        }
        pxc::node::Node::kill_together(&Vec::from_iter(&nodes)).await?;
        let alert = format!(r#"ALERTS{{{own}, name="db", severity="critical", alertstate="firing"}}"#);
        eventually("the alert", async || value(alert.clone(), "1").await).await?;
        println!("the critical alert fired {:.0?} after the kill", began.elapsed());
        namespace.kubectl(&["delete", "clusterrolebinding", namespace.name()]).await.map(drop)
    })
    .await
}

/// Fails unless each query has an answer for some cluster, and each panel has one for every cluster that it suits.
async fn has_answers(prometheus: &Prometheus<'_>, namespace: &Namespace) -> Result<()> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let ask = async |query: &str, name: &str| {
        let query = query.replace("$namespace", namespace.name()).replace("$name", name);
        let query = query.replace("$__range", "1h").replace("$__rate_interval", "1m");
        anyhow::Ok(!prometheus.query(&query).await?.is_empty())
    };
    for variable in list(&prometheus.dashboard["templating"]["list"]).iter().filter(|it| it["type"] == "query") {
        let call = variable["query"].as_str().and_then(|it| it.strip_prefix("label_values(")?.strip_suffix(')'));
        let (series, label) = call.and_then(|it| it.rsplit_once(", ")).context("a variable has another query")?;
        ensure!(ask(&format!("count by ({label}) ({series})"), "").await?, "the variable {label} has no values");
    }
    let panels = list(&prometheus.dashboard["panels"]);
    ensure!(panels.len() > 1, "the dashboard has no panels");
    for panel in panels.iter().filter(|panel| panel["type"] != "row") {
        let (title, mut shown) = (panel["title"].as_str().unwrap_or_default(), Vec::new());
        for target in list(&panel["targets"]) {
            let (query, before) = (target["expr"].as_str().context("a target has no query")?, shown.len());
            for (name, _) in CLUSTERS {
                shown.extend(ask(query, name).await?.then_some(name));
            }
            ensure!(shown.len() > before, "{query} has no answer");
        }
        for (name, empty) in CLUSTERS {
            ensure!(shown.contains(&name) || empty.contains(&title), "{title} shows nothing for {name}");
        }
    }
    Ok(())
}
