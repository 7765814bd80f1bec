//! Remembers how the pods of Jobs ended. Kubernetes deletes such a pod with its log when its Job gives up.
//!
//! The kubelet copies the end of the log into the pod's status, which may be there for only a moment. So it is taken
//! from the watch itself, and not from a cache that a later pass reads.

use std::{collections::VecDeque, sync::Arc};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Pod, PodStatus};
use kube::runtime::watcher;
use parking_lot::Mutex;
use quorate_common::{
    Controller, Partial,
    child::controller,
    workload::{Placement, PodInfo, Trouble},
};

use super::job_sidecars::success_beside_sidecar;
use crate::{crd::ReplicatedStateMachine, keys};

/// For how many Jobs a failure is kept. It is needed only until the status has it.
const CAPACITY: usize = 256;

pub(super) type JobPod = Partial<Pod, PodStatus, Placement>;

#[derive(Clone, Default)]
pub(super) struct JobLogs {
    /// The latest failure of each Job's pod, oldest first.
    failures: Arc<Mutex<VecDeque<Failure>>>,
    /// The UID of each Job whose action has succeeded beside a sidecar, and when, oldest first.
    successes: Arc<Mutex<VecDeque<(String, Timestamp)>>>,
}

struct Failure {
    job_uid: String,
    /// Whether the command ran and exited.
    is_exit: bool,
    text: String,
}

impl JobLogs {
    pub(super) fn new(controller: &mut Controller<ReplicatedStateMachine>) -> Self {
        let logs = Self::default();
        let fed = logs.clone();
        controller.cache(watcher::Config::default().labels(keys::JOB_TYPE), move |pod: JobPod| {
            fed.note(&pod);
            None::<(String, ())>
        });
        logs
    }

    pub(super) fn of(&self, job_uid: &str) -> Option<String> {
        self.failures.lock().iter().find(|it| it.job_uid == job_uid).map(|it| it.text.clone())
    }

    /// Returns why the Job's pod cannot start, if that is so now.
    pub(super) fn obstacle(&self, job_uid: &str) -> Option<String> {
        self.failures.lock().iter().find(|it| it.job_uid == job_uid && !it.is_exit).map(|it| it.text.clone())
    }

    pub(super) fn success(&self, job_uid: &str) -> Option<Timestamp> {
        self.successes.lock().iter().find(|(uid, _)| uid == job_uid).map(|(_, at)| *at)
    }

    fn note(&self, pod: &JobPod) {
        if let Some((job_uid, at)) = success_beside_sidecar(pod) {
            let mut successes = self.successes.lock();
            successes.push_back((job_uid.to_owned(), at));
            if successes.len() > CAPACITY {
                successes.pop_front();
            }
            return;
        }
        let mut failures = self.failures.lock();
        let Some(failure) = Failure::of(pod) else {
            let runs = pod.status.as_ref().is_some_and(|status| status.phase.as_deref() == Some("Running"));
            let job = controller(&pod.metadata).filter(|_| runs);
            return failures.retain(|it| it.is_exit || job.is_none_or(|job| job.uid != it.job_uid));
        };
        // A Job that gives up stops the last restart, whose log says less than that of a run which failed by itself.
        let is_stopped = pod.metadata.deletion_timestamp.is_some();
        if is_stopped && failures.iter().any(|it| it.job_uid == failure.job_uid && it.is_exit) {
            return;
        }
        failures.retain(|it| it.job_uid != failure.job_uid);
        failures.push_back(failure);
        if failures.len() > CAPACITY {
            failures.pop_front();
        }
    }
}

impl Failure {
    fn of(pod: &JobPod) -> Option<Self> {
        // The kubelet also gives an exit code to a container that was deleted before it could start.
        let containers = pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
        let states = containers.flat_map(|it| [&it.state, &it.last_state]).flatten();
        let is_exit =
            states.filter_map(|it| it.terminated.as_ref()).any(|it| it.exit_code != 0 && it.started_at.is_some());
        let text = match PodInfo::of(pod, ()).trouble? {
            Trouble::Crash { how, .. } if is_exit => format!("its command exited with {how}"),
            Trouble::Image { image, .. } => format!("image {image} could not be pulled"),
            Trouble::Start { why, .. } => format!("its container could not be started: {why}"),
            Trouble::Unschedulable(why) => format!("its pod could not be scheduled: {why}"),
            Trouble::Crash { .. } | Trouble::Creating => return None,
        };
        Some(Self { job_uid: controller(&pod.metadata)?.uid.clone(), is_exit, text })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_success_beside_a_sidecar_is_remembered() {
        let pod = serde_json::json!({
            "metadata": {
                "labels": {keys::JOB_TYPE: "promote"},
                "ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": "j", "uid": "j", "controller": true}],
            },
            "status": {"containerStatuses": [
                {"name": "istio-proxy", "state": {"running": {}}},
                {"name": "promote", "state": {"terminated": {"exitCode": 0, "finishedAt": "1970-01-01T00:00:07Z"}}},
            ]},
        });
        let logs = JobLogs::default();
        logs.note(&serde_json::from_value(pod).unwrap());
        assert_eq!(logs.success("j").map(Timestamp::as_second), Some(7));
    }
}
