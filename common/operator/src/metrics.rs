//! What `/metrics` shows. Dashboards and alerts are written against these names and labels, so none may change.

use std::{collections::BTreeMap, fmt, time::Duration};

use http::StatusCode;
use parking_lot::Mutex;
use prometheus_client::{
    encoding::text,
    metrics::{
        TypedMetric,
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Metric, Registry},
};

use crate::Key;

const PREFIX: &str = "quorate";

/// Whether a resource is ready, according to its stored status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Readiness {
    /// The resource matches its spec.
    Ready,
    /// The resource does not match its spec.
    NotReady,
    /// The spec pauses reconciliation, or stops the pods.
    Paused,
    /// The resource is a task that ends, such as a backup, so it has no series.
    NotApplicable,
}

/// One resource's value of a gauge or a counter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    name: &'static str,
    help: &'static str,
    value: i64,
    labels: Labels,
    is_counter: bool,
}

impl Reading {
    /// Creates a reading of the gauge `name`, which is given without the prefix that all have.
    pub fn new(name: &'static str, help: &'static str, value: impl Into<i64>) -> Self {
        Self { name, help, value: value.into(), labels: Labels::new(), is_counter: false }
    }

    /// Makes it a reading of a counter, whose name gets the suffix `_total`.
    pub(crate) fn counted(self) -> Self {
        Self { is_counter: true, ..self }
    }

    /// Adds a label to those that name the resource.
    #[must_use]
    pub fn with(mut self, label: &'static str, value: impl Into<String>) -> Self {
        self.labels.push((label, value.into()));
        self
    }
}

impl Readiness {
    /// [`Self::Ready`] or [`Self::NotReady`].
    pub fn ready_if(is_ready: bool) -> Self {
        if is_ready { Self::Ready } else { Self::NotReady }
    }

    pub(crate) fn readings(self) -> Vec<Reading> {
        let ready = |value: i64| Reading::new("resource_ready", "Whether a resource is as its spec asks", value);
        let paused = Reading::new("resource_paused", "Present while a resource is paused", 1);
        match self {
            Self::Ready => vec![ready(1)],
            Self::NotReady => vec![ready(0)],
            Self::Paused => vec![ready(0), paused],
            Self::NotApplicable => Vec::new(),
        }
    }
}

type Labels = Vec<(&'static str, String)>;
type Source = Box<dyn Fn() -> Vec<(Key, Vec<Reading>)> + Send>;

pub(crate) struct Metrics {
    registry: Registry,
    leader: Gauge,
    reconciles: Counter,
    errors: Counter,
    durations: Histogram,
    requests: Family<Labels, Counter>,
    /// The gauges of the resources, by kind. They are read at each scrape, so a series disappears with its resource.
    sources: Mutex<BTreeMap<String, Source>>,
}

impl Default for Metrics {
    fn default() -> Self {
        let (reconciles, errors) = (Counter::default(), Counter::default());
        let (leader, requests) = (Gauge::default(), Family::default());
        let durations = Histogram::new(exponential_buckets(0.001, 4.0, 9));
        let mut registry = Registry::with_prefix(PREFIX);
        registry.register("leader", "Whether this process acts, rather than stands by", leader.clone());
        registry.register("reconciles", "Reconciles run", reconciles.clone());
        registry.register("reconcile_errors", "Reconciles that failed, write conflicts aside", errors.clone());
        registry.register("reconcile_duration_seconds", "How long reconciles took", durations.clone());
        registry.register("api_requests", "Requests to the API server, by outcome", requests.clone());
        Self { registry, leader, reconciles, errors, durations, requests, sources: Mutex::default() }
    }
}

impl Metrics {
    /// Marks this process as the one that acts on the resources of `kind`.
    pub(crate) fn lead(&self, kind: &str, source: impl Fn() -> Vec<(Key, Vec<Reading>)> + Send + 'static) {
        self.leader.set(1);
        self.sources.lock().insert(kind.to_owned(), Box::new(source));
    }

    pub(crate) fn count_reconcile(&self, took: Duration, failed: bool) {
        self.reconciles.inc();
        self.errors.inc_by(failed.into());
        self.durations.observe(took.as_secs_f64());
    }

    pub(crate) fn count_request(&self, verb: &str, resource: String, status: Option<StatusCode>) {
        let code = status.as_ref().map_or("none", StatusCode::as_str);
        self.requests.get_or_create(&vec![("verb", verb.into()), ("resource", resource), ("code", code.into())]).inc();
    }

    /// Returns all metrics in the OpenMetrics format.
    pub(crate) fn encode(&self) -> Result<String, fmt::Error> {
        let (mut resources, mut gauges, mut counters) =
            (Registry::with_prefix(PREFIX), BTreeMap::new(), BTreeMap::new());
        for (kind, source) in &*self.sources.lock() {
            for (Key { namespace, name }, readings) in source() {
                let labels = [("kind", kind.clone()), ("namespace", namespace.into()), ("name", name.into())];
                for Reading { name, help, value, labels: own, is_counter } in readings {
                    let labels = [&labels[..], &own].concat();
                    if is_counter {
                        let family =
                            counters.entry(name).or_insert_with(|| register::<Counter>(&mut resources, name, help));
                        family.get_or_create(&labels).inc_by(value.unsigned_abs());
                    } else {
                        let family =
                            gauges.entry(name).or_insert_with(|| register::<Gauge>(&mut resources, name, help));
                        family.get_or_create(&labels).set(value);
                    }
                }
            }
        }

        let mut body = String::new();
        text::encode_registry(&mut body, &self.registry)?;
        text::encode(&mut body, &resources)?;
        Ok(body)
    }
}

fn register<M: Default + TypedMetric + Metric>(registry: &mut Registry, name: &str, help: &str) -> Family<Labels, M> {
    let family = Family::default();
    registry.register(name, help, family.clone());
    family
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn samples(metrics: &Metrics) -> Vec<String> {
        let text = metrics.encode().unwrap();
        let mut lines: Vec<_> = text.lines().filter(|it| !it.contains(['#']) && !it.contains("_bucket")).collect();
        lines.sort_unstable();
        lines.into_iter().map(str::to_owned).collect()
    }

    #[test]
    fn the_names_stay_and_a_series_goes_with_its_resource() {
        let metrics = Metrics::default();
        assert!(samples(&metrics).contains(&"quorate_leader 0".to_owned()));

        let key = |name: &str| Key { namespace: "ns".into(), name: name.into() };
        let resources = Arc::new(Mutex::new(vec![(key("a"), Readiness::Ready), (key("b"), Readiness::Paused)]));
        let source = resources.clone();
        metrics.lead("Thing", move || source.lock().iter().map(|(key, it)| (key.clone(), it.readings())).collect());
        metrics.count_reconcile(Duration::from_millis(500), true);
        metrics.count_request("get", "pods".into(), Some(StatusCode::NOT_FOUND));
        metrics.count_request("get", "pods".into(), None);
        assert_eq!(
            samples(&metrics),
            [
                r#"quorate_api_requests_total{verb="get",resource="pods",code="404"} 1"#,
                r#"quorate_api_requests_total{verb="get",resource="pods",code="none"} 1"#,
                "quorate_leader 1",
                "quorate_reconcile_duration_seconds_count 1",
                "quorate_reconcile_duration_seconds_sum 0.5",
                "quorate_reconcile_errors_total 1",
                "quorate_reconciles_total 1",
                r#"quorate_resource_paused{kind="Thing",namespace="ns",name="b"} 1"#,
                r#"quorate_resource_ready{kind="Thing",namespace="ns",name="a"} 1"#,
                r#"quorate_resource_ready{kind="Thing",namespace="ns",name="b"} 0"#,
            ]
        );

        resources.lock().clear();
        assert!(samples(&metrics).iter().all(|line| !line.starts_with("quorate_resource")));
    }
}
