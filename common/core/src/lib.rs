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

/// Returns how many percent of `total` are `used`, rounded down, or `None` if `total` is 0.
pub fn percent(used: u64, total: u64) -> Option<u8> {
    (u128::from(used.min(total)) * 100).checked_div(total.into())?.try_into().ok()
}
