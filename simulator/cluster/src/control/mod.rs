//! Cluster behaviour: the built-in controllers, the scheduler and the kubelet.
//!
//! Each is a [`Controller`]: a synchronous pass over the stored objects, run shortly after a change that concerns it or
//! at a time that the last pass asked for. An idle cluster runs nothing but its pods.

mod access;
mod aggregation;
mod claims;
mod daemon_set;
mod deployment;
mod disruption;
mod endpoints;
mod events;
mod garbage;
mod job;
mod kubelet;
mod namespaces;
mod nodes;
mod pods;
mod quotas;
mod replica_set;
mod revisions;
mod scheduler;
mod stateful_set;
mod taints;
mod volumes;

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::ResourceQuota;
use tokio::{
    sync::Notify,
    time::{sleep, sleep_until},
};

use self::access::Access;
pub(crate) use self::nodes::add_node;
use crate::{Cluster, api::Record, sync::Task};

/// How long a controller takes to react.
const LATENCY: Duration = Duration::from_millis(10);

trait Controller: Default + Send + 'static {
    /// The field manager of its writes.
    const MANAGER: &str = "kube-controller-manager";

    fn is_concerned(record: &Record) -> bool;

    /// A write that fails needs no retry: whatever could make it succeed is a change that brings another pass.
    fn pass(&mut self, api: &Access, alarm: &mut Alarm);
}

/// The earliest time at which a pass wants to be run again, even if nothing changes.
#[derive(Default)]
struct Alarm(Option<Timestamp>);

impl Alarm {
    /// Whether `time` has come. If not, there will be a pass when it does.
    fn has_come(&mut self, time: Timestamp, api: &Access) -> bool {
        let has_come = time <= api.clock().now();
        if !has_come {
            self.set(time);
        }
        has_come
    }

    fn set(&mut self, time: Timestamp) {
        self.0 = Some(self.0.map_or(time, |earlier| earlier.min(time)));
    }
}

pub(crate) fn start(cluster: &Cluster) -> Vec<Task> {
    nodes::add_first(cluster);
    vec![
        spawn::<garbage::Collector>(cluster),
        spawn::<nodes::Lifecycle>(cluster),
        spawn::<claims::Binder>(cluster),
        spawn::<stateful_set::StatefulSets>(cluster),
        spawn::<job::Jobs>(cluster),
        spawn::<endpoints::Slices>(cluster),
        spawn::<scheduler::Scheduler>(cluster),
        spawn::<kubelet::Kubelet>(cluster),
        spawn::<replica_set::ReplicaSets>(cluster),
        spawn::<deployment::Deployments>(cluster),
        spawn::<daemon_set::DaemonSets>(cluster),
        spawn::<namespaces::Namespaces>(cluster),
        spawn::<disruption::Budgets>(cluster),
        spawn::<nodes::TaintEviction>(cluster),
        spawn::<nodes::PodCollector>(cluster),
        spawn::<volumes::Provisioner>(cluster),
        spawn::<quotas::Quotas>(cluster),
        spawn::<aggregation::Aggregation>(cluster),
    ]
}

fn spawn<C: Controller>(cluster: &Cluster) -> Task {
    let changed = Arc::new(Notify::new());
    let subscription = Arc::downgrade(&changed);
    cluster.server().write(|store| {
        store.subscribe(move |record| {
            let Some(changed) = subscription.upgrade() else { return false };
            // A quota that has room again lets a refused creation succeed.
            if C::is_concerned(record) || record.kind.is::<ResourceQuota>() {
                changed.notify_one();
            }
            true
        });
    });
    Task::spawn(run(C::default(), Access::new(cluster.clone(), C::MANAGER), changed))
}

async fn run<C: Controller>(mut controller: C, api: Access, changed: Arc<Notify>) {
    let (mut alarm, mut faults_seen, mut network_seen) = (Alarm::default(), 0, 0);
    loop {
        let due = alarm.0.take().map(|time| api.clock().instant_of(time));
        tokio::select! {
            biased;
            () = changed.notified() => {}
            version = api.cluster.faults().changed_since(faults_seen) => faults_seen = version,
            version = api.cluster.network().changed_since(network_seen) => network_seen = version,
            () = until(due) => {}
        }
        sleep(api.cluster.server().pace.of(LATENCY, std::any::type_name::<C>())).await;
        controller.pass(&api, &mut alarm);
    }
}

/// Sleeps until `deadline`, or for ever.
async fn until(deadline: Option<tokio::time::Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline).await,
        None => std::future::pending().await,
    }
}
