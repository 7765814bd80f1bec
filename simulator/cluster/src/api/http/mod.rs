//! The server's HTTP face: a `tower::Service` for each client, with the session that says who is asking.

mod discovery;
mod handle;
mod last_applied;
mod options;
mod payload;
mod read;
mod request;
mod subresource;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod view;
mod watch;

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use http::{HeaderValue, Response, StatusCode, header::CONTENT_TYPE};
use http_body_util::{BodyExt, Full, combinators::UnsyncBoxBody};
use serde_json::Value;
use tower::BoxError;

use self::request::{Path, Request};
use super::{ApiError, ApiServer};
use crate::{Actor, Mishap, network::Network, sync::Signal};

/// How long a request takes to reach the server.
const LATENCY: Duration = Duration::from_millis(2);

type Body = UnsyncBoxBody<Bytes, BoxError>;

/// What the clients of one connection share.
pub(crate) struct Session {
    pub(crate) actor: Actor,
    pub(crate) state: Signal<SessionState>,
}

#[derive(Default)]
pub(crate) struct SessionState {
    pub(crate) revoked: bool,
    pub(crate) writes: usize,
    /// The count of writes at which the connection is to be revoked.
    pub(crate) last_write: Option<usize>,
    pub(crate) forbidden: Vec<String>,
    pub(crate) watch_delay: Duration,
    /// The name of the machine that the clients run on, if they were given one.
    pub(crate) machine: Option<(Arc<Network>, Arc<str>)>,
    upset: Option<Upset>,
}

/// A plan's mishap, once it has struck.
#[derive(Clone)]
struct Upset {
    mishap: Mishap,
    /// The plural of the kind that was written.
    resource: String,
    at: Duration,
}

/// A revoked connection or a lost reply fails as a broken network does: with no answer from the server.
#[derive(Debug, thiserror::Error)]
#[error("the connection to the simulated cluster has been revoked, or the reply lost")]
struct Revoked;

impl Session {
    pub(crate) fn new(actor: Actor) -> Arc<Self> {
        Arc::new(Self { actor, state: Signal::default() })
    }

    pub(crate) async fn revoked(&self) {
        self.state.until(|state| state.revoked).await;
    }

    /// Waits until the clients' machine reaches the control plane, or the connection is revoked.
    async fn contact(&self) {
        while let Some((network, machine)) = self.state.read(|state| state.machine.clone().filter(|_| !state.revoked)) {
            let stays = |state: &SessionState| state.machine.as_ref().is_some_and(|(_, name)| *name == machine);
            tokio::select! {
                biased;
                () = network.contact(&machine) => return,
                () = self.state.until(|state| state.revoked || !stays(state)) => {}
            }
        }
    }

    /// Lets a request through, and says whether its reply is to be lost.
    fn admit(&self, is_write: bool) -> Result<bool, Revoked> {
        if !is_write {
            return if self.state.read(|state| state.revoked) { Err(Revoked) } else { Ok(false) };
        }
        self.state.update(|state| {
            if state.revoked {
                return Err(Revoked);
            }
            state.writes += 1;
            state.revoked = state.last_write == Some(state.writes);
            Ok(state.revoked)
        })
    }
}

impl ApiServer {
    pub(crate) fn client(self: &Arc<Self>, session: Arc<Session>, namespace: &str) -> kube::Client {
        let server = self.clone();
        kube::Client::new(tower::service_fn(move |request| serve(server.clone(), session.clone(), request)), namespace)
    }
}

async fn serve(
    server: Arc<ApiServer>,
    session: Arc<Session>,
    request: http::Request<kube::client::Body>,
) -> Result<Response<Body>, BoxError> {
    let (head, body) = request.into_parts();
    let body = payload::receive(body).await;
    tokio::time::sleep(LATENCY).await;
    session.contact().await;
    let is_write = !head.method.is_safe();
    let is_last = session.admit(is_write)?;
    let is_counted = is_write && session.actor != Actor::Administrator;
    let mishap = is_counted.then(|| server.countdown.update(|it| it.count(&head, server.clock.elapsed()))).flatten();
    let reply = body.and_then(|body| {
        let Some(path) = Path::parse(head.uri.path()) else { return discovery::answer(&server, &head) };
        let request = Request::parse(&head, path, body)?;
        if let Some(mishap) = mishap {
            let upset = Upset { mishap, resource: request.path.plural.clone(), at: server.clock.elapsed() };
            session.state.update(|state| {
                state.revoked |= mishap == Mishap::Crash;
                state.upset = Some(upset);
            });
        }
        if mishap == Some(Mishap::FailedWrite) {
            return Err(ApiError::internal("etcdserver: request timed out"));
        }
        handle::handle(&server, &session, &request)
    });
    if is_last || matches!(mishap, Some(Mishap::Crash | Mishap::LostReply)) {
        return Err(Revoked.into());
    }
    Ok(reply.unwrap_or_else(|error| json_response(error.code, &error.to_status())))
}

fn json_response(code: StatusCode, json: &Value) -> Response<Body> {
    text_response(code, text::text(json))
}

fn text_response(code: StatusCode, json: Bytes) -> Response<Body> {
    response(code, Full::from(json).map_err(BoxError::from).boxed_unsync())
}

fn response(code: StatusCode, body: Body) -> Response<Body> {
    let mut response = Response::new(body);
    *response.status_mut() = code;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
