//! Writes to etcd through its JSON gateway. Starting `etcdctl` in a pod would take longer than what is measured.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use http::{Request, header};
use quorate_e2e::node_port;
use serde_json::{Value, json};

use crate::rsm::resource::Rsm;

/// A login through the node port of the Service `etcd`.
pub(super) struct Session {
    address: SocketAddr,
    token: String,
}

impl Session {
    pub(super) async fn open(rsm: &Rsm<'_>) -> Result<Self> {
        let (address, password) =
            (node_port(rsm.namespace, "etcd").await?, rsm.namespace.secret("etcd-password", "password").await?);
        let reply = call(address, "/v3/auth/authenticate", "", json!({"name": "root", "password": password})).await?;
        Ok(Self { address, token: reply["token"].as_str().context("etcd gave no token")?.to_owned() })
    }

    /// Writes one key, on a new connection.
    pub(super) async fn put(&self) -> Result<()> {
        call(self.address, "/v3/kv/put", &self.token, json!({"key": "a2V5", "value": "dmFsdWU="})).await.map(drop)
    }
}

async fn call(address: SocketAddr, path: &str, token: &str, body: Value) -> Result<Value> {
    let request = Request::post(path).header(header::AUTHORIZATION, token);
    let (status, reply) = quorate_core::http::send(address, request, body.to_string()).await?;
    ensure!(status.is_success(), "etcd answered {status}: {}", String::from_utf8_lossy(&reply));
    Ok(serde_json::from_slice(&reply)?)
}
