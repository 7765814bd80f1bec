//! Plans the writes of the children, and then the rollout and the password rotation, which depend on them.

use std::sync::Arc;

use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::Secret};
use kube::ResourceExt;
use quorate_common::{
    FieldError,
    child::{Desired, Live},
    reconcile::{CommonProblem, StepId},
};
use serde::Serialize;

use super::{
    Activity, Plan, Problem, Step, add_after_template, agent_image, configuration_writes, held, mounted, option_files,
    options, protections, recovery, rollout,
    rotation::Rotator,
    scaling,
    storage::{self, Resize},
    tls, users,
};
use crate::{
    cluster::{Cluster, Component, Part, TlsPolicy, UpdateStrategy},
    crd::status::Record,
    keys,
    observe::{BUDGET, CONFIG_MAP, Observed, Pod, Pxc, STATEFUL_SET, extent, has_primary},
    resources::{self, Inputs, TlsHashes},
};

/// The children of a new resource, given the Secrets in `observed`. Generated Secrets are left out.
pub(crate) fn first_children(cluster: &Cluster, observed: &Observed) -> Result<Vec<Desired>, FieldError> {
    let names = &cluster.names;
    if let Some(problem) = protections::forbids_creation(names, &Record::default(), observed) {
        return Err(FieldError::new("spec.vaultSecretName", problem.to_string()));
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

/// Returns the notes on the spec, and on the option files that it refers to.
pub(crate) fn notes(cluster: &Cluster, observed: &Observed) -> Vec<String> {
    [cluster.notes.clone(), check_option_files(cluster, observed).unwrap_or_default()].concat()
}

fn check_option_files(cluster: &Cluster, observed: &Observed) -> Result<Vec<String>, FieldError> {
    let name = cluster.names.stateful_set(Component::Database);
    option_files::check(&name, &inputs(cluster, Component::Database, observed, None, None))
}

/// Fails if a valid spec cannot be applied, because of the option files or volumes that exist.
pub(super) fn check_against(cluster: &Cluster, observed: &Observed) -> Result<(), FieldError> {
    check_option_files(cluster, observed)?;
    Component::ALL.into_iter().try_for_each(|component| {
        let Some(set) = &observed.workload(component).set else { return Ok(()) };
        let wanted = resources::stateful_set(cluster, component, &Inputs::default(), 0).and_then(|it| it.spec);
        wanted.map_or(Ok(()), |wanted| storage::check_volumes(component, &wanted, set))
    })
}

fn desire<K: kube::Resource<DynamicType = ()> + Serialize>(object: &K) -> Desired {
    Desired::new(object).hashed_in(keys::LAST_CONFIG_HASH)
}

/// Returns the ConfigMaps and Services, which must exist before pods start.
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
        tls,
        configuration_hash: None,
    }
}

pub(super) fn converge(plan: &mut Plan, pxc: &Pxc, cluster: &Cluster, observed: &Observed) {
    let mut planner = ChildPlanner { plan, cluster, observed, is_synced: Vec::new() };
    if let Err(error) = check_against(cluster, observed) {
        return planner.plan.problems.push(CommonProblem::InvalidSpec(error).into());
    }
    let users = users::provide(planner.plan, cluster, observed);
    let internal = observed.secret(&cluster.names.internal_secret);
    let tls = tls::settle(planner.plan, cluster, observed);
    let has_secrets = tls.as_ref().is_some_and(|tls| mounted::keep(planner.plan, cluster, observed, users, tls));
    let (may_start, tls) = (tls.is_some(), tls.unwrap_or_default());
    let replicas = planner.database_replicas();

    let files = inputs(cluster, Component::Database, observed, None, None);
    let wanted_options = options::wanted(cluster, &files);
    // A missing file is no edit, and must not reset the variables of the running servers.
    let holds_options = planner.missing_configuration(Component::Database, &files).is_none()
        && options::judge(planner.plan, cluster, &wanted_options, &files, observed);
    let name = cluster.names.stateful_set(Component::Database);
    let held_maps = [name, cluster.names.auto_config()].map(|name| (CONFIG_MAP, name));
    let held_maps = if holds_options { &held_maps[..] } else { &[] };
    planner.plan.progress.wanted.extend_from_slice(held_maps);

    // A paused cluster keeps its Services, and a node that is leaving keeps its own until it has gone.
    let mut may_create = has_secrets;
    for desired in foundations(cluster, planner.size(Component::Database).max(planner.plan.intent.galera.members)) {
        let is_held = held_maps.iter().any(|(kind, name)| *kind == desired.kind() && name == desired.name());
        may_create &= is_held || planner.keep(desired, &[]);
    }
    let proxies = if cluster.paused { 0 } else { planner.size(Component::Proxy) };
    let mut resize = Resize::None;
    for (component, replicas) in [(Component::Database, replicas), (Component::Proxy, proxies)] {
        let record = planner.plan.intent.options.as_ref().filter(|_| component == Component::Database);
        let configuration_hash = record.map(|record| record.template().to_owned());
        let inputs =
            Inputs { configuration_hash, ..inputs(cluster, component, observed, internal, tls.hashes.clone()) };
        let Some(wanted) = resources::stateful_set(cluster, component, &inputs, replicas) else { continue };
        if may_start {
            planner.scale_if_held(component, replicas);
        }
        // No pod may start before the Secrets that it mounts are as its template expects. An existing StatefulSet goes
        // on being scaled and updated even if a foreign object holds a Service's name.
        if !has_secrets || (!may_create && observed.workload(component).set.is_none()) {
            planner.reserve(component);
            continue;
        }
        let missing = planner.missing_configuration(component, &inputs);
        let is_held = missing.is_some() || (holds_options && component == Component::Database);
        planner.plan.problems.extend(missing);
        if is_held && planner.hold_template(component, replicas) {
            continue;
        }
        if component == Component::Database {
            resize = planner.resize(&wanted);
        }
        planner.keep_stateful_set(component, wanted);
    }
    let is_accepted = matches!(resize, Resize::Accepted(_));
    planner.mark(pxc, resize);
    if may_create && is_accepted {
        planner.replace_stateful_set(Component::Database);
    }
    if may_create && held::blocks_creation(&observed.proxy) {
        planner.replace_stateful_set(Component::Proxy);
    }
    planner.prune();
    planner.roll_out(replicas, proxies);
    if planner.is_up_to_date(Component::Database) {
        planner.plan.intent.options.iter_mut().for_each(|record| record.note_restarted(&wanted_options));
    }
    planner.plan.progress.is_behind = cluster.parts().any(|part| !planner.is_synced.contains(&part.component));

    if let Some((users, internal)) = users.zip(internal).filter(|_| has_secrets) {
        let is_ready = planner.may_rotate();
        let authority = tls.authority.map(|pem| pem.0);
        // A staged copy has the passwords that were in use while it was made.
        let is_held = planner.plan.intent.is_held_for_backups();
        Rotator { observed, users, internal, authority, is_ready, is_held, is_synced: &planner.is_synced }
            .rotate(planner.plan);
    }
}

struct ChildPlanner<'a> {
    plan: &'a mut Plan,
    cluster: &'a Cluster<'a>,
    observed: &'a Observed,
    /// The components whose StatefulSet has the wanted spec, and a status that describes it.
    is_synced: Vec<Component>,
}

impl ChildPlanner<'_> {
    fn size(&self, component: Component) -> u32 {
        self.cluster.size(component).unwrap_or(0)
    }

    fn database_replicas(&mut self) -> u32 {
        let (cluster, database, size) = (self.cluster, &self.observed.database, self.size(Component::Database));
        let stops = cluster.paused || size == 0;
        if let Some(nodes) = self.plan.intent.nodes_during_restore() {
            return if stops { 0 } else { nodes };
        }
        let goal = if self.plan.intent.galera.members == 0 { size.max(self.observed.retained) } else { size };
        let current = database.set.as_ref().map_or(0, |set| set.replicas);
        let is_held =
            self.plan.intent.replacing().is_some_and(|pod| !scaling::may_shrink_beside(pod, current, database));
        let goal = match self.plan.intent.backup.holds_back_changes() {
            // A restored node must not stay alone for a later Restore.
            Some(_)
                if current > 0
                    && self.plan.intent.galera.members > 0
                    && self.plan.intent.backup.installing().is_none() =>
            {
                current
            }
            _ if is_held => goal.max(current),
            _ => goal,
        };
        let replicas = scaling::replicas(&mut self.plan.intent.galera, goal, stops, database);
        self.plan.progress.is_changing |= !cluster.paused && (replicas != size || extent(database) > size);
        replicas
    }

    /// Plans the write of a child, if one is due, and returns whether its name is free or ours.
    fn keep(&mut self, desired: Desired, needs: &[StepId]) -> bool {
        self.plan.progress.wanted.push((desired.kind(), desired.name().to_owned()));
        // A PodDisruptionBudget belongs to its StatefulSet, and to nothing while that is being replaced.
        let owns = |live: &Live| live.belongs_to(self.cluster.uid) || (live.is_ours() && live.kind() == BUDGET);
        match self.observed.children.keep(desired, owns) {
            Ok(step) => drop(step.map(|step| self.plan.steps.add_after(needs, step))),
            Err(problem) => {
                self.plan.problems.push(problem.into());
                return false;
            }
        }
        true
    }

    /// Scales the StatefulSet even if a refused ConfigMap or Secret blocks its update, because recovery may need that.
    fn scale_if_held(&mut self, component: Component, replicas: u32) {
        let set = self.observed.workload(component).set.as_ref();
        if let Some(set) = set.filter(|set| set.replicas != replicas && !set.live.is_terminating()) {
            self.plan.steps.add_fallback(&configuration_writes(self.plan, component), set.scale(replicas));
        }
    }

    /// Returns the problem if the user's configuration Secret or ConfigMap is gone. A GitOps prune may have deleted it,
    /// and the pods must not restart with the default options.
    fn missing_configuration(&self, component: Component, inputs: &Inputs) -> Option<Problem> {
        let set = self.observed.workload(component).set.as_ref()?;
        let missing = set.annotations.get(keys::USER_CONFIGURATION).filter(|_| inputs.configuration_source().is_none());
        // A user must delete their ConfigMap to move its text into the spec, since ours has the same name.
        let is_in_spec = self.cluster.part(component).is_some_and(|part| !part.configuration.is_empty());
        let kind = missing.filter(|kind| !(*kind == "ConfigMap" && is_in_spec))?;
        Some(Problem::ConfigurationMissing { kind: kind.clone(), name: set.live.name().to_owned() })
    }

    /// Changes only the size of a StatefulSet, and returns whether there is one.
    fn hold_template(&mut self, component: Component, replicas: u32) -> bool {
        let Some(set) = self.observed.workload(component).set.as_ref() else { return false };
        self.reserve(component);
        if set.replicas != replicas {
            self.plan.steps.add_independent(set.scale(replicas));
        }
        true
    }

    fn resize(&mut self, wanted: &StatefulSet) -> Resize {
        let Some(wanted) = &wanted.spec else { return Resize::None };
        let pods = self.plan.intent.galera.members.max(extent(&self.observed.database));
        storage::resize(self.plan, wanted, self.observed.database.set.as_ref(), &self.observed.claims, pods)
    }

    fn reserve(&mut self, component: Component) {
        let name = self.cluster.names.stateful_set(component);
        self.plan.progress.wanted.extend([(STATEFUL_SET, name.clone()), (BUDGET, name)]);
    }

    fn keep_stateful_set(&mut self, component: Component, mut wanted: StatefulSet) {
        self.reserve(component);
        let set = self.observed.workload(component).set.as_ref();
        if set.is_some_and(|set| set.live.is_terminating()) {
            return;
        }
        let Some(spec) = &mut wanted.spec else { return };
        let note = agent_image::choose(self.cluster, &self.plan.intent.galera, component, spec);
        let (workload, is_database) = (self.observed.workload(component), component == Component::Database);
        held::hold_rolling_update(spec, workload, is_database && self.plan.intent.replacing().is_some());
        if !is_database {
            held::choose_pod_management(spec, workload);
        }
        let configuration = configuration_writes(self.plan, component);
        let Some(set) = set else {
            self.keep(desire(&wanted), &configuration);
            return;
        };
        storage::label_claims(self.plan, spec, set, &self.observed.sidecar_claims);
        storage::keep_templates(self.plan, component, spec, set);
        let has_size = spec.replicas.and_then(|it| u32::try_from(it).ok()) == Some(set.replicas);
        if is_database
            && self.plan.intent.backup.holds_back_changes().is_some()
            && !desire(&wanted).was_applied_to(&set.live)
        {
            held::hold_rolling_update(wanted.spec.get_or_insert_default(), workload, true);
        }
        let desired = desire(&wanted);
        // This compares hashes, because an admission webhook may keep the live object from ever equalling ours.
        if desired.was_applied_to(&set.live) {
            // The image is recorded only once applied. Otherwise undoing a refused edit would bring a new image.
            self.plan.intent.galera.agent_images.extend(note.map(|note| (component.name().to_owned(), note)));
            if has_size && set.update_revision.is_some() {
                self.is_synced.push(component);
            }
        }
        self.keep(desired, &configuration);
        if let Some(budget) = resources::budget(self.cluster, component, set.live.uid()) {
            self.keep(desire(&budget), &[]);
        }
    }

    /// Deletes the StatefulSet but keeps its pods, so it can be recreated with another immutable field. This waits until the
    /// rest of the new spec is accepted, because a refused recreation would leave the pods unmanaged.
    fn replace_stateful_set(&mut self, component: Component) {
        let set = self.observed.workload(component).set.as_ref().filter(|_| self.is_synced.contains(&component));
        if let Some(set) = set {
            // Without the annotation, the ownerless pods would look as if a user had orphaned them.
            let annotation = self.plan.steps.find(|step| matches!(step, Step::PatchSelf(_)));
            self.plan.steps.add_after(
                &[annotation, configuration_writes(self.plan, component)].concat(),
                Step::Orphan(set.live.clone()),
            );
            self.is_synced.retain(|synced| *synced != component);
        }
    }

    /// Deletes the children that the spec no longer asks for. A PodDisruptionBudget goes with its StatefulSet.
    fn prune(&mut self) {
        for child in self.observed.children.deletable(self.cluster.uid).filter(|child| child.kind() != BUDGET) {
            if self.plan.progress.wanted.iter().any(|(kind, name)| *kind == child.kind() && name == child.name()) {
                continue;
            }
            // Pods of a template that is held would still need their ConfigMap.
            let needs = self.plan.steps.find(|step| child.kind() == CONFIG_MAP && step.applies(STATEFUL_SET));
            self.plan.steps.add_after(&needs, child.delete("the spec no longer asks for it"));
        }
    }

    /// Sets or removes the annotation that says that a resize is in progress.
    fn mark(&mut self, pxc: &Pxc, resize: Resize) {
        let value = match resize {
            Resize::None => None,
            Resize::Growing(size) | Resize::Accepted(size) => Some(size),
        };
        if value.is_some() {
            self.plan.progress.is_changing = true;
            self.plan.progress.activities.push(Activity::Resizing);
        }
        // It stays until the new StatefulSet exists.
        let is_between = value.is_none() && self.observed.database.set.is_none();
        if pxc.annotations().get(keys::RESIZING) != value.as_ref() && !is_between {
            self.plan.steps.add_independent(Step::annotate(keys::RESIZING, value));
        }
    }

    fn roll_out(&mut self, replicas: u32, proxies: u32) {
        let (Observed { database, proxy, now, .. }, cluster) = (self.observed, self.cluster);
        let is_stalled = recovery::time_left(&self.plan.intent.galera, *now).is_zero();
        let may_update = |part: &Part| !cluster.paused && part.update_strategy != UpdateStrategy::OnDelete;
        if let Some(part) = cluster.proxy.as_ref().filter(|_| self.is_synced.contains(&Component::Proxy)) {
            let step = rollout::unblock_proxies(proxy, proxies, may_update(part));
            step.into_iter().for_each(|step| add_after_template(self.plan, Component::Proxy, step));
        }
        let (may_update, strategy) = (may_update(&cluster.database), cluster.database.update_strategy);
        let are_proxies_done =
            cluster.proxy.is_none() || self.is_up_to_date(Component::Proxy) || rollout::has_stuck_proxy(proxy, *now);
        let is_replacing = self.plan.intent.replacing().is_some();
        let is_held = self.plan.intent.is_held_for_backups();
        let needs_members = is_replacing || self.plan.intent.backup.holds_back_changes().is_some();
        let repair = rollout::repair(database, replicas, *now, is_stalled, needs_members);
        if !self.is_synced.contains(&Component::Database) {
            self.plan.progress.is_changing = true;
        } else if let Some(step) = repair.filter(|_| may_update) {
            add_after_template(self.plan, Component::Database, step);
        } else if may_update && strategy == UpdateStrategy::SmartUpdate && are_proxies_done && !is_replacing && !is_held
        {
            rollout::smart_update(self.plan, database, replicas, *now);
        }
    }

    /// Whether a password change may begin. It waits for other changes, unless those wait for an absent node.
    fn may_rotate(&self) -> bool {
        let database = &self.observed.database;
        let are_others_ready = |component| {
            let pod = |ordinal| self.observed.workload(component).pod(ordinal);
            (0..self.size(component)).all(|ordinal| pod(ordinal).is_some_and(|pod| pod.is_ready() || pod.is_absent()))
        };
        let is_settled = !self.plan.progress.is_changing && self.is_up_to_date(Component::Database);
        let is_held_up = database.pods.iter().any(Pod::is_absent) && has_primary(database);
        !self.cluster.paused && (is_settled || is_held_up) && Component::ALL.into_iter().all(are_others_ready)
    }

    fn is_ready(&self, component: Component) -> bool {
        (0..self.size(component))
            .all(|ordinal| self.observed.workload(component).pod(ordinal).is_some_and(Pod::is_ready))
    }

    fn is_up_to_date(&self, component: Component) -> bool {
        let workload = self.observed.workload(component);
        self.is_synced.contains(&component)
            && self.is_ready(component)
            && workload.pods.iter().all(|it| !workload.is_outdated(it))
    }
}
