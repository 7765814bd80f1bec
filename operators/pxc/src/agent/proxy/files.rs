//! The directory that the pod's two containers share.

use std::{
    collections::BTreeSet,
    fs,
    io::{ErrorKind, Write},
    process::Command,
};

use anyhow::{Context, ensure};
use quorate_core::text::random_text;

use super::{backends, global, options::ServerOptions, peer::Peer};

pub(super) const BACKENDS: &str = "/etc/haproxy/pxc/haproxy.cfg";
pub(super) const MASTER_SOCKET: &str = "/etc/haproxy/pxc/haproxy-main.sock";
pub(super) const PID: &str = "/etc/haproxy/pxc/haproxy.pid";
const PEERS: &str = "/etc/haproxy/pxc/PEERS";
const PEER_COUNT: &str = "/etc/haproxy/pxc/AVAILABLE_NODES";
/// The globals and frontends that HAProxy has accepted.
pub(super) const GLOBAL: &str = "/etc/haproxy/pxc/haproxy-global.cfg";

/// Returns the peers that were last recorded.
pub(super) fn peers() -> anyhow::Result<BTreeSet<Peer>> {
    match fs::read_to_string(PEERS) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(BTreeSet::new()),
        text => Peer::list(&text.with_context(|| format!("could not read {PEERS}"))?),
    }
}

/// Records the peers in `hosts`, unless there are none or HAProxy refuses the backends that they make.
pub(super) fn set_peers(hosts: &str) -> anyhow::Result<()> {
    let peers = Peer::list(hosts)?;
    ensure!(!peers.is_empty(), "no host names on standard input, so the servers stay as they are");
    let draft = Draft::new(BACKENDS, &backends::render(&peers, &ServerOptions::from_environment()?))?;
    // The user's file may need what the hook script sets up, which has run only in the other container.
    let with_built_in = |_| validate(Draft::new(GLOBAL, &global::built_in(false))?.path(), &draft.path);
    let checked = validate(GLOBAL, &draft.path).or_else(with_built_in);
    checked.context("the servers stay as they are; check HA_SERVER_OPTIONS")?;
    draft.publish()?;
    Draft::new(PEER_COUNT, &format!("{}\n", peers.len()))?.publish()?;
    Draft::new(PEERS, &peers.iter().map(|peer| format!("{}\n", peer.host())).collect::<String>())?.publish()
}

/// Writes backends with no servers, unless the other container or an earlier run has written the file.
pub(super) fn ensure_backends(options: &ServerOptions) -> anyhow::Result<()> {
    let written = fs::File::create_new(BACKENDS)
        .and_then(|mut file| file.write_all(backends::render(&BTreeSet::new(), options).as_bytes()));
    match written {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        other => other.with_context(|| format!("could not write {BACKENDS}")),
    }
}

/// Has HAProxy check the two files. The error is its first alert.
pub(super) fn validate(global: &str, backends: &str) -> anyhow::Result<()> {
    let output = Command::new("haproxy").args(["-c", "-f", global, "-f", backends]).output();
    let output = output.context("could not run haproxy")?;
    let log = String::from_utf8_lossy(&output.stderr);
    // An alert starts with a process id and names the temporary file, and neither helps the user.
    let alert = log.lines().find_map(|line| Some(line.strip_prefix("[ALERT]")?.split_once(" : ")?.1));
    ensure!(output.status.success(), "{}", alert.unwrap_or(log.trim()).replace(global, "haproxy-global.cfg"));
    Ok(())
}

/// A temporary file that atomically replaces its target when it is published.
pub(super) struct Draft {
    path: String,
    target: &'static str,
}

impl Draft {
    pub(super) fn new(target: &'static str, text: &str) -> anyhow::Result<Self> {
        // The suffix is random, because the two containers can have the same process ids.
        let draft = Self { path: format!("{target}.{}", random_text(8)?), target };
        fs::write(&draft.path, text).with_context(|| format!("could not write {}", draft.path))?;
        Ok(draft)
    }

    pub(super) fn path(&self) -> &str {
        &self.path
    }

    pub(super) fn publish(self) -> anyhow::Result<()> {
        fs::rename(&self.path, self.target).with_context(|| format!("could not replace {}", self.target))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
