//! What a plan can ask for.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;
use quorate_common::{
    Password,
    child::{Desired, Kind, Live},
};
use serde_json::Value;

use crate::{
    observe::{POD, Pod, STATEFUL_SET, Set},
    tasks::Job,
};

/// Each step relies on those before it.
#[derive(Debug)]
pub(crate) enum Step {
    Apply {
        desired: Desired,
        live: Option<Arc<Live>>,
    },
    /// With a `resourceVersion` the Secret exists and is patched, and otherwise it is made.
    PutSecret {
        secret: Box<Secret>,
        content: Content,
    },
    Delete {
        kind: Kind,
        name: String,
        uid: String,
        because: &'static str,
    },
    /// Delete a StatefulSet and keep its pods, so that it can be made again with a field that cannot be edited.
    Orphan(Arc<Live>),
    /// Send a merge patch.
    Patch {
        kind: Kind,
        name: String,
        patch: Value,
    },
    Start(Job),
}

/// What to write into a Secret. Keys that are not named stay as they are.
#[derive(Debug)]
pub(crate) enum Content {
    Entries(BTreeMap<&'static str, Entry>),
    /// An authority, with a new key unless one is given, and a certificate that it signs.
    Certificate {
        subject: String,
        names: BTreeSet<String>,
        authority_key: Option<Password>,
        now: Timestamp,
    },
}

#[derive(Debug)]
pub(crate) enum Entry {
    Random,
    Text(Password),
    Absent,
}

impl Step {
    /// The patch fails rather than land on a successor of the same name.
    pub(super) fn patch_set(set: &Set, mut patch: Value) -> Self {
        patch["metadata"]["uid"] = set.live.uid().into();
        Self::Patch { kind: STATEFUL_SET, name: set.live.name().to_owned(), patch }
    }

    pub(super) fn delete_pod(pod: &Pod, because: &'static str) -> Self {
        Self::Delete { kind: POD, name: pod.name.clone(), uid: pod.uid.clone(), because }
    }

    /// What it asks of the API server, if a refusal is worth remembering.
    pub(crate) fn request(&self) -> Option<String> {
        match self {
            Self::Apply { desired, live } => Some(desired.request(live.as_deref())),
            Self::PutSecret { secret, .. } => secret.metadata.name.clone(),
            _ => None,
        }
    }
}
