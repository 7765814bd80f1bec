//! The kubelet of every node: it keeps one worker task for each pod that has been given a node.

mod environment;
mod probes;
mod status;
mod unmodelled;
mod worker;

use std::{collections::BTreeMap, net::Ipv4Addr, sync::Arc};

use k8s_openapi::api::core::v1::{Node, Pod};
use tokio::time::Instant;

use self::worker::Worker;
use super::{
    Alarm, Controller,
    access::{Access, uid},
    nodes, pods,
};
use crate::{
    Verb,
    api::Record,
    clock::seconds,
    sync::{Signal, Task},
};

const POD_NETWORK: Ipv4Addr = Ipv4Addr::new(10, 244, 0, 1);

/// When the containers of a deleted pod must be dead; `None` until it is deleted.
type Deadline = Signal<Option<Instant>>;

#[derive(Default)]
pub(super) struct Kubelet {
    /// By pod UID. Dropping a task kills the pod's containers.
    workers: BTreeMap<String, (Arc<Deadline>, Task)>,
    /// Addresses are never used twice, so a client that remembers a pod's address is found out.
    addresses_used: u32,
}

impl Controller for Kubelet {
    const MANAGER: &str = "kubelet";

    fn is_concerned(record: &Record) -> bool {
        let node_before = record.before.as_ref().map(|before| &before.body()["spec"]["nodeName"]);
        let is_news = record.verb != Verb::Updated
            || record.object.is_terminating()
            || node_before != Some(&record.object.body()["spec"]["nodeName"]);
        is_news && (record.kind.is::<Pod>() || record.kind.is::<Node>())
    }

    fn pass(&mut self, api: &Access, _: &mut Alarm) {
        let mut earlier = std::mem::take(&mut self.workers);
        for pod in api.list::<Pod>("") {
            let Some(worker) = earlier.remove(uid(&*pod)).or_else(|| self.admit(api, &pod)) else { continue };
            if let Some(grace) = pod.metadata.deletion_grace_period_seconds {
                let deadline = Instant::now() + seconds(grace);
                worker.0.update(|known| *known = Some(known.map_or(deadline, |known| known.min(deadline))));
            }
            self.workers.insert(uid(&*pod).to_owned(), worker);
        }
    }
}

impl Kubelet {
    fn admit(&mut self, api: &Access, pod: &Arc<Pod>) -> Option<(Arc<Deadline>, Task)> {
        let node = api.get::<Node>("", pods::node_name(pod)?)?;
        self.addresses_used += 1;
        let pod_ip = Ipv4Addr::from(POD_NETWORK.to_bits().wrapping_add(self.addresses_used));
        let deadline = Arc::<Deadline>::default();
        let worker = Worker::new(api.clone(), pod.clone(), deadline.clone(), pod_ip.to_string(), nodes::address(&node));
        Some((deadline, Task::spawn(worker.run())))
    }
}
