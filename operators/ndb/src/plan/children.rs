//! The objects beside the StatefulSets, and whatever holds a name that one of them needs.

use k8s_openapi::api::core::v1::Secret;
use kube::{ResourceExt, api::ObjectMeta};
use quorate_common::{
    Password,
    child::{Desired, contains, controller},
};
use serde::Deserialize;
use serde_json::json;

use super::{Plan, Problem, Step, Wait};
use crate::{
    crd::{Ndb, Spec},
    engine::NodeType,
    keys,
    names::Names,
    observe::{Observed, SECRET},
    resources::{self, Cluster, Generated},
    secrets,
};

/// What keeps the operator from touching anything.
pub(super) fn obstacles(ndb: &Ndb, observed: &Observed) -> Option<(Vec<Problem>, Option<Wait>)> {
    #[derive(Deserialize)]
    struct Object {
        metadata: ObjectMeta,
    }

    let (names, uid) = (Names::of(ndb), ndb.uid().unwrap_or_default());
    let children = observed.children.iter().filter(|child| !child.is_ours() || !child.is_controlled_by(&uid));
    let children = children.filter_map(|child| Some((child.kind(), child.decode::<Object>().ok()?.metadata)));

    let generates_root = |spec: &Spec| spec.servers().root_password_secret_name.as_deref().is_none_or(str::is_empty);
    let generates_root = ndb.spec.iter().chain(observed.snapshot().map(|it| &it.spec)).any(generates_root);
    let secrets = [Some(names.operator_secret()), generates_root.then(|| names.generated_root_secret())];
    let secrets = secrets.iter().flatten().filter_map(|name| observed.secrets.get(name));
    let secrets = secrets.filter(|secret| !is_owned(secret, &uid)).map(|secret| (SECRET, secret.metadata.clone()));

    let is_leftover = |metadata: &ObjectMeta| {
        controller(metadata).is_some_and(|it| it.kind == "NdbCluster" && it.name == names.resource && it.uid != uid)
    };
    let (leftovers, taken): (Vec<_>, Vec<_>) = children.chain(secrets).partition(|(_, metadata)| is_leftover(metadata));
    // The old nodes would otherwise join the new management nodes.
    let must_wait = !leftovers.is_empty() || (observed.has_leftovers && observed.snapshot.is_none());
    let mut problems: Vec<_> = taken
        .into_iter()
        .map(|(kind, metadata)| Problem::NameTaken { kind, name: metadata.name.unwrap_or_default() })
        .collect();
    problems.sort_by_key(Problem::to_string);
    (must_wait || !problems.is_empty()).then(|| (problems, must_wait.then_some(Wait::Leftovers)))
}

fn is_owned(secret: &Secret, owner_uid: &str) -> bool {
    controller(&secret.metadata).is_some_and(|owner| owner.uid == owner_uid)
}

pub(crate) fn operator_password(names: &Names, observed: &Observed) -> Option<Password> {
    secrets::read(observed.secrets.get(&names.operator_secret())?, keys::PASSWORD)
}

/// A password that exists is never replaced.
pub(super) fn generate_secrets(plan: &mut Plan, cluster: &Cluster<'_>, observed: &Observed) -> Result<(), Wait> {
    let has_named_root = cluster.snapshot.spec.servers().root_password_secret_name.is_some();
    let wanted = [
        Some((Generated::Operator, &[keys::PASSWORD, keys::READER_PASSWORD][..])),
        (!has_named_root).then_some((Generated::Root, &[keys::PASSWORD][..])),
    ];
    let mut outcome = Ok(());
    for (which, keys) in wanted.into_iter().flatten() {
        let mut secret = Box::new(resources::secret(cluster, which));
        let live = observed.secrets.get(&secret.name_any());
        let keys: Vec<_> =
            keys.iter().copied().filter(|key| live.is_none_or(|it| secrets::read(it, key).is_none())).collect();
        if !keys.is_empty() {
            outcome = Err(Wait::Writing(SECRET, secret.name_any()));
        } else if live.is_some_and(|live| contains(&json!(live.labels()), &json!(secret.labels()))) {
            continue;
        }
        secret.metadata.resource_version = live.map(|live| live.resource_version().unwrap_or_default());
        plan.steps.push(Step::Generate { secret, keys });
    }
    outcome
}

/// The generated password of root goes once a named one has replaced it.
pub(super) fn drop_unused_secret(plan: &mut Plan, cluster: &Cluster<'_>, observed: &Observed) {
    let (name, spec) = (cluster.names.generated_root_secret(), &cluster.snapshot.spec);
    let is_used = cluster.snapshot.root_secret(cluster.names) == name || spec.tde_secret_name.as_ref() == Some(&name);
    if let Some(secret) = observed.secrets.get(&name).filter(|secret| !is_used && is_owned(secret, &cluster.owner.uid))
    {
        let uid = secret.uid().unwrap_or_default();
        plan.steps.push(Step::Delete { kind: SECRET, name, uid, because: "root has the password of another Secret" });
    }
}

/// Those that need no order among them.
pub(crate) fn companions(cluster: &Cluster<'_>) -> Vec<Desired> {
    let services = NodeType::ALL.into_iter().flat_map(|node_type| resources::services(cluster, node_type));
    let others = [resources::budget(cluster), resources::config_map(cluster), resources::service_account(cluster)];
    others.into_iter().chain(services).collect()
}

/// Makes a child as `desired`. The error says that it is not so yet.
pub(super) fn keep(plan: &mut Plan, desired: Desired, observed: &Observed) -> Result<(), Wait> {
    let (live, wait) =
        (observed.child(desired.kind(), desired.name()), Wait::Writing(desired.kind(), desired.name().to_owned()));
    match live {
        Some(live) if live.is_terminating() => {}
        Some(live) if desired.is_met_by(live) => return Ok(()),
        _ => plan.steps.push(Step::Apply { desired, live: live.cloned() }),
    }
    Err(wait)
}
