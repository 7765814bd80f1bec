//! The paths at which the server describes itself. Anyone may read them, and each is worked out when asked for.

mod openapi;
mod resources;

use http::{HeaderValue, Method, Response, StatusCode, header::CONTENT_TYPE, request::Parts};
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};
use tower::BoxError;

use self::resources::Catalog;
use super::{Body, json_response, request::method_not_allowed, response};
use crate::api::{ApiError, ApiServer, Result};

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

/// kubectl reads OpenAPI v2, as protobuf, to check a `List` or a kind that v3 lacks. This document has only its version
/// (field 1), so kubectl finds no schema and leaves the checking to the server.
const OPENAPI_V2: &[u8] = b"\x0a\x032.0";
const OPENAPI_V2_TYPE: &str = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";

/// Answers a request whose path names no resource.
pub(super) fn answer(server: &ApiServer, head: &Parts) -> Result<Response<Body>> {
    let url = head.uri.path();
    let segments: Vec<_> = url.split('/').filter(|segment| !segment.is_empty()).collect();
    let accept = super::request::header(head, http::header::ACCEPT);
    let is_aggregated = accept.split(',').any(|form| {
        ["v=v2", "as=APIGroupDiscoveryList"].iter().all(|wanted| form.split(';').any(|part| part.trim() == *wanted))
    });
    let catalog = || server.read(Catalog::of);
    let found = |json: Option<Value>| match json {
        Some(json) => Ok(json_response(StatusCode::OK, &json)),
        None => Err(ApiError::not_served(url)),
    };
    let reply = match segments[..] {
        ["version"] => found(Some(version())),
        ["healthz" | "livez" | "readyz"] => Ok(typed("text/plain", "ok")),
        [root @ ("api" | "apis")] if is_aggregated => {
            Ok(typed(AGGREGATED, catalog().aggregated(root == "api").to_string()))
        }
        ["api"] => found(Some(json!({ "kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": [] }))),
        ["apis"] => found(Some(catalog().group_list())),
        ["apis", group] => found(catalog().group(group)),
        ["api", version] => found(catalog().resource_list("", version)),
        ["apis", group, version] => found(catalog().resource_list(group, version)),
        ["openapi", "v2"] if accept.contains("protobuf") => Ok(typed(OPENAPI_V2_TYPE, OPENAPI_V2)),
        ["openapi", "v3"] => found(Some(openapi::index(&catalog()))),
        ["openapi", "v3", "api", version] => found(openapi::document(&catalog(), "", version)),
        ["openapi", "v3", "apis", group, version] => found(openapi::document(&catalog(), group, version)),
        _ => Err(ApiError::unsupported(format_args!("the path {url}"))),
    }?;
    if head.method == Method::GET { Ok(reply) } else { Err(method_not_allowed()) }
}

fn typed(media_type: &'static str, body: impl Into<bytes::Bytes>) -> Response<Body> {
    let mut response = response(StatusCode::OK, Full::new(body.into()).map_err(BoxError::from).boxed_unsync());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

fn version() -> Value {
    json!({
        "major": "1",
        "minor": "34",
        "gitVersion": concat!("v1.34.0+quorate-simulator.", env!("CARGO_PKG_VERSION")),
        // Clients require these, and a simulator has nothing true to put in them.
        "gitCommit": "",
        "gitTreeState": "",
        "buildDate": "",
        "goVersion": "",
        "compiler": "rustc",
        "platform": format!("{}/{}", std::env::consts::OS, std::env::consts::ARCH),
    })
}
