//! Why a reconcile did not finish.

use std::time::Duration;

/// A fault that may pass. The reconcile is tried again after a back-off.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A request to the API server failed.
    #[error("could not {action}: {}", explain(source))]
    Api {
        /// What was tried, on which object.
        action: String,
        /// The client's error.
        source: Box<kube::Error>,
    },
    /// An object could not be turned into JSON, or back.
    #[error("could not convert an object: {0}")]
    Json(#[from] serde_json::Error),
    /// The stored status is not one that this version understands, so it must not be overwritten.
    #[error("cannot read the stored status: {0}")]
    UnreadableStatus(crate::Invalid),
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
        match self {
            Self::Api { source, .. } => match source.as_ref() {
                kube::Error::Api(status) => Some(status),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether the object changed or went away since it was read. That is routine, and a fresh look mends it.
    pub fn is_stale(&self) -> bool {
        self.status().is_some_and(|status| matches!(status.code, 404 | 409))
    }

    /// The server's explanation, if it refused the object itself (validation, quota, admission), so that a person
    /// has to change something.
    pub fn refusal(&self) -> Option<&str> {
        let status = self.status()?;
        // Server-side apply answers 500 to an object that it cannot interpret, such as one with a repeated list key.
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

/// Says what a failed request was for.
pub trait Tried<T> {
    /// Names the attempt, to complete "could not …".
    fn tried(self, action: impl FnOnce() -> String) -> Result<T, Error>;
}

impl<T> Tried<T> for Result<T, kube::Error> {
    fn tried(self, action: impl FnOnce() -> String) -> Result<T, Error> {
        self.map_err(|source| Error::Api { action: action(), source: Box::new(source) })
    }
}
