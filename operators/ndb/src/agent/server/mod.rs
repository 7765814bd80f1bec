//! A server's pod: the first use of its data directory, its start and its probe.

mod directory;
mod initialise;
mod options;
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
use crate::{
    engine::SqlError,
    sql::{Endpoint, HEALTH_CHECKER, Session},
};

/// Where the image's `/etc/my.cnf` has clients look. That file is not read when there is a `myCnf`.
const USUAL_SOCKET: &str = "/var/lib/mysql/mysql.sock";
const USUAL_PID_FILE: &str = "/var/run/mysqld/mysqld.pid";
/// In the work directory: the path of the socket, for the probe.
const SOCKET_NOTE: &str = "socket-path";
/// Less than the kubelet's, so that the probe can say why it fails.
const PROBE_TIMEOUT: Duration = Duration::from_secs(4);

/// Waits until the server may start, and gives its whole command.
pub(super) async fn prepare(
    network: &impl Network,
    pod: &Pod,
    command: Vec<OsString>,
) -> anyhow::Result<Vec<OsString>> {
    // Root may have no password yet.
    ensure!(
        Directory(&pod.data).is_whole()?,
        "the data directory is not initialised; delete this pod to have that done"
    );
    let options = Options::new(&pod.member, command)?;
    let socket =
        options.socket(&pod.data).or_else(|| usable(USUAL_SOCKET)).unwrap_or_else(|| pod.work.join("mysql.sock"));
    files::replace(&pod.work.join(SOCKET_NOTE), socket.as_os_str().as_encoded_bytes())?;
    let mut more = vec![options::path("--socket", &socket)];
    if options.get("pid-file").is_none() && usable(USUAL_PID_FILE).is_none() {
        more.push(options::path("--pid-file", &pod.work.join("mysqld.pid")));
    }
    may_join(network, pod).await?;
    Ok(options.with(more))
}

/// Succeeds if the server answers, and can use NDB's tables.
pub(super) async fn probe(pod: &Pod) -> anyhow::Result<()> {
    let socket = files::read(&pod.work.join(SOCKET_NOTE))?.context("the server has not been started")?;
    let (socket, password) = (PathBuf::from(OsString::from_vec(socket)), Directory(&pod.data).checker_password()?);
    let ask = async {
        let mut session = Session::open(Endpoint::Socket(&socket), HEALTH_CHECKER, &password).await?;
        let answer = session.is_connected_to_ndb().await;
        session.close().await;
        answer
    };
    let answer = tokio::time::timeout(PROBE_TIMEOUT, ask).await.context("the server does not answer in time")?;
    ensure!(
        answer != Err(SqlError::Denied),
        "the server refuses {HEALTH_CHECKER}@localhost; give it the password in healthcheck.cnf in the data directory"
    );
    ensure!(answer?, "the server answers, but is not connected to the data nodes");
    Ok(())
}

async fn may_join(network: &impl Network, pod: &Pod) -> anyhow::Result<()> {
    tokio::try_join!(name::await_address(network, pod), ids::await_ids(network, &pod.member)).map(drop)
}

/// `file`, if its directory takes new files. The image's do not when the platform has chosen the user.
fn usable(file: &str) -> Option<PathBuf> {
    let trial = Path::new(file).with_extension("trial");
    fs::write(&trial, "").and_then(|()| fs::remove_file(&trial)).ok().map(|()| file.into())
}
