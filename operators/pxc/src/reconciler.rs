//! The controller of `PerconaXtraDBCluster`, as the reconcile driver sees it.

use std::{sync::Arc, time::Duration};

use k8s_openapi::api::apps::v1::Deployment;
use quorate_backup_controller::{Backups, Restores, cluster as backups, crd::ClusterStatus};
use quorate_common::{
    Error, Key, Manager, ReadFrom, Readiness, Reading, Runtime,
    child::Kind,
    health,
    machines::VolumeReader,
    reconcile::{Context, Reconciler, Report, Step, StepError},
};

use crate::{
    Settings, accounts, actions,
    backups::Galera,
    cluster::Names,
    crd::{
        PerconaXtraDBCluster,
        status::{Intent, State, Status},
    },
    engine::Engines,
    keys, layout,
    observe::{Observed, Observer, Pod, Pxc},
    options,
    plan::{self, Action, Plan, Problem, Progress},
    polls::{self, Collector, Polls, Silences},
    status, validate,
};

/// No watch reports that a certificate has aged or that a foreign object is gone.
const IDLE_INTERVAL: Duration = Duration::from_secs(300);
const TROUBLED_INTERVAL: Duration = Duration::from_secs(15);
const ENGINE_RETRY: Duration = Duration::from_secs(2);

/// Runs the operator until the future is dropped.
pub async fn run(runtime: Runtime, mut settings: Settings, engines: Arc<dyn Engines>) {
    settings.hosting.detect_platform(&runtime).await;
    let galera = Arc::new(Galera(settings.clone()));
    let manager = Manager::new(runtime, keys::MANAGER).with(|controller| Clusters {
        observer: Observer::new(controller, &settings.machines),
        volumes: VolumeReader::new(controller, &settings.machines),
        silences: Silences::default(),
        accounts: quorate_accounts::Observer::new(controller, engines.clone()),
        options: quorate_options::Tasks::new(engines.clone(), controller.waker()),
        polls: Polls::new(engines.clone(), controller.waker()),
        collectors: quorate_common::Polls::new(engines.clone(), controller.waker()),
        engines,
        settings,
    });
    manager.with(|it| Backups::new(it, galera.clone())).with(|it| Restores::new(it, galera)).run().await;
}

pub(crate) struct Clusters {
    settings: Settings,
    engines: Arc<dyn Engines>,
    observer: Observer,
    volumes: VolumeReader,
    polls: Polls,
    collectors: quorate_common::Polls<Collector>,
    silences: Silences,
    accounts: quorate_accounts::Observer<accounts::Node>,
    options: quorate_options::Tasks<options::Node>,
}

impl Clusters {
    /// Adds the PVCs that a replacement depends on. They must be read after the pods.
    async fn add_volumes(&self, cx: &Context<Self>, observed: &mut Observed, from: ReadFrom) -> Result<(), Error> {
        let claims = plan::claims_to_read(&cx.resource, observed);
        if !claims.is_empty() {
            observed.volumes = self.volumes.read(cx, claims, from).await?;
        }
        Ok(())
    }
}

impl Reconciler for Clusters {
    type Resource = PerconaXtraDBCluster;
    type Observed = Observed;
    type Intent = Intent;
    type Progress = Progress;
    type Action = Action;
    type Problem = Problem;

    const REMEMBER_REFUSALS_FOR: Duration = Duration::from_secs(120);

    fn readiness(pxc: &Pxc) -> Readiness {
        match pxc.status.as_ref().ok().and_then(|status| status.state) {
            Some(State::Paused) => Readiness::Paused,
            state => Readiness::ready_if(state == Some(State::Ready)),
        }
    }

    fn readings(pxc: &Pxc) -> Vec<Reading> {
        let Ok(status) = &pxc.status else { return Vec::new() };
        let should_serve = (status.galera.uuid.is_some() || status.backup.record.restore.is_some())
            && !pxc.spec.as_ref().is_ok_and(|spec| spec.pause)
            && !pxc.is_terminating();
        let own = health::readings(&status.conditions, &status.members, should_serve);
        [own, backups::readings(&status.backup, &status.conditions)].concat()
    }

    fn measure(pxc: &Pxc, observed: &Observed) -> Vec<Reading> {
        let secret = observed.secret(&Names::of(pxc).agent_secret);
        let certificate =
            secret.and_then(|it| health::certificate_reading(&plan::secret_value(it, layout::CERTIFICATE)?.0));
        let volume = |pod: &Pod| Some(health::volume_reading(&pod.name, pod.report.as_ref()?.volume_percent?));
        observed.database.pods.iter().filter_map(volume).chain(certificate).collect()
    }

    fn leader(status: &Status) -> Option<&str> {
        status.writer.as_deref()
    }

    async fn observe(&self, cx: &Context<Self>) -> Result<Option<Observed>, Error> {
        let mut observed = self.observer.cached(cx).await?;
        let awaited = plan::awaited_passwords(&Names::of(&cx.resource), &observed);
        if !polls::add_latest(&self.polls, &cx.key, &mut observed, &awaited) {
            return Ok(None);
        }
        self.silences.measure(&cx.key, &mut observed);
        observed.backups.progress = self.collectors.latest(&cx.key, &Collector(observed.backups.collector)).flatten();
        self.add_volumes(cx, &mut observed, ReadFrom::Cache).await?;
        let (situation, node) = (accounts::situation(&cx.resource, &observed), accounts::node(&cx.resource, &observed));
        observed.accounts = self.accounts.cached((&cx.writer, &cx.key), situation, node).await?;
        observed.options = self.options.answer(&cx.key);
        Ok(Some(observed))
    }

    async fn observe_live(&self, cx: &Context<Self>, cached: &Observed, plan: &Plan) -> Result<Observed, Error> {
        let mut observed = self.observer.live(cx, &plan.progress.wanted).await?;
        observed.backups.progress.clone_from(&cached.backups.progress);
        observed.options.clone_from(&cached.options);
        self.add_volumes(cx, &mut observed, ReadFrom::ApiServer).await?;
        let situation = accounts::situation(&cx.resource, &observed);
        observed.accounts = self.accounts.live((&cx.writer, &cx.key), situation, &cached.accounts).await?;
        let awaited = plan::awaited_passwords(&Names::of(&cx.resource), &observed);
        polls::confirm(&self.polls, &cx.key, &mut observed, &awaited, &cached.answers).await;
        self.silences.measure(&cx.key, &mut observed);
        Ok(observed)
    }

    fn plan(&self, pxc: &Pxc, observed: &Observed) -> Result<Plan, Error> {
        let intent = pxc.stored_status()?.intent();
        if pxc.is_terminating() {
            return Ok(plan::teardown(pxc, intent, observed));
        }
        let checked = validate::cluster(pxc, &self.settings, self.settings.hosting.platform());
        let mut plan = plan::plan(pxc, &checked, intent, observed, &self.settings.machines);
        // The caches do not hold foreign objects, so a name is written to only after a live read has found it free.
        if let Some(looked_up) = &observed.looked_up {
            // The collector's name is always looked up.
            let is_looked_up =
                |kind, name: &str| kind == Kind::of::<Deployment>() || looked_up.contains(&(kind, name.to_owned()));
            plan.steps.skip_if(
                |step| matches!(step, Step::Apply(desired, None) if !is_looked_up(desired.kind(), desired.name())),
            );
        }
        Ok(plan)
    }

    fn stored_intent(status: &Status, _: &Observed) -> Intent {
        status.intent()
    }

    fn with_intent(_: &Context<Self>, stored: &Status, _: &Observed, plan: &Plan) -> Report<Self> {
        let Intent { galera, replacement, backup: record, switchover, options } = plan.intent.clone();
        let backup = ClusterStatus { record, ..stored.backup.clone() };
        (Status { galera, replacement, backup, switchover, options, ..stored.clone() }, Vec::new())
    }

    async fn execute(&self, cx: &Context<Self>, _: &Observed, action: &Action) -> Result<(), StepError<Problem>> {
        actions::execute(&cx.writer, self.engines.as_ref(), cx.now(), action).await
    }

    fn status(&self, cx: &Context<Self>, stored: &Status, observed: &Observed, plan: &Plan) -> Report<Self> {
        let pxc = cx.resource.as_ref();
        let cluster = validate::cluster(pxc, &self.settings, self.settings.hosting.platform())
            .ok()
            .filter(|_| !pxc.is_terminating());
        status::next(pxc, cluster.as_ref(), stored, observed, plan)
    }

    fn finish(&self, cx: &Context<Self>, observed: &Observed, plan: &Plan) -> Option<Duration> {
        self.options.pursue(
            &cx.key,
            plan.progress.options.as_ref(),
            options::nodes(&Names::of(&cx.resource), observed),
        );
        let is_whole = cx.resource.status.as_ref().is_ok_and(|status| status.ready == status.size);
        let interval =
            if plan.problems.iter().any(|it| matches!(it, Problem::OrderFailed { .. } | Problem::RotationFailed(_))) {
                ENGINE_RETRY
            } else if is_whole && plan.problems.is_empty() && plan.progress.activities.is_empty() {
                IDLE_INTERVAL
            } else {
                TROUBLED_INTERVAL
            };
        status::recheck_after(&cx.resource, observed).into_iter().chain([interval]).min()
    }

    fn forget(&self, resource: &Key) {
        self.polls.forget(resource);
        self.collectors.forget(resource);
        self.silences.forget(resource);
        self.accounts.forget(resource);
        self.options.forget(resource);
    }
}
