//! Runs the programs that the harness leans on: kubectl and docker.

use std::{process::Stdio, time::Duration};

use anyhow::{Context, Result, ensure};
use tokio::{io::AsyncWriteExt, process::Command, time::timeout};

const DEADLINE: Duration = Duration::from_secs(150);

/// Returns the command's standard output, or an error that ends with its standard error.
pub(crate) async fn output(command: &mut Command, input: &str) -> Result<String> {
    let shown = format!("{:?}", command.as_std());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().with_context(|| format!("cannot start {shown}"))?;
    child.stdin.take().context("no standard input")?.write_all(input.as_bytes()).await?;
    let output = timeout(DEADLINE, child.wait_with_output()).await.with_context(|| format!("{shown} hangs"))??;
    ensure!(output.status.success(), "{shown} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
