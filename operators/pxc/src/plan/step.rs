//! What a plan can ask for.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
    sync::Arc,
};

use k8s_openapi::{
    ByteString,
    api::core::v1::Secret,
    apimachinery::pkg::{api::resource::Quantity, apis::meta::v1::OwnerReference},
};
use quorate_common::{
    certificates::Pair,
    child::{Desired, Kind, Live},
};

use crate::{
    engine::{Login, Order, Password, PasswordChange},
    observe::{POD, Pod},
};

pub(crate) enum Step {
    /// Write the default `crVersion` into the resource, so that a later default cannot change its pods.
    PinVersion,
    /// Set or remove an annotation of the resource.
    Annotate {
        key: &'static str,
        value: Option<String>,
    },
    Release {
        finalizer: String,
    },
    Apply {
        desired: Desired,
        live: Option<Arc<Live>>,
    },
    Delete {
        kind: Kind,
        name: String,
        uid: String,
        because: &'static str,
    },
    /// Delete a StatefulSet and leave its pods running.
    Orphan(Arc<Live>),
    /// Change nothing of a StatefulSet but its size, which needs no valid spec.
    Scale {
        set: Arc<Live>,
        replicas: u32,
    },
    GrowClaim {
        name: String,
        uid: String,
        to: Quantity,
    },
    /// Make a Secret, or change some of its keys.
    Fill {
        secret: SecretRef,
        contents: Contents,
    },
    /// Set or remove keys of `internal-<name>`, and in the same write the record of a rotation.
    StorePasswords {
        secret: SecretRef,
        data: BTreeMap<String, Option<ByteString>>,
        rotation: Option<String>,
    },
    Issue {
        secret: SecretRef,
        subject: String,
        certificate: Certificate,
    },
    Order {
        pod: String,
        address: IpAddr,
        order: Order,
        token: Password,
    },
    /// The steps after this one rely on it.
    AcceptPasswords {
        address: IpAddr,
        login: Login,
        changes: Vec<PasswordChange>,
    },
}

impl Step {
    /// What it asks of the API server, if a refusal is worth remembering.
    pub(crate) fn request(&self) -> Option<String> {
        match self {
            Self::Apply { desired, live } => Some(desired.request(live.as_deref())),
            Self::GrowClaim { uid, to, .. } => Some(format!("{uid} {}", to.0)),
            _ => None,
        }
    }

    pub(super) fn delete(child: &Live, because: &'static str) -> Self {
        Self::Delete { kind: child.kind(), name: child.name().to_owned(), uid: child.uid().to_owned(), because }
    }

    pub(super) fn delete_pod(pod: &Pod, because: &'static str) -> Self {
        Self::Delete { kind: POD, name: pod.name.clone(), uid: pod.uid.clone(), because }
    }
}

/// What a [`Step::Fill`] writes.
#[derive(Default)]
pub(crate) struct Contents {
    /// The keys that get random values.
    pub random: Vec<&'static str>,
    /// The keys that get these values. `None` removes a key.
    pub data: BTreeMap<String, Option<ByteString>>,
    pub annotations: BTreeMap<&'static str, String>,
    /// The Secret's owner, if the step makes the Secret.
    pub owner: Option<OwnerReference>,
}

impl Contents {
    pub(super) fn is_empty(&self) -> bool {
        self.random.is_empty() && self.data.is_empty() && self.annotations.is_empty()
    }
}

/// A Secret as it was seen. A write to it fails if it has been made or changed since.
pub(crate) struct SecretRef {
    pub name: String,
    /// None if it does not exist.
    pub version: Option<String>,
}

impl SecretRef {
    pub(super) fn new(name: &str, seen: Option<&Secret>) -> Self {
        Self { name: name.to_owned(), version: seen.map(|it| it.metadata.resource_version.clone().unwrap_or_default()) }
    }
}

pub(crate) enum Certificate {
    /// With the key that it has had so far, if any.
    Authority {
        key: Option<String>,
    },
    Leaf {
        names: BTreeSet<String>,
        authority: Pair,
    },
}
