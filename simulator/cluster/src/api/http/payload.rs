//! A request's body: receiving it within the limit, and reading it as JSON or YAML.

use bytes::Bytes;
use http::StatusCode;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;

use crate::api::{
    ApiError, Result,
    limits::{self, MAX_BODY_BYTES, MAX_DEPTH},
};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";

/// How many keys, values and brackets a YAML body's aliases may stand for, in all.
const MAX_ALIASED_EVENTS: usize = 50_000;

/// In a debug build, the YAML parser needs more stack at the greatest depth than a test's or a runtime's thread has.
const YAML_STACK_BYTES: usize = 32 * 1024 * 1024;

pub(super) async fn receive(body: kube::client::Body) -> Result<Bytes> {
    match Limited::new(body, MAX_BODY_BYTES).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(limits::body_too_large()),
        Err(error) => Err(ApiError::bad_request(format!("could not read the request's body: {error}"))),
    }
}

/// Null for an empty body.
pub(super) fn decode(body: &[u8], media_type: &str) -> Result<Value> {
    if body.is_empty() {
        return Ok(Value::Null);
    }
    if media_type == PROTOBUF {
        let message = "the simulator does not read protobuf, which kubectl's typed `create` commands send. Use \
                       `kubectl apply`: add `--dry-run=client -o yaml | kubectl apply -f -` to the command";
        return Err(ApiError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "UnsupportedMediaType", message));
    }
    // Most clients send JSON even when they call it YAML.
    let value = match serde_json::from_slice(body) {
        Ok(value) => value,
        Err(error) if error.to_string().starts_with("recursion limit") => return Err(limits::too_deep()),
        Err(_) if media_type.ends_with("yaml") => yaml(body)?,
        Err(error) => return Err(ApiError::bad_request(format!("the request's body is not JSON: {error}"))),
    };
    limits::check_depth(&value)?;
    Ok(value)
}

fn yaml(body: &[u8]) -> Result<Value> {
    std::thread::scope(|scope| {
        let parser = std::thread::Builder::new().stack_size(YAML_STACK_BYTES).spawn_scoped(scope, || parse_yaml(body));
        let parsed = parser.ok().and_then(|parser| parser.join().ok());
        parsed.unwrap_or_else(|| Err(ApiError::internal("the YAML parser could not be run; send JSON")))
    })
}

fn parse_yaml(body: &[u8]) -> Result<Value> {
    let options = serde_saphyr::options! {
        // To Kubernetes `defaultMode: 0755` is octal.
        legacy_octal_numbers: true,
        with_snippet: false,
        // The budget is charged for what aliases expand to.
        budget: serde_saphyr::budget! { max_depth: MAX_DEPTH, max_total_scalar_bytes: MAX_BODY_BYTES },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIASED_EVENTS },
    };
    serde_saphyr::from_slice_with_options(body, options).map_err(|error| match error {
        serde_saphyr::Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => limits::too_deep(),
        error => ApiError::bad_request(format!("error decoding YAML: {error}")),
    })
}
