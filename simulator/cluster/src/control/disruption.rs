//! The disruption controller: keeps the status of each PodDisruptionBudget, which evictions read and spend.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use k8s_openapi::{
    api::{
        apps::v1::{Deployment, ReplicaSet, StatefulSet},
        core::v1::Pod,
        policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec, PodDisruptionBudgetStatus},
    },
    apimachinery::pkg::apis::meta::v1::Condition,
};

use super::{
    Alarm, Controller,
    access::{Access, controller_of, is_terminating, log_refusal, name, namespace},
    pods,
};
use crate::{
    api::{Portion, Record, Result, selects},
    clock::plus,
};

/// For how long a pod whose eviction was granted counts as gone, should it not be deleted after all.
const EVICTION_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Default)]
pub(super) struct Budgets;

impl Controller for Budgets {
    fn is_concerned(record: &Record) -> bool {
        let kind = &record.kind;
        let is_workload = || kind.is::<StatefulSet>() || kind.is::<ReplicaSet>() || kind.is::<Deployment>();
        kind.is::<PodDisruptionBudget>() || kind.is::<Pod>() || is_workload()
    }

    fn pass(&mut self, api: &Access, alarm: &mut Alarm) {
        for budget in api.list::<PodDisruptionBudget>("") {
            log_refusal(reconcile(api, &budget, alarm));
        }
    }
}

fn reconcile(api: &Access, budget: &PodDisruptionBudget, alarm: &mut Alarm) -> Result<()> {
    let (spec, mut status) = (budget.spec.clone().unwrap_or_default(), budget.status.clone().unwrap_or_default());
    let mut pods = api.list::<Pod>(namespace(budget));
    pods.retain(|pod| spec.selector.as_ref().is_some_and(|selector| selects(selector, pod.metadata.labels.as_ref())));
    match demand(api, &spec, &pods) {
        Ok((expected, desired)) => {
            pods.retain(|pod| !is_terminating(&**pod));
            let mut disrupted = status.disrupted_pods.take().unwrap_or_default();
            disrupted.retain(|evicted, since| {
                pods.iter().any(|pod| name(&**pod) == evicted) && !alarm.has_come(plus(since.0, EVICTION_TIMEOUT), api)
            });
            let healthy = pods.iter().filter(|pod| pods::is_ready(pod) && !disrupted.contains_key(name(&***pod)));
            status.current_healthy = narrow(healthy.count());
            status.desired_healthy = narrow(desired);
            status.expected_pods = narrow(expected);
            let spare = (status.current_healthy - status.desired_healthy).max(0);
            status.disruptions_allowed = if expected > 0 { spare } else { 0 };
            status.disrupted_pods = (!disrupted.is_empty()).then_some(disrupted);
            status.observed_generation = budget.metadata.generation;
            let reason = if status.disruptions_allowed > 0 { "SufficientPods" } else { "InsufficientPods" };
            conclude(api, &mut status, reason, String::new());
        }
        Err(why) => {
            status.disruptions_allowed = 0;
            conclude(api, &mut status, "SyncFailed", why);
        }
    }
    if budget.status.as_ref() != Some(&status) {
        api.update_status(&PodDisruptionBudget { status: Some(status), ..budget.clone() })?;
    }
    Ok(())
}

/// How many pods there should be, and how many of those must be healthy.
fn demand(api: &Access, spec: &PodDisruptionBudgetSpec, pods: &[Arc<Pod>]) -> Result<(i64, i64), String> {
    match [&spec.max_unavailable, &spec.min_available].map(|bound| bound.as_ref().and_then(Portion::parse)) {
        [Some(most), _] => wanted(api, pods).map(|all| (all, (all - most.rounded_up(all)).max(0))),
        [None, Some(Portion::Count(least))] => Ok((narrow(pods.len()).into(), least)),
        [None, Some(least)] => wanted(api, pods).map(|all| (all, least.rounded_up(all))),
        [None, None] => Ok((0, 0)),
    }
}

/// The sum of the sizes that the pods' controllers are meant to have. A pod without one adds nothing.
fn wanted(api: &Access, pods: &[Arc<Pod>]) -> Result<i64, String> {
    let mut sizes = BTreeMap::new();
    for pod in pods.iter().map(Arc::as_ref) {
        let Some(controller) = controller_of(pod) else { continue };
        let size = api.cluster.server().read(|store| store.budgeted_size(namespace(pod), controller));
        let (workload, size) = size.ok_or_else(|| format!("found no controllers for pod {:?}", name(pod)))?;
        sizes.insert(workload, size);
    }
    Ok(sizes.values().sum())
}

fn narrow(count: impl TryInto<i32>) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}

fn conclude(api: &Access, status: &mut PodDisruptionBudgetStatus, reason: &str, message: String) {
    let holds = if status.disruptions_allowed > 0 { "True" } else { "False" };
    let conditions = status.conditions.get_or_insert_default();
    let old = conditions.iter().position(|it| it.type_ == "DisruptionAllowed").map(|at| conditions.remove(at));
    let since = old.filter(|old| old.status == holds).map(|old| old.last_transition_time);
    conditions.push(Condition {
        type_: "DisruptionAllowed".to_owned(),
        status: holds.to_owned(),
        reason: reason.to_owned(),
        message,
        observed_generation: status.observed_generation,
        last_transition_time: since.unwrap_or_else(|| api.clock().time()),
    });
}
