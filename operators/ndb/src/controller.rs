//! One reconcile: observe, plan, confirm, apply, report.

use std::{sync::Arc, time::Duration};

use kube::ResourceExt;
use quorate_common::{Controller, Error, Key, Notice, Refusals, Runtime, Writer};

use crate::{
    Settings,
    apply::Hands,
    crd::Ndb,
    engine::Engines,
    keys,
    names::Names,
    observe::{Observed, Observer},
    plan::{self, Plan, Problem, Teardown, Wait},
    polls::{self, Polls},
    status,
    tasks::Tasks,
};

/// A stranger's object may go, and patience may run out, with no event to say so.
const INTERVAL: Duration = Duration::from_secs(30);

/// Runs the operator until the future is dropped.
pub async fn run(runtime: Runtime, settings: Settings, engines: Arc<dyn Engines>) {
    let mut controller = Controller::new(&runtime, keys::MANAGER, status::readiness);
    let operator = Arc::new(Operator {
        observer: Observer::new(&mut controller),
        polls: Polls::new(engines.clone(), controller.waker()),
        tasks: Tasks::new(engines, controller.waker()),
        refusals: Refusals::default(),
        runtime,
        settings,
    });
    let keeper = operator.clone();
    controller.when_gone(move |resource| keeper.forget(resource));
    controller
        .run(move |ndb| {
            let operator = operator.clone();
            async move { operator.reconcile(Ndb::clone(&ndb)).await.map(|()| Some(INTERVAL)) }
        })
        .await;
}

struct Operator {
    runtime: Runtime,
    settings: Settings,
    observer: Observer,
    polls: Polls,
    tasks: Tasks,
    refusals: Refusals<Problem>,
}

impl Operator {
    async fn reconcile(&self, mut ndb: Ndb) -> Result<(), Error> {
        let (key, names) = (Key::of(&ndb), Names::of(&ndb));
        let writer = Writer::new(&self.runtime, keys::MANAGER, &ndb);
        if ndb.is_terminating() {
            // The garbage collector removes the pods and the other children.
            self.forget(&key);
            let deletes_claims = ndb.finalizers().iter().any(|finalizer| finalizer == keys::DELETE_CLAIMS);
            return if deletes_claims { self.finalize(&writer, &ndb).await } else { Ok(()) };
        }
        let mut observed = self.observer.cached(&writer, &ndb, self.runtime.now()).await?;
        let login = plan::operator_password(&names, &observed);
        if !polls::hear(&self.polls, &key, &mut observed, login.as_ref()) {
            return Ok(());
        }
        let mut plan = self.decide(&ndb, &mut observed);

        // Caches only tell whether there is anything to do. What is done is decided again from live reads.
        let stored = ndb.stored_status()?;
        let finishes = status::next(&ndb, stored, &observed, &plan).processed_generation != stored.processed_generation;
        if !plan.steps.is_empty() || is_new_snapshot(&ndb, &observed, &plan) || finishes {
            let earlier = observed.heard;
            observed = self.observer.live(&writer, &ndb, self.runtime.now()).await?;
            // After the rest, so that none of it can belong to a later resource of the same name.
            let version = &ndb.metadata.resource_version;
            if writer.reread(&ndb).await?.is_none_or(|live| live.metadata.resource_version != *version) {
                return Ok(());
            }
            let login = plan::operator_password(&names, &observed);
            polls::confirm(&self.polls, &key, &mut observed, login.as_ref(), &earlier).await;
            plan = self.decide(&ndb, &mut observed);
            if let Err(error) = self.carry_out(&writer, &mut ndb, &observed, &mut plan).await {
                if !error.is_stale() {
                    // Were this fault to last, the status would otherwise stay as it is through anything.
                    // Only a repeat is an error, since that lets a queued edit in.
                    match error.to_string() {
                        why if status::tells_of(ndb.stored_status()?, &why) => plan.problems.push(Problem::Failed(why)),
                        why => plan.wait = Some(Wait::Retry(why)),
                    }
                    report(&writer, &mut ndb, &observed, &plan).await?;
                }
                return Err(error);
            }
        }
        self.tasks.want_only(&key, plan.goal.as_ref());
        report(&writer, &mut ndb, &observed, &plan).await
    }

    /// Deletes the claims and the generated Secrets once the pods are gone, and then lets the resource go.
    async fn finalize(&self, writer: &Writer, ndb: &Ndb) -> Result<(), Error> {
        let observed = self.observer.live(writer, ndb, self.runtime.now()).await?;
        let named = |other: &Ndb| {
            let spec = other.spec.as_ref().ok().filter(|_| other.uid() != ndb.uid())?;
            Some([spec.tde_secret_name.clone(), spec.servers().root_password_secret_name.clone()])
        };
        let named_by_others = writer.list(named).await?.into_iter().flatten().flatten().flatten().collect();
        let (steps, is_done) = match plan::teardown(ndb, &observed, &named_by_others) {
            Teardown::Stop(steps) => (steps, false),
            Teardown::Delete(steps) => (steps, true),
            Teardown::StillInUse => {
                let message = "the claims and Secrets are kept, because the pods were left running";
                writer.publish(ndb, Notice::warning("StillInUse", message)).await;
                (Vec::new(), true)
            }
        };
        let hands = Hands { writer, tasks: &self.tasks, resource: &Key::of(ndb) };
        for step in &steps {
            if let Err(problem) = hands.take(step).await? {
                writer.publish(ndb, Notice::warning("SyncError", problem.to_string())).await;
                return Ok(());
            }
        }
        if is_done {
            writer.set_finalizer(ndb, keys::DELETE_CLAIMS, false).await?;
        }
        Ok(())
    }

    fn decide(&self, ndb: &Ndb, observed: &mut Observed) -> Plan {
        let key = Key::of(ndb);
        observed.task = self.tasks.latest(&key);
        let mut plan = plan::plan(ndb, &self.settings, observed);
        let recall =
            |(position, step): (_, &plan::Step)| Some((position, self.refusals.recall(&key, || step.request())?));
        if let Some((position, problem)) = plan.steps.iter().enumerate().find_map(recall) {
            plan.steps.truncate(position);
            plan.problems.push(problem);
        }
        plan
    }

    /// Stores the intent, then acts on it. What is refused joins the plan's problems.
    async fn carry_out(
        &self,
        writer: &Writer,
        ndb: &mut Ndb,
        observed: &Observed,
        plan: &mut Plan,
    ) -> Result<(), Error> {
        if is_new_snapshot(ndb, observed, plan) {
            report(writer, ndb, observed, plan).await?;
        }
        for notice in plan.notices.drain(..) {
            writer.publish(ndb, notice).await;
        }
        let hands = Hands { writer, tasks: &self.tasks, resource: &Key::of(ndb) };
        for step in &plan.steps {
            if let Err(problem) = hands.take(step).await? {
                if let Some(request) = step.request() {
                    self.refusals.note(hands.resource, request, problem.clone());
                }
                plan.problems.push(problem);
                break;
            }
        }
        Ok(())
    }

    fn forget(&self, resource: &Key) {
        self.polls.forget(resource);
        self.tasks.forget(resource);
        self.refusals.forget(resource);
    }
}

fn is_new_snapshot(ndb: &Ndb, observed: &Observed, plan: &Plan) -> bool {
    let is_in_status = ndb.status.as_ref().is_ok_and(|status| status.snapshot.is_some());
    plan.snapshot.as_ref() != observed.snapshot().filter(|_| is_in_status)
}

/// Writes the status if it has changed. `ndb` is kept current.
async fn report(writer: &Writer, ndb: &mut Ndb, observed: &Observed, plan: &Plan) -> Result<(), Error> {
    let previous = ndb.stored_status()?;
    let status = status::next(ndb, previous, observed, plan);
    if status != *previous {
        let notices = status::notices(previous, &status, &plan.problems);
        *ndb = writer.set_status(ndb, &status).await?;
        for notice in notices {
            writer.publish(ndb, notice).await;
        }
    }
    Ok(())
}
