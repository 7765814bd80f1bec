//! Connects to a server and runs statements. Nothing here has a timeout, so the caller must set one.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use mysql_async::{Conn, IoError, OptsBuilder, SslOpts, prelude::Queryable};
pub use mysql_async::{Error, Row, ServerError};
use quorate_core::Password;

/// `mysql_async` accepts a wrong host name only if the text of the error has this word. rustls no longer writes the
/// word, but it quotes the name that was asked for. It checks the chain first, and no other error quotes the name.
const ANY_NAME: &str = "NotValidForName";

/// Where a server listens.
#[derive(Clone, Debug)]
pub enum Address {
    /// A Unix socket.
    Socket(PathBuf),
    /// A TCP port.
    Tcp {
        /// The server's IP address and port.
        address: SocketAddr,
        /// How the connection is encrypted.
        tls: Tls,
        /// The idle time after which TCP checks that the server is still there.
        keepalive: Option<Duration>,
    },
}

/// Whether a connection uses TLS. If it does, a server that lacks TLS or fails the check gets no password.
#[derive(Clone, Debug)]
pub enum Tls {
    /// The connection is not encrypted.
    Off,
    /// Any certificate is accepted.
    Unverified,
    /// The server's certificate must be signed by `authority`.
    Verified {
        /// The certificate authority, as PEM.
        authority: Vec<u8>,
        /// The host name that the certificate must have. With `None`, any name is accepted.
        name: Option<&'static str>,
    },
}

impl Tls {
    fn options(self) -> Option<SslOpts> {
        let tls = SslOpts::default();
        match self {
            Self::Off => None,
            // The built-in roots stay although nothing is checked, because the driver needs a root to start TLS.
            Self::Unverified => {
                Some(tls.with_danger_accept_invalid_certs(true).with_danger_skip_domain_validation(true))
            }
            Self::Verified { authority, name } => Some(
                tls.with_disable_built_in_roots(true)
                    .with_root_certs(vec![authority.into()])
                    .with_danger_skip_domain_validation(name.is_none())
                    .with_danger_tls_hostname_override(Some(name.unwrap_or(ANY_NAME))),
            ),
        }
    }
}

/// A connection that has logged in.
pub struct Connection(Conn);

impl Connection {
    /// Connects and logs in. `max_packet` is the size in bytes of the largest packet that the client handles.
    pub async fn open(address: Address, user: &str, password: &Password, max_packet: usize) -> Result<Self, Error> {
        // If the last two are unset, the driver reads them with a query, which a node without quorum may refuse.
        let options = OptsBuilder::default()
            .user(Some(user))
            .pass(Some(password.expose()))
            .prefer_socket(false)
            .max_allowed_packet(Some(max_packet))
            .wait_timeout(Some(28_800));
        let options = match address {
            Address::Socket(path) => options.socket(Some(path.to_string_lossy())),
            Address::Tcp { address, tls, keepalive } => options
                .ip_or_hostname(address.ip().to_string())
                .tcp_port(address.port())
                .tcp_keepalive(keepalive)
                .ssl_opts(tls.options()),
        };
        Conn::new(options).await.map(Self)
    }

    /// Disconnects cleanly. A server logs a dropped connection as aborted, and may block a host that drops many.
    pub async fn close(self) {
        let _ = self.0.disconnect().await;
    }

    /// Runs a statement and discards its result.
    pub async fn execute(&mut self, statement: &str) -> Result<(), Error> {
        self.0.query_drop(statement).await
    }

    /// As [`Self::execute`], for a statement in a session's character set other than UTF-8.
    pub async fn execute_bytes(&mut self, statement: &[u8]) -> Result<(), Error> {
        self.0.query_drop(statement).await
    }

    /// Runs a query and returns its rows.
    pub async fn rows(&mut self, query: &str) -> Result<Vec<Row>, Error> {
        self.0.query(query).await
    }

    /// Returns whether the last statement caused a warning.
    pub fn has_warnings(&self) -> bool {
        self.0.get_warnings() > 0
    }
}

/// Returns the server's error code, or `None` if the error did not come from the server.
pub fn error_code(error: &Error) -> Option<u16> {
    if let Error::Server(refusal) = error { Some(refusal.code) } else { None }
}

/// Returns whether TLS refused the server, as it does one whose certificate another authority has signed.
pub fn is_untrusted(error: &Error) -> bool {
    matches!(error, Error::Io(IoError::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData)
}

/// Returns the text of an error, without the prefixes that the driver adds to an I/O error or a server's message.
pub fn error_text(error: &Error) -> String {
    match error {
        Error::Server(refusal) => refusal.message.clone(),
        Error::Io(IoError::Io(error)) => error.to_string(),
        other => other.to_string(),
    }
}

/// Returns a column of a row as text, or `None` if it is NULL.
pub fn text(row: &Row, column: usize) -> Option<String> {
    Some(String::from_utf8_lossy(&bytes(row, column)?).into_owned())
}

/// Returns a column of a row as the server sent it, or `None` if it is NULL.
pub fn bytes(row: &Row, column: usize) -> Option<Vec<u8>> {
    row.get_opt(column)?.ok()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    fn a_verified_connection_trusts_only_its_authority(#[values(None, Some("db"))] name: Option<&'static str>) {
        let tls = Tls::Verified { authority: b"a certificate".into(), name }.options().unwrap();
        assert!(tls.root_certs().len() == 1 && tls.disable_built_in_roots() && !tls.accept_invalid_certs());
        assert_eq!(tls.skip_domain_validation(), name.is_none());
    }

    #[test]
    fn an_unverified_connection_keeps_the_roots_that_the_driver_needs() {
        let tls = Tls::Unverified.options().unwrap();
        assert!(tls.accept_invalid_certs() && !tls.disable_built_in_roots());
    }
}
