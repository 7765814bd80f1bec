//! Wrappers around the API client that count requests, limit concurrent reads, and block requests once this process is
//! no longer the leader.

use std::{pin::pin, sync::Arc, task::Poll};

use http::{Method, Request, Uri};
use kube::{Client, client::Body};
use tokio::sync::Semaphore;
use tower::{BoxError, service_fn};

use super::{Health, leader::Term};

/// The limit on concurrent reads. Each request in flight has its own TLS connection, and a reconcile reads all its
/// children at once. Writes are not limited: a reconcile sends one at a time, and under a limit a slow webhook could
/// block every resource.
const READS_IN_FLIGHT: usize = 16;

/// Wraps `client` so that its requests are counted in the metrics.
pub(crate) fn counted(client: Client, health: Arc<Health>) -> Client {
    let namespace = client.default_namespace().to_owned();
    let send = move |request: Request<Body>| {
        let (client, health) = (client.clone(), health.clone());
        async move {
            let (verb, resource) = describe(request.method(), request.uri());
            let reply = client.send(request).await;
            health.metrics.count_request(verb, resource, reply.as_ref().ok().map(|reply| reply.status()));
            reply
        }
    };
    Client::new(service_fn(send), namespace)
}

/// Wraps `client` for use by reconciles, with a limit on concurrent reads. If there is a `term`, requests fail once it
/// is over.
pub(super) fn for_work(client: Client, term: Option<Term>) -> Client {
    let (namespace, reads) = (client.default_namespace().to_owned(), Arc::new(Semaphore::new(READS_IN_FLIGHT)));
    let send = move |request: Request<Body>| {
        let (client, term, reads) = (client.clone(), term.clone(), reads.clone());
        async move {
            let mut exchange = pin!(async {
                let _turn = if request.method() == Method::GET { Some(reads.acquire().await?) } else { None };
                Ok::<_, BoxError>(client.send(request).await?)
            });
            // The term is checked on every poll, because a request may wait for a permit, a connection or a retry.
            std::future::poll_fn(|context| match term.as_ref().is_some_and(Term::is_over) {
                true => Poll::Ready(Err("this process does not hold the Lease".into())),
                false => exchange.as_mut().poll(context),
            })
            .await
        }
    };
    Client::new(service_fn(send), namespace)
}

/// Returns a request's verb and resource, as an RBAC role names them. Neither contains a name that a user chose.
fn describe(method: &Method, uri: &Uri) -> (&'static str, String) {
    let segments: Vec<_> = uri.path().split('/').filter(|segment| !segment.is_empty()).collect();
    let path = match &segments[..] {
        ["api", _, path @ ..] | ["apis", _, _, path @ ..] => path,
        _ => &[],
    };
    let path = match path {
        ["namespaces", _, within @ ..] if !within.is_empty() => within,
        path => path,
    };
    let is_watch = uri.query().is_some_and(|query| query.split('&').any(|pair| pair == "watch=true"));
    let verb = match *method {
        Method::GET if is_watch => "watch",
        Method::GET if path.len() == 1 => "list",
        Method::POST => "create",
        Method::PUT => "update",
        Method::PATCH => "patch",
        Method::DELETE => "delete",
        _ => "get",
    };
    let resource = match path {
        [] => "discovery".to_owned(),
        [plural, _, "status"] => format!("{plural}/status"),
        [plural, ..] => (*plural).to_owned(),
    };
    (verb, resource)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("GET", "/api/v1/pods?&labelSelector=watch%3Dtrue", "list", "pods")]
    #[case("GET", "/api/v1/namespaces/a/pods?&watch=true&resourceVersion=1", "watch", "pods")]
    #[case("GET", "/api/v1/namespaces/namespaces/secrets/status", "get", "secrets")]
    #[case("PATCH", "/apis/g/v1/namespaces/a/things/b/status?", "patch", "things/status")]
    #[case("POST", "/api/v1/namespaces/a/events?", "create", "events")]
    #[case("DELETE", "/apis/apps/v1/namespaces/a/statefulsets/b/c", "delete", "statefulsets")]
    #[case("GET", "/apis", "get", "discovery")]
    fn no_name_becomes_a_label(#[case] method: Method, #[case] uri: Uri, #[case] verb: &str, #[case] resource: &str) {
        assert_eq!(describe(&method, &uri), (verb, resource.to_owned()));
    }
}
