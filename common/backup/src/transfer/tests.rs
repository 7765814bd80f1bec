use std::net::Ipv4Addr;

use rstest::rstest;
use tokio::io::copy_bidirectional;

use super::*;

async fn listen() -> (Listener, SocketAddr) {
    let listener = Listener::bind(0).await.unwrap();
    let port = listener.socket.local_addr().unwrap().port();
    (listener, (Ipv4Addr::LOCALHOST, port).into())
}

/// Sends a megabyte to the first caller, and then what `ending` gives. Returns what the receiver makes of it.
async fn transfer(ending: Option<Result<u8, Failure>>) -> (usize, Result<u8, Failure>) {
    let ((listener, address), token) = (listen().await, Password::new("token"));
    let send = async {
        let (mut connection, request) = listener.accept().await.admit::<String>(&token).await.unwrap();
        assert_eq!(request, "copy");
        connection.send_all(&vec![7; 1 << 20][..]).await.unwrap();
        if let Some(ending) = ending {
            connection.send_message(ending).await.unwrap();
        }
    };
    let mut length = 0;
    let receive = async {
        let mut connection = Connection::request(address, &token, &"copy").await.unwrap();
        let count = async |piece: Bytes| {
            length += piece.len();
            Ok(())
        };
        connection.receive(count).await
    };
    let ((), result) = tokio::join!(send, receive);
    (length, result)
}

#[tokio::test]
async fn a_stream_ends_with_the_senders_result() {
    assert_eq!(transfer(Some(Ok(5))).await, (1 << 20, Ok(5)));
    let failure = Failure::new(Reason::ToolFailed, "exit code 1");
    assert_eq!(transfer(Some(Err(failure.clone()))).await, (1 << 20, Err(failure)));
}

#[tokio::test]
async fn a_stream_that_just_stops_is_a_failure() {
    assert_eq!(transfer(None).await.1.unwrap_err().reason, Reason::TransferFailed);
}

#[rstest]
#[case("one", "another")]
#[case("", "")]
#[tokio::test]
async fn neither_end_accepts_a_peer_without_its_token(#[case] senders: &str, #[case] receivers: &str) {
    let (listener, address) = listen().await;
    let admit = async { listener.accept().await.admit::<String>(&Password::new(senders)).await.is_some() };
    let request = async { Connection::request(address, &Password::new(receivers), &"copy").await.is_ok() };
    assert_eq!(tokio::join!(admit, request), (false, false));
}

#[tokio::test]
async fn a_proof_is_of_no_use_on_another_connection() {
    let ((sender, senders_address), (relay, relays_address)) = (listen().await, listen().await);
    tokio::spawn(async move {
        let Caller(socket, acceptor) = relay.accept().await;
        let mut near = acceptor.accept(socket).await.unwrap();
        let _ = copy_bidirectional(&mut near, &mut handshake::connect_unproved(senders_address).await.unwrap()).await;
    });
    let token = Password::new("token");
    let admit = async { sender.accept().await.admit::<String>(&token).await.is_some() };
    let request = async { Connection::request(relays_address, &token, &"copy").await.is_ok() };
    assert_eq!(tokio::join!(admit, request), (false, false));
}

#[tokio::test]
async fn a_silent_sender_times_out_and_notices_that_the_receiver_has_gone() {
    let ((listener, address), token) = (listen().await, Password::new("token"));
    let send = async {
        let (mut connection, _) = listener.accept().await.admit::<String>(&token).await.unwrap();
        let (silent, _open) = tokio::io::duplex(1);
        connection.send_all(silent).await.unwrap_err().reason
    };
    let receive = async {
        let connection = Connection::request(address, &token, &"copy").await.unwrap();
        connection.with_stall_limit(Duration::from_millis(20)).message::<()>().await.unwrap_err().reason
    };
    assert_eq!(tokio::join!(send, receive), (Reason::TransferFailed, Reason::TimedOut));
}
