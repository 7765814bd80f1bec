//! What an application would do.

use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, Result};
use mysql_async::{Conn, OptsBuilder, prelude::Queryable};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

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

/// One query on a connection of its own.
pub(crate) async fn value(address: SocketAddr, expression: &str) -> Result<String> {
    let query = async {
        let mut session = Session::open(address).await?;
        let value = session.value(expression).await?;
        session.0.disconnect().await?;
        Ok(value)
    };
    timeout(Duration::from_secs(5), query).await.context("the query hangs")?
}

/// Sends `request`, and reads until the other end closes.
pub(crate) async fn exchange(address: SocketAddr, request: &str) -> Result<String> {
    let mut connection = TcpStream::connect(address).await?;
    connection.write_all(request.as_bytes()).await?;
    let mut reply = String::new();
    timeout(Duration::from_secs(10), connection.read_to_string(&mut reply)).await??;
    Ok(reply)
}
