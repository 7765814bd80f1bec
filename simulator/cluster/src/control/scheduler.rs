//! The scheduler: each pod goes to the suitable node that its anti-affinity minds least, and among equals to the one with
//! the fewest pods.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::api::core::v1::{
    Node, NodeSelectorRequirement, NodeSelectorTerm, PersistentVolumeClaim, Pod, PodCondition,
};
use kube::ResourceExt;

use super::{
    Alarm, Controller,
    access::{Access, is_terminating, log_refusal, name, namespace},
    claims,
    events::Warning,
    nodes, pods,
};
use crate::api::{Key, Record, Result, selects};

const NAME: &str = "default-scheduler";

/// The pods on each node, by the node's name.
type Residents<'a> = BTreeMap<&'a str, Vec<&'a Pod>>;

#[derive(Default)]
pub(super) struct Scheduler;

impl Controller for Scheduler {
    const MANAGER: &str = "kube-scheduler";

    fn is_concerned(record: &Record) -> bool {
        let is_unbound_pod = record.kind.is::<Pod>() && record.object.body()["spec"]["nodeName"].is_null();
        is_unbound_pod || record.kind.is::<Node>() || record.kind.is::<PersistentVolumeClaim>()
    }

    fn pass(&mut self, api: &Access, _: &mut Alarm) {
        let (nodes, pods) = (api.list::<Node>(""), api.list::<Pod>(""));
        let mut residents = Residents::new();
        for (node, pod) in
            pods.iter().filter(|pod| !pods::has_finished(pod)).filter_map(|pod| Some((pods::node_name(pod)?, pod)))
        {
            residents.entry(node).or_default().push(pod);
        }
        // Claims bind in a moment, and their change brings another pass.
        for pod in pods.iter().filter(|pod| wants_a_node(pod) && !awaits_binding(api, pod)) {
            log_refusal(match choose(api, pod, &nodes, &residents) {
                Ok(node) => {
                    residents.entry(node).or_default().push(pod);
                    bind(api, pod, node)
                }
                Err(why) => report_unschedulable(api, pod, format!("0/{} nodes are available: {why}.", nodes.len())),
            });
        }
    }
}

fn wants_a_node(pod: &Pod) -> bool {
    let Some(spec) = &pod.spec else { return false };
    let is_ours = spec.scheduler_name.as_deref() == Some(NAME);
    is_ours && spec.node_name.is_none() && spec.scheduling_gates.is_none() && !is_terminating(pod)
}

fn awaits_binding(api: &Access, pod: &Pod) -> bool {
    let mut claims = pods::claim_names(pod).filter_map(|claim| api.get::<PersistentVolumeClaim>(namespace(pod), claim));
    claims.any(|claim| !claims::is_bound(&claim) && !is_terminating(&*claim))
}

/// `Err` says why no node will do.
fn choose<'a>(api: &Access, pod: &Pod, nodes: &'a [Arc<Node>], residents: &Residents<'_>) -> Result<&'a str, String> {
    if api.cluster.faults().is_unschedulable(&Key::new(namespace(pod), name(pod))) {
        return Err("the test has made this pod unschedulable".to_owned());
    }
    for claim in pods::claim_names(pod) {
        match api.get::<PersistentVolumeClaim>(namespace(pod), claim) {
            None => return Err(format!("persistentvolumeclaim {claim:?} not found")),
            Some(found) if is_terminating(&*found) => {
                return Err(format!("persistentvolumeclaim {claim:?} is being deleted"));
            }
            Some(_) => {}
        }
    }
    let suitable = nodes.iter().filter(|node| objection(pod, node).is_none());
    let cost = |node: &&Arc<Node>| (aversion(pod, node, nodes, residents), residents.get(name(&***node)).map(Vec::len));
    suitable.min_by_key(cost).map(|node| name(&**node)).ok_or_else(|| {
        let mut counts = BTreeMap::<_, usize>::new();
        for objection in nodes.iter().filter_map(|node| objection(pod, node)) {
            *counts.entry(objection).or_default() += 1;
        }
        counts.iter().map(|(objection, count)| format!("{count} node(s) {objection}")).collect::<Vec<_>>().join(", ")
    })
}

/// The summed weights of the preferences that `pod` on `node` would go against: its own, and those of the placed pods.
fn aversion(pod: &Pod, node: &Node, nodes: &[Arc<Node>], residents: &Residents<'_>) -> i64 {
    let weight = |holder: &Pod, other: &Pod, elsewhere: &Node| -> i64 {
        let wishes = holder.spec.as_ref().and_then(|spec| spec.affinity.as_ref()?.pod_anti_affinity.as_ref());
        let preferred = wishes.and_then(|it| it.preferred_during_scheduling_ignored_during_execution.as_ref());
        let broken = preferred.into_iter().flatten().filter(|preference| {
            let term = &preference.pod_affinity_term;
            let domain = node.labels().get(&term.topology_key);
            domain.is_some_and(|domain| elsewhere.labels().get(&term.topology_key) == Some(domain))
                && term.label_selector.as_ref().is_some_and(|it| selects(it, other.metadata.labels.as_ref()))
        });
        broken.map(|preference| i64::from(preference.weight)).sum()
    };
    let placed =
        nodes.iter().flat_map(|it| residents.get(name(&**it)).into_iter().flatten().map(move |other| (it, *other)));
    let neighbours = placed.filter(|(_, other)| namespace(*other) == namespace(pod));
    neighbours.map(|(elsewhere, other)| weight(pod, other, elsewhere) + weight(other, pod, elsewhere)).sum()
}

fn objection(pod: &Pod, node: &Node) -> Option<&'static str> {
    let selector = pod.spec.as_ref().and_then(|spec| spec.node_selector.as_ref());
    if node.spec.as_ref().is_some_and(|spec| spec.unschedulable == Some(true)) {
        Some("were unschedulable")
    } else if !nodes::is_ready(node) {
        Some("had untolerated taint {node.kubernetes.io/unreachable: }")
    } else if selector.is_some_and(|selector| !pods::has_labels(&node.metadata, selector)) || !has_affinity(pod, node) {
        Some("didn't match Pod's node affinity/selector")
    } else {
        None
    }
}

fn has_affinity(pod: &Pod, node: &Node) -> bool {
    let affinity = pod.spec.as_ref().and_then(|spec| spec.affinity.as_ref()?.node_affinity.as_ref());
    let required = affinity.and_then(|it| it.required_during_scheduling_ignored_during_execution.as_ref());
    let fits = |term: &NodeSelectorTerm| {
        let labels = term.match_expressions.iter().flatten().map(|it| meets(it, node.labels().get(&it.key)));
        let fields = term.match_fields.iter().flatten().map(|it| meets(it, node.metadata.name.as_ref()));
        // A term that asks for nothing selects no node.
        labels.chain(fields).reduce(|all, next| all && next).unwrap_or(false)
    };
    required.is_none_or(|required| required.node_selector_terms.iter().any(fits))
}

fn meets(requirement: &NodeSelectorRequirement, value: Option<&String>) -> bool {
    let values = requirement.values.as_deref().unwrap_or_default();
    let number = |text: Option<&String>| text?.parse::<i64>().ok();
    let numbers = number(value).zip(number(values.first()));
    match requirement.operator.as_str() {
        "In" => value.is_some_and(|value| values.contains(value)),
        "NotIn" => value.is_none_or(|value| !values.contains(value)),
        "Exists" => value.is_some(),
        "DoesNotExist" => value.is_none(),
        "Gt" => numbers.is_some_and(|(value, bound)| value > bound),
        "Lt" => numbers.is_some_and(|(value, bound)| value < bound),
        _ => false,
    }
}

fn bind(api: &Access, pod: &Pod, node: &str) -> Result<()> {
    let mut pod = pod.clone();
    pod.spec.get_or_insert_default().node_name = Some(node.to_owned());
    let mut pod = Pod::clone(&*api.update(&pod)?);
    pods::set_condition(pod.status.get_or_insert_default(), pods::condition("PodScheduled", true), api.clock().time());
    api.update_status(&pod).map(drop)
}

fn report_unschedulable(api: &Access, pod: &Pod, message: String) -> Result<()> {
    let condition = PodCondition {
        reason: Some("Unschedulable".to_owned()),
        message: Some(message.clone()),
        ..pods::condition("PodScheduled", false)
    };
    let mut reported = pod.clone();
    pods::set_condition(reported.status.get_or_insert_default(), condition, api.clock().time());
    if reported.status != pod.status {
        api.update_status(&reported)?;
        Warning::new(NAME, "FailedScheduling", message).record(api, pod);
    }
    Ok(())
}
