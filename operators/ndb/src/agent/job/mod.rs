//! What the Jobs of backups and restores do for NDB.
//!
//! A backup has the stream `node-<id>` for each data node's files, `schema` for the [`Schema`], and `sql` for the same
//! as a script.

mod load;
mod send;
mod take;
mod trial;

use std::path::{Path, PathBuf};

use quorate_agent::children::Children;
use quorate_backup::{
    Attempt, Failure, OrFail, Reason, RestoredTo, Source, StoredCopy, Summary,
    job::{Engine, Staging},
};
use serde::{Deserialize, Serialize};

use crate::{
    engine::{Password, Server, SqlError},
    keys,
    layout::{self, SQL_PORT, env},
    management::Client,
    sql::{self, Session},
};

/// The name of the engine in a backup's manifest.
const ENGINE: &str = "ndb";
const NODE_PREFIX: &str = "node-";
const SCHEMA: &str = "schema";

/// What the operator tells a Job about the cluster.
#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Topology {
    /// Each management node, as `name:port`.
    pub management: Vec<String>,
    /// The host name of each server.
    pub servers: Vec<String>,
    /// The id of each data node, by ordinal.
    pub data_nodes: Vec<u8>,
    /// The section `[ndbd default]` of the cluster in which a backup is verified.
    pub trial_defaults: String,
}

/// The stream `schema`.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Schema {
    /// NDB's id of the backup, which is in the names of its files.
    backup_id: u32,
    #[serde(flatten)]
    catalog: sql::Catalog,
}

pub(super) struct Ndb {
    topology: Topology,
    /// The scratch claim or, in a pod that sends files, the data node's.
    volume: PathBuf,
    children: Children,
    sender: send::Sender,
}

impl Ndb {
    pub(super) fn new() -> anyhow::Result<Self> {
        // A Job that deletes a backup has no cluster.
        let topology = std::env::var(env::TOPOLOGY).ok().map(|json| serde_json::from_str(&json)).transpose()?;
        let (topology, volume) = (topology.unwrap_or_default(), PathBuf::from(layout::DATA));
        Ok(Self { topology, sender: send::Sender::new(&volume), volume, children: Children::reap()? })
    }

    fn management(&self) -> Client {
        Client::new(self.topology.management.clone())
    }

    /// Logs in to every server.
    async fn servers(&self) -> Result<Vec<Session>, Failure> {
        let password = std::env::var(env::OPERATOR_PASSWORD).ok().ok_or("it is not set");
        let password = Password::new(password.or_fail(Reason::JobFailed, "read the operator's password")?);
        let authority = std::fs::read_to_string(Path::new(layout::TLS).join(keys::AUTHORITY));
        let authority = authority.or_fail(Reason::JobFailed, "read the servers' authority")?;
        let mut sessions = Vec::new();
        for host in &self.topology.servers {
            let found = tokio::net::lookup_host((host.as_str(), SQL_PORT)).await;
            let found = found.and_then(|mut all| all.next().ok_or_else(|| std::io::ErrorKind::NotFound.into()));
            let server =
                Server::new(found.or_fail(Reason::JobFailed, &format!("find {host}"))?.ip(), Some(authority.clone()));
            let session = Session::administer(sql::tcp(&server), sql::OPERATOR, &password).await;
            sessions.push(session.or_fail(Reason::JobFailed, &format!("log in to {host}"))?);
        }
        Ok(sessions)
    }
}

impl Engine for Ndb {
    fn scratch(&self) -> PathBuf {
        self.volume.clone()
    }

    async fn take(&self, source: &Source, attempt: &mut Attempt) -> Result<Summary, Failure> {
        take::take(self, source, attempt).await
    }

    async fn accept(&self, backup: &StoredCopy, checks: bool) -> Result<(), Failure> {
        load::accept(self, backup, checks).await
    }

    async fn stage(&self, Staging { backup, checks, .. }: Staging<'_>) -> Result<RestoredTo, Failure> {
        load::download(backup, &self.volume).await?;
        if checks {
            trial::verify(self).await?;
        }
        Ok(RestoredTo { position: String::new(), time: backup.summary().finished })
    }

    async fn load(&self, begin: impl FnOnce() -> Result<(), Failure>) -> Result<Option<String>, Failure> {
        let mut servers = self.servers().await?;
        load::require_empty(&mut servers).await?;
        begin()?;
        let loaded = load::load(self, &self.topology.management.join(","), &mut servers).await;
        close(servers).await;
        Ok(loaded?.omission)
    }

    async fn send(&self) -> Failure {
        self.sender.serve(|| self.token()).await
    }

    async fn clean_up(&self) {
        self.sender.clean_up(self.management()).await;
    }
}

async fn close(sessions: Vec<Session>) {
    futures::future::join_all(sessions.into_iter().map(Session::close)).await;
}

/// A statement that a server refuses may be the fault of the data. Any other failure is not.
fn failure(error: SqlError) -> Failure {
    Failure::new(if matches!(error, SqlError::Refused(_)) { Reason::ToolFailed } else { Reason::JobFailed }, error)
}
