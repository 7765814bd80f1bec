//! SQL sessions for the operator and the agents. Only the login has a timeout, so the caller must limit the rest.

mod accounts;
mod catalog;
mod definitions;
mod local_objects;
mod state;
mod statements;
mod tables;

use std::time::Duration;

use quorate_mysql::{
    connection::{self, Address, Connection, Row, Tls, error_code, error_text, text},
    quote::SqlMode,
};
use quorate_options::{Request, Verdict};

pub(crate) use accounts::{local_accounts, stored_accounts};
pub(crate) use catalog::Catalog;
pub(crate) use definitions::Definition;
pub(crate) use state::restart_status;
pub(crate) use statements::{COPIER, HEALTH_CHECKER, INSTALLER, OPERATOR, READER, ROOT};

use crate::{
    engine::{Password, Server, SqlError},
    layout::{SERVER_NAME, SQL_PORT},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_PACKET: usize = 1 << 24;
/// A reorganisation sends nothing for hours, so only TCP can notice that its server is gone.
const KEEPALIVE: Duration = Duration::from_secs(30);

/// This mode keeps escape sequences out of the statements that NDB passes to other servers, which read them in their
/// own mode.
const SQL_MODE: SqlMode = SqlMode::NoBackslashEscapes;
/// These settings undo the session defaults that a `myCnf` may have changed.
const SESSION_SETTINGS: &str = "autocommit = 1, transaction_read_only = 0, max_execution_time = 0, \
    sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_require_primary_key = 0, sql_log_bin = 0";

/// A wrong password, no account for this host, an expired password (twice) and a locked account (twice).
const LOGIN_REFUSED: [u16; 6] = [1045, 1130, 1820, 1862, 3118, 3955];
const PRIVILEGE_MISSING: u16 = 1227;
const TOO_MANY_CONNECTIONS: u16 = 1040;
const SHUTTING_DOWN: u16 = 1053;
/// The text of this error quotes the statement.
const SYNTAX: u16 = 1064;

/// Returns how to reach a server over the network.
pub(crate) fn tcp(server: &Server) -> Address {
    let verified = |pem: String| Tls::Verified { authority: pem.into_bytes(), name: Some(SERVER_NAME) };
    let tls = server.authority.clone().map_or(Tls::Unverified, verified);
    Address::Tcp { address: (server.address, SQL_PORT).into(), tls, keepalive: Some(KEEPALIVE) }
}

pub(crate) struct Session(Connection);

impl Session {
    /// Opens a session with the server's defaults. It is for accounts with few privileges, whose statements have no
    /// literals.
    pub(crate) async fn open(address: Address, user: &str, password: &Password) -> Result<Self, SqlError> {
        let connect = Connection::open(address, user, password, MAX_PACKET);
        let connection = tokio::time::timeout(CONNECT_TIMEOUT, connect)
            .await
            .map_err(|_| SqlError::Unreachable(format!("no login within {} s", CONNECT_TIMEOUT.as_secs())))?;
        connection.map(Self).map_err(|error| failure("accept a login", error))
    }

    /// Opens a session whose statements stay out of the binary log. The account needs all privileges, and the result is
    /// [`SqlError::Denied`] if it has lost them.
    pub(crate) async fn administer(address: Address, user: &str, password: &Password) -> Result<Self, SqlError> {
        let mut session = Self::open(address, user, password).await?;
        let settings = format!("SET NAMES utf8mb4, {}, {SESSION_SETTINGS}", SQL_MODE.assignment());
        let Err(error) = session.0.execute(&settings).await else { return Ok(session) };
        session.close().await;
        match error_code(&error) {
            Some(PRIVILEGE_MISSING) => Err(SqlError::Denied),
            _ => Err(failure("set up a session", error)),
        }
    }

    pub(crate) async fn close(self) {
        self.0.close().await;
    }

    pub(crate) async fn set_options(&mut self, request: &Request) -> Result<Verdict, SqlError> {
        quorate_options::sql::apply(&mut self.0, request).await.map_err(|error| failure("check its options", error))
    }

    /// Runs a query. `action` completes the error message "the server refused to …".
    async fn rows(&mut self, action: &str, query: &str) -> Result<Vec<Row>, SqlError> {
        self.0.rows(query).await.map_err(|error| failure(action, error))
    }
}

/// Quotes a string for a session that [`Session::administer`] has opened.
fn literal(text: &str) -> String {
    SQL_MODE.literal(text)
}

fn failure(action: &str, error: connection::Error) -> SqlError {
    let text = error_text(&error);
    match error_code(&error) {
        None if connection::is_untrusted(&error) => SqlError::Untrusted(text),
        None | Some(SHUTTING_DOWN) => SqlError::Unreachable(text),
        Some(TOO_MANY_CONNECTIONS) => SqlError::Full,
        Some(code) if LOGIN_REFUSED.contains(&code) => SqlError::Denied,
        Some(SYNTAX) => SqlError::Refused(format!("the server refused to {action}: error {SYNTAX}")),
        Some(code) => SqlError::Refused(format!("the server refused to {action}: error {code}: {text}")),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    pub(super) fn refusal(code: u16, message: &str) -> connection::Error {
        connection::ServerError { code, message: message.to_owned(), state: "HY000".to_owned() }.into()
    }

    #[rstest]
    #[case::wrong_password(1045, "Access denied", "the server refuses the operator's password")]
    #[case::shutting_down(1053, "Server shutdown", "the server does not answer: Server shutdown")]
    #[case::read_only(1290, "read-only", "the server refused to act: error 1290: read-only")]
    #[case::quotes_a_hash(1064, "near '$A$00A$salt'", "the server refused to act: error 1064")]
    fn errors_are_sorted_and_quote_no_statement(#[case] code: u16, #[case] message: &str, #[case] expected: &str) {
        assert_eq!(failure("act", refusal(code, message)).to_string(), expected);
    }
}
