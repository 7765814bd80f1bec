//! Process 1 of the `haproxy` container. It runs HAProxy and the loop that updates its servers, and exits with HAProxy.

use std::{
    ffi::OsString,
    process::{Command, ExitCode},
};

use anyhow::Context;
use axum::{Router, body::Bytes, routing::post};
use futures::{Stream, StreamExt, stream};
use http::StatusCode;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, wait};
use tokio::signal::unix::{SignalKind, signal};

use super::{files, global, options::ServerOptions, resolver, settings, steering};
use crate::{
    agent::mounted_challenge_key,
    engine::{
        Account,
        wire::{Challenge, PASSWORD_PATH},
    },
    layout::AGENT_PORT,
};

pub(super) async fn run(arguments: Vec<OsString>) -> anyhow::Result<ExitCode> {
    let signals = listen(&[Signal::CHILD, Signal::USR1, Signal::USR2, Signal::TERM, Signal::INT, Signal::HUP])?;
    let (options, dns) = (ServerOptions::from_environment()?, resolver()?);
    settings::mistakes().for_each(|mistake| eprintln!("pxc-agent: {mistake}"));
    let listener = quorate_core::listen_on_all_addresses(AGENT_PORT).await;
    let listener = listener.with_context(|| format!("port {AGENT_PORT} is not free"))?;
    let has_ipv6 = listener.local_addr()?.is_ipv6();
    tokio::spawn(axum::serve(listener, Router::new().route(PASSWORD_PATH, post(uses_password))).into_future());

    files::ensure_backends(&options)?;
    global::write(has_ipv6)?;
    let haproxy = start(arguments)?;
    tokio::select! {
        never = steering::run(&options, &dns) => match never {},
        code = forward_signals(haproxy, signals) => Ok(code),
    }
}

fn start(arguments: Vec<OsString>) -> anyhow::Result<Pid> {
    let mut command = Command::new("haproxy");
    command.args(["-W", "-db", "-f", files::GLOBAL, "-f", files::BACKENDS, "-p", files::PID]);
    command.args(["-S", &format!("{},mode,600", files::MASTER_SOCKET)]).args(arguments);
    Ok(Pid::from_child(&command.spawn().context("could not run haproxy")?))
}

fn listen(signals: &[Signal]) -> anyhow::Result<impl Stream<Item = Signal> + Unpin + use<>> {
    let mut streams = Vec::new();
    for &kind in signals {
        let mut receiver = signal(SignalKind::from_raw(kind.as_raw()))?;
        streams.push(stream::poll_fn(move |context| receiver.poll_recv(context).map(|_| Some(kind))));
    }
    Ok(stream::select_all(streams))
}

/// Passes signals on until HAProxy ends, and reaps the orphans that process 1 inherits.
async fn forward_signals(haproxy: Pid, mut signals: impl Stream<Item = Signal> + Unpin) -> ExitCode {
    while let Some(signal) = signals.next().await {
        if signal != Signal::CHILD {
            let _ = kill_process(haproxy, signal);
        }
        while let Ok(Some((child, status))) = wait(WaitOptions::NOHANG) {
            if child == haproxy {
                let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
                return code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from);
            }
        }
    }
    ExitCode::FAILURE
}

async fn uses_password(body: Bytes) -> StatusCode {
    let in_use = |account| settings::monitor_password().ok().filter(|_| account == Account::Monitor);
    Challenge::answer(&body, mounted_challenge_key(), in_use)
}
