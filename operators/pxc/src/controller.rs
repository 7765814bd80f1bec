//! One reconcile: observe, plan, confirm, apply, report.

use std::{sync::Arc, time::Duration};

use quorate_common::{Controller, Error, Key, Refusals, Runtime, Tried, Writer};
use tokio::sync::OnceCell;

use crate::{
    Settings,
    apply::{Failure, Hands},
    cluster::{Names, Platform},
    engine::Engines,
    keys,
    observe::{Observed, Observer, Pxc},
    plan::{self, Plan, Problem, Step},
    polls::{self, Polls},
    status, validate,
};

/// Certificates age, and a stranger's object may go, with no event to say so.
const IDLE_INTERVAL: Duration = Duration::from_secs(300);
const TROUBLED_INTERVAL: Duration = Duration::from_secs(15);
const ENGINE_RETRY: Duration = Duration::from_secs(2);

/// Runs the operator until the future is dropped.
pub async fn run(runtime: Runtime, settings: Settings, engines: Arc<dyn Engines>) {
    let mut controller = Controller::new(&runtime, keys::MANAGER, status::readiness);
    let operator = Arc::new(Operator {
        observer: Observer::new(&mut controller),
        polls: Polls::new(engines.clone(), controller.waker()),
        refusals: Refusals::default(),
        old_crd: Refusals::default(),
        platform: OnceCell::new(),
        engines,
        runtime,
        settings,
    });
    let keeper = operator.clone();
    controller.when_gone(move |resource| {
        keeper.polls.forget(resource);
        keeper.refusals.forget(resource);
        keeper.old_crd.forget(resource);
    });
    controller.run(move |pxc| operator.clone().reconcile(pxc)).await;
}

struct Operator {
    runtime: Runtime,
    settings: Settings,
    engines: Arc<dyn Engines>,
    observer: Observer,
    polls: Polls,
    refusals: Refusals<Problem>,
    /// The resources whose CRD lately had no place for the notes of agent images, as it is older than the operator.
    old_crd: Refusals<()>,
    platform: OnceCell<Platform>,
}

impl Operator {
    async fn reconcile(self: Arc<Self>, cached: Arc<Pxc>) -> Result<Option<Duration>, Error> {
        let (key, writer) = (Key::of(cached.as_ref()), Writer::new(&self.runtime, keys::MANAGER, cached.as_ref()));
        let platform = *self.platform.get_or_try_init(|| self.detect_platform()).await?;
        let passwords = |pxc: &Pxc, observed: &Observed| plan::awaited_passwords(&Names::of(pxc), observed);

        let mut pxc = Pxc::clone(&cached);
        let mut observed = self.observer.cached(&writer, &pxc, self.runtime.now()).await?;
        let awaited = passwords(&pxc, &observed);
        let Some(answers) = polls::hear(&self.polls, &key, &mut observed, &awaited) else {
            return Ok(Some(TROUBLED_INTERVAL));
        };
        let mut plan = self.decide(&pxc, platform, &observed)?;

        // Caches only tell whether there is anything to do. What is done is decided again from live reads.
        if !plan.steps.is_empty() || plan.record != pxc.stored_status()?.galera {
            observed = self.observer.live(&writer, &pxc, &plan.wanted, self.runtime.now()).await?;
            // Last, so that nothing just read can belong to a later resource of the same name. If it has changed, other
            // objects may matter than those that were read, and its watch brings another reconcile.
            let version = &pxc.metadata.resource_version;
            if writer.reread(&pxc).await?.is_none_or(|live| live.metadata.resource_version != *version) {
                return Ok(Some(TROUBLED_INTERVAL));
            }
            let awaited = passwords(&pxc, &observed);
            polls::confirm(&self.polls, &key, &mut observed, &awaited, &answers).await;
            let looked_up = std::mem::take(&mut plan.wanted);
            plan = self.decide(&pxc, platform, &observed)?;
            // A miss in a cache proves nothing, so no name is written to that was not looked up.
            plan.steps.retain(|step| match step {
                Step::Apply { desired, live: None } => looked_up.contains(&(desired.kind(), desired.name().to_owned())),
                _ => true,
            });
            if let Err(error) = self.carry_out(&writer, &mut pxc, &mut plan).await {
                if !error.is_stale() {
                    // Were this fault to last, the status would otherwise stay as it is through anything.
                    plan.problems.push(Problem::PassFailed(error.to_string()));
                    self.report(&writer, &pxc, platform, &observed, &plan).await?;
                }
                return Err(error);
            }
        }
        self.report(&writer, &pxc, platform, &observed, &plan).await
    }

    async fn detect_platform(&self) -> Result<Platform, Error> {
        let groups = self.runtime.client().list_api_groups().await.tried(|| "list the API groups".to_owned())?.groups;
        let is_openshift = groups.iter().any(|group| group.name == "security.openshift.io");
        Ok(if is_openshift { Platform::OpenShift } else { Platform::Kubernetes })
    }

    fn decide(&self, pxc: &Pxc, platform: Platform, observed: &Observed) -> Result<Plan, Error> {
        let record = &pxc.stored_status()?.galera;
        if pxc.is_terminating() {
            return Ok(plan::teardown(pxc, record, observed));
        }
        let mut plan = plan::plan(pxc, &validate::cluster(pxc, &self.settings, platform), record, observed);
        let key = Key::of(pxc);
        if self.old_crd.recall(&key, || Some(String::new())).is_some() {
            plan.record.agent_images.clear();
        }
        plan.steps.retain(|step| {
            let refusal = self.refusals.recall(&key, || step.request());
            plan.problems.extend(refusal.clone());
            refusal.is_none()
        });
        Ok(plan)
    }

    /// Stores the intent, then acts on it. What is refused joins the plan's problems.
    async fn carry_out(&self, writer: &Writer, pxc: &mut Pxc, plan: &mut Plan) -> Result<(), Error> {
        let mut status = pxc.stored_status()?.clone();
        if status.galera != plan.record {
            status.galera = plan.record.clone();
            match writer.set_status(pxc, &status).await {
                // The notes can be done without, and a recovery cannot.
                Err(Error::StatusPruned) if !plan.record.agent_images.is_empty() => {
                    self.old_crd.note(&Key::of(pxc), String::new(), ());
                    plan.look_again = Some(Duration::ZERO);
                    return Ok(());
                }
                stored => *pxc = stored?,
            }
        }
        for notice in plan.notices.drain(..) {
            writer.publish(pxc, notice).await;
        }
        let hands = Hands { writer, engines: self.engines.as_ref(), now: self.runtime.now() };
        for step in &plan.steps {
            let problem = match hands.take(pxc, step).await {
                Ok(()) => continue,
                Err(Failure::Passing(error)) => return Err(error),
                Err(Failure::Told(problem)) => problem,
            };
            if let Some(request) = step.request() {
                self.refusals.note(&Key::of(pxc), request, problem.clone());
            }
            if matches!(problem, Problem::OrderFailed { .. } | Problem::RotationFailed(_)) {
                plan.look_again = Some(ENGINE_RETRY);
            }
            let is_relied_on = matches!(problem, Problem::RotationFailed(_));
            plan.problems.push(problem);
            if is_relied_on {
                break;
            }
        }
        Ok(())
    }

    /// Writes the status if it has changed, and says when to look again.
    async fn report(
        &self,
        writer: &Writer,
        pxc: &Pxc,
        platform: Platform,
        observed: &Observed,
        plan: &Plan,
    ) -> Result<Option<Duration>, Error> {
        let previous = pxc.stored_status()?;
        let cluster = validate::cluster(pxc, &self.settings, platform).ok().filter(|_| !pxc.is_terminating());
        let status = status::next(pxc, cluster.as_ref(), previous, observed, plan);
        let is_gone = pxc.is_terminating() && pxc.metadata.finalizers.as_ref().is_none_or(Vec::is_empty);
        if status != *previous && !is_gone {
            writer.set_status(pxc, &status).await?;
            for warning in status::warnings(previous, &plan.problems) {
                writer.publish(pxc, warning).await;
            }
        }
        let is_calm = plan.problems.is_empty() && plan.activities.is_empty() && status.ready == status.size;
        let interval = if is_calm { IDLE_INTERVAL } else { TROUBLED_INTERVAL };
        Ok(Some(plan.look_again.map_or(interval, |wait| wait.min(interval))))
    }
}
