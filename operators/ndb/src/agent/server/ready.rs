//! Checks that a server is ready. A newly initialised ordinal 0 first stores the operator's accounts in NDB.
//!
//! An initialisation needs NDB only for those accounts. Starting a temporary server for them would delay the real one
//! by about 15 s, because NDB holds a node id for some seconds after its process ends.

use std::path::Path;

use anyhow::{Context, ensure};
use quorate_mysql::connection::Address;

use super::directory::Directory;
use crate::{
    engine::{Password, SqlError},
    sql::{HEALTH_CHECKER, INSTALLER, Session},
};

pub(super) async fn check(socket: &Path, data: Directory<'_>) -> anyhow::Result<()> {
    let (socket, password) = (Address::Socket(socket.to_owned()), data.checker_password()?);
    let session = Session::open(socket.clone(), HEALTH_CHECKER, &password).await;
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

async fn install(socket: Address, password: &Password, script: &str) -> Result<(), SqlError> {
    let mut session = match Session::administer(socket, INSTALLER, password).await {
        // The script's last statement has dropped this account.
        Err(SqlError::Denied) => return Ok(()),
        session => session?,
    };
    let outcome = session.install(script).await;
    session.close().await;
    outcome
}
