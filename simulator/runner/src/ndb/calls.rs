//! What the operator gets when it calls a pod.

use std::{io, net::IpAddr, time::Duration};

use async_trait::async_trait;
use quorate_accounts::{Refusals, Wanted};
use quorate_ndb::{
    engine::{Accounts, Engines, LocalObject, NodeType, Password, Reorganised, Server, Spaces, SqlError, Table, Usage},
    management::{Error, Node, NodeId},
};
use quorate_options::{Request, Verdict};
use tokio::time::Instant;

use super::{Ndb, database::Database, host::Host, schema::Verb, shared::Shared};
use crate::{operators::MACHINE, scenario::Fault};

const LATENCY: Duration = Duration::from_millis(1);
const REFUSED: &str = "connection refused";

impl Ndb {
    /// None if no such program listens at `address`. A pod that is unreachable never answers.
    async fn dial(&self, address: IpAddr, node_type: NodeType) -> Option<(Shared, Host)> {
        tokio::time::sleep(LATENCY).await;
        let machine = self.state.lock().machines.get(&address).cloned();
        if machine.is_some_and(|(cluster, machine)| !cluster.reaches(MACHINE, &machine)) {
            return std::future::pending().await;
        }
        let listener = |database: &Database| {
            let node = database.of_type(node_type).find(|node| node.host.address == address)?;
            (node.serves() || node.config.is_some()).then(|| node.host.clone())
        };
        let (shared, host) =
            self.state.lock().databases.values().find_map(|it| Some((it.clone(), it.read(listener)?)))?;
        if shared.read(|it| ["", &host.name].iter().any(|name| it.has_fault(Fault::UnreachableAgents, name))) {
            return std::future::pending().await;
        }
        shared.change(|database| database.history.calls.push(Instant::now()));
        Some((shared, host))
    }

    async fn manager(&self, address: IpAddr) -> Result<(Shared, Host), Error> {
        self.dial(address, NodeType::Management).await.ok_or_else(|| Error::Unreachable(REFUSED.to_owned()))
    }

    async fn server(&self, server: &Server) -> Result<(Shared, Host), SqlError> {
        let found = self.dial(server.address, NodeType::Server).await;
        let (shared, host) = found.ok_or_else(|| SqlError::Unreachable(REFUSED.to_owned()))?;
        if !shared.read(|database| database.accepts_certificate(&host, server.authority.as_deref())) {
            return Err(SqlError::Untrusted("invalid peer certificate: UnknownIssuer".to_owned()));
        }
        Ok((shared, host))
    }

    /// For statements about NDB tables.
    async fn session(&self, server: &Server, login: &Password) -> Result<(Shared, Host), SqlError> {
        let (shared, host) = self.server(server).await?;
        shared.read(|database| database.log_in(login).and_then(|()| database.require_data_nodes(&host)))?;
        // They need every data node, and so hang until a silent one has been left out.
        shared.until(|database| !database.is_split(Duration::ZERO)).await;
        Ok((shared, host))
    }
}

/// The figure moves with every call, as it does under a writing client.
fn usage(database: &Database, fault: Fault, host: &Host) -> Usage {
    let least = if database.has_fault(fault, &host.name) { 920 } else { 100 };
    Usage { used: least + database.history.calls.len() as u64 % 50, total: 1000 }
}

#[async_trait]
impl Engines for Ndb {
    async fn status(&self, management: IpAddr) -> Result<Vec<Node>, Error> {
        let (shared, host) = self.manager(management).await?;
        shared.until(|database| !database.is_held_up(&host)).await;
        Ok(shared.read(|it| it.nodes.get(&host.place()).map(|manager| it.status(manager)).unwrap_or_default()))
    }

    async fn create_group(&self, management: IpAddr, members: &[NodeId]) -> Result<(), Error> {
        let (shared, host) = self.manager(management).await?;
        shared.change(|database| {
            let manager = database.nodes.get(&host.place()).filter(|manager| manager.serves());
            let config = manager.and_then(|manager| manager.config.clone());
            let config = config.ok_or_else(|| Error::Refused("No contact with the data nodes".to_owned()))?;
            database.create_group(config.copies, members).map_err(Error::Refused)
        })
    }

    async fn tables(&self, server: &Server, login: &Password) -> Result<Vec<Table>, SqlError> {
        let (shared, _) = self.session(server, login).await?;
        Ok(shared.read(|database| database.schema.tables.iter().map(|stored| stored.table.clone()).collect()))
    }

    async fn reorganise(&self, server: &Server, login: &Password, table: &Table) -> Result<Reorganised, SqlError> {
        let (shared, host) = self.session(server, login).await?;
        let is_fixed = shared.read(|database| {
            let mut tables = database.schema.tables.iter();
            tables.find(|stored| stored.table.to_string() == table.to_string()).map(|stored| stored.is_fixed)
        });
        match is_fixed {
            None => Ok(Reorganised::Gone),
            Some(true) => Ok(Reorganised::FixedPartitions),
            Some(false) => shared.execute(&host, Verb::Reorganise, table).await.map(|()| Reorganised::Spread),
        }
    }

    async fn optimise(&self, server: &Server, login: &Password, table: &Table) -> Result<(), SqlError> {
        let (shared, host) = self.session(server, login).await?;
        shared.execute(&host, Verb::Optimise, table).await
    }

    async fn is_reorganising(&self, server: &Server, login: &Password) -> Result<bool, SqlError> {
        let (shared, host) = self.server(server).await?;
        shared.read(|it| it.log_in(login).map(|()| it.statement.as_ref().is_some_and(|it| it.server == host.uid)))
    }

    async fn local_objects(&self, server: &Server, login: &Password) -> Result<Vec<LocalObject>, SqlError> {
        let (shared, host) = self.server(server).await?;
        shared.read(|database| {
            database.log_in(login)?;
            let Some(directory) = database.server_directories.get(&host.volume) else { return Ok(Vec::new()) };
            let tables = directory.local_tables.iter().map(|name| LocalObject::new("table", name));
            Ok(tables.chain(directory.views.iter().map(|name| LocalObject::new("view", name))).collect())
        })
    }

    async fn arbitrator(&self, server: &Server, login: &Password) -> Result<Option<NodeId>, SqlError> {
        let (shared, _) = self.session(server, login).await?;
        Ok(shared.read(|database| database.arbitrator))
    }

    async fn reaches_data_nodes(&self, server: &Server, login: &Password) -> Result<bool, SqlError> {
        let (shared, host) = self.server(server).await?;
        shared.read(|database| database.log_in(login).map(|()| database.is_connected(&host)))
    }

    async fn connected_nodes(&self, server: &Server, login: &Password) -> Result<Vec<NodeId>, SqlError> {
        let (shared, _) = self.session(server, login).await?;
        Ok(shared.read(|database| {
            let started = database.nodes.values().filter(|node| node.serves());
            let heard =
                started.filter(|node| database.serving_data_nodes().any(|it| database.hears(&it.host, &node.host)));
            heard.flat_map(|node| node.host.member.ids()).copied().collect()
        }))
    }

    async fn spaces(&self, server: &Server, login: &Password) -> Result<Spaces, SqlError> {
        let (shared, _) = self.session(server, login).await?;
        let memory = shared.read(|it| {
            it.serving_data_nodes().map(|node| (node.id(), usage(it, Fault::FullMemory, &node.host))).collect()
        });
        Ok(Spaces { memory, ..Spaces::default() })
    }

    async fn set_options(&self, server: &Server, login: &Password, request: &Request) -> Result<Verdict, SqlError> {
        let (shared, host) = self.server(server).await?;
        shared.change(|database| {
            database.log_in(login)?;
            let node =
                database.nodes.get_mut(&host.place()).ok_or_else(|| SqlError::Unreachable(REFUSED.to_owned()))?;
            Ok(node.variables.apply(request))
        })
    }

    async fn volume(&self, agent: IpAddr) -> io::Result<Usage> {
        let found = match self.dial(agent, NodeType::Data).await {
            None => self.dial(agent, NodeType::Server).await,
            found => found,
        };
        let (shared, host) = found.ok_or(io::ErrorKind::ConnectionRefused)?;
        Ok(shared.read(|database| usage(database, Fault::FullVolume, &host)))
    }

    async fn set_accounts(&self, server: &Server, wanted: &Accounts) -> Result<(), SqlError> {
        let (shared, host) = self.server(server).await?;
        shared.change(|database| database.set_accounts(&host, wanted))
    }

    async fn set_users(&self, server: &Server, login: &Password, wanted: &Wanted) -> Result<Refusals, String> {
        let set = async {
            let (shared, host) = self.server(server).await?;
            shared.change(|database| {
                database.log_in(login).and(database.require_data_nodes(&host)).map(|()| database.users.apply(wanted))
            })
        };
        set.await.map_err(|error: SqlError| error.to_string())
    }
}
