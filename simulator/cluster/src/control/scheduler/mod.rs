//! The scheduler. It rules out the nodes that a pod cannot use, scores the rest by the pod's preferences, and among
//! equals takes the one with the fewest pods.

mod filter;
mod node_affinity;
mod pod_affinity;
mod score;
mod spread;

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use k8s_openapi::api::core::v1::{Node, PersistentVolume, PersistentVolumeClaim, Pod, PodCondition, PodSpec};

use super::{
    Alarm, Controller,
    access::{Access, is_terminating, log_refusal, name, namespace},
    claims,
    events::Warning,
    pods, volumes,
};
use crate::{
    Verb,
    api::{Key, Record, Result, Topology},
};

const NAME: &str = "default-scheduler";

#[derive(Default)]
pub(super) struct Scheduler;

/// A pod that takes up a place on a node.
#[derive(Clone, Copy)]
struct Resident<'a> {
    pod: &'a Pod,
    node: &'a Node,
}

/// One pod that needs a node, and the cluster as it is.
struct Attempt<'a> {
    api: &'a Access,
    pod: &'a Pod,
    spec: &'a PodSpec,
    claims: &'a [Arc<PersistentVolumeClaim>],
    nodes: &'a [Arc<Node>],
    residents: &'a [Resident<'a>],
}

impl Controller for Scheduler {
    const MANAGER: &str = "kube-scheduler";

    fn is_concerned(record: &Record) -> bool {
        let kind = &record.kind;
        if !kind.is::<Pod>() {
            return kind.is::<Node>() || kind.is::<PersistentVolumeClaim>() || kind.is::<PersistentVolume>();
        }
        // A placed pod matters when it comes, goes or is relabelled, because the rules of others may select it.
        let body = record.object.body();
        body["spec"]["nodeName"].is_null()
            || record.verb != Verb::Updated
            || matches!(body["status"]["phase"].as_str(), Some("Succeeded" | "Failed"))
            || pods::changes(record, &["/metadata/labels", "/metadata/deletionTimestamp"])
    }

    fn pass(&mut self, api: &Access, _: &mut Alarm) {
        let (nodes, pods) = (api.list::<Node>(""), api.list::<Pod>(""));
        let mut residents = Vec::new();
        for pod in pods.iter().filter(|pod| !pods::has_finished(pod)) {
            if let Some(node) = nodes.iter().find(|node| pods::node_name(pod) == Some(name(&***node))) {
                residents.push(Resident { pod, node });
            }
        }
        for pod in &pods {
            let Some(spec) = pod.spec.as_ref().filter(|spec| wants_a_node(spec) && !is_terminating(&**pod)) else {
                continue;
            };
            let claims = claims_of(api, pod);
            // Such claims bind in a moment, and their change brings another pass.
            if claims.iter().flatten().any(|claim| !claims::is_bound(claim) && Topology::awaited_by(claim).is_none()) {
                continue;
            }
            let placement = claims.and_then(|claims| {
                let index =
                    Attempt { api, pod, spec, claims: &claims, nodes: &nodes, residents: &residents }.choose()?;
                Ok((&nodes[index], claims))
            });
            log_refusal(match placement {
                Ok((node, claims)) => bind(api, pod, &claims, node).map(|()| residents.push(Resident { pod, node })),
                Err(why) => report_unschedulable(api, pod, format!("0/{} nodes are available: {why}.", nodes.len())),
            });
        }
    }
}

fn wants_a_node(spec: &PodSpec) -> bool {
    spec.scheduler_name.as_deref() == Some(NAME) && spec.node_name.is_none() && spec.scheduling_gates.is_none()
}

/// `Err` says which claim keeps the pod off every node.
fn claims_of(api: &Access, pod: &Pod) -> Result<Vec<Arc<PersistentVolumeClaim>>, String> {
    let find = |claim: &str| match api.get::<PersistentVolumeClaim>(namespace(pod), claim) {
        None => Err(format!("persistentvolumeclaim {claim:?} not found")),
        Some(found) if is_terminating(&*found) => Err(format!("persistentvolumeclaim {claim:?} is being deleted")),
        Some(found) => Ok(found),
    };
    pods::claim_names(pod).map(find).collect()
}

impl Attempt<'_> {
    /// The index of the best node. `Err` says why no node will do.
    fn choose(&self) -> Result<usize, String> {
        if self.api.cluster.faults().is_unschedulable(&Key::new(namespace(self.pod), name(self.pod))) {
            return Err("the test has made this pod unschedulable".to_owned());
        }
        let (mut suitable, mut objections) = (Vec::new(), BTreeMap::<String, usize>::new());
        for (index, node) in self.nodes.iter().enumerate() {
            match filter::objection(self, node) {
                Some(objection) => *objections.entry(objection).or_default() += 1,
                None => suitable.push(index),
            }
        }
        let candidates: Vec<&Node> = suitable.iter().map(|index| &*self.nodes[*index]).collect();
        let load = |index: usize| self.residents.iter().filter(|it| name(it.node) == name(&*self.nodes[index])).count();
        let scored = suitable.into_iter().zip(score::scores(self, &candidates));
        scored.min_by_key(|(index, score)| (Reverse(*score), load(*index))).map(|(index, _)| index).ok_or_else(|| {
            let mut counted: Vec<_> = objections.iter().map(|(why, count)| format!("{count} node(s) {why}")).collect();
            counted.sort();
            counted.join(", ")
        })
    }
}

fn bind(api: &Access, pod: &Pod, claims: &[Arc<PersistentVolumeClaim>], node: &Node) -> Result<()> {
    claims.iter().try_for_each(|claim| volumes::provision(api, claim, node))?;
    let mut pod = pod.clone();
    pod.spec.get_or_insert_default().node_name = Some(name(node).to_owned());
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
