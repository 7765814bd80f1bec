//! The agent's sessions with its own server.

use std::{net::IpAddr, time::Duration};

use anyhow::Context;
use tokio::time::timeout;

use super::files;
use crate::{
    agent::mounted_password,
    engine::Account,
    sql::{Endpoint, ServerStatus, Session},
};

const TIMEOUT: Duration = Duration::from_secs(5);
const LOAD_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Monitor {
    admin_port: Endpoint,
    session: Option<Session>,
    last_failure: String,
}

impl Monitor {
    pub(super) fn new(address: IpAddr, tls: bool) -> anyhow::Result<Self> {
        let authority = tls.then(|| std::fs::read(files::AUTHORITY)).transpose()?;
        Ok(Self { admin_port: Endpoint::AdminPort(address, authority), session: None, last_failure: String::new() })
    }

    /// Returns the server's status, if it answers.
    pub(super) async fn status(&mut self) -> Option<ServerStatus> {
        let asked = timeout(TIMEOUT, self.ask()).await.context("it took too long").flatten();
        let failure = asked.as_ref().err().map(ToString::to_string).unwrap_or_default();
        if !failure.is_empty() && failure != self.last_failure {
            log!("the server does not answer for now: {failure}");
        }
        self.last_failure = failure;
        asked.ok()
    }

    async fn ask(&mut self) -> anyhow::Result<ServerStatus> {
        // The session is taken out of `self`, so that it is not reused if the query fails or is cancelled.
        let mut session = match self.session.take() {
            Some(session) => session,
            None => self.open(Account::Monitor).await?,
        };
        let status = session.status().await?;
        self.session = Some(session);
        Ok(status)
    }

    /// Logs in on the admin port, or else on the Unix socket. Without the fallback, a certificate that our client
    /// rejects, such as an expired one, would get a healthy server stopped.
    async fn open(&self, account: Account) -> anyhow::Result<Session> {
        let password = mounted_password(account)?;
        let socket = Endpoint::Socket(files::SOCKET.into());
        match Session::open(&self.admin_port, account, &password).await {
            Ok(session) => Ok(session),
            Err(error) => Session::open(&socket, account, &password).await.map_err(|_| error.into()),
        }
    }

    /// Makes the server fail HAProxy's checks.
    pub(super) async fn announce_leaving(&self) {
        let announce = async {
            let mut session = self.open(Account::Operator).await?;
            let flavour = session.status().await?.flavour();
            session.execute(&flavour.announce_leaving()).await?;
            session.close().await;
            anyhow::Ok(())
        };
        if let Err(error) = timeout(TIMEOUT, announce).await.context("it took too long").flatten() {
            log!("could not mark the server as leaving: {error}");
        }
    }

    /// Returns the GTID number of the server's last transaction.
    pub(super) async fn last_transaction(&self) -> anyhow::Result<u64> {
        let ask = async {
            let mut session = self.open(Account::Monitor).await?;
            let state = session.log_state().await;
            session.close().await;
            Ok(state?.last_transaction)
        };
        timeout(TIMEOUT, ask).await.context("it took too long").flatten()
    }

    /// Fills the server's time-zone tables if they are empty. The server runs without them if that fails.
    pub(super) async fn load_time_zones(&self) {
        let load = async {
            let mut session = self.open(Account::Operator).await?;
            let loaded = session.load_time_zones().await;
            session.close().await;
            anyhow::Ok(loaded?)
        };
        match timeout(LOAD_TIMEOUT, load).await.context("it took too long").flatten() {
            Ok(true) => log!("loaded the time-zone tables"),
            Ok(false) => {}
            Err(error) => log!("could not load the time-zone tables; it is tried again at the next start: {error}"),
        }
    }

    pub(super) async fn close(&mut self) {
        if let Some(session) = self.session.take() {
            let _ = timeout(Duration::from_secs(1), session.close()).await;
        }
    }
}
