//! `quorate-sim serve` as a child process, which ends when it is dropped.

use std::process::Stdio;

use anyhow::{Context, Result};
use kube::{Client, Config, config::Kubeconfig};
use tempfile::TempDir;
use tokio::{
    io::AsyncReadExt,
    process::{Child, Command},
};

pub(crate) struct Server {
    pub client: Client,
    process: Child,
    _folder: TempDir,
}

impl Server {
    pub(crate) async fn start(flags: &[&str]) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("config");
        let mut command = Command::new(env!("CARGO_BIN_EXE_quorate-sim"));
        command.args(["serve", "--kubeconfig"]).arg(&file).args(flags).stdout(Stdio::piped()).kill_on_drop(true);
        let mut process = command.spawn()?;
        // It greets once the kubeconfig exists.
        process.stdout.take().context("it has no output")?.read_u8().await?;
        let config = Config::from_custom_kubeconfig(Kubeconfig::read_from(&file)?, &Default::default()).await?;
        Ok(Self { client: config.try_into()?, process, _folder: folder })
    }

    /// Reads a figure such as `VmRSS` from the status of the process, in MiB.
    pub(crate) fn memory(&self, figure: &str) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id().context("it has ended")?))?;
        let size = status.lines().find_map(|line| line.strip_prefix(figure)?.strip_prefix(':'));
        let size = size.with_context(|| format!("Linux reports no {figure}"))?;
        Ok(size.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
    }
}
