//! Sends the collector the transactions that follow its archive.

use std::io;

use jiff::Timestamp;
use quorate_backup::{Failure, Reason, logs::Range, transfer::Connection};
use tokio::sync::mpsc;

use super::{
    Coverage, ask,
    binlog::{BROKEN, MAGIC},
    catch_up,
    coverage::{Covered, Listing},
    wire::Offer,
};
use crate::{
    engine::engine_version,
    sql::{ServerStatus, Session},
};

pub(super) async fn send(
    connection: &mut Connection,
    coverage: Option<&Coverage>,
    history: &str,
    after: Option<u64>,
) -> Result<(), Failure> {
    let asked = Timestamp::now();
    let (session, status) = catch_up().await?;
    let Some(coverage) = coverage.filter(|_| status.uuid == history) else {
        session.close().await;
        return connection.send_message(Ok(Offer::Lacks { next: None })).await;
    };
    let mut round = Round { coverage, session, status, asked };
    let sent = round.send(connection, after).await;
    round.session.close().await;
    sent
}

struct Round<'a> {
    coverage: &'a Coverage,
    session: Session,
    status: ServerStatus,
    /// The server has every transaction that was acknowledged before this time.
    asked: Timestamp,
}

impl Round<'_> {
    async fn send(&mut self, connection: &mut Connection, after: Option<u64>) -> Result<(), Failure> {
        if self.coverage.was_reset().map_err(unreadable)? {
            self.begin_anew(0).await?;
        }
        let last = self.last_transaction().await?;
        if after.is_some_and(|after| after < last) {
            ask("close the binary log", self.session.close_log()).await?;
        }
        let files = self.coverage.files().map_err(unreadable)?;
        let logs = Listing { files, seen: self.last_transaction().await? };
        let mut runs = self.coverage.covered(&self.status.uuid, &logs, false).await.map_err(unreadable)?;
        if after.is_some_and(|after| runs.iter().all(|run| run.after > after)) {
            runs = self.coverage.covered(&self.status.uuid, &logs, true).await.map_err(unreadable)?;
        }
        let covers = |run: &&Covered| {
            after.is_some_and(|after| run.after <= after && run.last.map_or(after <= last, |it| after < it.number))
        };
        let (Some(run), Some(after)) = (runs.iter().rfind(covers), after) else {
            let next = runs.iter().map(|run| run.after).filter(|start| Some(*start) > after).min();
            return connection.send_message(Ok(Offer::Lacks { next })).await;
        };
        self.send_run(connection, run, Range { after, last: run.last.map_or(last, |it| it.number) }).await
    }

    async fn send_run(&mut self, connection: &mut Connection, run: &Covered, range: Range) -> Result<(), Failure> {
        let (engine, is_current) = (engine_version(&self.status.version), run.last.is_none());
        let until = run.last.map_or(self.asked, |it| Timestamp::from_second(it.second.into()).unwrap_or_default());
        connection.send_message(Ok(Offer::Covers { engine, range, until, is_current })).await?;
        connection.send(MAGIC).await?;
        let (sink, mut pieces) = mpsc::channel::<Vec<u8>>(1);
        let forward = async {
            while let Some(piece) = pieces.recv().await {
                connection.send(&piece).await?;
            }
            Ok(())
        };
        let read = async { Ok::<_, Failure>(self.coverage.read_range(run, range, sink).await) };
        let why = match tokio::try_join!(read, forward)?.0 {
            Ok(highest) if is_current && highest > self.last_transaction().await? => {
                "a GTID is not the cluster's".to_owned()
            }
            Ok(_) => return connection.send_message(Ok(())).await,
            Err(error) if error.kind() == BROKEN => error.to_string(),
            Err(error) => return Err(unreadable(error)),
        };
        // The archive cannot hold such a transaction, so it gets a gap, even if that costs the next number.
        self.begin_anew(range.after.saturating_add(1)).await?;
        Err(Failure::new(Reason::TransferFailed, format!("the node's binary log cannot be archived: {why}")))
    }

    async fn last_transaction(&mut self) -> Result<u64, Failure> {
        let state = ask("find the log's end", self.session.log_state()).await?;
        let filtered =
            "the binary log leaves out databases; remove binlog_do_db and binlog_ignore_db from pxc.configuration";
        if state.leaves_out_databases {
            Err(Failure::new(Reason::Unsupported, filtered))
        } else {
            Ok(state.last_transaction)
        }
    }

    /// Gives up the logs so far. The new ones cover no number up to `at_least`.
    async fn begin_anew(&mut self, at_least: u64) -> Result<(), Failure> {
        let floor = self.last_transaction().await?;
        ask("close the binary log", self.session.close_log()).await?;
        self.coverage.begin_anew(self.last_transaction().await?.max(at_least), floor).map_err(unreadable)
    }
}

#[expect(clippy::needless_pass_by_value, reason = "it is passed to map_err")]
fn unreadable(error: io::Error) -> Failure {
    Failure::new(Reason::TransferFailed, format!("could not send the node's binary log: {error}"))
}
