//! Runs child processes. Process 1 inherits every orphan, so one task reaps them all and forwards our children's
//! statuses.

use std::{
    collections::{HashMap, VecDeque},
    fs,
    io::{self, BufRead, BufReader, Read, Write},
    os::unix::process::ExitStatusExt,
    process::{Command, ExitStatus, Stdio},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, ensure};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, wait};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::{oneshot, watch},
    time::timeout,
};

/// Every process that the agent starts has this variable. It identifies a state transfer's processes, which leave the
/// server's process group.
const MARK: &str = "QUORATE_AGENT_CHILD";
/// These limits keep the errors short enough for a termination message.
const KEPT_ERRORS: usize = 6;
const KEPT_CHARACTERS: usize = 400;

/// Starts processes, and learns how they end. A program may have only one of these, and no other way to wait.
#[derive(Clone)]
pub struct Children(Arc<Mutex<HashMap<Pid, watch::Sender<Option<ExitStatus>>>>>);

impl Children {
    /// Starts the task that reaps every process that ends.
    pub fn reap() -> io::Result<Self> {
        let children = Self(Arc::default());
        let (mut ended, waiting) = (signal(SignalKind::child())?, children.0.clone());
        tokio::spawn(async move {
            while ended.recv().await.is_some() {
                let mut waiting = waiting.lock();
                while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
                    if let Some(child) = waiting.remove(&pid) {
                        child.send_replace(Some(ExitStatus::from_raw(status.as_raw())));
                    }
                }
            }
        });
        Ok(children)
    }

    /// Starts `command`, and copies its log to ours.
    pub fn spawn(&self, command: &mut Command) -> anyhow::Result<Child> {
        self.spawn_reading(command, Stdio::null())
    }

    /// As [`Self::spawn`], with this standard input.
    pub fn spawn_reading(&self, command: &mut Command, input: Stdio) -> anyhow::Result<Child> {
        self.start(command.stdin(input).stderr(Stdio::piped()))
    }

    /// Runs `command` to its end, and leaves its log where the caller has sent it.
    pub async fn run_quietly(&self, command: &mut Command) -> anyhow::Result<ExitStatus> {
        Ok(self.start(command.stdin(Stdio::null()))?.ended().await)
    }

    fn start(&self, command: &mut Command) -> anyhow::Result<Child> {
        let mut waiting = self.0.lock();
        let spawned = command.env(MARK, "1").spawn();
        let mut process = spawned.with_context(|| format!("could not run {}", command.get_program().display()))?;
        let (pid, (ended, status)) = (Pid::from_child(&process), watch::channel(None));
        waiting.insert(pid, ended);
        let (log, (logged, errors)) = (process.stderr.take(), oneshot::channel());
        std::thread::spawn(move || logged.send(log.map(|log| relay(log, io::stderr())).unwrap_or_default()));
        Ok(Child { pid, status, errors })
    }

    /// Runs `command` to its end. `what` names it in the error.
    pub async fn run(&self, what: &str, command: &mut Command) -> anyhow::Result<()> {
        let mut child = self.spawn(command)?;
        let status = child.ended().await;
        ensure!(status.success(), "{what} failed ({status}): {}", child.last_errors().await);
        Ok(())
    }
}

/// A process that [`Children`] has started.
pub struct Child {
    pid: Pid,
    status: watch::Receiver<Option<ExitStatus>>,
    errors: oneshot::Receiver<String>,
}

impl Child {
    /// Waits until the process has ended.
    pub async fn ended(&mut self) -> ExitStatus {
        // The reaper drops the sender only after it has sent.
        self.status.wait_for(Option::is_some).await.ok().and_then(|status| *status).unwrap_or_default()
    }

    /// Asks the process to stop, and kills it after `limit`.
    pub async fn stop(&mut self, limit: Duration) {
        if !self.ask_to_stop(limit).await {
            eprintln!("the server has not stopped after {} s; killing it", limit.as_secs());
            self.kill();
            self.ended().await;
        }
    }

    /// Sends SIGTERM, and returns whether the process ended within `limit`. The signal is repeated, because a server
    /// that is still starting ignores it.
    pub async fn ask_to_stop(&mut self, limit: Duration) -> bool {
        let ask = async {
            self.signal(Signal::TERM);
            while timeout(Duration::from_millis(500), self.ended()).await.is_err() {
                self.signal(Signal::TERM);
            }
        };
        timeout(limit, ask).await.is_ok()
    }

    /// Sends SIGKILL.
    pub fn kill(&self) {
        self.signal(Signal::KILL);
    }

    /// Kills the processes that this child has started, but not the child itself.
    pub fn kill_helpers(&self) {
        kill(descendants().filter(|pid| *pid != self.pid));
    }

    fn signal(&self, signal: Signal) {
        // Once the process is reaped, another process may have its id.
        if self.status.borrow().is_none() {
            let _ = kill_process(self.pid, signal);
        }
    }

    /// Returns the last errors that the process logged. It must have ended.
    pub async fn last_errors(&mut self) -> String {
        let errors = timeout(Duration::from_secs(2), std::mem::replace(&mut self.errors, oneshot::channel().1)).await;
        errors.ok().and_then(Result::ok).unwrap_or_else(|| "see the log".to_owned())
    }
}

/// Copies a log, and returns its last errors or else its last line.
pub fn relay(log: impl Read, mut copy: impl Write) -> String {
    let (mut errors, mut last) = (VecDeque::new(), String::new());
    for mut line in BufReader::new(log).split(b'\n').map_while(Result::ok) {
        line.push(b'\n');
        let _ = copy.write_all(&line);
        last = String::from_utf8_lossy(&line).trim().chars().take(KEPT_CHARACTERS).collect();
        if last.contains("ERROR") || last.starts_with("error") {
            errors.push_back(last.clone());
            errors.drain(..errors.len().saturating_sub(KEPT_ERRORS));
        }
    }
    if errors.is_empty() { last } else { Vec::from(errors).join("\n") }
}

/// Kills the processes that a server left behind, which could keep a port open or keep writing to the volume.
pub async fn kill_descendants() {
    for _ in 0..50 {
        if descendants().next().is_none() {
            return;
        }
        kill(descendants());
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

fn kill(pids: impl Iterator<Item = Pid>) {
    for pid in pids {
        let _ = kill_process(pid, Signal::KILL);
    }
}

/// Whether a process that this program has started, directly or not, has `text` in its command line.
pub fn is_running(text: &str) -> bool {
    descendants().any(|pid| words(pid, "cmdline").iter().any(|word| word.contains(text)))
}

fn descendants() -> impl Iterator<Item = Pid> {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = processes.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    pids.filter(|pid| words(*pid, "environ").iter().any(|variable| variable.strip_prefix(MARK) == Some("=1")))
}

fn words(pid: Pid, file: &str) -> Vec<String> {
    let bytes = fs::read(format!("/proc/{}/{file}", pid.as_raw_nonzero())).unwrap_or_default();
    String::from_utf8_lossy(&bytes).split('\0').map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::errors(
        b"[ERROR] unknown variable\n[Note] \xff\n[ERROR] Aborting\n",
        "[ERROR] unknown variable\n[ERROR] Aborting"
    )]
    #[case::no_errors(b"one\nhook.sh: not found\n", "hook.sh: not found")]
    fn a_log_is_copied_whole_and_its_reason_kept(#[case] log: &[u8], #[case] reason: &str) {
        let mut copy = Vec::new();
        assert_eq!(relay(log, &mut copy), reason);
        assert_eq!(copy, log);
    }
}
