//! Keeps every child as the spec wants it, and hands over to the planners that need to know that they are.

use std::sync::Arc;

use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::Secret};
use kube::ResourceExt;
use quorate_common::{
    Invalid,
    child::{Desired, Live},
};
use serde::Serialize;

use super::{
    Activity, Plan, Problem, Step, agent_image, mounted, option_files, protections, recovery, rollout,
    rotation::Rotator,
    scaling,
    storage::{self, Resize},
    tls, users,
};
use crate::{
    cluster::{Cluster, Component, Part, TlsPolicy, UpdateStrategy},
    crd::status::Record,
    keys,
    observe::{BUDGET, Observed, Pod, Pxc, STATEFUL_SET},
    resources::{self, Inputs, TlsHashes},
};

/// A child that the original operator made for this very resource.
pub(super) fn made_by_another_operator(pxc: &Pxc, observed: &Observed) -> Option<Problem> {
    let uid = pxc.uid().unwrap_or_default();
    let foreign = observed.children.iter().filter(|it| it.is_controlled_by(&uid) && !it.is_ours());
    // The same one, whether caches or live reads found them.
    let foreign = foreign.max_by_key(|it| (it.kind(), it.name()))?;
    Some(Problem::MadeByAnotherOperator { kind: foreign.kind(), name: foreign.name().to_owned() })
}

/// The children of a new resource, given the Secrets in `observed`. Generated Secrets are left out.
pub(crate) fn first_children(cluster: &Cluster, observed: &Observed) -> Result<Vec<Desired>, Invalid> {
    let names = &cluster.names;
    if let Some(problem) = protections::forbids_creation(names, &Record::default(), observed) {
        return Err(Invalid::new("spec.vaultSecretName", problem.to_string()));
    }
    check_option_files(cluster, observed)?;
    let tls = (cluster.tls != TlsPolicy::Off).then(|| TlsHashes { ssl: "unknown".to_owned(), ssl_internal: None });
    let size = |component| cluster.size(component).filter(|_| !cluster.paused).unwrap_or(0);
    let mut children = foundations(cluster, size(Component::Database));
    for component in Component::ALL {
        let inputs = inputs(cluster, component, observed, observed.secret(&names.users_secret), tls.clone());
        children.extend(resources::stateful_set(cluster, component, &inputs, size(component)).as_ref().map(desire));
        children.extend(resources::budget(cluster, component, cluster.uid).as_ref().map(desire));
    }
    Ok(children)
}

fn check_option_files(cluster: &Cluster, observed: &Observed) -> Result<(), Invalid> {
    let name = cluster.names.stateful_set(Component::Database);
    option_files::check(&name, &inputs(cluster, Component::Database, observed, None, None))
}

fn desire<K: k8s_openapi::Resource + Serialize>(object: &K) -> Desired {
    Desired::new(object).hashed_in(keys::LAST_CONFIG_HASH)
}

/// What pods need to find when they start.
fn foundations(cluster: &Cluster, database_pods: u32) -> Vec<Desired> {
    let services = resources::services(cluster, database_pods);
    resources::config_maps(cluster).iter().map(desire).chain(services.iter().map(desire)).collect()
}

fn inputs(
    cluster: &Cluster,
    component: Component,
    observed: &Observed,
    users: Option<&Secret>,
    tls: Option<TlsHashes>,
) -> Inputs {
    let data = |secret: &Secret| secret.data.clone().unwrap_or_default();
    let config = cluster.names.stateful_set(component);
    let is_foreign =
        |map: &&Arc<_>| ResourceExt::owner_references(Arc::as_ref(map)).iter().all(|it| it.uid != cluster.uid);
    Inputs {
        config_secret: observed.secret(&config).map(data),
        foreign_config_map: observed.config_maps.get(&config).filter(is_foreign).and_then(|it| it.data.clone()),
        env_secret: observed.secret(&cluster.names.env_secret(component)).map(data),
        users: users.map(mounted::users_keys).unwrap_or_default(),
        tls: tls.filter(|_| component == Component::Database),
    }
}

pub(super) fn converge(plan: &mut Plan, pxc: &Pxc, cluster: &Cluster, observed: &Observed) {
    let mut keeper = Keeper { plan, cluster, observed, in_step: Vec::new() };
    let checked = check_option_files(cluster, observed).map_err(Problem::InvalidSpec);
    if let Err(problem) = checked.and_then(|()| keeper.check_volumes()) {
        return keeper.plan.problems.push(problem);
    }
    let users = users::provide(keeper.plan, cluster, observed);
    let internal = observed.secret(&cluster.names.internal_secret);
    let tls = tls::settle(keeper.plan, cluster, observed);
    let has_secrets = tls.as_ref().is_some_and(|tls| mounted::keep(keeper.plan, cluster, observed, users, tls));
    let tls = tls.unwrap_or_default();
    let replicas = keeper.database_replicas();

    // A paused cluster keeps its Services, and a node that is leaving keeps its own until it has gone.
    let mut may_create = has_secrets;
    for desired in foundations(cluster, keeper.size(Component::Database).max(keeper.plan.record.members)) {
        may_create &= keeper.keep(desired);
    }
    let proxies = if cluster.paused { 0 } else { keeper.size(Component::Proxy) };
    let mut resize = Resize::None;
    for (component, replicas) in [(Component::Database, replicas), (Component::Proxy, proxies)] {
        let inputs = inputs(cluster, component, observed, internal, tls.hashes.clone());
        let Some(wanted) = resources::stateful_set(cluster, component, &inputs, replicas) else { continue };
        // No pod may start before the Secrets that it mounts are as its template expects.
        // An existing StatefulSet goes on being scaled and updated even if a stranger holds the name of some Service.
        if !has_secrets || (!may_create && observed.workload(component).set.is_none()) {
            keeper.reserve(component);
            continue;
        }
        if component == Component::Database {
            resize = keeper.resize(&wanted);
        }
        keeper.keep_stateful_set(component, wanted);
    }
    if may_create && matches!(resize, Resize::Accepted(_)) {
        keeper.replace_stateful_set();
    }
    keeper.prune();
    keeper.mark(pxc, resize);
    keeper.roll_out(replicas, proxies);

    if let Some((users, internal)) = users.zip(internal).filter(|_| has_secrets) {
        let is_ready = !cluster.paused
            && !keeper.plan.is_changing
            && keeper.is_up_to_date(Component::Database)
            && keeper.is_ready(Component::Proxy);
        let authority = tls.authority.map(|pem| pem.0);
        Rotator { observed, users, internal, authority, is_ready, in_step: &keeper.in_step }.rotate(keeper.plan);
    }
}

struct Keeper<'a> {
    plan: &'a mut Plan,
    cluster: &'a Cluster<'a>,
    observed: &'a Observed,
    /// The components whose StatefulSet has the wanted spec, and a status that describes it.
    in_step: Vec<Component>,
}

impl Keeper<'_> {
    fn size(&self, component: Component) -> u32 {
        self.cluster.size(component).unwrap_or(0)
    }

    fn check_volumes(&self) -> Result<(), Problem> {
        Component::ALL.into_iter().try_for_each(|component| {
            let Some(set) = &self.observed.workload(component).set else { return Ok(()) };
            let wanted = resources::stateful_set(self.cluster, component, &Inputs::default(), 0).and_then(|it| it.spec);
            wanted.map_or(Ok(()), |wanted| storage::check_volumes(component, &wanted, set))
        })
    }

    fn database_replicas(&mut self) -> u32 {
        let (cluster, database, size) = (self.cluster, &self.observed.database, self.size(Component::Database));
        let stops = cluster.paused || size == 0;
        let goal = if self.plan.record.members == 0 { size.max(self.observed.retained) } else { size };
        let replicas = scaling::replicas(&mut self.plan.record, goal, stops, database);
        self.plan.is_changing |= !cluster.paused && (replicas != size || database.extent() > size);
        replicas
    }

    /// Whether the name is free or ours.
    fn keep(&mut self, desired: Desired) -> bool {
        let (kind, name) = (desired.kind(), desired.name().to_owned());
        let live = self.observed.child(kind, &name);
        self.plan.wanted.push((kind, name.clone()));
        match live {
            Some(live) if !self.owns(live) => {
                self.plan.problems.push(Problem::NameTaken { kind, name });
                return false;
            }
            // One that is terminating is made again once it is gone.
            Some(live) if live.is_terminating() || desired.is_met_by(live) => {}
            live => self.plan.steps.push(Step::Apply { live: live.cloned(), desired }),
        }
        true
    }

    /// A budget belongs to its StatefulSet, and to nothing while that is being replaced.
    fn owns(&self, live: &Live) -> bool {
        live.is_ours() && (live.kind() == BUDGET || live.is_controlled_by(self.cluster.uid))
    }

    fn resize(&mut self, wanted: &StatefulSet) -> Resize {
        let Some(wanted) = &wanted.spec else { return Resize::None };
        let pods = self.plan.record.members.max(self.observed.database.extent());
        storage::resize(self.plan, wanted, self.observed.database.set.as_ref(), &self.observed.claims, pods)
    }

    fn reserve(&mut self, component: Component) {
        let name = self.cluster.names.stateful_set(component);
        self.plan.wanted.extend([(STATEFUL_SET, name.clone()), (BUDGET, name)]);
    }

    fn keep_stateful_set(&mut self, component: Component, mut wanted: StatefulSet) {
        self.reserve(component);
        let set = self.observed.workload(component).set.as_ref();
        if set.is_some_and(|set| set.live.is_terminating()) {
            return;
        }
        let Some(spec) = &mut wanted.spec else { return };
        let note = agent_image::choose(self.cluster, &self.plan.record, component, set, spec);
        let Some(set) = set else {
            self.keep(desire(&wanted));
            return;
        };
        storage::keep_templates(self.plan, component, spec, set);
        let has_size = spec.replicas.and_then(|it| u32::try_from(it).ok()) == Some(set.replicas);
        let desired = desire(&wanted);
        // Not "equal to what we want": an admission webhook may see to it that it never is.
        if desired.was_applied_to(&set.live) {
            // No sooner, or undoing an edit that the API server refused would bring a new image.
            self.plan.record.agent_images.extend(note.map(|note| (component.name().to_owned(), note)));
            if has_size && set.update_revision.is_some() {
                self.in_step.push(component);
            }
        }
        self.keep(desired);
        if let Some(budget) = resources::budget(self.cluster, component, set.live.uid()) {
            self.keep(desire(&budget));
        }
    }

    /// Only once the API server has accepted all else of its successor, or the pods could be left without one.
    fn replace_stateful_set(&mut self) {
        let set = self.observed.database.set.as_ref().filter(|_| self.in_step.contains(&Component::Database));
        if let Some(set) = set {
            self.plan.steps.push(Step::Orphan(set.live.clone()));
            self.in_step.retain(|component| *component != Component::Database);
        }
    }

    fn prune(&mut self) {
        let is_wanted =
            |live: &Live| self.plan.wanted.iter().any(|(kind, name)| *kind == live.kind() && name == live.name());
        // A budget goes with its StatefulSet.
        let unwanted =
            self.observed.children.iter().filter(|it| it.kind() != BUDGET && self.owns(it) && !it.is_terminating());
        let steps = unwanted.filter(|it| !is_wanted(it)).map(|it| Step::delete(it, "the spec no longer asks for it"));
        let steps: Vec<_> = steps.collect();
        self.plan.steps.extend(steps);
    }

    /// Keeps the annotation that says that a resize is under way.
    fn mark(&mut self, pxc: &Pxc, resize: Resize) {
        let value = match resize {
            Resize::None => None,
            Resize::Growing(size) | Resize::Accepted(size) => Some(size),
        };
        if value.is_some() {
            self.plan.is_changing = true;
            self.plan.activities.push(Activity::Resizing);
        }
        // It stays until the new StatefulSet exists.
        let is_between = value.is_none() && self.observed.database.set.is_none();
        if pxc.annotations().get(keys::RESIZING) != value.as_ref() && !is_between {
            self.plan.steps.insert(0, Step::Annotate { key: keys::RESIZING, value });
        }
    }

    fn roll_out(&mut self, replicas: u32, proxies: u32) {
        let (Observed { database, proxy, now, .. }, cluster) = (self.observed, self.cluster);
        let is_stalled = recovery::patience_left(&self.plan.record, *now).is_zero();
        let may_update = |part: &Part| !cluster.paused && part.update_strategy != UpdateStrategy::OnDelete;
        if let Some(part) = cluster.proxy.as_ref().filter(|_| self.in_step.contains(&Component::Proxy)) {
            self.plan.steps.extend(rollout::unblock_proxies(proxy, proxies, may_update(part)));
        }
        let (may_update, strategy) = (may_update(&cluster.database), cluster.database.update_strategy);
        let are_proxies_done =
            cluster.proxy.is_none() || self.is_up_to_date(Component::Proxy) || rollout::has_stuck_proxy(proxy, *now);
        if !self.in_step.contains(&Component::Database) {
            self.plan.is_changing = true;
        } else if let Some(step) = rollout::repair(database, replicas, *now, is_stalled).filter(|_| may_update) {
            self.plan.steps.push(step);
        } else if may_update && strategy == UpdateStrategy::SmartUpdate && are_proxies_done {
            rollout::smart_update(self.plan, database, replicas, *now);
        }
    }

    fn is_ready(&self, component: Component) -> bool {
        (0..self.size(component))
            .all(|ordinal| self.observed.workload(component).pod(ordinal).is_some_and(Pod::is_ready))
    }

    fn is_up_to_date(&self, component: Component) -> bool {
        let workload = self.observed.workload(component);
        self.in_step.contains(&component)
            && self.is_ready(component)
            && workload.pods.iter().all(|it| !workload.is_outdated(it))
    }
}
