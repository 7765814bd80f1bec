//! The key record says which encryption key and which layout the files in a data directory have.
//!
//! The record outlives pods and releases. A later release may add fields, which this one ignores.

use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use anyhow::anyhow;
use base64::{Engine, prelude::BASE64_STANDARD};
use ring::{pbkdf2, rand};
use serde::{Deserialize, Serialize};

use super::files;
use crate::engine::Password;

/// The file is next to `ndb_<id>_fs`, because `--initial` deletes only what is inside that directory.
const FILE: &str = "key-record.json";
/// NDB uses the same count for its own key file, which is on the same volume.
const ITERATIONS: NonZeroU32 = NonZeroU32::MIN.saturating_add(99_999);
/// A larger count means that the record is damaged, and hashing would take minutes.
const MOST_ITERATIONS: u32 = 10_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Record {
    Discarded,
    Started {
        key_id: String,
        /// This is null if the files are not encrypted. If the field is missing, the record is damaged.
        #[serde(deserialize_with = "Option::deserialize")]
        password: Option<Hash>,
        /// See [`crate::parameters::layout_id`]. If it is missing, the layout is taken to be the pod's.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        layout_id: Option<String>,
    },
}

/// The result of reading the record in a data directory.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Found {
    Nothing,
    Damaged,
    Sound(Record),
}

impl Record {
    pub(super) fn path(data: &Path) -> PathBuf {
        data.join(FILE)
    }

    pub(super) fn read(data: &Path) -> anyhow::Result<Found> {
        let Some(text) = files::read(&Self::path(data))? else { return Ok(Found::Nothing) };
        Ok(match serde_json::from_slice(&text) {
            Ok(Self::Started { password: Some(hash), .. }) if !hash.is_sound() => Found::Damaged,
            Ok(record) => Found::Sound(record),
            Err(_) => Found::Damaged,
        })
    }

    pub(super) fn write(&self, data: &Path) -> anyhow::Result<()> {
        files::replace(&Self::path(data), format!("{}\n", serde_json::to_string(self)?).as_bytes())
    }
}

/// A hash that tells whether a password has changed. It is slow to compute, so that it does not help to guess one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Hash {
    algorithm: Algorithm,
    iterations: NonZeroU32,
    /// The salt is used as text, without decoding.
    salt: String,
    /// The hash is in base64.
    hash: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Algorithm {
    #[serde(rename = "pbkdf2-hmac-sha256")]
    Pbkdf2HmacSha256,
}

impl Hash {
    /// Hashes `password`. It reuses the salt of `earlier`, so that the two hashes are equal exactly if the passwords
    /// are.
    pub(super) fn of(password: &Password, earlier: Option<&Self>) -> anyhow::Result<Self> {
        let (iterations, salt) = match earlier {
            Some(earlier) => (earlier.iterations, earlier.salt.clone()),
            None => {
                let random = rand::generate(&rand::SystemRandom::new()).map_err(|_| anyhow!("no random numbers"))?;
                (ITERATIONS, BASE64_STANDARD.encode::<[u8; 16]>(random.expose()))
            }
        };
        let mut hash = [0; 32];
        pbkdf2::derive(
            pbkdf2::PBKDF2_HMAC_SHA256,
            iterations,
            salt.as_bytes(),
            password.expose().as_bytes(),
            &mut hash,
        );
        Ok(Self { algorithm: Algorithm::Pbkdf2HmacSha256, iterations, salt, hash: BASE64_STANDARD.encode(hash) })
    }

    fn is_sound(&self) -> bool {
        self.iterations.get() <= MOST_ITERATIONS && BASE64_STANDARD.decode(&self.hash).is_ok_and(|it| it.len() == 32)
    }
}
