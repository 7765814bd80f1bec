//! Rebuilds a backup's data on the scratch volume, with a server that nothing else can reach.

use quorate_agent::children::Children;
use quorate_backup::tool::{Input, Tool};
use std::{fs, path::Path, process::Stdio, time::Duration};

use quorate_backup::{EngineVersion, Failure, OrFail, Reason, RestoredTo, StoredCopy, job::DueLogs};
use tokio::time::timeout;

use super::replay::replay;
use crate::{
    agent::{
        mounted_password, mounted_passwords,
        node::{
            backup::{Coverage, tools::Program, wire::STREAM},
            files,
            pod::Pod,
            server::Server,
        },
    },
    engine::{Account, engine_version},
    layout::DATA,
    sql::{Endpoint, Flavour, Session},
};

/// The tools' own files start with these. A state transfer would take some of them for its own.
const TOOL_FILES: [&str; 3] = ["mariadb_backup_", "xtrabackup_", "backup-my.cnf"];
const POLL: Duration = Duration::from_millis(100);

pub(super) struct Stager {
    pub engine: EngineVersion,
    children: Children,
    server: Server,
}

impl Stager {
    pub(super) async fn new() -> Result<Self, Failure> {
        let find = async {
            let children = Children::reap()?;
            let server = Server::find(children.clone())?;
            files::start_afresh()?;
            anyhow::Ok(Self { engine: engine_version(&server.version().await?), children, server })
        };
        find.await.or_fail(Reason::Incompatible, "use the cluster's image")
    }

    pub(super) async fn stage(
        &self,
        backup: &StoredCopy,
        logs: Option<DueLogs>,
        checks: bool,
    ) -> Result<RestoredTo, Failure> {
        let configured = self.server.configure(&Pod::for_staging(), &[], true).await;
        configured.or_fail(Reason::Incompatible, "use the cluster's pxc.configuration")?;
        self.unpack(backup).await?;
        self.prepare().await?;

        let accounts = mounted_passwords().or_fail(Reason::JobFailed, "read the cluster's passwords")?;
        let accounts = Flavour::of_engine(&self.engine).restore_accounts(&accounts);
        let (mut server, mut session) = self.start_server(&accounts).await?;
        let summary = backup.summary();
        let mut restored_to = RestoredTo { position: summary.position.clone(), time: summary.finished };
        if let Some(logs) = logs {
            restored_to = replay(&self.children, logs, &summary.history).await?.unwrap_or(restored_to);
            // The logs may have changed the accounts. This session is older than that.
            for statement in &accounts {
                let set = session.execute(statement).await.map_err(|error| error.without_statement());
                set.or_fail(Reason::ToolFailed, "set the operator's accounts")?;
            }
        }
        if checks && let Some(damage) = session.check_tables().await.or_fail(Reason::ToolFailed, "check the tables")? {
            return Err(Failure::new(Reason::Corrupt, damage));
        }
        session.close().await;
        server.child.stop(Duration::MAX).await;
        server.finish().await.map(|()| restored_to)
    }

    async fn unpack(&self, backup: &StoredCopy) -> Result<(), Failure> {
        let (mut command, (mut input, reader)) = (Program::Unpack.command(&self.engine), Input::new()?);
        command.args(["-x", "-C", DATA]);
        let mut tool = Tool::start(&self.children, command, reader)?;
        let written = backup.read(STREAM, async |piece| input.write(piece).await).await;
        input.close(written, &mut tool).await
    }

    async fn prepare(&self) -> Result<(), Failure> {
        let mut command = Program::Backup.command(&self.engine);
        command.args(["--no-defaults", "--prepare"]).arg(format!("--target-dir={DATA}"));
        Tool::start(&self.children, command, Stdio::null())?.finish().await?;
        let remove_leftovers = || {
            for entry in fs::read_dir(DATA)? {
                let entry = entry?;
                // A directory with such a name is a user's database.
                if entry.file_type()?.is_file()
                    && TOOL_FILES.iter().any(|it| entry.file_name().to_string_lossy().starts_with(it))
                {
                    files::remove(&entry.path())?;
                }
            }
            Coverage::new(DATA, 0).discard()
        };
        remove_leftovers().map_err(|error| Failure::of_files("remove the tool's files", &error))
    }

    /// Starts a server that first runs `statements`, and logs in.
    async fn start_server(&self, statements: &[String]) -> Result<(Tool, Session), Failure> {
        let written = fs::write(files::ACCOUNTS, statements.join(";\n") + ";\n");
        written.map_err(|error| Failure::of_files("write the accounts", &error))?;
        let password = mounted_password(Account::Operator).or_fail(Reason::JobFailed, "log in")?;
        let socket = Endpoint::Socket(Path::new(files::SOCKET).into());
        let mut server = Tool::start(&self.children, self.server.isolated(), Stdio::null())?;
        while timeout(POLL, server.child.ended()).await.is_err() {
            match Session::open(&socket, Account::Operator, &password).await {
                Err(error) if !error.is_refusal() => {}
                opened => return Ok((server, opened.or_fail(Reason::ToolFailed, "log in to the restored data")?)),
            }
        }
        Err(server.failure("did not start on the restored data").await)
    }
}
