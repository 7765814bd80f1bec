//! The finalizer that deletes a cluster's claims and generated Secrets with it. Without that finalizer they stay.

use std::collections::BTreeSet;

use kube::ResourceExt;

use super::{Step, generated::is_ours};
use crate::{
    crd::Ndb,
    names::Names,
    observe::{CLAIM, Observed, SECRET, STATEFUL_SET},
};

/// Kubernetes holds a resource with this finalizer while it carries out `--cascade=orphan`.
const ORPHANING: &str = "orphan";

pub(crate) enum Teardown {
    /// The finalizer stays after these steps.
    Stop(Vec<Step>),
    /// The finalizer goes after these steps.
    Delete(Vec<Step>),
    /// The finalizer goes and nothing is deleted, because the pods were left running.
    StillInUse,
}

/// `named_by_others` are the Secrets that the namespace's other clusters use.
pub(crate) fn teardown(ndb: &Ndb, observed: &Observed, named_by_others: &BTreeSet<String>) -> Teardown {
    if ndb.finalizers().iter().any(|finalizer| finalizer == ORPHANING) {
        return Teardown::Stop(Vec::new());
    }
    let (names, uid) = (Names::of(ndb), ndb.uid().unwrap_or_default());
    let delete = |kind, name: &str, uid: &str| Step::Delete {
        kind,
        name: name.to_owned(),
        uid: uid.to_owned(),
        because: "the resource is deleted, with the finalizer that asks for this",
    };
    let sets: Vec<_> = observed.children.iter().filter(|child| child.kind() == STATEFUL_SET).collect();
    if sets.iter().any(|set| !set.is_controlled_by(&uid))
        || observed.pods().any(|pod| pod.owner_uid.is_none() && !pod.is_terminating)
    {
        return Teardown::StillInUse;
    }
    if !sets.is_empty() || observed.has_leftovers || observed.pods().next().is_some() {
        let running = sets.into_iter().filter(|set| !set.is_terminating());
        return Teardown::Stop(running.map(|set| delete(STATEFUL_SET, set.name(), set.uid())).collect());
    }
    let claims = observed.claims.iter().map(|claim| delete(CLAIM, &claim.name, &claim.uid));
    let secrets = names.generated_secrets().into_iter().filter(|name| !named_by_others.contains(name));
    let secrets = secrets.filter_map(|name| observed.secrets.get(&name)).filter(|secret| is_ours(secret, &names, &uid));
    let secrets = secrets.map(|secret| delete(SECRET, &secret.name_any(), &secret.uid().unwrap_or_default()));
    Teardown::Delete(claims.chain(secrets).collect())
}
