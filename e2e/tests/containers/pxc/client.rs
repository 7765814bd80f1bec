//! The requests that an application or the operator would send.

use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, Result};
use mysql_async::{Conn, OptsBuilder, prelude::Queryable};
use serde_json::Value;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

use crate::lab::{Container, shell};

pub(crate) struct Session(Conn);

impl Session {
    pub(crate) async fn open(address: SocketAddr) -> Result<Self> {
        let options = OptsBuilder::default().ip_or_hostname(address.ip().to_string()).tcp_port(address.port());
        Ok(Self(Conn::new(options.user(Some("app")).prefer_socket(false)).await?))
    }

    pub(crate) async fn value(&mut self, expression: &str) -> Result<String> {
        self.0.query_first(format!("SELECT {expression}")).await?.context("no row")
    }

    /// The pod that serves this session.
    pub(crate) async fn node(&mut self) -> Result<String> {
        self.value("@@hostname").await
    }

    pub(crate) async fn execute(&mut self, statement: &str) -> Result<()> {
        Ok(self.0.query_drop(statement).await?)
    }

    /// Succeeds if the other end has closed the session. One that merely hangs does not count.
    pub(crate) async fn is_closed(&mut self) -> Result<()> {
        self.node().await.err().map(drop).context("the session is still open")
    }
}

/// Runs one query on a new connection.
pub(crate) async fn value(address: SocketAddr, expression: &str) -> Result<String> {
    let query = async {
        let mut session = Session::open(address).await?;
        let value = session.value(expression).await?;
        session.0.disconnect().await?;
        Ok(value)
    };
    timeout(Duration::from_secs(5), query).await.context("the query hangs")?
}

/// Posts `body` to an agent, and returns the status code.
pub(crate) async fn post(address: SocketAddr, path: &str, body: &Value) -> Result<u16> {
    let body = body.to_string();
    let headers = format!("content-type: application/json\r\ncontent-length: {}", body.len());
    let reply = exchange(address, &format!("POST {path} HTTP/1.0\r\n{headers}\r\n\r\n{body}")).await?;
    Ok(reply.split(' ').nth(1).with_context(|| format!("the agent answered {reply}"))?.parse()?)
}

/// The HMAC with which the operator would sign `text`, made by the OpenSSL in `container`.
pub(crate) async fn sign(container: &Container, key: &str, text: &str) -> Result<Vec<u8>> {
    let command = format!("printf %s '{text}' | openssl dgst -sha256 -hmac '{key}' -binary | od -An -v -tu1");
    Ok(shell(container, &command).await?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?)
}

/// Sends `request`, and reads until the other end closes.
pub(crate) async fn exchange(address: SocketAddr, request: &str) -> Result<String> {
    let mut connection = TcpStream::connect(address).await?;
    connection.write_all(request.as_bytes()).await?;
    let mut reply = String::new();
    timeout(Duration::from_secs(10), connection.read_to_string(&mut reply)).await??;
    Ok(reply)
}
