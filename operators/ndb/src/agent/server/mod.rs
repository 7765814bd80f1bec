//! Initialises, starts and probes a MySQL server.

mod directory;
mod initialise;
mod options;
pub(super) mod peer;
mod ready;
mod scripts;
mod temporary;

use std::{
    ffi::OsString,
    fs,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, ensure};

use directory::Directory;
pub(super) use initialise::initialise;
use options::Options;

use super::{files, ids, name, network::Network, pod::Pod};

/// The image's `/etc/my.cnf` tells clients to use this socket. The server does not read that file if there is a
/// `myCnf`.
const USUAL_SOCKET: &str = "/var/lib/mysql/mysql.sock";
const USUAL_PID_FILE: &str = "/var/run/mysqld/mysqld.pid";
/// This file in the work directory tells the probe the path of the socket.
const SOCKET_NOTE: &str = "socket-path";
/// This file in the work directory holds the pod address for which the initialisation found the node ids free.
const FREE_IDS_NOTE: &str = "ids-free";
/// This is shorter than the kubelet's timeout, so that the probe can say why it failed.
const PROBE_TIMEOUT: Duration = Duration::from_secs(4);

/// Waits until the server may start, and returns its full command line.
pub(super) async fn prepare(
    network: &impl Network,
    pod: &Pod,
    command: Vec<OsString>,
) -> anyhow::Result<Vec<OsString>> {
    ensure!(
        Directory(&pod.data).is_initialised()?,
        "the data directory is not initialised; delete this pod to have that done"
    );
    let options = Options::new(&pod.member, command)?;
    let socket =
        options.socket(&pod.data).or_else(|| if_writable(USUAL_SOCKET)).unwrap_or_else(|| pod.work.join("mysql.sock"));
    files::replace(&pod.work.join(SOCKET_NOTE), socket.as_os_str().as_encoded_bytes())?;
    let mut more = vec![options::path("--socket", &socket)];
    if options.get("pid_file").is_none() && if_writable(USUAL_PID_FILE).is_none() {
        more.push(options::path("--pid-file", &pod.work.join("mysqld.pid")));
    }
    if !take_free_ids(pod)? {
        await_name_and_ids(network, pod).await?;
    }
    Ok(options.with(more))
}

/// Succeeds if the server answers, and can use NDB's tables.
pub(super) async fn probe(pod: &Pod) -> anyhow::Result<()> {
    let socket = files::read(&pod.work.join(SOCKET_NOTE))?.context("the server has not been started")?;
    let socket = PathBuf::from(OsString::from_vec(socket));
    let check = ready::check(&socket, Directory(&pod.data));
    tokio::time::timeout(PROBE_TIMEOUT, check).await.context("the server does not answer in time")?
}

async fn await_name_and_ids(network: &impl Network, pod: &Pod) -> anyhow::Result<()> {
    tokio::try_join!(name::await_address(network, pod), ids::await_ids(network, &pod.member)).map(drop)
}

/// Returns whether the ids were recorded as free, and deletes the record, which is valid for only one start.
fn take_free_ids(pod: &Pod) -> anyhow::Result<bool> {
    let path = pod.work.join(FREE_IDS_NOTE);
    let note = files::read(&path)?;
    files::remove(&path)?;
    Ok(note.is_some_and(|address| address == pod.address.to_string().as_bytes()))
}

/// Returns `file` if its directory is writable. The image's directories are not when the platform chooses the user.
fn if_writable(file: &str) -> Option<PathBuf> {
    let trial = Path::new(file).with_extension("trial");
    fs::write(&trial, "").and_then(|()| fs::remove_file(&trial)).ok().map(|()| file.into())
}
