//! The Secrets whose contents the operator makes: its own passwords, root's, and the servers' certificate.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use quorate_common::{
    NewEvent,
    child::{contains, controller},
};
use quorate_core::text::digest;
use serde_json::json;

use super::{Action, Content, Entry, Plan, Problem, Step, Wait};
use crate::{
    keys,
    names::Names,
    observe::{Observed, SECRET},
    resources::{self, Cluster, Generated},
};

/// Whether the operator made this Secret for the resource, or for an earlier one of its name.
pub(super) fn is_ours(secret: &Secret, names: &Names, resource_uid: &str) -> bool {
    let marks = [secret.labels().get(keys::CLUSTER), secret.annotations().get(keys::GENERATED_FOR)];
    controller(&secret.metadata).map_or(marks.contains(&Some(&names.resource)), |owner| owner.uid == resource_uid)
}

pub(super) fn certificate_id(names: &Names, observed: &Observed) -> String {
    let certificate = observed.secret_text(&names.tls_secret(), keys::CERTIFICATE);
    certificate.map(|pem| digest(pem.as_bytes(), 16)).unwrap_or_default()
}

/// Plans the writes of the generated Secrets. Returns an error while pods could not start yet.
pub(super) fn keep(plan: &mut Plan, cluster: &Cluster<'_>, observed: &Observed) -> Result<(), Wait> {
    let has_named_root = cluster.snapshot.spec.servers().root_password_secret_name.is_some();
    let (root, operator) = (cluster.names.generated_root_secret(), cluster.names.operator_secret());
    let are_both_gone = !observed.secrets.contains_key(&root) && !observed.secrets.contains_key(&operator);
    // No Secret is left with a password that the database accepts, so new ones would only look like the real ones.
    if !has_named_root && has_accounts(observed) && are_both_gone {
        plan.problems.push(Problem::PasswordsLost { root, operator, resource: cluster.names.resource.clone() });
        return Err(Wait::References);
    }
    let operator = keep_operator(plan, cluster, observed);
    let root = if has_named_root { Ok(()) } else { keep_root(plan, cluster, observed) };
    operator.and(root).and(keep_certificate(plan, cluster, observed))
}

/// Fills in the operator's Secret, with copies of root's password and the CA key. Its own passwords are kept.
fn keep_operator(plan: &mut Plan, cluster: &Cluster<'_>, observed: &Observed) -> Result<(), Wait> {
    let name = cluster.names.operator_secret();
    let read = |name: &str, key| observed.password(name, key);
    let missing = [keys::PASSWORD, keys::READER_PASSWORD].into_iter().filter(|key| read(&name, *key).is_none());
    let mut entries: BTreeMap<_, _> = missing.map(|key| (key, Entry::Random)).collect();
    let outcome = if entries.is_empty() { Ok(()) } else { Err(Wait::Writing(SECRET, name.clone())) };
    if !observed.secrets.contains_key(&name) && has_accounts(observed) {
        let message = format!(
            "Secret {name} was missing, so the operator's own accounts get new passwords, which it sets by logging in as root"
        );
        plan.events.push(NewEvent::warning("SecretMissing", message));
    }
    let (root, copy) = (read(&cluster.names.generated_root_secret(), keys::PASSWORD), read(&name, keys::ROOT_PASSWORD));
    if cluster.snapshot.spec.servers().root_password_secret_name.is_some() {
        entries.extend(copy.map(|_| (keys::ROOT_PASSWORD, Entry::Absent)));
    } else if root != copy {
        entries.extend(root.map(|root| (keys::ROOT_PASSWORD, Entry::Text(root))));
    }
    let authority_key = read(&cluster.names.tls_secret(), keys::AUTHORITY_KEY);
    let changed_key = authority_key.filter(|key| Some(key) != read(&name, keys::AUTHORITY_KEY).as_ref());
    entries.extend(changed_key.map(|key| (keys::AUTHORITY_KEY, Entry::Text(key))));
    put(plan, cluster, observed, Generated::Operator, Content::Entries(entries));
    outcome
}

/// Fills in root's Secret. A deleted Secret is restored with root's current password. A Secret that exists without a
/// password gets a new one.
fn keep_root(plan: &mut Plan, cluster: &Cluster<'_>, observed: &Observed) -> Result<(), Wait> {
    let name = cluster.names.generated_root_secret();
    let copy = observed.password(&cluster.names.operator_secret(), keys::ROOT_PASSWORD);
    let entry = match (observed.secrets.get(&name), copy) {
        _ if observed.password(&name, keys::PASSWORD).is_some() => None,
        (None, Some(copy)) => {
            let message = format!("Secret {name} was missing, and is made again with the password that root has");
            plan.events.push(NewEvent::warning("SecretMissing", message));
            Some(Entry::Text(copy))
        }
        _ => Some(Entry::Random),
    };
    let outcome = if entry.is_none() { Ok(()) } else { Err(Wait::Writing(SECRET, name)) };
    let entries = entry.map(|entry| (keys::PASSWORD, entry)).into_iter().collect();
    put(plan, cluster, observed, Generated::Root, Content::Entries(entries));
    outcome
}

/// Issues or renews the servers' certificate. A renewal keeps the CA's key, so that clients still trust it.
fn keep_certificate(plan: &mut Plan, cluster: &Cluster<'_>, observed: &Observed) -> Result<(), Wait> {
    let (name, subject) = (cluster.names.tls_secret(), cluster.names.resource.clone());
    let text = |key| observed.secret_text(&name, key);
    let names = cluster.names.server_names(&cluster.snapshot.dns());
    let issued = text(keys::CERTIFICATE).and_then(|pem| keys::SIGNER.read(&subject, pem.as_bytes()));
    let is_whole =
        [keys::AUTHORITY, keys::AUTHORITY_KEY, keys::CERTIFICATE_KEY].into_iter().all(|key| text(key).is_some());
    if is_whole && issued.is_some_and(|issued| issued.names == names && observed.now < issued.renew_at) {
        put(plan, cluster, observed, Generated::Tls, Content::Entries(BTreeMap::new()));
        return Ok(());
    }
    // A deleted Secret is restored under the same CA. A Secret that exists without the CA's key gets a new CA.
    let is_gone = !observed.secrets.contains_key(&name);
    let holder = if is_gone { cluster.names.operator_secret() } else { name.clone() };
    let authority_key = observed.password(&holder, keys::AUTHORITY_KEY);
    if is_gone && authority_key.is_some() {
        let message = format!("Secret {name} was missing, and is made again under the same authority");
        plan.events.push(NewEvent::warning("SecretMissing", message));
    } else if authority_key.is_none() && observed.servers.pods.iter().any(|pod| pod.mounts_certificate) {
        let message = format!(
            "Secret {name} was missing or had no {}, so the servers restart under a new authority; give clients that \
             verify them the new {}",
            keys::AUTHORITY_KEY,
            keys::AUTHORITY,
        );
        plan.events.push(NewEvent::warning("SecretMissing", message));
    }
    let content = Content::Certificate { subject, names, authority_key, now: observed.now };
    put(plan, cluster, observed, Generated::Tls, content);
    Err(Wait::Writing(SECRET, name))
}

/// Whether a database exists whose accounts have passwords already.
fn has_accounts(observed: &Observed) -> bool {
    observed.servers.set.is_some()
        || observed.claims.iter().any(|claim| claim.groups.is_some() && !claim.is_terminating)
}

/// Writes the Secret if there is content to add, if it lacks our metadata, or if the resource still owns it.
fn put(plan: &mut Plan, cluster: &Cluster<'_>, observed: &Observed, which: Generated, content: Content) {
    let mut secret = Box::new(resources::secret(cluster, which));
    if let Some(live) = observed.secrets.get(&secret.name_any()) {
        let mut owners = live.owner_references().to_vec();
        owners.retain(|owner| owner.uid != cluster.owner.uid);
        let is_settled = matches!(&content, Content::Entries(entries) if entries.is_empty())
            && owners.len() == live.owner_references().len()
            && contains(&json!(live.metadata), &json!(secret.metadata));
        if is_settled {
            return;
        }
        (secret.metadata.resource_version, secret.metadata.owner_references) = (live.resource_version(), Some(owners));
    }
    plan.steps.add(Step::Custom(Action::PutSecret { secret, content }));
}

/// Deletes the generated root Secret once the spec names another one.
pub(super) fn drop_unused(plan: &mut Plan, cluster: &Cluster<'_>, observed: &Observed) {
    let (name, spec) = (cluster.names.generated_root_secret(), &cluster.snapshot.spec);
    let is_used = cluster.snapshot.root_secret(cluster.names) == name || spec.tde_secret_name.as_ref() == Some(&name);
    let unused = observed.secrets.get(&name).filter(|it| !is_used && is_ours(it, cluster.names, &cluster.owner.uid));
    if let Some(secret) = unused {
        let uid = secret.uid().unwrap_or_default();
        plan.steps.add(Step::delete(SECRET, &name, &uid, "root has the password of another Secret"));
    }
}
