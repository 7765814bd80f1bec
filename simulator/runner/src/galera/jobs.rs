//! The processes of the Jobs that take, stage, serve and delete backups, and of the collector. Which logs are due, and
//! when there is a gap, is decided by the real agent's functions.

use std::{net::IpAddr, time::Duration};

use async_trait::async_trait;
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::ResourceExt;
use parking_lot::Mutex;
use quorate_backup::{
    Collection, Failure, Outcome, Place, Reason, Replay, RestoredTo, Service, Summary, Task,
    logs::{Choice, Progress, Range, resume_after_gap},
};
use quorate_pxc::engine::{Account, engine_version, sources};
use quorate_simulator::{PodContext, Process};
use tokio::time::{Instant, sleep};

use super::{
    Galera, Key,
    database::Database,
    host::{Files, Host},
    node::{Ordinal, VERSION},
    volume::Data,
};
use crate::{scenario::Fault, storage::Backup};

const CONTAINER: &str = "backup";
const TICK: Duration = Duration::from_secs(1);
const COPY_TIME: Duration = Duration::from_secs(3);
/// How long the agent retries a storage that does not answer.
const RETRY_TIME: Duration = Duration::from_mins(5);
/// How long a staging waits for a collector's next round.
const ROUND_LIMIT: Duration = Duration::from_mins(10);

/// What a scratch claim holds.
#[derive(Clone)]
pub(super) struct Staged {
    pub uid: String,
    pub data: Data,
    restored_to: RestoredTo,
}

pub(super) struct Job {
    galera: Galera,
    context: PodContext,
    key: Key,
    host: Host,
    task: Task,
    outcome: Mutex<Option<Outcome>>,
}

impl Job {
    /// Starts it, if `context` is a pod with a task.
    pub(super) fn start(galera: &Galera, context: &PodContext) -> Option<Self> {
        let pod = context.pod();
        pod.labels().get("app.kubernetes.io/managed-by").filter(|it| *it == "percona-xtradb-cluster-operator")?;
        let task = serde_json::from_str(context.env(CONTAINER)?.get(Task::VARIABLE)?).ok()?;
        let key = (pod.namespace()?, pod.labels().get("quorate.dev/backup-cluster")?.clone());
        let host = Host::read(context, pod.spec.as_ref()?.containers.first()?, Duration::ZERO)?;
        galera.attach(context.cluster());
        Some(Self { galera: galera.clone(), context: context.clone(), key, host, task, outcome: Mutex::default() })
    }

    async fn perform(&self) -> Result<Outcome, Failure> {
        match &self.task {
            Task::Take { cluster, members, backup, .. } => match self.reach(backup).await {
                Ok(()) => self.take(cluster, members.len(), backup).await,
                Err(failure) => Ok(Outcome::Failed { failure, is_clean: true }),
            },
            Task::Stage { uid, backup, replay, .. } => {
                self.stage(uid, backup, replay.as_deref()).await.map(Outcome::Staged)
            }
            Task::Serve { uid } => {
                let staged =
                    self.staged(uid).ok_or_else(|| Failure::new(Reason::Corrupt, "the staged copy is lost"))?;
                self.galera.change(&self.key, |database| database.restores.senders.insert(self.host.address, staged));
                std::future::pending().await
            }
            Task::Delete { backup, logs } => {
                for place in self.task.places() {
                    self.reach(place).await?;
                }
                let storage = &mut self.galera.state.lock().storage;
                backup.iter().for_each(|place| storage.delete(&place.to_string()));
                logs.iter().for_each(|logs| storage.prune(logs));
                Ok(Outcome::Deleted)
            }
            Task::Collect(collection) => self.collect(collection).await,
        }
    }

    /// Returns the entries of a Secret, as far as the pod mounts it.
    fn secret(&self, name: Option<&String>) -> Files {
        let mount = self.host.mounts.values().find(|mount| Some(&mount.secret) == name);
        mount.map(|mount| super::host::files(&self.context.cluster(), &self.key.0, &mount.secret)).unwrap_or_default()
    }

    async fn reach(&self, place: &Place) -> Result<(), Failure> {
        sleep(TICK).await;
        if place.service == Service::Volume {
            return Ok(());
        }
        if let Some(name) = place.credentials.as_ref().filter(|name| self.secret(Some(name)).is_empty()) {
            return Err(Failure::new(Reason::CredentialsMissing, format!("Secret {name} is missing")));
        }
        let started = Instant::now();
        while self.galera.has_fault(Fault::StorageDown, "") {
            if started.elapsed() >= RETRY_TIME {
                return Err(Failure::new(Reason::StorageUnreachable, format!("{place} does not answer")));
            }
            sleep(5 * TICK).await;
        }
        match self.galera.has_fault(Fault::StorageRefuses, "") {
            true => Err(Failure::new(Reason::StorageRefused, format!("{place} answers 403 Forbidden"))),
            false => Ok(()),
        }
    }

    /// Takes the time of a step that a scenario can keep from ending.
    async fn work_on(&self, step: &str) {
        sleep(COPY_TIME).await;
        while self.galera.has_fault(Fault::SlowAction, step) {
            sleep(TICK).await;
        }
    }

    /// Returns the nodes that it can read from, with the best first.
    fn sources(&self, database: &Database, members: usize) -> Vec<Ordinal> {
        let reached = database.nodes.iter().filter(|(ordinal, node)| {
            (**ordinal as usize) < members
                && database.connects(&self.host, &node.host)
                && node.host.token() == self.host.token()
        });
        sources(&Vec::from_iter(
            reached.filter_map(|(ordinal, _)| Some((*ordinal, database.report(*ordinal)?.state.health()))),
        ))
    }

    async fn take(&self, cluster: &str, members: usize, place: &Place) -> Result<Outcome, Failure> {
        let destination = place.to_string();
        if let Some(finished) = self.galera.state.lock().storage.backups.get(&destination) {
            return Ok(Outcome::Taken(finished.summary.clone()));
        }
        self.galera.state.lock().storage.unfinished.insert(destination.clone());
        let copied = self.copy(members).await;
        self.reach(place).await?;
        let key = self.secret(place.keys.as_ref()).remove("key");
        let storage = &mut self.galera.state.lock().storage;
        storage.unfinished.remove(&destination);
        let (summary, content) = match copied {
            Ok(copied) => copied,
            Err(failure) => return Ok(Outcome::Failed { failure, is_clean: true }),
        };
        let stored =
            storage.backups.entry(destination).or_insert(Backup { summary, cluster: cluster.to_owned(), key, content });
        Ok(Outcome::Taken(stored.summary.clone()))
    }

    async fn copy(&self, members: usize) -> Result<(Summary, Data), Failure> {
        let cut = || Failure::new(Reason::TransferFailed, "no synced node answers");
        let choose = |database: &mut Database| {
            let ordinal = *self.sources(database, members).first()?;
            database.tell(ordinal, "sends a backup");
            Some((ordinal, database.pod(ordinal), database.report(ordinal)?))
        };
        let (ordinal, pod, before) = self.galera.change(&self.key, choose).ok_or_else(cut)?;
        before.require_backups(&pod)?;
        self.work_on("backup").await;
        let finish = |database: &mut Database| {
            let node = database
                .nodes
                .get(&ordinal)
                .filter(|it| it.report.incarnation == before.incarnation && it.replicates())?;
            Some((node.keeps_logs, database.data()?.clone()))
        };
        let (keeps_logs, data) = self.galera.change(&self.key, finish).ok_or_else(cut)?;
        let summary = Summary {
            engine: engine_version(VERSION),
            history: data.uuid.clone(),
            position: format!("{}:{}", data.uuid, data.seqno),
            last_transaction: keeps_logs.then_some(data.seqno.unsigned_abs()),
            finished: self.context.cluster().now(),
            size_bytes: 1 << 20,
        };
        Ok((summary, data))
    }

    /// Returns the UID of the scratch claim.
    fn scratch(&self) -> Option<String> {
        let mut volumes = self.context.pod().spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
        let claim = &volumes.find(|volume| volume.name == "scratch")?.persistent_volume_claim.as_ref()?.claim_name;
        self.context.cluster().get::<PersistentVolumeClaim>(&self.key.0, claim)?.uid()
    }

    fn staged(&self, uid: &str) -> Option<Staged> {
        let scratch = self.scratch()?;
        self.galera.state.lock().scratch.get(&scratch).filter(|staged| staged.uid == uid).cloned()
    }

    async fn stage(&self, uid: &str, place: &Place, replay: Option<&Replay>) -> Result<RestoredTo, Failure> {
        if let Some(staged) = self.staged(uid) {
            return Ok(staged.restored_to);
        }
        self.reach(place).await?;
        let keys = Vec::from_iter(self.secret(place.keys.as_ref()).into_values());
        let backup = self.galera.state.lock().storage.open(place, &keys)?.clone();
        let name = place.path.rsplit('/').next().and_then(|folder| folder.get(..folder.len().checked_sub(UID_SUFFIX)?));
        for (fault, how) in [(Fault::LostChunk, "missing"), (Fault::AlteredChunk, "damaged")] {
            if self.galera.has_fault(fault, name.unwrap_or_default()) {
                return Err(Failure::new(Reason::Corrupt, format!("a chunk of {place} is {how}")));
            }
        }
        let (mut data, mut restored_to) = (
            backup.content.clone(),
            RestoredTo { position: backup.summary.position.clone(), time: backup.summary.finished },
        );
        if let Some(replay) = replay {
            self.replay(replay, place, &backup, (&mut data, &mut restored_to)).await?;
        }
        self.work_on("staging").await;
        data.accounts = Account::ALL.iter().map(|it| (*it, Vec::from_iter(self.host.password(*it)))).collect();
        let scratch = self.scratch().ok_or_else(|| Failure::new(Reason::JobFailed, "it has no scratch claim"))?;
        self.galera
            .state
            .lock()
            .scratch
            .insert(scratch, Staged { uid: uid.to_owned(), data, restored_to: restored_to.clone() });
        Ok(restored_to)
    }

    async fn replay(
        &self,
        replay: &Replay,
        place: &Place,
        backup: &Backup<Data>,
        (data, restored_to): (&mut Data, &mut RestoredTo),
    ) -> Result<(), Failure> {
        let (summary, started) = (&backup.summary, self.context.cluster().now());
        let folder = replay.folder(place, &backup.cluster, &summary.history).to_string();
        let (is_live, waiting_since) = (replay.live_history.as_ref() == Some(&summary.history), Instant::now());
        let spans = loop {
            let spans = self.galera.state.lock().storage.spans(&folder);
            let is_behind =
                spans.last().is_some_and(|span| span.until < started) && replay.target.depends_on_later_logs(&spans);
            match (is_behind && is_live, waiting_since.elapsed() < ROUND_LIMIT) {
                (false, _) => break spans,
                (true, true) => sleep(TICK).await,
                (true, false) => return Err(Failure::new(Reason::TargetOutOfRange, "the collector is behind")),
            }
        };
        let mut selection = replay.target.select(summary, &spans, replay.crosses_gaps)?;
        let segments = self.galera.state.lock().storage.segments(&folder);
        let ledger = self.galera.ledger(&backup.cluster, &summary.history);
        for segment in segments {
            let needed = ledger.iter().filter(|it| segment.after < it.number && it.number <= segment.last);
            for transaction in needed.filter(|it| selection.choose(it.number, it.time.as_second()) == Choice::Apply) {
                data.writes.add(transaction.write..transaction.write + 1);
                *restored_to = RestoredTo {
                    position: format!("{}:{}", summary.history, transaction.number),
                    time: transaction.time,
                };
            }
        }
        if let Some(flaw) = super::backup_guard::inexact(replay, backup, &ledger, data, is_live.then_some(started)) {
            self.context.cluster().fail(flaw);
        }
        Ok(())
    }

    async fn collect(&self, collection: &Collection) -> Result<Outcome, Failure> {
        let (folder, mut stuck_since) = (collection.logs.to_string(), None);
        loop {
            let failure =
                self.reach(&collection.logs).await.and_then(|()| self.round(collection, &mut stuck_since)).err();
            let pause = if failure.is_some() { 5 * TICK } else { collection.interval };
            {
                let state = &mut *self.galera.state.lock();
                let progress = Progress::new(&collection.logs, &state.storage.spans(&folder), failure);
                state.collectors.insert(self.host.address, progress);
            }
            sleep(pause).await;
        }
    }

    fn round(
        &self,
        Collection { logs, history, members, .. }: &Collection,
        stuck_since: &mut Option<Instant>,
    ) -> Result<(), Failure> {
        let ask = |database: &mut Database| {
            let (serving, data) =
                (self.sources(database, members.len()), database.data().filter(|it| it.uuid == *history)?);
            let starts = serving
                .iter()
                .filter_map(|ordinal| database.volumes.get(&database.nodes.get(ordinal)?.volume)?.logs_after);
            Some((Vec::from_iter(starts), serving.len() < members.len(), data.seqno.unsigned_abs()))
        };
        let (starts, is_any_silent, last) = self.galera.change(&self.key, ask).unwrap_or((Vec::new(), true, 0));
        let storage = &mut self.galera.state.lock().storage;
        let end = storage.spans(&logs.to_string()).last().map(|span| span.last);
        let after = end.filter(|end| starts.iter().any(|start| start <= end)).or_else(|| {
            resume_after_gap(
                starts,
                is_any_silent && end.is_some(),
                stuck_since.get_or_insert_with(Instant::now).elapsed(),
            )
        });
        let after =
            after.ok_or_else(|| Failure::new(Reason::TransferFailed, "no node that answers has the next logs"))?;
        storage.archive(logs, Range { after, last }, self.context.cluster().now());
        *stuck_since = None;
        Ok(())
    }
}

/// The length of the dash and the UID with which a backup's folder ends.
const UID_SUFFIX: usize = 37;

#[async_trait]
impl Process for Job {
    async fn run(&self) -> i32 {
        let _end = End(self, self.host.address);
        let outcome = tokio::select! {
            biased;
            () = self.context.terminating() => Failure::new(Reason::JobFailed, "its pod was told to stop").into(),
            outcome = self.perform() => outcome.unwrap_or_else(Outcome::from),
        };
        i32::from(matches!(self.outcome.lock().insert(outcome), Outcome::Failed { .. }))
    }

    async fn probe(&self, _: &str) -> Result<(), String> {
        let state = self.galera.state.lock();
        let listens =
            state.databases.get(&self.key).is_some_and(|it| it.restores.senders.contains_key(&self.host.address));
        if listens { Ok(()) } else { Err("connection refused".to_owned()) }
    }

    fn termination_message(&self) -> Option<String> {
        serde_json::to_string(self.outcome.lock().as_ref()?).ok()
    }
}

/// Closes the pod's ports, however its run ends.
struct End<'a>(&'a Job, IpAddr);

impl Drop for End<'_> {
    fn drop(&mut self) {
        let Self(Job { galera, key, .. }, address) = self;
        galera.state.lock().collectors.remove(address);
        galera.change(key, |database| database.restores.senders.remove(address));
    }
}
