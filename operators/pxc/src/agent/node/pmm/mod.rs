//! Registers a pod's service with PMM. PMM's client runs this step once its own agent has started.
//!
//! `pmm-admin add` takes the database's password only as an argument, which other processes can read. So this calls the
//! server's API itself.

mod server;
#[cfg(test)]
mod tests;

use std::{net::Ipv4Addr, time::Duration};

use anyhow::{Context, ensure};
use http::Request;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::pmm_flags;

/// The API's mode in which the client sends its metrics. Versions of the API share its number, but not its name.
const PUSH_METRICS: u8 = 2;
/// The path at which PMM 3 adds a service of any kind.
const PMM3_SERVICES: &str = "/v1/management/services";
const ATTEMPTS: u32 = 10;
const PAUSE: Duration = Duration::from_secs(1);
const DEADLINE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Mysql,
    Haproxy,
}

#[derive(clap::Args)]
pub(in crate::agent) struct Service {
    #[arg(long, env = "DB_TYPE")]
    kind: Kind,
    #[arg(long, env = "PMM_AGENT_SETUP_NODE_NAME")]
    name: String,
    #[arg(long, env = "PMM_ADMIN_CUSTOM_PARAMS", default_value = "", hide_env_values = true)]
    custom_parameters: String,
    #[arg(long, env = "DB_USER")]
    user: String,
    #[arg(long, env = "DB_PASSWORD", hide_env_values = true)]
    password: String,
    #[arg(long, env = "PMM_PREFIX", default_value = "")]
    prefix: String,
    #[arg(long, env = "CLUSTER_NAME")]
    cluster: String,
    #[arg(long, env = "POD_NAME")]
    host: String,
    #[arg(long, env = "DB_PORT")]
    port: u16,
    #[arg(long, env = "DB_ARGS", default_value = "")]
    database_arguments: String,
    /// The port of PMM's own agent in this container
    #[arg(long, env = "PMM_AGENT_LISTEN_PORT", default_value_t = 7777)]
    agent_port: u16,
    #[command(flatten)]
    server: server::Server,
}

/// The ids that the server gave to PMM's agent when that registered the pod. Both are empty until it has connected.
#[derive(Default, Deserialize)]
#[serde(default)]
struct AgentStatus {
    agent_id: String,
    runs_on_node_id: String,
}

impl Service {
    /// Registers the service, and only logs a failure. PMM's container could otherwise exit and make the pod unready.
    pub(super) async fn register_or_log(&self) {
        if let Err(error) = self.register().await {
            log!(
                "could not register {} with PMM; it is tried again when this container restarts: {error:#}",
                self.name
            );
        }
    }

    async fn register(&self) -> anyhow::Result<()> {
        let (path, request) = self.request(&with_retries(async || self.agent_status().await).await?);
        with_retries(async || self.server.post(path, &request).await).await?;
        let annotation = json!({"text": "Service restarted", "service_names": [self.name]});
        let path = if self.server.is_pmm3() { "/v1/management/annotations" } else { "/v1/management/Annotations/Add" };
        let annotated = timeout(DEADLINE, self.server.post(path, &annotation)).await;
        if let Err(error) = annotated.context("it took too long").flatten() {
            log!("could not note the restart in PMM: {error:#}");
        }
        Ok(())
    }

    async fn agent_status(&self) -> anyhow::Result<AgentStatus> {
        let address = (Ipv4Addr::LOCALHOST, self.agent_port).into();
        let (_, body) = quorate_core::http::send(address, Request::get("/local/Status"), "").await?;
        let status: AgentStatus = serde_json::from_slice(&body).context("PMM's agent gave no status")?;
        ensure!(!status.agent_id.is_empty() && !status.runs_on_node_id.is_empty(), "PMM's agent has not connected");
        Ok(status)
    }

    /// Returns the path and the body of the request that adds the service.
    fn request(&self, agent: &AgentStatus) -> (&'static str, Value) {
        let (path, mut request) = match self.kind {
            // HAProxy's metrics need no login.
            Kind::Haproxy => ("/v1/management/HAProxy/Add", json!({"scheme": "http", "metrics_path": "/metrics"})),
            Kind::Mysql => (
                "/v1/management/MySQL/Add",
                json!({
                    "pmm_agent_id": agent.agent_id,
                    "address": self.host,
                    "port": self.port,
                    "username": self.user,
                    "password": self.password,
                }),
            ),
        };
        request["node_id"] = json!(agent.runs_on_node_id);
        request["service_name"] = json!(self.name);
        request["cluster"] = json!(format!("{}{}", self.prefix, self.cluster));
        request["metrics_mode"] = json!(PUSH_METRICS);
        // The database may not have started yet.
        request["skip_connection_check"] = json!(true);
        for (field, value) in pmm_flags::read(&format!("{} {}", self.database_arguments, self.custom_parameters)).fields
        {
            request[field] = value;
        }
        match self.kind {
            _ if !self.server.is_pmm3() => (path, request),
            Kind::Mysql => (PMM3_SERVICES, json!({"mysql": request})),
            Kind::Haproxy => (PMM3_SERVICES, json!({"haproxy": request})),
        }
    }
}

/// Repeats `attempt` a few times until it succeeds.
async fn with_retries<T>(attempt: impl AsyncFn() -> anyhow::Result<T>) -> anyhow::Result<T> {
    let once = async || timeout(DEADLINE, attempt()).await.context("it took too long").flatten();
    for _ in 1..ATTEMPTS {
        if let Ok(outcome) = once().await {
            return Ok(outcome);
        }
        sleep(PAUSE).await;
    }
    once().await
}
