//! The two Secrets that only the operator writes, and that pods mount.
//!
//! `internal-<name>` has the passwords that the database has, the key that signs password checks, and the CA with which
//! the proxies verify the nodes. `<name>-agent` has the token that signs orders, and the nodes' certificate.

use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::ResourceExt;

use super::{
    Action, Contents, Plan, SecretRef, Step,
    tls::{NodeCertificate, Tls},
    users::{unusable_keys, value},
};
use crate::{cluster::Cluster, keys, layout, observe::Observed, resources::SecretData};

/// The keys of `internal-<name>` that do not come from the users Secret.
const OWN_KEYS: [&str; 2] = [layout::CHALLENGE_KEY, layout::AUTHORITY];

/// Returns the keys of a Secret that are kept equal in the users Secret and in `internal-<name>`.
pub(super) fn users_keys(secret: &Secret) -> SecretData {
    let mut data = secret.data.clone().unwrap_or_default();
    data.retain(|key, _| !OWN_KEYS.contains(&key.as_str()));
    data
}

/// Plans the writes of both Secrets, and returns whether none is needed. `users` is the users Secret, if complete.
pub(super) fn keep(plan: &mut Plan, cluster: &Cluster, observed: &Observed, users: Option<&Secret>, tls: &Tls) -> bool {
    let is_agent_secret_whole = keep_agent_secret(plan, cluster, observed, tls.certificate.as_ref());
    keep_internal(plan, cluster, observed, users, tls.authority.as_ref()) && is_agent_secret_whole
}

/// Fills in `internal-<name>`, and returns whether it was complete. Password changes are left to the rotation.
fn keep_internal(
    plan: &mut Plan,
    cluster: &Cluster,
    observed: &Observed,
    users: Option<&Secret>,
    authority: Option<&ByteString>,
) -> bool {
    let name = &cluster.names.internal_secret;
    let (internal, mut contents) = (observed.secret(name), Contents::default());
    if internal.is_none() {
        let Some(users) = users.filter(|users| unusable_keys(users).next().is_none()) else { return false };
        contents.data.extend(users_keys(users).into_iter().map(|(key, value)| (key, Some(value))));
    }
    if internal.and_then(|it| value(it, layout::CHALLENGE_KEY)).is_none() {
        contents.random.push(layout::CHALLENGE_KEY);
    }
    // Without TLS the key is there and empty, since a proxy's volume needs every key that it names.
    let authority = authority.cloned().unwrap_or_default();
    if internal.and_then(|it| it.data.as_ref()?.get(layout::AUTHORITY)) != Some(&authority) {
        contents.data.insert(layout::AUTHORITY.to_owned(), Some(authority));
    }
    let known_uid = internal.and_then(|it| it.annotations().get(keys::USERS_SECRET_UID));
    if let Some(uid) = users.and_then(ResourceExt::uid).filter(|uid| Some(uid) != known_uid) {
        contents.annotations.insert(keys::USERS_SECRET_UID, uid);
    }
    // It has no owner: it must last as long as the data, which outlives the resource.
    fill(plan, name, internal, contents)
}

/// Fills in `<name>-agent`, and returns whether it was complete. With no `certificate`, the stored one is kept.
fn keep_agent_secret(
    plan: &mut Plan,
    cluster: &Cluster,
    observed: &Observed,
    certificate: Option<&NodeCertificate>,
) -> bool {
    let name = &cluster.names.agent_secret;
    let (secret, mut contents) =
        (observed.secret(name), Contents { owner: Some(cluster.owner()), ..Contents::default() });
    if secret.and_then(|it| value(it, layout::TOKEN)).is_none() {
        contents.random.push(layout::TOKEN);
    }
    if let Some(certificate) = certificate.filter(|it| Some(*it) != secret.and_then(NodeCertificate::read).as_ref()) {
        contents.data.extend(certificate.entries().map(|(key, pem)| (key.to_owned(), Some(pem.clone()))));
    }
    let restore = plan.intent.backup.installing().map(|it| ByteString(it.uid.clone().into()));
    if secret.and_then(|it| value(it, layout::RESTORE)) != restore.as_ref() {
        contents.data.insert(layout::RESTORE.to_owned(), restore);
    }
    fill(plan, name, secret, contents)
}

fn fill(plan: &mut Plan, name: &str, seen: Option<&Secret>, contents: Contents) -> bool {
    let is_complete = contents.is_empty();
    if !is_complete {
        plan.steps.add_independent(Step::Custom(Action::Fill { secret: SecretRef::new(name, seen), contents }));
    }
    is_complete
}
