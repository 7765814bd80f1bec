//! An internal Docker network, and helpers for the containers on it.

use std::{
    process::{self, Command},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use testcontainers::{ContainerAsync, GenericImage, core::ExecCommand};
use tokio::{
    sync::{Mutex, MutexGuard},
    time::{Instant, sleep, timeout},
};

/// This is long enough for a container to start on a busy host.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) type Container = ContainerAsync<GenericImage>;

/// The tests measure times, so only one runs at once.
static TURN: Mutex<()> = Mutex::const_new(());

pub(crate) struct Lab {
    pub network: String,
    _turn: MutexGuard<'static, ()>,
}

impl Lab {
    pub(crate) async fn new() -> Result<Self> {
        let lab = Self { network: format!("quorate-containers-{}", process::id()), _turn: TURN.lock().await };
        docker(&["network", "create", "--internal", &lab.network])?;
        Ok(lab)
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        let _ = docker(&["network", "rm", &self.network]);
    }
}

/// Runs the `docker` command for what testcontainers cannot do, and returns its standard output.
pub(crate) fn docker(arguments: &[&str]) -> Result<String> {
    let output = Command::new("docker").args(arguments).output().context("cannot start docker")?;
    ensure!(output.status.success(), "docker {arguments:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs a shell command in `container`, and returns its standard output if it succeeds.
pub(crate) async fn shell(container: &Container, command: &str) -> Result<String> {
    let mut run = container.exec(ExecCommand::new(["bash", "-c", command])).await?;
    let (output, errors) = (run.stdout_to_vec().await?, run.stderr_to_vec().await?);
    let code = within(PATIENCE, async || run.exit_code().await?.context("the command has not ended")).await?;
    ensure!(code == 0, "`{command}` ended with {code}: {}", String::from_utf8_lossy(&errors));
    Ok(String::from_utf8(output)?.trim().to_owned())
}

/// Repeats `check` until it succeeds, which it must do before `limit` has passed.
pub(crate) async fn within<T>(limit: Duration, mut check: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    let deadline = Instant::now() + limit;
    loop {
        let outcome = timeout(limit, check()).await.context("the check hangs").flatten();
        if Instant::now() > deadline {
            let reason = outcome.err().unwrap_or_else(|| anyhow::anyhow!("it came too late"));
            return Err(reason.context(format!("waited {limit:?}")));
        }
        if outcome.is_ok() {
            return outcome;
        }
        sleep(Duration::from_millis(100)).await;
    }
}
