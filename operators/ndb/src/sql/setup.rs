//! The accounts of a new data directory, as scripts with one statement on each line.

use super::{
    Session,
    statements::{self, Statement},
};
use crate::engine::{Password, SqlError};

/// Returns the script for `--initialize`, which runs without NDB and so cannot change another server's accounts.
pub(crate) fn local_accounts(root: &Password, checker: &Password, has_installer: bool) -> Result<String, SqlError> {
    script(&statements::local(root, checker, has_installer))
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
}
