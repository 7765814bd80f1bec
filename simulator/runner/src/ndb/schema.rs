//! What the data nodes hold for all servers: tables and stored accounts, and the statements that change them.

use std::{collections::BTreeMap, time::Duration};

use quorate_ndb::engine::{Accounts, NodeType, Password, SqlError, Table};
use tokio::time::Instant;

use super::{
    REORGANISE,
    database::{Database, Phase},
    host::Host,
    shared::Shared,
};
use crate::scenario::Fault;

const OPERATOR: &str = "ndb-operator-user@%";
const READER: &str = "ndb-restart-reader@%";
/// NDB's own table and those of an application, with whether each has a fixed number of partitions.
const TABLES: [(&str, &str, bool); 3] =
    [("mysql", "ndb_apply_status", false), ("shop", "fixed", true), ("shop", "order-items", false)];
const STATEMENT_TIME: Duration = Duration::from_secs(4);

#[derive(Default)]
pub(super) struct Schema {
    pub tables: Vec<StoredTable>,
    /// By `user@host`.
    pub accounts: BTreeMap<String, Password>,
}

pub(super) struct StoredTable {
    pub table: Table,
    pub is_fixed: bool,
    /// Whether rows that have moved still take memory where they were.
    pub has_leftovers: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verb {
    Reorganise,
    Optimise,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Statement {
    pub verb: Verb,
    pub table: String,
    /// The UID of the server's pod.
    pub server: String,
    since: Instant,
}

impl std::fmt::Display for Statement {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {}", if self.verb == Verb::Reorganise { "reorganises" } else { "optimises" }, self.table)
    }
}

impl Shared {
    /// Runs a statement to its end, whether or not the caller stays.
    pub(super) async fn execute(&self, server: &Host, verb: Verb, table: &Table) -> Result<(), SqlError> {
        let statement = Statement { verb, table: table.to_string(), server: server.uid.clone(), since: Instant::now() };
        self.change(|database| database.begin_statement(&server.name, statement.clone()))?;
        let shared = self.clone();
        let run = tokio::spawn(async move {
            let is_aborted = |database: &Database| database.statement.as_ref() != Some(&statement);
            shared.spend(STATEMENT_TIME).await;
            shared.until(|it| is_aborted(it) || !it.has_fault(Fault::SlowAction, REORGANISE)).await;
            shared.change(|database| (!is_aborted(database)).then(|| database.finish_statement()))
        });
        run.await.ok().flatten().ok_or_else(|| SqlError::Refused("Node failure caused abort of transaction".to_owned()))
    }
}

impl Database {
    fn grouped_nodes(&self) -> u32 {
        self.groups.iter().flatten().map(|_| 1).sum()
    }

    /// What the first server's initialisation makes, or resets.
    pub(super) fn set_up_schema(&mut self, operator: Password, reader: Password) {
        self.schema.accounts.extend([(OPERATOR.to_owned(), operator), (READER.to_owned(), reader)]);
        if self.schema.tables.is_empty() {
            let primaries = self.grouped_nodes();
            self.schema.tables.extend(TABLES.map(|(database, name, is_fixed)| StoredTable {
                table: Table::new(database, name, primaries),
                is_fixed,
                has_leftovers: false,
            }));
        }
    }

    pub(super) fn log_in(&self, password: &Password) -> Result<(), SqlError> {
        (self.schema.accounts.get(OPERATOR) == Some(password)).then_some(()).ok_or(SqlError::Denied)
    }

    pub(super) fn require_data_nodes(&self, server: &Host) -> Result<(), SqlError> {
        let failure = || SqlError::Refused("Got error 4009 'Cluster Failure' from NDBCLUSTER".to_owned());
        self.is_connected(server).then_some(()).ok_or_else(failure)
    }

    pub(super) fn set_accounts(&mut self, server: &Host, wanted: &Accounts) -> Result<(), SqlError> {
        // Only a root that may come from anywhere can come from the operator's pod.
        if self.schema.accounts.get("root@%") != Some(&wanted.root) {
            self.log_in(&wanted.operator)?;
        }
        self.require_data_nodes(server)?;
        let root = format!("root@{}", wanted.root_host);
        let accounts = [(OPERATOR, &wanted.operator), (READER, &wanted.reader), (&root, &wanted.root)];
        let accounts = BTreeMap::from(accounts.map(|(name, password)| (name.to_owned(), password.clone())));
        if std::mem::replace(&mut self.schema.accounts, accounts) != self.schema.accounts {
            self.tell(&server.name, format_args!("stores the accounts, with {root}"));
        }
        self.server_directories.entry(server.volume.clone()).and_modify(|it| it.root = wanted.root.clone());
        Ok(())
    }

    fn begin_statement(&mut self, pod: &str, statement: Statement) -> Result<(), SqlError> {
        if self.statement.is_some() {
            return Err(SqlError::Refused("System busy with other schema operation".to_owned()));
        }
        if self.of_type(NodeType::Data).any(|node| matches!(node.phase, Phase::Starting | Phase::Stopping)) {
            return Err(SqlError::Refused("System busy with node restart, schema operations not allowed".to_owned()));
        }
        self.tell(pod, &statement);
        self.statement = Some(statement);
        Ok(())
    }

    fn finish_statement(&mut self) {
        let Some(Statement { verb, table, .. }) = self.statement.take() else { return };
        let primaries = self.grouped_nodes();
        for stored in self.schema.tables.iter_mut().filter(|stored| stored.table.to_string() == table) {
            stored.has_leftovers = verb == Verb::Reorganise;
            if verb == Verb::Reorganise {
                stored.table.primaries = primaries;
            }
        }
    }

    pub(super) fn abort_statement(&mut self) {
        self.statement.take().iter().for_each(|it| self.tell(&self.name, format_args!("no longer {it}")));
    }
}
