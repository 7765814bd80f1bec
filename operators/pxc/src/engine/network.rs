//! [`Engines`] over the pod network.

use std::net::IpAddr;

use async_trait::async_trait;
use http::{Request, StatusCode, header};
use quorate_accounts::{Refusals, Wanted};
use quorate_backup::logs::{PROGRESS_PATH, PROGRESS_PORT, Progress};
use quorate_options::Verdict;
use serde::Serialize;

use super::{
    Account, Engines, Login, Order, Password, PasswordChange, Rank, Report,
    wire::{Challenge, ORDER_PATH, PASSWORD_PATH, REPORT_PATH, SignedOrder, WATCH_PATH},
};
use crate::{
    layout::AGENT_PORT,
    sql::{Endpoint, Session},
};

/// The real pods.
pub struct Network;

#[async_trait]
impl Engines for Network {
    async fn report(&self, pod: IpAddr) -> Option<Report> {
        let reply = quorate_core::http::send((pod, AGENT_PORT).into(), Request::get(REPORT_PATH), "").await;
        let (_, body) = reply.inspect_err(|error| tracing::debug!(%error, "an agent did not answer")).ok()?;
        serde_json::from_slice(&body).ok()
    }

    async fn stays_unchanged(&self, pod: IpAddr, seen: &Report) -> bool {
        let request = Request::get(format!("{WATCH_PATH}/{}", seen.revision.as_deref().unwrap_or_default()));
        let reply = quorate_core::http::send((pod, AGENT_PORT).into(), request, "").await;
        reply.is_ok_and(|(status, _)| status == StatusCode::NOT_MODIFIED)
    }

    async fn order(&self, pod: IpAddr, order: &Order, token: &Password) -> Result<(), String> {
        match post(pod, ORDER_PATH, &SignedOrder::new(order, token)).await? {
            StatusCode::OK => Ok(()),
            StatusCode::FORBIDDEN => Err("its pod does not have the current token yet".to_owned()),
            status => Err(format!("its agent answered {status}")),
        }
    }

    async fn uses_password(&self, pod: IpAddr, account: Account, password: &Password, key: &Password) -> Option<bool> {
        match post(pod, PASSWORD_PATH, &Challenge::new(account, password, key).ok()?).await.ok()? {
            StatusCode::OK => Some(true),
            StatusCode::CONFLICT | StatusCode::FORBIDDEN => Some(false),
            _ => None,
        }
    }

    async fn accept_passwords(&self, pod: IpAddr, login: &Login, changes: &[PasswordChange]) -> Result<(), String> {
        let mut session = log_in(pod, login).await?;
        session.accept_passwords(changes).await.map_err(|error| error.to_string())?;
        session.close().await;
        Ok(())
    }

    async fn set_users(&self, pod: IpAddr, login: &Login, wanted: &Wanted) -> Result<Refusals, String> {
        let mut session = log_in(pod, login).await?;
        let refusals = session.set_users(wanted).await;
        session.close().await;
        refusals
    }

    async fn set_rank(&self, pod: IpAddr, login: &Login, rank: Rank) -> Result<(), String> {
        let mut session = log_in(pod, login).await?;
        let outcome = session.set_rank(rank).await;
        session.close().await;
        outcome.map_err(|error| error.to_string())
    }

    async fn set_options(&self, pod: IpAddr, login: &Login, request: &quorate_options::Request) -> Option<Verdict> {
        let mut session = log_in(pod, login).await.ok()?;
        let verdict = session.set_options(request).await;
        session.close().await;
        verdict.ok()
    }

    async fn archive(&self, collector: IpAddr) -> Option<Progress> {
        let reply = quorate_core::http::send((collector, PROGRESS_PORT).into(), Request::get(PROGRESS_PATH), "").await;
        serde_json::from_slice(&reply.ok()?.1).ok()
    }
}

async fn log_in(pod: IpAddr, login: &Login) -> Result<Session, String> {
    let endpoint = Endpoint::AdminPort(pod, login.authority.clone());
    Session::open(&endpoint, Account::Operator, &login.password).await.map_err(|error| error.to_string())
}

async fn post(pod: IpAddr, path: &str, body: &impl Serialize) -> Result<StatusCode, String> {
    let request = Request::post(path).header(header::CONTENT_TYPE, "application/json");
    let body = serde_json::to_vec(body).map_err(|error| error.to_string())?;
    let reply = quorate_core::http::send((pod, AGENT_PORT).into(), request, body).await;
    reply.map(|(status, _)| status).map_err(|error| error.to_string())
}
