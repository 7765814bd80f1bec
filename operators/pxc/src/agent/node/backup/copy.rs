//! Sends a copy of the node's data, as the engine's backup tool makes it.

use quorate_agent::children::Children;
use quorate_backup::tool::{Tool, new_pipe};
use std::{fs, path::Path, process::Stdio};

use anyhow::Context;
use jiff::Timestamp;
use quorate_backup::{EngineVersion, Failure, OrFail, Reason, Summary, transfer::Connection};
use tokio::net::unix::pipe;

use super::{
    Coverage, ask, catch_up,
    coverage::file_number,
    tools::{Program, login},
};
use crate::{
    agent::{mounted_password, node::files},
    engine::{Account, engine_version},
    layout,
    sql::{Flavour, LogState},
};

const OPTIONS: &str = "tool.cnf";
/// The names under which MariaDB's releases write the tool's report.
const REPORTS: [&str; 2] = ["mariadb_backup_info", "xtrabackup_info"];

pub(super) async fn send(
    connection: &mut Connection,
    children: &Children,
    logs: Option<&Coverage>,
) -> Result<(), Failure> {
    let (mut session, status) = catch_up().await?;
    let logs = match logs {
        Some(coverage) => Some((coverage, ask("find the log's end", session.log_state()).await?)),
        None => None,
    };
    session.close().await;

    let engine = engine_version(&status.version);
    let (output, mut tool) = start_tool(children, &engine)?;
    connection.send_all(output).await?;
    tool.finish().await?;

    let last_transaction = match logs {
        // The copy is good even if the log cannot be read. It can then be restored only alone.
        Some((coverage, before)) => last_transaction(coverage, &before)
            .await
            .inspect_err(|error| log!("could not find the copy's place in the log: {error}"))
            .ok(),
        None => None,
    };
    let position =
        format!("{}:{}", status.uuid, last_transaction.map_or(status.seqno.to_string(), |it| it.to_string()));
    let summary = Summary {
        engine,
        history: status.uuid,
        position,
        last_transaction,
        finished: Timestamp::now(),
        size_bytes: 0,
        omission: None,
    };
    connection.send_message(Ok(summary)).await
}

fn start_tool(children: &Children, engine: &EngineVersion) -> Result<(pipe::Receiver, Tool), Failure> {
    let directory = Path::new(files::COPY);
    let password = mounted_password(Account::Xtrabackup).or_fail(Reason::TransferFailed, "log in")?;
    // The user's options are left out, because some would change the format. The tool asks the server for the rest.
    let options = login("xtrabackup", Flavour::of_engine(engine), Account::Xtrabackup, &password);
    files::remove(directory)
        .and_then(|()| fs::create_dir(directory))
        .and_then(|()| fs::write(directory.join(OPTIONS), options))
        .map_err(|error| Failure::of_files("write the tool's options", &error))?;

    let (mut command, (reader, writer)) = (Program::Backup.command(engine), new_pipe()?);
    command.arg(format!("--defaults-file={}/{OPTIONS}", files::COPY)).args([
        "--backup",
        "--stream=xbstream",
        "--galera-info",
    ]);
    command.arg(format!("--datadir={}", layout::DATA));
    command.args(["target-dir", "extra-lsndir"].map(|option| format!("--{option}={}", files::COPY))).stdout(writer);
    let output = pipe::Receiver::from_owned_fd(reader.into()).or_fail(Reason::JobFailed, "make a pipe")?;
    Ok((output, Tool::start(children, command, Stdio::null())?))
}

/// Returns the number of the copy's last transaction. The tool reports only how far the log had come.
async fn last_transaction(coverage: &Coverage, before: &LogState) -> anyhow::Result<u64> {
    let report = REPORTS.iter().find_map(|name| fs::read(Path::new(files::COPY).join(name)).ok()).unwrap_or_default();
    let (file, offset) = log_end(&String::from_utf8_lossy(&report)).context("the tool has not reported it")?;
    let (mut session, _) = catch_up().await?;
    let at_most = ask("find the log's end", session.log_state()).await?.last_transaction;
    session.close().await;
    let in_earlier_files =
        if file_number(&before.file) == Some(file) { 0 } else { coverage.highest_before(file, at_most)? };
    Ok(before.last_transaction.max(in_earlier_files).max(coverage.highest_in(file, offset, at_most).await?))
}

/// Reads the file's number and the offset from a line such as `binlog_pos = filename 'pitr-bin.000002', position '4'`.
fn log_end(report: &str) -> Option<(u32, u64)> {
    let line = report.lines().find_map(|line| line.strip_prefix("binlog_pos"))?;
    let mut quoted = line.split('\'').skip(1).step_by(2);
    Some((file_number(quoted.next()?)?, quoted.next()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_the_log_is_read_from_the_tools_report() {
        let report =
            "lock_time = 0\nbinlog_pos = filename 'pitr-bin.000012', position '385', GTID of the last change ''\n";
        assert_eq!(log_end(report), Some((12, 385)));
        assert_eq!(log_end("binlog_pos = \n"), None);
    }
}
