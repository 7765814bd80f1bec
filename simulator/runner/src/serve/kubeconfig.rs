//! The kubeconfig that leads to the simulated cluster. No other file is ever replaced or removed.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    net::SocketAddr,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use quorate_common::manifest;
use serde_json::{Value, json};

use crate::timeline::{items, text};

/// Of its cluster, its user and its context.
const NAME: &str = "quorate-sim";

/// Far more than the file holds, whatever `kubectl config` has done to it.
const MAX_BYTES: u64 = 64 * 1024;

/// Removes the file when dropped.
pub(super) struct Kubeconfig {
    path: PathBuf,
    server: String,
    /// Locked, to tell a second server that the file is in use and not left over.
    _file: File,
}

/// Removes an empty file, as `mktemp` makes, or one left by a server that was killed. Any other is an error.
pub(super) fn make_way(path: &Path) -> anyhow::Result<()> {
    let shown = path.display();
    let found = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        found => found.with_context(|| format!("could not look at {shown}"))?,
    };
    ensure!(
        (found.is_file() && found.len() == 0) || simulated_server(path).is_some(),
        "{shown} exists, and is not a kubeconfig that quorate-sim wrote; give --kubeconfig another path"
    );
    if let Ok(Err(TryLockError::WouldBlock)) = File::open(path).map(|file| file.try_lock()) {
        bail!("{shown} belongs to a quorate-sim that is still running; stop it, or give --kubeconfig another path");
    }
    fs::remove_file(path).with_context(|| format!("could not replace {shown}"))
}

/// The server's URL, if the file holds what we write and no other cluster, user or context. That is judged by its
/// entries, because `kubectl config` rewrites the text.
fn simulated_server(path: &Path) -> Option<String> {
    fs::symlink_metadata(path).ok().filter(|found| found.is_file() && found.len() <= MAX_BYTES)?;
    let [config] = <[Value; 1]>::try_from(manifest::documents(&fs::read_to_string(path).ok()?).ok()?).ok()?;
    let is_ours = |list| matches!(items(&config[list]), [only] if only["name"] == NAME);
    let server = text(&config["clusters"][0]["cluster"]["server"]);
    (["clusters", "users", "contexts"].into_iter().all(is_ours) && server.starts_with("http://127.0.0.1:"))
        .then(|| server.to_owned())
}

impl Kubeconfig {
    /// The file appears whole, with mode 0600.
    pub(super) fn write(path: &Path, address: SocketAddr) -> anyhow::Result<Self> {
        let server = format!("http://{address}");
        let config = manifest::to_yaml(&json!({
            "apiVersion": "v1",
            "kind": "Config",
            // The JavaScript client refuses plain HTTP without this.
            "clusters": [{ "name": NAME, "cluster": { "server": server, "insecure-skip-tls-verify": true } }],
            "users": [{ "name": NAME, "user": {} }],
            "contexts": [{ "name": NAME, "context": { "cluster": NAME, "user": NAME, "namespace": "default" } }],
            "current-context": NAME,
        }))?;
        let publish = || -> io::Result<File> {
            let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
            draft.write_all(config.as_bytes())?;
            // A file system without locks only costs the guard against a second server.
            let _ = draft.as_file().try_lock();
            Ok(draft.persist_noclobber(path)?)
        };
        let file = publish().with_context(|| format!("could not write {}", path.display()))?;
        Ok(Self { path: path.to_owned(), server, _file: file })
    }
}

impl Drop for Kubeconfig {
    fn drop(&mut self) {
        if simulated_server(&self.path).as_ref() == Some(&self.server)
            && let Err(error) = fs::remove_file(&self.path)
        {
            eprintln!("quorate-sim: could not remove {}: {error}", self.path.display());
        }
    }
}
