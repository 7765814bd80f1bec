//! Probe mode, and the exec check that calls it.

use std::{
    net::{Ipv4Addr, Ipv6Addr},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use anyhow::bail;
use axum::{Router, extract::State, http::StatusCode, routing::get};
use http::Request;
use tokio::{
    sync::{Mutex, watch},
    time::Instant,
};

use super::{Reporter, events, handler, listen, loopback};
use crate::{Report, crd::Mechanism};

/// Runs one probe.
pub(crate) const CHECK_PATH: &str = "/v1.0/checkrole";
/// Serves the latest report, and does nothing else.
pub(crate) const REPORT_PATH: &str = "/v1.0/report";

/// The kubelet's HTTP check carries no secret, so its path must not let others set the pace of probes or of failures.
/// No readiness period is shorter than a second.
const LEAST_GAP: Duration = Duration::from_millis(500);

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
    prober: Mutex<Prober>,
    /// Apart from the prober, so that a poll never waits for a slow engine.
    latest: watch::Sender<Option<Report>>,
}

struct Prober {
    handler: Box<dyn handler::Handler>,
    reporter: Reporter,
    time_limit: Duration,
    last_started: Option<Instant>,
}

pub(super) async fn serve(flags: Flags) -> anyhow::Result<()> {
    let prober = Prober {
        handler: flags.handler.build()?,
        reporter: Reporter::new(&flags.pod.uid, flags.failure_threshold),
        time_limit: Duration::from_millis(u64::from(flags.timeout_seconds) * 800),
        last_started: None,
    };
    let sidecar = Arc::new(Sidecar { prober: Mutex::new(prober), latest: watch::Sender::new(None) });

    let mut public = Router::new().route(REPORT_PATH, get(latest_report));
    let mut local = Router::new();
    match flags.mechanism {
        Mechanism::Readiness => local = local.route(CHECK_PATH, get(probe_and_tell)),
        Mechanism::Direct => {
            public = public.route(CHECK_PATH, get(probe_quietly));
            tokio::spawn(events::publish(flags.pod, sidecar.latest.subscribe()));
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

async fn latest_report(State(sidecar): State<Arc<Sidecar>>) -> (StatusCode, String) {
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
    async fn probe(self: Arc<Self>) -> Option<Report> {
        let mut prober = self.prober.try_lock().ok()?;
        if prober.last_started.is_some_and(|started| started.elapsed() < LEAST_GAP) {
            return None;
        }
        prober.last_started = Some(Instant::now());
        let time_limit = prober.time_limit;
        let output = match tokio::time::timeout(time_limit, prober.handler.role(time_limit)).await {
            Ok(output) => output.map_err(|error| format!("{error:#}")),
            Err(_) => Err(format!("no answer within {time_limit:?}")),
        };

        let last_complaint = prober.reporter.complaint().map(str::to_owned);
        let report = prober.reporter.observe(output, jiff::Timestamp::now());
        if let Some(complaint) = prober.reporter.complaint().filter(|it| Some(*it) != last_complaint.as_deref()) {
            eprintln!("the role probe failed: {complaint}");
        }
        report.iter().for_each(|report| eprintln!("{report}"));
        // Only a new report is worth an Event, but a poll should also see that probes have begun to fail.
        self.latest.send_if_modified(|latest| {
            *latest = prober.reporter.latest().cloned();
            report.is_some()
        });
        prober.reporter.for_readiness_check()
    }
}
