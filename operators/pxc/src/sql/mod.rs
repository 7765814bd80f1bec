//! Sessions with a database server of either flavour. The caller sets the deadline.

mod backups;
mod statements;
mod status;
mod time_zones;

use std::{net::IpAddr, path::PathBuf};

use quorate_accounts::{Refusals, Wanted, sql::Dialect};
use quorate_mysql::connection::{self, Address, Connection, Tls, error_code, text};
use quorate_options::{Request, Verdict};

pub(crate) use backups::LogState;
pub(crate) use statements::{Flavour, SQL_MODE};
pub(crate) use status::ServerStatus;
pub(crate) use time_zones::first_time_zones;

use crate::{
    engine::{Account, Password, PasswordChange, Rank},
    layout::ADMIN_PORT,
};

const MAX_PACKET: usize = 1 << 20;
const SECURE_TRANSPORT_REQUIRED: u16 = 3159;
const UNKNOWN_VARIABLE: u16 = 1193;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Client(#[from] connection::Error),
    /// Only the code is kept, because the server's message may quote the statement and so a password.
    #[error("the server refused to change the password of {account}, with error {code}")]
    Refused { account: &'static str, code: u16 },
    #[error("the server keeps no binary log")]
    NoLog,
}

impl Error {
    /// Whether the server itself has answered with an error.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self, Self::Client(error) if error_code(error).is_some())
    }

    /// Returns its text, without a server's message that may quote the statement.
    pub(crate) fn without_statement(&self) -> String {
        let code = if let Self::Client(error) = self { error_code(error) } else { None };
        code.map_or_else(|| self.to_string(), |code| format!("the server answered with error {code}"))
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Endpoint {
    /// A pod's address and an authority, as PEM. With one, the connection always uses TLS and the server's certificate
    /// must be signed by it. The authority is `None` only if the cluster's TLS is off.
    AdminPort(IpAddr, Option<Vec<u8>>),
    Socket(PathBuf),
}

pub(crate) struct Session(Connection);

impl Session {
    pub(crate) async fn open(endpoint: &Endpoint, account: Account, password: &Password) -> Result<Self, Error> {
        let open = |address| Connection::open(address, account.name(), password, MAX_PACKET);
        let tcp = |address: &IpAddr, tls| Address::Tcp { address: (*address, ADMIN_PORT).into(), tls, keepalive: None };
        let connection = match endpoint {
            Endpoint::Socket(path) => open(Address::Socket(path.clone())).await,
            // The name is not checked, because a pod is reached by its IP address, which no certificate lists.
            Endpoint::AdminPort(address, Some(pem)) => {
                open(tcp(address, Tls::Verified { authority: pem.clone(), name: None })).await
            }
            Endpoint::AdminPort(address, None) => match open(tcp(address, Tls::Off)).await {
                // With the cluster's TLS off, a server can still require TLS with a self-signed certificate. Nothing
                // can verify that certificate, but it is no weaker than the plain connection that the user chose.
                Err(error) if error_code(&error) == Some(SECURE_TRANSPORT_REQUIRED) => {
                    open(tcp(address, Tls::Unverified)).await
                }
                connection => connection,
            },
        };
        Ok(Self(connection?))
    }

    pub(crate) async fn close(self) {
        self.0.close().await;
    }

    pub(crate) async fn execute(&mut self, statement: &str) -> Result<(), Error> {
        Ok(self.0.execute(statement).await?)
    }

    /// Sets one of Galera's session variables. A server that was built without Galera has nothing to set, and its
    /// status then shows that it is in no cluster.
    async fn set_for_galera(&mut self, assignment: &str) -> Result<(), Error> {
        match self.0.execute(&format!("SET SESSION {assignment}")).await {
            Err(error) if error_code(&error) == Some(UNKNOWN_VARIABLE) => Ok(()),
            other => Ok(other?),
        }
    }

    pub(crate) async fn status(&mut self) -> Result<ServerStatus, Error> {
        // Without this, the queries would block on a node that lags or has no quorum.
        self.set_for_galera("wsrep_sync_wait = 0").await?;
        let mut rows = Vec::new();
        for query in status::QUERIES {
            rows.extend(self.0.rows(query).await?);
        }
        Ok(ServerStatus::from_rows(rows.iter().filter_map(|row| Some((text(row, 0)?, text(row, 1)?)))))
    }

    pub(crate) async fn set_users(&mut self, wanted: &Wanted) -> Result<Refusals, String> {
        let prepare = async {
            let flavour = self.status().await?.flavour();
            // These undo what a user's options may have set. The reads must see what another node has just changed.
            self.execute(&format!("{}, autocommit = 1", statements::set_sql_mode())).await?;
            self.set_for_galera("wsrep_sync_wait = 1").await?;
            Ok(if flavour == Flavour::MariaDb { Dialect::MariaDb } else { Dialect::MySql })
        };
        let dialect = prepare.await.map_err(|error: Error| error.to_string())?;
        quorate_accounts::sql::apply(&mut self.0, dialect, wanted).await
    }

    pub(crate) async fn set_rank(&mut self, rank: Rank) -> Result<(), Error> {
        self.set_for_galera("wsrep_sync_wait = 0").await?;
        self.execute(&statements::set_rank(rank)).await
    }

    pub(crate) async fn set_options(&mut self, request: &Request) -> Result<Verdict, Error> {
        self.set_for_galera("wsrep_sync_wait = 0").await?;
        Ok(quorate_options::sql::apply(&mut self.0, request).await?)
    }

    pub(crate) async fn accept_passwords(&mut self, changes: &[PasswordChange]) -> Result<(), Error> {
        let flavour = self.status().await?.flavour();
        for change in changes {
            self.execute(&statements::set_sql_mode()).await?;
            for statement in flavour.accept(change) {
                self.0.execute(&statement).await.map_err(|error| match error_code(&error) {
                    Some(code) => Error::Refused { account: change.account.name(), code },
                    None => error.into(),
                })?;
            }
        }
        Ok(())
    }
}
