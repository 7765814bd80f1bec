//! Opens a connection with TLS 1.3, in which each end proves that it has a shared token.
//!
//! The certificate proves nothing, so a transfer also works in a cluster that has no certificate authority. Each proof
//! covers key material of this one connection, so someone in the middle cannot pass it on to another.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use quorate_agent::tls::cryptography;
use quorate_core::Password;
use ring::hmac;
use socket2::{SockRef, TcpKeepalive};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tokio_rustls::{
    TlsAcceptor, TlsConnector, TlsStream,
    rustls::{
        self, ClientConfig, DigitallySignedStruct, ServerConfig, SignatureScheme,
        client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        crypto::{CryptoProvider, verify_tls13_signature},
        pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime},
        version::TLS13,
    },
};

const EXPORT_LABEL: &[u8] = b"EXPORTER-quorate-transfer";
const RECEIVER: &[u8] = b"receiver";
const SENDER: &[u8] = b"sender";
const PROOF_BYTES: usize = 32;

type Stream = TlsStream<TcpStream>;

pub(super) fn acceptor() -> io::Result<TlsAcceptor> {
    let made = rcgen::generate_simple_self_signed(["transfer.invalid".to_owned()]).map_err(io::Error::other)?;
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    let config = ServerConfig::builder_with_provider(cryptography().into())
        .with_protocol_versions(&[&TLS13])
        .and_then(|config| config.with_no_client_auth().with_single_cert(vec![made.cert.der().clone()], key.into()));
    Ok(Arc::new(config.map_err(io::Error::other)?).into())
}

pub(super) async fn accept(socket: TcpStream, acceptor: &TlsAcceptor, token: &Password) -> io::Result<Stream> {
    configure(&socket)?;
    let mut stream = Stream::from(acceptor.accept(socket).await?);
    // The receiver proves itself first, so that a stranger who connects learns nothing about the token.
    check(&mut stream, RECEIVER, token).await?;
    prove(&mut stream, SENDER, token).await?;
    Ok(stream)
}

pub(super) async fn connect(address: SocketAddr, token: &Password) -> io::Result<Stream> {
    let mut stream = connect_unproved(address).await?;
    prove(&mut stream, RECEIVER, token).await?;
    check(&mut stream, SENDER, token).await?;
    Ok(stream)
}

pub(super) async fn connect_unproved(address: SocketAddr) -> io::Result<Stream> {
    let provider = Arc::new(cryptography());
    let config = ClientConfig::builder_with_provider(provider.clone()).with_protocol_versions(&[&TLS13]);
    let config = config.map_err(io::Error::other)?.dangerous();
    let config = config.with_custom_certificate_verifier(Arc::new(AnyCertificate(provider))).with_no_client_auth();
    let socket = TcpStream::connect(address).await?;
    configure(&socket)?;
    Ok(TlsConnector::from(Arc::new(config)).connect(address.ip().into(), socket).await?.into())
}

/// Has the kernel end the connection within about two minutes after the other machine is lost.
fn configure(socket: &TcpStream) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let probes = TcpKeepalive::new().with_time(Duration::from_secs(30)).with_interval(Duration::from_secs(10));
    SockRef::from(socket).set_tcp_keepalive(&probes)
}

async fn prove(stream: &mut Stream, role: &[u8], token: &Password) -> io::Result<()> {
    let proof = hmac::sign(&key(token)?, &claim(stream, role)?);
    stream.write_all(proof.as_ref()).await?;
    stream.flush().await
}

async fn check(stream: &mut Stream, role: &[u8], token: &Password) -> io::Result<()> {
    let mut proof = [0; PROOF_BYTES];
    let has_answered = stream.read_exact(&mut proof).await.is_ok();
    if has_answered && hmac::verify(&key(token)?, &claim(stream, role)?, &proof).is_ok() {
        return Ok(());
    }
    Err(io::Error::new(io::ErrorKind::PermissionDenied, "the other end does not have the same token"))
}

fn key(token: &Password) -> io::Result<hmac::Key> {
    match token.expose() {
        "" => Err(io::Error::other("the token is empty")),
        token => Ok(hmac::Key::new(hmac::HMAC_SHA256, token.as_bytes())),
    }
}

/// Returns the bytes that the end with this role signs.
fn claim(stream: &Stream, role: &[u8]) -> io::Result<Vec<u8>> {
    let material = match stream {
        Stream::Client(it) => it.get_ref().1.export_keying_material([0; PROOF_BYTES], EXPORT_LABEL, None),
        Stream::Server(it) => it.get_ref().1.export_keying_material([0; PROOF_BYTES], EXPORT_LABEL, None),
    };
    Ok([role, &material.map_err(io::Error::other)?].concat())
}

#[derive(Debug)]
struct AnyCertificate(Arc<CryptoProvider>);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(rustls::PeerIncompatible::Tls12NotOffered.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.0.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.signature_verification_algorithms.supported_schemes()
    }
}
