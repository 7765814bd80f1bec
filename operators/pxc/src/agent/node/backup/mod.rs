//! A database node's part in backups. It sends copies and logs to the Jobs in [`super::job`], and pulls a staged copy.

pub(super) mod binlog;
mod copy;
mod coverage;
mod logs;
pub(super) mod restore;
pub(super) mod tools;
pub(super) mod wire;

use quorate_agent::children::Children;
use std::{fmt::Display, path::Path, sync::Arc, time::Duration};

use anyhow::Context;
use quorate_backup::{
    Failure, OrFail, Reason,
    transfer::{self, Caller, Listener},
};
use tokio::{sync::watch, time::timeout};

pub(super) use coverage::{Coverage, LOG_INDEX, LOG_NAME, RECORD, UNFINISHED_RECORD};
use wire::Request;

use super::files;
use crate::{
    agent::{mounted_password, mounted_token},
    engine::Account,
    sql::{Endpoint, ServerStatus, Session},
};

const SQL_LIMIT: Duration = Duration::from_secs(60);

/// Answers the Jobs' requests.
pub(super) struct Sender {
    children: Children,
    /// It is `None` if the server keeps no logs for point-in-time recovery.
    coverage: Option<Coverage>,
    /// Changes with each request for a copy, which ends the copy before it.
    newest_copy: watch::Sender<()>,
}

impl Sender {
    pub(super) async fn listen(children: Children, coverage: Option<Coverage>) -> anyhow::Result<()> {
        let listener = Listener::bind(transfer::PORT).await;
        let listener = listener.with_context(|| format!("could not listen on port {}", transfer::PORT))?;
        let sender = Arc::new(Self { children, coverage, newest_copy: watch::Sender::default() });
        tokio::spawn(async move {
            loop {
                tokio::spawn(sender.clone().answer(listener.accept().await));
            }
        });
        Ok(())
    }

    async fn answer(self: Arc<Self>, caller: Caller) -> Option<()> {
        let (mut connection, request) = caller.admit(&mounted_token().ok()?).await?;
        let sent = match request {
            Request::Copy => {
                // A Job on a machine that is gone never closes its connection, and its tool may hold locks.
                self.newest_copy.send_replace(());
                let mut newest = self.newest_copy.subscribe();
                tokio::select! {
                    sent = copy::send(&mut connection, &self.children, self.coverage.as_ref()) => sent,
                    _ = newest.changed() => Err(Failure::new(Reason::TransferFailed, "another Job has asked for a copy")),
                }
            }
            Request::Logs { history, after } => {
                logs::send(&mut connection, self.coverage.as_ref(), &history, after).await
            }
        };
        let failure = sent.err()?;
        log!("a transfer has failed: {failure}");
        connection.send_message(Err::<(), _>(failure)).await.ok()
    }
}

/// Logs in to this node's server, once that has applied every write which any node has acknowledged.
async fn catch_up() -> Result<(Session, ServerStatus), Failure> {
    let log_in = async {
        let (socket, password) =
            (Endpoint::Socket(Path::new(files::SOCKET).into()), mounted_password(Account::Operator)?);
        let mut session = Session::open(&socket, Account::Operator, &password).await?;
        session.catch_up().await?;
        let status = session.status().await?;
        anyhow::Ok((session, status))
    };
    ask("log in to the node's server", log_in).await
}

/// Runs statements within a limit, so that a server which hangs does not collect the sessions of callers that have gone.
async fn ask<T>(action: &str, statements: impl Future<Output = Result<T, impl Display>>) -> Result<T, Failure> {
    timeout(SQL_LIMIT, statements)
        .await
        .or_fail(Reason::TransferFailed, action)?
        .or_fail(Reason::TransferFailed, action)
}
