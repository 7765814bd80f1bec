//! The server that runs only while its data directory is being filled.

use std::{
    fs::{self, DirBuilder},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};
use tokio::{
    process::Child,
    time::{Instant, sleep, timeout},
};

use super::{
    directory::Directory,
    options::{self, Options},
};
use crate::{
    engine::{Password, SqlError},
    sql::{Endpoint, ROOT, Session},
};

/// For the server in both of its runs before the real one. A `myCnf` may ask for what is not there yet.
pub(super) const WHILE_FILLING: [&str; 6] = [
    "--skip-log-bin",
    "--default-time-zone=SYSTEM",
    "--read-only=OFF",
    "--super-read-only=OFF",
    // A directory is thrown away after a crash, and synced before it is called whole.
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-doublewrite=OFF",
];
const ALONE: [&str; 5] = [
    "--skip-networking",
    "--loose-mysqlx=OFF",
    "--event-scheduler=OFF",
    // So it answers while it connects to NDB.
    "--ndb-wait-connected=0",
    "--ndb-wait-setup=0",
];

const PAUSE: Duration = Duration::from_millis(50);
const STOP_LIMIT: Duration = Duration::from_secs(120);

/// Dropping it kills the server.
pub(super) struct Temporary {
    process: Child,
    pub socket: PathBuf,
}

impl Temporary {
    pub(super) fn start(options: &Options, data: Directory<'_>, work: &Path) -> anyhow::Result<Self> {
        // An earlier container may have left a socket's lock, which names a process id that is in use again.
        let private = work.join("initialising");
        let _ = fs::remove_dir_all(&private);
        let made = DirBuilder::new().mode(0o700).create(&private).and_then(|()| data.hand_over(&private));
        made.with_context(|| format!("could not make {}", private.display()))?;
        let socket = private.join("mysql.sock");
        let files = [options::path("--socket", &socket), options::path("--pid-file", &private.join("mysqld.pid"))];
        let process = options.command().args(WHILE_FILLING).args(ALONE).args(files).spawn();
        Ok(Self { process: process.context("could not start mysqld")?, socket })
    }

    /// Root has no password yet, unless somebody has made it a stored account and NDB has been quick to bring it.
    pub(super) async fn log_in(&mut self, root: &Password, limit: Duration) -> anyhow::Result<Session> {
        let began = Instant::now();
        loop {
            let socket = Endpoint::Socket(&self.socket);
            let login = match Session::administer(socket, ROOT, &Password::new("")).await {
                Err(SqlError::Denied) => Session::administer(socket, ROOT, root).await,
                login => login,
            };
            match login {
                Ok(session) => return Ok(session),
                Err(error) if began.elapsed() >= limit => bail!("could not log in as root@localhost: {error}"),
                Err(_) => self.pause().await?,
            }
        }
    }

    pub(super) async fn await_ndb(&mut self, session: &mut Session, limit: Duration) -> anyhow::Result<()> {
        let connected = async {
            while !session.is_connected_to_ndb().await? {
                self.pause().await?;
            }
            Ok(())
        };
        timeout(limit, connected).await.ok().with_context(|| {
            let seconds = limit.as_secs();
            format!(
                "mysqld did not connect to the data nodes in {seconds} s; if they run, raise ndb-wait-setup in myCnf"
            )
        })?
    }

    pub(super) async fn stop(mut self) -> anyhow::Result<()> {
        if let Some(id) = self.process.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            kill_process(id, Signal::TERM).context("could not signal mysqld")?;
        }
        let status = timeout(STOP_LIMIT, self.process.wait()).await.context("mysqld did not shut down")??;
        ensure!(status.success(), "mysqld did not shut down cleanly ({status}); the container's log says why");
        Ok(())
    }

    async fn pause(&mut self) -> anyhow::Result<()> {
        if let Some(status) = self.process.try_wait()? {
            bail!("mysqld ended ({status}); the container's log says why, and mysqlNode.myCnf is the usual cause");
        }
        sleep(PAUSE).await;
        Ok(())
    }
}
