//! Runs the engine's backup tools.

use std::{
    io::{self, PipeReader},
    process::{Command, Stdio},
};

use bytes::Bytes;
use quorate_backup::{EngineVersion, Failure, OrFail, Reason};
use tokio::{io::AsyncWriteExt, net::unix::pipe};

use crate::{
    agent::node::{
        options::quoted,
        process::{Child, Children},
    },
    engine::{Account, Password},
    sql::Flavour,
};

/// How much input is still taken after a tool has stopped reading. A chunk's checksum is at its end, so only then is it
/// known whether damaged data has stopped the tool.
const DRAINED_BYTES: usize = 32 << 20;

#[derive(Clone, Copy)]
pub(in crate::agent::node) enum Program {
    Backup,
    Unpack,
}

impl Program {
    pub(in crate::agent::node) fn command(self, engine: &EngineVersion) -> Command {
        let mut command = Command::new(match (self, Flavour::of_engine(engine)) {
            (Self::Backup, Flavour::MariaDb) => "mariadb-backup",
            (Self::Unpack, Flavour::MariaDb) => "mbstream",
            (Self::Backup, Flavour::Percona) => "xtrabackup",
            (Self::Unpack, Flavour::Percona) => "xbstream",
        });
        // Percona's image keeps the XtraBackup of each release series outside the search path.
        let path = std::env::var("PATH").unwrap_or_default();
        command.env("PATH", format!("/usr/bin/pxc_extra/pxb-{}/bin:{path}", engine.series()));
        command
    }
}

/// Returns an option file by which the tools of `group` log in on the server's socket.
pub(in crate::agent::node) fn login(group: &str, flavour: Flavour, account: Account, password: &Password) -> String {
    let (user, password, socket) = (account.name(), quoted(password.expose()), crate::agent::node::files::SOCKET);
    let plain = if flavour == Flavour::MariaDb { "skip-ssl\n" } else { "" };
    format!("[{group}]\nuser={user}\npassword={password}\nsocket={socket}\n{plain}")
}

/// A running tool. It is killed when this is dropped.
pub(in crate::agent::node) struct Tool {
    name: String,
    pub child: Child,
}

impl Tool {
    /// `command` is consumed, so that this process keeps no copy of the pipes in it.
    pub(in crate::agent::node) fn start(
        children: &Children,
        mut command: Command,
        input: impl Into<Stdio>,
    ) -> Result<Self, Failure> {
        let name = command.get_program().display().to_string();
        let child =
            children.spawn_reading(&mut command, input.into()).or_fail(Reason::Unsupported, "use the image's tools")?;
        Ok(Self { name, child })
    }

    /// Waits for its end, and fails unless it has succeeded.
    pub(in crate::agent::node) async fn finish(&mut self) -> Result<(), Failure> {
        let status = self.child.ended().await;
        if status.success() { Ok(()) } else { Err(self.failure(&format!("failed ({status})")).await) }
    }

    /// Describes a failure of the tool, which has ended, with the end of its log.
    pub(in crate::agent::node) async fn failure(&mut self, how: &str) -> Failure {
        Failure::new(Reason::ToolFailed, format!("{} {how}: {}", self.name, self.child.last_errors().await))
    }
}

impl Drop for Tool {
    fn drop(&mut self) {
        self.child.kill();
    }
}

/// Writes to a tool's standard input.
pub(in crate::agent::node) struct Input {
    pipe: pipe::Sender,
    /// How much was given since the tool stopped reading, if it has.
    refused_bytes: Option<usize>,
}

impl Input {
    /// Returns it with the end that the tool reads.
    pub(in crate::agent::node) fn new() -> Result<(Self, PipeReader), Failure> {
        let (reader, writer) = new_pipe()?;
        let pipe = pipe::Sender::from_owned_fd(writer.into()).or_fail(Reason::JobFailed, "make a pipe")?;
        Ok((Self { pipe, refused_bytes: None }, reader))
    }

    pub(in crate::agent::node) async fn write(&mut self, piece: Bytes) -> Result<(), Failure> {
        if self.refused_bytes.is_none() && self.pipe.write_all(&piece).await.is_ok() {
            return Ok(());
        }
        let refused = self.refused_bytes.insert(self.refused_bytes.unwrap_or(0) + piece.len());
        if *refused < DRAINED_BYTES {
            Ok(())
        } else {
            Err(Failure::new(Reason::ToolFailed, "a tool has stopped reading"))
        }
    }

    /// Ends the input, and waits for the tool. `written` is the result of giving it the input.
    pub(in crate::agent::node) async fn close(
        self,
        written: Result<(), Failure>,
        tool: &mut Tool,
    ) -> Result<(), Failure> {
        let Self { pipe, refused_bytes } = self;
        drop(pipe);
        match written {
            Err(failure) if failure.reason != Reason::ToolFailed => return Err(failure),
            _ => tool.finish().await?,
        }
        // `mbstream` exits with 0 after some errors.
        if refused_bytes.is_some() { Err(tool.failure("stopped before the end of its input").await) } else { Ok(()) }
    }
}

/// Returns a pipe that holds as much as Linux allows by default, so that both ends seldom wait.
pub(in crate::agent::node) fn new_pipe() -> Result<(PipeReader, io::PipeWriter), Failure> {
    let (reader, writer) = io::pipe().or_fail(Reason::JobFailed, "make a pipe")?;
    let _ = rustix::pipe::fcntl_setpipe_size(&writer, 1 << 20);
    Ok((reader, writer))
}
