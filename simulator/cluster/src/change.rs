//! The public form of the journal: who changed what, and when.

use std::{sync::Arc, time::Duration};

use serde_json::Value;

/// One stored change. A request that is refused, or that changes nothing, leaves none.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// Time since the cluster started.
    pub at: Duration,
    /// Who made the change.
    pub actor: Actor,
    /// What happened to the object.
    pub verb: Verb,
    /// The object's kind, such as `Pod`.
    pub kind: String,
    /// The object's namespace, if its kind has them.
    pub namespace: Option<String>,
    /// The object's name.
    pub name: String,
    /// The object as it was; `None` when it was created.
    pub before: Option<Arc<Value>>,
    /// The object as it became; `None` when it was deleted.
    pub after: Option<Arc<Value>>,
}

/// The author of a [`Change`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Actor {
    /// A client from [`Cluster::client`](crate::Cluster::client).
    Administrator,
    /// A client from a [`Connection`](crate::Connection), or one that impersonates a service account.
    ServiceAccount {
        /// The account's namespace.
        namespace: String,
        /// The account's name.
        name: String,
    },
    /// Someone whom a request impersonates, as `kubectl --as` does, and who is no service account.
    User {
        /// The user's name.
        name: String,
    },
    /// The built-in controllers, the scheduler and the kubelet.
    Kubernetes,
}

/// What a [`Change`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verb {
    /// The object entered storage.
    Created,
    /// The object changed. A deletion that waits for a grace period or a finalizer starts as an update.
    Updated,
    /// The object left storage.
    Deleted,
}
