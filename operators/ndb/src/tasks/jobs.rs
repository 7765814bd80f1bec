//! The jobs that background tasks run: creating a node group, redistributing tables and setting accounts.

use std::{
    fmt::Display,
    net::IpAddr,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use itertools::Itertools;
use tokio::time::{sleep, timeout};

use super::TaskState;
use crate::{
    engine::{Accounts, Engines, Password, Reorganised, Server},
    management::NodeId,
};

const GROUP_DEADLINE: Duration = Duration::from_secs(310);
/// A change to a stored account waits for every server, and NDB allows each of them two minutes.
const QUERY_DEADLINE: Duration = Duration::from_secs(180);
/// Timing out is harmless: the statement keeps running, and the next attempt waits for it.
const STATEMENT_DEADLINE: Duration = Duration::from_secs(3600);
const BUSY_INTERVAL: Duration = Duration::from_secs(2);

/// What a job is meant to achieve, regardless of which pods it connects to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    Group(Vec<NodeId>),
    Spread { data_nodes: u8 },
    Accounts { id: String, server_uids: Vec<String> },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Job {
    CreateGroup {
        management: IpAddr,
        members: Vec<NodeId>,
    },
    /// Redistributes each table over all data nodes.
    Spread {
        servers: Vec<Server>,
        login: Password,
        data_nodes: u8,
    },
    /// Sets the accounts on each server. A server is given with its pod's UID.
    SetAccounts {
        servers: Vec<(String, Server)>,
        accounts: Accounts,
    },
}

impl Job {
    pub(crate) fn goal(&self) -> Goal {
        match self {
            Self::CreateGroup { members, .. } => Goal::Group(members.clone()),
            Self::Spread { data_nodes, .. } => Goal::Spread { data_nodes: *data_nodes },
            Self::SetAccounts { servers, accounts } => {
                Goal::Accounts { id: accounts.id.clone(), server_uids: servers.iter().map(|it| it.0.clone()).collect() }
            }
        }
    }

    pub(super) async fn run(&self, engines: &dyn Engines, is_unwanted: &AtomicBool) -> Result<TaskState, String> {
        match self {
            Self::CreateGroup { management, members } => {
                let list = members.iter().join(", ");
                tracing::info!(members = list, "creating a node group");
                let action = format!("make a group of the nodes {list}");
                within(GROUP_DEADLINE, action, engines.create_group(*management, members)).await?;
                // Only the management node's status can confirm that the group exists.
                Ok(TaskState::Unfinished)
            }
            Self::Spread { servers, login, data_nodes } => {
                spread(engines, servers, login, *data_nodes, is_unwanted).await
            }
            Self::SetAccounts { servers, accounts } => {
                // The servers are updated one at a time, because the first passes the stored accounts on to the others.
                // A failure on one server does not stop the rest.
                let mut outcome = Ok(());
                for (_, server) in servers {
                    let set = within(QUERY_DEADLINE, "set the accounts", engines.set_accounts(server, accounts)).await;
                    outcome = outcome.and(set);
                }
                outcome.map(|()| TaskState::Done { skipped: Vec::new() })
            }
        }
    }
}

async fn spread(
    engines: &dyn Engines,
    servers: &[Server],
    login: &Password,
    data_nodes: u8,
    is_unwanted: &AtomicBool,
) -> Result<TaskState, String> {
    let is_unwanted = || is_unwanted.load(Ordering::Relaxed);
    // Wait for statements that a previous operator process started. A table that is still being reorganised would look
    // finished.
    for server in servers {
        while within(QUERY_DEADLINE, "ask what a server runs", engines.is_reorganising(server, login)).await? {
            if is_unwanted() {
                return Ok(TaskState::Unfinished);
            }
            sleep(BUSY_INTERVAL).await;
        }
    }
    let server = servers.first().ok_or("no server is ready")?;
    let tables = within(QUERY_DEADLINE, "list the tables", engines.tables(server, login)).await?;
    let mut skipped = Vec::new();
    for table in tables.iter().filter(|table| table.primaries < data_nodes.into()) {
        if is_unwanted() {
            return Ok(TaskState::Unfinished);
        }
        tracing::info!(%table, "spreading a table over the new data nodes");
        let moved = within(STATEMENT_DEADLINE, format!("reorganise {table}"), engines.reorganise(server, login, table));
        match moved.await? {
            Reorganised::Spread => {
                within(STATEMENT_DEADLINE, format!("optimise {table}"), engines.optimise(server, login, table)).await?;
            }
            Reorganised::FixedPartitions => skipped.push(table.to_string()),
            Reorganised::Gone => {}
        }
    }
    Ok(TaskState::Done { skipped })
}

/// Runs `call` with a timeout. `action` completes the error message "could not …".
async fn within<T, E: Display>(
    deadline: Duration,
    action: impl Display,
    call: impl Future<Output = Result<T, E>>,
) -> Result<T, String> {
    match timeout(deadline, call).await {
        Ok(outcome) => outcome.map_err(|error| format!("could not {action}: {error}")),
        Err(_) => Err(format!("could not {action}: no answer within {deadline:?}")),
    }
}
