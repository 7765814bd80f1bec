//! What the Jobs of backups do for NDB. A copy is only the name of what it was made from, and a cluster counts as empty
//! until a Restore has loaded one.

use async_trait::async_trait;
use parking_lot::Mutex;
use quorate_backup::{EngineVersion, Failure, Outcome, Reason, Replay, Source, Summary, Task};
use quorate_ndb::engine::{NodeType, Password};

use super::{
    Ndb,
    database::{Database, Phase},
    shared::Shared,
};
use crate::backups::{Backup, Engine, Job, Staged, Store, unsupported};

/// The load of a copy into the cluster.
pub(super) struct Load {
    /// The Restore's UID.
    uid: String,
    /// What the cluster has been given, once that is complete.
    pub data: Option<String>,
}

impl Ndb {
    /// Returns the Job's cluster, if the Job may reach it and log in.
    fn log_in(&self, job: &Job<Self>) -> Result<Shared, Failure> {
        let label = job.context.pod().metadata.labels.as_ref().and_then(|it| it.get("quorate.dev/ndb-client"));
        let shared = self.state.lock().databases.get(&job.key).cloned().filter(|_| label == Some(&job.key.1));
        let password = Password::new(job.variable("NDB_OPERATOR_PASSWORD").cloned().unwrap_or_default());
        let admits = |database: &Database| database.is_running && database.log_in(&password).is_ok();
        shared.filter(|it| it.read(admits)).ok_or_else(|| Failure::new(Reason::JobFailed, "could not log in"))
    }
}

#[async_trait]
impl Engine for Ndb {
    type Data = String;

    const MANAGED_BY: &'static str = "ndb-operator";
    const BACKUP_KIND: &'static str = "NdbClusterBackup";
    const RESTORE_KIND: &'static str = "NdbClusterRestore";

    fn store(&self) -> &Mutex<Store<String>> {
        &self.store
    }

    async fn copy(&self, job: &Job<Self>, source: &Source) -> Result<(Summary, String), Failure> {
        let shared = self.log_in(job)?;
        let before = shared.read(Database::started_data_nodes);
        job.work_on("backup").await?;
        let senders = source.members.iter().filter_map(|address| address.parse().ok());
        let claims = senders.map(|address| Ok(job.connect(address)?.claim)).collect::<Result<Vec<_>, Failure>>()?;
        if shared.read(Database::started_data_nodes) != before || !before.iter().map(|(claim, _)| claim).eq(&claims) {
            return Err(Failure::new(Reason::ToolFailed, "NDB refused: a node failure has aborted the backup"));
        }
        let summary = Summary {
            engine: EngineVersion { name: "ndb".to_owned(), version: "9.7.0".to_owned() },
            history: source.history.clone(),
            finished: job.context.cluster().now(),
            size_bytes: 1 << 20,
            ..Summary::default()
        };
        Ok((summary, format!("a backup of {} data nodes", claims.len())))
    }

    async fn prepare(
        &self,
        job: &Job<Self>,
        _: &Backup<String>,
        _: Option<&Replay>,
        _: &mut Staged<String>,
    ) -> Result<(), Failure> {
        match job.task {
            Task::Stage { checks: true, .. } => Ok(()),
            _ => self.log_in(job)?.read(Database::require_empty),
        }
    }

    async fn perform(&self, job: &Job<Self>) -> Result<Outcome, Failure> {
        let Task::Load { uid } = &job.task else { return Err(unsupported(&job.task)) };
        let staged = job.staged(uid).ok_or_else(|| Failure::partly_restored("the staged copy is lost"))?;
        let shared = self.log_in(job)?;
        match shared.read(|it| it.load.as_ref().filter(|load| load.uid == *uid).map(|load| load.data.is_some())) {
            Some(true) => return Ok(Outcome::Installed { omission: None }),
            Some(false) => return Err(Failure::partly_restored("its Job was interrupted")),
            None => shared.change(|database| database.begin_load(uid))?,
        }
        job.work_on("installation").await.map_err(Failure::partly_restored)?;
        shared.change(|database| database.load = Some(Load { uid: uid.clone(), data: Some(staged.data) }));
        Ok(Outcome::Installed { omission: None })
    }
}

impl Database {
    /// Returns the volume of each started data node, with how often that node has started.
    fn started_data_nodes(&self) -> Vec<(String, Option<u32>)> {
        let started = self.of_type(NodeType::Data).filter(|node| node.phase == Phase::Started);
        started.map(|node| (node.host.volume.clone(), self.history.starts.get(&node.host.name).copied())).collect()
    }

    fn require_empty(&self) -> Result<(), Failure> {
        self.load.as_ref().map_or(Ok(()), |_| Err(Failure::new(Reason::TargetNotEmpty, "the cluster has NDB tables")))
    }

    fn begin_load(&mut self, uid: &str) -> Result<(), Failure> {
        self.require_empty()?;
        if self.backup_status["restore"]["uid"] != uid {
            self.disaster = Some("a Job loads a Restore that is not committed".to_owned());
        }
        self.tell(&self.name, "is loaded with a backup");
        self.load = Some(Load { uid: uid.to_owned(), data: None });
        Ok(())
    }
}
