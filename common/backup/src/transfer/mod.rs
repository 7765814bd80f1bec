//! Carries a stream between two pods.
//!
//! The receiver connects and sends a request. The sender answers with data and with messages, each of which is a result
//! or a [`Failure`]. A message follows the last data, so a stream that was cut is never taken for a whole one.

mod handshake;
#[cfg(test)]
mod tests;

use std::{io, net::SocketAddr, time::Duration};

use bytes::{Bytes, BytesMut};
use quorate_core::Password;
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    time::{sleep, timeout},
};
use tokio_rustls::TlsStream;

use crate::{Failure, OrFail, Reason};

/// The port on which a sender listens.
pub const PORT: u16 = 33066;
/// How long a transfer may make no progress, unless the caller sets another limit.
pub const STALL_LIMIT: Duration = Duration::from_mins(10);
const HANDSHAKE_LIMIT: Duration = Duration::from_secs(15);
const FRAME_BYTES: usize = 256 << 10;
const DATA: u8 = b'D';
const MESSAGE: u8 = b'M';

/// Waits for receivers.
pub struct Listener {
    socket: TcpListener,
    acceptor: tokio_rustls::TlsAcceptor,
}

/// A connection whose peer has not yet proved the token.
pub struct Caller(TcpStream, tokio_rustls::TlsAcceptor);

impl Listener {
    /// Listens on `port` of every address.
    pub async fn bind(port: u16) -> io::Result<Self> {
        Ok(Self { socket: quorate_core::listen_on_all_addresses(port).await?, acceptor: handshake::acceptor()? })
    }

    /// Waits for the next connection.
    pub async fn accept(&self) -> Caller {
        loop {
            match self.socket.accept().await {
                Ok((stream, _)) => return Caller(stream, self.acceptor.clone()),
                // The process may be out of file descriptors for a moment.
                Err(_) => sleep(Duration::from_millis(100)).await,
            }
        }
    }
}

impl Caller {
    /// Returns the connection and its request. It is `None` for a peer that lacks `token`, such as a readiness probe.
    pub async fn admit<R: DeserializeOwned>(self, token: &Password) -> Option<(Connection, R)> {
        let admit = async {
            let mut connection = Connection::new(handshake::accept(self.0, &self.1, token).await.ok()?);
            let request = connection.message().await.ok()?;
            Some((connection, request))
        };
        timeout(HANDSHAKE_LIMIT, admit).await.ok()?
    }
}

/// One end of a transfer.
pub struct Connection {
    stream: TlsStream<TcpStream>,
    stall_limit: Duration,
}

enum Frame {
    Data(Bytes),
    Message(Bytes),
}

impl Connection {
    fn new(stream: TlsStream<TcpStream>) -> Self {
        Self { stream, stall_limit: STALL_LIMIT }
    }

    /// Connects to a sender that has `token`, and sends `request`.
    pub async fn request(address: SocketAddr, token: &Password, request: &impl Serialize) -> Result<Self, Failure> {
        let stream = timeout(HANDSHAKE_LIMIT, handshake::connect(address, token)).await.map_err(io::Error::from);
        let mut connection = Self::new(stream.flatten().or_fail(Reason::TransferFailed, &format!("reach {address}"))?);
        connection.send_message(Ok(request)).await?;
        Ok(connection)
    }

    /// Sets how long the transfer may make no progress.
    #[must_use]
    pub fn with_stall_limit(self, stall_limit: Duration) -> Self {
        Self { stall_limit, ..self }
    }

    /// Sends a result, or the failure that ends the transfer.
    pub async fn send_message(&mut self, message: Result<impl Serialize, Failure>) -> Result<(), Failure> {
        let json = serde_json::to_vec(&message).or_fail(Reason::TransferFailed, "encode a message")?;
        self.write(MESSAGE, &json).await
    }

    /// Sends data.
    pub async fn send(&mut self, data: &[u8]) -> Result<(), Failure> {
        for piece in data.chunks(FRAME_BYTES) {
            self.write(DATA, piece).await?;
        }
        Ok(())
    }

    /// Sends all that `source` gives. It fails as soon as the receiver has gone, even while the source gives nothing.
    pub async fn send_all(&mut self, mut source: impl AsyncRead + Unpin) -> Result<(), Failure> {
        let mut buffer = vec![0; FRAME_BYTES];
        loop {
            let read = tokio::select! {
                biased;
                read = source.read(&mut buffer) => read,
                // A receiver sends nothing after its request.
                _ = self.stream.read_u8() => return Err(Failure::new(Reason::TransferFailed, "the receiver has gone")),
            };
            match read.or_fail(Reason::TransferFailed, "read the data to send")? {
                0 => return Ok(()),
                length => self.send(&buffer[..length]).await?,
            }
        }
    }

    /// Receives a message that no data comes before.
    pub async fn message<T: DeserializeOwned>(&mut self) -> Result<T, Failure> {
        match self.read().await? {
            Frame::Message(json) => decode(&json),
            Frame::Data(_) => Err(Failure::new(Reason::TransferFailed, "the other end sent data that was not due")),
        }
    }

    /// Passes the data to `sink`, and returns the message that follows it.
    pub async fn receive<T: DeserializeOwned>(
        &mut self,
        mut sink: impl AsyncFnMut(Bytes) -> Result<(), Failure>,
    ) -> Result<T, Failure> {
        loop {
            match self.read().await? {
                Frame::Data(piece) => sink(piece).await?,
                Frame::Message(json) => return decode(&json),
            }
        }
    }

    async fn write(&mut self, kind: u8, body: &[u8]) -> Result<(), Failure> {
        let Self { stream, stall_limit } = self;
        let write = async {
            let [a, b, c, d] = u32::try_from(body.len()).map_err(io::Error::other)?.to_be_bytes();
            stream.write_all(&[kind, a, b, c, d]).await?;
            stream.write_all(body).await?;
            stream.flush().await
        };
        within(*stall_limit, write).await
    }

    async fn read(&mut self) -> Result<Frame, Failure> {
        let Self { stream, stall_limit } = self;
        let read = async {
            let (kind, length) = (stream.read_u8().await?, stream.read_u32().await? as usize);
            if length > FRAME_BYTES {
                return Err(io::Error::other("a frame is too long"));
            }
            let mut body = BytesMut::zeroed(length);
            stream.read_exact(&mut body).await?;
            Ok(if kind == DATA { Frame::Data(body.freeze()) } else { Frame::Message(body.freeze()) })
        };
        within(*stall_limit, read).await
    }
}

fn decode<T: DeserializeOwned>(json: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice::<Result<T, Failure>>(json).or_fail(Reason::TransferFailed, "understand the other end")?
}

async fn within<T>(limit: Duration, step: impl Future<Output = io::Result<T>>) -> Result<T, Failure> {
    match timeout(limit, step).await {
        Ok(Ok(done)) => Ok(done),
        Ok(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Err(Failure::new(Reason::TransferFailed, "the other end closed the connection before the transfer ended"))
        }
        Ok(Err(error)) => Err(Failure::new(Reason::TransferFailed, format!("the transfer was cut: {error}"))),
        Err(_) => Err(Failure::new(Reason::TimedOut, format!("the transfer made no progress for {limit:?}"))),
    }
}
