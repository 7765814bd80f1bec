//! Brings a cluster level with a snapshot: management nodes, then data nodes, then servers, as an upgrade of NDB needs.

use std::time::Duration;

use quorate_common::child::Desired;

use super::{Plan, Problem, Step, Wait, accounts, addition, children, restart};
use crate::{
    engine::NodeType,
    observe::{CONFIG_MAP, Observed, Program, STATEFUL_SET},
    resources::{self, Cluster},
};

// A quota, a misspelt scheduler or a volume that cannot be mounted shows in no pod's status. Unless such a wait became
// an error, the edit that corrects it would stay queued.
const PATIENCE: Duration = Duration::from_secs(60);
const LONG_PATIENCE: Duration = Duration::from_secs(600);

pub(super) struct Sync<'a> {
    pub cluster: &'a Cluster<'a>,
    pub observed: &'a Observed,
    /// Whether no generation has been finished yet.
    pub is_first_start: bool,
}

impl Sync<'_> {
    /// A step that must wait ends the sync. Without its references, no pod is made or replaced: it could not start.
    pub(super) fn run(&self, plan: &mut Plan, has_references: bool) -> Result<(), Wait> {
        let Self { cluster, observed, .. } = *self;
        let mut companions = children::generate_secrets(plan, cluster, observed);
        for desired in children::companions(cluster) {
            let is_going = observed.child(desired.kind(), desired.name()).is_some_and(|live| live.is_terminating());
            let is_config = desired.kind() == CONFIG_MAP;
            // A write comes before the steps that follow, so only a ConfigMap that cannot be written holds them up.
            let kept = children::keep(plan, desired, observed);
            companions = companions.and(if is_going && is_config { kept } else { Ok(()) });
        }
        let sets = NodeType::ALL.map(|it| self.put_back(plan, it, has_references));
        companions?;
        if !has_references {
            return Err(Wait::References);
        }
        restart::replace_stopped(plan, self);

        if let Err(wait) = self.update_pods(plan, sets) {
            accounts::change_early(plan, self);
            if wait == Wait::Agreement && observed.unchanged_for >= LONG_PATIENCE {
                plan.problems.push(Problem::NoAgreement);
            }
            return Err(wait);
        }
        // Before the tables, which may take hours, and need the operator's own account.
        accounts::change(plan, self)?;
        addition::add(plan, self)?;
        accounts::confirm(plan, self);
        children::drop_unused_secret(plan, cluster, observed);
        Ok(())
    }

    fn update_pods(
        &self,
        plan: &mut Plan,
        [management, data, servers]: [Result<Desired, Wait>; 3],
    ) -> Result<(), Wait> {
        self.remove_servers(plan)?;
        children::keep(plan, management?, self.observed)?;
        self.await_complete(plan, NodeType::Management)?;

        children::keep(plan, data?, self.observed)?;
        self.await_ready(plan, NodeType::Data)?;
        restart::next_wave(plan, self)?;

        children::keep(plan, servers?, self.observed)?;
        self.await_complete(plan, NodeType::Server)
    }

    /// Undoes an edit or a deletion of a StatefulSet out of turn. Otherwise gives the StatefulSet, for its turn.
    fn put_back(&self, plan: &mut Plan, node_type: NodeType, has_references: bool) -> Result<Desired, Wait> {
        let desired = resources::stateful_set(self.cluster, node_type);
        let is_due = match &self.observed.workload(node_type).set {
            Some(set) => desired.was_applied_to(&set.live),
            // No server is made while a data node is down.
            None => has_references && !self.is_first_start && node_type != NodeType::Server,
        };
        if is_due {
            children::keep(plan, desired.clone(), self.observed)?;
        }
        Ok(desired)
    }

    /// They go before the management nodes restart, which may forget their ids.
    fn remove_servers(&self, plan: &mut Plan) -> Result<(), Wait> {
        let (servers, replicas) = (&self.observed.servers, self.cluster.snapshot.replicas(NodeType::Server));
        let Some(set) = servers.set.as_ref().filter(|set| !set.live.is_terminating()) else { return Ok(()) };
        if set.replicas > replicas {
            plan.steps.push(Step::Scale { set: set.live.clone(), replicas });
            return Err(Wait::Writing(STATEFUL_SET, set.live.name().to_owned()));
        }
        servers.pods.iter().rfind(|pod| pod.ordinal >= replicas).map_or(Ok(()), |pod| Err(Wait::Gone(pod.name.clone())))
    }

    fn await_ready(&self, plan: &mut Plan, node_type: NodeType) -> Result<(), Wait> {
        let (Cluster { names, snapshot, .. }, workload) = (self.cluster, self.observed.workload(node_type));
        if workload.set.as_ref().is_none_or(|set| set.update_revision.is_none()) {
            return Err(Wait::Writing(STATEFUL_SET, names.stateful_set(node_type)));
        }
        let is_up = |ordinal: &u8| {
            workload.pod(*ordinal).is_some_and(|pod| pod.is_ready)
                && (node_type != NodeType::Data
                    || self.observed.is_data_node_started(snapshot.spec.redundancy(), *ordinal))
        };
        let Some(ordinal) = (0..snapshot.replicas(node_type)).find(|ordinal| !is_up(ordinal)) else { return Ok(()) };
        let name = names.pod(node_type, ordinal);
        let (waited, stalled) =
            (self.observed.unchanged_for, |why: &str| Problem::Pod { name: name.clone(), why: why.to_owned() });
        plan.problems.extend(match workload.pod(ordinal) {
            None => (waited >= PATIENCE).then(|| Problem::NoPod(name.clone())),
            Some(pod) if pod.failure.is_some() || pod.is_terminating || pod.program != Program::NeverRan => None,
            Some(pod) if !pod.is_scheduled => {
                (waited >= PATIENCE).then(|| stalled("no scheduler has placed it; check schedulerName"))
            }
            Some(_) => (waited >= LONG_PATIENCE)
                .then(|| stalled("its node has not started in ten minutes; look at its events and logs")),
        });
        Err(Wait::Ready(name))
    }

    /// Kubernetes replaces the pods of these types.
    fn await_complete(&self, plan: &mut Plan, node_type: NodeType) -> Result<(), Wait> {
        self.await_ready(plan, node_type)?;
        let (workload, replicas) = (self.observed.workload(node_type), self.cluster.snapshot.replicas(node_type));
        match workload.pods.iter().rfind(|pod| pod.ordinal >= replicas || workload.is_outdated(pod)) {
            Some(pod) if pod.ordinal >= replicas => Err(Wait::Gone(pod.name.clone())),
            Some(pod) => Err(Wait::Replaced(pod.name.clone())),
            None => Ok(()),
        }
    }

    pub(super) fn redundancy(&self) -> u8 {
        self.cluster.snapshot.spec.redundancy()
    }
}
