//! The controller of `ReplicatedStateMachine`, as the reconcile driver sees it.

use std::{sync::Arc, time::Duration};

use kube::ResourceExt;
use quorate_backup_controller::{Backups, Restores, cluster as backups};
use quorate_common::{
    Error, Key, Manager, ReadFrom, Readiness, Reading, Runtime, conditions, health,
    machines::{VolumeReader, Volumes},
    reconcile::{CommonProblem, Context, Reconciler, Report, StepError},
    replacement,
};
use quorate_core::Password;
use serde_json::json;

use crate::{
    Agents, Settings,
    backups::StateMachines,
    crd::{JobType, ReplicatedStateMachine, Status},
    keys,
    observe::{Observed, Observer, Rsm},
    plan::{self, Activity, Plan, Problem, Record},
    resources::{SECRET, secret::NewSecret},
    roles::{self, Polls, RoleEvents, RoleWatcher},
    roster::Roster,
    status, validate,
};

/// How often agents are polled while a role is missing or work is in hand, and otherwise.
pub(crate) const BUSY_INTERVAL: Duration = Duration::from_secs(2);
const IDLE_INTERVAL: Duration = Duration::from_secs(30);

/// Runs the operator until the future is dropped.
pub async fn run(runtime: Runtime, mut settings: Settings, agents: Arc<dyn Agents>) {
    settings.hosting.detect_platform(&runtime).await;
    let database = Arc::new(StateMachines(settings.clone()));
    let manager = Manager::new(runtime, keys::MANAGER).with(|controller| Groups {
        observer: Observer::new(controller, &settings),
        volumes: VolumeReader::new(controller, &settings.machines),
        events: RoleEvents::new(controller),
        watcher: RoleWatcher::new(agents.clone(), controller.waker()),
        polls: Polls::new(agents, controller.waker()),
        settings,
    });
    manager.with(|it| Backups::new(it, database.clone())).with(|it| Restores::new(it, database)).run().await;
}

pub(crate) struct Groups {
    settings: Settings,
    observer: Observer,
    volumes: VolumeReader,
    events: RoleEvents,
    watcher: RoleWatcher,
    polls: Polls,
}

impl Reconciler for Groups {
    type Resource = ReplicatedStateMachine;
    type Observed = Observed;
    type Intent = Record;
    type Progress = Option<Activity>;
    /// The only action is to create a Secret with a random password.
    type Action = NewSecret;
    type Problem = Problem;

    fn readiness(rsm: &Rsm) -> Readiness {
        if is_paused(rsm) {
            return Readiness::Paused;
        }
        Readiness::ready_if(rsm.status.as_ref().is_ok_and(|it| conditions::holds(&it.conditions, health::READY)))
    }

    fn leader(status: &Status) -> Option<&str> {
        status.members_status.iter().find(|member| member.role.is_leader).map(|member| member.pod_name.as_str())
    }

    fn readings(rsm: &Rsm) -> Vec<Reading> {
        let Ok(status) = &rsm.status else { return Vec::new() };
        let should_serve = Record::of(status).is_initialized()
            && !rsm.spec.as_ref().is_ok_and(|spec| spec.is_halted())
            && !rsm.is_terminating();
        let own = health::readings(&status.conditions, &status.members, should_serve);
        [own, backups::readings(&status.backup, &status.conditions)].concat()
    }

    async fn observe(&self, cx: &Context<Self>) -> Result<Option<Observed>, Error> {
        if cx.resource.is_terminating() {
            self.forget(&cx.key);
        }
        let mut observed = self.observer.cached(&cx.resource, cx.now())?;
        observed.set_poll(self.polls.drain(&cx.key));
        Ok(Some(observed))
    }

    /// Writes the role labels, which a failover waits on.
    async fn fast_path(&self, cx: &Context<Self>, observed: &mut Observed) -> Result<(), Error> {
        if cx.resource.is_terminating() {
            return Ok(());
        }
        let events = self.events.of(&cx.key, &observed.members);
        observed.prompts = events.prompts;
        let reports = [events.reports, self.watcher.news(&cx.key)].concat();
        // The answers of a poll are handed out once. If their labels are not written, they must be asked for again.
        roles::write_labels(cx, &reports, observed).await.inspect_err(|_| self.polls.forget(&cx.key))?;
        self.watcher.keep_up(&cx.key, &observed.members, self.seeks_leader(cx, observed));
        self.observer.check_secret(&cx.writer, &cx.resource, observed).await?;
        observed.volumes = self.read_volumes(cx, observed, ReadFrom::Cache).await?;
        Ok(())
    }

    async fn observe_live(&self, cx: &Context<Self>, cached: &Observed, _: &Plan) -> Result<Observed, Error> {
        let mut observed =
            self.observer.live(&cx.writer, &cx.resource, plan::child_names(&cx.resource), cx.now()).await?;
        observed.set_poll(cached.poll.clone());
        observed.volumes = self.read_volumes(cx, &observed, ReadFrom::ApiServer).await?;
        Ok(Observed { prompts: cached.prompts.clone(), ..observed })
    }

    fn plan(&self, rsm: &Rsm, observed: &Observed) -> Result<Plan, Error> {
        if rsm.is_terminating() {
            return Ok(plan::teardown(rsm, observed));
        }
        let status = rsm.stored_status()?;
        if is_paused(rsm) {
            return Ok(plan::idle(rsm, status, observed));
        }
        Ok(match validate::group(rsm, &self.settings) {
            Ok(group) => plan::plan(rsm, &group, status, observed),
            Err(errors) => {
                plan::idle(rsm, status, observed).with_problems(errors.into_iter().map(CommonProblem::InvalidSpec))
            }
        })
    }

    fn stored_intent(status: &Status, _: &Observed) -> Record {
        Record::of(status)
    }

    fn with_intent(_: &Context<Self>, stored: &Status, _: &Observed, plan: &Plan) -> Report<Self> {
        let mut status = stored.clone();
        plan.intent.store_in(&mut status);
        (status, Vec::new())
    }

    async fn execute(&self, cx: &Context<Self>, _: &Observed, secret: &NewSecret) -> Result<(), StepError<Problem>> {
        tracing::info!(secret = secret.name, "generating a password");
        let failed = |why| CommonProblem::Failed(format!("could not fill Secret {}: {why}", secret.name)).into();
        let password = Password::random().map_err(|why| StepError::Problem(failed(why)))?;
        Ok(cx.writer.create(SECRET, &json!(secret.with(&password))).await?)
    }

    fn status(&self, cx: &Context<Self>, stored: &Status, observed: &Observed, plan: &Plan) -> Report<Self> {
        // The status of a paused RSM changes only to report a failed write, and to take that report back.
        let is_idle = is_paused(&cx.resource) || cx.resource.is_terminating();
        if is_idle && plan.problems.is_empty() && !status::reports_failed_write(stored) {
            return (stored.clone(), Vec::new());
        }
        status::next(&cx.resource, stored, observed, plan.progress.as_ref(), &plan.problems)
    }

    fn finish(&self, cx: &Context<Self>, observed: &Observed, plan: &Plan) -> Option<Duration> {
        let (rsm, is_troubled) = (cx.resource.as_ref(), !plan.problems.is_empty());
        if rsm.is_terminating() {
            return is_troubled.then_some(IDLE_INTERVAL);
        }
        let roster =
            validate::with_sound_roles(rsm).map(|spec| Roster { spec, members: &observed.members, now: observed.now });
        let is_unsettled = observed.silent_rounds > 0 || roster.is_some_and(|roster| roster.is_unsettled());
        let is_busy = !observed.members.is_empty() && (plan.progress.is_some() || is_unsettled);
        let interval = if is_busy { BUSY_INTERVAL } else { IDLE_INTERVAL };
        let has_no_candidate = roster.is_some_and(|it| it.spec.paused || !it.members.iter().any(|pod| it.is_up(pod)));
        let next_poll =
            self.polls.keep_up(&cx.key, &observed.members, interval, observed.prompts.clone(), has_no_candidate);
        // No watch reports that a pod has been down for long enough, or that a foreign object or a Secret is gone.
        let has_secret = rsm.spec.as_ref().is_ok_and(|spec| spec.generated_password().is_some());
        let next_pass = next_poll.or((is_busy || is_troubled || has_secret).then_some(interval));
        next_pass.into_iter().chain(status::recheck_after(rsm, observed)).min()
    }

    fn forget(&self, rsm: &Key) {
        self.watcher.forget(rsm);
        self.polls.forget(rsm);
        self.observer.forget(rsm);
    }
}

impl Groups {
    /// Reads the PVCs that a replacement or a Restore depends on. Mostly there are none.
    async fn read_volumes(&self, cx: &Context<Self>, observed: &Observed, from: ReadFrom) -> Result<Volumes, Error> {
        let (Ok(spec), Ok(status)) = (&cx.resource.spec, &cx.resource.status) else { return Ok(Volumes::new()) };
        if spec.paused || cx.resource.is_terminating() {
            return Ok(Volumes::new());
        }
        if let Some(claims) = plan::claims_of_restore(&cx.resource.name_any(), status, observed) {
            return self.volumes.read(cx, claims, ReadFrom::ApiServer).await;
        }
        let candidates = plan::candidates(&cx.resource.name_any(), spec.replicas, &Record::of(status), observed);
        let claims = replacement::claims_to_read(status.replacement.as_ref(), &candidates);
        self.volumes.read(cx, claims, from).await
    }

    /// Whether a new leader is to be expected at any moment.
    fn seeks_leader(&self, cx: &Context<Self>, observed: &Observed) -> bool {
        let (Some(spec), Ok(status)) = (validate::with_sound_roles(&cx.resource), &cx.resource.status) else {
            return false;
        };
        let record = Record::of(status);
        let roster = Roster { spec, members: &observed.members, now: observed.now };
        let is_led = roster.leaders().any(|leader| !leader.doubted && !self.watcher.is_troubled(&cx.key, leader));
        let operation = record.membership.operation.as_ref();
        let is_switching =
            operation.is_some_and(|it| it.step == Some(JobType::Switchover) && it.job_name.is_some() && !it.failed);
        spec.tracks_roles() && spec.replicas > 0 && record.is_initialized() && (!is_led || is_switching)
    }
}

fn is_paused(rsm: &Rsm) -> bool {
    rsm.spec.as_ref().is_ok_and(|spec| spec.paused)
}
