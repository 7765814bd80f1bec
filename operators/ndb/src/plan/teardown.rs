//! The finalizer that deletes a cluster's PVCs and generated Secrets with it. Without that finalizer they stay.

use kube::ResourceExt;
use quorate_common::NewEvent;

use super::{Plan, Step, generated::is_ours};
use crate::{
    crd::Ndb,
    keys,
    names::Names,
    observe::{CLAIM, Observed, SECRET, STATEFUL_SET},
};

/// Stops the pods, deletes the PVCs and the generated Secrets once the pods are gone, and then removes the finalizer.
pub(crate) fn teardown(mut plan: Plan, ndb: &Ndb, observed: &Observed) -> Plan {
    // The garbage collector is still carrying out `--cascade=orphan`.
    if ndb.orphans_its_children() || !ndb.has_finalizer(keys::DELETE_CLAIMS) {
        return plan;
    }
    let (names, uid) = (Names::of(ndb), ndb.uid().unwrap_or_default());
    let because = "the resource is deleted, with the finalizer that asks for this";
    let sets: Vec<_> = observed.children.iter().filter(|child| child.kind() == STATEFUL_SET).collect();
    // A pod on a silent machine stays for as long as the silence lasts. Kubernetes keeps its PVC until it has gone.
    let has_pods = observed.pods().chain(&observed.leftovers).any(|pod| !pod.is_stuck_terminating(observed.now));
    if sets.iter().any(|set| !set.is_controlled_by(&uid))
        || observed.pods().any(|pod| pod.owner_uid.is_none() && !pod.is_terminating())
    {
        let message = "the claims and Secrets are kept, because the pods were left running";
        plan.events.push(NewEvent::warning("StillInUse", message));
    } else if !sets.is_empty() || has_pods {
        plan.steps.extend(sets.into_iter().filter(|set| !set.is_terminating()).map(|set| set.delete(because)));
        return plan;
    } else {
        plan.steps.extend(observed.claims.iter().map(|claim| Step::delete(CLAIM, &claim.name, &claim.uid, because)));
        let generated =
            names.generated_secrets().into_iter().chain([quorate_accounts::passwords_secret(&names.resource)]);
        for name in generated.filter(|name| !observed.secrets_of_others.contains(name)) {
            let secret = observed.secrets.get(&name).filter(|secret| is_ours(secret, &names, &uid));
            plan.steps.extend(secret.map(|it| Step::delete(SECRET, &name, &it.uid().unwrap_or_default(), because)));
        }
    }
    plan.steps.add(Step::RemoveFinalizer(keys::DELETE_CLAIMS.to_owned()));
    plan
}
