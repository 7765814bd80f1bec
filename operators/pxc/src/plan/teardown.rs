//! The finalizers that a user may opt into. They need no valid spec.

use kube::ResourceExt;

use super::{Plan, Step, children};
use crate::{
    cluster::{Component, Names},
    crd::status::Record,
    observe::{CLAIM, Observed, Pxc, SECRET, STATEFUL_SET},
};

/// Later releases of the original spell each finalizer with this in front.
const PREFIX: &str = "percona.com/";

type Finalizer = fn(&Names, &Observed) -> Option<Vec<Step>>;

/// In the order in which they run. Each gives its next steps, or nothing once it is done.
const FINALIZERS: [(&str, Finalizer); 4] = [
    ("delete-pxc-pods-in-order", stop_in_order),
    ("delete-pxc-pvc", delete_data),
    ("delete-ssl", delete_certificates),
    ("delete-proxysql-pvc", |_, _| None),
];

pub(crate) fn teardown(pxc: &Pxc, record: &Record, observed: &Observed) -> Plan {
    let (mut plan, names) = (Plan::new(record), Names::of(pxc));
    if let Some(foreign) = children::made_by_another_operator(pxc, observed) {
        plan.problems.push(foreign);
        return plan;
    }
    for (name, finalize) in FINALIZERS {
        let spellings = pxc.finalizers().iter().filter(|it| it.strip_prefix(PREFIX).unwrap_or(it) == name);
        let releases: Vec<_> = spellings.map(|finalizer| Step::Release { finalizer: finalizer.clone() }).collect();
        if releases.is_empty() {
            continue;
        }
        if let Some(steps) = finalize(&names, observed) {
            plan.steps.extend(steps);
            break;
        }
        plan.steps.extend(releases);
    }
    plan
}

fn stop_in_order(_: &Names, observed: &Observed) -> Option<Vec<Step>> {
    let (set, extent) = (observed.database.set.as_ref()?, observed.database.extent());
    match set.replicas {
        _ if set.live.is_terminating() => None,
        replicas if extent > replicas.max(1) => Some(Vec::new()),
        0 | 1 => None,
        replicas => Some(vec![Step::Scale { set: set.live.clone(), replicas: replicas - 1 }]),
    }
}

/// Not done until the claims are gone, or a new resource of the same name could start on them.
fn delete_data(names: &Names, observed: &Observed) -> Option<Vec<Step>> {
    let because = "a finalizer asks for it";
    match (&observed.database.set, observed.child(STATEFUL_SET, &names.stateful_set(Component::Database))) {
        (Some(set), _) if set.live.is_terminating() => return Some(Vec::new()),
        (Some(set), _) => return Some(vec![Step::delete(&set.live, because)]),
        // The claims are in use by a StatefulSet that is not, or no longer, this resource's.
        (None, Some(_)) => return None,
        (None, None) => {}
    }
    // Pods that a resize has left without an owner would hold on to their claims for ever.
    if let Some(orphan) = observed.database.pods.iter().rev().find(|pod| !pod.is_terminating()) {
        return Some(vec![Step::delete_pod(orphan, because)]);
    }
    if observed.claims.is_empty() {
        return delete_secrets(observed, &[&names.users_secret, &names.internal_secret]);
    }
    let claims = observed.claims.iter().filter(|claim| !claim.is_terminating);
    Some(claims.map(|it| Step::Delete { kind: CLAIM, name: it.name.clone(), uid: it.uid.clone(), because }).collect())
}

fn delete_certificates(names: &Names, observed: &Observed) -> Option<Vec<Step>> {
    delete_secrets(observed, &[&names.ssl_secret, &names.ssl_internal_secret, &names.ca_secret])
}

fn delete_secrets(observed: &Observed, names: &[&String]) -> Option<Vec<Step>> {
    let secrets =
        names.iter().filter_map(|name| observed.secret(name)).filter(|it| it.metadata.deletion_timestamp.is_none());
    let delete = |it: &_| {
        let (name, uid) = (ResourceExt::name_any(it), ResourceExt::uid(it).unwrap_or_default());
        Step::Delete { kind: SECRET, name, uid, because: "a finalizer asks for it" }
    };
    Some(secrets.map(delete).collect()).filter(|steps: &Vec<_>| !steps.is_empty())
}
