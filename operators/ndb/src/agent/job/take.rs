//! Has NDB write a backup, and stores each data node's share of it.

use std::{collections::BTreeSet, net::SocketAddr, time::Duration};

use itertools::Itertools;
use jiff::Timestamp;
use quorate_backup::{
    Attempt, EngineVersion, Failure, OrFail, Reason, Source, Summary,
    job::Engine,
    transfer::{self, Connection},
};
use tokio::time::sleep;

use super::{ENGINE, NODE_PREFIX, Ndb, SCHEMA, Schema, close, failure, send::Request};
use crate::{
    management::{Error, NodeState, Version},
    sql::Catalog,
};

/// NDB refuses a backup for a moment after another has ended or a table has been changed.
const TRIES: u32 = 5;
const PAUSE: Duration = Duration::from_secs(1);

pub(super) async fn take(ndb: &Ndb, source: &Source, attempt: &mut Attempt) -> Result<Summary, Failure> {
    let version = running_version(ndb).await?;
    let (catalog, omission) = read_servers(ndb).await?;
    let backup_id = back_up(ndb, &source.members).await?;
    let finished = Timestamp::now();
    if read_servers(ndb).await?.0 != catalog {
        return Err(Failure::new(
            Reason::JobFailed,
            "a table, a definition or an account was changed during the backup",
        ));
    }
    for (id, sender) in ndb.topology.data_nodes.iter().zip(&source.members) {
        let mut connection = request(ndb, sender, Request::Send(backup_id)).await?;
        let name = format!("{NODE_PREFIX}{id}");
        attempt
            .store::<()>(&name, async |upload| connection.receive(async |piece| upload.write(piece).await).await)
            .await?;
    }
    let (script, schema) = (catalog.script(), serde_json::json!(Schema { backup_id, catalog }).to_string());
    for (name, bytes) in [(SCHEMA, schema.into_bytes()), ("sql", script)] {
        attempt.store(name, async |upload| upload.write(bytes.into()).await).await?;
    }
    let engine = EngineVersion { name: ENGINE.to_owned(), version: version.to_string() };
    let (history, size_bytes) = (source.history.clone(), attempt.size_bytes());
    Ok(Summary { engine, history, finished, size_bytes, omission, ..Summary::default() })
}

/// Returns the data nodes' version. It fails unless all of them run, because each has a share of the backup.
async fn running_version(ndb: &Ndb) -> Result<Version, Failure> {
    let nodes = ndb.management().status().await.or_fail(Reason::JobFailed, "ask for the data nodes")?;
    let version = |id: &u8| {
        let node = nodes.iter().find(|node| node.id.get() == *id && node.state == NodeState::Started);
        node.and_then(|node| node.version)
            .ok_or_else(|| Failure::new(Reason::JobFailed, format!("data node {id} is down")))
    };
    let newest = ndb.topology.data_nodes.iter().map(version).process_results(|versions| versions.max())?;
    newest.ok_or_else(|| Failure::new(Reason::JobFailed, "the cluster has no data nodes"))
}

/// Returns the objects of all servers, and names the tables that a backup lacks.
async fn read_servers(ndb: &Ndb) -> Result<(Catalog, Option<String>), Failure> {
    let (mut servers, mut catalog, mut local) = (ndb.servers().await?, Catalog::default(), BTreeSet::new());
    for server in &mut servers {
        let objects = server.local_objects().await.map_err(failure)?;
        local.extend(objects.into_iter().filter(|it| it.is_table()).map(|it| it.name));
        catalog.merge(server.catalog().await.map_err(failure)?);
    }
    close(servers).await;
    let omission =
        (!local.is_empty()).then(|| format!("it lacks the tables that are not in NDB: {}", local.iter().join(", ")));
    Ok((catalog, omission))
}

/// Returns the id of a complete backup. Each sender learns the id first, so that it can remove the files in any case.
async fn back_up(ndb: &Ndb, senders: &[String]) -> Result<u32, Failure> {
    let mut tries = 1..TRIES;
    loop {
        let id = new_id()?;
        for sender in senders {
            request(ndb, sender, Request::Expect(id)).await?.message::<()>().await?;
        }
        log!("starting NDB's backup {id}");
        match ndb.management().back_up(id).await {
            Err(Error::Refused(why)) if tries.next().is_some() => log!("{why}"),
            outcome => return outcome.map(|()| id).or_fail(Reason::ToolFailed, "back up the data nodes"),
        }
        sleep(PAUSE).await;
    }
}

/// NDB gives a backup with no id the one after the last, so this leaves room for the user's own.
fn new_id() -> Result<u32, Failure> {
    let random = ring::rand::generate(&ring::rand::SystemRandom::new()).or_fail(Reason::JobFailed, "choose an id")?;
    Ok((1 << 30) | (u32::from_ne_bytes(random.expose()) >> 2))
}

async fn request(ndb: &Ndb, sender: &str, request: Request) -> Result<Connection, Failure> {
    let address = sender.parse().or_fail(Reason::JobFailed, &format!("read the address {sender}"))?;
    Connection::request(SocketAddr::new(address, transfer::PORT), &ndb.token()?, &request).await
}
