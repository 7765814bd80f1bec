//! Serves the HTTP API of [`crate::engine::wire`]. Only the supervisor changes the state, so orders are passed to it.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    path::Path,
    sync::Arc,
};

use anyhow::Context;
use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State},
    routing::{get, post},
};
use http::StatusCode;
use parking_lot::Mutex;
use quorate_core::text::{NoEntropy, random_text};
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
};

use super::files;
use crate::{
    agent::{mounted_challenge_key, mounted_password},
    cluster::Component,
    engine::{
        Account, NodeState, Order, Password, Position, Report,
        wire::{Challenge, ORDER_PATH, PASSWORD_PATH, REPORT_PATH, SignedOrder},
    },
    layout::{AGENT_PORT, AGENT_SECRET, TOKEN},
};

const REQUEST_BYTES: usize = 4096;
const QUEUED_ORDERS: usize = 4;
const INCARNATION_LENGTH: usize = 16;

/// An order on its way to the supervisor. The HTTP request is answered when this is dropped.
pub(super) struct Delivery {
    pub order: Order,
    _handled: oneshot::Sender<()>,
}

/// The state that the supervisor shares with the HTTP handlers.
#[derive(Clone)]
pub(super) struct SharedState(Arc<Mutex<Inner>>);

struct Inner {
    report: Report,
    obeyed: Option<Order>,
    inbox: Option<mpsc::Sender<Delivery>>,
}

impl SharedState {
    pub(super) fn new(cluster: String, pod_uid: String) -> Result<Self, NoEntropy> {
        let report = Report::new(cluster, pod_uid, random_text(INCARNATION_LENGTH)?);
        Ok(Self(Arc::new(Mutex::new(Inner { report, obeyed: None, inbox: None }))))
    }

    pub(super) fn report(&self) -> Report {
        self.0.lock().report.clone()
    }

    pub(super) fn start_over(&self) -> Result<(), NoEntropy> {
        let report = &mut self.0.lock().report;
        (report.incarnation, report.state, report.doubtful) =
            (random_text(INCARNATION_LENGTH)?, NodeState::Starting, None);
        Ok(())
    }

    pub(super) fn show(&self, state: NodeState) {
        let report = &mut self.0.lock().report;
        if std::mem::discriminant(&report.state) != std::mem::discriminant(&state) {
            log!("now {state:?}");
        }
        report.state = state;
    }

    pub(super) fn show_version(&self, version: &str) {
        self.0.lock().report.version = Some(version.to_owned());
    }

    pub(super) fn show_doubtful(&self, position: Option<Position>) {
        self.0.lock().report.doubtful = position;
    }

    pub(super) fn show_option_error(&self, error: Option<String>) {
        let report = &mut self.0.lock().report;
        if let Some(text) = error.as_ref().filter(|_| error != report.option_error) {
            log!("no server starts until its options are corrected: {text}");
        }
        report.option_error = error;
    }

    /// Returns a channel that receives orders until it is dropped.
    pub(super) fn open_inbox(&self) -> mpsc::Receiver<Delivery> {
        let (inbox, orders) = mpsc::channel(QUEUED_ORDERS);
        self.0.lock().inbox = Some(inbox);
        orders
    }

    pub(super) fn obey(&self, order: Order) {
        self.0.lock().obeyed = Some(order);
        self.show(NodeState::Bootstrapping);
    }

    /// Passes `order` to the supervisor, and returns whether it was obeyed, now or earlier.
    async fn deliver(&self, order: Order) -> bool {
        let inbox = self.0.lock().inbox.clone();
        if let Some(inbox) = inbox.filter(|_| order.applies_to(&self.report())) {
            let (_handled, handled) = oneshot::channel();
            let _ = inbox.send(Delivery { order: order.clone(), _handled }).await;
            let _ = handled.await;
        }
        self.0.lock().obeyed == Some(order)
    }
}

pub(super) async fn serve(shared: SharedState, pod: IpAddr) -> anyhow::Result<()> {
    let any: IpAddr = if pod.is_ipv6() { Ipv6Addr::UNSPECIFIED.into() } else { Ipv4Addr::UNSPECIFIED.into() };
    let listener = TcpListener::bind((any, AGENT_PORT)).await;
    let listener = listener.with_context(|| format!("could not listen on port {AGENT_PORT}"))?;
    let routes = Router::new()
        .route(REPORT_PATH, get(async |State(shared): State<SharedState>| Json(shared.report())))
        .route(ORDER_PATH, post(order))
        .route(PASSWORD_PATH, post(password))
        .layer(DefaultBodyLimit::max(REQUEST_BYTES));
    tokio::spawn(axum::serve(listener, routes.with_state(shared)).into_future());
    Ok(())
}

async fn order(State(shared): State<SharedState>, Json(signed): Json<SignedOrder>) -> StatusCode {
    let token = std::fs::read_to_string(Path::new(AGENT_SECRET).join(TOKEN));
    let Some(order) = token.ok().and_then(|token| signed.open(&Password::new(token))) else {
        return StatusCode::FORBIDDEN;
    };
    if shared.deliver(order).await { StatusCode::OK } else { StatusCode::CONFLICT }
}

async fn password(body: Bytes) -> StatusCode {
    Challenge::answer(&body, mounted_challenge_key(), |account| match account {
        Account::Xtrabackup => files::follow_transfer_password().ok(),
        account => mounted_password(account).ok().filter(|_| account.is_used_by(Component::Database)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Position;

    fn waiting() -> (SharedState, Order, mpsc::Receiver<Delivery>) {
        let shared = SharedState::new("ns/db-pxc".into(), "uid".into()).unwrap();
        shared.show(NodeState::Waiting { position: Position::Empty, left_last: false });
        let order = Order { incarnation: shared.report().incarnation, position: "empty".into(), new_history: false };
        let inbox = shared.open_inbox();
        (shared, order, inbox)
    }

    #[tokio::test]
    async fn an_order_sent_twice_is_obeyed_once_and_acknowledged_twice() {
        let (shared, order, mut inbox) = waiting();
        let supervisor = async { shared.obey(inbox.recv().await.unwrap().order.clone()) };
        assert!(tokio::join!(shared.deliver(order.clone()), supervisor).0);
        assert!(shared.deliver(order).await);
        assert!(inbox.is_empty());
    }

    #[tokio::test]
    async fn an_order_that_arrives_as_the_node_joins_is_refused() {
        let (shared, order, inbox) = waiting();
        let supervisor = async {
            assert_eq!(inbox.len(), 1);
            shared.show(NodeState::Joining);
            drop(inbox);
        };
        assert!(!tokio::join!(biased; shared.deliver(order), supervisor).0);
    }

    #[tokio::test]
    async fn an_order_lapses_when_the_node_starts_over() {
        let (shared, order, inbox) = waiting();
        shared.start_over().unwrap();
        shared.show(NodeState::Waiting { position: Position::Empty, left_last: false });
        assert!(!shared.deliver(order).await);
        assert!(inbox.is_empty());
    }
}
