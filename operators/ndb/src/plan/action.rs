//! The steps that only this operator has.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;
use quorate_core::Password;

use crate::tasks::Job;

#[derive(Debug)]
pub(crate) enum Action {
    /// Patches the Secret if it has a `resourceVersion`, and otherwise creates it.
    PutSecret { secret: Box<Secret>, content: Content },
    /// Starts a long call to NDB in the background.
    Start(Job),
}

/// What to write into a Secret. Keys that are not named are left unchanged.
#[derive(Debug)]
pub(crate) enum Content {
    Entries(BTreeMap<&'static str, Entry>),
    /// A CA, with a new key unless one is given, and a certificate that it signs.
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
