//! A request's body: receiving it within the limit, and reading it as JSON, YAML or protobuf.

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use quorate_manifest::{Limits, YamlError};
use serde_json::Value;
use tower::BoxError;

use super::protobuf;
use crate::api::{
    ApiError, Result,
    limits::{self, MAX_BODY_BYTES, MAX_DEPTH},
};

pub(super) const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";

const YAML_LIMITS: Limits = Limits { depth: MAX_DEPTH, values: 250_000, bytes: MAX_BODY_BYTES };

pub(super) async fn receive(body: impl http_body::Body<Error: Into<BoxError>>) -> Result<Bytes> {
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
    // Most clients send JSON even when they call it YAML.
    let value = match serde_json::from_slice(body) {
        _ if media_type == PROTOBUF => protobuf::decode(body)?,
        Ok(value) => value,
        Err(error) if error.to_string().starts_with("recursion limit") => return Err(limits::too_deep()),
        Err(_) if media_type.ends_with("yaml") => yaml(body)?,
        Err(error) => return Err(ApiError::bad_request(format!("the request's body is not JSON: {error}"))),
    };
    limits::check_depth(&value)?;
    Ok(value)
}

fn yaml(body: &[u8]) -> Result<Value> {
    limits::with_large_stack(|| parse_yaml(body))
        .unwrap_or_else(|| Err(ApiError::internal("the YAML parser could not be run; send JSON")))
}

fn parse_yaml(body: &[u8]) -> Result<Value> {
    match quorate_manifest::text(body).and_then(|text| quorate_manifest::documents_within(&text, YAML_LIMITS)) {
        Ok(documents) if documents.len() > 1 => {
            Err(ApiError::bad_request("the body has several YAML documents; send one"))
        }
        Ok(documents) => Ok(documents.into_iter().next().unwrap_or_default()),
        Err(YamlError::TooDeep(_)) => Err(limits::too_deep()),
        Err(error) => Err(ApiError::bad_request(format!("error decoding YAML: {error}"))),
    }
}
