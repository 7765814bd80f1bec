//! Probe mode, and the exec check that calls it.

use std::{
    net::{Ipv4Addr, Ipv6Addr},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use anyhow::bail;
use axum::{Router, extract::State, routing::get};
use http::{HeaderMap, Request, StatusCode, Uri, header};
use tokio::{
    sync::{Mutex, watch},
    time::Instant,
};

use super::{Reporter, events, handler, listen, loopback};
use crate::{Question, Report, crd::Mechanism};

/// Runs one probe.
pub(crate) const CHECK_PATH: &str = "/v1.0/checkrole";
/// Serves the latest report, after a probe if the query is [`FRESH`].
pub(crate) const REPORT_PATH: &str = "/v1.0/report";
pub(crate) const FRESH: &str = "fresh";
/// Serves the first report whose stamp is not the query.
pub(crate) const NEWS_PATH: &str = "/v1.0/news";

/// The kubelet's HTTP check carries no secret, so its path must not let others set the pace of probes or of failures.
/// No readiness period is shorter than a second.
const LEAST_GAP: Duration = Duration::from_millis(500);
const REST_AFTER_HANG: Duration = Duration::from_secs(10);
const LEAST_EXTRA_GAP: Duration = Duration::from_millis(50);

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
    #[arg(long, env = "KB_RSM_ROLE_UPDATE_MECHANISM", default_value = Mechanism::Readiness.as_str())]
    mechanism: Mechanism,
    #[command(flatten)]
    pod: events::Pod,
    #[command(flatten)]
    handler: handler::Flags,
}

struct Sidecar {
    /// What the operator must show to have anything done: the pod's UID, which only the API server gives away.
    authorization: String,
    prober: Mutex<Prober>,
    /// Apart from the prober, so that a poll never waits for a slow engine.
    latest: watch::Sender<Option<Report>>,
    /// Only a new report is worth an Event, but the operator is also told that probes have begun to fail.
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
    let sidecar = Arc::new(Sidecar {
        authorization: format!("Bearer {}", flags.pod.uid),
        prober: Mutex::new(prober),
        latest: watch::Sender::new(None),
        to_publish: watch::Sender::new(None),
    });

    let mut public = Router::new().route(REPORT_PATH, get(latest_report)).route(NEWS_PATH, get(news));
    let mut local = Router::new();
    match flags.mechanism {
        Mechanism::Readiness => local = local.route(CHECK_PATH, get(probe_and_tell)),
        Mechanism::Direct => {
            public = public.route(CHECK_PATH, get(probe_quietly));
            tokio::spawn(events::publish(flags.pod, sidecar.to_publish.subscribe()));
        }
    }
    // The IPv6 wildcard takes both families, but some kernels have no IPv6.
    let public_listener = match listen((Ipv6Addr::UNSPECIFIED, flags.http_port).into()).await {
        Ok(listener) => listener,
        Err(_) => listen((Ipv4Addr::UNSPECIFIED, flags.http_port).into()).await?,
    };
    let local_listener = listen(loopback(flags.check_port)).await?;
    tokio::try_join!(
        axum::serve(public_listener, public.with_state(sidecar.clone())).into_future(),
        axum::serve(local_listener, local.with_state(sidecar)).into_future(),
    )?;
    Ok(())
}

/// Check mode. Failing once, with the report as output, is what makes the kubelet record it as an Event.
pub(super) async fn check(port: u16) -> anyhow::Result<ExitCode> {
    match quorate_common::http::send(loopback(port), Request::get(CHECK_PATH), "").await? {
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
    let latest = sidecar.latest.borrow().clone();
    reply(latest.map(|it| Report { pod_uid: it.pod_uid.filter(|_| is_operator), ..it }).as_ref())
}

async fn news(State(sidecar): State<Arc<Sidecar>>, uri: Uri, headers: HeaderMap) -> (StatusCode, String) {
    if !sidecar.is_operator(&headers) {
        return (StatusCode::UNAUTHORIZED, String::new());
    }
    let mut latest = sidecar.latest.subscribe();
    let is_news = |latest: &Option<Report>| latest.as_ref().is_some_and(|it| Some(&*it.stamp()) != uri.query());
    drop(tokio::time::timeout(Question::HOLD, latest.wait_for(is_news)).await);
    reply(sidecar.latest.borrow().as_ref())
}

async fn probe_and_tell(State(sidecar): State<Arc<Sidecar>>) -> (StatusCode, String) {
    // On a task of its own: a caller that hangs up must not stop a failure from being counted.
    reply(tokio::spawn(sidecar.probe()).await.ok().flatten().as_ref())
}

async fn probe_quietly(sidecar: State<Arc<Sidecar>>) -> StatusCode {
    probe_and_tell(sidecar).await;
    StatusCode::OK
}

fn reply(report: Option<&Report>) -> (StatusCode, String) {
    report.map_or((StatusCode::NO_CONTENT, String::new()), |report| (StatusCode::OK, report.to_string()))
}

impl Sidecar {
    fn is_operator(&self, headers: &HeaderMap) -> bool {
        // As digests, so that the time of the comparison says nothing of the UID.
        let digest = |text| quorate_common::names::digest(text, 64);
        headers
            .get(header::AUTHORIZATION)
            .is_some_and(|it| digest(it.as_bytes()) == digest(self.authorization.as_bytes()))
    }

    async fn probe(self: Arc<Self>) -> Option<Report> {
        let mut prober = self.prober.try_lock().ok()?;
        if !take_turn(&mut prober.last_scheduled, LEAST_GAP) {
            return None;
        }
        self.ask_engine(&mut prober, Reporter::observe).await;
        prober.reporter.for_readiness_check()
    }

    async fn probe_extra(self: Arc<Self>) {
        // A probe that is under way is as fresh as any.
        let Ok(mut prober) = self.prober.try_lock() else { return drop(self.prober.lock().await) };
        if prober.reporter.takes_extra_probes() && take_turn(&mut prober.last_extra, LEAST_EXTRA_GAP) {
            let began = Instant::now();
            self.ask_engine(&mut prober, Reporter::observe_extra).await;
            // An engine that hangs must not keep the scheduled probes from running, and so from being counted.
            if began.elapsed() >= prober.time_limit {
                prober.last_extra = Some(Instant::now() + REST_AFTER_HANG);
            }
        }
    }

    async fn ask_engine(&self, prober: &mut Prober, observe: Observe) {
        let time_limit = prober.time_limit;
        let output = match tokio::time::timeout(time_limit, prober.handler.role(time_limit)).await {
            Ok(output) => output.map_err(|error| format!("{error:#}")),
            Err(_) => Err(format!("no answer within {time_limit:?}")),
        };

        let last_complaint = prober.reporter.complaint().map(str::to_owned);
        let report = observe(&mut prober.reporter, output, jiff::Timestamp::now());
        if let Some(complaint) = prober.reporter.complaint().filter(|it| Some(*it) != last_complaint.as_deref()) {
            eprintln!("the role probe failed: {complaint}");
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
