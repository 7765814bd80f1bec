//! The steps that only this operator has.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
};

use k8s_openapi::{ByteString, api::core::v1::Secret, apimachinery::pkg::apis::meta::v1::OwnerReference};
use quorate_common::certificates::Pair;

use crate::engine::{Login, Order, Password, PasswordChange, Rank};

pub(crate) enum Action {
    /// Creates a Secret, or changes some of its keys.
    Fill {
        secret: SecretRef,
        contents: Contents,
    },
    /// Sets or removes keys of `internal-<name>`, and updates the rotation record in the same write.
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
    /// Sets the passwords that the database accepts.
    AcceptPasswords {
        address: IpAddr,
        login: Login,
        changes: Vec<PasswordChange>,
    },
    /// Sets the rank by which the proxies choose the writer.
    SetRank {
        address: IpAddr,
        login: Login,
        rank: Rank,
    },
}

/// What an [`Action::Fill`] writes.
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
    /// Its `resourceVersion`, or `None` if it does not exist.
    pub version: Option<String>,
}

impl SecretRef {
    pub(super) fn new(name: &str, seen: Option<&Secret>) -> Self {
        Self { name: name.to_owned(), version: seen.map(|it| it.metadata.resource_version.clone().unwrap_or_default()) }
    }
}

pub(crate) enum Certificate {
    /// A CA certificate. It reuses `key` if there is one.
    Authority {
        key: Option<String>,
    },
    Leaf {
        names: BTreeSet<String>,
        authority: Pair,
    },
}
