//! One reconcile: observe, plan, confirm, store the snapshots, act, report.

use std::{borrow::Cow, sync::Arc, time::Duration};

use kube::api::Preconditions;
use quorate_common::{Controller, Error, Notice, Runtime, Writer, names};
use serde_json::json;

use crate::{
    crd::{Reason, Spec, State, Status},
    keys,
    observe::{Lister, Merge, Observed, Observer, SERVICE, SLICE, live_pods},
    plan::{self, Plan, Problem, Served, Step},
    restore::{Outcome, restore},
    status, validate,
};

/// No watch tells that a quota has been raised or an admission rule lifted.
const RETRY_REFUSED: Duration = Duration::from_secs(30);

/// Runs the operator until the future is dropped.
pub async fn run(runtime: Runtime) {
    let mut controller = Controller::new(&runtime, keys::MANAGER, status::readiness);
    let operator = Arc::new(Operator { observer: Observer::new(&mut controller), lister: Lister::default(), runtime });
    controller.run(move |merge| operator.clone().reconcile(merge)).await;
}

struct Operator {
    runtime: Runtime,
    observer: Observer,
    lister: Lister,
}

impl Operator {
    async fn reconcile(self: Arc<Self>, cached: Arc<Merge>) -> Result<Option<Duration>, Error> {
        if cached.is_terminating() && !cached.has_finalizer(keys::FINALIZER) {
            return Ok(None);
        }
        let writer = Writer::new(&self.runtime, keys::MANAGER, cached.as_ref());
        let mut pass = Pass { writer, runtime: &self.runtime, merge: Merge::clone(&cached) };
        let Some(spec) = pass.checked_spec(&cached).await? else { return Ok(None) };
        let stored = cached.stored_status()?;
        let plan = plan::plan(&cached, &spec, stored, &self.observer.cached(&cached, &spec));
        let is_steady = plan.follow_ups.is_empty()
            && plan.restores.is_empty()
            && !status::moves_a_source(stored, &plan)
            && cached.has_finalizer(keys::FINALIZER)
            && !cached.is_terminating();
        if pass.pass_on_readiness(&plan).await? && is_steady {
            return pass.report(&spec, &plan).await.map(|()| None);
        }

        // Caches only tell whether there is anything to do. What is done is decided again from live reads.
        let Some(live) = pass.writer.reread(&cached).await? else { return Ok(None) };
        pass.merge = live.clone();
        let Some(spec) = pass.checked_spec(&live).await? else { return Ok(None) };
        let mut observed = self.observer.live(&pass.writer, &live, &spec).await?;
        let mut plan = plan::plan(&live, &spec, live.stored_status()?, &observed);
        // This takes a list of the whole namespace, so it waits until a source is to go or to come back.
        if !plan.restores.is_empty() || plan.steps.iter().any(|step| matches!(step, Step::DeleteSource { .. })) {
            observed.merges = self.lister.live(&pass.writer, &live).await?;
            plan = plan::plan(&live, &spec, live.stored_status()?, &observed);
        }
        pass.carry_out(&spec, plan, &observed).await
    }
}

/// The writes of one reconcile.
struct Pass<'a> {
    writer: Writer,
    runtime: &'a Runtime,
    /// As of the last write.
    merge: Merge,
}

impl Pass<'_> {
    /// The spec to work from. An invalid one is reported instead, but must not keep a deleted merge's sources from
    /// coming back, and for that the status is enough.
    async fn checked_spec<'a>(&mut self, merge: &'a Merge) -> Result<Option<Cow<'a, Spec>>, Error> {
        let mistakes = match validate::spec(merge) {
            Ok(spec) => return Ok(Some(Cow::Borrowed(spec))),
            Err(mistakes) => mistakes,
        };
        let stored = merge.stored_status()?;
        // The ports may be what is wrong. Those of the live Service stay served whatever the spec says.
        let mut spec = Spec { ports: Spec::default().ports, ..merge.spec.clone().unwrap_or_default() };
        spec.services.retain(|name| names::is_service_name(name));
        spec.service_name = stored.service_name.clone().unwrap_or(spec.service_name);
        if merge.is_terminating() {
            return Ok(Some(Cow::Owned(spec)));
        }
        let plan = Plan {
            sources: stored.sources.clone(),
            ready_endpoints: stored.ready_endpoints.unwrap_or(0),
            problems: mistakes.into_iter().map(Problem::InvalidSpec).collect(),
            ..Plan::default()
        };
        self.report(&spec, &plan).await.map(|()| None)
    }

    /// Writes, with no live read, the slices in which only pods' readiness has changed, since traffic waits on it. However
    /// stale the rest of the view, that moves no pod. Says whether these were all the plan's steps.
    async fn pass_on_readiness(&self, plan: &Plan) -> Result<bool, Error> {
        let mut written = 0;
        for step in &plan.steps {
            if let Step::WriteSlice { desired, same_pods_as: Some(cached), .. } = step {
                match self.writer.apply_if(desired, cached.clone()).await {
                    Ok(()) => written += 1,
                    // The pass that follows tries again, and reports.
                    Err(error) if error.status().is_some() => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(written == plan.steps.len())
    }

    async fn carry_out(mut self, spec: &Spec, mut plan: Plan, observed: &Observed) -> Result<Option<Duration>, Error> {
        if !self.merge.has_finalizer(keys::FINALIZER) {
            if self.merge.is_terminating() {
                return Ok(None);
            }
            self.merge = self.writer.set_finalizer(&self.merge, keys::FINALIZER, true).await?;
        }
        self.store(status::before_acting(self.merge.stored_status()?, &plan)).await?;

        let all_are_back = self.restore_sources(&mut plan).await?;
        let finishing = self.merge.is_terminating() && all_are_back;
        let mut refusals = self.take_each(spec, if finishing { &plan.teardown } else { &plan.steps }, observed).await?;
        if refusals.is_empty() && !finishing {
            refusals = self.take_each(spec, &plan.follow_ups, observed).await?;
        }
        plan.problems.extend(refusals);

        let refused = plan.problems.iter().any(|it| matches!(it, Problem::Refused(_) | Problem::RestoreFailed { .. }));
        if finishing && !refused {
            return self.writer.set_finalizer(&self.merge, keys::FINALIZER, false).await.map(|_| None);
        }
        self.report(spec, &plan).await?;
        Ok(refused.then_some(RETRY_REFUSED))
    }

    /// Says whether every released source is now back, or need not be.
    async fn restore_sources(&self, plan: &mut Plan) -> Result<bool, Error> {
        let mut all_are_back = true;
        for source in plan.sources.iter_mut().filter(|source| source.state == State::Restoring) {
            let name = &source.name;
            let Some(snapshot) = source.snapshot.as_ref().filter(|_| plan.restores.contains(name)) else {
                all_are_back = false;
                continue;
            };
            match restore(&self.writer, name, snapshot).await? {
                Outcome::Restored(lost) => {
                    self.publish(Notice::normal("SourceRestored", format!("restored Service {name}"))).await;
                    if !lost.is_empty() {
                        let message =
                            format!("{name} could not get back its {}, and has a new one", lost.join(" and "));
                        self.publish(Notice::warning("AddressChanged", message)).await;
                    }
                }
                // It may be terminating, which the next look will tell.
                Outcome::AlreadyThere => all_are_back = false,
                Outcome::Needless => {}
                Outcome::Refused(why) => {
                    all_are_back = false;
                    source.reason = Some(Reason::RestoreFailed);
                    plan.problems.push(Problem::RestoreFailed { name: name.clone(), why });
                }
            }
        }
        Ok(all_are_back)
    }

    /// One step that the API server turns down must not keep the others, and so the endpoints, from being taken.
    async fn take_each(&self, spec: &Spec, steps: &[Step], observed: &Observed) -> Result<Vec<Problem>, Error> {
        let mut refusals = Vec::new();
        for step in steps {
            match self.take(spec, step, observed).await {
                Err(error) if error.status().is_some() && !error.is_stale() => {
                    refusals.push(Problem::Refused(error.to_string()))
                }
                other => other?,
            }
        }
        Ok(refusals)
    }

    async fn take(&self, spec: &Spec, step: &Step, observed: &Observed) -> Result<(), Error> {
        let (writer, merged) = (&self.writer, &spec.service_name);
        match step {
            Step::CreateService(service) => {
                writer.create(SERVICE, service.body()).await?;
                self.publish(Notice::normal("ServiceCreated", format!("created Service {merged}"))).await;
            }
            Step::RepairService(patch) => writer.json_patch(SERVICE, merged, patch.clone()).await?,
            Step::DeleteService { uid } => writer.delete(SERVICE, merged, uid).await?,
            Step::WriteSlice { desired, exists: true, .. } => writer.apply(desired, None).await?,
            Step::WriteSlice { desired, service_uid, .. } => match writer.read(SLICE, desired.name()).await? {
                // A stranger's slice of that name is not written to: the server refuses the creation.
                Some(live) if !live.is_controlled_by(service_uid) && !live.is_ours() => {
                    writer.create(SLICE, desired.body()).await?
                }
                // Either there is none, or it is ours and has lost its labels.
                live => writer.apply(desired, live.as_ref()).await?,
            },
            Step::DeleteSlice { name, uid } => writer.delete(SLICE, name, uid).await?,
            Step::SetLabel { workload, present } => {
                tracing::info!(kind = %workload.kind, name = workload.name, present, "setting the pod label");
                let labels = json!({keys::pod_label(merged): present.then_some(keys::YES)});
                let patch =
                    json!({"metadata": {"uid": workload.uid}, "spec": {"template": {"metadata": {"labels": labels}}}});
                writer.merge(workload.kind, &workload.name, &patch).await?;
            }
            Step::DeleteSource { source, live } => {
                // The plan went by the pod cache. If the live pods differ, their events are on the way.
                let Some(selector) = source.serving().and_then(|it| it.selector()) else { return Ok(()) };
                if source
                    .obstacle(spec, &Served::by(&observed.slices, spec.strategy), &live_pods(writer, selector).await?)
                    .is_none()
                {
                    let as_snapshotted = Preconditions {
                        uid: Some(live.uid.clone()),
                        resource_version: Some(live.resource_version.clone()),
                    };
                    writer.delete_if(SERVICE, &source.name, as_snapshotted).await?;
                    let message = format!("deleted Service {}, whose pods {merged} now serves", source.name);
                    self.publish(Notice::normal("SourceDeleted", message)).await;
                }
            }
        }
        Ok(())
    }

    async fn report(&mut self, spec: &Spec, plan: &Plan) -> Result<(), Error> {
        let (status, warnings) =
            status::after_acting(&self.merge, spec, self.merge.stored_status()?, plan, self.runtime.now());
        if self.store(status).await? {
            for warning in warnings {
                self.publish(warning).await;
            }
        }
        Ok(())
    }

    /// Writes `status` if it is new, and says whether it was.
    async fn store(&mut self, status: Status) -> Result<bool, Error> {
        let previous = self.merge.stored_status()?;
        if status == *previous {
            return Ok(false);
        }
        let notices = status::transitions(previous, &status);
        self.merge = self.writer.set_status(&self.merge, &status).await?;
        for notice in notices {
            self.publish(notice).await;
        }
        Ok(true)
    }

    async fn publish(&self, notice: Notice) {
        self.writer.publish(&self.merge, notice).await;
    }
}
