//! Runs an agent's command, and reports how it ended.

use std::{
    fs::OpenOptions,
    io::{self, Write},
    process::ExitCode,
};

/// The kubelet copies this file into the status of a container that has ended.
const TERMINATION_LOG: &str = "/dev/termination-log";

/// The settings of an agent's `main` function.
pub struct Main {
    /// The program's name, which is printed before an error.
    pub name: &'static str,
    /// Whether an error also becomes the container's termination message. This is wrong for a probe or a hook,
    /// because their failure does not end the container.
    pub writes_termination_message: bool,
    /// Whether the process waits for its blocking tasks before it exits. It should if they write to a volume.
    pub awaits_blocking_tasks: bool,
}

impl Main {
    /// Runs `command` on a single-threaded runtime. If it fails, prints the error and returns exit code 1.
    pub fn run(self, command: impl Future<Output = anyhow::Result<ExitCode>>) -> ExitCode {
        let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => runtime,
            Err(error) => return self.fail(error.into()),
        };
        let code = runtime.block_on(command).unwrap_or_else(|error| self.fail(error));
        if !self.awaits_blocking_tasks {
            runtime.shutdown_background();
        }
        code
    }

    fn fail(&self, error: anyhow::Error) -> ExitCode {
        eprintln!("{}: {error:#}", self.name);
        if self.writes_termination_message {
            write_termination_message(&format!("{error:#}"));
        }
        ExitCode::FAILURE
    }
}

/// Sets the container's termination message. It does nothing outside a pod.
pub fn write_termination_message(message: &str) {
    if let Ok(mut file) = OpenOptions::new().write(true).truncate(true).open(TERMINATION_LOG) {
        let _ = file.write_all(message.as_bytes());
    }
}

/// Runs `work`, and returns `None` if SIGTERM or SIGINT arrives before it is done.
pub async fn until_terminated<T>(work: impl Future<Output = T>) -> io::Result<Option<T>> {
    let terminated = quorate_core::terminated()?;
    tokio::select! {
        biased;
        () = terminated => Ok(None),
        outcome = work => Ok(Some(outcome)),
    }
}
