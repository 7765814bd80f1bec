//! A data node under its agent: its files, its start and its clean stop.

use std::{convert::Infallible, time::Duration};

use quorate_ndb::engine::{KeyRecord, NodeType, Password, Start, start};
use tokio::time::timeout;

use super::{
    config::RedoLog,
    database::{Database, Phase},
    host::{Host, files, main_container},
    pod::Life,
};

const ENCRYPTION: &str = "/var/lib/ndb/tde";
const START_TIME: Duration = Duration::from_secs(5);
const STOP_TIME: Duration = Duration::from_secs(10);
/// How long an agent waits for leave to start, before it exits with the reason.
const START_PATIENCE: Duration = Duration::from_secs(60);
/// How long the preStop hook retries a stop that is refused.
const STOP_PATIENCE: Duration = Duration::from_secs(20);

/// What the agent has noted in a data directory.
#[derive(Clone)]
pub(super) enum Record {
    Absent,
    Discarded,
    Started { key_id: String, password: Option<Password>, layout_id: Option<String> },
}

/// What NDB has written there.
pub(super) struct Rows {
    /// What the files are encrypted with.
    pub key: Option<Password>,
    /// False once the cluster has gone on without this node.
    pub is_current: bool,
}

pub(super) struct DataDirectory {
    /// The last pod that used it.
    pub host: Host,
    pub record: Record,
    pub rows: Option<Rows>,
    /// What the record and the key become when the start that is under way ends.
    pub next: (Record, Option<Password>),
    /// Whether its claim, or an emptyDir's pod, is being deleted or is gone.
    pub is_doomed: bool,
    pub redo_log: RedoLog,
}

impl Life<'_> {
    pub(super) async fn run_data_node(&self) -> Result<Infallible, String> {
        let Self { shared, context, host } = self;
        let password = self.prepare_files().await?;
        let config = shared.find(|database| database.managers_of(host).next()?.config.clone()).await;
        if !config.admits(host.member.ids(), &host.member.host()) {
            return Err(format!("No node defined with id={} in config file", host.member.id()));
        }
        let key = if config.is_encrypted() {
            Some(password.clone().ok_or("Encrypted file system, but no password was given")?)
        } else {
            None
        };
        let variables = main_container(context).and_then(|main| context.env(&main.name));
        let key_id = variables.and_then(|it| it.get("NDB_KEY_ID")).cloned().unwrap_or_default();
        shared.change(|database| {
            let layout_id = host.member.layout_id().map(str::to_owned);
            database.open_files(host, Record::Started { key_id, password, layout_id }, key, config.redo_log())?;
            database.configure(host, config);
            Ok::<_, String>(())
        })?;

        let join = async {
            shared.until(|database| database.may_start(host)).await;
            shared.spend(START_TIME).await;
            shared.until(|database| database.may_start(host) && !database.is_slow(host)).await;
            shared.change(|database| database.finish_start(host));
            std::future::pending().await
        };
        tokio::select! {
            biased;
            () = shared.until(|database| database.phase(host) == Some(Phase::Failed)) => {
                Err("Forced node shutdown: the cluster cannot go on".to_owned())
            }
            never = join => never,
        }
    }

    /// Does as the agent decides, and returns the password that it gives the node.
    async fn prepare_files(&self) -> Result<Option<Password>, String> {
        let Self { shared, context, host } = self;
        let mut reason = String::new();
        let decision = shared.find(|database| {
            let password = files(context, main_container(context), ENCRYPTION).remove("password").map(Password::new);
            match database.decide(host, password.as_ref()) {
                Start::Wait(why) => {
                    reason = why;
                    None
                }
                start => Some((start, password)),
            }
        });
        let (start, password) = timeout(START_PATIENCE, decision).await.map_err(|_| reason)?;
        if start == Start::Initial {
            shared.change(|database| database.discard(host));
        }
        Ok(password)
    }

    /// The preStop hook. NDB stops one node at a time, and lets a second request wait its turn.
    pub(super) async fn stop_cleanly(&self) {
        let Self { shared, host, .. } = self;
        let is_its_turn = |database: &Database| database.nodes.values().all(|node| node.phase != Phase::Stopping);
        if host.member.node_type() != NodeType::Data || shared.read(|it| !it.is_reported_started(host)) {
            return;
        }
        shared.until(is_its_turn).await;
        if let Some(why) = shared.read(|database| database.refusal_to_stop(host)) {
            shared.change(|database| {
                database.tell(&host.name, format_args!("may not stop yet: {why}"));
                database.history.refused_stops.push(host.name.clone());
            });
            let leave = shared.until(|database| is_its_turn(database) && database.refusal_to_stop(host).is_none());
            if timeout(STOP_PATIENCE, leave).await.is_err() {
                return;
            }
        }
        shared.change(|database| database.set_phase(host, Phase::Stopping));
        shared.spend(STOP_TIME).await;
        shared.change(|database| database.finish_stop(host));
    }
}

impl Database {
    fn decide(&self, host: &Host, mounted: Option<&Password>) -> Start {
        let record = match self.data_directories.get(&host.volume).map(|directory| &directory.record) {
            None | Some(Record::Absent) => KeyRecord::Absent,
            Some(Record::Discarded) => KeyRecord::Discarded,
            Some(Record::Started { key_id, password, layout_id }) => KeyRecord::Started {
                key_id,
                has_same_password: password.as_ref() == mounted,
                layout_id: layout_id.as_deref(),
            },
        };
        // Files are discarded only if every management node's view allows it.
        let starts = self.managers_of(host).map(|manager| start(&host.member, record, &self.status(manager)));
        let start = starts.min_by_key(|start| *start == Start::Initial);
        start.unwrap_or_else(|| Start::Wait("no management node answers".to_owned()))
    }

    /// What `--initial` does.
    pub(super) fn discard(&mut self, host: &Host) {
        self.guard_wiping(&host.volume, "--initial");
        self.tell(&host.name, "discards its files, to copy the rows from a partner");
        self.history.initial_starts.push(host.name.clone());
        if let Some(directory) = self.data_directories.get_mut(&host.volume) {
            (directory.record, directory.rows) = (Record::Discarded, None);
        }
    }

    fn open_files(
        &mut self,
        host: &Host,
        record: Record,
        key: Option<Password>,
        redo_log: RedoLog,
    ) -> Result<(), String> {
        let directory = self.data_directories.entry(host.volume.clone()).or_insert_with(|| DataDirectory {
            host: host.clone(),
            record: Record::Absent,
            rows: None,
            next: (Record::Absent, None),
            is_doomed: false,
            redo_log: redo_log.clone(),
        });
        if directory.rows.as_ref().is_some_and(|rows| rows.key != key) {
            return Err("Invalid file system: it was written with another key, or none".to_owned());
        }
        if directory.rows.is_some() && directory.redo_log != redo_log {
            return Err("Invalid configuration: the redo log has changed, which needs an initial restart".to_owned());
        }
        (directory.host, directory.next, directory.redo_log) = (host.clone(), (record, key), redo_log);
        Ok(())
    }
}
