//! Tells a node's agent that this proxy is running, so that the operator learns from the nodes when it falls silent.

use std::{convert::Infallible, net::IpAddr};

use http::Request;
use tokio::time::{sleep, timeout};

use crate::{
    engine::{Hearing, wire::HEARTBEAT_PATH},
    layout::AGENT_PORT,
};

/// Sends heartbeats to the node's current `address`. Failures are ignored, since the checks report a node that is down.
pub(super) async fn send(address: impl Fn() -> Option<IpAddr>) -> Infallible {
    loop {
        let beat = async {
            let request = quorate_core::http::send((address()?, AGENT_PORT).into(), Request::post(HEARTBEAT_PATH), "");
            timeout(Hearing::INTERVAL, request).await.ok()
        };
        tokio::join!(beat, sleep(Hearing::INTERVAL));
    }
}
