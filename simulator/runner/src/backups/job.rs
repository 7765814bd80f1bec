//! The process of a Job that takes, stages, serves, pulls or deletes a backup.

use std::{collections::BTreeMap, net::IpAddr, sync::Arc, time::Duration};

use async_trait::async_trait;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Secret, Volume};
use kube::ResourceExt;
use parking_lot::Mutex;
use quorate_backup::{Failure, Outcome, Place, Reason, Replay, RestoredTo, Service, Source, Task};
use quorate_simulator::{PodContext, Process};
use tokio::time::{Instant, sleep};

use super::{Backup, Engine, Listener, Staged};
use crate::scenario::Fault;

const CONTAINER: &str = "backup";
const TICK: Duration = Duration::from_secs(1);
const COPY_TIME: Duration = Duration::from_secs(3);
/// How long the agent retries a storage that does not answer.
const RETRY_TIME: Duration = Duration::from_mins(5);
/// The length of the dash and the UID with which a backup's folder ends.
const UID_SUFFIX: usize = 37;

pub(crate) struct Job<E> {
    engine: E,
    pub context: PodContext,
    /// The namespace and the name of its cluster.
    pub key: (String, String),
    pub address: IpAddr,
    pub task: Task,
    outcome: Mutex<Option<Outcome>>,
}

impl<E: Engine> Job<E> {
    /// Starts it, if `context` is a pod with a task for this engine.
    pub(crate) fn start(engine: &E, context: &PodContext) -> Option<Arc<dyn Process>> {
        let pod = context.pod();
        pod.labels().get("app.kubernetes.io/managed-by").filter(|it| *it == E::MANAGED_BY)?;
        Some(Arc::new(Self {
            task: serde_json::from_str(context.env(CONTAINER)?.get(Task::VARIABLE)?).ok()?,
            key: (pod.namespace()?, pod.labels().get("quorate.dev/backup-cluster")?.clone()),
            address: pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok()?,
            engine: engine.clone(),
            context: context.clone(),
            outcome: Mutex::default(),
        }))
    }

    async fn perform(&self) -> Result<Outcome, Failure> {
        if let Task::Stage { uid, .. } | Task::StageMember { uid, .. } = &self.task
            && let Some(staged) = self.staged(uid)
        {
            return Ok(Outcome::Staged(staged.restored_to));
        }
        match &self.task {
            Task::Take { cluster, source, backup, .. } => match self.reach(backup).await {
                Ok(()) => self.take(cluster, source, backup).await,
                Err(failure) => Ok(Outcome::Failed { failure, is_clean: true }),
            },
            Task::Stage { uid, backup, replay, .. } => self.stage(uid, backup, replay.as_deref()).await,
            Task::Serve { uid } => {
                let staged =
                    self.staged(uid).ok_or_else(|| Failure::new(Reason::Corrupt, "the staged copy is lost"))?;
                self.engine.serve(self, Some(&staged));
                self.listen().await
            }
            Task::Send => self.listen().await,
            Task::Pull { uid, from } => self.pull(uid, *from).await,
            Task::Delete { backup, logs } => {
                for place in self.task.places() {
                    self.reach(place).await?;
                }
                let storage = &mut self.engine.store().lock().storage;
                backup.iter().for_each(|place| storage.delete(&place.to_string()));
                logs.iter().for_each(|logs| storage.prune(logs));
                Ok(Outcome::Deleted)
            }
            _ => self.engine.perform(self).await,
        }
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&String> {
        self.context.env(CONTAINER)?.get(name)
    }

    pub(crate) fn has_fault(&self, fault: Fault, name: &str) -> bool {
        self.engine.store().lock().faults.strikes(fault, name)
    }

    fn volumes(&self) -> impl Iterator<Item = &Volume> {
        self.context.pod().spec.iter().flat_map(|spec| spec.volumes.iter().flatten())
    }

    /// Returns the entries of a Secret, if the pod mounts it.
    fn secret(&self, name: Option<&String>) -> BTreeMap<String, String> {
        let mounted =
            self.volumes().find_map(|it| it.secret.as_ref()?.secret_name.as_ref().filter(|it| Some(*it) == name));
        let data = mounted.and_then(|name| self.context.cluster().get::<Secret>(&self.key.0, name)?.data);
        data.into_iter().flatten().map(|(key, bytes)| (key, String::from_utf8_lossy(&bytes.0).into_owned())).collect()
    }

    /// Returns the token that the Backup or the Restore has for its transfers.
    fn token(&self) -> Option<String> {
        let volume = self.volumes().find(|volume| volume.name == "transfer")?;
        self.secret(volume.secret.as_ref()?.secret_name.as_ref()).remove("token")
    }

    /// Returns the UID of a claim that the pod mounts. With no name, that is the one on which the agent works.
    pub(crate) fn claim(&self, name: Option<&str>) -> Result<String, Failure> {
        let claims = self.volumes().filter_map(|it| Some((&it.name, &it.persistent_volume_claim.as_ref()?.claim_name)));
        let mut claims =
            claims.filter(|(volume, claim)| name.map_or(!volume.starts_with("storage-"), |it| it == *claim));
        let uid = claims
            .next()
            .and_then(|(_, it)| self.context.cluster().get::<PersistentVolumeClaim>(&self.key.0, it)?.uid());
        uid.ok_or_else(|| Failure::new(Reason::JobFailed, "its pod lacks a claim"))
    }

    pub(crate) fn staged(&self, uid: &str) -> Option<Staged<E::Data>> {
        let claim = self.claim(None).ok()?;
        self.engine.store().lock().claims.get(&claim).filter(|staged| staged.uid == uid).cloned()
    }

    pub(crate) async fn reach(&self, place: &Place) -> Result<(), Failure> {
        sleep(TICK).await;
        if place.service == Service::Volume {
            return Ok(());
        }
        let mut credentials = self.secret(place.credentials.as_ref());
        if let Some(name) = place.credentials.as_ref().filter(|_| credentials.is_empty()) {
            return Err(Failure::new(Reason::CredentialsMissing, format!("Secret {name} is missing")));
        }
        self.engine.store().lock().seen.credentials.extend(credentials.remove("AWS_SECRET_ACCESS_KEY"));
        let started = Instant::now();
        while self.has_fault(Fault::StorageDown, "") {
            if started.elapsed() >= RETRY_TIME {
                return Err(Failure::new(Reason::StorageUnreachable, format!("{place} does not answer")));
            }
            sleep(5 * TICK).await;
        }
        match self.has_fault(Fault::StorageRefuses, "") {
            true => Err(Failure::new(Reason::StorageRefused, format!("{place} answers 403 Forbidden"))),
            false => Ok(()),
        }
    }

    /// Takes the time of a step that a scenario can keep from ending or make fail.
    pub(crate) async fn work_on(&self, step: &str) -> Result<(), Failure> {
        sleep(COPY_TIME).await;
        while self.has_fault(Fault::SlowAction, step) {
            sleep(TICK).await;
        }
        match self.has_fault(Fault::FailingAction, step) {
            true => Err(Failure::new(Reason::ToolFailed, format!("a tool failed during the {step}"))),
            false => Ok(()),
        }
    }

    async fn listen(&self) -> Result<Outcome, Failure> {
        let listener = Listener { claim: self.claim(None)?, token: self.token() };
        self.engine.store().lock().listeners.insert(self.address, listener);
        std::future::pending().await
    }

    /// Returns the pod that listens at `address`, if it has the same token.
    pub(crate) fn connect(&self, address: IpAddr) -> Result<Listener, Failure> {
        let (token, listener) = (self.token(), self.engine.store().lock().listeners.get(&address).cloned());
        let listener = listener.filter(|it| token.is_some() && it.token == token);
        listener.ok_or_else(|| Failure::new(Reason::TransferFailed, "the sender does not answer"))
    }

    async fn take(&self, cluster: &str, source: &Source, place: &Place) -> Result<Outcome, Failure> {
        let (destination, store) = (place.to_string(), self.engine.store());
        if let Some(finished) = store.lock().storage.backups.get(&destination) {
            return Ok(Outcome::Taken(finished.summary.clone()));
        }
        store.lock().storage.unfinished.insert(destination.clone());
        let copied = self.engine.copy(self, source).await;
        self.reach(place).await?;
        let key = self.secret(place.keys.as_ref()).remove("key");
        let storage = &mut store.lock().storage;
        storage.unfinished.remove(&destination);
        let (summary, content) = match copied {
            Ok(copied) => copied,
            Err(failure) => return Ok(Outcome::Failed { failure, is_clean: true }),
        };
        let backup = Backup { summary, cluster: cluster.to_owned(), key, content };
        Ok(Outcome::Taken(storage.backups.entry(destination).or_insert(backup).summary.clone()))
    }

    async fn stage(&self, uid: &str, place: &Place, replay: Option<&Replay>) -> Result<Outcome, Failure> {
        self.reach(place).await?;
        let keys = Vec::from_iter(self.secret(place.keys.as_ref()).into_values());
        let backup = self.engine.store().lock().storage.open(place, &keys)?.clone();
        let name = place.path.rsplit('/').next().and_then(|folder| folder.get(..folder.len().checked_sub(UID_SUFFIX)?));
        for (fault, how) in [(Fault::LostChunk, "missing"), (Fault::AlteredChunk, "damaged")] {
            if self.has_fault(fault, name.unwrap_or_default()) {
                return Err(Failure::new(Reason::Corrupt, format!("a chunk of {place} is {how}")));
            }
        }
        let restored_to = RestoredTo { position: backup.summary.position.clone(), time: backup.summary.finished };
        let mut staged = Staged { uid: uid.to_owned(), data: backup.content.clone(), restored_to };
        self.engine.prepare(self, &backup, replay, &mut staged).await?;
        self.finish_staging(staged).await
    }

    /// Writes a copy to the scratch claim.
    pub(crate) async fn finish_staging(&self, staged: Staged<E::Data>) -> Result<Outcome, Failure> {
        self.work_on("staging").await?;
        let (claim, restored_to) = (self.claim(None)?, staged.restored_to.clone());
        self.engine.store().lock().claims.insert(claim, staged);
        Ok(Outcome::Staged(restored_to))
    }

    async fn pull(&self, uid: &str, from: IpAddr) -> Result<Outcome, Failure> {
        let claim = self.claim(None)?;
        self.connect(from)?;
        self.engine.store().lock().claims.remove(&claim);
        self.work_on("installation").await?;
        let (sender, store) = (self.connect(from)?, &mut *self.engine.store().lock());
        let staged = store.claims.get(&sender.claim).filter(|staged| staged.uid == uid).cloned();
        store
            .claims
            .insert(claim, staged.ok_or_else(|| Failure::new(Reason::TransferFailed, "it serves another copy"))?);
        Ok(Outcome::Installed { omission: None })
    }
}

#[async_trait]
impl<E: Engine> Process for Job<E> {
    async fn run(&self) -> i32 {
        let _end = End(self);
        let outcome = tokio::select! {
            biased;
            () = self.context.terminating() => Failure::new(Reason::JobFailed, "its pod was told to stop").into(),
            outcome = self.perform() => outcome.unwrap_or_else(Outcome::from),
        };
        i32::from(matches!(self.outcome.lock().insert(outcome), Outcome::Failed { .. }))
    }

    async fn probe(&self, _: &str) -> Result<(), String> {
        let listens = self.engine.store().lock().listeners.contains_key(&self.address);
        if listens { Ok(()) } else { Err("connection refused".to_owned()) }
    }

    fn termination_message(&self) -> Option<String> {
        serde_json::to_string(self.outcome.lock().as_ref()?).ok()
    }
}

/// Closes the pod's ports, however its run ends.
struct End<'a, E: Engine>(&'a Job<E>);

impl<E: Engine> Drop for End<'_, E> {
    fn drop(&mut self) {
        self.0.engine.store().lock().listeners.remove(&self.0.address);
        self.0.engine.serve(self.0, None);
    }
}
