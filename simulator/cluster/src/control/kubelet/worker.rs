//! The life of one pod on its node: start the containers, restart them as its policy says, and see the pod out.

use std::{panic::AssertUnwindSafe, pin::pin, sync::Arc, time::Duration};

use futures::{FutureExt, StreamExt, stream::select_all};
use k8s_openapi::api::core::v1::Pod;
use tokio::time::{Instant, sleep, sleep_until};

use super::{
    Deadline, Shared,
    probes::{self, Finding, Health},
    status::{Report, State},
    unmodelled::Unmodelled,
};
use crate::{
    PodContext, Process,
    clock::seconds,
    control::{
        access::{Access, log_refusal, name, namespace, uid},
        events::{Budget, Warning},
        pods,
    },
    sync::panic_text,
};

/// From the end of a deleted pod's containers to the removal of its object.
const CLEANUP_TIME: Duration = Duration::from_millis(100);

const KILLED: i32 = 137;
/// The exit code of containers that were found dead after their node came back.
const LOST: i32 = 255;

pub(super) struct Worker {
    pub(super) api: Access,
    /// The pod as the kubelet first saw it.
    pub(super) pod: Arc<Pod>,
    shared: Arc<Shared>,
    pub(super) address: String,
    pub(super) report: Report,
    /// How many times in a row the containers have ended soon after their start.
    pub(super) failures: u32,
    pub(super) last_start: Option<PodContext>,
    events: Budget,
}

impl Worker {
    pub(super) fn new(
        api: Access,
        pod: Arc<Pod>,
        shared: Arc<Shared>,
        address: String,
        host_ip: Option<String>,
    ) -> Self {
        let report = Report::new(host_ip);
        Self { api, pod, shared, address, report, failures: 0, last_start: None, events: Budget::default() }
    }

    pub(super) async fn run(self) {
        let (cluster, pod) = (self.api.cluster.clone(), self.pod.clone());
        // Left to the runtime, a model's failed assertion would end this task and let the test pass.
        if let Err(panic) = AssertUnwindSafe(self.outlast_outages()).catch_unwind().await {
            cluster.fail(format!("pod {}/{} panicked: {}", namespace(&*pod), name(&*pod), panic_text(&*panic)));
        }
    }

    async fn outlast_outages(mut self) {
        let (cluster, pod) = (self.api.cluster.clone(), self.pod.clone());
        let node = pods::node_name(&pod).unwrap_or_default();
        while cluster.network().on_node(node, self.live()).await.is_none() {
            // Nothing is published until the node is back.
            if matches!(self.report.state, State::Running { .. }) {
                self.exited(LOST, None, 0);
            }
        }
    }

    async fn live(&mut self) {
        let shared = self.shared.clone();
        let deadline = &shared.deadline;
        self.publish();
        while !matches!(self.report.state, State::Finished) {
            let context = tokio::select! {
                biased;
                () = deadline.until(Option::is_some) => None,
                context = self.prepare() => Some(context),
            };
            match context {
                Some(context) => {
                    let started = Instant::now();
                    let (code, message) = self.run_containers(context).await;
                    let was_stable = started.elapsed() >= 2 * pods::MAX_BACKOFF;
                    self.exited(code, message, if was_stable { 1 } else { self.failures.saturating_add(1) });
                }
                None => self.report.state = State::Finished,
            }
            self.publish();
        }
        deadline.until(Option::is_some).await;
        sleep(CLEANUP_TIME).await;
        self.contact().await;
        if let Some(pod) = self.current() {
            log_refusal(self.api.delete_within(&*pod, Some(0)));
        }
    }

    fn exited(&mut self, code: i32, message: Option<String>, failures: u32) {
        let restarts = match self.pod.spec.as_ref().and_then(|spec| spec.restart_policy.as_deref()) {
            _ if self.shared.deadline.read(Option::is_some) => false,
            Some("Never") => false,
            Some("OnFailure") => code != 0,
            _ => true,
        };
        let next = match failures {
            _ if !restarts => State::Finished,
            0 => State::Waiting { reason: "ContainerCreating", message: None },
            _ => State::Waiting {
                reason: "CrashLoopBackOff",
                message: Some(format!("back-off {:?} restarting failed container", pods::backoff(failures))),
            },
        };
        self.failures = failures;
        self.report.exited(code, message, next, self.api.clock().time());
    }

    /// Returns the exit code and the termination message. The process has been dropped by then.
    async fn run_containers(&mut self, context: PodContext) -> (i32, Option<String>) {
        let modelled = self.api.cluster.models().iter().find_map(|model| model.start(&context));
        let process: Arc<dyn Process> = modelled.unwrap_or_else(|| Arc::new(Unmodelled(context.clone())));
        (self.attend(&process, context).await, process.termination_message())
    }

    async fn attend(&mut self, process: &Arc<dyn Process>, context: PodContext) -> i32 {
        let (cluster, shared) = (self.api.cluster.clone(), self.shared.clone());
        let exposure = cluster.faults().expose(uid(context.pod()));
        let mut killed = pin!(async {
            tokio::select! {
                biased;
                () = exposure.crashed() => {}
                () = terminate(&shared.deadline, &context) => {}
            }
        });
        let is_eager = self.api.cluster.probes_eagerly();
        let probed = pods::containers(context.pod()).iter().map(|it| probes::findings(it, process.clone(), is_eager));
        let mut findings = select_all(probed.map(Box::pin));

        // The model takes its first step before anyone can see the pod running.
        let mut life = process.run();
        let instant_exit = futures::poll!(&mut life);
        self.report.started(context.pod(), self.api.clock().time());
        if let std::task::Poll::Ready(code) = instant_exit {
            return code;
        }
        self.publish();
        loop {
            tokio::select! {
                biased;
                () = &mut killed => return KILLED,
                code = &mut life => return code,
                Some(finding) = findings.next() => if self.act_on(finding) == Health::NeverStarted { return KILLED },
            }
        }
    }

    fn act_on(&mut self, Finding { container, health, failure }: Finding) -> Health {
        if let Some(message) = failure {
            self.warn("Unhealthy", message, Some(&container));
        }
        if health != Health::NeverStarted && self.report.health.insert(container, health) != Some(health) {
            self.publish();
        }
        health
    }

    /// Records an Event about the pod, or about one of its containers. It is lost if the node is cut off.
    pub(super) fn warn(&mut self, reason: &str, message: String, container: Option<&str>) {
        if self.is_in_contact() && self.events.spend(self.api.clock().elapsed()) {
            let is_init = |name: &str| pods::init_containers(&self.pod).iter().any(|init| init.name == name);
            let field_path = container
                .map(|name| format!("spec.{}{{{name}}}", if is_init(name) { "initContainers" } else { "containers" }));
            let warning = Warning::new("kubelet", reason, message);
            Warning { host: pods::node_name(&self.pod), field_path, ..warning }.record(&self.api, &*self.pod);
        }
    }

    pub(super) fn is_in_contact(&self) -> bool {
        self.api.cluster.network().is_in_contact(pods::node_name(&self.pod).unwrap_or_default())
    }

    pub(super) async fn contact(&self) {
        self.api.cluster.network().contact(pods::node_name(&self.pod).unwrap_or_default()).await;
    }

    pub(super) fn current(&self) -> Option<Arc<Pod>> {
        self.api
            .get::<Pod>(namespace(&*self.pod), name(&*self.pod))
            .filter(|pod| pod.metadata.uid == self.pod.metadata.uid)
    }

    pub(super) fn publish(&self) {
        *self.shared.report.lock() = Some(self.report.clone());
        if let Some(pod) = self.current().filter(|_| self.is_in_contact()) {
            self.report.publish(&self.api, &pod);
        }
    }
}

/// Sees a deleted pod's containers out, and resolves when they must be killed.
async fn terminate(deadline: &Deadline, context: &PodContext) {
    let due = deadline.find(|due| *due).await;
    let signal = async {
        if let Some(delay) = pre_stop_sleep(context.pod()) {
            sleep(delay).await;
        }
        context.0.terminating.update(|sent| *sent = true);
        std::future::pending().await
    };
    tokio::select! {
        biased;
        () = signal => {}
        () = expire(deadline, due) => {}
    }
}

/// The containers stop together, so SIGTERM waits for the longest of their hooks.
fn pre_stop_sleep(pod: &Pod) -> Option<Duration> {
    let hooks = pods::containers(pod).iter().filter_map(|container| container.lifecycle.as_ref()?.pre_stop.as_ref());
    hooks.filter_map(|hook| Some(seconds(hook.sleep.as_ref()?.seconds))).max()
}

/// Resolves when the grace period, which may yet be cut short, is over.
async fn expire(deadline: &Deadline, mut due: Instant) {
    loop {
        due = tokio::select! {
            biased;
            sooner = deadline.find(move |known| known.filter(|known| *known < due)) => sooner,
            () = sleep_until(due) => return,
        };
    }
}
