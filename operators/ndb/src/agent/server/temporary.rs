//! The server that runs only for the user's init scripts.

use std::{
    fs::{self, DirBuilder},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, anyhow, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};
use tokio::{
    process::Child,
    time::{sleep, timeout},
};

use super::{
    directory::Directory,
    options::{self, Options},
    ready,
};

/// The options for the server's runs during initialisation. They override a `myCnf` that relies on what is not there
/// yet.
pub(super) const WHILE_FILLING: [&str; 6] = [
    "--skip-log-bin",
    "--default-time-zone=SYSTEM",
    "--read-only=OFF",
    "--super-read-only=OFF",
    // Durability is not needed: the directory is emptied after a crash, and synced before it is marked as initialised.
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-doublewrite=OFF",
];
const ISOLATED: [&str; 3] = ["--skip-networking", "--loose-mysqlx=OFF", "--event-scheduler=OFF"];

const PAUSE: Duration = Duration::from_millis(100);
const START_LIMIT: Duration = Duration::from_secs(30);
const STOP_LIMIT: Duration = Duration::from_secs(120);

/// A running temporary server, which is killed when this is dropped.
pub(super) struct Temporary {
    process: Child,
    pub socket: PathBuf,
}

impl Temporary {
    pub(super) fn start(options: &Options, data: Directory<'_>, work: &Path) -> anyhow::Result<Self> {
        // An earlier container may have left a socket's lock, which names a process id that is in use again.
        let private = work.join("initialising");
        let _ = fs::remove_dir_all(&private);
        let made = DirBuilder::new().mode(0o700).create(&private).and_then(|()| data.chown_to_server(&private));
        made.with_context(|| format!("could not make {}", private.display()))?;
        let socket = private.join("mysql.sock");
        let files = [options::path("--socket", &socket), options::path("--pid-file", &private.join("mysqld.pid"))];
        let process = options.command().args(WHILE_FILLING).args(ISOLATED).args(files).spawn();
        Ok(Self { process: process.context("could not start mysqld")?, socket })
    }

    pub(super) async fn await_ready(&mut self, data: Directory<'_>, setup_limit: Duration) -> anyhow::Result<()> {
        let mut reason = anyhow!("the server does not answer");
        let attempts = async {
            while let Err(error) = ready::check(&self.socket, data).await {
                reason = error;
                if let Some(status) = self.process.try_wait()? {
                    bail!("mysqld ended ({status}); the container's log says why, and myCnf is the usual cause");
                }
                sleep(PAUSE).await;
            }
            Ok(())
        };
        let limit = START_LIMIT + setup_limit;
        timeout(limit, attempts).await.unwrap_or_else(|_| {
            Err(reason.context(format!("not ready in {} s, which ndb-wait-setup in myCnf can raise", limit.as_secs())))
        })
    }

    pub(super) async fn stop(mut self) -> anyhow::Result<()> {
        if let Some(id) = self.process.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            kill_process(id, Signal::TERM).context("could not signal mysqld")?;
        }
        let status = timeout(STOP_LIMIT, self.process.wait()).await.context("mysqld did not shut down")??;
        ensure!(status.success(), "mysqld did not shut down cleanly ({status}); the container's log says why");
        Ok(())
    }
}
