//! The controller of a Backup kind.

mod info;
mod removal;
mod take;
mod verify;

use std::{sync::Arc, time::Duration};

use k8s_openapi::api::core::v1::PodSpec;
use kube::{ResourceExt, runtime::watcher};
use quorate_common::{
    Controller, Error, NewEvent, Readiness, SelectorCache, Stored,
    child::Kind,
    conditions::{self, Condition, Conditions},
    reconcile::{CommonProblem, Context, Plan, Reconciler, Report, Step, StepError},
};

pub(crate) use info::{BackupInfo, Stage};

use crate::{
    Database,
    crd::{BackupState, BackupStatus},
    jobs::{BUSY_INTERVAL, Caches, CreateJob, Jobs, Owned, Owner},
    keys,
    restores::RestoreInfo,
    surroundings::{Cluster, Clusters, read_cluster},
};

/// Takes, verifies and deletes the Backups of one operator.
pub struct Backups<D> {
    database: Arc<D>,
    owned: Caches,
    clusters: Clusters,
    restores: SelectorCache<RestoreInfo>,
}

/// Everything that concerns one Backup, at one time.
pub struct Observed {
    now: jiff::Timestamp,
    owned: Owned,
    cluster: Option<Cluster>,
    /// An unfinished Restore that reads the backup.
    reader: Option<String>,
    /// The other Backups of the namespace. They are read only live, and only during a deletion.
    others: Vec<BackupInfo>,
}

impl<D: Database> Backups<D> {
    /// Asks `controller` for the caches.
    pub fn new(controller: &mut Controller<D::Backup>, database: Arc<D>) -> Self {
        let unfinished = |restore: Stored<D::Restore>| RestoreInfo::of::<D>(&restore).filter(|it| !it.is_finished);
        Self {
            database,
            owned: Caches::new::<D>(controller, keys::BACKUP),
            clusters: Clusters::new::<D>(controller),
            restores: controller.selector_cache(watcher::Config::default(), unfinished),
        }
    }

    fn cluster_name(backup: &Stored<D::Backup>) -> &str {
        backup.spec.as_ref().map_or("", |spec| D::backup_request(spec).0)
    }

    /// Returns a test of whether a Restore reads this backup.
    fn is_read_by(backup: &Stored<D::Backup>) -> impl Fn(&RestoreInfo) -> bool + use<D> {
        let destination = backup.status.as_ref().map(|it| it.location.destination.clone()).unwrap_or_default();
        let name = backup.name_any();
        move |restore| restore.reads(&name, &destination)
    }
}

/// Plans one pass over a Backup. Its modules each add one part of the life.
struct Planner<'a> {
    observed: &'a Observed,
    metadata: &'a kube::api::ObjectMeta,
    cluster_name: &'a str,
    agent_pod: &'a dyn Fn() -> PodSpec,
    status: BackupStatus,
    jobs: Jobs<'a>,
    events: Vec<NewEvent>,
    /// What the Backup waits for.
    message: String,
    /// The finalizers to remove.
    released: Vec<&'static str>,
}

impl Planner<'_> {
    /// Records an Event on the Backup and on its cluster.
    fn announce(&mut self, event: NewEvent) {
        self.events.push(event.also_on(self.observed.cluster.as_ref().map(|it| it.reference.clone())));
    }

    fn set_condition(&mut self, build: impl FnOnce(&Conditions) -> Condition) {
        let all = &mut self.status.conditions;
        let condition = build(&Conditions::after(all, self.metadata.generation, self.observed.now));
        all.retain(|other| other.type_ != condition.type_);
        all.push(condition);
        all.sort_by(|a, b| a.type_.cmp(&b.type_));
    }
}

impl<D: Database> Reconciler for Backups<D> {
    type Resource = D::Backup;
    type Observed = Observed;
    /// The whole status but its message, so that nothing is recorded from a cache.
    type Intent = BackupStatus;
    type Progress = String;
    type Action = CreateJob;
    type Problem = CommonProblem;

    fn readiness(_: &Stored<D::Backup>) -> Readiness {
        Readiness::NotApplicable
    }

    async fn observe(&self, cx: &Context<Self>) -> Result<Option<Observed>, Error> {
        let (backup, name) = (cx.resource.as_ref(), Self::cluster_name(&cx.resource));
        let mut cluster = self.clusters.cached::<D>(&cx.key, &backup.namespace().unwrap_or_default(), name);
        if cluster.is_some()
            && BackupInfo::of::<D>(backup).is_some_and(|it| it.is_unfinished() || it.awaits_verification)
        {
            cluster = read_cluster(self.database.as_ref(), &cx.writer, name).await?;
        }
        Ok(Some(Observed {
            now: cx.now(),
            owned: self.owned.cached(&cx.key, &backup.uid().unwrap_or_default()),
            cluster,
            reader: self.restores.matching(&cx.key, Self::is_read_by(backup)).into_iter().map(|it| it.name).next(),
            others: Vec::new(),
        }))
    }

    async fn observe_live(&self, cx: &Context<Self>, _: &Observed, _: &Plan<Self>) -> Result<Observed, Error> {
        let (Context { writer, resource: backup, .. }, uid) = (cx, cx.resource.uid().unwrap_or_default());
        let (owned, cluster, restores) = futures::try_join!(
            Owned::read(writer, &uid),
            read_cluster(self.database.as_ref(), writer, Self::cluster_name(backup)),
            writer.list(RestoreInfo::of::<D>),
        )?;
        let mut others = if backup.is_terminating() { writer.list(BackupInfo::of::<D>).await? } else { Vec::new() };
        others.retain(|other| other.as_ref().is_some_and(|it| it.uid != uid));
        let reader = restores.into_iter().flatten().find(Self::is_read_by(backup)).map(|it| it.name);
        Ok(Observed { now: cx.now(), owned, cluster, reader, others: others.into_iter().flatten().collect() })
    }

    fn plan(&self, backup: &Stored<D::Backup>, observed: &Observed) -> Result<Plan<Self>, Error> {
        let stored = Self::stored_intent(backup.stored_status()?, observed);
        let (cluster_name, now) = (Self::cluster_name(backup), observed.now);
        let owner = Owner::of::<D>(backup, keys::BACKUP, cluster_name);
        let mut planner = Planner {
            observed,
            metadata: &backup.metadata,
            cluster_name,
            agent_pod: &|| self.database.agent_pod(),
            jobs: Jobs::new(owner, &observed.owned, stored.jobs.clone(), now),
            status: BackupStatus { observed_generation: backup.metadata.generation, ..stored },
            events: Vec::new(),
            message: String::new(),
            released: Vec::new(),
        };
        match planner.status.state {
            _ if backup.is_terminating() => planner.remove(),
            Some(BackupState::Failed) => planner.clean_up(),
            Some(BackupState::Succeeded) => planner.keep(),
            _ => planner.take(backup.spec.as_ref().map(|spec| D::backup_request(spec).1)),
        }
        let Planner { status, jobs, events, message, released, .. } = planner;
        let (record, mut steps, requeue_after) = jobs.finish();
        let finalizer = (!released.contains(&keys::IN_USE)).then_some(keys::IN_USE);
        for name in released.into_iter().filter(|name| backup.has_finalizer(name)) {
            steps.add_independent(Step::RemoveFinalizer(name.to_owned()));
        }
        let ignored = D::ignored_fields(backup.spec.as_ref().ok(), None).map(str::to_owned);
        let intent = BackupStatus { jobs: record, ignored, ..status };
        Ok(Plan { finalizer, intent, events, steps, progress: message, requeue_after, ..Plan::default() })
    }

    fn stored_intent(status: &BackupStatus, _: &Observed) -> BackupStatus {
        BackupStatus { message: String::new(), ..status.clone() }
    }

    fn with_intent(_: &Context<Self>, _: &BackupStatus, _: &Observed, plan: &Plan<Self>) -> Report<Self> {
        (BackupStatus { message: plan.progress.clone(), ..plan.intent.clone() }, Vec::new())
    }

    async fn execute(&self, cx: &Context<Self>, _: &Observed, job: &CreateJob) -> Result<(), StepError<CommonProblem>> {
        job.provide_token(&cx.writer).await?;
        match job.create(&cx.writer).await {
            // No Job can run there any more. The data is kept, because a restore may need it most now.
            Err(error) if error.is_in_terminating_namespace() && cx.resource.is_terminating() => {
                let others = cx.resource.finalizers().iter().filter(|name| !removal::is_own_finalizer(name));
                let patch = serde_json::json!({"metadata": {"finalizers": Vec::from_iter(others)}});
                let (name, version) = (cx.resource.name_any(), cx.resource.resource_version());
                Ok(cx.writer.put(Kind::of::<D::Backup>(), &name, version.as_deref(), patch).await?)
            }
            created => Ok(created?),
        }
    }

    fn status(&self, _: &Context<Self>, _: &BackupStatus, _: &Observed, plan: &Plan<Self>) -> Report<Self> {
        let message = if plan.problems.is_empty() { plan.progress.clone() } else { conditions::join(&plan.problems) };
        (BackupStatus { message, ..plan.intent.clone() }, Vec::new())
    }

    fn finish(&self, _: &Context<Self>, _: &Observed, plan: &Plan<Self>) -> Option<Duration> {
        let is_busy = !plan.intent.is_finished() || plan.intent.jobs.job.is_some() || !plan.problems.is_empty();
        is_busy.then_some(BUSY_INTERVAL)
    }
}
