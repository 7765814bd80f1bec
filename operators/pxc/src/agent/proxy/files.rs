//! The directory that the pod's two containers share.

use std::{
    collections::BTreeSet,
    fs,
    io::{ErrorKind, Write},
    path::Path,
    process::Command,
};

use anyhow::{Context, ensure};
use quorate_core::text::random_text;

use super::{backends, options::ServerOptions, peer::Peer};

pub(super) const BACKENDS: &str = "/etc/haproxy/pxc/haproxy.cfg";
pub(super) const MASTER_SOCKET: &str = "/etc/haproxy/pxc/haproxy-main.sock";
pub(super) const PID: &str = "/etc/haproxy/pxc/haproxy.pid";
const PEERS: &str = "/etc/haproxy/pxc/PEERS";
const PEER_COUNT: &str = "/etc/haproxy/pxc/AVAILABLE_NODES";
const BUILT_IN_GLOBAL: &str = "/etc/haproxy/pxc/haproxy-global.cfg";
const CUSTOM_GLOBAL: &str = "/etc/haproxy-custom/haproxy-global.cfg";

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
    global_for(&draft.path).context("the servers stay as they are; check HA_SERVER_OPTIONS")?;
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

/// Returns the user's file of globals and frontends if HAProxy accepts it with `backends`, and otherwise ours.
pub(super) fn global_for(backends: &str) -> anyhow::Result<&'static str> {
    if Path::new(CUSTOM_GLOBAL).exists() {
        match validate(CUSTOM_GLOBAL, backends) {
            Ok(()) => return Ok(CUSTOM_GLOBAL),
            Err(error) => eprintln!("pxc-agent: using the built-in settings, since {error:#}"),
        }
    }
    Draft::new(BUILT_IN_GLOBAL, include_str!("global.cfg"))?.publish()?;
    validate(BUILT_IN_GLOBAL, backends).map(|()| BUILT_IN_GLOBAL)
}

fn validate(global: &str, backends: &str) -> anyhow::Result<()> {
    let output = Command::new("haproxy").args(["-c", "-f", global, "-f", backends]).output();
    let output = output.context("could not run haproxy")?;
    ensure!(output.status.success(), "HAProxy refuses {global}:\n{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}

/// A temporary file that atomically replaces its target when it is published.
struct Draft {
    path: String,
    target: &'static str,
}

impl Draft {
    fn new(target: &'static str, text: &str) -> anyhow::Result<Self> {
        // The suffix is random, because the two containers can have the same process ids.
        let draft = Self { path: format!("{target}.{}", random_text(8)?), target };
        fs::write(&draft.path, text).with_context(|| format!("could not write {}", draft.path))?;
        Ok(draft)
    }

    fn publish(self) -> anyhow::Result<()> {
        fs::rename(&self.path, self.target).with_context(|| format!("could not replace {}", self.target))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
