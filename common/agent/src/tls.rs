//! The cryptography of the agents' TLS connections.

use tokio_rustls::rustls::crypto::{CryptoProvider, ring};

/// Returns the algorithms that TLS may use.
#[allow(deprecated, reason = "ring lacks post-quantum algorithms, but it is what our other TLS clients link")]
pub fn cryptography() -> CryptoProvider {
    ring::default_provider()
}
