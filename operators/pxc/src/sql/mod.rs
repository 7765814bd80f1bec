//! Sessions with a database server of either flavour. The caller sets the deadline.

mod statements;
mod status;

use std::{net::SocketAddr, path::PathBuf};

use mysql_async::{Conn, OptsBuilder, SslOpts, prelude::Queryable};

pub(crate) use statements::Flavour;
pub(crate) use status::ServerStatus;

use crate::engine::{Account, Password, PasswordChange};

/// `mysql_async` excuses a wrong name only if the error's text has this word. rustls no longer writes it, but does quote
/// the name that was asked for. The chain is checked before the name, and no other error quotes it.
const ANY_NAME: &str = "NotValidForName";

const SECURE_TRANSPORT_REQUIRED: u16 = 3159;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Client(#[from] mysql_async::Error),
    /// The server's own text may quote the statement, and so a password.
    #[error("the server refused to {action}, with error {code}")]
    Refused { action: String, code: u16 },
}

#[derive(Clone, Debug)]
pub(crate) enum Endpoint {
    /// With an `authority`, given as PEM, always over TLS and only to a server that it has signed. There is none only
    /// where the cluster's TLS is off.
    Tcp {
        address: SocketAddr,
        authority: Option<Vec<u8>>,
    },
    Socket(PathBuf),
}

pub(crate) struct Session(Conn);

impl Session {
    pub(crate) async fn open(endpoint: &Endpoint, account: Account, password: &Password) -> Result<Self, Error> {
        // Left unset, the last two are asked for with a query, which a node without quorum may refuse.
        let options = OptsBuilder::default()
            .user(Some(account.name()))
            .pass(Some(password.expose()))
            .prefer_socket(false)
            .max_allowed_packet(Some(1 << 20))
            .wait_timeout(Some(28_800));
        let options = match endpoint {
            Endpoint::Socket(path) => options.socket(Some(path.to_string_lossy())),
            Endpoint::Tcp { address, authority } => {
                // A pod is dialled by its address, which no certificate names.
                let tls = authority.clone().map(|pem| {
                    SslOpts::default()
                        .with_root_certs(vec![pem.into()])
                        .with_disable_built_in_roots(true)
                        .with_danger_skip_domain_validation(true)
                        .with_danger_tls_hostname_override(Some(ANY_NAME))
                });
                options.ip_or_hostname(address.ip().to_string()).tcp_port(address.port()).ssl_opts(tls)
            }
        };
        let is_tls_off = matches!(endpoint, Endpoint::Tcp { authority: None, .. });
        match Conn::new(options.clone()).await {
            // With the cluster's TLS off, a server can still insist on a certificate that it has made for itself.
            // Nothing can verify that one, and it is no weaker than the plain connection that the user has chosen.
            Err(mysql_async::Error::Server(refusal)) if is_tls_off && refusal.code == SECURE_TRANSPORT_REQUIRED => {
                let tls = SslOpts::default().with_danger_accept_invalid_certs(true);
                Ok(Self(Conn::new(options.ssl_opts(tls)).await?))
            }
            connection => Ok(Self(connection?)),
        }
    }

    /// Says goodbye. A server logs each connection that is dropped without one, and in the end blocks its host.
    pub(crate) async fn close(self) {
        let _ = self.0.disconnect().await;
    }

    pub(crate) async fn execute(&mut self, statement: &str) -> Result<(), Error> {
        Ok(self.0.query_drop(statement).await?)
    }

    /// Runs statements that hold passwords. `action` completes "refused to …".
    async fn execute_secretly(&mut self, action: &str, statements: &[String]) -> Result<(), Error> {
        self.execute(statements::PLAIN_LITERALS).await?;
        for statement in statements {
            self.0.query_drop(statement).await.map_err(|error| match error {
                mysql_async::Error::Server(error) => Error::Refused { action: action.to_owned(), code: error.code },
                other => other.into(),
            })?;
        }
        Ok(())
    }

    pub(crate) async fn status(&mut self) -> Result<ServerStatus, Error> {
        // Otherwise a node that lags, or has no quorum, would make these wait.
        self.execute("SET SESSION wsrep_sync_wait = 0").await?;
        let mut rows = Vec::new();
        for query in status::QUERIES {
            rows.extend(self.0.query::<mysql_async::Row, _>(query).await?);
        }
        let text = |row: &mysql_async::Row, column| row.get_opt::<String, usize>(column)?.ok();
        Ok(ServerStatus::from_rows(rows.iter().filter_map(|row| Some((text(row, 0)?, text(row, 1)?)))))
    }

    pub(crate) async fn accept_passwords(&mut self, changes: &[PasswordChange]) -> Result<(), Error> {
        let flavour = self.status().await?.flavour();
        for change in changes {
            let action = format!("change the password of {}", change.account.name());
            self.execute_secretly(&action, &flavour.accept(change)).await?;
        }
        Ok(())
    }
}
