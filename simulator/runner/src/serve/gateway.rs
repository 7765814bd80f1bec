//! Carries HTTP requests from a socket to the simulated API server, and keeps web pages out.

use std::{io, time::Duration};

use axum::{
    Json, Router,
    body::{Body, HttpBody},
    extract::Request,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
    serve::ListenerExt,
};
use futures::StreamExt;
use serde_json::json;
use tokio::net::TcpListener;

use crate::operators::Operators;

/// The API server's own limit, enforced here too so that a larger body is never held in memory.
const MAX_BODY_BYTES: usize = 3 * 1024 * 1024;

/// For how long the rest of a refused body is read and thrown away. Closing the socket on a client that is still
/// sending would reset the connection, and lose the refusal.
const LINGER: Duration = Duration::from_secs(5);

struct Refusal {
    code: StatusCode,
    reason: &'static str,
    message: String,
}

pub(super) async fn serve(
    listener: TcpListener,
    cluster: kube::Client,
    operators: Option<Operators>,
) -> io::Result<()> {
    // Otherwise a watch's event can wait 40 ms for the acknowledgement of the one before.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let router = Router::new().route("/metrics", get(move |headers| metrics(operators, headers)));
    axum::serve(listener, router.fallback(move |request| forward(cluster, request))).await
}

/// Counts the requests of the operators inside this process, which have no port of their own.
async fn metrics(operators: Option<Operators>, headers: HeaderMap) -> Result<String, Refusal> {
    const NAME: &str = "quorate_sim_operator_requests_total";
    refuse_browsers(&headers)?;
    let (reads, writes) = operators.map_or((0, 0), |it| (it.reads(), it.writes()));
    Ok(format!("# TYPE {NAME} counter\n{NAME}{{type=\"read\"}} {reads}\n{NAME}{{type=\"write\"}} {writes}\n"))
}

async fn forward(cluster: kube::Client, request: Request) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    refuse_browsers(&head.headers)?;
    let request = Request::from_parts(head, receive(body).await?.into());
    let reply = cluster.send(request).await.map_err(|error| Refusal {
        code: StatusCode::INTERNAL_SERVER_ERROR,
        reason: "InternalError",
        message: error.to_string(),
    })?;
    Ok(reply.map(Body::new))
}

/// kubectl sends no credentials over plain HTTP, so a page is known by what its browser will not let it hide: an
/// `Origin` on every write and on every read whose reply it may see, or else its own name as the `Host`.
fn refuse_browsers(headers: &HeaderMap) -> Result<(), Refusal> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let name = host.rsplit_once(':').map_or(host, |(name, _port)| name);
    let message = if !matches!(name, "127.0.0.1" | "localhost") {
        format!("the Host {host:?} is not this machine; address the simulator as 127.0.0.1")
    } else if headers.contains_key(header::ORIGIN) || headers.contains_key("sec-fetch-site") {
        "the simulator does not answer web browsers; use kubectl".to_owned()
    } else {
        return Ok(());
    };
    Err(Refusal { code: StatusCode::FORBIDDEN, reason: "Forbidden", message })
}

async fn receive(body: Body) -> Result<Vec<u8>, Refusal> {
    let is_announced_too_large = body.size_hint().lower() > MAX_BODY_BYTES as u64;
    let (mut chunks, mut received) = (body.into_data_stream(), Vec::new());
    while !is_announced_too_large && received.len() <= MAX_BODY_BYTES {
        let Some(chunk) = chunks.next().await else { return Ok(received) };
        received.extend_from_slice(&chunk.map_err(|error| Refusal {
            code: StatusCode::BAD_REQUEST,
            reason: "BadRequest",
            message: format!("could not read the request's body: {error}"),
        })?);
    }
    tokio::spawn(tokio::time::timeout(LINGER, async move { while let Some(Ok(_)) = chunks.next().await {} }));
    Err(Refusal {
        code: StatusCode::PAYLOAD_TOO_LARGE,
        reason: "RequestEntityTooLarge",
        message: format!("Request entity too large: limit is {MAX_BODY_BYTES}"),
    })
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = json!({
            "kind": "Status",
            "apiVersion": "v1",
            "metadata": {},
            "status": "Failure",
            "message": self.message,
            "reason": self.reason,
            "code": self.code.as_u16(),
        });
        (self.code, Json(status)).into_response()
    }
}
