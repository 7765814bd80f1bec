//! Keeps the server's high ports free for it.
//!
//! These ports are in Linux's ephemeral range. One of the agent's many outgoing connections could get one as its local
//! port, and its `TIME_WAIT` state would then keep the server from starting for a minute.

use std::{io, net::Ipv4Addr};

use tokio::net::TcpSocket;

use crate::layout::{ADMIN_PORT, MYSQLX_PORT};

/// Reserves the ports until the result is dropped.
pub(super) fn reserve() -> Vec<TcpSocket> {
    let reserve = |port| hold(port).inspect_err(|error| log!("could not reserve port {port}: {error}")).ok();
    [ADMIN_PORT, MYSQLX_PORT].into_iter().filter_map(reserve).collect()
}

/// Binds a port without listening. Linux then never picks it, but a server can still listen on it with `SO_REUSEADDR`.
fn hold(port: u16) -> io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::UNSPECIFIED, port).into())?;
    Ok(socket)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_held_port_is_closed_to_clients_and_open_to_a_server() {
        let held = hold(0).unwrap();
        let address = (Ipv4Addr::LOCALHOST, held.local_addr().unwrap().port()).into();
        assert_eq!(TcpSocket::new_v4().unwrap().bind(address).unwrap_err().kind(), io::ErrorKind::AddrInUse);
        tokio::net::TcpListener::bind(address).await.unwrap();
    }
}
