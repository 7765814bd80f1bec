//! A client of HAProxy's runtime API. It uses the master socket, because a user's global file may omit the admin
//! socket.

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
    plan::{Server, ServerCommand, Servers, State},
    routing::ServerId,
};

const DEADLINE: Duration = Duration::from_secs(5);
/// How `show sess` gives the state of a session's server side once it has connected.
const ESTABLISHED: &str = " scb=[8,";

/// Sends `command` to the current worker, and returns its reply.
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

/// Lists the servers of our backends.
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
        let backend: Backend = row.first()?.parse().ok()?;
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

pub(super) async fn execute(step: ServerCommand, id: &ServerId, options: &ServerOptions) -> anyhow::Result<()> {
    let (server, port) = (format!("{}/{}", id.backend, id.pod), id.backend.port());
    let (command, success) = match step {
        ServerCommand::Add(address) => {
            let address = SocketAddr::new(address, port);
            (format!("add server {server} {address} {}", options.words(id.backend)), "New server registered")
        }
        ServerCommand::Move(address) => (format!("set server {server} addr {address} port {port}"), "IP changed"),
        ServerCommand::Set(state) => (format!("set server {server} state {state}"), ""),
        ServerCommand::CloseSessions => return close_sessions(id).await,
        ServerCommand::Delete => (format!("del server {server}"), "Server deleted"),
    };
    send(&command, success).await
}

/// Closes a server's established sessions. HAProxy 3.0 never disconnects the client of a session that is shut down
/// while it is still connecting, so such a session is left to time out and try another server.
async fn close_sessions(id: &ServerId) -> anyhow::Result<()> {
    let table = ask("show sess", DEADLINE).await?;
    let sessions = parse_sessions(&table, id);
    if sessions.iter().all(|session| session.is_established) {
        return send(&format!("shutdown sessions server {}/{}", id.backend, id.pod), "").await;
    }
    for session in sessions.iter().filter(|session| session.is_established) {
        send(&format!("shutdown session {}", session.id), "No such session").await?;
    }
    Ok(())
}

#[derive(Debug, PartialEq, Eq)]
struct Session<'a> {
    id: &'a str,
    is_established: bool,
}

fn parse_sessions<'a>(table: &'a str, server: &ServerId) -> Vec<Session<'a>> {
    let place = format!(" be={} srv={} ", server.backend, server.pod);
    let session =
        |line: &'a str| Some(Session { id: line.split_once(':')?.0, is_established: line.contains(ESTABLISHED) });
    table.lines().filter(|line| line.contains(&place)).filter_map(session).collect()
}

/// Runs a command. HAProxy has no status codes, so the reply must be empty or contain `success`.
async fn send(command: &str, success: &str) -> anyhow::Result<()> {
    let reply = ask(command, DEADLINE).await?;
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
    fn sessions_that_are_still_connecting_are_told_apart() {
        let table = "0xa0: proto=tcpv4 fe=in be=galera-nodes srv=db-1 ts=00 scf=[8,0h,fd=14] scb=[8,1h,fd=15]\n\
                     0xb0: proto=tcpv4 fe=in be=galera-nodes srv=db-1 ts=00 scf=[8,0h,fd=16] scb=[5,1h,fd=17]\n\
                     0xc0: proto=tcpv4 fe=in be=galera-nodes srv=db-10 ts=00 scf=[8,0h,fd=18] scb=[8,1h,fd=19]";
        let found = parse_sessions(table, &ServerId { backend: Backend::Writer, pod: "db-1".to_owned() });
        assert_eq!(
            found,
            [Session { id: "0xa0", is_established: true }, Session { id: "0xb0", is_established: false }]
        );
    }

    #[test]
    fn an_error_is_not_an_empty_list() {
        assert_eq!(parse_servers("Can't find the target PID matching the prefix '@1'"), None);
    }
}
