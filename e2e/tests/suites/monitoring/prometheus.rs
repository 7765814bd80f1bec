//! A real Prometheus in the test's namespace. It scrapes what the chart's monitors describe, and has the chart's rules.
//!
//! The Prometheus Operator would turn the monitors into a configuration. It is not packaged, so the test does that.

use anyhow::{Context, Result};
use quorate_e2e::Namespace;
use serde_json::{Value, json};

use crate::install::chart::CHART;

const ENABLED: &str = "--set=metrics.serviceMonitor.enabled=true,metrics.podMonitor.enabled=true,\
    metrics.prometheusRule.enabled=true,metrics.dashboard.enabled=true,svcMerger.enabled=false";

pub(super) struct Prometheus<'a> {
    namespace: &'a Namespace,
    /// The dashboard, as the chart's ConfigMap has it.
    pub(super) dashboard: Value,
}

impl<'a> Prometheus<'a> {
    pub(super) async fn start(namespace: &'a Namespace) -> Result<Self> {
        let cluster = namespace.cluster();
        let objects: Vec<Value> =
            serde_saphyr::from_multiple(&cluster.helm(&["template", "quorate", CHART, ENABLED]).await?)?;
        let of_kind = |kind: &'static str| objects.iter().filter(move |object| object["kind"] == kind);
        for service in of_kind("Service") {
            cluster.kubectl(quorate_e2e::OPERATORS, &["apply", "-f", "-"], &service.to_string()).await?;
        }
        let services = of_kind("ServiceMonitor").map(|it| job(it, "service", &it["spec"]["endpoints"][0]));
        let pods = of_kind("PodMonitor").map(|it| job(it, "pod", &it["spec"]["podMetricsEndpoints"][0]));
        let config = json!({
            "global": {"scrape_interval": "5s", "evaluation_interval": "5s"},
            "rule_files": ["/config/rules"],
            "scrape_configs": Vec::from_iter(services.chain(pods)),
        });
        let rules = &of_kind("PrometheusRule").next().context("the chart has no rules")?["spec"];
        let dashboard = of_kind("ConfigMap").find_map(|it| it["data"]["quorate.json"].as_str());
        let dashboard = serde_json::from_str(dashboard.context("the chart has no dashboard")?)?;

        let (metadata, name) = (json!({"name": "prometheus"}), namespace.name());
        let data = json!({"config": config.to_string(), "rules": rules.to_string()});
        namespace.apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})).await?;
        let account = format!("--serviceaccount={name}:default");
        namespace.kubectl(&["create", "clusterrolebinding", name, "--clusterrole=view", &account]).await?;
        let container = json!({
            "name": "prometheus",
            "image": "quorate.invalid/prometheus:e2e",
            "args": ["--config.file=/config/config", "--storage.tsdb.path=/tmp/data"],
            "volumeMounts": [{"name": "config", "mountPath": "/config"}],
        });
        let spec = json!({"containers": [container], "volumes": [{"name": "config", "configMap": metadata}]});
        namespace.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})).await?;
        Ok(Self { namespace, dashboard })
    }

    /// Returns the series that answer a query now.
    pub(super) async fn query(&self, query: &str) -> Result<Vec<Value>> {
        let encoded: String = query.bytes().map(|byte| format!("%{byte:02X}")).collect();
        let pod = format!("/api/v1/namespaces/{}/pods/prometheus:9090", self.namespace.name());
        let path = format!("{pod}/proxy/api/v1/query?query={encoded}");
        let mut answer: Value = serde_json::from_str(&self.namespace.kubectl(&["get", "--raw", &path]).await?)?;
        Ok(serde_json::from_value(answer["data"]["result"].take())?)
    }
}

/// Returns the scrape job for one endpoint of a monitor that selects objects of this kind.
fn job(monitor: &Value, selected: &str, endpoint: &Value) -> Value {
    let meta = |name: &str| [format!("__meta_kubernetes_{}", name.replace(|it: char| !it.is_alphanumeric(), "_"))];
    let keep = |name: &str, value: &Value| json!({"action": "keep", "source_labels": meta(name), "regex": value});
    let copy = |name: &str, label: &str| json!({"source_labels": meta(name), "target_label": label});
    let labels = monitor["spec"]["selector"]["matchLabels"].as_object().into_iter().flatten();
    let mut steps = Vec::from_iter(labels.map(|(key, value)| keep(&format!("{selected}_label_{key}"), value)));
    steps.extend([copy("namespace", "namespace"), copy("pod_name", "pod")]);
    let role = if selected == "service" {
        steps.extend([keep("endpoint_port_name", &endpoint["port"]), copy("service_name", "job")]);
        "endpoints"
    } else {
        steps.push(keep("pod_container_port_name", &endpoint["port"]));
        "pod"
    };
    let own = endpoint["relabelings"]
        .to_string()
        .replace("targetLabel", "target_label")
        .replace("sourceLabels", "source_labels");
    steps.extend(serde_json::from_str::<Vec<Value>>(&own).unwrap_or_default());
    json!({
        "job_name": format!("{}/{}", quorate_e2e::OPERATORS, monitor["metadata"]["name"].as_str().unwrap_or_default()),
        "honor_labels": endpoint["honorLabels"] == true,
        "kubernetes_sd_configs": [{"role": role}],
        "relabel_configs": steps,
    })
}
