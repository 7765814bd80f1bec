//! Requests to the PMM server. They carry passwords, so they go only to a server whose certificate has been verified.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use http::{Request, StatusCode, header, uri::Authority};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_rustls::{
    TlsConnector,
    rustls::{ClientConfig, RootCertStore, pki_types::ServerName},
};

const HTTPS_PORT: u16 = 443;

#[derive(clap::Args)]
pub(super) struct Server {
    /// The PMM server's host, with a port unless that is 443
    #[arg(long, env = "PMM_AGENT_SERVER_ADDRESS")]
    server_address: String,
    #[arg(long, env = "PMM_AGENT_SERVER_USERNAME", default_value = "")]
    server_user: String,
    #[arg(long, env = "PMM_AGENT_SERVER_PASSWORD", hide_env_values = true)]
    server_password: String,
    /// The authorities to trust in place of the system's
    #[arg(long, env = "SSL_CERT_FILE")]
    server_authority: Option<PathBuf>,
}

impl Server {
    pub(super) fn is_pmm3(&self) -> bool {
        self.server_user == crate::layout::PMM_TOKEN_USER
    }

    /// Succeeds if the server has done what `body` asks, now or before.
    pub(super) async fn post(&self, path: &str, body: &Value) -> anyhow::Result<()> {
        let address: Authority = self.server_address.parse().context("pmm.serverHost must be a host or host:port")?;
        let host = address.host().trim_matches(['[', ']']);
        let stream = TcpStream::connect((host, address.port_u16().unwrap_or(HTTPS_PORT))).await;
        let stream = stream.with_context(|| format!("could not connect to {host}"))?;
        let peer = stream.peer_addr()?;
        let stream = self.connector()?.connect(ServerName::try_from(host.to_owned())?, stream).await;
        let stream = stream.with_context(|| {
            format!("could not verify {host}; put its authority in the key pmmserverca of the users Secret")
        })?;

        let login = match self.is_pmm3() {
            true => format!("Bearer {}", self.server_password),
            false => {
                format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{}", self.server_user, self.server_password)))
            }
        };
        let request = Request::post(path)
            .header(header::HOST, address.as_str())
            .header(header::AUTHORIZATION, login)
            .header(header::CONTENT_TYPE, "application/json");
        // The reply is not quoted, since it may repeat the request.
        let (status, _) = quorate_core::http::send_on(stream, peer, request, body.to_string()).await?;
        ensure!(status.is_success() || status == StatusCode::CONFLICT, "the server answered {status} to {path}");
        Ok(())
    }

    fn connector(&self) -> anyhow::Result<TlsConnector> {
        let found = match &self.server_authority {
            Some(file) => rustls_native_certs::load_certs_from_paths(Some(file), None),
            None => rustls_native_certs::load_native_certs(),
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(found.certs);
        let builder = ClientConfig::builder_with_provider(quorate_agent::tls::cryptography().into())
            .with_safe_default_protocol_versions()?;
        Ok(Arc::new(builder.with_root_certificates(roots).with_no_client_auth()).into())
    }
}
