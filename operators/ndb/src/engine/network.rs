//! Implements [`Engines`] for a real cluster, with the management protocol and SQL.

use std::net::{IpAddr, SocketAddr};

use async_trait::async_trait;

use super::{Accounts, Engines, LocalObject, Password, Reorganised, Server, SqlError, Table};
use crate::{
    layout::MANAGEMENT_PORT,
    management::{self, Client, Node, NodeId},
    sql::{OPERATOR, ROOT, Session, tcp},
};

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
}

fn client(management: IpAddr) -> Client {
    Client::new([SocketAddr::new(management, MANAGEMENT_PORT).to_string()])
}
