//! Runs custom probes. An action server runs one command in the user's image, and [`Chain`] calls the servers in turn.

use std::{pin::pin, process::Stdio, sync::Arc, time::Duration};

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
use tokio::{
    io::AsyncReadExt,
    process::{Child, ChildStderr, Command},
    sync::Mutex,
};

use super::{handler::Handler, listen, loopback};

/// The next action gets the output in an environment variable, and this is half of Linux's limit for one.
const OUTPUT_BYTES: usize = 64 * 1024;
/// How much of the end of a command's stderr is kept, and how much of that is reported.
const STDERR_BYTES: usize = 4096;
const REPORTED_BYTES: usize = 300;
/// How long the stderr of a command that has failed may stay open. A process that it left behind can hold it.
const STDERR_TIME: Duration = Duration::from_millis(50);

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
    let mut stderr = Vec::new();
    let outcome =
        tokio::time::timeout(Duration::from_millis(millis), run(&server.command, &previous, &mut stderr)).await;
    let outcome = outcome.unwrap_or_else(|_| bail!("the command ran out of time"));
    let password = std::env::var("KB_RSM_PASSWORD").unwrap_or_default();
    outcome.map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}{}", last_words(&stderr, &password))))
}

/// Returns the end of `stderr` as one line, after a colon. It goes into the RSM's status, so the password is hidden.
fn last_words(stderr: &[u8], password: &str) -> String {
    let text = String::from_utf8_lossy(stderr);
    let text = if password.is_empty() { text.into_owned() } else { text.replace(password, "***") };
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match &line[line.ceil_char_boundary(line.len().saturating_sub(REPORTED_BYTES))..] {
        "" => String::new(),
        end => format!(": {end}"),
    }
}

/// Copies a command's stderr to the container's log, and keeps its end in `kept`.
async fn relay(mut stderr: ChildStderr, kept: &mut Vec<u8>) {
    let mut chunk = [0; 1024];
    while let Ok(count @ 1..) = stderr.read(&mut chunk).await {
        eprint!("{}", String::from_utf8_lossy(&chunk[..count]));
        kept.extend(&chunk[..count]);
        kept.drain(..kept.len().saturating_sub(STDERR_BYTES));
    }
}

async fn run(command: &str, previous: &str, stderr: &mut Vec<u8>) -> anyhow::Result<String> {
    let mut child = Command::new("sh")
        .args(["-c", command])
        .envs([("v_KB_RSM_LAST_STDOUT", previous), ("KB_RSM_LAST_STDOUT", previous)])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()
        .context("could not start sh")?;
    let _group = ProcessGroup(child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)));

    let mut relayed = pin!(relay(child.stderr.take().context("the command has no stderr")?, stderr));
    let mut finished = pin!(finish(&mut child));
    tokio::select! {
        biased;
        () = &mut relayed => finished.await,
        outcome = &mut finished => {
            if outcome.is_err() {
                let _ = tokio::time::timeout(STDERR_TIME, relayed).await;
            }
            outcome
        }
    }
}

async fn finish(child: &mut Child) -> anyhow::Result<String> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn last_words_are_one_line_without_the_password() {
        assert_eq!(last_words(b"login\n  root:s3cret refused\n", "s3cret"), ": login root:*** refused");
        assert_eq!(last_words(b"\n", ""), "");
    }
}
