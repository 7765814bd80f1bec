//! Runs an engine's tools, and writes to their standard input.

use std::{
    io::{self, PipeReader},
    process::{Command, Stdio},
};

use bytes::Bytes;
use quorate_agent::children::{Child, Children};
use quorate_core::Password;
use tokio::{io::AsyncWriteExt, net::unix::pipe};

use crate::{Failure, OrFail, Reason};

/// How much input is still taken after a tool has stopped reading. A chunk's checksum is at its end, so only then is it
/// known whether damaged data has stopped the tool.
const DRAINED_BYTES: usize = 32 << 20;

/// A running tool. It is killed when this is dropped.
pub struct Tool {
    name: String,
    /// A text that no message may have.
    secret: Password,
    /// Its process.
    pub child: Child,
}

impl Tool {
    /// Starts `command`. That is consumed, so that this process keeps no copy of the pipes in it.
    pub fn start(children: &Children, mut command: Command, input: impl Into<Stdio>) -> Result<Self, Failure> {
        let name = command.get_program().display().to_string();
        let child =
            children.spawn_reading(&mut command, input.into()).or_fail(Reason::Unsupported, "use the image's tools")?;
        Ok(Self { name, secret: Password::new(""), child })
    }

    /// Sets the name that its failures give it.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        name.clone_into(&mut self.name);
        self
    }

    /// Keeps `secret` out of its failures, which quote its log.
    #[must_use]
    pub fn hiding(mut self, secret: &str) -> Self {
        self.secret = Password::new(secret);
        self
    }

    /// Waits for its end, and fails unless it has succeeded.
    pub async fn finish(&mut self) -> Result<(), Failure> {
        let status = self.child.ended().await;
        if status.success() { Ok(()) } else { Err(self.failure(&format!("failed ({status})")).await) }
    }

    /// Describes a failure of the tool, which has ended, with the end of its log.
    pub async fn failure(&mut self, how: &str) -> Failure {
        let (log, secret) = (self.child.last_errors().await, self.secret.expose());
        let log = if secret.is_empty() { log } else { log.replace(secret, "(hidden)") };
        Failure::new(Reason::ToolFailed, format!("{} {how}: {log}", self.name).trim_end_matches([':', ' ']))
    }
}

impl Drop for Tool {
    fn drop(&mut self) {
        self.child.kill();
    }
}

/// Writes to a tool's standard input.
pub struct Input {
    pipe: pipe::Sender,
    /// How much was given since the tool stopped reading, if it has.
    refused_bytes: Option<usize>,
}

impl Input {
    /// Returns it with the end that the tool reads.
    pub fn new() -> Result<(Self, PipeReader), Failure> {
        let (reader, writer) = new_pipe()?;
        let pipe = pipe::Sender::from_owned_fd(writer.into()).or_fail(Reason::JobFailed, "make a pipe")?;
        Ok((Self { pipe, refused_bytes: None }, reader))
    }

    /// Passes on a piece of input.
    pub async fn write(&mut self, piece: Bytes) -> Result<(), Failure> {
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

    /// Whether the tool has taken all that it was given so far.
    pub fn is_read(&self) -> bool {
        self.refused_bytes.is_none()
    }

    /// Ends the input, and waits for the tool. `written` is the result of giving it the input.
    pub async fn close(self, written: Result<(), Failure>, tool: &mut Tool) -> Result<(), Failure> {
        let Self { pipe, refused_bytes } = self;
        drop(pipe);
        match written {
            Err(failure) if failure.reason != Reason::ToolFailed => return Err(failure),
            _ => tool.finish().await?,
        }
        // Some tools, such as `mbstream`, exit with 0 after some errors.
        if refused_bytes.is_some() { Err(tool.failure("stopped before the end of its input").await) } else { Ok(()) }
    }
}

/// Returns a pipe that holds as much as Linux allows by default, so that both ends seldom wait.
pub fn new_pipe() -> Result<(PipeReader, io::PipeWriter), Failure> {
    let (reader, writer) = io::pipe().or_fail(Reason::JobFailed, "make a pipe")?;
    let _ = rustix::pipe::fcntl_setpipe_size(&writer, 1 << 20);
    Ok((reader, writer))
}
