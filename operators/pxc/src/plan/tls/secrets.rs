//! Reads the two TLS Secrets, and renews the certificates that the operator has signed.

use std::{collections::BTreeSet, net::IpAddr};

use k8s_openapi::api::core::v1::Secret;
use quorate_common::{
    NewEvent,
    certificates::{Issued, Pair},
    names::dns_forms,
};
use quorate_core::text::digest;

use super::NodeCertificate;
use crate::{
    cluster::{Cluster, Component, TlsPolicy},
    keys::SIGNER,
    layout::{AUTHORITY, CERTIFICATE, KEY},
    observe::Observed,
    plan::{Action, Certificate, Plan, Problem, SecretRef, Step, users::value},
    resources::TlsHashes,
};

/// What the TLS Secrets hold for the nodes.
pub(super) struct Offer {
    pub hashes: TlsHashes,
    pub certificate: NodeCertificate,
    /// The Secret that the certificate comes from.
    pub secret: String,
}

/// One of the two TLS Secrets.
struct Slot<'a> {
    name: &'a str,
    secret: Option<&'a Secret>,
    /// The certificate's details, if the operator issued it.
    issued: Option<Issued>,
    /// Whether the certificate also names the proxies' Services.
    with_proxies: bool,
}

impl<'a> Slot<'a> {
    fn new(name: &'a str, with_proxies: bool, cluster: &Cluster, observed: &'a Observed) -> Self {
        let secret = observed.secret(name);
        Self { name, secret, issued: secret.and_then(|it| issued_in(cluster, it)), with_proxies }
    }

    /// Whether a certificate with these names can stay until it is due. A renewal restarts the nodes, so a longer form
    /// of a Service's name that is missing or under another domain waits for the next one.
    fn accepts(&self, cluster: &Cluster, names: &BTreeSet<String>) -> bool {
        let (required, all) = (required_names(cluster, self.with_proxies), all_names(cluster, self.with_proxies));
        let in_any_domain =
            |name: &String| name.split_once(".svc.").is_some_and(|(start, _)| all.contains(&format!("{start}.svc")));
        required.is_subset(names) && names.difference(&all).all(in_any_domain)
    }

    fn hash(&self) -> Option<String> {
        let text = match &self.issued {
            // For a certificate that we issued, only its names and its expiry date matter.
            Some(Issued { names, expires, .. }) => serde_json::json!([names, expires.as_second() / 86_400]),
            None => serde_json::json!(self.secret?.data),
        };
        Some(digest(text.to_string().as_bytes(), 32))
    }
}

pub(super) fn issued_in(cluster: &Cluster, secret: &Secret) -> Option<Issued> {
    SIGNER.read(&cluster.names.stateful_set(Component::Database), &value(secret, CERTIFICATE)?.0)
}

/// Returns the certificate for the nodes, or `None` while the Secrets are being written or need a person to fix them.
///
/// `is_authority_fixed` says that running nodes depend on their CA, so that a new one must not be created.
pub(super) fn provide(
    plan: &mut Plan,
    cluster: &Cluster,
    observed: &Observed,
    is_authority_fixed: bool,
) -> Option<Offer> {
    let (names, shared) = (&cluster.names, cluster.names.ssl_secret == cluster.names.ssl_internal_secret);
    let ssl = Slot::new(&names.ssl_secret, shared, cluster, observed);
    let internal = Slot::new(&names.ssl_internal_secret, true, cluster, observed);

    let signs = ssl.issued.is_some() || (ssl.secret.is_none() && cluster.tls == TlsPolicy::SelfSigned);
    let ours = [&ssl, &internal].into_iter().take(if shared { 1 } else { 2 });
    let ours: Vec<_> = ours.filter(|it| it.issued.is_some() || (it.secret.is_none() && signs)).collect();
    if !ours.is_empty() && !keep_fresh(plan, cluster, observed, &ours, is_authority_fixed) {
        return None;
    }
    let is_incomplete = |secret| NodeCertificate::read(secret).is_none();
    if let Some(slot) = [&ssl, &internal].into_iter().find(|slot| slot.secret.is_some_and(is_incomplete)) {
        plan.problems.push(Problem::IncompleteCertificate(slot.name.to_owned()));
        return None;
    }
    let Some(preferred) = [&internal, &ssl].into_iter().find(|slot| slot.secret.is_some()) else {
        plan.problems.push(Problem::CertManager(ssl.name.to_owned()));
        return None;
    };
    let certificate = NodeCertificate::read(preferred.secret?)?;
    if certificate.is_untrusted() {
        plan.problems.push(Problem::UntrustedCertificate(preferred.name.to_owned()));
        return None;
    }
    if ssl.secret.is_some() && ssl.issued.is_none() && internal.issued.is_some() {
        plan.problems
            .push(Problem::CertificateNotUsed { supplied: ssl.name.to_owned(), signed: internal.name.to_owned() });
    }
    Some(Offer {
        hashes: TlsHashes { ssl: ssl.hash().or_else(|| internal.hash())?, ssl_internal: internal.hash() },
        certificate,
        secret: preferred.name.to_owned(),
    })
}

/// Issues or renews the CA and the certificates in `slots`, and returns whether they can be used as they are.
fn keep_fresh(
    plan: &mut Plan,
    cluster: &Cluster,
    observed: &Observed,
    slots: &[&Slot],
    is_authority_fixed: bool,
) -> bool {
    let (name, now) = (&cluster.names.ca_secret, observed.now);
    let secret = observed.secret(name);
    let text = |key| String::from_utf8(value(secret?, key)?.0.clone()).ok();
    let pair = text(CERTIFICATE).zip(text(KEY)).map(|(certificate, key)| Pair { certificate, key });
    let mut issue = |secret, subject, certificate| {
        plan.steps.add_independent(Step::Custom(Action::Issue { secret, subject, certificate }))
    };
    let subject = cluster.names.stateful_set(Component::Database);

    let authority = match secret.and_then(|it| issued_in(cluster, it)).zip(pair) {
        Some((issued, pair)) if now < issued.renew_at => pair,
        // While certificates of the old CA are in use, a node with one from a new CA could not join.
        None if is_authority_fixed || secret.is_some() || slots.iter().any(|slot| slot.issued.is_some()) => {
            plan.problems.push(Problem::AuthorityLost(name.clone()));
            return slots.iter().all(|slot| slot.secret.is_some());
        }
        old => {
            issue(SecretRef::new(name, secret), subject, Certificate::Authority { key: old.map(|(_, it)| it.key) });
            return false;
        }
    };
    let is_fresh = |slot: &Slot| {
        let trusted = slot.secret.and_then(|it| value(it, AUTHORITY));
        slot.issued.as_ref().is_some_and(|it| now < it.renew_at && slot.accepts(cluster, &it.names))
            && trusted.is_some_and(|it| it.0 == authority.certificate.as_bytes())
    };
    let stale: Vec<_> = slots.iter().filter(|slot| !is_fresh(slot)).collect();
    for slot in &stale {
        let certificate =
            Certificate::Leaf { names: all_names(cluster, slot.with_proxies), authority: authority.clone() };
        issue(SecretRef::new(slot.name, slot.secret), subject.clone(), certificate);
    }
    for slot in stale.iter().filter(|slot| is_authority_fixed && slot.secret.is_none()) {
        let message = format!("Secret {} was missing, and is made again under the same authority", slot.name);
        plan.events.push(NewEvent::warning("SecretRestored", message));
    }
    stale.is_empty()
}

/// Returns the names that a certificate must have. One that lacks any of them is replaced at once.
fn required_names(cluster: &Cluster, with_proxies: bool) -> BTreeSet<String> {
    let database = cluster.names.stateful_set(Component::Database);
    // An IP address is normalised, so that it equals the one read back from the certificate.
    let normalised = |name: &String| name.parse::<IpAddr>().map_or_else(|_| name.clone(), |it| it.to_string());
    let given = cluster.spec.tls.sans.iter().map(normalised);
    let proxies = [cluster.names.stateful_set(Component::Proxy), cluster.names.replicas_service()];
    given.chain([format!("*.{database}"), database]).chain(proxies.into_iter().filter(|_| with_proxies)).collect()
}

/// Returns the names that a new certificate gets: the required ones, and every form of each Service's name.
fn all_names(cluster: &Cluster, with_proxies: bool) -> BTreeSet<String> {
    let database = cluster.names.stateful_set(Component::Database);
    let proxies = [cluster.names.stateful_set(Component::Proxy), cluster.names.replicas_service()];
    let services = [format!("*.{database}"), database, cluster.names.unready_service()]
        .into_iter()
        .chain(proxies.into_iter().filter(|_| with_proxies));
    let forms = services.flat_map(|name| dns_forms(&name, cluster.namespace, &cluster.settings.cluster_domain));
    required_names(cluster, with_proxies).into_iter().chain(forms).collect()
}
