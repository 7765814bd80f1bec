//! What the operator adds to a pod template so that the group survives the loss or the drain of a machine, and so that
//! the status can say why a member has crashed.

use std::time::Duration;

use k8s_openapi::{
    api::core::v1::{HTTPGetAction, LifecycleHandler, PodAffinityTerm, PodSpec, WeightedPodAffinityTerm},
    apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString},
};

use super::probe;
use crate::{Hold, crd::JobType, group::Group};

/// The topology keys to spread over, with their weights.
const DOMAINS: [(&str, i32); 2] = [("kubernetes.io/hostname", 100), ("topology.kubernetes.io/zone", 50)];
const DEFAULT_GRACE_SECONDS: i64 = 30;

/// Which additions a template has. None of them is worth a restart, so a live template keeps those that it has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Additions {
    Nothing,
    Spread,
    SpreadAndHold,
}

impl Additions {
    pub(super) const ALL: [Self; 3] = [Self::SpreadAndHold, Self::Spread, Self::Nothing];

    pub(super) fn wanted_by(group: &Group) -> Self {
        match group.action(JobType::Switchover) {
            Some(_) => Self::SpreadAndHold,
            None if group.spec.role_probe.is_some() => Self::Spread,
            None => Self::Nothing,
        }
    }

    pub(super) fn add_to(self, pod: &mut PodSpec, group: &Group, members: &LabelSelector) {
        if self != Self::Nothing {
            spread(pod, members);
            for container in &mut pod.containers {
                container.termination_message_policy.get_or_insert_with(|| "FallbackToLogsOnError".to_owned());
            }
        }
        if self == Self::SpreadAndHold {
            hold(pod, group);
        }
    }
}

/// Asks the scheduler to keep the members apart, in each kind of domain that the template has no rule about.
///
/// This is only a preference, so that one machine can run a group and a pod can always return to its volume. A spread
/// constraint would not do, because the scheduler ignores all of them on a machine that has no zone.
fn spread(pod: &mut PodSpec, members: &LabelSelector) {
    for (key, weight) in DOMAINS {
        if !has_rule_about(pod, key) {
            let term = PodAffinityTerm {
                label_selector: Some(members.clone()),
                topology_key: key.to_owned(),
                ..Default::default()
            };
            let apart = pod.affinity.get_or_insert_default().pod_anti_affinity.get_or_insert_default();
            let preferred = apart.preferred_during_scheduling_ignored_during_execution.get_or_insert_default();
            preferred.push(WeightedPodAffinityTerm { pod_affinity_term: term, weight });
        }
    }
}

fn has_rule_about(pod: &PodSpec, key: &str) -> bool {
    let mentions = |required: &Option<Vec<PodAffinityTerm>>, preferred: &Option<Vec<WeightedPodAffinityTerm>>| {
        let preferred = preferred.iter().flatten().map(|it| &it.pod_affinity_term);
        required.iter().flatten().chain(preferred).any(|term| term.topology_key == key)
    };
    let together = pod.affinity.iter().flat_map(|it| &it.pod_affinity).any(|it| {
        mentions(
            &it.required_during_scheduling_ignored_during_execution,
            &it.preferred_during_scheduling_ignored_during_execution,
        )
    });
    let apart = pod.affinity.iter().flat_map(|it| &it.pod_anti_affinity).any(|it| {
        mentions(
            &it.required_during_scheduling_ignored_during_execution,
            &it.preferred_during_scheduling_ignored_during_execution,
        )
    });
    together || apart || pod.topology_spread_constraints.iter().flatten().any(|it| it.topology_key == key)
}

/// Gives each container that has no `preStop` hook the one that waits for a handover.
fn hold(pod: &mut PodSpec, group: &Group) {
    let (Some(port), Some(leader)) = (probe::agent_port(pod), group.spec.roles.iter().find(|role| role.is_leader))
    else {
        return;
    };
    let grace = pod.termination_grace_period_seconds.unwrap_or(DEFAULT_GRACE_SECONDS);
    let path = Hold::new(&leader.name, Duration::from_secs(grace.try_into().unwrap_or(0))).path();
    let request = HTTPGetAction { path: Some(path), port: IntOrString::Int(port.into()), ..Default::default() };
    for container in &mut pod.containers {
        let hook = || LifecycleHandler { http_get: Some(request.clone()), ..Default::default() };
        container.lifecycle.get_or_insert_default().pre_stop.get_or_insert_with(hook);
    }
}

/// Whether this pod keeps running for a while if it is deleted while it leads.
pub(crate) fn is_held(pod: &PodSpec) -> bool {
    let hooks = pod.containers.iter().filter_map(|it| it.lifecycle.as_ref()?.pre_stop.as_ref()?.http_get.as_ref());
    hooks.filter_map(|request| request.path.as_deref()).any(|path| Hold::from_path(path).is_some())
}
