//! What Quorate's operators and agents both use. Nothing in this crate knows Kubernetes.

mod backoff;
pub mod http;
mod net;
mod password;
mod signals;
pub mod text;

pub use backoff::Backoff;
pub use net::listen_on_all_addresses;
pub use password::Password;
pub use signals::terminated;
