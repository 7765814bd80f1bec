//! The server's HTTP face: a `tower::Service` for each client.

mod discovery;
mod handle;
mod impersonation;
mod last_applied;
mod options;
mod payload;
mod protobuf;
mod read;
mod request;
mod session;
mod subresource;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod view;
mod watch;

use std::{
    fmt,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use bytes::Bytes;
use futures::future::BoxFuture;
use http::{HeaderValue, Response, StatusCode, header::CONTENT_TYPE, request::Parts};
use http_body_util::{BodyExt, Full, combinators::UnsyncBoxBody};
use serde_json::{Value, json};
use tokio::time::sleep;
use tower::BoxError;

pub(crate) use self::session::{Session, Standing};
use self::{
    request::{Path, Request},
    session::{Revoked, Upset},
};
use super::{ApiError, ApiServer, Result};
use crate::{Actor, Mishap};

/// How long a request takes to reach the server.
const LATENCY: Duration = Duration::from_millis(2);

type Body = UnsyncBoxBody<Bytes, BoxError>;

/// A way into the API server that needs nothing of kube or k8s-openapi: a `tower::Service` over the types of `http` 1.
///
/// Any version of kube that uses those can wrap it, with `kube::Client::new(service, "default")`.
#[derive(Clone)]
pub struct ApiService {
    server: Arc<ApiServer>,
    session: Arc<Session>,
}

impl ApiService {
    pub(crate) fn new(server: Arc<ApiServer>, session: Arc<Session>) -> Self {
        Self { server, session }
    }

    async fn serve(self, head: Parts, body: Result<Bytes>) -> Result<Response<Body>, BoxError> {
        let (Self { server, session }, url) = (&self, head.uri.path());
        sleep(server.pace.of(LATENCY, url)).await;
        session.contact().await;
        session.unstalled().await;
        let is_write = !head.method.is_safe();
        let is_last = session.admit(is_write)?;
        let is_counted = is_write && session.actor != Actor::Administrator;
        let now = server.clock.elapsed();
        let mishap = is_counted.then(|| server.countdown.update(|countdown| countdown.count(&head, now))).flatten();
        let path = Path::parse(url);
        if let Some((mishap, path)) = mishap.zip(path.as_ref()) {
            session.suffer(Upset { mishap, resource: path.plural.clone(), at: now });
            session.unstalled().await;
        }
        let reply = match (self.injected_failure(mishap, is_write), path) {
            (Some(failure), _) => Err(failure),
            (None, None) => body.and_then(|_| discovery::answer(server, &head)),
            (None, Some(path)) => {
                body.and_then(|body| handle::handle(server, session, &Request::parse(&head, path, body)?))
            }
        };
        if is_last || matches!(mishap, Some(Mishap::Crash | Mishap::LostReply)) {
            return Err(Revoked.into());
        }
        // With a seed, a watch may tell of a write before its reply does.
        let way_back = server.pace.delay(LATENCY, head.method.as_str(), now);
        if !way_back.is_zero() {
            sleep(way_back).await;
        }
        Ok(reply.unwrap_or_else(|error| json_response(error.code, &error.to_status())))
    }

    fn injected_failure(&self, mishap: Option<Mishap>, is_write: bool) -> Option<ApiError> {
        let (state, timeout) = (&self.session.state, || ApiError::internal("etcdserver: request timed out"));
        if !is_write && state.read(|state| state.fails_next_read) {
            state.update(|state| state.fails_next_read = false);
            return Some(timeout());
        }
        Some(match mishap? {
            Mishap::FailedWrite => timeout(),
            Mishap::Conflict => ApiError::new(StatusCode::CONFLICT, "Conflict", "simulated conflict; try again"),
            Mishap::Throttled => ApiError::new(
                StatusCode::TOO_MANY_REQUESTS,
                "TooManyRequests",
                "Too many requests, please try again later.",
            )
            .with_details(json!({ "retryAfterSeconds": 1 })),
            _ => return None,
        })
    }
}

impl<B> tower::Service<http::Request<B>> for ApiService
where
    B: http_body::Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Self::Response, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<B>) -> Self::Future {
        let (service, (head, body)) = (self.clone(), request.into_parts());
        Box::pin(async move { service.serve(head, payload::receive(body).await).await })
    }
}

impl fmt::Debug for ApiService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ApiService").field("actor", &self.session.actor).finish_non_exhaustive()
    }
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
