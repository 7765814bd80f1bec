//! Tells the operator how full the data volume is, which neither NDB nor the API server knows, and copies the slow log
//! to the container's output.
//!
//! This is a process of its own, because the agent replaces itself with the node's program.

use std::{
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::Context;
use tokio::{io::AsyncWriteExt, net::TcpListener};

use super::pod::Pod;
use crate::{
    engine::Usage,
    layout::{AGENT, VOLUME_PORT, env},
};

/// The pause after a failure to accept, which would otherwise repeat at once.
const PAUSE: Duration = Duration::from_secs(1);

/// Starts the process, which ends with the container. The node runs without it if that fails.
pub(super) fn start_reporting() {
    let started = Command::new(AGENT).arg("report").env_remove(env::READER_PASSWORD).stdin(Stdio::null()).spawn();
    if let Err(error) = started {
        log!("the volume's usage will not be reported: {error}");
    }
}

pub(super) async fn report(pod: &Pod) -> anyhow::Result<()> {
    tokio::spawn(quorate_agent::log_file::relay());
    let listener = TcpListener::bind((pod.address, VOLUME_PORT)).await;
    serve(listener.with_context(|| format!("could not listen on port {VOLUME_PORT}"))?, &pod.data).await
}

/// Writes the usage to each connection and closes it. Nothing is read, so a client cannot hold this up.
async fn serve(listener: TcpListener, data: &Path) -> anyhow::Result<()> {
    loop {
        match listener.accept().await {
            Ok((mut client, _)) => {
                let _ = client.write_all(&serde_json::to_vec(&usage(data)?)?).await;
            }
            Err(_) => tokio::time::sleep(PAUSE).await,
        }
    }
}

/// Measures as `df` does, which leaves out the blocks that are reserved for root.
fn usage(data: &Path) -> anyhow::Result<Usage> {
    let volume = rustix::fs::statvfs(data).with_context(|| format!("could not measure {}", data.display()))?;
    let used = volume.f_blocks.saturating_sub(volume.f_bfree);
    Ok(Usage {
        used: used.saturating_mul(volume.f_frsize),
        total: (used + volume.f_bavail).saturating_mul(volume.f_frsize),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::read_usage;

    #[tokio::test]
    async fn the_operator_reads_what_the_agent_reports() {
        let (listener, data) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), tempfile::tempdir().unwrap());
        let address = listener.local_addr().unwrap();
        tokio::select! {
            ended = serve(listener, data.path()) => panic!("{ended:?}"),
            read = read_usage(address) => assert!(read.is_ok_and(|usage| usage.total > 0 && usage.used <= usage.total)),
        }
    }
}
