//! The registration, against stand-ins for PMM's server and agent on loopback.

use std::sync::Arc;

use axum::{Json, Router, routing::get};
use clap::Parser;
use parking_lot::Mutex;
use quorate_common::certificates::Pair;
use rstest::rstest;
use tempfile::NamedTempFile;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

use super::*;
use crate::keys::SIGNER;

/// The head and the body of each request that the server has had.
type Requests = Arc<Mutex<Vec<(String, Value)>>>;

#[derive(Parser)]
#[command(args_override_self = true)]
struct Command {
    #[command(flatten)]
    service: Service,
}

fn authority() -> Pair {
    SIGNER.authority("pmm", None, jiff::Timestamp::now()).unwrap()
}

async fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

/// Starts a server whose certificate `authority` has signed for `name`, and returns its port.
async fn start_server(authority: &Pair, name: &str, requests: Requests) -> u16 {
    let leaf = SIGNER.leaf("pmm", &[name.to_owned()].into(), authority, jiff::Timestamp::now()).unwrap();
    let chain = vec![CertificateDer::from_pem_slice(leaf.certificate.as_bytes()).unwrap()];
    let config = ServerConfig::builder_with_provider(quorate_agent::tls::cryptography().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_slice(leaf.key.as_bytes()).unwrap());
    let (acceptor, (listener, port)) = (TlsAcceptor::from(Arc::new(config.unwrap())), listen().await);
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let _ = serve(&acceptor, stream, &requests).await;
        }
    });
    port
}

async fn serve(acceptor: &TlsAcceptor, stream: TcpStream, requests: &Requests) -> anyhow::Result<()> {
    let (mut stream, mut head) = (BufReader::new(acceptor.accept(stream).await?), String::new());
    while stream.read_line(&mut head).await? > "\r\n".len() {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).context("no length")?;
    let mut body = vec![0; length.parse()?];
    stream.read_exact(&mut body).await?;
    requests.lock().push((head, serde_json::from_slice(&body)?));
    stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}").await?;
    Ok(stream.shutdown().await?)
}

/// The service of a pod that trusts `authority`, and the file that holds that authority.
async fn service(flags: &[&str], server_port: u16, authority: &Pair) -> (Service, NamedTempFile) {
    let (listener, agent_port) = listen().await;
    let status = get(async || Json(json!({"agent_id": "/agent_id/1", "runs_on_node_id": "/node_id/2"})));
    tokio::spawn(axum::serve(listener, Router::new().route("/local/Status", status)).into_future());
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, &authority.certificate).unwrap();
    let line = format!(
        "prerun --name=ns-db-0 --user=monitor --password=hunter2 --prefix=eu- --cluster=db --host=db-0 --port=33062 \
         --agent-port={agent_port} --server-address=127.0.0.1:{server_port} --server-user=api_key \
         --server-password=key --server-authority={}",
        file.path().display()
    );
    (Command::parse_from(line.split(' ').chain(flags.iter().copied())).service, file)
}

#[rstest]
#[case::database(
    &["--kind=mysql", "--database-arguments=--query-source=perfschema", "--custom-parameters=--environment=prod"],
    "MySQL",
    "{pmm_agent_id: /agent_id/1, address: db-0, port: 33062, username: monitor, password: hunter2,
      qan_mysql_perfschema: true, qan_mysql_slowlog: false, environment: prod}"
)]
#[case::proxy(
    &["--kind=haproxy", "--custom-parameters=--listen-port=8404"],
    "HAProxy",
    "{scheme: http, metrics_path: /metrics, listen_port: 8404}"
)]
#[tokio::test]
async fn a_service_is_added_and_annotated(#[case] flags: &[&str], #[case] kind: &str, #[case] own_fields: &str) {
    let (authority, requests) = (authority(), Requests::default());
    let port = start_server(&authority, "127.0.0.1", requests.clone()).await;
    let (service, _file) = service(flags, port, &authority).await;
    service.register().await.unwrap();

    let mut expected = json!({
        "node_id": "/node_id/2", "service_name": "ns-db-0", "cluster": "eu-db", "metrics_mode": 2,
        "skip_connection_check": true,
    });
    json_patch::merge(&mut expected, &crate::fixtures::yaml(own_fields));
    let [(head, added), (_, annotation)] = <[_; 2]>::try_from(requests.lock().clone()).unwrap();
    assert!(head.starts_with(&format!("POST /v1/management/{kind}/Add ")), "{head}");
    assert!(head.contains("authorization: Basic YXBpX2tleTprZXk="), "{head}");
    assert_eq!((added, annotation), (expected, json!({"text": "Service restarted", "service_names": ["ns-db-0"]})));
}

#[rstest]
#[tokio::test]
async fn a_service_token_goes_to_the_api_of_pmm_3(#[values("mysql", "haproxy")] kind: &str) {
    let (authority, requests) = (authority(), Requests::default());
    let port = start_server(&authority, "127.0.0.1", requests.clone()).await;
    let (service, _file) = service(&["--kind", kind, "--server-user=service_token"], port, &authority).await;
    service.register().await.unwrap();

    let [(head, added), (annotated, _)] = <[_; 2]>::try_from(requests.lock().clone()).unwrap();
    assert!(head.starts_with("POST /v1/management/services ") && head.contains("authorization: Bearer key"), "{head}");
    assert_eq!(added[kind]["service_name"], "ns-db-0");
    assert!(annotated.starts_with("POST /v1/management/annotations "), "{annotated}");
}

#[rstest]
#[case::another_authority(false, "127.0.0.1")]
#[case::another_name(true, "pmm.invalid")]
#[tokio::test]
async fn a_server_that_cannot_be_verified_gets_nothing(#[case] is_trusted: bool, #[case] name: &str) {
    let (trusted, requests) = (authority(), Requests::default());
    let signer = if is_trusted { trusted.clone() } else { authority() };
    let port = start_server(&signer, name, requests.clone()).await;
    let (service, _file) = service(&["--kind=mysql"], port, &trusted).await;
    let (path, request) = service.request(&service.agent_status().await.unwrap());
    let error = format!("{:#}", service.server.post(path, &request).await.unwrap_err());
    assert!(error.contains("pmmserverca") && !error.contains("hunter2"), "{error}");
    assert_eq!(*requests.lock(), []);
}
