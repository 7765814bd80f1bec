//! Applies a snapshot to a cluster in the order that an NDB upgrade needs: management nodes, data nodes, servers.

use quorate_backup_controller::crd::Holder;
use std::time::Duration;

use quorate_common::child::Desired;

use super::{Plan, Problem, Step, Wait, accounts, addition, children, generated, placement, restart, servers, storage};
use crate::{
    Settings,
    engine::NodeType,
    observe::{CONFIG_MAP, Observed, Pod, STATEFUL_SET},
    resources::{self, Cluster},
};

// A misspelt scheduler shows in no pod's status. Unless that wait became an error, the edit that corrects it would stay
// queued.
const TIMEOUT: Duration = Duration::from_secs(60);
const LONG_SECONDS: i64 = 600;
pub(super) const LONG_TIMEOUT: Duration = Duration::from_secs(LONG_SECONDS.unsigned_abs());
const STILL_STARTING: &str = "NDB is still starting its node after ten minutes, and is left to finish";

pub(super) struct Sync<'a> {
    pub cluster: &'a Cluster<'a>,
    pub settings: &'a Settings,
    pub observed: &'a Observed,
    /// Whether no generation has been finished yet.
    pub is_first_start: bool,
    /// The pod that is being replaced.
    pub replacing: Option<&'a str>,
    /// The Backup or Restore that holds the cluster.
    pub holder: Option<&'a Holder>,
}

impl Sync<'_> {
    /// Plans the sync up to the first thing that it must wait for. Without `has_references` no pod is created or
    /// replaced, because it could not start.
    pub(super) fn run(&self, plan: &mut Plan, has_references: bool) -> Result<(), Wait> {
        let Self { cluster, observed, .. } = *self;
        storage::protect_claims(plan, self);
        let mut companions = generated::keep(plan, cluster, observed);
        for desired in children::companions(cluster, self.settings) {
            let live = observed.children.get(desired.kind(), desired.name());
            // Steps run in order, so later ones need to wait only if the ConfigMap is terminating.
            let must_wait = desired.kind() == CONFIG_MAP && live.is_some_and(|live| live.is_terminating());
            let kept = children::keep(plan, desired, observed);
            companions = companions.and(if must_wait { kept } else { Ok(()) });
        }
        let sets = NodeType::ALL.map(|it| self.put_back(plan, it, has_references));
        companions?;
        if !has_references {
            return Err(Wait::References);
        }
        restart::replace_stopped(plan, self);

        if let Err(wait) = self.update_pods(plan, sets) {
            if !matches!(wait, Wait::Writing(..)) {
                servers::add_early(plan, self);
            }
            accounts::change_early(plan, self);
            self.report_long_wait(plan, &wait);
            return Err(wait);
        }
        // Accounts come first, because spreading the tables may take hours and needs the operator's account.
        accounts::change(plan, self)?;
        addition::add(plan, self)?;
        accounts::confirm(plan, self);
        generated::drop_unused(plan, cluster, observed);
        // A new cluster is not finished until it is known to survive the loss of a machine.
        let is_unsure = observed.exposed_management_pod().is_some() && observed.survey.arbitrator.is_none();
        if self.is_first_start && is_unsure { Err(Wait::Arbitrator) } else { Ok(()) }
    }

    /// Reports a wait for a pod or for agreement after ten minutes. A pod that hangs shows no failure itself.
    fn report_long_wait(&self, plan: &mut Plan, wait: &Wait) {
        let has_lasted = self.observed.unchanged_for >= LONG_TIMEOUT;
        let (name, why) = match wait {
            Wait::Agreement if has_lasted => return plan.problems.push(Problem::NoAgreement),
            Wait::Ready(name) if self.observed.start_phase(name).is_some() => (name, STILL_STARTING),
            Wait::Ready(name) => (name, "it has not been ready for ten minutes; look at its machine, events and logs"),
            Wait::Gone(name) => (name, "it has not gone in ten minutes; look at its machine and its events"),
            _ => return,
        };
        // The pod's timestamp counts too, because `unchanged_for` resets when the operator restarts or a pod changes.
        let down = self.observed.pods().find(|pod| pod.name == *name && !pod.is_ready() && !pod.is_terminating());
        let is_long_down =
            down.is_some_and(|pod| self.observed.now.duration_since(pod.since).as_secs() >= LONG_SECONDS);
        let is_reported = plan.problems.iter().any(|problem| match problem {
            Problem::Pod { name: pod, .. } | Problem::Member { name: pod, .. } | Problem::NoInventory(pod) => {
                pod == name
            }
            Problem::LocalObjects { pod, .. } => pod == name,
            _ => false,
        });
        if (has_lasted || is_long_down) && !is_reported {
            let phase = self.observed.start_phase(name).map(|phase| format!(" (phase {phase})")).unwrap_or_default();
            plan.problems.push(Problem::Pod { name: name.clone(), why: format!("{why}{phase}") });
        }
    }

    fn update_pods(&self, plan: &mut Plan, sets: [Result<Desired, Wait>; 3]) -> Result<(), Wait> {
        let [management, data, servers] = sets;
        // While a member is being replaced the scale-in waits, and with it only the servers' StatefulSet. An edit of
        // another one may be what the new member needs to start.
        let replicas = self.cluster.snapshot.replicas(NodeType::Server).into();
        let is_shrinking = self.observed.servers.set.as_ref().is_some_and(|set| set.replicas > replicas);
        let scale_in = if is_shrinking { self.await_turn() } else { Ok(()) };
        if scale_in.is_ok() {
            self.remove_servers(plan)?;
        }
        self.drop_ordering(plan)?;
        children::keep(plan, management?, self.observed)?;
        self.await_complete(plan, NodeType::Management)?;

        children::keep(plan, data?, self.observed)?;
        self.await_ready(plan, NodeType::Data)?;
        restart::next_wave(plan, self)?;
        placement::mend(plan, self)?;

        scale_in?;
        children::keep(plan, servers?, self.observed)?;
        self.await_complete(plan, NodeType::Server)
    }

    /// Reverts an edit or deletion of a StatefulSet at once, and returns the desired one for the ordered rollout.
    fn put_back(&self, plan: &mut Plan, node_type: NodeType, has_references: bool) -> Result<Desired, Wait> {
        let desired = resources::stateful_set(self.cluster, node_type);
        let is_due = match &self.observed.workload(node_type).set {
            Some(set) => desired.was_applied_to(&set.live),
            // A missing server StatefulSet waits for the rollout, so that no server starts while a data node is down.
            None => has_references && !self.is_first_start && node_type != NodeType::Server,
        };
        if is_due {
            children::keep(plan, desired.clone(), self.observed)?;
        }
        Ok(desired)
    }

    /// Orphans an `OrderedReady` management StatefulSet so that it is recreated. `podManagementPolicy` is immutable.
    fn drop_ordering(&self, plan: &mut Plan) -> Result<(), Wait> {
        let Some(set) = self.observed.management.set.as_ref().filter(|set| set.is_ordered) else { return Ok(()) };
        plan.steps.extend((!set.live.is_terminating()).then(|| Step::Orphan(set.live.clone())));
        Err(Wait::Writing(STATEFUL_SET, set.live.name().to_owned()))
    }

    /// Removes surplus servers. This comes before the management nodes restart, since those may drop the servers' ids.
    fn remove_servers(&self, plan: &mut Plan) -> Result<(), Wait> {
        let (servers, replicas) = (&self.observed.servers, self.cluster.snapshot.replicas(NodeType::Server));
        let Some(set) = servers.set.as_ref().filter(|set| !set.live.is_terminating()) else { return Ok(()) };
        if set.replicas > replicas.into() {
            let surplus = servers.pods.iter().filter(|pod| pod.ordinal >= replicas);
            let held: Vec<_> = surplus.filter(|pod| !servers::may_go(plan, pod, self.observed)).collect();
            if let Some(pod) = held.last() {
                return Err(Wait::Gone(pod.name.clone()));
            }
            plan.steps.add(set.scale(replicas.into()));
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
            workload.pod(*ordinal).is_some_and(|pod| pod.is_ready() && self.observed.serves(pod))
                && (node_type != NodeType::Data
                    || self.observed.is_data_node_started(snapshot.spec.redundancy(), *ordinal))
        };
        let Some(ordinal) = (0..snapshot.replicas(node_type)).find(|ordinal| !is_up(ordinal)) else { return Ok(()) };
        let name = names.pod(node_type, ordinal);
        let is_ignored = |pod: &Pod| pod.machine.is_none() && !pod.is_unschedulable() && !pod.is_terminating();
        if self.observed.unchanged_for >= TIMEOUT && workload.pod(ordinal).is_some_and(is_ignored) {
            let why = "no scheduler has placed it; check schedulerName".to_owned();
            plan.problems.push(Problem::Pod { name: name.clone(), why });
        }
        Err(Wait::Ready(name))
    }

    /// Waits until the management or server pods are ready and no surplus one is left, then replaces an outdated one.
    fn await_complete(&self, plan: &mut Plan, node_type: NodeType) -> Result<(), Wait> {
        self.await_ready(plan, node_type)?;
        let (workload, replicas) = (self.observed.workload(node_type), self.cluster.snapshot.replicas(node_type));
        match workload.pods.iter().rfind(|pod| pod.ordinal >= replicas) {
            Some(pod) => Err(Wait::Gone(pod.name.clone())),
            None => restart::next_pod(plan, self, node_type),
        }
    }

    /// Fails while no member may be taken down: while one is being replaced, or a Backup or a Restore needs them all.
    pub(super) fn await_turn(&self) -> Result<(), Wait> {
        self.replacing.map_or(self.await_holder(), |pod| Err(Wait::Replacement(pod.to_owned())))
    }

    pub(super) fn await_holder(&self) -> Result<(), Wait> {
        self.holder.map_or(Ok(()), |holder| Err(Wait::Held(holder.to_string())))
    }

    pub(super) fn redundancy(&self) -> u8 {
        self.cluster.snapshot.spec.redundancy()
    }
}
