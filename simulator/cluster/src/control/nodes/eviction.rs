//! Deletes the pods that do not, or no longer, tolerate a `NoExecute` taint of their node.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Node, Pod, Taint};

use crate::{
    api::{Record, Result},
    clock,
    control::{
        Alarm, Controller,
        access::{Access, is_terminating, log_refusal, name, uid},
        pods,
        taints::{self, NO_EXECUTE},
    },
};

#[derive(Default)]
pub(in crate::control) struct TaintEviction {
    /// Since when each pod has been on a node with such a taint, by UID.
    tainted_since: BTreeMap<String, Timestamp>,
}

impl Controller for TaintEviction {
    fn is_concerned(record: &Record) -> bool {
        record.kind.is::<Node>() || pods::changes(record, &["/spec/nodeName", "/spec/tolerations"])
    }

    fn pass(&mut self, api: &Access, alarm: &mut Alarm) {
        let earlier = std::mem::take(&mut self.tainted_since);
        for node in api.list::<Node>("") {
            let evicting: Vec<_> = taints::of(&node).iter().filter(|taint| taint.effect == NO_EXECUTE).collect();
            if evicting.is_empty() {
                continue;
            }
            for pod in api.list::<Pod>("") {
                if pods::node_name(&pod) != Some(name(&*node)) || is_terminating(&*pod) {
                    continue;
                }
                let Some(stay) = evicting.iter().filter_map(|taint| tolerated_for(&pod, taint)).min() else { continue };
                let since = earlier.get(uid(&*pod)).copied().unwrap_or_else(|| api.clock().now());
                self.tainted_since.insert(uid(&*pod).to_owned(), since);
                if alarm.has_come(clock::plus(since, stay), api) {
                    log_refusal(evict(api, &pod));
                }
            }
        }
    }
}

/// `None` if the pod tolerates the taint for ever.
fn tolerated_for(pod: &Pod, taint: &Taint) -> Option<Duration> {
    match taints::toleration(pod.spec.as_ref()?, taint) {
        Some(toleration) => toleration.toleration_seconds.map(clock::seconds),
        None => Some(Duration::ZERO),
    }
}

/// The deletion is graceful, so the pod stays terminating for as long as its kubelet is silent.
fn evict(api: &Access, pod: &Pod) -> Result<()> {
    let message = "Taint manager: deleting due to NoExecute taint";
    api.update_status(&pods::disrupted(pod, "DeletionByTaintManager", message, api.clock().time()))?;
    api.delete(pod)
}
