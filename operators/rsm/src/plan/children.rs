//! Plans the writes of the Services, the ConfigMap, the PodDisruptionBudget and the StatefulSet.

use kube::ResourceExt;
use quorate_common::child::{Desired, Kind, Live};

use super::{Plan, Planner, Problem, Record, Step, claims};
use crate::{
    crd::MemberStatus,
    group::Group,
    keys,
    observe::{Observed, Rsm},
    resources::{
        BUDGET, CONFIG_MAP, JOB, SERVICE, STATEFUL_SET,
        budget::{Count, budget},
        env, services,
        stateful_set::Workload,
    },
};

struct Wanted {
    desired: Desired,
    /// Whether the pods need it in order to work.
    essential: bool,
}

/// Returns every child but the PodDisruptionBudget. The StatefulSet is last, so that its pods find the rest.
fn wanted(group: &Group, workload: &Workload, record: &Record, size: i32, members: &[MemberStatus]) -> Vec<Wanted> {
    let pods = workload.pod_selector();
    let essential = |desired| Wanted { desired, essential: true };
    let optional = |desired| Wanted { desired, essential: false };
    let mut wanted = vec![essential(services::headless(group, &pods))];
    wanted.extend(services::main(group, &pods).into_iter().chain(services::alternatives(group)).map(optional));
    wanted.push(essential(env::config_map(group, record, size, members)));
    wanted.push(essential(workload.stateful_set(group, size)));
    wanted
}

/// The children of a new RSM.
pub(crate) fn first_children(group: &Group) -> Vec<Desired> {
    let (replicas, workload) = (group.spec.replicas, Workload::new(group, None, false));
    let members = replicas.try_into().unwrap_or(0);
    let wanted = wanted(group, &workload, &Record::founding(replicas), replicas, &[]);
    let count = Count { pods: replicas, members, voters: members, ready_without_role: 0 };
    wanted.into_iter().map(|wanted| wanted.desired).chain(budget(group, workload.selector(), count)).collect()
}

/// The names that `rsm` may have given to children, even if its spec is invalid.
pub(crate) fn names(rsm: &Rsm) -> Vec<(Kind, String)> {
    let name = rsm.name_any();
    let alternatives =
        rsm.spec.iter().flat_map(|spec| &spec.alternative_services).filter_map(|it| it.metadata.name.clone());
    let services = [format!("{name}-headless"), name.clone()].into_iter().chain(alternatives);
    let services = services.filter(|name| quorate_common::names::is_service_name(name)).map(|name| (SERVICE, name));
    services.chain([(CONFIG_MAP, format!("{name}-rsm-env")), (BUDGET, name.clone()), (STATEFUL_SET, name)]).collect()
}

/// Deletes the children of an RSM that is being deleted, and then removes the finalizer. This needs no valid spec.
pub(crate) fn teardown(rsm: &Rsm, observed: &Observed) -> Plan {
    let mut plan = Plan::new(rsm.status.as_ref().map(Record::of).unwrap_or_default());
    if !rsm.has_finalizer(keys::FINALIZER) {
        return plan;
    }
    if !rsm.orphans_its_children() {
        // The policy may have been changed just before the deletion.
        claims::release_kept(&mut plan, rsm, observed);
        let (uid, env, because) =
            (rsm.uid().unwrap_or_default(), format!("{}-rsm-env", rsm.name_any()), "its owner is deleted");
        let children = observed.children.deletable(&uid).filter(|it| it.kind() != CONFIG_MAP || it.name() == env);
        plan.steps.extend(children.map(|child| child.delete(because)));
        let jobs = observed.jobs.iter().filter(|job| !job.terminating);
        plan.steps.extend(jobs.map(|job| Step::delete(JOB, &job.name, &job.uid, because)));
    }
    plan.steps.add(Step::RemoveFinalizer(keys::FINALIZER.to_owned()));
    plan
}

impl Planner<'_> {
    pub(super) fn is_stateful_set_synced(&self) -> bool {
        let (Some(stateful_set), Some(live)) =
            (&self.observed.stateful_set, self.observed.children.get(STATEFUL_SET, self.group.name))
        else {
            return false;
        };
        // This compares hashes, because an admission webhook may keep the live object from ever equalling ours.
        self.workload.stateful_set(self.group, self.size()).was_applied_to(live)
            && !live.is_terminating()
            && stateful_set.spec.as_ref().and_then(|spec| spec.replicas) == Some(self.size())
            && self.observed.stateful_set_has_caught_up()
    }

    pub(super) fn converge_children(&mut self) {
        let (group, observed) = (self.group, self.observed);
        let mut wanted = wanted(group, &self.workload, &self.plan.intent, self.size(), &self.roster.members_status());
        wanted.extend(self.budget().map(|desired| Wanted { desired, essential: false }));
        self.plan.problems.extend(self.workload.refused.iter().map(|field| Problem::Immutable(field)));

        let is_wanted =
            |live: &Live| wanted.iter().any(|it| it.desired.kind() == live.kind() && it.desired.name() == live.name());
        // A KubeBlocks Cluster makes the RSM the owner of some of its own ConfigMaps.
        let is_spared = |live: &Live| group.settings.compatibility_mode && live.kind() == CONFIG_MAP;
        // Pruning goes first, since a renamed Service may need its predecessor's node port.
        for child in observed.children.deletable(group.uid).filter(|it| !is_wanted(it) && !is_spared(it)) {
            self.plan.steps.add_independent(child.delete("the spec no longer asks for it"));
        }

        let mut has_foundations = self.provide_password();
        for Wanted { desired, essential } in wanted {
            match observed.children.keep(desired, |live| live.is_controlled_by(group.uid)) {
                Err(problem) => {
                    self.plan.problems.push(problem.into());
                    has_foundations &= !essential;
                }
                Ok(Some(step)) if has_foundations || !step.applies(STATEFUL_SET) => {
                    let id = self.plan.steps.add_after(&self.essential, step);
                    self.essential.extend(essential.then_some(id));
                }
                Ok(_) => {}
            }
        }
    }
}
