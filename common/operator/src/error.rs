//! Why a reconcile did not finish.

use std::time::Duration;

use crate::child::Kind;

/// A fault that may be temporary. The reconcile is tried again after a backoff.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A read from the API server failed.
    #[error("could not {action}: {}", explain(source))]
    Api {
        /// What was tried, on which object.
        action: String,
        /// The client's error.
        source: Box<kube::Error>,
    },
    /// A write to the API server failed.
    #[error("could not {verb} {kind} {name}: {}", explain(source))]
    Write {
        /// What was tried.
        verb: &'static str,
        /// The object's kind.
        kind: Kind,
        /// The object's name.
        name: String,
        /// The client's error.
        source: Box<kube::Error>,
    },
    /// An object could not be turned into JSON, or back.
    #[error("could not convert an object: {0}")]
    Json(#[from] serde_json::Error),
    /// The stored status is not one that this version understands, so it must not be overwritten.
    #[error("cannot read the stored status: {0}")]
    UnreadableStatus(crate::FieldError),
    /// The installed CRD has no place for part of the status, so no intent can be recorded and nothing may be done.
    #[error("the API server dropped part of the status; install this operator's CRD, which its `crd` command prints")]
    StatusPruned,
    /// The API server stopped answering.
    #[error("the reconcile did not finish within {0:?}")]
    TimedOut(Duration),
}

impl Error {
    /// The API server's reply, if it gave one.
    pub fn status(&self) -> Option<&kube::core::Status> {
        let (Self::Api { source, .. } | Self::Write { source, .. }) = self else { return None };
        if let kube::Error::Api(status) = source.as_ref() { Some(status) } else { None }
    }

    /// Whether the object changed or went away since it was read.
    pub fn is_stale(&self) -> bool {
        self.status().is_some_and(|status| matches!(status.code, 404 | 409))
    }

    /// Whether an object could not be created because its namespace is being deleted.
    pub fn is_in_terminating_namespace(&self) -> bool {
        let details = self.status().and_then(|status| status.details.as_ref());
        details.is_some_and(|details| details.causes.iter().any(|cause| cause.reason == "NamespaceTerminating"))
    }

    /// The server's explanation, if it refused the object itself (validation, quota, admission), so that a person
    /// has to change something.
    pub fn refusal(&self) -> Option<&str> {
        let status = self.status()?;
        // Server-side apply answers 500 to an object that it cannot interpret, such as one with a repeated list key.
        // That reply has no reason or cause, so its text is the only way to tell it from a fault of the server.
        let malformed = status.code == 500 && status.message.contains("failed to create typed patch object");
        (matches!(status.code, 400 | 403 | 413 | 422) || malformed).then_some(&status.message)
    }
}

fn explain(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message.clone(),
        other => other.to_string(),
    }
}

/// Adds to a client error what the failed request was for.
pub trait ResultExt<T> {
    /// Wraps the error. `action` completes the sentence "could not …".
    fn context(self, action: impl FnOnce() -> String) -> Result<T, Error>;
}

impl<T> ResultExt<T> for Result<T, kube::Error> {
    fn context(self, action: impl FnOnce() -> String) -> Result<T, Error> {
        self.map_err(|source| Error::Api { action: action(), source: Box::new(source) })
    }
}
