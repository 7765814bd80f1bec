//! Reading a server's accounts, and changing them.

use std::time::Duration;

use super::{
    OPERATOR, ROOT, Session,
    quote::literal,
    statements::{self, Found, MARK, READER, Statement},
    text,
};
use crate::engine::{Accounts, SqlError};

/// NDB may bring another server's change between the reading and the writing.
const RETRIES: u8 = 2;
const RETRY_PAUSE: Duration = Duration::from_millis(300);
const NOT_DISTRIBUTED: &str = "Could not distribute ACL change";

impl Session {
    pub(crate) async fn set_accounts(&mut self, wanted: &Accounts) -> Result<(), SqlError> {
        self.follow(|found| statements::level(found, wanted)).await
    }

    pub(crate) async fn mend_operator(&mut self, wanted: &Accounts) -> Result<(), SqlError> {
        self.follow(|found| statements::mend(found, wanted)).await
    }

    async fn follow(&mut self, plan: impl Fn(&[Found]) -> Vec<Statement>) -> Result<(), SqlError> {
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
                let _ = self.rows(&action, &statement.doubt().sql()?).await;
                return Err(SqlError::Unreachable(format!("NDB did not pass on a change of the account {account}")));
            }
        }
        Ok(())
    }

    /// False if this server has made the change but NDB has not taken it, which is only a warning.
    pub(super) async fn change_account(&mut self, action: &str, statement: &str) -> Result<bool, SqlError> {
        self.rows(action, statement).await?;
        if self.0.get_warnings() == 0 {
            return Ok(true);
        }
        let rows = self.rows("show its warnings", "SHOW WARNINGS").await?;
        Ok(!rows.iter().filter_map(|row| text(row, 2)).any(|warning| warning.contains(NOT_DISTRIBUTED)))
    }
}
