//! One small HTTP exchange, for talking to agents and engines. The caller sets the deadline.

use std::net::SocketAddr;

use bytes::Bytes;
use http::{Request, StatusCode, header};
use http_body_util::{BodyExt, Full, Limited};
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};

/// The largest reply that is read. It is far above any that an agent gives.
const REPLY_BYTES: usize = 1024 * 1024;

/// Why there is no reply.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Nothing accepted the connection.
    #[error("could not connect to {0}: {1}")]
    Connect(SocketAddr, std::io::Error),
    /// The connection broke, or did not carry HTTP.
    #[error("no valid reply from {0}: {1}")]
    Exchange(SocketAddr, Box<dyn std::error::Error + Send + Sync>),
}

/// Sends one request on a new connection.
pub async fn send(
    address: SocketAddr,
    request: http::request::Builder,
    body: impl Into<Bytes>,
) -> Result<(StatusCode, Bytes), Error> {
    let stream = TcpStream::connect(address).await.map_err(|error| Error::Connect(address, error))?;
    send_on(stream, address, request, body).await
}

/// As [`send`], on a connection that is already made, with or without TLS. A request that names no host gets `address`.
pub async fn send_on(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    address: SocketAddr,
    request: http::request::Builder,
    body: impl Into<Bytes>,
) -> Result<(StatusCode, Bytes), Error> {
    let names_host = request.headers_ref().is_some_and(|headers| headers.contains_key(header::HOST));
    let request = if names_host { request } else { request.header(header::HOST, address.to_string()) };
    let request = request.body(Full::new(body.into()));
    exchange(stream, request).await.map_err(|error| Error::Exchange(address, error))
}

async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    request: http::Result<Request<Full<Bytes>>>,
) -> Result<(StatusCode, Bytes), Box<dyn std::error::Error + Send + Sync>> {
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    let reply = async move {
        let (head, body) = sender.send_request(request?).await?.into_parts();
        Ok((head.status, Limited::new(body, REPLY_BYTES).collect().await?.to_bytes()))
    };
    // Driven here rather than spawned, so that the caller's deadline closes the socket too.
    let connection = async {
        let _ = connection.await;
        std::future::pending().await
    };
    tokio::select! {
        reply = reply => reply,
        never = connection => never,
    }
}
