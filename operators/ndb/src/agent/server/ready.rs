//! Checks that a server is ready. A newly initialised ordinal 0 first stores the operator's accounts in NDB, and any
//! new server first creates the views, routines, triggers and events that it has fetched from a peer.
//!
//! An initialisation needs NDB only for those accounts. Starting a temporary server for them would delay the real one
//! by about 15 s, because NDB holds a node id for some seconds after its process ends.

use std::path::Path;

use anyhow::{Context, ensure};
use quorate_mysql::connection::Address;

use super::directory::Directory;
use crate::{
    engine::{Password, SqlError},
    sql::{COPIER, Definition, HEALTH_CHECKER, INSTALLER, Session},
};

pub(super) async fn check(socket: &Path, data: Directory<'_>) -> anyhow::Result<()> {
    let (socket, password) = (Address::Socket(socket.to_owned()), data.checker_password()?);
    let session = Session::open(socket.clone(), HEALTH_CHECKER, &password).await;
    ensure!(
        !matches!(session, Err(SqlError::Denied)),
        "the server refuses {HEALTH_CHECKER}@localhost; give it the password in healthcheck.cnf in the data directory"
    );
    // A server that is busy with its clients must stay in its Service, or they would all move to the next one.
    if matches!(session, Err(SqlError::Full)) && data.pending()?.is_none() && data.definitions()?.is_none() {
        return Ok(());
    }
    let mut session = session?;
    let is_connected = session.is_connected_to_ndb().await;
    session.close().await;
    ensure!(is_connected?, "the server answers, but is not connected to the data nodes");

    if let Some(script) = data.pending()? {
        install(socket.clone(), &password, &script).await.context("could not store the operator's accounts")?;
        data.forget_pending()?;
    }
    if let Some(definitions) = data.definitions()? {
        let skipped = copy(socket, &password, &definitions).await.context("could not finish the copy from a peer")?;
        data.note_skipped(&skipped)?;
        data.forget_definitions()?;
    }
    Ok(())
}

/// Returns why some definitions were left out. If the probe's time runs out, the next probe carries on.
async fn copy(socket: Address, password: &Password, definitions: &[Definition]) -> Result<Vec<String>, SqlError> {
    let mut session = match Session::administer(socket, COPIER, password).await {
        // The copy's last statement has dropped this account.
        Err(SqlError::Denied) => return Ok(Vec::new()),
        session => session?,
    };
    let outcome = session.copy(definitions).await;
    session.close().await;
    outcome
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
