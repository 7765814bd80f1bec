//! One check of one node.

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
pub(super) async fn log_in(address: IpAddr) -> anyhow::Result<Session> {
    let endpoint = Endpoint::Tcp { address: (address, ADMIN_PORT).into(), authority: settings::authority()? };
    Ok(Session::open(&endpoint, Account::Monitor, &settings::monitor_password()?).await?)
}

/// A node that has vanished fails within `interval`, while one that is only busy gets the whole connection timeout.
pub(super) async fn status(address: IpAddr, interval: Duration) -> Result<ServerStatus, Failure> {
    let patience = settings::connection_timeout();
    tokio::select! {
        biased;
        answer = ask(address) => answer.map_err(Failure::Failed),
        () = vanished(address, interval) => Err(Failure::Failed(anyhow!("it accepts no connections"))),
        () = sleep(patience) => Err(Failure::Hung(patience)),
    }
}

async fn ask(address: IpAddr) -> anyhow::Result<ServerStatus> {
    let mut session = log_in(address).await?;
    let status = session.status().await;
    session.close().await;
    Ok(status?)
}

/// The node's kernel accepts a connection however busy its server is. The server logs such a bare one, so it is tried
/// only once the answer is late.
async fn vanished(address: IpAddr, interval: Duration) {
    sleep(interval / 4).await;
    while let Ok(Ok(connection)) = timeout(interval / 2, TcpStream::connect((address, ADMIN_PORT))).await {
        drop(connection);
        sleep(interval).await;
    }
}
