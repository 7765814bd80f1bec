//! The messages of a transfer from a database node. A node keeps its agent across upgrades, so none may change.

use jiff::Timestamp;
use quorate_backup::{EngineVersion, logs::Range};
use serde::{Deserialize, Serialize};

/// The name of a backup's one stream, which is the output of the engine's backup tool.
pub(in crate::agent::node) const STREAM: &str = "xbstream";

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::agent::node) enum Request {
    /// The answer is the tool's output, and then a [`quorate_backup::Summary`].
    Copy,
    /// The answer is an [`Offer`]. If that covers anything, a binary log and an empty message follow.
    Logs { history: String, after: Option<u64> },
}

#[derive(Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(in crate::agent::node) enum Offer {
    Covers {
        engine: EngineVersion,
        range: Range,
        /// No later transaction was acknowledged before this time.
        until: Timestamp,
        /// Whether the range reaches the present.
        is_current: bool,
    },
    /// The node lacks what was asked for. `next` is the number after which its logs go on. For a request with no
    /// number, that is where its unbroken logs up to the present begin.
    Lacks { next: Option<u64> },
}
