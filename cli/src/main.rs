//! `kubectl quorate`. It acts only through the Kubernetes API, with the annotations and resources that the manual shows.

mod arguments;
mod backups;
mod changes;
mod follow;
mod kind;
mod logs;
mod report;
mod resource;
mod session;
mod sql;
mod status;
mod terminal;

use std::{io, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, Parser};

use arguments::{Arguments, Command};
use session::Session;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(run(arguments))) {
        Ok(code) => code,
        // The reader has seen enough, as `head` does.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {}", session::explain(&error));
            ExitCode::FAILURE
        }
    }
}

async fn run(Arguments { connection, command }: Arguments) -> Result<ExitCode> {
    let connect = async || Session::open(connection.clone()).await;
    match command {
        Command::Status(options) => status::show(&connect().await?, &options).await?,
        Command::Sql(options) => return sql::open(&connect().await?, &options).await,
        Command::Switchover(options) => changes::switch_over(&connect().await?, &options).await?,
        Command::Restart(options) => changes::restart(&connect().await?, &options).await?,
        Command::Rebuild(options) => changes::rebuild(&connect().await?, &options).await?,
        Command::Backup(options) => backups::take(&connect().await?, &options).await?,
        Command::Restore(options) => backups::restore(&connect().await?, &options).await?,
        Command::Logs(options) => logs::show(&connect().await?, &options).await?,
        Command::Report(options) => report::write(&connect().await?, &options).await?,
        Command::Completion { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "kubectl-quorate", &mut script);
            terminal::print(String::from_utf8_lossy(&script).trim_end())?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
