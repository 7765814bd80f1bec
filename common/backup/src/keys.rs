//! Reads the keys that encrypt and decrypt chunks from a mounted Secret.

use std::{collections::BTreeMap, sync::Arc};

use age::x25519::Identity;

use crate::{Failure, Reason};

#[allow(deprecated, reason = "age-keygen makes this kind of key, and the format is defined with it")]
pub(crate) type Recipient = age::x25519::Recipient;

/// The entry of the Secret that encrypts new chunks.
const CURRENT: &str = "key";

/// The entries of an `encryptionSecret`.
#[derive(Clone)]
pub(crate) struct Keys {
    secret: String,
    entries: Arc<BTreeMap<String, String>>,
}

impl Keys {
    pub(crate) fn new(secret: &str, entries: BTreeMap<String, String>) -> Self {
        Self { secret: secret.to_owned(), entries: Arc::new(entries) }
    }

    /// Returns the public key that new chunks are encrypted to.
    pub(crate) fn recipient(&self) -> Result<Recipient, Failure> {
        let secret = &self.secret;
        let Some(text) = self.entries.get(CURRENT) else {
            let message = format!("Secret {secret} is missing or has no key {CURRENT}; put age-keygen's output there");
            return Err(Failure::new(Reason::CredentialsMissing, message));
        };
        identities(text).next().map(|identity| identity.to_public()).ok_or_else(|| {
            let message =
                format!("key {CURRENT} of Secret {secret} holds no X25519 identity; make one with age-keygen");
            Failure::new(Reason::WrongKey, message)
        })
    }

    /// Returns the identity of `recipient`, from whichever entry has it.
    pub(crate) fn identity(&self, recipient: &str) -> Result<Identity, Failure> {
        let secret = &self.secret;
        if self.entries.is_empty() {
            let message = format!("Secret {secret} is missing or empty; it must hold the identity of {recipient}");
            return Err(Failure::new(Reason::CredentialsMissing, message));
        }
        let mut all = self.entries.values().flat_map(|text| identities(text));
        all.find(|identity| identity.to_public().to_string() == recipient).ok_or_else(|| {
            let message = format!("no entry of Secret {secret} is the identity of {recipient}; add that key to it");
            Failure::new(Reason::WrongKey, message)
        })
    }
}

/// Returns the identities in a key file. Its other lines are comments.
fn identities(text: &str) -> impl Iterator<Item = Identity> {
    text.lines().filter_map(|line| line.trim().parse().ok())
}
