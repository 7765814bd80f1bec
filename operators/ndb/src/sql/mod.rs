//! Sessions with a server, for the operator and the agents. Once one is open, the caller sets the deadline.

mod accounts;
mod hash;
mod local_objects;
mod quote;
mod setup;
mod state;
mod statements;
mod tables;

use std::{path::Path, time::Duration};

use mysql_async::{Conn, IoError, OptsBuilder, Row, SslOpts, prelude::Queryable};

pub(crate) use setup::{local_accounts, stored_accounts};
pub(crate) use state::restart_status;
pub(crate) use statements::{HEALTH_CHECKER, INSTALLER, OPERATOR, ROOT};

use crate::{
    engine::{Password, Server, SqlError},
    layout::{SERVER_NAME, SQL_PORT},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Undoes what a `myCnf` may have made the default. The SQL mode decides what a [`quote::literal`] means. It also keeps
/// backslashes out of the statements that NDB passes to other servers, which read them in their own mode.
const PLAIN_SESSION: &str = "SET NAMES utf8mb4, SESSION sql_mode = 'NO_BACKSLASH_ESCAPES', autocommit = 1, \
    transaction_read_only = 0, max_execution_time = 0, sql_select_limit = 18446744073709551615, sql_big_selects = 1, \
    sql_require_primary_key = 0, sql_log_bin = 0";

/// A wrong password, no account for this host, an expired password (twice) and a locked account (twice).
const LOGIN_REFUSED: [u16; 6] = [1045, 1130, 1820, 1862, 3118, 3955];
const PRIVILEGE_MISSING: u16 = 1227;
/// Too many connections, and a server that is shutting down.
const NOT_NOW: [u16; 2] = [1040, 1053];
/// The text of this error quotes the statement.
const SYNTAX: u16 = 1064;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Endpoint<'a> {
    Tcp(&'a Server),
    Socket(&'a Path),
}

pub(crate) struct Session(Conn);

impl Session {
    /// For an account with few privileges, whose statements hold no literal.
    pub(crate) async fn open(endpoint: Endpoint<'_>, user: &str, password: &Password) -> Result<Self, SqlError> {
        let connection = tokio::time::timeout(CONNECT_TIMEOUT, connect(endpoint, user, password))
            .await
            .map_err(|_| SqlError::Unreachable(format!("no login within {} s", CONNECT_TIMEOUT.as_secs())))?;
        connection.map(Self).map_err(|error| failure("accept a login", error))
    }

    /// For an account with all privileges. One that has lost them counts as refused. Nothing reaches the binary log.
    pub(crate) async fn administer(endpoint: Endpoint<'_>, user: &str, password: &Password) -> Result<Self, SqlError> {
        let mut session = Self::open(endpoint, user, password).await?;
        let Err(error) = session.0.query_drop(PLAIN_SESSION).await else { return Ok(session) };
        session.close().await;
        Err(if code(&error) == Some(PRIVILEGE_MISSING) { SqlError::Denied } else { failure("set up a session", error) })
    }

    /// Says goodbye. A server counts each connection that is dropped without one as aborted.
    pub(crate) async fn close(self) {
        let _ = self.0.disconnect().await;
    }

    /// `action` completes "refused to …".
    async fn rows(&mut self, action: &str, query: &str) -> Result<Vec<Row>, SqlError> {
        self.0.query(query).await.map_err(|error| failure(action, error))
    }
}

async fn connect(endpoint: Endpoint<'_>, user: &str, password: &Password) -> mysql_async::Result<Conn> {
    // Left unset, the last two cost a query.
    let options = OptsBuilder::default()
        .user(Some(user))
        .pass(Some(password.expose()))
        .prefer_socket(false)
        .max_allowed_packet(Some(1 << 24))
        .wait_timeout(Some(28_800));
    let options = match endpoint {
        Endpoint::Socket(path) => options.socket(Some(path.to_string_lossy())),
        Endpoint::Tcp(server) => options
            .ip_or_hostname(server.address.to_string())
            .tcp_port(SQL_PORT)
            // A reorganisation is silent for hours, and its server may vanish meanwhile.
            .tcp_keepalive(Some(Duration::from_secs(30)))
            .ssl_opts(tls(server)),
    };
    Conn::new(options).await
}

/// A server that does not offer TLS, or fails the check, gets no password.
fn tls(server: &Server) -> SslOpts {
    let tls = SslOpts::default();
    match &server.authority {
        Some(pem) => tls
            .with_disable_built_in_roots(true)
            .with_root_certs(vec![pem.clone().into_bytes().into()])
            .with_danger_tls_hostname_override(Some(SERVER_NAME)),
        // The built-in roots stay although nothing is checked, because the driver refuses to start TLS without a root.
        None => tls.with_danger_accept_invalid_certs(true).with_danger_skip_domain_validation(true),
    }
}

fn code(error: &mysql_async::Error) -> Option<u16> {
    if let mysql_async::Error::Server(refusal) = error { Some(refusal.code) } else { None }
}

fn failure(action: &str, error: mysql_async::Error) -> SqlError {
    let refusal = match error {
        mysql_async::Error::Server(refusal) => refusal,
        mysql_async::Error::Io(IoError::Io(error)) => return SqlError::Unreachable(error.to_string()),
        other => return SqlError::Unreachable(other.to_string()),
    };
    match refusal.code {
        code if LOGIN_REFUSED.contains(&code) => SqlError::Denied,
        code if NOT_NOW.contains(&code) => SqlError::Unreachable(refusal.message),
        SYNTAX => SqlError::Refused(format!("the server refused to {action}: error {SYNTAX}")),
        code => SqlError::Refused(format!("the server refused to {action}: error {code}: {}", refusal.message)),
    }
}

/// None for NULL.
fn text(row: &Row, column: usize) -> Option<String> {
    Some(String::from_utf8_lossy(&row.get_opt::<Vec<u8>, _>(column)?.ok()?).into_owned())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    pub(super) fn refusal(code: u16, message: &str) -> mysql_async::Error {
        mysql_async::ServerError { code, message: message.to_owned(), state: "HY000".to_owned() }.into()
    }

    #[rstest]
    #[case::wrong_password(1045, "Access denied", "the server refuses the operator's password")]
    #[case::shutting_down(1053, "Server shutdown", "the server does not answer: Server shutdown")]
    #[case::read_only(1290, "read-only", "the server refused to act: error 1290: read-only")]
    #[case::quotes_a_hash(1064, "near '$A$00A$salt'", "the server refused to act: error 1064")]
    fn errors_are_sorted_and_quote_no_statement(#[case] code: u16, #[case] message: &str, #[case] expected: &str) {
        assert_eq!(failure("act", refusal(code, message)).to_string(), expected);
    }

    #[rstest]
    #[case::with_an_authority(Some("a certificate"))]
    #[case::with_a_certificate_of_its_own_making(None)]
    fn the_driver_gets_either_the_authority_or_its_own_roots(#[case] authority: Option<&str>) {
        let tls = tls(&Server::new([127, 0, 0, 1].into(), authority.map(str::to_owned)));
        assert_eq!(tls.root_certs().len(), usize::from(authority.is_some()));
        assert_eq!(tls.disable_built_in_roots(), authority.is_some());
        assert_eq!(tls.accept_invalid_certs(), authority.is_none());
    }
}
