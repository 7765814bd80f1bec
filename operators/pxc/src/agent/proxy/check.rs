//! Checks the health of one node.

use std::{net::IpAddr, time::Duration};

use anyhow::anyhow;
use tokio::{
    net::TcpStream,
    time::{sleep, timeout},
};

use super::settings;
use crate::{
    engine::Account,
    layout::ADMIN_PORT,
    sql::{Endpoint, ServerStatus, Session},
};

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{0}")]
    Failed(anyhow::Error),
    #[error("it accepts connections but gave no answer in {0:?}")]
    Hung(Duration),
}

/// Logs in as `monitor` on the admin port, over verified TLS unless the cluster has none.
async fn log_in(address: IpAddr) -> anyhow::Result<Session> {
    let endpoint = Endpoint::AdminPort(address, settings::authority()?);
    Ok(Session::open(&endpoint, Account::Monitor, &settings::monitor_password()?).await?)
}

/// Reads a node's status. An unreachable node fails within `interval`, while a busy one gets the whole connection
/// timeout.
pub(super) async fn status(address: IpAddr, interval: Duration) -> Result<ServerStatus, Failure> {
    let limit = settings::connection_timeout();
    tokio::select! {
        biased;
        answer = ask(address) => answer.map_err(Failure::Failed),
        () = until_unreachable(address, interval) => Err(Failure::Failed(anyhow!("it accepts no connections"))),
        () = sleep(limit) => Err(Failure::Hung(limit)),
    }
}

async fn ask(address: IpAddr) -> anyhow::Result<ServerStatus> {
    let mut session = log_in(address).await?;
    let status = session.status().await;
    session.close().await;
    Ok(status?)
}

/// Returns once the node refuses or ignores a TCP connection, which its kernel accepts however busy the server is. The
/// server logs each such connection, so the first is made only when the status query is late.
async fn until_unreachable(address: IpAddr, interval: Duration) {
    sleep(interval / 4).await;
    while let Ok(Ok(connection)) = timeout(interval / 2, TcpStream::connect((address, ADMIN_PORT))).await {
        drop(connection);
        sleep(interval).await;
    }
}
