//! Runs custom probes. An action server runs one command in the user's image, and [`Chain`] calls the servers in turn.

use std::{process::Stdio, sync::Arc, time::Duration};

use anyhow::{Context, bail, ensure};
use async_trait::async_trait;
use axum::{
    Router,
    extract::{DefaultBodyLimit, Path, State},
    http::StatusCode,
    routing::post,
};
use http::Request;
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group};
use tokio::{io::AsyncReadExt, process::Command, sync::Mutex};

use super::{handler::Handler, listen, loopback};

/// The next action gets the output in an environment variable, and this is half of Linux's limit for one.
const OUTPUT_BYTES: usize = 64 * 1024;

/// Calls the actions on these loopback ports in turn, giving each the output of the one before.
pub(super) struct Chain(pub Vec<u16>);

#[async_trait]
impl Handler for Chain {
    async fn role(&mut self, time_limit: Duration) -> anyhow::Result<String> {
        let deadline = tokio::time::Instant::now() + time_limit;
        let mut output = String::new();
        for (index, port) in self.0.iter().enumerate() {
            let millis_left = deadline.saturating_duration_since(tokio::time::Instant::now()).as_millis();
            let sent = quorate_core::http::send(loopback(*port), Request::post(format!("/run/{millis_left}")), output);
            let (status, reply) = sent.await.with_context(|| format!("action-{index}"))?;
            output = String::from_utf8_lossy(&reply).into_owned();
            ensure!(status.is_success(), "action-{index}: {output}");
        }
        Ok(output)
    }
}

struct Server {
    command: String,
    /// This lock allows one run at a time, so that `reap_orphans` cannot take the exit status of another run.
    turn: Mutex<()>,
}

/// Serves one action. A request supplies only the previous output and a time limit, never a command.
pub(super) async fn serve(port: u16, command: String) -> anyhow::Result<()> {
    let routes = Router::new()
        .route("/run/{millis}", post(handle))
        .layer(DefaultBodyLimit::max(OUTPUT_BYTES))
        .with_state(Arc::new(Server { command, turn: Mutex::new(()) }));
    Ok(axum::serve(listen(loopback(port)).await?, routes).await?)
}

async fn handle(
    State(server): State<Arc<Server>>,
    Path(millis): Path<u64>,
    previous: String,
) -> Result<String, (StatusCode, String)> {
    let _turn = server.turn.lock().await;
    reap_orphans();
    let outcome = tokio::time::timeout(Duration::from_millis(millis), run(&server.command, &previous)).await;
    let outcome = outcome.unwrap_or_else(|_| bail!("the command ran out of time"));
    outcome.map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}")))
}

async fn run(command: &str, previous: &str) -> anyhow::Result<String> {
    let mut child = Command::new("sh")
        .args(["-c", command])
        .envs([("v_KB_RSM_LAST_STDOUT", previous), ("KB_RSM_LAST_STDOUT", previous)])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .process_group(0)
        .spawn()
        .context("could not start sh")?;
    let _group = ProcessGroup(child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)));

    let mut output = Vec::new();
    let stdout = child.stdout.take().context("the command has no output")?;
    stdout.take(OUTPUT_BYTES as u64 + 1).read_to_end(&mut output).await?;
    ensure!(output.len() <= OUTPUT_BYTES, "the command printed more than {OUTPUT_BYTES} bytes");
    let status = child.wait().await?;
    ensure!(status.success(), "the command failed ({status})");
    String::from_utf8(output).context("the command's output is not UTF-8")
}

/// Kills the remaining processes of a command when it is dropped.
struct ProcessGroup(Option<Pid>);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(group) = self.0 {
            // The call fails only if no process is left.
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

/// Reaps the children of killed commands. The agent inherits them as process 1, and they would stay as zombies.
fn reap_orphans() {
    while let Ok(Some(_)) = rustix::process::wait(WaitOptions::NOHANG) {}
}
