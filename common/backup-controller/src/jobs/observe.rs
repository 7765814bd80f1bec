//! Reads the Jobs, pods and claims of a Backup or a Restore.

use jiff::Timestamp;
use k8s_openapi::api::{
    batch::v1::{self, JobStatus},
    core::v1::{ContainerStateTerminated, PersistentVolumeClaim, Pod, PodStatus},
};
use kube::{Resource, ResourceExt, runtime::watcher};
use quorate_backup::{Failure, Outcome, Reason};
use quorate_common::{
    Cache, Controller, CustomResource, Error, Key, Partial, Watchable, Writer,
    workload::{Placement, PodInfo, Trouble},
};

use super::pod::CONTAINER;
use crate::{Database, keys};

type ListedJob = Partial<v1::Job, JobStatus>;
/// The operators read their own pods as this type too, so one watch serves both.
pub(crate) type ListedPod = Partial<Pod, PodStatus, Placement>;

/// What one Backup or Restore has made.
#[derive(Default)]
pub(crate) struct Owned {
    pub(super) jobs: Vec<Job>,
    pub(super) pods: Vec<JobPod>,
    pub(super) claims: Vec<Claim>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Job {
    pub name: String,
    pub uid: String,
    pub is_terminating: bool,
    pub verdict: Option<Verdict>,
    /// The Job that it runs beside.
    pub beside: Option<String>,
    pub template_hash: Option<String>,
    pub created: Timestamp,
}

#[derive(Clone, PartialEq)]
pub(super) enum Verdict {
    Complete,
    Failed,
}

#[derive(Clone, PartialEq)]
pub(super) struct JobPod {
    info: PodInfo<()>,
    pub has_started: bool,
    /// How it ended, if it has.
    pub outcome: Option<Outcome>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Claim {
    pub name: String,
    pub uid: String,
    pub is_terminating: bool,
    /// The recipe by which it is filled, if it is a scratch claim.
    pub recipe: Option<String>,
}

impl Job {
    /// Whether it is the Job with this name, or runs beside that.
    pub(super) fn goes_with(&self, name: &str) -> bool {
        self.name == name || self.beside.as_deref() == Some(name)
    }

    fn of(job: &ListedJob) -> Self {
        let conditions = job.status.iter().flat_map(|status| status.conditions.iter().flatten());
        // `FailureTarget` counts too, because `Failed` waits for a pod that may be on a machine that is gone.
        let verdict = conditions.filter(|it| it.status == "True").find_map(|it| match it.type_.as_str() {
            "Complete" => Some(Verdict::Complete),
            "FailureTarget" | "Failed" => Some(Verdict::Failed),
            _ => None,
        });
        let is_terminating = job.metadata.deletion_timestamp.is_some();
        let beside = job.labels().get(keys::BESIDE).cloned();
        let template_hash = job.annotations().get(keys::TEMPLATE_HASH).cloned();
        let (uid, created) =
            (job.uid().unwrap_or_default(), job.creation_timestamp().map(|it| it.0).unwrap_or_default());
        Self { name: job.name_any(), uid, is_terminating, verdict, beside, template_hash, created }
    }
}

impl std::ops::Deref for JobPod {
    type Target = PodInfo<()>;

    fn deref(&self) -> &Self::Target {
        &self.info
    }
}

impl JobPod {
    fn of(pod: &ListedPod) -> Self {
        let (info, status) = (PodInfo::of(pod, ()), pod.status.as_ref());
        let mut containers = status.iter().flat_map(|status| status.container_statuses.iter().flatten());
        let state = containers.find(|it| it.name == CONTAINER).and_then(|it| it.state.as_ref());
        // A sidecar that a mesh has added may outlive the agent, so the container counts and not the pod's phase.
        let ended = state.and_then(|it| it.terminated.as_ref()).map(|exit| outcome(&info.name, exit));
        let has_started = ended.is_some() || state.is_some_and(|it| it.running.is_some());
        let mut pod = Self { info, has_started, outcome: ended };
        if let Some(failed) = status.filter(|it| it.phase.as_deref() == Some("Failed") && pod.outcome.is_none()) {
            let why = failed.message.as_ref().map_or_else(|| pod.obstacle(), |message| format!(": {message}"));
            let failure = Failure::new(Reason::JobFailed, format!("pod {} failed{why}", pod.name));
            pod.outcome = Some(Outcome::Failed { failure, is_clean: !has_started });
        }
        pod
    }

    /// Returns what keeps its container from starting, as the end of a sentence.
    pub(super) fn obstacle(&self) -> String {
        match &self.trouble {
            Some(Trouble::Unschedulable(why)) => format!(": its pod cannot be scheduled: {why}"),
            Some(Trouble::Image { image, .. }) => format!(": image {image} cannot be pulled"),
            Some(Trouble::Start { container, why }) => format!(": container {container} cannot be started: {why}"),
            Some(Trouble::Crash { container, how, .. }) => format!(": container {container} exited with {how}"),
            Some(Trouble::Creating) | None => String::new(),
        }
    }
}

fn outcome(pod: &str, exit: &ContainerStateTerminated) -> Outcome {
    let message = exit.message.as_deref().unwrap_or_default();
    serde_json::from_str(message).unwrap_or_else(|_| {
        let (code, reason) = (exit.exit_code, exit.reason.as_deref().unwrap_or("Error"));
        let text = format!("pod {pod} ended with code {code} ({reason}) {message}");
        Failure::new(Reason::JobFailed, text.trim_end()).into()
    })
}

impl Claim {
    fn of(claim: &PersistentVolumeClaim) -> Self {
        Self {
            name: claim.name_any(),
            uid: claim.uid().unwrap_or_default(),
            is_terminating: claim.metadata.deletion_timestamp.is_some(),
            recipe: claim.annotations().get(keys::STAGING_RECIPE).cloned(),
        }
    }
}

/// Selects the objects that have the operator's label.
pub(crate) fn managed<D: Database>() -> watcher::Config {
    watcher::Config::default().labels(&format!("{}={}", keys::MANAGED_BY, D::MANAGED_BY))
}

/// The caches of what the resources of one kind have made. Each entry has the UID of its resource.
pub(crate) struct Caches {
    jobs: Cache<(String, Job)>,
    pods: Cache<(String, JobPod)>,
    claims: Cache<(String, Claim)>,
}

impl Caches {
    /// `label` is the key under which the objects give the name of their resource.
    pub(crate) fn new<D: Database>(controller: &mut Controller<impl CustomResource>, label: &'static str) -> Self {
        fn entry<W: Resource, T>(object: &W, label: &str, read: fn(&W) -> T) -> Option<(String, (String, T))> {
            let labels = object.labels();
            Some((labels.get(label)?.clone(), (labels.get(keys::OWNER_UID)?.clone(), read(object))))
        }
        Self {
            jobs: controller.cache(managed::<D>(), move |job| entry(&job, label, Job::of)),
            pods: controller.cache(managed::<D>(), move |pod| entry(&pod, label, JobPod::of)),
            claims: controller.cache(managed::<D>(), move |claim| entry(&claim, label, Claim::of)),
        }
    }

    pub(crate) fn cached(&self, key: &Key, uid: &str) -> Owned {
        fn own<T: Clone>(cache: &Cache<(String, T)>, key: &Key, uid: &str) -> Vec<T> {
            cache.of(key).into_iter().filter(|(owner, _)| owner == uid).map(|(_, item)| item).collect()
        }
        Owned { jobs: own(&self.jobs, key, uid), pods: own(&self.pods, key, uid), claims: own(&self.claims, key, uid) }
    }
}

impl Owned {
    /// Reads from the API server. The pods are read after the Jobs, so that a Job's verdict is never newer than they.
    pub(crate) async fn read(writer: &Writer, uid: &str) -> Result<Self, Error> {
        async fn list<W: Watchable, T>(writer: &Writer, uid: &str, read: fn(&W) -> T) -> Result<Vec<T>, Error> {
            Ok(writer.labelled(&[(keys::OWNER_UID, uid)]).await?.iter().map(read).collect())
        }
        let (jobs, claims) = futures::try_join!(list(writer, uid, Job::of), list(writer, uid, Claim::of))?;
        Ok(Self { jobs, claims, pods: list(writer, uid, JobPod::of).await? })
    }
}
