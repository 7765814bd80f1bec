//! The management protocol: lines of text over plain TCP, with no authentication.

mod client;
mod node;
mod wire;

use std::{io, time::Duration};

pub use client::Client;
pub use node::{Group, Node, NodeId, NodeKind, NodeState, Version};

/// Why a request failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No management node accepted a connection, so nothing was sent.
    #[error("no management node accepts a connection: {0}")]
    Unreachable(String),
    /// The connection broke. The request may have been executed.
    #[error("the connection to the management node broke: {0}")]
    Broken(#[from] io::Error),
    /// No complete reply arrived in time. The request may have been executed.
    #[error("the management node did not reply within {0:?}")]
    TimedOut(Duration),
    /// The reply is longer than even the largest cluster would produce.
    #[error("the management node's reply is over {} bytes", wire::REPLY_BYTES)]
    TooLong,
    /// The reply does not have the form that the request calls for.
    #[error("the management node's reply makes no sense: {0}")]
    Malformed(String),
    /// The management node did not understand the request.
    #[error("the management node did not understand the request: {0}")]
    NotUnderstood(String),
    /// NDB understood the request and refused it.
    #[error("NDB refused: {0}")]
    Refused(String),
}
