//! Applies archived transactions to the staging server.
//!
//! The agent itself chooses the transactions, because `mariadb-binlog` succeeds even if it never reaches a stop target.

use quorate_agent::children::Children;
use quorate_backup::tool::{Input, Tool, new_pipe};
use std::{
    fs::{self, File},
    io::{PipeWriter, Write},
    process::Command,
};

use jiff::Timestamp;
use quorate_backup::{
    Failure, OrFail, Reason, RestoredTo,
    job::{DueLogs, announce_replay},
    logs::{Choice, STREAM},
};
use tokio::task::spawn_blocking;

use crate::{
    agent::{
        mounted_password,
        node::{
            backup::{
                binlog::{Filter, MAGIC, Transaction},
                tools::login,
            },
            files,
        },
    },
    engine::Account,
    sql::Flavour,
};

/// Returns the last transaction that was applied, if any was due.
pub(super) async fn replay(
    children: &Children,
    mut logs: DueLogs,
    history: &str,
) -> Result<Option<RestoredTo>, Failure> {
    announce_replay().await;
    let (mut player, mut last) = (None::<Player>, None::<Transaction>);
    let mut play = async || {
        while let Some(segment) = logs.next_segment().await? {
            let mut filter = Filter::default();
            let apply = async |piece: bytes::Bytes| {
                let is_due = |it: Transaction| {
                    let is_due = logs.selection.choose(it.number, it.second.into()) == Choice::Apply;
                    last = is_due.then_some(it).or(last);
                    is_due
                };
                let events = filter.feed(&piece, is_due).or_fail(Reason::Corrupt, "read a segment of the logs")?;
                match &mut player {
                    _ if events.is_empty() => Ok(()),
                    Some(player) => player.input.write(events.into()).await,
                    None => player.insert(Player::start(children)?).input.write([MAGIC, &events].concat().into()).await,
                }
            };
            segment.read(STREAM, apply).await?;
        }
        Ok(())
    };
    let written = play().await;
    let Some(player) = player else { return written.map(|()| None) };
    let applied = player.finish(written).await?;
    let Some(Transaction { number, second }) = last else { return Ok(None) };
    if applied != Some(number) {
        return Err(Failure::new(
            Reason::ToolFailed,
            format!("the replay of the logs did not end at transaction {number}"),
        ));
    }
    Ok(Some(RestoredTo {
        position: format!("{history}:{number}"),
        time: Timestamp::from_second(second.into()).unwrap_or_default(),
    }))
}

/// The pipeline `mariadb-binlog | mariadb`.
struct Player {
    input: Input,
    decoder: Tool,
    /// The client's input, to which the decoder also writes.
    statements: PipeWriter,
    client: Tool,
}

impl Player {
    fn start(children: &Children) -> Result<Self, Failure> {
        let password = mounted_password(Account::Operator).or_fail(Reason::JobFailed, "log in")?;
        let ((input, events), (client_input, statements)) = (Input::new()?, new_pipe()?);
        let (mut decoder, mut client) = (Command::new("mariadb-binlog"), Command::new("mariadb"));
        let mut connect = || {
            fs::write(files::CLIENT_LOGIN, login("client", Flavour::MariaDb, Account::Operator, &password))?;
            decoder.stdout(statements.try_clone()?);
            client.stdout(File::create(files::CLIENT_OUTPUT)?);
            Ok(())
        };
        connect().map_err(|error| Failure::of_files("prepare the replay", &error))?;
        decoder.args(["--no-defaults", "--skip-gtid-strict-mode", "--verify-binlog-checksum", "-"]);
        // The client must not quote a statement that fails, because it holds the user's data.
        client.arg(format!("--defaults-file={}", files::CLIENT_LOGIN)).args(["--binary-mode", "--skip-column-names"]);
        client.args(["--skip-reconnect", "--max-allowed-packet=1G", "--loose-skip-print-query-on-error"]);
        let client = Tool::start(children, client, client_input)?;
        Ok(Self { input, decoder: Tool::start(children, decoder, events)?, statements, client })
    }

    /// Waits for both tools, and returns the number of the last transaction that the server was given.
    async fn finish(self, written: Result<(), Failure>) -> Result<Option<u64>, Failure> {
        let Self { input, mut decoder, mut statements, mut client } = self;
        let decoded = input.close(written, &mut decoder).await;
        if decoded.as_ref().is_err_and(|failure| failure.reason != Reason::ToolFailed) {
            return decoded.map(|()| None);
        }
        // If this write fails, the client has ended and tells why. Its failure also makes the decoder fail.
        let _ = spawn_blocking(move || statements.write_all(b"SELECT @@session.gtid_seq_no;\n")).await;
        client.finish().await.and(decoded)?;
        let output =
            fs::read(files::CLIENT_OUTPUT).map_err(|error| Failure::of_files("read the client's output", &error))?;
        Ok(String::from_utf8_lossy(&output).lines().next_back().and_then(|line| line.parse().ok()))
    }
}
