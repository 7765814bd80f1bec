//! Whether the Secret of a generated password exists. The operator may not list or watch Secrets, so it asks for this
//! one by name, and only for its metadata.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::api::core::v1::Secret;
use parking_lot::Mutex;
use quorate_common::{Error, Key, ResultExt, Writer, names::is_dns_subdomain};
use tokio::time::Instant;

use super::Rsm;

/// For how long a Secret that was seen is assumed to exist, while there is nothing else to do.
const TRUSTED_FOR: Duration = Duration::from_secs(25);

/// When each RSM's Secret was last seen. This is only in memory, so after a restart each Secret is checked again.
#[derive(Default)]
pub(super) struct SecretChecks(Mutex<BTreeMap<Key, Instant>>);

impl SecretChecks {
    /// Whether `rsm` has a Secret to look for, and it has not been seen lately.
    pub(super) fn is_overdue(&self, rsm: &Rsm) -> bool {
        name(rsm).is_some() && self.0.lock().get(&Key::of(rsm)).is_none_or(|seen| seen.elapsed() >= TRUSTED_FOR)
    }

    /// Asks the API server whether the Secret is missing.
    pub(super) async fn is_missing(&self, writer: &Writer, rsm: &Rsm) -> Result<bool, Error> {
        let Some(name) = name(rsm) else { return Ok(false) };
        let found = writer.api::<Secret>().get_metadata_opt(name).await.context(|| format!("read Secret {name}"))?;
        match found {
            Some(_) => self.0.lock().insert(Key::of(rsm), Instant::now()),
            None => self.0.lock().remove(&Key::of(rsm)),
        };
        Ok(found.is_none())
    }

    pub(super) fn forget(&self, rsm: &Key) {
        self.0.lock().remove(rsm);
    }
}

/// Returns the name of the Secret to check. An invalid name gives `None`, and validation reports it.
fn name(rsm: &Rsm) -> Option<&str> {
    let source = rsm.spec.as_ref().ok().filter(|_| !rsm.is_terminating())?.generated_password()?;
    Some(&*source.name).filter(|name| is_dns_subdomain(name))
}
