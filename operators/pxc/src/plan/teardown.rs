//! The finalizers that a user may opt into. They need no valid spec, and delete nothing that is still in use.

use kube::ResourceExt;
use quorate_common::NewEvent;

use super::{Plan, Step};
use crate::{
    cluster::{Component, Names},
    crd::status::Intent,
    keys,
    observe::{CLAIM, Observed, Pxc, SECRET, STATEFUL_SET, present_extent},
};

/// Later releases of Percona's operator put this prefix on each finalizer.
const PREFIX: &str = "percona.com/";
const BECAUSE: &str = "a finalizer asks for it";

type Finalizer = fn(&Names, &Observed) -> Option<Vec<Step>>;

/// The finalizers, in the order in which they run. Each returns its next steps, or `None` once it is done.
const FINALIZERS: [(&str, Finalizer); 4] = [
    ("delete-pxc-pods-in-order", stop_in_order),
    ("delete-pxc-pvc", delete_data),
    ("delete-ssl", delete_certificates),
    ("delete-proxysql-pvc", |_, _| None),
];

pub(crate) fn teardown(pxc: &Pxc, intent: Intent, observed: &Observed) -> Plan {
    let (mut plan, names) = (Plan::new(intent), Names::of(pxc));
    if let Some(foreign) = observed.children.made_by_another_operator(&pxc.uid().unwrap_or_default()) {
        return plan.with_problems([foreign]);
    }
    let stays_running = nodes_stay_running(pxc, &names, observed);
    for (name, finalize) in FINALIZERS {
        let spellings = pxc.finalizers().iter().filter(|it| it.strip_prefix(PREFIX).unwrap_or(it) == name);
        let releases: Vec<_> = spellings.map(|finalizer| Step::RemoveFinalizer(finalizer.clone())).collect();
        if releases.is_empty() {
            continue;
        }
        if stays_running {
            let message = format!("the finalizer {name} does nothing, since the database's pods are left running");
            plan.events.push(NewEvent::warning("StillInUse", message));
        } else if let Some(steps) = finalize(&names, observed) {
            plan.steps.extend(steps);
            break;
        }
        plan.steps.extend(releases);
    }
    plan
}

/// Whether the database's pods outlive the resource, as they do with `--cascade=orphan`.
fn nodes_stay_running(pxc: &Pxc, names: &Names, observed: &Observed) -> bool {
    // The garbage collector may have done its part already, and have removed its own finalizer.
    let set = observed.children.get(STATEFUL_SET, &names.stateful_set(Component::Database));
    let is_set_orphaned = set.is_some() && observed.database.set.is_none();
    // A resize leaves pods without a StatefulSet for a moment, and those are still this resource's.
    let are_pods_orphaned = set.is_none()
        && !pxc.annotations().contains_key(keys::RESIZING)
        && observed.database.pods.iter().any(|pod| !pod.is_terminating());
    pxc.orphans_its_children() || is_set_orphaned || are_pods_orphaned
}

fn stop_in_order(_: &Names, observed: &Observed) -> Option<Vec<Step>> {
    let (set, extent) = (observed.database.set.as_ref()?, present_extent(&observed.database));
    match set.replicas {
        _ if set.live.is_terminating() => None,
        replicas if extent > replicas.max(1) => Some(Vec::new()),
        0 | 1 => None,
        replicas => Some(vec![set.scale(replicas - 1)]),
    }
}

/// Deletes the StatefulSet, pods, PVCs and password Secrets. It waits until the PVCs are gone, or a new resource of the
/// same name could start on them.
fn delete_data(names: &Names, observed: &Observed) -> Option<Vec<Step>> {
    if let Some(set) = &observed.database.set {
        return Some(Vec::from_iter((!set.live.is_terminating()).then(|| set.live.delete(BECAUSE))));
    }
    // Pods that a resize has left without an owner would block the deletion of their PVCs for ever.
    if let Some(orphan) = observed.database.pods.iter().rev().find(|pod| !pod.is_terminating()) {
        return Some(vec![orphan.delete(BECAUSE)]);
    }
    // A pod that is away keeps its PVC until its machine returns or is gone. No new pod can mount it meanwhile.
    if observed.claims.iter().all(|claim| claim.is_terminating && observed.away.contains(&claim.ordinal)) {
        let passwords = [&names.users_secret, &names.internal_secret].into_iter().chain(&names.doomed_passwords);
        return delete_secrets(observed, &Vec::from_iter(passwords));
    }
    let claims = observed.claims.iter().filter(|claim| !claim.is_terminating);
    Some(claims.map(|it| Step::delete(CLAIM, &it.name, &it.uid, BECAUSE)).collect())
}

fn delete_certificates(names: &Names, observed: &Observed) -> Option<Vec<Step>> {
    delete_secrets(observed, &[&names.ssl_secret, &names.ssl_internal_secret, &names.ca_secret])
}

fn delete_secrets(observed: &Observed, names: &[&String]) -> Option<Vec<Step>> {
    let unshared = names.iter().filter(|name| !observed.secrets_of_others.contains(name.as_str()));
    let secrets =
        unshared.filter_map(|name| observed.secret(name)).filter(|it| it.metadata.deletion_timestamp.is_none());
    let deletions = secrets.map(|it| Step::delete(SECRET, &it.name_any(), &it.uid().unwrap_or_default(), BECAUSE));
    Some(Vec::from_iter(deletions)).filter(|steps| !steps.is_empty())
}
