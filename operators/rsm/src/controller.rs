//! One reconcile: label roles, observe, plan, confirm, apply, report.

use std::{sync::Arc, time::Duration};

use quorate_common::{Controller, Error, Key, Password, Refusals, Runtime, Writer};
use serde_json::json;

use crate::{
    Agents, Settings,
    crd::JobType,
    keys,
    observe::{Member, Observed, Observer, Rsm},
    plan::{self, Plan, Problem, Record, Step},
    resources::{CLAIM, JOB, POD, SECRET},
    roles::{self, Lines, Poll, Polls, RoleEvents, RoleMarks, Testimony},
    roster::Roster,
    status, validate,
};

/// How often agents are polled while a role is missing or work is in hand, and otherwise.
const BUSY_INTERVAL: Duration = Duration::from_secs(2);
const IDLE_INTERVAL: Duration = Duration::from_secs(30);

/// Runs the operator until the future is dropped.
pub async fn run(runtime: Runtime, settings: Settings, agents: Arc<dyn Agents>) {
    let mut controller = Controller::new(&runtime, keys::MANAGER, status::readiness);
    let operator = Arc::new(Operator {
        observer: Observer::new(&mut controller, &runtime, &settings),
        events: RoleEvents::new(&mut controller),
        lines: Lines::new(agents.clone(), controller.waker()),
        polls: Polls::new(agents, controller.waker()),
        old_crd: Refusals::default(),
        runtime,
        settings,
    });
    let keeper = operator.clone();
    controller.when_gone(move |rsm| keeper.forget(rsm));
    controller.run(move |rsm| operator.clone().reconcile(rsm)).await;
}

struct Operator {
    runtime: Runtime,
    settings: Settings,
    observer: Observer,
    events: RoleEvents,
    lines: Lines,
    polls: Polls,
    /// The RSMs whose CRD lately had no place for a switchover, as it is older than the operator.
    old_crd: Refusals<()>,
}

enum Decision {
    Paused,
    /// Report these, and touch nothing.
    KeepOff(Vec<Problem>),
    Proceed(Box<Plan>),
}

impl Operator {
    async fn reconcile(self: Arc<Self>, cached: Arc<Rsm>) -> Result<Option<Duration>, Error> {
        let (key, writer) = (Key::of(cached.as_ref()), Writer::new(&self.runtime, keys::MANAGER, cached.as_ref()));
        if cached.is_terminating() {
            self.forget(&key);
            return self.finalize(&writer, &cached).await.map(|()| None);
        }
        let poll = self.polls.take(&key);
        let mut observed = self.observer.cached(&cached, self.runtime.now())?;
        observed.hear(&poll);
        let events = self.events.of(&key, &observed.members);
        // If a label is not written, the answers that called for it are gone, and must be asked for again.
        let labelled = self.label_roles(&writer, &cached, events.testimonies, &poll, &mut observed).await;
        labelled.inspect_err(|_| self.polls.forget(&key))?;
        // Before the rest, which may take a while or fail.
        self.lines.keep_up(&key, &observed.members, self.seeks_leader(&cached, &observed));
        self.observer.look_for_secret(&writer, &cached, &mut observed).await?;

        let mut rsm = Rsm::clone(&cached);
        let mut decision = self.decide(&rsm, &observed)?;
        // Caches only tell whether there is anything to do. What is done is decided again from live reads.
        if matches!(&decision, Decision::Proceed(plan) if changes_something(&rsm, plan)) {
            let Some(live) = writer.reread(&rsm).await?.filter(|live| !live.is_terminating()) else {
                return Ok(None);
            };
            rsm = live;
            observed = self.observer.live(&writer, &rsm, plan::child_names(&rsm), self.runtime.now()).await?;
            observed.hear(&poll);
            decision = self.decide(&rsm, &observed)?;
        }

        let (busy, troubled) = match decision {
            Decision::Paused => (false, false),
            Decision::KeepOff(problems) => {
                report(&writer, &rsm, &observed, &Plan { problems, ..Plan::default() }).await?;
                (false, true)
            }
            Decision::Proceed(mut plan) => {
                let is_new_switchover = plan.record.switchover != rsm.stored_status()?.switchover;
                rsm = carry_out(&writer, rsm, &mut plan).await.inspect_err(|error| {
                    if is_new_switchover && (matches!(error, Error::StatusPruned) || error.refusal().is_some()) {
                        self.old_crd.note(&key, String::new(), ());
                    }
                })?;
                report(&writer, &rsm, &observed, &plan).await?;
                (plan.activity.is_some(), !plan.problems.is_empty())
            }
        };

        let roster =
            validate::with_sound_roles(&rsm).map(|spec| Roster { spec, members: &observed.members, now: observed.now });
        let busy = busy || observed.silent_rounds > 0;
        let busy = !observed.members.is_empty() && (busy || roster.is_some_and(|roster| roster.is_unsettled()));
        let interval = if busy { BUSY_INTERVAL } else { IDLE_INTERVAL };
        let next_poll = self.polls.keep_up(&key, &observed.members, interval, events.prompts);
        // No watch tells that a pod has been down for long enough, or that a stranger's object or a Secret is gone.
        let has_secret = rsm.spec.as_ref().is_ok_and(|spec| spec.generated_password().is_some());
        Ok(next_poll.or((busy || troubled || has_secret).then_some(interval)))
    }

    /// Whether a new leader is to be expected at any moment.
    fn seeks_leader(&self, rsm: &Rsm, observed: &Observed) -> bool {
        let (Some(spec), Ok(status)) = (validate::with_sound_roles(rsm), &rsm.status) else { return false };
        let (key, record) = (Key::of(rsm), Record::of(status));
        let roster = Roster { spec, members: &observed.members, now: observed.now };
        let is_led = roster.leaders().any(|leader| !leader.doubted && !self.lines.is_troubled(&key, leader));
        let operation = record.membership.operation.as_ref();
        let is_switching =
            operation.is_some_and(|it| it.step == Some(JobType::Switchover) && it.job_name.is_some() && !it.failed);
        spec.tracks_roles() && spec.replicas > 0 && record.is_initialized() && (!is_led || is_switching)
    }

    fn forget(&self, rsm: &Key) {
        self.lines.forget(rsm);
        self.polls.forget(rsm);
        self.old_crd.forget(rsm);
        self.observer.forget(rsm);
    }

    fn decide(&self, rsm: &Rsm, observed: &Observed) -> Result<Decision, Error> {
        if rsm.spec.as_ref().is_ok_and(|spec| spec.paused) {
            return Ok(Decision::Paused);
        }
        let can_switch = self.old_crd.recall(&Key::of(rsm), || Some(String::new())).is_none();
        Ok(match validate::group(rsm, &self.settings) {
            Err(mistakes) => Decision::KeepOff(mistakes.into_iter().map(Problem::InvalidSpec).collect()),
            Ok(group) => match plan::plan(&group, rsm.stored_status()?, observed, can_switch) {
                Ok(plan) => Decision::Proceed(Box::new(plan)),
                Err(problem) => Decision::KeepOff(vec![problem]),
            },
        })
    }

    /// Goes by the cache, as failover waits on it; each patch fails if its pod has changed.
    async fn label_roles(
        &self,
        writer: &Writer,
        rsm: &Rsm,
        mut events: Vec<Testimony>,
        poll: &Poll,
        observed: &mut Observed,
    ) -> Result<(), Error> {
        let Some(spec) = validate::with_sound_roles(rsm).filter(|spec| spec.tracks_roles()) else { return Ok(()) };
        let leads = |marks: &RoleMarks| marks.role.as_ref().and_then(|role| spec.role(role)).map(|role| role.is_leader);
        let (key, now) = (Key::of(rsm), observed.now);
        events.extend(self.lines.news(&key));
        let follow = |members: &[Member]| roles::follow(Roster { spec, members, now }, &events, &poll.answers);

        let mut marks = follow(&observed.members);
        let crowns = |(member, marks): (&Member, _)| leads(marks) == Some(true) && leads(&member.marks) != Some(true);
        // The cache may not yet show the label that the last leader was given, and then nothing would take it away.
        if observed.members.iter().zip(&marks).any(crowns) {
            observed.reread_pods(writer).await?;
            observed.hear(poll);
            marks = follow(&observed.members);
        }
        let mut changes: Vec<_> =
            observed.members.iter_mut().zip(marks).filter(|(it, marks)| it.marks != *marks).collect();
        // The new leader comes last, so that the Service never selects two.
        changes.sort_by_key(|(_, marks)| leads(marks));
        for (member, marks) in changes {
            writer.merge(POD, &member.name, &marks.patch(&member.resource_version)).await?;
            if member.marks.role != marks.role {
                tracing::info!(pod = member.name, role = marks.role.as_deref().unwrap_or("none"), "role changed");
            }
            member.marks = marks;
        }
        Ok(())
    }

    async fn finalize(&self, writer: &Writer, cached: &Rsm) -> Result<(), Error> {
        if !cached.has_finalizer(keys::FINALIZER) {
            return Ok(());
        }
        let Some(mut rsm) = writer.reread(cached).await?.filter(|it| it.has_finalizer(keys::FINALIZER)) else {
            return Ok(());
        };
        let observed = self.observer.live(writer, &rsm, plan::child_names(&rsm), self.runtime.now()).await?;
        for step in plan::teardown(&rsm, &observed) {
            take(writer, &mut rsm, &step).await?;
        }
        writer.set_finalizer(&rsm, keys::FINALIZER, false).await.map(drop)
    }
}

fn changes_something(rsm: &Rsm, plan: &Plan) -> bool {
    let recorded = rsm.status.as_ref().is_ok_and(|status| Record::of(status) == plan.record);
    !rsm.has_finalizer(keys::FINALIZER) || !recorded || !plan.steps.is_empty()
}

/// Stores the intent, then acts on it. What the API server refuses joins the plan's problems.
async fn carry_out(writer: &Writer, mut rsm: Rsm, plan: &mut Plan) -> Result<Rsm, Error> {
    if !rsm.has_finalizer(keys::FINALIZER) {
        rsm = writer.set_finalizer(&rsm, keys::FINALIZER, true).await?;
    }
    let mut status = rsm.stored_status()?.clone();
    if Record::of(&status) != plan.record {
        plan.record.store_in(&mut status);
        rsm = writer.set_status(&rsm, &status).await?;
    }
    for notice in plan.notices.drain(..) {
        writer.publish(&rsm, notice).await;
    }
    for step in &plan.steps {
        let Err(error) = take(writer, &mut rsm, step).await else { continue };
        let Some(why) = error.refusal().map(str::to_owned) else { return Err(error) };
        let (kind, name) = match step {
            Step::Apply { desired, .. } | Step::StartJob(desired) => (desired.kind(), desired.name()),
            Step::CreateSecret(secret) => (SECRET, &*secret.name),
            Step::SetOwners(claim) => (CLAIM, &*claim.name),
            _ => return Err(error),
        };
        plan.problems.push(Problem::Refused { kind, name: name.to_owned(), why });
        if matches!(step, Step::Apply { essential: true, .. } | Step::CreateSecret(_)) {
            break;
        }
    }
    Ok(rsm)
}

/// `rsm` is kept current.
async fn take(writer: &Writer, rsm: &mut Rsm, step: &Step) -> Result<(), Error> {
    match step {
        Step::RemoveAnnotation(key) => {
            *rsm = writer.amend(rsm, json!({"metadata": {"annotations": {*key: null}}})).await?;
            Ok(())
        }
        Step::Apply { desired, live, .. } => {
            tracing::debug!(kind = %desired.kind(), name = desired.name(), "applying");
            writer.apply(desired, live.as_deref()).await
        }
        Step::StartJob(job) => {
            tracing::info!(job = job.name(), "starting a Job");
            writer.create(JOB, job.body()).await
        }
        Step::CreateSecret(secret) => {
            tracing::info!(secret = secret.name, "generating a password");
            let password = Password::random().ok_or_else(|| Error::Api {
                action: format!("create Secret {}", secret.name),
                source: Box::new(kube::Error::Service("the system gives no random numbers".into())),
            })?;
            writer.create(SECRET, &json!(secret.with(&password))).await
        }
        Step::SetOwners(claim) => {
            let metadata = json!({"resourceVersion": claim.resource_version, "ownerReferences": claim.owners});
            writer.merge(CLAIM, &claim.name, &json!({"metadata": metadata})).await
        }
        Step::MarkHandled { job, uid } => {
            writer.merge(JOB, job, &json!({"metadata": {"uid": uid, "labels": {keys::JOB_HANDLED: "true"}}})).await
        }
        Step::Delete { kind, name, uid, because } => {
            tracing::info!(%kind, name, because, "deleting");
            writer.delete(*kind, name, uid).await
        }
    }
}

async fn report(writer: &Writer, rsm: &Rsm, observed: &Observed, plan: &Plan) -> Result<(), Error> {
    let previous = rsm.stored_status()?;
    let status = status::next(rsm, previous, observed, plan.activity.as_ref(), &plan.problems);
    if status != *previous {
        writer.set_status(rsm, &status).await?;
        if let Some(warning) = status::warning(previous, &plan.problems) {
            writer.publish(rsm, warning).await;
        }
    }
    Ok(())
}
