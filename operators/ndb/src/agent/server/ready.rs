//! Telling when a server is ready, which a new ordinal 0 is only once it has given NDB the stored accounts.
//!
//! Those accounts are all that an initialisation needs NDB for. A server started just for them would hold up the real
//! one by a quarter of a minute, as NDB keeps a node id for some seconds after its user has gone.

use std::path::Path;

use anyhow::{Context, ensure};

use super::directory::Directory;
use crate::{
    engine::{Password, SqlError},
    sql::{Endpoint, HEALTH_CHECKER, INSTALLER, Session},
};

pub(super) async fn check(socket: &Path, data: Directory<'_>) -> anyhow::Result<()> {
    let (socket, password) = (Endpoint::Socket(socket), data.checker_password()?);
    let session = Session::open(socket, HEALTH_CHECKER, &password).await;
    ensure!(
        !matches!(session, Err(SqlError::Denied)),
        "the server refuses {HEALTH_CHECKER}@localhost; give it the password in healthcheck.cnf in the data directory"
    );
    let mut session = session?;
    let is_connected = session.is_connected_to_ndb().await;
    session.close().await;
    ensure!(is_connected?, "the server answers, but is not connected to the data nodes");

    if let Some(script) = data.pending()? {
        install(socket, &password, &script).await.context("could not store the operator's accounts")?;
        data.forget_pending()?;
    }
    Ok(())
}

async fn install(socket: Endpoint<'_>, password: &Password, script: &str) -> Result<(), SqlError> {
    let mut session = match Session::administer(socket, INSTALLER, password).await {
        // The script's last statement has dropped this account.
        Err(SqlError::Denied) => return Ok(()),
        session => session?,
    };
    let outcome = session.install(script).await;
    session.close().await;
    outcome
}
