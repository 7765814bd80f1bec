//! The agent's own files, in a directory that only the server's user can read.

use std::{
    fs::{self, DirBuilder},
    os::unix::fs::DirBuilderExt,
    path::Path,
};

use anyhow::Context;
pub(super) use quorate_agent::files::remove;
use quorate_agent::files::replace;

use super::options::transfer_login;
use crate::{
    agent::mounted_password,
    engine::{Account, Password},
    layout,
};

pub(super) const DIRECTORY: &str = "/tmp/pxc-agent";
pub(super) const OPTIONS: &str = "/tmp/pxc-agent/my.cnf";
/// This directory holds corrected copies of the user's option files.
pub(super) const USER_OPTIONS: &str = "/tmp/pxc-agent/conf.d";
pub(super) const VERSION: &str = "/tmp/pxc-agent/version";
pub(super) const CHECK_LOG: &str = "/tmp/pxc-agent/check.log";
/// The data directory of the trial server.
pub(super) const TRIAL: &str = "/tmp/pxc-agent/trial";
pub(super) const PRINTED_OPTIONS: &str = "/tmp/pxc-agent/printed-options";
pub(super) const TRANSFER_LOGIN: &str = "/tmp/pxc-agent/transfer.cnf";
pub(super) const ACCOUNTS: &str = "/tmp/pxc-agent/accounts.sql";
/// The backup tool's options and report.
pub(super) const COPY: &str = "/tmp/pxc-agent/copy";
pub(super) const CLIENT_LOGIN: &str = "/tmp/pxc-agent/client.cnf";
pub(super) const CLIENT_OUTPUT: &str = "/tmp/pxc-agent/client-output";
pub(super) const RECOVERY_LOG: &str = "/tmp/pxc-agent/recovery.log";
pub(super) const AUTHORITY: &str = "/tmp/pxc-agent/ca.crt";
pub(super) const CERTIFICATE: &str = "/tmp/pxc-agent/tls.crt";
pub(super) const KEY: &str = "/tmp/pxc-agent/tls.key";
pub(super) const SOCKET: &str = "/tmp/mysql.sock";

/// Creates an empty directory. `/tmp` survives a container restart, so it may hold an earlier container's files.
pub(super) fn start_afresh() -> anyhow::Result<()> {
    let made = remove(Path::new(DIRECTORY)).and_then(|()| DirBuilder::new().mode(0o700).create(DIRECTORY));
    made.with_context(|| format!("could not make {DIRECTORY}"))
}

/// Copies the certificate, and returns `false` if it is not mounted yet. A state transfer reads the files one by one,
/// long after the server did, so it needs a copy that a renewal cannot change halfway.
pub(super) fn copy_certificate() -> anyhow::Result<bool> {
    // The operator's copy is preferred, because it keeps the running nodes' authority even if the originals change.
    let mounts = [layout::AGENT_SECRET, layout::SSL_INTERNAL, layout::SSL];
    let Some([authority, certificate, key]) = mounts.iter().find_map(|mount| read_certificate(mount)) else {
        return Ok(false);
    };
    let authority = with_intermediates(authority, &certificate);
    for (path, content) in [(AUTHORITY, authority), (CERTIFICATE, certificate), (KEY, key)] {
        fs::write(path, content).with_context(|| format!("could not write {path}"))?;
    }
    Ok(true)
}

/// Adds the certificates that follow the first in `chain` to `authority`. The programs of a state transfer look for
/// intermediate authorities only there.
fn with_intermediates(mut authority: Vec<u8>, chain: &[u8]) -> Vec<u8> {
    let chain = String::from_utf8_lossy(chain);
    if let Some((start, _)) = chain.match_indices("-----BEGIN CERTIFICATE-----").nth(1) {
        authority.extend(["\n", &chain[start..]].concat().as_bytes());
    }
    authority
}

fn read_certificate(mount: &str) -> Option<[Vec<u8>; 3]> {
    // The kubelet links each key into a directory that holds one version of the Secret.
    let key = Path::new(mount).join(layout::KEY).canonicalize().ok()?;
    let read = |name| fs::read(key.with_file_name(name)).ok().filter(|content| !content.is_empty());
    Some([read(layout::AUTHORITY)?, read(layout::CERTIFICATE)?, read(layout::KEY)?])
}

/// Writes the mounted password to the file that the next state transfer reads, and returns it.
pub(super) fn follow_transfer_password() -> anyhow::Result<Password> {
    let password = mounted_password(Account::Xtrabackup)?;
    let text = transfer_login(&password);
    if fs::read_to_string(TRANSFER_LOGIN).ok().as_ref() != Some(&text) {
        replace(Path::new(TRANSFER_LOGIN), &text).with_context(|| format!("could not write {TRANSFER_LOGIN}"))?;
    }
    Ok(password)
}
