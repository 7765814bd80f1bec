//! Reads and changes a server's accounts. Those of a new data directory come as scripts, with one statement on each
//! line.

use std::time::Duration;

use quorate_accounts::{Refusals, Wanted, sql::Dialect};

use super::{
    OPERATOR, ROOT, Session, literal,
    statements::{self, Found, MARK, READER, Statement},
    text,
};
use crate::engine::{Accounts, Password, SqlError};

/// A change is retried, because NDB may apply another server's change between our read and our write.
const RETRIES: u8 = 2;
const RETRY_PAUSE: Duration = Duration::from_millis(300);
const NOT_DISTRIBUTED: &str = "Could not distribute ACL change";

/// Returns the script for `--initialize`, which runs without NDB and so cannot change another server's accounts.
pub(crate) fn local_accounts(
    root: &Password,
    checker: &Password,
    temporary: &[&'static str],
) -> Result<String, SqlError> {
    script(&statements::local(root, checker, temporary))
}

/// Returns the script that the installer runs once the server is connected to NDB. It is safe to interrupt and repeat.
pub(crate) fn stored_accounts(operator: &Password, reader: &Password) -> Result<String, SqlError> {
    script(&statements::stored(operator, reader))
}

fn script(statements: &[Statement]) -> Result<String, SqlError> {
    statements.iter().map(|statement| Ok(statement.sql()? + ";\n")).collect()
}

impl Session {
    /// Runs a script from [`stored_accounts`].
    pub(crate) async fn install(&mut self, script: &str) -> Result<(), SqlError> {
        for statement in script.lines() {
            if !self.change_account("set up an account", statement).await? {
                return Err(SqlError::Unreachable("NDB did not take an account".to_owned()));
            }
        }
        Ok(())
    }

    pub(crate) async fn set_accounts(&mut self, wanted: &Accounts) -> Result<(), SqlError> {
        self.apply_plan(|found| statements::synchronise(found, wanted)).await
    }

    pub(crate) async fn set_users(&mut self, wanted: &Wanted) -> Result<Refusals, String> {
        quorate_accounts::sql::apply(&mut self.0, Dialect::Ndb, wanted).await
    }

    pub(crate) async fn repair_operator(&mut self, wanted: &Accounts) -> Result<(), SqlError> {
        self.apply_plan(|found| statements::repair(found, wanted)).await
    }

    async fn apply_plan(&mut self, plan: impl Fn(&[Found]) -> Vec<Statement>) -> Result<(), SqlError> {
        let mut retries = 0..RETRIES;
        loop {
            let statements = plan(&self.accounts().await?);
            match self.change(&statements).await {
                Err(SqlError::Refused(_)) if retries.next().is_some() => tokio::time::sleep(RETRY_PAUSE).await,
                outcome => return outcome,
            }
        }
    }

    async fn accounts(&mut self) -> Result<Vec<Found>, SqlError> {
        let query = format!(
            "SELECT u.User, u.Host, u.User_attributes->>{}, g.PRIV FROM mysql.user u LEFT JOIN mysql.global_grants g \
             ON g.USER = u.User AND g.HOST = u.Host AND g.PRIV = 'NDB_STORED_USER' WHERE u.User IN ({}) ORDER BY 1, 2",
            literal(&format!("$.metadata.\"{MARK}\"")),
            [ROOT, OPERATOR, READER].map(literal).join(", "),
        );
        let rows = self.rows("list its accounts", &query).await?;
        let found = rows.iter().filter_map(|row| {
            Some(Found {
                user: text(row, 0)?,
                host: text(row, 1)?,
                mark: text(row, 2),
                is_stored: text(row, 3).is_some(),
            })
        });
        Ok(found.collect())
    }

    async fn change(&mut self, statements: &[Statement]) -> Result<(), SqlError> {
        for statement in statements {
            let account = statement.account.quoted();
            let action = format!("change the account {account}");
            if !self.change_account(&action, &statement.sql()?).await? {
                let _ = self.rows(&action, &statement.mark_unfinished().sql()?).await;
                return Err(SqlError::Unreachable(format!("NDB did not pass on a change of the account {account}")));
            }
        }
        Ok(())
    }

    /// Runs a statement that changes an account. Returns `false` if NDB did not distribute the change, which the server
    /// reports only as a warning.
    async fn change_account(&mut self, action: &str, statement: &str) -> Result<bool, SqlError> {
        self.rows(action, statement).await?;
        if !self.0.has_warnings() {
            return Ok(true);
        }
        let rows = self.rows("show its warnings", "SHOW WARNINGS").await?;
        Ok(!rows.iter().filter_map(|row| text(row, 2)).any(|warning| warning.contains(NOT_DISTRIBUTED)))
    }
}
