//! `/healthz`, `/readyz` and `/metrics`.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::Context;
use axum::{
    Router,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
    routing::get,
};
use prometheus_client::{
    encoding::text,
    metrics::{
        counter::Counter,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

/// What the process says about itself.
pub(crate) struct Health {
    ready: AtomicBool,
    registry: Registry,
    reconciles: Counter,
    errors: Counter,
    durations: Histogram,
}

impl Default for Health {
    fn default() -> Self {
        let (reconciles, errors) = (Counter::default(), Counter::default());
        let durations = Histogram::new(exponential_buckets(0.001, 4.0, 9));
        let mut registry = Registry::with_prefix("quorate");
        registry.register("reconciles", "Reconciles run", reconciles.clone());
        registry.register("reconcile_errors", "Reconciles that failed, write conflicts aside", errors.clone());
        registry.register("reconcile_duration_seconds", "How long reconciles took", durations.clone());
        Self { ready: AtomicBool::new(false), registry, reconciles, errors, durations }
    }
}

impl Health {
    pub(crate) fn set_ready(&self, ready: bool) {
        self.ready.store(ready, Ordering::Relaxed);
    }

    pub(crate) fn record(&self, took: Duration, failed: bool) {
        self.reconciles.inc();
        self.errors.inc_by(failed.into());
        self.durations.observe(took.as_secs_f64());
    }
}

/// Binds `address`, and serves it in the background.
pub(super) async fn serve(address: SocketAddr, health: Arc<Health>) -> anyhow::Result<()> {
    let listener = tokio::net::TcpListener::bind(address)
        .await
        .with_context(|| format!("could not listen on {address}; choose another with --admin-address"))?;
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .with_state(health);
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(())
}

async fn readiness(State(health): State<Arc<Health>>) -> impl IntoResponse {
    if health.ready.load(Ordering::Relaxed) {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "the caches are not filled yet\n")
    }
}

async fn metrics(State(health): State<Arc<Health>>) -> Result<impl IntoResponse, StatusCode> {
    let mut body = String::new();
    text::encode(&mut body, &health.registry).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], body))
}
