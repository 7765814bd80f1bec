//! HAProxy's runtime API, reached through the master's socket: a user's global file may leave out the admin socket.

use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, ensure};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::UnixStream,
    time::timeout,
};

use super::{
    backends::Backend,
    files::MASTER_SOCKET,
    options::ServerOptions,
    plan::{Server, Servers, State, Step},
    routing::ServerId,
};

const DEADLINE: Duration = Duration::from_secs(5);

/// What the current worker replies to `command`.
pub(super) async fn ask(command: &str, deadline: Duration) -> anyhow::Result<String> {
    let exchange = async {
        let mut socket = UnixStream::connect(MASTER_SOCKET).await?;
        socket.write_all(format!("@1 {command}\n").as_bytes()).await?;
        socket.shutdown().await?;
        let mut reply = String::new();
        socket.read_to_string(&mut reply).await?;
        anyhow::Ok(reply.trim().to_owned())
    };
    let reply = timeout(deadline, exchange).await.unwrap_or_else(|elapsed| Err(elapsed.into()));
    reply.with_context(|| format!("HAProxy does not answer on {MASTER_SOCKET}"))
}

/// The servers of our backends.
pub(super) async fn servers() -> anyhow::Result<Servers> {
    let reply = ask("show stat -1 4 -1", DEADLINE).await?;
    parse_servers(&reply).with_context(|| format!("HAProxy did not list its servers: {reply}"))
}

fn parse_servers(table: &str) -> Option<Servers> {
    let mut rows = table.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let header = rows.next()?;
    let column = |name| header.iter().position(|title| *title == name);
    let (pod, sessions, status, address) = (column("svname")?, column("scur")?, column("status")?, column("addr")?);
    let server = |row: Vec<&str>| {
        let backend = Backend::ALL.into_iter().find(|backend| row.first() == Some(&backend.name()))?;
        let state = match row.get(status)?.split(' ').next() {
            Some("MAINT") => State::Maint,
            Some("DRAIN") => State::Drain,
            _ => State::Ready,
        };
        let address = row.get(address)?.parse().ok().map(|address: SocketAddr| address.ip());
        let server = Server { address, state, sessions: row.get(sessions)?.parse().ok()? };
        Some((ServerId { backend, pod: (*row.get(pod)?).to_owned() }, server))
    };
    Some(rows.filter_map(server).collect())
}

pub(super) async fn take(step: Step, id: &ServerId, options: &ServerOptions) -> anyhow::Result<()> {
    let (server, port) = (format!("{}/{}", id.backend.name(), id.pod), id.backend.port());
    // There is no status code: success is silence, or these words.
    let (command, success) = match step {
        Step::Add(address) => {
            let address = SocketAddr::new(address, port);
            (format!("add server {server} {address} {}", options.words(id.backend)), "New server registered")
        }
        Step::Move(address) => (format!("set server {server} addr {address} port {port}"), "IP changed"),
        Step::Set(State::Ready) => (format!("set server {server} state ready"), ""),
        Step::Set(State::Drain) => (format!("set server {server} state drain"), ""),
        Step::Set(State::Maint) => (format!("set server {server} state maint"), ""),
        Step::CloseSessions => (format!("shutdown sessions server {server}"), ""),
        Step::Delete => (format!("del server {server}"), "Server deleted"),
    };
    let reply = ask(&command, DEADLINE).await?;
    let has_worked = reply.is_empty() || (!success.is_empty() && reply.contains(success));
    ensure!(has_worked, "HAProxy refused `{command}`: {reply}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_backends_are_read() {
        let table = "# pxname,svname,scur,status,addr,\n\
                     galera-nodes,db-0,2,no check,10.0.0.1:3306,\n\
                     galera-nodes,db-1,0,DRAIN,[fd00::2]:3306,\n\
                     galera-nodes,db-2,0,MAINT (resolution),,\n\
                     reports,db-0,1,UP,10.0.0.1:3306,";
        let expected = [("10.0.0.1", State::Ready, 2), ("fd00::2", State::Drain, 0), ("", State::Maint, 0)]
            .map(|(address, state, sessions)| Server { address: address.parse().ok(), state, sessions });
        assert_eq!(parse_servers(table).unwrap().into_values().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn an_error_is_not_an_empty_list() {
        assert_eq!(parse_servers("Can't find the target PID matching the prefix '@1'"), None);
    }
}
