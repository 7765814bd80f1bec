//! Refusals, with the codes, reasons and wording of the real server.

use std::fmt::Display;

use http::StatusCode;
use serde_json::{Value, json};

use super::{Kind, json::JsonExt};

pub(crate) type Result<T, E = ApiError> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct ApiError {
    pub(crate) code: StatusCode,
    reason: &'static str,
    message: String,
    details: Value,
    /// Why an object could not be decoded, if that is the trouble.
    undecodable: Option<Box<str>>,
}

impl ApiError {
    pub(crate) fn new(code: StatusCode, reason: &'static str, message: impl Into<String>) -> Self {
        Self { code, reason, message: message.into(), details: Value::Null, undecodable: None }
    }

    pub(crate) fn with_details(self, details: Value) -> Self {
        Self { details, ..self }
    }

    pub(crate) fn with_cause(mut self, reason: &str, field: &str, message: &str) -> Self {
        self.details.set("causes", json!([{ "reason": reason, "message": message, "field": field }]));
        self
    }

    fn about(self, kind: &Kind, name: &str) -> Self {
        self.with_details(details(&kind.resource.group, &kind.resource.plural, name))
    }

    pub(crate) fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "BadRequest", message)
    }

    pub(crate) fn undecodable(kind: &Kind, why: String) -> Self {
        let (kind, version) = (&kind.resource.kind, &kind.resource.version);
        let error = Self::bad_request(format!("{kind} in version {version:?} cannot be handled as a {kind}: {why}"));
        Self { undecodable: Some(why.into()), ..error }
    }

    /// An object that cannot be decoded is a bad request when it is sent whole, and invalid when a patch has made it.
    pub(crate) fn blaming_the_patch(self) -> Self {
        let Some(why) = &self.undecodable else { return self };
        let cause = format!("Invalid value: {why}");
        let error =
            Self::new(StatusCode::UNPROCESSABLE_ENTITY, "Invalid", format!(r#" "" is invalid: patch: {cause}"#));
        error.with_cause("FieldValueInvalid", "patch", &cause)
    }

    pub(crate) fn internal(message: impl Into<String>) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "InternalError", message)
    }

    /// A mistake in a request that the real server has no class for, and so reports as a 500 without a reason.
    pub(crate) fn unclassified(message: impl Into<String>) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "", message)
    }

    /// Something that a real server would do. The code is one that no client retries or takes for an absent object.
    pub(crate) fn unsupported(what: impl Display) -> Self {
        Self::new(StatusCode::NOT_IMPLEMENTED, "NotImplemented", format!("the simulator does not support {what}"))
    }

    pub(crate) fn not_found(kind: &Kind, name: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, "NotFound", format!("{} {name:?} not found", kind.id)).about(kind, name)
    }

    pub(crate) fn forbidden(kind: &Kind, name: &str, why: impl Display) -> Self {
        let message = format!("{} {name:?} is forbidden: {why}", kind.id);
        Self::new(StatusCode::FORBIDDEN, "Forbidden", message).about(kind, name)
    }

    pub(crate) fn not_served(what: impl Display) -> Self {
        let message = format!("the server could not find the requested resource: the simulator does not serve {what}");
        Self::new(StatusCode::NOT_FOUND, "NotFound", message)
    }

    pub(crate) fn already_exists(kind: &Kind, name: &str, terminating: bool) -> Self {
        let prefix = if terminating { "object is being deleted: " } else { "" };
        let message = format!("{prefix}{} {name:?} already exists", kind.id);
        Self::new(StatusCode::CONFLICT, "AlreadyExists", message).about(kind, name)
    }

    pub(crate) fn conflict(kind: &Kind, name: &str, why: impl Display) -> Self {
        let message = format!("Operation cannot be fulfilled on {} {name:?}: {why}", kind.id);
        Self::new(StatusCode::CONFLICT, "Conflict", message).about(kind, name)
    }

    pub(crate) fn expired(message: impl Into<String>) -> Self {
        Self::new(StatusCode::GONE, "Expired", message)
    }

    pub(crate) fn unsupported_media_type(accepted: &str) -> Self {
        let message =
            format!("the body of the request was in an unknown format - accepted media types include: {accepted}");
        Self::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "UnsupportedMediaType", message)
    }

    pub(crate) fn to_status(&self) -> Value {
        let mut status = json!({
            "kind": "Status",
            "apiVersion": "v1",
            "metadata": {},
            "status": "Failure",
            "message": self.message,
            "code": self.code.as_u16(),
        });
        status.set("reason", Some(self.reason).filter(|reason| !reason.is_empty()));
        status.set("details", self.details.clone());
        status
    }
}

/// The `details` of a Status about an object, or about a collection if `name` is empty.
pub(super) fn details(group: &str, plural: &str, name: &str) -> Value {
    [("name", name), ("group", group), ("kind", plural)].into_iter().filter(|(_, text)| !text.is_empty()).collect()
}
