//! SQL from the test's own process, through a Service's node port.

use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, Result, bail};
use mysql_async::{
    Conn, OptsBuilder, SslOpts,
    prelude::{FromRow, Queryable},
};
use tokio::time::timeout;

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
/// A commit waits while Galera expels a dead node, which takes it 5 s and more.
const QUERY_DEADLINE: Duration = Duration::from_secs(15);

pub(crate) const ACCESS_DENIED: u16 = 1045;
pub(crate) const COMMAND_DENIED: u16 = 1142;

/// Where to connect, and as whom.
#[derive(Clone)]
pub(crate) struct Login {
    pub(crate) address: SocketAddr,
    /// The name that a client in the cluster would dial, which the certificate must have.
    pub(crate) host: String,
    /// As PEM. With one, sessions use TLS and the server's certificate is checked in full.
    pub(crate) authority: Option<Vec<u8>>,
    pub(crate) user: String,
    pub(crate) password: String,
}

impl Login {
    pub(crate) fn with_account(&self, user: &str, password: &str) -> Self {
        Self { user: user.to_owned(), password: password.to_owned(), ..self.clone() }
    }

    pub(crate) async fn open(&self) -> Result<Session> {
        let tls = self.authority.clone().map(|authority| {
            SslOpts::default()
                .with_root_certs(vec![authority.into()])
                .with_disable_built_in_roots(true)
                .with_danger_tls_hostname_override(Some(self.host.clone()))
        });
        // Left unset, the last three are asked for with a query.
        let options = OptsBuilder::default()
            .ip_or_hostname(self.address.ip().to_string())
            .tcp_port(self.address.port())
            .ssl_opts(tls)
            .user(Some(&self.user))
            .pass(Some(&self.password))
            .prefer_socket(false)
            .max_allowed_packet(Some(1 << 20))
            .wait_timeout(Some(28_800));
        let connect = async { anyhow::Ok(timeout(CONNECT_DEADLINE, Conn::new(options)).await??) };
        connect.await.map(Session).with_context(|| format!("cannot log in to {} as {}", self.host, self.user))
    }

    /// Runs one query on a connection of its own.
    pub(crate) async fn rows<T: FromRow + Send + 'static>(&self, query: &str) -> Result<Vec<T>> {
        let mut session = self.open().await?;
        let rows = session.rows(query).await;
        session.close().await;
        rows
    }

    pub(crate) async fn value(&self, query: &str) -> Result<String> {
        self.rows(query).await?.pop().with_context(|| format!("no row from: {query}"))
    }

    pub(crate) async fn execute(&self, statement: &str) -> Result<()> {
        self.rows::<mysql_async::Row>(statement).await.map(drop)
    }

    /// A status variable of a new session.
    pub(crate) async fn status(&self, name: &str) -> Result<String> {
        let row = self.rows::<(String, String)>(&format!("SHOW STATUS LIKE '{name}'")).await?.pop();
        Ok(row.with_context(|| format!("the server has no status variable {name}"))?.1)
    }

    /// Fails unless the server itself turns down the login or the statement, and with this error.
    pub(crate) async fn is_denied(&self, statement: &str, code: u16) -> Result<()> {
        let Err(error) = self.execute(statement).await else { bail!("{} was allowed to: {statement}", self.user) };
        match error.downcast_ref() {
            Some(mysql_async::Error::Server(refusal)) if refusal.code == code => Ok(()),
            _ => Err(error.context(format!("expected error {code}"))),
        }
    }
}

pub(crate) struct Session(Conn);

impl Session {
    pub(crate) async fn rows<T: FromRow + Send + 'static>(&mut self, query: &str) -> Result<Vec<T>> {
        let run = async { anyhow::Ok(timeout(QUERY_DEADLINE, self.0.query(query)).await??) };
        run.await.with_context(|| format!("cannot run: {query}"))
    }

    /// A server logs each connection that ends without a goodbye. One that cannot take it is already gone.
    pub(crate) async fn close(self) {
        let _ = timeout(Duration::from_secs(1), self.0.disconnect()).await;
    }
}
