//! What a backup holds beside NDB's own files: databases, accounts, views, routines, triggers and events.

mod restore;
mod script;

use std::collections::{BTreeMap, BTreeSet};

use derive_more::Display;
use itertools::Itertools;
use quorate_mysql::quote::identifier;
use serde::{Deserialize, Serialize};

use super::{
    Definition, OPERATOR, ROOT, Session, literal,
    local_objects::{SYSTEM_ACCOUNTS, SYSTEM_SCHEMAS},
    statements::READER,
    text,
};
use crate::engine::SqlError;

/// The session in which statements about accounts are read and run. In the usual one, the server does not escape the
/// quotes in an account's attributes.
const ACCOUNT_SESSION: &str =
    "SET NAMES utf8mb4, sql_mode = '', sql_quote_show_create = 1, print_identified_with_as_hex = 1";

/// The objects of one server, or of all. It is stored in backups, so every later release must be able to read it.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Catalog {
    /// The statement that creates each database, by name.
    databases: BTreeMap<String, String>,
    /// The NDB tables. Their definitions are in NDB's own files.
    pub tables: BTreeSet<TableName>,
    /// The accounts and roles, by their quoted names.
    accounts: BTreeMap<String, Account>,
    definitions: Vec<Definition>,
    /// The names of the definitions that are events which run.
    enabled_events: BTreeSet<String>,
}

#[derive(Clone, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[display("{}.{}", identifier(database), identifier(name))]
pub(crate) struct TableName {
    database: String,
    name: String,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Account {
    /// The statement that creates it, with the hash of its password.
    creation: String,
    grants: Vec<String>,
    /// Whether it has `NDB_STORED_USER`, with which NDB copies it to the other servers.
    is_stored: bool,
}

impl Catalog {
    /// Adds the objects that only `other` has. Of two that have the same name, this one's is kept.
    pub(crate) fn merge(&mut self, mut other: Self) {
        other.databases.append(&mut self.databases);
        other.accounts.append(&mut self.accounts);
        (self.databases, self.accounts) = (other.databases, other.accounts);
        self.tables.append(&mut other.tables);
        self.enabled_events.append(&mut other.enabled_events);
        let known: BTreeSet<_> = self.definitions.iter().map(Definition::name).collect();
        self.definitions.extend(other.definitions.into_iter().filter(|it| !known.contains(&it.name())));
    }
}

impl Session {
    /// Reads the users' objects. It changes the session's settings, so it must be the session's last use.
    pub(crate) async fn catalog(&mut self) -> Result<Catalog, SqlError> {
        let (tables, enabled_events) = (self.ndb_tables().await?, self.enabled_events().await?.into_iter().collect());
        self.rows("set up a session", ACCOUNT_SESSION).await?;
        let (databases, accounts) = (self.databases().await?, self.user_accounts().await?);
        Ok(Catalog { databases, tables, accounts, definitions: self.definitions().await?, enabled_events })
    }

    /// Returns the users' NDB tables.
    pub(crate) async fn ndb_tables(&mut self) -> Result<BTreeSet<TableName>, SqlError> {
        let query = format!(
            "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES \
             WHERE ENGINE = 'ndbcluster' AND TABLE_SCHEMA NOT IN {SYSTEM_SCHEMAS}"
        );
        let rows = self.rows("list NDB's tables", &query).await?;
        Ok(rows.iter().filter_map(|row| Some(TableName { database: text(row, 0)?, name: text(row, 1)? })).collect())
    }

    async fn databases(&mut self) -> Result<BTreeMap<String, String>, SqlError> {
        let query =
            format!("SELECT SCHEMA_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME NOT IN {SYSTEM_SCHEMAS}");
        let mut databases = BTreeMap::new();
        for name in self.column("list its databases", &query, 0).await? {
            let query = format!("SHOW CREATE DATABASE IF NOT EXISTS {}", identifier(&name));
            let creation = self.column(&format!("show the database {name}"), &query, 1).await?.concat();
            databases.insert(name, creation);
        }
        Ok(databases)
    }

    async fn user_accounts(&mut self) -> Result<BTreeMap<String, Account>, SqlError> {
        let query = format!(
            "SELECT u.User, u.Host, g.PRIV FROM mysql.user u LEFT JOIN mysql.global_grants g \
             ON g.USER = u.User AND g.HOST = u.Host AND g.PRIV = 'NDB_STORED_USER' WHERE u.User NOT IN ({})",
            SYSTEM_ACCOUNTS.into_iter().chain([ROOT, OPERATOR, READER]).map(literal).join(", "),
        );
        let mut accounts = BTreeMap::new();
        for row in self.rows("list its accounts", &query).await? {
            let name = [0, 1].map(|column| identifier(&text(&row, column).unwrap_or_default())).join("@");
            let action = format!("show the account {name}");
            let creation = self.column(&action, &format!("SHOW CREATE USER {name}"), 0).await?.concat();
            let grants = self.column(&action, &format!("SHOW GRANTS FOR {name}"), 0).await?;
            accounts.insert(name, Account { creation, grants, is_stored: text(&row, 2).is_some() });
        }
        Ok(accounts)
    }

    async fn column(&mut self, action: &str, query: &str, column: usize) -> Result<Vec<String>, SqlError> {
        Ok(self.rows(action, query).await?.iter().filter_map(|row| text(row, column)).collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn stored() -> Value {
        serde_json::from_str(include_str!("stored.json")).unwrap()
    }

    pub(super) fn catalog() -> Catalog {
        Catalog::deserialize(stored()).unwrap()
    }

    #[test]
    fn a_stored_catalog_opens_whole() {
        assert_eq!(json!(catalog()), stored());
    }

    #[test]
    fn a_merge_adds_what_only_the_other_server_has() {
        let mut first = catalog();
        first.definitions.clear();
        first.accounts.values_mut().for_each(|account| account.grants.clear());
        first.merge(catalog());
        first.merge(catalog());
        assert_eq!(first.definitions, catalog().definitions);
        assert!(first.accounts.values().map(|account| account.grants.len()).eq([0]));
    }
}
