//! `/healthz`, `/readyz` and `/metrics`.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::Context;
use axum::{
    Router,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
    routing::get,
};

use crate::metrics::Metrics;

const PORT: u16 = 8080;

/// The readiness and metrics that the process reports.
#[derive(Default)]
pub(crate) struct Health {
    ready: AtomicBool,
    pub metrics: Metrics,
}

impl Health {
    pub(crate) fn is_ready(&self) -> bool {
        self.ready.load(Ordering::Relaxed)
    }

    pub(crate) fn set_ready(&self, ready: bool) {
        self.ready.store(ready, Ordering::Relaxed);
    }
}

/// Binds `address`, or else the default port of every address, and serves the endpoints in the background.
pub(super) async fn serve(address: Option<SocketAddr>, health: Arc<Health>) -> anyhow::Result<()> {
    let (place, listener) = match address {
        Some(address) => (address.to_string(), tokio::net::TcpListener::bind(address).await),
        None => (format!("port {PORT}"), quorate_core::listen_on_all_addresses(PORT).await),
    };
    let listener =
        listener.with_context(|| format!("could not listen on {place}; choose another with --admin-address"))?;
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .with_state(health);
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(())
}

async fn readiness(State(health): State<Arc<Health>>) -> impl IntoResponse {
    if health.is_ready() {
        (StatusCode::OK, "ok\n")
    } else {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            "a CRD is missing, the Lease has not been read, or the caches are not filled yet\n",
        )
    }
}

async fn metrics(State(health): State<Arc<Health>>) -> Result<impl IntoResponse, StatusCode> {
    let body = health.metrics.encode().map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], body))
}
