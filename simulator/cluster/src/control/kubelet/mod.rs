//! The kubelet of every node: it keeps one worker task for each pod that has been given a node.

mod environment;
mod probes;
mod start;
mod status;
mod unmodelled;
mod worker;

use std::{collections::BTreeMap, net::Ipv4Addr, sync::Arc, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Node, Pod};
use parking_lot::Mutex;
use tokio::time::Instant;

use self::{status::Report, worker::Worker};
use super::{
    Alarm, Controller,
    access::{Access, uid},
    nodes, pods,
};
use crate::{
    Actor, Verb,
    api::Record,
    clock::{self, seconds},
    sync::{Signal, Task},
};

/// Pods get multicast addresses, to which no TCP connection can be opened. A real operator that runs against the
/// simulator would otherwise send its requests and passwords to whatever has a pod's address on the local network.
const POD_NETWORK: Ipv4Addr = Ipv4Addr::new(239, 244, 0, 1);
/// How long a Ready condition that someone else has changed lasts.
const CORRECTION_TIME: Duration = Duration::from_secs(1);

/// When the containers of a deleted pod must be dead; `None` until the kubelet has heard of the deletion.
type Deadline = Signal<Option<Instant>>;

/// What a worker and the kubelet tell each other.
#[derive(Default)]
struct Shared {
    deadline: Deadline,
    /// What the worker last published, or would have published had its node been in contact.
    report: Mutex<Option<Report>>,
}

struct Assignment {
    node: String,
    shared: Arc<Shared>,
    /// When the stored status, which may be wrong, is to be replaced.
    correct_at: Option<Timestamp>,
    /// Dropping it kills the pod's containers.
    _worker: Task,
}

#[derive(Default)]
pub(super) struct Kubelet {
    /// By pod UID.
    assignments: BTreeMap<String, Assignment>,
    /// Addresses are never used twice, so a client that remembers a pod's address is found out.
    addresses_used: u32,
}

impl Controller for Kubelet {
    const MANAGER: &str = "kubelet";

    fn is_concerned(record: &Record) -> bool {
        let is_news = record.verb != Verb::Updated
            || record.object.is_terminating()
            || pods::changes(record, &["/spec/nodeName"])
            || (record.actor != Actor::Kubernetes && pods::changes(record, &["/status/conditions"]));
        is_news && (record.kind.is::<Pod>() || record.kind.is::<Node>())
    }

    fn pass(&mut self, api: &Access, alarm: &mut Alarm) {
        let network = api.cluster.network();
        let mut earlier = std::mem::take(&mut self.assignments);
        for pod in api.list::<Pod>("") {
            let Some(mut assignment) = earlier.remove(uid(&*pod)).or_else(|| self.admit(api, &pod)) else { continue };
            if let Some(grace) = pod.metadata.deletion_grace_period_seconds
                && !network.is_cut_off(&assignment.node)
            {
                let due = Instant::now() + seconds(grace);
                assignment.shared.deadline.update(|known| *known = Some(known.map_or(due, |known| known.min(due))));
            }
            assignment.correct_status(api, &pod, alarm);
            self.assignments.insert(uid(&*pod).to_owned(), assignment);
        }
        // A node that is cut off has not heard that these pods are gone.
        self.assignments.extend(earlier.into_iter().filter(|(_, assignment)| network.is_cut_off(&assignment.node)));
    }
}

impl Kubelet {
    fn admit(&mut self, api: &Access, pod: &Arc<Pod>) -> Option<Assignment> {
        let name = pods::node_name(pod)?;
        let node = api.get::<Node>("", name)?;
        self.addresses_used += 1;
        let pod_ip = Ipv4Addr::from(POD_NETWORK.to_bits().wrapping_add(self.addresses_used));
        let shared = Arc::<Shared>::default();
        let worker = Worker::new(api.clone(), pod.clone(), shared.clone(), pod_ip.to_string(), nodes::address(&node));
        Some(Assignment { node: name.to_owned(), shared, correct_at: None, _worker: Task::spawn(worker.run()) })
    }
}

impl Assignment {
    /// Publishes the worker's report again when its node is back in contact, or when someone has contradicted it.
    fn correct_status(&mut self, api: &Access, pod: &Pod, alarm: &mut Alarm) {
        let now = api.clock().now();
        if !api.cluster.network().is_in_contact(&self.node) {
            self.correct_at = Some(now);
            return;
        }
        if self.shared.report.lock().as_ref().is_some_and(|report| report.is_pod_ready(pod) != pods::is_ready(pod)) {
            self.correct_at.get_or_insert(clock::plus(now, CORRECTION_TIME));
        }
        if self.correct_at.take_if(|due| alarm.has_come(*due, api)).is_some() {
            // It is copied out, because observers of the write must run with no lock held.
            let report = self.shared.report.lock().clone();
            if let Some(report) = report {
                report.publish(api, pod);
            }
        }
    }
}
