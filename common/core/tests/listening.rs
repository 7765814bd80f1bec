//! The listener that the operators and agents share.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, TcpListener, TcpStream},
};

#[tokio::test]
async fn every_address_family_of_the_host_is_served() -> io::Result<()> {
    let listener = quorate_core::listen_on_all_addresses(0).await?;
    let port = listener.local_addr()?.port();
    TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    let has_ipv6 = TcpListener::bind((Ipv6Addr::LOCALHOST, 0)).is_ok();
    assert_eq!(TcpStream::connect((Ipv6Addr::LOCALHOST, port)).is_ok(), has_ipv6);
    Ok(())
}
