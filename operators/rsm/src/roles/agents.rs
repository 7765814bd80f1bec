//! The port through which the operator reaches the agents in pods.

use std::{net::SocketAddr, time::Duration};

use async_trait::async_trait;
use http::{Request, StatusCode, header};

use crate::{
    Report,
    agent::{FRESH, NEWS_PATH, RELEASE, REPORT_PATH},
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
    /// The one that the agent has. Its pod is terminating, and need not wait for a handover.
    Release,
}

impl Question {
    /// How long an agent holds a long-poll request open. It is shorter than the idle timeouts of most networks.
    pub const HOLD: Duration = Duration::from_secs(50);
}

/// The port through which the operator reaches the agents in pods. The caller sets each deadline.
#[async_trait]
pub trait Agents: Send + Sync {
    /// Returns the answer of the agent in the pod with this UID: a [`Report`] as text, or "" if it has none yet.
    async fn ask(&self, address: SocketAddr, pod_uid: &str, question: &Question) -> Option<String>;
}

pub(crate) struct HttpAgents;

#[async_trait]
impl Agents for HttpAgents {
    async fn ask(&self, address: SocketAddr, pod_uid: &str, question: &Question) -> Option<String> {
        let path = match question {
            Question::Latest => REPORT_PATH.to_owned(),
            Question::Fresh => format!("{REPORT_PATH}?{FRESH}"),
            Question::Release => format!("{REPORT_PATH}?{RELEASE}"),
            Question::News(stamp) => format!("{NEWS_PATH}?{stamp}"),
        };
        let request = Request::get(path).header(header::AUTHORIZATION, format!("Bearer {pod_uid}"));
        let reply = quorate_core::http::send(address, request, "").await;
        let (status, body) = reply.inspect_err(|error| tracing::debug!(%error, "an agent did not answer")).ok()?;
        String::from_utf8(body.into()).ok().filter(|_| matches!(status, StatusCode::OK | StatusCode::NO_CONTENT))
    }
}

/// Parses the report in an answer. Returns `None` if it is from another pod, which may have taken over the address.
pub(super) fn report_of(pod_uid: &str, answer: &str) -> Option<Report> {
    Report::find_in(answer).filter(|report| report.pod_uid.as_deref() == Some(pod_uid))
}
