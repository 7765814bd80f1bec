//! The node controller. It notices that a node has fallen silent or returned, and keeps the taints that say so.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::api::core::v1::{Node, Pod, Taint};

use super::{is_ready, register, report};
use crate::{
    CONTROL_PLANE,
    api::{Record, Result},
    clock,
    control::{
        Alarm, Controller,
        access::{Access, log_refusal, name},
        pods,
        taints::{self, NO_EXECUTE, NO_SCHEDULE, UNREACHABLE, UNSCHEDULABLE},
    },
};

/// How long a node may be silent before it counts as lost.
const GRACE: Duration = Duration::from_secs(40);

#[derive(Default)]
pub(in crate::control) struct Lifecycle {
    /// How often each machine had returned when it was last seen with a Node.
    returns: BTreeMap<String, usize>,
}

impl Controller for Lifecycle {
    fn is_concerned(record: &Record) -> bool {
        record.kind.is::<Node>()
    }

    fn pass(&mut self, api: &Access, alarm: &mut Alarm) {
        self.register_returned(api);
        for node in api.list::<Node>("") {
            log_refusal(follow_heartbeat(api, &node, alarm));
        }
        let nodes = api.list::<Node>("");
        // When every node is silent, the real controller suspects its own network and evicts nothing.
        let evicts = nodes.iter().any(|node| is_ready(node));
        for node in &nodes {
            log_refusal(keep_taints(api, node, evicts));
        }
    }
}

impl Lifecycle {
    /// A kubelet that has stayed in contact does not register again, so deleting a healthy Node lasts.
    fn register_returned(&mut self, api: &Access) {
        let network = api.cluster.network();
        for machine in network.machines() {
            let (returns, seen) =
                (network.returns(&machine.name), self.returns.entry(machine.name.clone()).or_default());
            if api.get::<Node>("", &machine.name).is_some() {
                *seen = returns;
            } else if returns != *seen && network.is_in_contact(&machine.name) {
                log_refusal(register(&api.cluster, &machine).map(|()| *seen = returns));
            }
        }
    }
}

fn follow_heartbeat(api: &Access, node: &Node, alarm: &mut Alarm) -> Result<()> {
    match (api.cluster.unreachable_since(name(node), CONTROL_PLANE), is_ready(node)) {
        (None, false) => report(api, node.clone(), true).map(drop),
        (Some(since), true) if alarm.has_come(clock::plus(api.clock().time_of(since), GRACE), api) => {
            report(api, node.clone(), false)?;
            mark_pods_not_ready(api, name(node));
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Only the condition changes. The containers' statuses are the kubelet's, and stay stale.
fn mark_pods_not_ready(api: &Access, node: &str) {
    for pod in api.list::<Pod>("").iter().filter(|pod| pods::node_name(pod) == Some(node) && pods::is_ready(pod)) {
        let mut pod = Pod::clone(pod);
        pods::set_condition(pod.status.get_or_insert_default(), pods::condition("Ready", false), api.clock().time());
        log_refusal(api.update_status(&pod));
    }
}

fn keep_taints(api: &Access, node: &Node, evicts: bool) -> Result<()> {
    let mut kept = taints::of(node).to_vec();
    for (key, effect, is_wanted) in [
        (UNSCHEDULABLE, NO_SCHEDULE, taints::is_cordoned(node)),
        (UNREACHABLE, NO_SCHEDULE, !is_ready(node)),
        (UNREACHABLE, NO_EXECUTE, !is_ready(node) && evicts),
    ] {
        let is_it = |taint: &Taint| taint.key == key && taint.effect == effect;
        if !is_wanted {
            kept.retain(|taint| !is_it(taint));
        } else if !kept.iter().any(is_it) {
            kept.push(Taint { time_added: Some(api.clock().time()), ..taints::new(key, effect) });
        }
    }
    if kept != taints::of(node) {
        let mut tainted = node.clone();
        tainted.spec.get_or_insert_default().taints = Some(kept);
        api.update(&tainted)?;
    }
    Ok(())
}
