//! Serves the HTTP API of [`crate::engine::wire`]. Only the supervisor changes the state, so orders are passed to it.

use std::{
    collections::BTreeSet,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use axum::{
    Json, Router,
    body::Bytes,
    extract::{self, ConnectInfo, DefaultBodyLimit, State},
    routing::{get, post},
};
use http::StatusCode;
use parking_lot::Mutex;
use quorate_core::text::{NoEntropy, digest, random_text};
use serde_json::json;
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
    time::{Instant, sleep},
};

use super::{files, heartbeats::Heartbeats};
use crate::{
    agent::{mounted_challenge_key, mounted_password, mounted_token},
    cluster::Component,
    engine::{
        Account, NodeState, Order, Position, Rank, Report, Restored,
        wire::{
            Challenge, HEARTBEAT_PATH, ORDER_PATH, PASSWORD_PATH, REPORT_PATH, SignedOrder, WATCH_PATH, WATCH_TIME,
        },
    },
    layout::AGENT_PORT,
};

const REQUEST_BYTES: usize = 4096;
const QUEUED_ORDERS: usize = 4;
const INCARNATION_LENGTH: usize = 16;
const REVISION_LENGTH: usize = 16;
/// How often a held request looks at the report, which also changes when a heartbeat fails to come.
const WATCH_TICK: Duration = Duration::from_millis(500);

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
    heartbeats: Heartbeats,
    obeyed: Option<Order>,
    inbox: Option<mpsc::Sender<Delivery>>,
}

impl SharedState {
    pub(super) fn new(cluster: String, pod_uid: String, ordinal: u32) -> Result<Self, NoEntropy> {
        let report =
            Report { ordinal: Some(ordinal), ..Report::new(cluster, pod_uid, random_text(INCARNATION_LENGTH)?) };
        Ok(Self(Arc::new(Mutex::new(Inner { report, heartbeats: Heartbeats::default(), obeyed: None, inbox: None }))))
    }

    pub(super) fn report(&self) -> Report {
        let inner = self.0.lock();
        let mut report = inner.report.clone();
        if report.state.is_primary() {
            report.proxies = inner.heartbeats.judge(Instant::now());
        } else {
            (report.component, report.writes_hang) = (BTreeSet::new(), false);
        }
        report.revision = Some(digest(json!(report.clone().without_seqno()).to_string().as_bytes(), REVISION_LENGTH));
        report
    }

    /// Returns whether the report still has this revision after [`WATCH_TIME`], as soon as that is known.
    async fn keeps_revision(&self, revision: &str) -> bool {
        let start = Instant::now();
        while self.report().revision.as_deref() == Some(revision) {
            if start.elapsed() >= WATCH_TIME {
                return true;
            }
            sleep(WATCH_TICK).await;
        }
        false
    }

    pub(super) fn start_over(&self) -> Result<(), NoEntropy> {
        let report = &mut self.0.lock().report;
        (report.incarnation, report.state, report.doubtful, report.rank) =
            (random_text(INCARNATION_LENGTH)?, NodeState::Starting, None, Some(0));
        Ok(())
    }

    pub(super) fn show(&self, state: NodeState) {
        let report = &mut self.0.lock().report;
        if std::mem::discriminant(&report.state) != std::mem::discriminant(&state) {
            log!("now {state:?}");
        }
        report.state = state;
    }

    pub(super) fn show_server(&self, version: &str, has_gtids: bool) {
        let report = &mut self.0.lock().report;
        (report.version, report.has_gtids) = (Some(version.to_owned()), has_gtids);
    }

    pub(super) fn show_replication(&self, component: BTreeSet<IpAddr>, rank: Rank, writes_hang: bool) {
        let report = &mut self.0.lock().report;
        (report.component, report.rank, report.writes_hang) = (component, Some(rank), writes_hang);
    }

    pub(super) fn show_space(&self, is_nearly_full: bool, percent: Option<u8>) {
        let report = &mut self.0.lock().report;
        (report.is_nearly_full, report.volume_percent) = (is_nearly_full, percent);
    }

    pub(super) fn show_doubtful(&self, position: Option<Position>) {
        self.0.lock().report.doubtful = position;
    }

    pub(super) fn show_restored(&self, restored: Option<Restored>) {
        self.0.lock().report.restored = restored;
    }

    pub(super) fn show_pull_error(&self, error: Option<String>) {
        self.0.lock().report.pull_error = error;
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
    tokio::spawn(answer(listener, shared));
    Ok(())
}

async fn answer(listener: TcpListener, shared: SharedState) -> std::io::Result<()> {
    let routes = Router::new()
        .route(REPORT_PATH, get(async |State(shared): State<SharedState>| Json(shared.report())))
        .route(&format!("{WATCH_PATH}/{{revision}}"), get(watch))
        .route(HEARTBEAT_PATH, post(heartbeat))
        .route(ORDER_PATH, post(order))
        .route(PASSWORD_PATH, post(password))
        .layer(DefaultBodyLimit::max(REQUEST_BYTES));
    axum::serve(listener, routes.with_state(shared).into_make_service_with_connect_info::<SocketAddr>()).await
}

async fn watch(State(shared): State<SharedState>, extract::Path(revision): extract::Path<String>) -> StatusCode {
    if shared.keeps_revision(&revision).await { StatusCode::NOT_MODIFIED } else { StatusCode::OK }
}

async fn heartbeat(State(shared): State<SharedState>, ConnectInfo(sender): ConnectInfo<SocketAddr>) {
    shared.0.lock().heartbeats.note(sender.ip(), Instant::now());
}

async fn order(State(shared): State<SharedState>, Json(signed): Json<SignedOrder>) -> StatusCode {
    let Some(order) = mounted_token().ok().and_then(|token| signed.open(&token)) else {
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
    use crate::engine::Hearing;

    fn primary(seqno: i64) -> NodeState {
        NodeState::Primary { uuid: "a".into(), seqno, donor: false }
    }

    #[tokio::test(start_paused = true)]
    async fn a_watch_ignores_writes_and_ends_when_a_proxy_falls_silent() {
        let (shared, start) = (waiting().0, Instant::now());
        shared.show(primary(1));
        let revision = shared.report().revision.unwrap();
        shared.show(primary(2));
        assert_eq!((shared.keeps_revision(&revision).await, start.elapsed()), (true, WATCH_TIME));

        let last_heard = Instant::now();
        shared.0.lock().heartbeats.note([10, 0, 0, 1].into(), last_heard);
        let revision = shared.report().revision.unwrap();
        assert_eq!((shared.keeps_revision(&revision).await, last_heard.elapsed()), (false, Hearing::SILENT_AFTER));
    }

    #[tokio::test]
    async fn a_heartbeat_over_http_is_noted_under_its_senders_address() {
        let (shared, listener) = (waiting().0, TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap());
        let address = listener.local_addr().unwrap();
        tokio::spawn(answer(listener, shared.clone()));
        shared.show(primary(1));
        let watch = http::Request::get(format!("{WATCH_PATH}/{}", shared.report().revision.unwrap()));
        let send = async |request| quorate_core::http::send(address, request, "").await.unwrap().0;
        let replies = tokio::join!(send(watch), send(http::Request::post(HEARTBEAT_PATH)));
        assert_eq!(replies, (StatusCode::OK, StatusCode::OK));
        let (_, body) = quorate_core::http::send(address, http::Request::get(REPORT_PATH), "").await.unwrap();
        assert_eq!(serde_json::from_slice::<Report>(&body).unwrap().proxies, [(address.ip(), Hearing::Heard)].into());
    }

    fn waiting() -> (SharedState, Order, mpsc::Receiver<Delivery>) {
        let shared = SharedState::new("ns/db-pxc".into(), "uid".into(), 0).unwrap();
        shared.show(NodeState::Waiting { position: Position::Empty, left_last: false });
        let order = Order {
            incarnation: shared.report().incarnation,
            position: "empty".into(),
            new_history: false,
            pull: None,
        };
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
