//! What a worker does before a pod's containers start: mount the volumes, pull the images and resolve the environment.

use std::{sync::Arc, time::Duration};

use k8s_openapi::api::core::v1::Pod;
use tokio::time::sleep;

use super::{
    environment::Resolver,
    status::{State, pull_error},
    worker::Worker,
};
use crate::{
    PodContext,
    control::{access::name, events::Backoff, pods},
    model::Launch,
    sync::Signal,
};

const START_TIME: Duration = Duration::from_millis(500);
/// How often a start that lacks a ConfigMap, a Secret, a claim or an image is tried again.
const RETRY: Duration = Duration::from_secs(5);
/// The longest time between two Events about a volume that cannot be mounted.
const LONGEST_MOUNT_BACKOFF: Duration = Duration::from_secs(122);

impl Worker {
    /// Waits until the containers can start.
    pub(super) async fn prepare(&mut self) -> PodContext {
        let start_time = self.api.cluster.server().pace.of(START_TIME, name(&*self.pod));
        sleep(if self.failures == 0 { start_time } else { pods::backoff(self.failures) }).await;
        let mut mount_events = Backoff::new(LONGEST_MOUNT_BACKOFF);
        loop {
            // A kubelet that is cut off restarts containers with what it fetched for their last start.
            if let Some(PodContext(last)) = self.last_start.as_ref().filter(|_| !self.is_in_contact()) {
                return PodContext(Arc::new(last.again()));
            }
            self.contact().await;
            match self.try_prepare(&mut mount_events) {
                Ok(launch) => return self.last_start.insert(PodContext(Arc::new(launch))).clone(),
                Err(waiting) => self.report.state = waiting,
            }
            self.publish();
            sleep(RETRY).await;
        }
    }

    fn try_prepare(&mut self, mount_events: &mut Backoff) -> Result<Launch, State> {
        let mut pod = Pod::clone(&self.current().unwrap_or_else(|| self.pod.clone()));
        let mounted = Resolver { api: &self.api, pod: &pod }.mount();
        let claim_uids = mounted.map_err(|failure| {
            if mount_events.is_due(&failure.event, self.api.clock().now()) {
                self.warn("FailedMount", failure.event, None);
            }
            State::Waiting { reason: "ContainerCreating", message: Some(failure.cause) }
        })?;
        self.report.pod_ip = Some(self.address.clone());
        self.pull_images(&pod)?;
        pod.status = Some(self.report.status(&pod, &self.api.clock().time()));
        let environments = Resolver { api: &self.api, pod: &pod }
            .environments()
            .map_err(|message| State::Waiting { reason: "CreateContainerConfigError", message: Some(message) })?;
        let cluster = self.api.cluster.clone();
        Ok(Launch { pod: Arc::new(pod), environments, claim_uids, terminating: Signal::default(), cluster })
    }

    fn pull_images(&mut self, pod: &Pod) -> Result<(), State> {
        // The node keeps the images of containers that have run.
        if self.last_start.is_some() {
            return Ok(());
        }
        for container in pods::init_containers(pod).iter().chain(pods::containers(pod)) {
            let image = container.image.clone().unwrap_or_default();
            if self.api.cluster.faults().is_missing(&image) {
                let is_backing_off = matches!(&self.report.state, State::Pulling { image: last, .. } if *last == image);
                if !is_backing_off {
                    let message = format!("Failed to pull image {image:?}: {}", pull_error(&image));
                    self.warn("Failed", message, Some(&container.name));
                }
                return Err(State::Pulling { image, is_backing_off });
            }
        }
        Ok(())
    }
}
