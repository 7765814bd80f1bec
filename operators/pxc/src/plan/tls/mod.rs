//! Decides whether the nodes use TLS, and with which certificate.
//!
//! Nodes that differ in TLS or in their authority cannot replicate, so neither may change while any of them runs. So
//! the nodes do not read the TLS Secrets, which anyone may replace or delete. They read a copy in the agent's Secret,
//! and the operator changes the copy only when that is safe.

mod certificate;
mod secrets;
#[cfg(test)]
mod tests;

use jiff::{SignedDuration, tz::TimeZone};
use k8s_openapi::ByteString;

pub(super) use certificate::NodeCertificate;
use certificate::is_same_authority;

use super::{Action, Plan, Problem, Step, users::value};
use crate::{
    cluster::{Cluster, TlsPolicy},
    layout,
    observe::{Observed, Workload},
    resources::TlsHashes,
};

/// How long before its expiry a certificate is reported. cert-manager renews a 90-day one 30 days before.
const EXPIRY_NOTICE: SignedDuration = SignedDuration::from_hours(14 * 24);

/// How the nodes are to run from now on.
#[derive(Default)]
pub(super) struct Tls {
    /// The hashes in their pod template. `None` means that they run without TLS.
    pub hashes: Option<TlsHashes>,
    /// The authority that their clients must trust.
    pub authority: Option<ByteString>,
    /// What their copy of the certificate is to hold. `None` leaves it as it is.
    pub certificate: Option<NodeCertificate>,
}

/// Decides how the nodes are to run, and reports an expiring certificate. `None` means that no pod may start yet.
pub(super) fn settle(plan: &mut Plan, cluster: &Cluster, observed: &Observed) -> Option<Tls> {
    let tls = choose(plan, cluster, observed)?;
    let copy = || NodeCertificate::read(observed.secret(&cluster.names.agent_secret)?);
    let in_use = tls.certificate.clone().or_else(copy).filter(|_| tls.hashes.is_some() && !is_signing(plan));
    if let Some(expiry) = in_use.and_then(|it| it.expiry()).filter(|it| it.duration_since(observed.now) < EXPIRY_NOTICE)
    {
        let problem = if expiry < observed.now { Problem::CertificateExpired } else { Problem::CertificateExpiring };
        plan.problems.push(problem(expiry.to_zoned(TimeZone::UTC).date()));
    }
    Some(tls)
}

fn is_signing(plan: &Plan) -> bool {
    plan.steps.iter().any(|step| matches!(step, Step::Custom(Action::Issue { .. })))
}

fn choose(plan: &mut Plan, cluster: &Cluster, observed: &Observed) -> Option<Tls> {
    let (database, current) = (&observed.database, current(cluster, observed));
    let may_be_running = database.set.as_ref().is_some_and(|set| set.replicas > 0) || !database.pods.is_empty();
    let has_tls = current.as_ref().is_some_and(|current| current.hashes.is_some());
    if cluster.tls == TlsPolicy::Off {
        if may_be_running && has_tls {
            plan.problems.push(Problem::TlsStaysOn);
            return current;
        }
        return Some(Tls::default());
    }

    // Until the first bootstrap no server has read a certificate, so a wrong one can simply be replaced.
    let has_run = plan.intent.galera.members > 0;
    let is_authority_fixed = has_run && may_be_running && has_tls;
    if let Some(name) = missing_supplied_secret(cluster, observed, current.as_ref()).filter(|_| has_run && has_tls) {
        plan.problems
            .push(Problem::CertificateMissing { secret: name.clone(), copy: cluster.names.agent_secret.clone() });
        return current;
    }
    let Some(offer) = secrets::provide(plan, cluster, observed, is_authority_fixed) else {
        // Stopped nodes wait for a certificate that is being signed, because they may not be able to switch to it once
        // they run. Otherwise nothing changes until the Secrets are complete again.
        return current.filter(|_| may_be_running || !is_signing(plan));
    };
    let in_use = current.as_ref().and_then(|current| current.authority.as_ref()).filter(|_| is_authority_fixed);
    if may_be_running && !has_tls {
        plan.problems.push(Problem::TlsStaysOff);
        current
    } else if in_use.is_some_and(|in_use| !is_same_authority(in_use, &offer.certificate.authority)) {
        plan.problems.push(Problem::NewAuthority(offer.secret));
        current
    } else {
        let authority = Some(offer.certificate.authority.clone());
        Some(Tls { hashes: Some(offer.hashes), authority, certificate: Some(offer.certificate) })
    }
}

/// How the nodes are set up now. `None` if there is neither a StatefulSet nor a pod.
fn current(cluster: &Cluster, observed: &Observed) -> Option<Tls> {
    let Some(hashes) = live_hashes(&observed.database)? else { return Some(Tls::default()) };
    let names = &cluster.names;
    // Pods that have no copy yet have read the TLS Secrets themselves.
    let holders = [&names.agent_secret, &names.internal_secret, &names.ssl_internal_secret, &names.ssl_secret];
    let authority = holders.into_iter().find_map(|name| value(observed.secret(name)?, layout::AUTHORITY)).cloned();
    Some(Tls { hashes: Some(hashes), authority, certificate: None })
}

/// Returns the TLS hashes of the StatefulSet, or of a pod while a resize is replacing the StatefulSet.
fn live_hashes(database: &Workload) -> Option<Option<TlsHashes>> {
    let of_set = database.set.as_ref().map(|set| TlsHashes::read(&set.pod_annotations));
    of_set.or_else(|| Some(database.pods.last()?.tls.clone()))
}

/// Returns the name of the user's certificate Secret if it is gone. That is not a request for a new certificate.
fn missing_supplied_secret<'a>(cluster: &'a Cluster, observed: &Observed, current: Option<&Tls>) -> Option<&'a String> {
    let names = &cluster.names;
    let copy = observed.secret(&names.agent_secret).filter(|it| NodeCertificate::read(it).is_some())?;
    let came_from_internal = current?.hashes.as_ref()?.ssl_internal.is_some();
    let source = if came_from_internal { &names.ssl_internal_secret } else { &names.ssl_secret };
    let is_supplied = secrets::issued_in(cluster, copy).is_none();
    (is_supplied && observed.secret(source).is_none()).then_some(source)
}
