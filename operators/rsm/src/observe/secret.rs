//! Checks the Secret that holds the password. The operator may not list or watch Secrets, so it asks for this one by
//! name, and keeps nothing of its contents.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::api::core::v1::{Secret, SecretKeySelector};
use parking_lot::Mutex;
use quorate_common::{Error, Key, ResultExt, Writer, names::is_dns_subdomain};
use tokio::time::Instant;

use super::Rsm;
use crate::notes;

/// For how long a Secret that was seen is assumed to be unchanged, while there is nothing else to do.
const TRUSTED_FOR: Duration = Duration::from_secs(25);

/// What was last seen of each RSM's Secret. This is only in memory, so after a restart each Secret is checked again.
#[derive(Default)]
pub(super) struct SecretChecks(Mutex<BTreeMap<Key, Seen>>);

struct Seen {
    at: Instant,
    note: Option<String>,
}

impl SecretChecks {
    /// Whether `rsm` has a Secret to look for, and it has not been seen lately.
    pub(super) fn is_overdue(&self, rsm: &Rsm) -> bool {
        source(rsm).is_some() && self.0.lock().get(&Key::of(rsm)).is_none_or(|seen| seen.at.elapsed() >= TRUSTED_FOR)
    }

    /// Asks the API server for the Secret, and returns whether it is missing although it is to be generated.
    pub(super) async fn is_missing(&self, writer: &Writer, rsm: &Rsm) -> Result<bool, Error> {
        let Some(source @ SecretKeySelector { name, .. }) = source(rsm) else { return Ok(false) };
        let found = writer.api::<Secret>().get_opt(name).await.context(|| format!("read Secret {name}"))?;
        let is_missing = found.is_none() && rsm.spec.as_ref().is_ok_and(|spec| spec.generated_password().is_some());
        if is_missing {
            self.forget(&Key::of(rsm));
        } else {
            let note = found.and_then(|secret| notes::on_password(source, &secret));
            self.0.lock().insert(Key::of(rsm), Seen { at: Instant::now(), note });
        }
        Ok(is_missing)
    }

    /// Returns the note on the password, as it was last seen.
    pub(super) fn note(&self, rsm: &Rsm) -> Option<String> {
        source(rsm).and_then(|_| self.0.lock().get(&Key::of(rsm))?.note.clone())
    }

    pub(super) fn forget(&self, rsm: &Key) {
        self.0.lock().remove(rsm);
    }
}

/// Returns the Secret key to check. An invalid name gives `None`, and validation reports it.
fn source(rsm: &Rsm) -> Option<&SecretKeySelector> {
    let source = rsm.spec.as_ref().ok().filter(|_| !rsm.is_terminating())?.password_source()?;
    Some(source).filter(|source| is_dns_subdomain(&source.name))
}
