//! Listens in a pod of either address family.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
};

use tokio::net::TcpListener;

/// Listens on `port` of every IPv4 and IPv6 address, or of every IPv4 address if the kernel has no IPv6.
pub async fn listen_on_all_addresses(port: u16) -> io::Result<TcpListener> {
    let wildcards = [SocketAddr::from((Ipv6Addr::UNSPECIFIED, port)), (Ipv4Addr::UNSPECIFIED, port).into()];
    TcpListener::bind(&wildcards[..]).await
}
