//! Implements [`Engines`] for a real cluster, with the management protocol and SQL.

use std::{
    io,
    net::{IpAddr, SocketAddr},
};

use async_trait::async_trait;
use quorate_accounts::{Refusals, Wanted};
use quorate_options::{Request, Verdict};
use tokio::{io::AsyncReadExt, net::TcpStream};

use super::{Accounts, Engines, LocalObject, Password, Reorganised, Server, Spaces, SqlError, Table, Usage};
use crate::{
    layout::{MANAGEMENT_PORT, VOLUME_PORT},
    management::{self, Client, Node, NodeId},
    sql::{OPERATOR, ROOT, Session, tcp},
};

/// The size limit of an agent's report.
const REPORT_BYTES: u64 = 1024;

/// Opens a new connection for each call, because an address may belong to another pod by the next call.
pub(crate) struct Network;

async fn log_in(server: &Server, user: &str, password: &Password) -> Result<Session, SqlError> {
    Session::administer(tcp(server), user, password).await
}

async fn closing<T>(outcome: T, session: Session) -> T {
    session.close().await;
    outcome
}

#[async_trait]
impl Engines for Network {
    async fn status(&self, management: IpAddr) -> Result<Vec<Node>, management::Error> {
        client(management).status().await
    }

    async fn create_group(&self, management: IpAddr, members: &[NodeId]) -> Result<(), management::Error> {
        client(management).create_group(members).await.map(drop)
    }

    async fn tables(&self, server: &Server, login: &Password) -> Result<Vec<Table>, SqlError> {
        let mut session = log_in(server, OPERATOR, login).await?;
        closing(session.tables().await, session).await
    }

    async fn reorganise(&self, server: &Server, login: &Password, table: &Table) -> Result<Reorganised, SqlError> {
        let mut session = log_in(server, OPERATOR, login).await?;
        closing(session.reorganise(table).await, session).await
    }

    async fn optimise(&self, server: &Server, login: &Password, table: &Table) -> Result<(), SqlError> {
        let mut session = log_in(server, OPERATOR, login).await?;
        closing(session.optimise(table).await, session).await
    }

    async fn is_reorganising(&self, server: &Server, login: &Password) -> Result<bool, SqlError> {
        let mut session = log_in(server, OPERATOR, login).await?;
        closing(session.is_reorganising().await, session).await
    }

    async fn local_objects(&self, server: &Server, login: &Password) -> Result<Vec<LocalObject>, SqlError> {
        let mut session = log_in(server, OPERATOR, login).await?;
        closing(session.local_objects().await, session).await
    }

    async fn arbitrator(&self, server: &Server, login: &Password) -> Result<Option<NodeId>, SqlError> {
        let mut session = log_in(server, OPERATOR, login).await?;
        closing(session.arbitrator().await, session).await
    }

    async fn reaches_data_nodes(&self, server: &Server, login: &Password) -> Result<bool, SqlError> {
        let mut session = log_in(server, OPERATOR, login).await?;
        closing(session.is_connected_to_ndb().await, session).await
    }

    async fn connected_nodes(&self, server: &Server, login: &Password) -> Result<Vec<NodeId>, SqlError> {
        let mut session = log_in(server, OPERATOR, login).await?;
        closing(session.connected_nodes().await, session).await
    }

    async fn spaces(&self, server: &Server, login: &Password) -> Result<Spaces, SqlError> {
        let mut session = log_in(server, OPERATOR, login).await?;
        closing(session.spaces().await, session).await
    }

    async fn volume(&self, agent: IpAddr) -> io::Result<Usage> {
        read_usage(SocketAddr::new(agent, VOLUME_PORT)).await
    }

    // The caller must use one server at a time. Two that change stored accounts at once block each other for 30 s.
    async fn set_accounts(&self, server: &Server, wanted: &Accounts) -> Result<(), SqlError> {
        let mut session = match log_in(server, OPERATOR, &wanted.operator).await {
            Err(SqlError::Denied) => {
                let mut root = log_in(server, ROOT, &wanted.root).await?;
                closing(root.repair_operator(wanted).await, root).await?;
                log_in(server, OPERATOR, &wanted.operator).await?
            }
            session => session?,
        };
        closing(session.set_accounts(wanted).await, session).await
    }

    async fn set_users(&self, server: &Server, login: &Password, wanted: &Wanted) -> Result<Refusals, String> {
        let mut session = log_in(server, OPERATOR, login).await.map_err(|error| error.to_string())?;
        closing(session.set_users(wanted).await, session).await
    }

    async fn set_options(&self, server: &Server, login: &Password, request: &Request) -> Result<Verdict, SqlError> {
        let mut session = log_in(server, OPERATOR, login).await?;
        closing(session.set_options(request).await, session).await
    }
}

pub(crate) async fn read_usage(agent: SocketAddr) -> io::Result<Usage> {
    let mut report = Vec::new();
    TcpStream::connect(agent).await?.take(REPORT_BYTES).read_to_end(&mut report).await?;
    Ok(serde_json::from_slice(&report)?)
}

fn client(management: IpAddr) -> Client {
    Client::new([SocketAddr::new(management, MANAGEMENT_PORT).to_string()])
}
