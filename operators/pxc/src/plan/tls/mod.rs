//! Decides whether the nodes use TLS, and keeps the operator's own certificates fresh.

use std::{collections::BTreeSet, net::IpAddr};

use k8s_openapi::api::core::v1::Secret;
use quorate_common::names::digest;

use super::{Certificate, Plan, Problem, SecretRef, Step, users::value};
use quorate_common::certificates::{Issued, Pair};

use crate::{
    cluster::{Cluster, Component, TlsPolicy},
    keys,
    observe::{Observed, Set},
    resources::TlsHashes,
};

pub(crate) const AUTHORITY: &str = "ca.crt";
pub(crate) const CERTIFICATE: &str = "tls.crt";
pub(crate) const KEY: &str = "tls.key";

/// What the database's template is to say of TLS. `None` means that the pods cannot be made yet.
pub(super) fn settle(plan: &mut Plan, cluster: &Cluster, observed: &Observed) -> Option<Option<TlsHashes>> {
    let wanted = if cluster.tls == TlsPolicy::Off { Some(None) } else { provide(plan, cluster, observed) };
    let Some(set) = &observed.database.set else { return wanted };
    let (live, may_be_running) = (hashes_in(set), set.replicas > 0 || !observed.database.pods.is_empty());
    match wanted {
        Some(wanted) if may_be_running && wanted.is_some() != live.is_some() => {
            plan.problems.push(Problem::TlsSwitch(live.is_some()));
            Some(live)
        }
        // Until the Secrets are whole again, no pod is restarted on their account.
        wanted => wanted.or(Some(live)),
    }
}

/// The authority behind the certificate that running servers show.
pub(super) fn authority(cluster: &Cluster, observed: &Observed) -> Option<Vec<u8>> {
    hashes_in(observed.database.set.as_ref()?)?;
    let secrets = [&cluster.names.ssl_internal_secret, &cluster.names.ssl_secret];
    Some(value(secrets.into_iter().find_map(|name| observed.secret(name))?, AUTHORITY)?.0.clone())
}

fn hashes_in(set: &Set) -> Option<TlsHashes> {
    let hash = |key| set.pod_annotations.get(key).cloned();
    Some(TlsHashes { ssl: hash(keys::SSL_HASH)?, ssl_internal: hash(keys::SSL_INTERNAL_HASH) })
}

/// One of the two TLS Secrets.
struct Slot<'a> {
    name: &'a str,
    secret: Option<&'a Secret>,
    /// Set if the operator made what it holds.
    issued: Option<Issued>,
    names: BTreeSet<String>,
}

impl<'a> Slot<'a> {
    fn new(name: &'a str, names: BTreeSet<String>, cluster: &Cluster, observed: &'a Observed) -> Self {
        let secret = observed.secret(name);
        Self { name, secret, issued: secret.and_then(|it| issued_in(cluster, it)), names }
    }

    fn hash(&self) -> Option<String> {
        let text = match &self.issued {
            // All that matters of our own is what they are good for, and until when.
            Some(Issued { names, expires, .. }) => serde_json::json!([names, expires.as_second() / 86_400]),
            None => serde_json::json!(self.secret?.data),
        };
        Some(digest(text.to_string().as_bytes(), 32))
    }
}

fn issued_in(cluster: &Cluster, secret: &Secret) -> Option<Issued> {
    crate::keys::SIGNER.read(&cluster.names.stateful_set(Component::Database), &value(secret, CERTIFICATE)?.0)
}

fn provide(plan: &mut Plan, cluster: &Cluster, observed: &Observed) -> Option<Option<TlsHashes>> {
    let (names, shared) = (&cluster.names, cluster.names.ssl_secret == cluster.names.ssl_internal_secret);
    let ssl = Slot::new(&names.ssl_secret, subject_names(cluster, shared), cluster, observed);
    let internal = Slot::new(&names.ssl_internal_secret, subject_names(cluster, true), cluster, observed);

    let signs = ssl.issued.is_some() || (ssl.secret.is_none() && cluster.tls == TlsPolicy::SelfSigned);
    let ours = [&ssl, &internal].into_iter().take(if shared { 1 } else { 2 });
    let ours: Vec<_> = ours.filter(|it| it.issued.is_some() || (it.secret.is_none() && signs)).collect();
    if !ours.is_empty() && !keep_fresh(plan, cluster, observed, &ours) {
        return None;
    }
    let is_incomplete = |secret| [AUTHORITY, CERTIFICATE, KEY].iter().any(|key| value(secret, key).is_none());
    if let Some(slot) = [&ssl, &internal].into_iter().find(|slot| slot.secret.is_some_and(is_incomplete)) {
        plan.problems.push(Problem::IncompleteCertificate(slot.name.to_owned()));
        return None;
    }
    match ssl.hash().or_else(|| internal.hash()) {
        None if cluster.tls == TlsPolicy::CertManager => {
            plan.problems.push(Problem::CertManager(ssl.name.to_owned()));
            None
        }
        hash => Some(hash.map(|ssl| TlsHashes { ssl, ssl_internal: internal.hash() })),
    }
}

/// Whether `slots` hold what they should.
fn keep_fresh(plan: &mut Plan, cluster: &Cluster, observed: &Observed, slots: &[&Slot]) -> bool {
    let (name, now) = (&cluster.names.ca_secret, observed.now);
    let secret = observed.secret(name);
    let text = |key| String::from_utf8(value(secret?, key)?.0.clone()).ok();
    let pair = text(CERTIFICATE).zip(text(KEY)).map(|(certificate, key)| Pair { certificate, key });
    let mut issue = |secret, subject, certificate| plan.steps.push(Step::Issue { secret, subject, certificate });
    let subject = cluster.names.stateful_set(Component::Database);

    let authority = match secret.and_then(|it| issued_in(cluster, it)).zip(pair) {
        Some((issued, pair)) if now < issued.renew_at => pair,
        // With certificates of the old key in use, a node that got one of a new key could not join.
        None if secret.is_some() || slots.iter().any(|slot| slot.issued.is_some()) => {
            plan.problems.push(Problem::AuthorityLost(name.clone()));
            return slots.iter().all(|slot| slot.secret.is_some());
        }
        old => {
            issue(SecretRef::new(name, secret), subject, Certificate::Authority { key: old.map(|(_, it)| it.key) });
            return false;
        }
    };
    let is_fresh = |slot: &Slot| {
        slot.issued.as_ref().is_some_and(|it| now < it.renew_at && it.names == slot.names)
            && slot
                .secret
                .and_then(|it| value(it, AUTHORITY))
                .is_some_and(|it| it.0 == authority.certificate.as_bytes())
    };
    let stale: Vec<_> = slots.iter().filter(|slot| !is_fresh(slot)).collect();
    for slot in &stale {
        let certificate = Certificate::Leaf { names: slot.names.clone(), authority: authority.clone() };
        issue(SecretRef::new(slot.name, slot.secret), subject.clone(), certificate);
    }
    stale.is_empty()
}

fn subject_names(cluster: &Cluster, with_proxies: bool) -> BTreeSet<String> {
    let (database, proxy) =
        (cluster.names.stateful_set(Component::Database), cluster.names.stateful_set(Component::Proxy));
    // An address has several spellings, and must compare equal to the one read back.
    let given =
        cluster.sans.iter().map(|name| name.parse::<IpAddr>().map_or_else(|_| name.clone(), |it| it.to_string()));
    let mut names: BTreeSet<_> = given.chain([format!("*.{database}"), database]).collect();
    for service in [format!("{proxy}-replicas"), proxy].into_iter().filter(|_| with_proxies) {
        let within = format!("{service}.{}", cluster.namespace);
        names.extend([format!("{within}.svc.cluster.local"), within, service]);
    }
    names
}

#[cfg(test)]
mod tests;
