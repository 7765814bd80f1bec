//! Plans the children other than StatefulSets, and finds objects that hold a name that a child needs.

use itertools::Itertools;
use kube::{
    ResourceExt,
    api::{DynamicObject, ObjectMeta},
};
use quorate_common::child::{Desired, controller};

use super::{Plan, Problem, Step, Wait, generated::is_ours};
use crate::{
    Settings,
    crd::{Ndb, Spec},
    engine::NodeType,
    names::Names,
    observe::{Observed, SECRET},
    resources::{self, Cluster},
};

/// Returns what blocks all changes: foreign objects, or objects left over from a deleted cluster of this name.
pub(super) fn obstacles(ndb: &Ndb, observed: &Observed) -> Option<(Vec<Problem>, Option<Wait>)> {
    let (names, uid) = (Names::of(ndb), ndb.uid().unwrap_or_default());
    let children = observed.children.iter().filter(|child| !child.belongs_to(&uid));
    let children = children.filter_map(|child| Some((child.kind(), child.decode::<DynamicObject>().ok()?.metadata)));

    let generates_root = |spec: &Spec| spec.servers().root_password_secret_name.as_deref().is_none_or(str::is_empty);
    let generates_root = ndb.spec.iter().chain(observed.snapshot().map(|it| &it.spec)).any(generates_root);
    let generated = names.generated_secrets().into_iter();
    let needed = generated.filter(|name| generates_root || *name != names.generated_root_secret());
    let secrets = needed.filter_map(|name| observed.secrets.get(&name)).filter(|it| !is_ours(it, &names, &uid));
    let secrets = secrets.map(|secret| (SECRET, secret.metadata.clone()));

    let is_leftover = |metadata: &ObjectMeta| {
        controller(metadata).is_some_and(|it| it.kind == "NdbCluster" && it.name == names.resource && it.uid != uid)
    };
    let (leftovers, taken): (Vec<_>, Vec<_>) = children.chain(secrets).partition(|(_, metadata)| is_leftover(metadata));
    // The old nodes would otherwise join the new management nodes.
    let must_wait = !leftovers.is_empty() || (!observed.leftovers.is_empty() && observed.snapshot.is_none());
    let problems = taken.into_iter().map(|(kind, it)| Problem::NameTaken { kind, name: it.name.unwrap_or_default() });
    let problems: Vec<_> = problems.sorted_by_key(Problem::to_string).collect();
    (must_wait || !problems.is_empty()).then(|| (problems, must_wait.then_some(Wait::Leftovers)))
}

/// Returns the children other than StatefulSets and Secrets. They can be written in any order.
pub(crate) fn companions(cluster: &Cluster<'_>, settings: &Settings) -> Vec<Desired> {
    let services = NodeType::ALL.into_iter().flat_map(|node_type| resources::services(cluster, node_type));
    let budgets = NodeType::ALL.map(|node_type| resources::budget(cluster, node_type));
    let policy = resources::network_policy(cluster, &settings.operator_namespace);
    let others = [policy, resources::config_map(cluster), resources::service_account(cluster)];
    budgets.into_iter().chain(others).chain(services).collect()
}

/// Plans the write of a child that differs from `desired`. Returns an error until it matches.
pub(super) fn keep(plan: &mut Plan, desired: Desired, observed: &Observed) -> Result<(), Wait> {
    let live = observed.children.get(desired.kind(), desired.name());
    let wait = Wait::Writing(desired.kind(), desired.name().to_owned());
    match live {
        Some(live) if live.is_terminating() => {}
        Some(live) if desired.is_met_by(live) => return Ok(()),
        _ => plan.steps.add(Step::Apply(desired, live.cloned())),
    }
    Err(wait)
}
