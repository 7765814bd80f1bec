//! The sidecar that probes the engine's role, and the exec probe that calls it.

use std::{process::ExitCode, sync::Arc, time::Duration};

use anyhow::{Context, bail};
use axum::{Router, extract::State, routing::get};
use http::{HeaderMap, Request, StatusCode, Uri, header};
use subtle::ConstantTimeEq;
use tokio::{
    sync::{Mutex, watch},
    time::Instant,
};

use super::{Hold, Reporter, events, handler, hold::HOLD_ROUTE, listen, loopback};
use crate::{Question, Report, crd::Mechanism};

/// Runs one probe.
pub(crate) const CHECK_PATH: &str = "/v1.0/checkrole";
/// Serves the latest report, after a probe if the query is [`FRESH`].
pub(crate) const REPORT_PATH: &str = "/v1.0/report";
pub(crate) const FRESH: &str = "fresh";
/// The query of [`REPORT_PATH`] that also ends every [`Hold`].
pub(crate) const RELEASE: &str = "release";
/// Serves the first report whose stamp is not the query.
pub(crate) const NEWS_PATH: &str = "/v1.0/news";

/// The shortest time between scheduled probes. The kubelet's HTTP probe is not authenticated, so without a limit anyone
/// could make probes and their failures come faster. No readiness period is shorter than a second.
const MIN_INTERVAL: Duration = Duration::from_millis(500);
const PAUSE_AFTER_TIMEOUT: Duration = Duration::from_secs(10);
const MIN_EXTRA_INTERVAL: Duration = Duration::from_millis(25);
/// How often the agent makes a cheap probe by itself.
const CHEAP_PROBE_INTERVAL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub(super) struct Flags {
    /// The port on which the operator polls, and the kubelet checks by HTTP
    #[arg(long)]
    http_port: u16,
    /// The loopback port that `check` dials
    #[arg(long)]
    check_port: u16,
    /// How many failed probes in a row clear the role
    #[arg(long, default_value_t = 3)]
    failure_threshold: u32,
    /// The readiness check's time limit, of which a probe gets 80%
    #[arg(long, env = "KB_RSM_ROLE_PROBE_TIMEOUT", default_value_t = 1)]
    timeout_seconds: u32,
    /// Who turns a report into an Event
    #[arg(long, env = "KB_RSM_ROLE_UPDATE_MECHANISM", default_value_t)]
    mechanism: Mechanism,
    #[command(flatten)]
    pod: events::Pod,
    #[command(flatten)]
    handler: handler::Flags,
}

struct Sidecar {
    /// The header that authenticates the operator. It holds the pod's UID, which only the API server reveals.
    authorization: String,
    pod_name: String,
    /// Whether the operator has said that this pod need not wait for a handover.
    released: watch::Sender<bool>,
    prober: Mutex<Prober>,
    /// The latest report is kept outside the prober's lock, so that a poll never waits for a slow engine.
    latest: watch::Sender<Option<Report>>,
    /// The reports that become Events. Unlike `latest`, this does not change when probes merely start to fail.
    to_publish: watch::Sender<Option<Report>>,
}

struct Prober {
    handler: Box<dyn handler::Handler>,
    reporter: Reporter,
    time_limit: Duration,
    last_scheduled: Option<Instant>,
    last_extra: Option<Instant>,
}

pub(super) async fn serve(flags: Flags) -> anyhow::Result<()> {
    let prober = Prober {
        handler: flags.handler.build()?,
        reporter: Reporter::new(&flags.pod.uid, flags.failure_threshold),
        time_limit: Duration::from_millis(u64::from(flags.timeout_seconds) * 800),
        last_scheduled: None,
        last_extra: None,
    };
    let is_cheap = prober.handler.is_cheap();
    let sidecar = Arc::new(Sidecar {
        authorization: format!("Bearer {}", flags.pod.uid),
        pod_name: flags.pod.name.clone(),
        released: watch::Sender::new(false),
        prober: Mutex::new(prober),
        latest: watch::Sender::new(None),
        to_publish: watch::Sender::new(None),
    });
    if is_cheap {
        tokio::spawn(sidecar.clone().keep_probing());
    }

    let mut public =
        Router::new().route(REPORT_PATH, get(latest_report)).route(NEWS_PATH, get(news)).route(HOLD_ROUTE, get(hold));
    let mut local = Router::new();
    match flags.mechanism {
        Mechanism::ReadinessProbeEventUpdate => local = local.route(CHECK_PATH, get(probe_and_reply)),
        Mechanism::DirectAPIServerEventUpdate => {
            public = public.route(CHECK_PATH, get(probe_quietly));
            tokio::spawn(events::publish(flags.pod, sidecar.to_publish.subscribe()));
        }
    }
    let public_listener = quorate_core::listen_on_all_addresses(flags.http_port).await;
    let public_listener = public_listener.with_context(|| format!("could not listen on port {}", flags.http_port))?;
    let local_listener = listen(loopback(flags.check_port)).await?;
    tokio::try_join!(
        axum::serve(public_listener, public.with_state(sidecar.clone())).into_future(),
        axum::serve(local_listener, local.with_state(sidecar)).into_future(),
    )?;
    Ok(())
}

/// Asks the sidecar for one probe. After a change it prints the report and fails, which makes the kubelet record the
/// report as an Event.
pub(super) async fn check(port: u16) -> anyhow::Result<ExitCode> {
    match quorate_core::http::send(loopback(port), Request::get(CHECK_PATH), "").await? {
        (StatusCode::NO_CONTENT, _) => Ok(ExitCode::SUCCESS),
        (StatusCode::OK, report) => {
            println!("{}", String::from_utf8_lossy(&report));
            Ok(ExitCode::FAILURE)
        }
        (status, _) => bail!("the sidecar answered {status}"),
    }
}

async fn latest_report(State(sidecar): State<Arc<Sidecar>>, uri: Uri, headers: HeaderMap) -> (StatusCode, String) {
    let is_operator = sidecar.is_operator(&headers);
    if uri.query() == Some(FRESH) {
        if !is_operator {
            return (StatusCode::UNAUTHORIZED, String::new());
        }
        let _ = tokio::spawn(sidecar.clone().probe_extra()).await;
    }
    if is_operator && uri.query() == Some(RELEASE) {
        sidecar.released.send_replace(true);
    }
    let latest = sidecar.latest.borrow().clone();
    reply(latest.map(|it| if is_operator { it } else { Report { pod_uid: None, error: None, ..it } }).as_ref())
}

async fn hold(State(sidecar): State<Arc<Sidecar>>, uri: Uri) -> StatusCode {
    let Some(hold) = Hold::from_path(uri.path()) else { return StatusCode::BAD_REQUEST };
    hold.wait(&sidecar.pod_name, sidecar.latest.subscribe(), sidecar.released.subscribe()).await;
    StatusCode::OK
}

async fn news(State(sidecar): State<Arc<Sidecar>>, uri: Uri, headers: HeaderMap) -> (StatusCode, String) {
    if !sidecar.is_operator(&headers) {
        return (StatusCode::UNAUTHORIZED, String::new());
    }
    let mut latest = sidecar.latest.subscribe();
    let has_changed = |latest: &Option<Report>| latest.as_ref().is_some_and(|it| Some(&*it.stamp()) != uri.query());
    drop(tokio::time::timeout(Question::HOLD, latest.wait_for(has_changed)).await);
    reply(sidecar.latest.borrow().as_ref())
}

async fn probe_and_reply(State(sidecar): State<Arc<Sidecar>>) -> (StatusCode, String) {
    // The probe runs in its own task, so that its failure is counted even if the caller disconnects.
    reply(tokio::spawn(sidecar.probe()).await.ok().flatten().as_ref())
}

async fn probe_quietly(sidecar: State<Arc<Sidecar>>) -> StatusCode {
    probe_and_reply(sidecar).await;
    StatusCode::OK
}

fn reply(report: Option<&Report>) -> (StatusCode, String) {
    report.map_or((StatusCode::NO_CONTENT, String::new()), |report| (StatusCode::OK, report.to_string()))
}

impl Sidecar {
    fn is_operator(&self, headers: &HeaderMap) -> bool {
        // The comparison takes constant time, so that its duration reveals nothing about the UID.
        headers.get(header::AUTHORIZATION).is_some_and(|it| it.as_bytes().ct_eq(self.authorization.as_bytes()).into())
    }

    async fn probe(self: Arc<Self>) -> Option<Report> {
        let mut prober = self.prober.try_lock().ok()?;
        if !take_turn(&mut prober.last_scheduled, MIN_INTERVAL) {
            return None;
        }
        self.ask_engine(&mut prober, Reporter::observe).await;
        prober.reporter.for_readiness_check()
    }

    /// Probes between the scheduled probes. When the leader's node falls silent, nothing tells the operator to ask for
    /// a probe, so the election would otherwise go unnoticed for up to a whole readiness period.
    async fn keep_probing(self: Arc<Self>) {
        loop {
            tokio::time::sleep(CHEAP_PROBE_INTERVAL).await;
            self.clone().probe_extra().await;
        }
    }

    async fn probe_extra(self: Arc<Self>) {
        // If a probe is already running, its result is recent enough.
        let Ok(mut prober) = self.prober.try_lock() else { return drop(self.prober.lock().await) };
        if prober.reporter.takes_extra_probes() && take_turn(&mut prober.last_extra, MIN_EXTRA_INTERVAL) {
            let began = Instant::now();
            self.ask_engine(&mut prober, Reporter::observe_extra).await;
            // An engine that hangs must not keep the scheduled probes from running, and so from being counted.
            if began.elapsed() >= prober.time_limit {
                prober.last_extra = Some(Instant::now() + PAUSE_AFTER_TIMEOUT);
            }
        }
    }

    async fn ask_engine(&self, prober: &mut Prober, observe: Observe) {
        let time_limit = prober.time_limit;
        let output = match tokio::time::timeout(time_limit, prober.handler.role(time_limit)).await {
            Ok(output) => output.map_err(|error| format!("{error:#}")),
            Err(_) => Err(format!("no answer within {time_limit:?}")),
        };

        let previous_error = prober.reporter.last_error().map(str::to_owned);
        let report = observe(&mut prober.reporter, output, jiff::Timestamp::now());
        if let Some(last_error) = prober.reporter.last_error().filter(|it| Some(*it) != previous_error.as_deref()) {
            eprintln!("the role probe failed: {last_error}");
        }
        self.latest.send_replace(prober.reporter.latest().cloned());
        if let Some(report) = report {
            eprintln!("{report}");
            self.to_publish.send_replace(Some(report));
        }
    }
}

type Observe = fn(&mut Reporter, Result<String, String>, jiff::Timestamp) -> Option<Report>;

fn take_turn(last: &mut Option<Instant>, gap: Duration) -> bool {
    let is_due = last.is_none_or(|last| last.elapsed() >= gap);
    if is_due {
        *last = Some(Instant::now());
    }
    is_due
}
