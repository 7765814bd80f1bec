//! The controller of `NdbCluster`, as the reconcile driver sees it.

use std::{sync::Arc, time::Duration};

use quorate_backup_controller::{Backups, Restores, cluster as backups};
use quorate_common::{
    Error, Key, Manager, ReadFrom, Readiness, Reading, Runtime, health,
    machines::VolumeReader,
    reconcile::{Context, Reconciler, Report, StepError},
};

use crate::{
    Settings, accounts, actions,
    backups::NdbClusters,
    crd::{Ndb, NdbCluster, Status},
    engine::Engines,
    keys, metrics,
    observe::{Observed, Observer},
    options,
    plan::{self, Action, Intent, Plan, Problem, Progress},
    polls::Polls,
    status,
    tasks::Tasks,
};

/// No watch reports that a foreign object is gone or that a wait has lasted too long.
const INTERVAL: Duration = Duration::from_secs(30);

/// Runs the operator until the future is dropped.
pub async fn run(runtime: Runtime, mut settings: Settings, engines: Arc<dyn Engines>) {
    settings.hosting.detect_platform(&runtime).await;
    let database = Arc::new(NdbClusters(settings.clone()));
    let manager = Manager::new(runtime, keys::MANAGER).with(|controller| Clusters {
        observer: Observer::new(controller, &settings.machines),
        volumes: VolumeReader::new(controller, &settings.machines),
        polls: Polls::new(engines.clone(), controller.waker()),
        accounts: quorate_accounts::Observer::new(controller, engines.clone()),
        options: quorate_options::Tasks::new(engines.clone(), controller.waker()),
        tasks: Tasks::new(engines, controller.waker()),
        settings,
    });
    manager.with(|it| Backups::new(it, database.clone())).with(|it| Restores::new(it, database)).run().await;
}

pub(crate) struct Clusters {
    settings: Settings,
    observer: Observer,
    volumes: VolumeReader,
    polls: Polls,
    tasks: Tasks,
    accounts: quorate_accounts::Observer<accounts::Serving>,
    options: quorate_options::Tasks<options::Running>,
}

impl Reconciler for Clusters {
    type Resource = NdbCluster;
    type Observed = Observed;
    type Intent = Intent;
    type Progress = Progress;
    type Action = Action;
    type Problem = Problem;

    const REMEMBER_REFUSALS_FOR: Duration = Duration::from_secs(120);

    fn readiness(ndb: &Ndb) -> Readiness {
        status::readiness(ndb)
    }

    fn readings(ndb: &Ndb) -> Vec<Reading> {
        let Ok(status) = &ndb.status else { return Vec::new() };
        let should_serve = !status::is_first_start(status) && !ndb.is_terminating();
        let own = health::readings(&status.conditions, &status.members, should_serve);
        [own, backups::readings(&status.backup, &status.conditions)].concat()
    }

    fn measure(ndb: &Ndb, observed: &Observed) -> Vec<Reading> {
        metrics::measure(ndb, observed)
    }

    async fn observe(&self, cx: &Context<Self>) -> Result<Option<Observed>, Error> {
        let ndb = cx.resource.as_ref();
        if ndb.is_terminating() {
            self.forget(&cx.key);
            // Without the finalizer, the garbage collector does all that is to be done.
            if !ndb.has_finalizer(keys::DELETE_CLAIMS) {
                return Ok(None);
            }
        }
        let mut observed = self.observer.cached(&cx.writer, ndb, cx.now()).await?;
        observed.task = self.tasks.latest(&cx.key);
        if !ndb.is_terminating() {
            observed.volumes = self.volumes.read(cx, plan::claims_to_read(ndb, &observed), ReadFrom::Cache).await?;
        }
        if !ndb.is_terminating() && !self.polls.add_latest(&cx.key, &mut observed) {
            return Ok(None);
        }
        let (situation, servers) = (accounts::situation(ndb, &observed), accounts::servers(ndb, &observed));
        observed.accounts = self.accounts.cached((&cx.writer, &cx.key), situation, servers).await?;
        observed.options = self.options.answer(&cx.key);
        Ok(Some(observed))
    }

    async fn observe_live(&self, cx: &Context<Self>, cached: &Observed, _: &Plan) -> Result<Observed, Error> {
        let mut observed = self.observer.live(&cx.writer, &cx.resource, cx.now()).await?;
        if !cx.resource.is_terminating() {
            let claims = plan::claims_to_read(&cx.resource, &observed);
            observed.volumes = self.volumes.read(cx, claims, ReadFrom::ApiServer).await?;
            let situation = accounts::situation(&cx.resource, &observed);
            observed.accounts = self.accounts.live((&cx.writer, &cx.key), situation, &cached.accounts).await?;
            observed.options.clone_from(&cached.options);
            self.polls.confirm(&cx.key, &mut observed, cached).await;
            observed.task = self.tasks.latest(&cx.key);
        }
        Ok(observed)
    }

    fn plan(&self, ndb: &Ndb, observed: &Observed) -> Result<Plan, Error> {
        Ok(match ndb.is_terminating() {
            true => plan::teardown(Plan::new(Self::stored_intent(ndb.stored_status()?, observed)), ndb, observed),
            false => plan::plan(ndb, &self.settings, observed),
        })
    }

    /// A snapshot that was found only in its ConfigMap is not stored yet.
    fn stored_intent(status: &Status, observed: &Observed) -> Intent {
        Intent {
            snapshot: observed.snapshot().filter(|_| status.snapshot.is_some()).cloned(),
            replacement: status.replacement.clone(),
            relocation: status.relocation.clone(),
            options: status.options.clone(),
            backup: status.backup.record.clone(),
        }
    }

    /// A generation is reported as finished only on live reads. A deletion needs them to see orphaned StatefulSets.
    fn must_confirm(cx: &Context<Self>, stored: &Status, observed: &Observed, plan: &Plan) -> bool {
        cx.resource.is_terminating()
            || plan.intent != Self::stored_intent(stored, observed)
            || status::finished(plan).is_some_and(|generation| Some(generation) != stored.processed_generation)
    }

    fn with_intent(cx: &Context<Self>, stored: &Status, observed: &Observed, plan: &Plan) -> Report<Self> {
        status::report(&cx.resource, stored, observed, plan)
    }

    async fn execute(&self, cx: &Context<Self>, _: &Observed, action: &Action) -> Result<(), StepError<Problem>> {
        match action {
            Action::PutSecret { secret, content } => actions::put_secret(&cx.writer, secret, content).await?,
            Action::Start(job) => self.tasks.start(&cx.key, job.clone()),
        }
        Ok(())
    }

    fn request(action: &Action) -> Option<String> {
        match action {
            Action::PutSecret { secret, .. } => secret.metadata.name.clone(),
            Action::Start(_) => None,
        }
    }

    fn status(&self, cx: &Context<Self>, stored: &Status, observed: &Observed, plan: &Plan) -> Report<Self> {
        if cx.resource.is_terminating() && plan.problems.is_empty() {
            return (stored.clone(), Vec::new());
        }
        status::report(&cx.resource, stored, observed, plan)
    }

    fn finish(&self, cx: &Context<Self>, observed: &Observed, plan: &Plan) -> Option<Duration> {
        self.options.pursue(&cx.key, plan.progress.options.as_ref(), options::servers(observed));
        self.tasks.want_only(&cx.key, plan.progress.goal.as_ref());
        Some(INTERVAL)
    }

    fn forget(&self, resource: &Key) {
        self.polls.forget(resource);
        self.tasks.forget(resource);
        self.accounts.forget(resource);
        self.options.forget(resource);
    }
}
