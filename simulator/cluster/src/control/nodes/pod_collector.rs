//! The pod garbage collector. It removes the pods that no kubelet will: those of a deleted Node, and the terminating
//! pods of a node that is out of service.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Node, Pod};

use super::is_ready;
use crate::{
    api::{Record, Result},
    clock::{self, Clock},
    control::{
        Alarm, Controller,
        access::{Access, is_terminating, log_refusal, uid},
        pods,
        taints::{self, OUT_OF_SERVICE},
    },
};

/// The real collector looks this often. This one works out when that would next be, and sleeps until then.
const PERIOD_SECONDS: u64 = 20;
/// How long a Node must have been seen to be missing.
const QUARANTINE: Duration = Duration::from_secs(40);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    NodeDeleted,
    OutOfService,
}

#[derive(Default)]
pub(in crate::control) struct PodCollector {
    /// When each pod is to be removed, by UID.
    due: BTreeMap<(String, Reason), Timestamp>,
}

impl Controller for PodCollector {
    fn is_concerned(record: &Record) -> bool {
        record.kind.is::<Node>() || pods::changes(record, &["/spec/nodeName", "/metadata/deletionTimestamp"])
    }

    fn pass(&mut self, api: &Access, alarm: &mut Alarm) {
        let earlier = std::mem::take(&mut self.due);
        for pod in api.list::<Pod>("") {
            let Some(reason) = reason(api, &pod) else { continue };
            let key = (uid(&*pod).to_owned(), reason);
            let due = earlier.get(&key).copied().unwrap_or_else(|| removal_time(api.clock(), reason));
            self.due.insert(key, due);
            if alarm.has_come(due, api) {
                log_refusal(remove(api, &pod, reason));
            }
        }
    }
}

fn reason(api: &Access, pod: &Pod) -> Option<Reason> {
    let Some(node) = api.get::<Node>("", pods::node_name(pod)?) else { return Some(Reason::NodeDeleted) };
    let is_out_of_service = !is_ready(&node) && taints::of(&node).iter().any(|taint| taint.key == OUT_OF_SERVICE);
    (is_out_of_service && is_terminating(pod)).then_some(Reason::OutOfService)
}

fn removal_time(clock: Clock, reason: Reason) -> Timestamp {
    let next_look = Duration::from_secs((clock.elapsed().as_secs() / PERIOD_SECONDS + 1) * PERIOD_SECONDS);
    let wait = if reason == Reason::NodeDeleted { QUARANTINE } else { Duration::ZERO };
    clock::plus(clock.time_of(clock.after_start(next_look)), wait)
}

fn remove(api: &Access, pod: &Pod, reason: Reason) -> Result<()> {
    if !pods::has_finished(pod) {
        let mut failed = match reason {
            Reason::NodeDeleted => {
                pods::disrupted(pod, "DeletionByPodGC", "PodGC: node no longer exists", api.clock().time())
            }
            Reason::OutOfService => pod.clone(),
        };
        failed.status.get_or_insert_default().phase = Some("Failed".to_owned());
        api.update_status(&failed)?;
    }
    api.delete_within(pod, Some(0))
}
