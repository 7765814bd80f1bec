//! The controller of a Restore kind.

mod check;
mod info;
mod install;
mod plan;
mod stage;

use std::{sync::Arc, time::Duration};

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::{ResourceExt, runtime::watcher};
use quorate_backup::Service;
use quorate_common::{
    Controller, Error, Readiness, SelectorCache, Stored, Writer, conditions,
    reconcile::{CommonProblem, Context, Plan, Reconciler, Report, Step, StepError},
};

pub use check::ONE_SOURCE;
pub(crate) use info::RestoreInfo;
use plan::Planner;

use crate::{
    Database,
    backups::BackupInfo,
    crd::{BackupStatus, RestoreRequest, RestoreStatus},
    jobs::{BUSY_INTERVAL, Caches, CreateJob, Jobs, Owned, Owner},
    keys,
    surroundings::{Cluster, Clusters, read, read_cluster},
};

/// Checks and stages the Restores of one operator, and serves each staged copy to its cluster.
pub struct Restores<D> {
    database: Arc<D>,
    owned: Caches,
    clusters: Clusters,
    /// The names of the unfinished Backups, so that a Restore which waits for one is woken.
    unfinished_backups: SelectorCache<String>,
}

/// Everything that concerns one Restore, at one time.
#[derive(Default)]
pub struct Observed {
    now: jiff::Timestamp,
    owned: Owned,
    cluster: Option<Cluster>,
    /// The Backup that it names, until the check has passed. It is `None` if that is missing or being deleted.
    backup: Option<Box<BackupStatus>>,
    /// Whether its backup is on a claim that does not exist.
    lacks_claim: bool,
}

impl<D: Database> Restores<D> {
    /// Asks `controller` for the caches.
    pub fn new(controller: &mut Controller<D::Restore>, database: Arc<D>) -> Self {
        let unfinished = |backup: Stored<D::Backup>| {
            BackupInfo::of::<D>(&backup).filter(BackupInfo::is_unfinished).map(|it| it.name)
        };
        Self {
            database,
            owned: Caches::new::<D>(controller, keys::RESTORE),
            clusters: Clusters::new::<D>(controller),
            unfinished_backups: controller.selector_cache(watcher::Config::default(), unfinished),
        }
    }

    fn request(restore: &Stored<D::Restore>) -> RestoreRequest<'_> {
        restore.spec.as_ref().map(D::restore_request).unwrap_or_default()
    }

    /// Reads what an unfinished Restore depends on. There are few of those, so no cache is kept for it.
    async fn observe_with(&self, cx: &Context<Self>, owned: Owned) -> Result<Observed, Error> {
        let (Context { writer, resource: restore, .. }, mut observed) = (cx, Observed { owned, ..Observed::default() });
        let (status, request) = (restore.stored_status()?, Self::request(restore));
        if !status.is_finished() {
            observed.cluster = read_cluster(self.database.as_ref(), writer, request.cluster).await?;
            match &status.source {
                Some(source) => observed.lacks_claim = lacks_claim(writer, &source.backup).await?,
                None => {
                    let backup = read::<Stored<D::Backup>>(writer, request.backup_name).await?;
                    observed.backup =
                        backup.filter(|it| !it.is_terminating()).and_then(|it| it.status.ok()).map(Box::new);
                }
            }
        }
        Ok(Observed { now: cx.now(), ..observed })
    }
}

async fn lacks_claim(writer: &Writer, backup: &crate::crd::Location) -> Result<bool, Error> {
    match backup.recorded_place().ok().filter(|place| place.service == Service::Volume) {
        Some(place) => Ok(read::<PersistentVolumeClaim>(writer, &place.bucket).await?.is_none()),
        None => Ok(false),
    }
}

impl<D: Database> Reconciler for Restores<D> {
    type Resource = D::Restore;
    type Observed = Observed;
    /// The whole status, so that nothing is recorded from a cache. It has comments only after a failure.
    type Intent = RestoreStatus;
    type Progress = String;
    type Action = CreateJob;
    type Problem = CommonProblem;

    fn readiness(_: &Stored<D::Restore>) -> Readiness {
        Readiness::NotApplicable
    }

    async fn observe(&self, cx: &Context<Self>) -> Result<Option<Observed>, Error> {
        let (restore, request) = (cx.resource.as_ref(), Self::request(&cx.resource));
        // These two lookups only register what is to wake the Restore.
        self.clusters.cached::<D>(&cx.key, "", request.cluster);
        let backup = request.backup_name.to_owned();
        self.unfinished_backups.matching(&cx.key, move |name| *name == backup);
        self.observe_with(cx, self.owned.cached(&cx.key, &restore.uid().unwrap_or_default())).await.map(Some)
    }

    async fn observe_live(&self, cx: &Context<Self>, _: &Observed, _: &Plan<Self>) -> Result<Observed, Error> {
        self.observe_with(cx, Owned::read(&cx.writer, &cx.resource.uid().unwrap_or_default()).await?).await
    }

    fn plan(&self, restore: &Stored<D::Restore>, observed: &Observed) -> Result<Plan<Self>, Error> {
        let stored = Self::stored_intent(restore.stored_status()?, observed);
        let (request, now) = (Self::request(restore), observed.now);
        let owner = Owner::of::<D>(restore, keys::RESTORE, request.cluster);
        let mut planner = Planner {
            observed,
            metadata: &restore.metadata,
            installer: D::INSTALLER,
            request: restore.spec.as_ref().map(|_| request),
            jobs: Jobs::new(owner, &observed.owned, stored.jobs.clone(), now),
            status: stored,
            events: Vec::new(),
            message: String::new(),
        };
        let is_needed = planner.plan();
        let Planner { status, jobs, events, message, .. } = planner;
        let (record, mut steps, requeue_after) = jobs.finish();
        if !is_needed && restore.has_finalizer(keys::IN_USE) {
            steps.add_independent(Step::RemoveFinalizer(keys::IN_USE.to_owned()));
        }
        let ignored = D::ignored_fields(None, restore.spec.as_ref().ok()).map(str::to_owned);
        let intent =
            RestoreStatus { jobs: record, ignored, observed_generation: restore.metadata.generation, ..status };
        let finalizer = is_needed.then_some(keys::IN_USE);
        Ok(Plan { finalizer, intent, events, steps, progress: message, requeue_after, ..Plan::default() })
    }

    fn stored_intent(status: &RestoreStatus, _: &Observed) -> RestoreStatus {
        let is_final = status.reason.is_some() || status.is_finished();
        RestoreStatus { comments: if is_final { status.comments.clone() } else { String::new() }, ..status.clone() }
    }

    fn with_intent(_: &Context<Self>, _: &RestoreStatus, _: &Observed, plan: &Plan<Self>) -> Report<Self> {
        (with_comments(&plan.intent, plan.progress.clone()), Vec::new())
    }

    async fn execute(&self, cx: &Context<Self>, _: &Observed, job: &CreateJob) -> Result<(), StepError<CommonProblem>> {
        job.provide_token(&cx.writer).await?;
        Ok(job.create(&cx.writer).await?)
    }

    fn status(&self, _: &Context<Self>, _: &RestoreStatus, _: &Observed, plan: &Plan<Self>) -> Report<Self> {
        let comments = if plan.problems.is_empty() { plan.progress.clone() } else { conditions::join(&plan.problems) };
        (with_comments(&plan.intent, comments), Vec::new())
    }

    fn finish(&self, _: &Context<Self>, _: &Observed, plan: &Plan<Self>) -> Option<Duration> {
        (!plan.intent.is_finished() || !plan.problems.is_empty()).then_some(BUSY_INTERVAL)
    }
}

fn with_comments(intent: &RestoreStatus, comments: String) -> RestoreStatus {
    if intent.reason.is_some() || intent.is_finished() {
        intent.clone()
    } else {
        RestoreStatus { comments, ..intent.clone() }
    }
}
