//! Gives servers the objects of a catalog.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{ACCOUNT_SESSION, Catalog, TableName};
use crate::{
    engine::SqlError,
    sql::{Session, definitions::usual_session, failure, text},
};

/// How long a server may go without finding another of the restored tables.
const DISCOVERY_LIMIT: Duration = Duration::from_mins(5);
const PAUSE: Duration = Duration::from_millis(250);

impl Catalog {
    /// Creates the databases. This comes before the tables, which would otherwise get them with default options.
    pub(crate) async fn create_databases(&self, servers: &mut [Session]) -> Result<(), SqlError> {
        for server in servers {
            for (name, creation) in &self.databases {
                server.rows(&format!("create the database {name}"), creation).await?;
            }
        }
        Ok(())
    }

    /// Waits until every server has the tables, and then creates all the rest. An object that a server refuses is
    /// left out, because the rows have been loaded and are worth more. Returns why each was refused.
    pub(crate) async fn create_rest(&self, servers: &mut [Session]) -> Result<Vec<String>, SqlError> {
        let (enabled, others): (Vec<_>, Vec<_>) =
            self.definitions.iter().cloned().partition(|it| self.enabled_events.contains(&it.name()));
        let mut reasons = Vec::new();
        for (index, server) in servers.iter_mut().enumerate() {
            server.await_tables(self).await?;
            reasons.extend(server.create_accounts(self).await?);
            reasons
                .extend(server.create_missing(if index == 0 { &others } else { &self.definitions }, |_| true).await?);
        }
        // The first server comes last, because NDB copies the stored accounts from it, with roles that must be complete.
        for (index, server) in servers.iter_mut().enumerate().rev() {
            reasons.extend(server.grant(self, index == 0).await?);
        }
        // An event that is enabled on two servers runs twice.
        if let Some(first) = servers.first_mut() {
            reasons
                .extend(first.create_missing(&Vec::from_iter(enabled.iter().map(|it| it.enabled())), |_| true).await?);
        }
        reasons.sort();
        reasons.dedup();
        Ok(reasons)
    }
}

impl Session {
    /// Whether the cluster has files for tables on disk. It can have only one group of undo files.
    pub(crate) async fn has_disk_objects(&mut self) -> Result<bool, SqlError> {
        let query = "SELECT 1 FROM information_schema.FILES WHERE ENGINE = 'ndbcluster' LIMIT 1";
        Ok(!self.rows("list its files", query).await?.is_empty())
    }

    /// Reads every row of a table.
    pub(crate) async fn read_table(&mut self, table: &TableName) -> Result<(), SqlError> {
        let rows = self.rows(&format!("read {table}"), &format!("CHECKSUM TABLE {table}")).await?;
        let checksum = rows.first().and_then(|row| text(row, 1));
        checksum.map(drop).ok_or_else(|| SqlError::Refused(format!("the server cannot read {table}")))
    }

    /// A server looks for tables that `ndb_restore` has made only once a minute, unless it is told to.
    async fn await_tables(&mut self, catalog: &Catalog) -> Result<(), SqlError> {
        let (mut count, mut since) = (0, Instant::now());
        loop {
            let found = self.ndb_tables().await?;
            let Some(missing) = catalog.tables.difference(&found).next() else { return Ok(()) };
            if found.len() > count {
                (count, since) = (found.len(), Instant::now());
            } else if since.elapsed() > DISCOVERY_LIMIT {
                return Err(SqlError::Refused(format!("a server does not find the restored table {missing}")));
            }
            self.rows("look for new tables", "SET GLOBAL ndb_metadata_sync = ON").await?;
            sleep(PAUSE).await;
        }
    }

    /// Creates the accounts with no privileges, in place of any that have their names. Returns why some were refused.
    async fn create_accounts(&mut self, catalog: &Catalog) -> Result<Vec<String>, SqlError> {
        self.rows("set up a session", ACCOUNT_SESSION).await?;
        for name in catalog.accounts.keys() {
            self.rows(&format!("drop the account {name}"), &format!("DROP USER IF EXISTS {name}")).await?;
        }
        // An account needs its default roles, so the rest are tried again for as long as that gets anywhere.
        let mut due = Vec::from_iter(&catalog.accounts);
        let reasons = loop {
            let (mut left, mut reasons) = (Vec::new(), Vec::new());
            for &(name, account) in &due {
                if let Some(why) = self.refusal(&format!("create the account {name}"), &account.creation).await? {
                    left.push((name, account));
                    reasons.push(why);
                }
            }
            if left.len() == due.len() {
                break reasons;
            }
            due = left;
        };
        self.rows("set up a session", &usual_session()).await?;
        Ok(reasons)
    }

    /// Grants the privileges, and returns why some could not be granted.
    async fn grant(&mut self, catalog: &Catalog, includes_stored: bool) -> Result<Vec<String>, SqlError> {
        self.rows("set up a session", ACCOUNT_SESSION).await?;
        let (mut reasons, mut accounts) = (Vec::new(), Vec::from_iter(&catalog.accounts));
        accounts.sort_by_key(|(_, account)| account.is_stored);
        for (name, account) in accounts.into_iter().filter(|(_, account)| includes_stored || !account.is_stored) {
            for grant in &account.grants {
                reasons.extend(self.refusal(&format!("grant a privilege to {name}"), grant).await?);
            }
        }
        self.rows("set up a session", &usual_session()).await?;
        Ok(reasons)
    }

    /// Runs a statement, and returns why the server refused it, if it did.
    async fn refusal(&mut self, action: &str, statement: &str) -> Result<Option<String>, SqlError> {
        match self.0.execute(statement).await.map_err(|error| failure(action, error)) {
            Err(why @ SqlError::Refused(_)) => Ok(Some(why.to_string())),
            other => other.map(|()| None),
        }
    }
}
