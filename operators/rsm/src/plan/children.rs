//! Keeps the Services, the ConfigMap, the budget and the StatefulSet as the spec and the record want them.

use kube::ResourceExt;
use quorate_common::child::{Desired, Kind, Live};

use super::{Planner, Problem, Record, Step, claims};
use crate::{
    crd::MemberStatus,
    group::Group,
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
    /// Whether pods would go wrong without it.
    essential: bool,
}

/// Every child but the budget, in the order of writing: the StatefulSet last, so that its pods find the rest.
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
    wanted
        .into_iter()
        .map(|wanted| wanted.desired)
        .chain(budget(group, workload.selector(), Count { pods: replicas, members, voters: members, lame: 0 }))
        .collect()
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

/// What to do before `rsm` goes.
pub(crate) fn teardown(rsm: &Rsm, observed: &Observed) -> Vec<Step> {
    if rsm.orphans_its_children() {
        return Vec::new();
    }
    let (uid, env, because) =
        (rsm.uid().unwrap_or_default(), format!("{}-rsm-env", rsm.name_any()), "its owner is deleted");
    let children =
        observed.children.iter().filter(|it| is_deletable(it, &uid) && (it.kind() != CONFIG_MAP || it.name() == env));
    let jobs = observed.jobs.iter().filter(|job| !job.terminating);
    let jobs = jobs.map(|job| Step::Delete { kind: JOB, name: job.name.clone(), uid: job.uid.clone(), because });
    // The policy may have been changed just before the deletion, or while the RSM was paused or invalid.
    let keeps_claims = !rsm.spec.as_ref().is_ok_and(|spec| spec.deletes_claims_with_itself());
    let kept = observed.claims.iter().filter(|claim| keeps_claims && claim.is_owned_by(&uid));
    let releases = kept.map(|claim| claims::release(claim, &uid));
    releases.chain(children.map(|child| delete(child, because))).chain(jobs).collect()
}

fn is_deletable(child: &Live, owner_uid: &str) -> bool {
    child.is_controlled_by(owner_uid) && child.is_ours() && !child.is_terminating()
}

fn delete(child: &Live, because: &'static str) -> Step {
    Step::Delete { kind: child.kind(), name: child.name().to_owned(), uid: child.uid().to_owned(), because }
}

impl Planner<'_> {
    pub(super) fn stateful_set_is_in_step(&self) -> bool {
        let (Some(stateful_set), Some(live)) =
            (&self.observed.stateful_set, self.observed.child(STATEFUL_SET, self.group.name))
        else {
            return false;
        };
        // Not "equal to what we want": an admission webhook may see to it that it never is.
        self.workload.stateful_set(self.group, self.size()).was_applied_to(live)
            && !live.is_terminating()
            && stateful_set.spec.as_ref().and_then(|spec| spec.replicas) == Some(self.size())
            && self.observed.stateful_set_has_caught_up()
    }

    pub(super) fn converge_children(&mut self) {
        let (group, observed) = (self.group, self.observed);
        let mut wanted = wanted(group, &self.workload, &self.plan.record, self.size(), &self.roster.members_status());
        wanted.extend(self.budget().map(|desired| Wanted { desired, essential: false }));
        self.plan.problems.extend(self.workload.refused.iter().map(|field| Problem::Immutable(field)));

        let is_wanted =
            |live: &Live| wanted.iter().any(|it| it.desired.kind() == live.kind() && it.desired.name() == live.name());
        // A KubeBlocks Cluster hangs ConfigMaps of its own on an RSM.
        let is_spared = |live: &Live| group.settings.compatibility_mode && live.kind() == CONFIG_MAP;
        let unwanted =
            observed.children.iter().filter(|it| is_deletable(it, group.uid) && !is_wanted(it) && !is_spared(it));
        // Pruning goes first, since a renamed Service may need its predecessor's node port.
        self.plan.steps.extend(unwanted.map(|child| delete(child, "the spec no longer asks for it")));

        let mut has_foundations = self.provide_password();
        for Wanted { desired, essential } in wanted {
            match observed.child(desired.kind(), desired.name()) {
                Some(live) if !live.is_controlled_by(group.uid) => {
                    self.plan.problems.push(Problem::NameTaken { kind: live.kind(), name: live.name().to_owned() });
                    has_foundations &= !essential;
                }
                // One that is terminating is made again once it is gone.
                Some(live) if live.is_terminating() || desired.is_met_by(live) => {}
                _ if desired.kind() == STATEFUL_SET && !has_foundations => {}
                live => self.plan.steps.push(Step::Apply { live: live.cloned(), desired, essential }),
            }
        }
    }
}
