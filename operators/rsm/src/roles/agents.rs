//! The port through which the operator reaches the agents in pods.

use std::{net::SocketAddr, time::Duration};

use async_trait::async_trait;
use http::{Request, StatusCode, header};

use crate::{
    Report,
    agent::{FRESH, NEWS_PATH, REPORT_PATH},
};

/// Which report is asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Question {
    /// The one that the agent has.
    Latest,
    /// The one that it has after a probe made now. See [`crate::Reporter::takes_extra_probes`].
    Fresh,
    /// The first whose [`Report::stamp`] is not this one, or else the latest after [`Question::HOLD`].
    News(String),
}

impl Question {
    /// How long an agent holds back its answer for want of news. Shorter than the idle timeouts of most networks.
    pub const HOLD: Duration = Duration::from_secs(50);
}

/// The port through which the operator reaches the agents in pods. The caller sets each deadline.
#[async_trait]
pub trait Agents: Send + Sync {
    /// The wire form of the latest [`Report`] of the agent at `address`, if it answers and has one.
    async fn latest_report(&self, address: SocketAddr) -> Option<String>;

    /// The answer of the agent of the pod with this UID, which is empty if it has no report yet. The default is for
    /// agents that can only be polled.
    async fn ask(&self, address: SocketAddr, pod_uid: &str, question: &Question) -> Option<String> {
        let _ = pod_uid;
        match question {
            Question::Latest | Question::Fresh => self.latest_report(address).await,
            Question::News(_) => None,
        }
    }
}

pub(crate) struct HttpAgents;

#[async_trait]
impl Agents for HttpAgents {
    async fn latest_report(&self, address: SocketAddr) -> Option<String> {
        self.ask(address, "", &Question::Latest).await.filter(|report| !report.is_empty())
    }

    async fn ask(&self, address: SocketAddr, pod_uid: &str, question: &Question) -> Option<String> {
        // An older agent takes the second for the first, and does not know the third.
        let path = match question {
            Question::Latest => REPORT_PATH.to_owned(),
            Question::Fresh => format!("{REPORT_PATH}?{FRESH}"),
            Question::News(stamp) => format!("{NEWS_PATH}?{stamp}"),
        };
        let request = Request::get(path).header(header::AUTHORIZATION, format!("Bearer {pod_uid}"));
        let reply = quorate_common::http::send(address, request, "").await;
        let (status, body) = reply.inspect_err(|error| tracing::debug!(%error, "an agent did not answer")).ok()?;
        String::from_utf8(body.into()).ok().filter(|_| matches!(status, StatusCode::OK | StatusCode::NO_CONTENT))
    }
}

/// The report in an answer, unless the address has gone to another pod.
pub(super) fn report_of(pod_uid: &str, answer: &str) -> Option<Report> {
    Report::find_in(answer).filter(|report| report.pod_uid.as_deref() == Some(pod_uid))
}
