//! What the Jobs of backups and the collector do for Galera. Which logs are due, and when there is a gap, is decided by
//! the real agent's functions.

use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use quorate_backup::{
    Collection, Failure, Outcome, Place, Reason, Replay, RestoredTo, Source, Summary, Task,
    logs::{Choice, Progress, Range, resume_after_gap},
};
use quorate_pxc::engine::{Account, engine_version, sources};
use tokio::time::{Instant, sleep};

use super::{
    Galera,
    database::Database,
    host::Host,
    node::{Ordinal, VERSION},
    volume::Data,
};
use crate::backups::{Backup, Engine, Job, Staged, Store, unsupported};

const TICK: Duration = Duration::from_secs(1);
/// How long a staging waits for a collector's next round.
const ROUND_LIMIT: Duration = Duration::from_mins(10);

#[async_trait]
impl Engine for Galera {
    type Data = Data;

    const MANAGED_BY: &'static str = "percona-xtradb-cluster-operator";
    const BACKUP_KIND: &'static str = "PerconaXtraDBClusterBackup";
    const RESTORE_KIND: &'static str = "PerconaXtraDBClusterRestore";

    fn store(&self) -> &Mutex<Store<Data>> {
        &self.store
    }

    async fn copy(&self, job: &Job<Self>, source: &Source) -> Result<(Summary, Data), Failure> {
        Agent::of(self, job)?.copy(source.members.len()).await
    }

    async fn prepare(
        &self,
        job: &Job<Self>,
        backup: &Backup<Data>,
        replay: Option<&Replay>,
        Staged { data, restored_to, .. }: &mut Staged<Data>,
    ) -> Result<(), Failure> {
        let agent = Agent::of(self, job)?;
        if let Some((replay, place)) = replay.zip(job.task.places().first()) {
            agent.replay(replay, place, backup, (data, restored_to)).await?;
        }
        data.accounts = Account::ALL.iter().map(|it| (*it, Vec::from_iter(agent.host.password(*it)))).collect();
        Ok(())
    }

    async fn perform(&self, job: &Job<Self>) -> Result<Outcome, Failure> {
        let Task::Collect(collection) = &job.task else { return Err(unsupported(&job.task)) };
        Agent::of(self, job)?.collect(collection).await
    }

    fn serve(&self, job: &Job<Self>, staged: Option<&Staged<Data>>) {
        self.state.lock().collectors.remove(&job.address);
        self.change(&job.key, |database| match staged {
            Some(staged) => database.restores.senders.insert(job.address, staged.clone()),
            None => database.restores.senders.remove(&job.address),
        });
    }
}

/// The agent in a Job's pod.
struct Agent<'a> {
    galera: &'a Galera,
    job: &'a Job<Galera>,
    host: Host,
}

impl<'a> Agent<'a> {
    fn of(galera: &'a Galera, job: &'a Job<Galera>) -> Result<Self, Failure> {
        let main = job.context.pod().spec.as_ref().and_then(|spec| spec.containers.first());
        let host = main.and_then(|main| Host::read(&job.context, main, Duration::ZERO));
        Ok(Self { galera, job, host: host.ok_or_else(|| Failure::new(Reason::JobFailed, "its pod is incomplete"))? })
    }

    /// Returns the nodes that it can read from, with the best first.
    fn sources(&self, database: &Database, members: usize) -> Vec<Ordinal> {
        let reached = database.nodes.iter().filter(|(ordinal, node)| {
            (**ordinal as usize) < members
                && database.connects(&self.host, &node.host)
                && node.host.token() == self.host.token()
        });
        let health = reached.filter_map(|(ordinal, _)| Some((*ordinal, database.report(*ordinal)?.state.health())));
        sources(&Vec::from_iter(health), |ordinal| database.rank(ordinal))
    }

    async fn copy(&self, members: usize) -> Result<(Summary, Data), Failure> {
        let cut = || Failure::new(Reason::TransferFailed, "no synced node answers");
        let choose = |database: &mut Database| {
            let ordinal = *self.sources(database, members).first()?;
            database.tell(ordinal, "sends a backup");
            Some((ordinal, database.pod(ordinal), database.report(ordinal)?))
        };
        let (ordinal, pod, before) = self.galera.change(&self.job.key, choose).ok_or_else(cut)?;
        before.require_backups(&pod)?;
        self.job.work_on("backup").await?;
        let finish = |database: &mut Database| {
            let node = database
                .nodes
                .get(&ordinal)
                .filter(|it| it.report.incarnation == before.incarnation && it.replicates())?;
            Some((node.keeps_logs, database.data()?.clone()))
        };
        let (keeps_logs, data) = self.galera.change(&self.job.key, finish).ok_or_else(cut)?;
        let summary = Summary {
            engine: engine_version(VERSION),
            history: data.uuid.clone(),
            position: format!("{}:{}", data.uuid, data.seqno),
            last_transaction: keeps_logs.then_some(data.seqno.unsigned_abs()),
            finished: self.job.context.cluster().now(),
            size_bytes: 1 << 20,
            omission: None,
        };
        Ok((summary, data))
    }

    async fn replay(
        &self,
        replay: &Replay,
        place: &Place,
        backup: &Backup<Data>,
        (data, restored_to): (&mut Data, &mut RestoredTo),
    ) -> Result<(), Failure> {
        let (summary, started) = (&backup.summary, self.job.context.cluster().now());
        let folder = replay.folder(place, &backup.cluster, &summary.history).to_string();
        let (is_live, waiting_since) = (replay.live_history.as_ref() == Some(&summary.history), Instant::now());
        let spans = loop {
            let spans = self.galera.store.lock().storage.spans(&folder);
            let is_behind =
                spans.last().is_some_and(|span| span.until < started) && replay.target.depends_on_later_logs(&spans);
            match (is_behind && is_live, waiting_since.elapsed() < ROUND_LIMIT) {
                (false, _) => break spans,
                (true, true) => sleep(TICK).await,
                (true, false) => return Err(Failure::new(Reason::TargetOutOfRange, "the collector is behind")),
            }
        };
        let mut selection = replay.target.select(summary, &spans, replay.crosses_gaps)?;
        let segments = self.galera.store.lock().storage.segments(&folder);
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
            self.job.context.cluster().fail(flaw);
        }
        Ok(())
    }

    async fn collect(&self, collection: &Collection) -> Result<Outcome, Failure> {
        let (folder, mut stuck_since) = (collection.logs.to_string(), None);
        loop {
            let failure =
                self.job.reach(&collection.logs).await.and_then(|()| self.round(collection, &mut stuck_since)).err();
            let pause = if failure.is_some() { 5 * TICK } else { collection.interval };
            let progress = Progress::new(&collection.logs, &self.galera.store.lock().storage.spans(&folder), failure);
            self.galera.state.lock().collectors.insert(self.host.address, progress);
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
        let (starts, is_any_silent, last) = self.galera.change(&self.job.key, ask).unwrap_or((Vec::new(), true, 0));
        let storage = &mut self.galera.store.lock().storage;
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
        storage.archive(logs, Range { after, last }, self.job.context.cluster().now());
        *stuck_since = None;
        Ok(())
    }
}
