//! The Job controller: runs pods until enough have succeeded, too many have failed, or time is up.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use k8s_openapi::api::{
    batch::v1::{Job, JobCondition, JobSpec, JobStatus},
    core::v1::Pod,
};

use super::{
    Alarm, Controller,
    access::{Access, claim, count, is_terminating, log_refusal, uid},
    events::Warning,
    pods,
};
use crate::{
    api::{Record, Result, selects},
    clock::{plus, seconds},
};

const COMPONENT: &str = "job-controller";
/// The most pods that one pass creates for a Job.
const BURST: usize = 500;

/// The tally of each unfinished Job, by UID.
#[derive(Default)]
pub(super) struct Jobs(BTreeMap<String, Tally>);

/// How each pod of a Job has fared. A real cluster keeps this in finalizers on the pods; this controller cannot crash.
#[derive(Default)]
struct Tally {
    pods: BTreeMap<String, Fate>,
    last_failure: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Active,
    Succeeded,
    Failed,
    /// Deleted because the Job was suspended or has too many.
    Dismissed,
}

impl Controller for Jobs {
    fn is_concerned(record: &Record) -> bool {
        record.kind.is::<Job>() || record.kind.is::<Pod>()
    }

    fn pass(&mut self, api: &Access, alarm: &mut Alarm) {
        let mut tallies = std::mem::take(&mut self.0);
        for job in api.list::<Job>("").iter().filter(|job| !is_terminating(&***job)) {
            let (Some(spec), Some(status)) = (&job.spec, &job.status) else { continue };
            if let Some(end) = holds(status, "Complete").or(holds(status, "Failed")) {
                let expiry = spec.ttl_seconds_after_finished.zip(end.last_transition_time.as_ref());
                if expiry.is_some_and(|(ttl, ended)| alarm.has_come(plus(ended.0, seconds(ttl)), api)) {
                    log_refusal(api.delete(&**job));
                }
                continue;
            }
            let mut tally = tallies.remove(uid(&**job)).unwrap_or_default();
            log_refusal(Run { api, job, spec, status: status.clone(), tally: &mut tally, alarm }.reconcile());
            self.0.insert(uid(&**job).to_owned(), tally);
        }
    }
}

impl Tally {
    /// A pod that is deleted before it has succeeded has failed.
    fn observe(&mut self, pods: &[Arc<Pod>], now: Timestamp) {
        for pod in pods {
            self.pods.entry(uid(&**pod).to_owned()).or_insert(Fate::Active);
        }
        for (pod_uid, fate) in self.pods.iter_mut().filter(|(_, fate)| **fate == Fate::Active) {
            *fate = match pods.iter().find(|pod| uid(&***pod) == pod_uid) {
                Some(pod) if pods::phase(pod) == "Succeeded" => Fate::Succeeded,
                Some(pod) if !pods::has_finished(pod) && !is_terminating(&**pod) => Fate::Active,
                _ => Fate::Failed,
            };
            if *fate == Fate::Failed {
                self.last_failure = Some(now);
            }
        }
    }

    fn count(&self, wanted: Fate) -> usize {
        self.pods.values().filter(|fate| **fate == wanted).count()
    }
}

fn holds<'a>(status: &'a JobStatus, type_: &str) -> Option<&'a JobCondition> {
    status.conditions.iter().flatten().find(|condition| condition.type_ == type_ && condition.status == "True")
}

fn size(number: Option<i32>) -> usize {
    number.and_then(|number| number.try_into().ok()).unwrap_or(0)
}

/// One pass over one unfinished Job.
struct Run<'a> {
    api: &'a Access,
    job: &'a Job,
    spec: &'a JobSpec,
    status: JobStatus,
    tally: &'a mut Tally,
    alarm: &'a mut Alarm,
}

/// A condition's reason and message.
type Cause<'a> = (&'a str, &'a str);

impl Run<'_> {
    fn reconcile(mut self) -> Result<()> {
        let selector = self.spec.selector.clone().unwrap_or_default();
        let pods = claim(self.api, self.job, |pod: &Pod| selects(&selector, pod.metadata.labels.as_ref()))?;
        self.tally.observe(&pods, self.api.clock().now());
        let (leaving, active): (Vec<_>, Vec<_>) =
            pods.iter().map(Arc::as_ref).filter(|pod| !pods::has_finished(pod)).partition(|pod| is_terminating(*pod));
        self.track_suspension();
        self.status.active = count(active.len());
        self.status.succeeded = count(self.tally.count(Fate::Succeeded));
        self.status.failed = count(self.tally.count(Fate::Failed));
        self.status.ready = count(active.iter().filter(|pod| pods::is_ready(pod)).count()).or(Some(0));
        self.status.terminating = count(leaving.len()).or(Some(0));

        // The outcome is announced first. It becomes final once no pod runs any more.
        self.decide_outcome(&active);
        let outcome = [("FailureTarget", "Failed"), ("SuccessCriteriaMet", "Complete")]
            .into_iter()
            .find_map(|(interim, last)| Some((holds(&self.status, interim)?.clone(), last)));
        match outcome {
            Some((interim, last)) if active.is_empty() && leaving.is_empty() => self.conclude(&interim, last),
            Some(_) => active.iter().try_for_each(|pod| self.api.delete(*pod))?,
            None => self.scale(&active)?,
        }
        if self.job.status.as_ref() != Some(&self.status) {
            self.api.update_status(&Job { status: Some(self.status), ..self.job.clone() })?;
        }
        Ok(())
    }

    fn is_suspended(&self) -> bool {
        self.spec.suspend == Some(true)
    }

    fn track_suspension(&mut self) {
        match (self.is_suspended(), holds(&self.status, "Suspended").is_some()) {
            (true, false) => self.set_condition("Suspended", "True", ("JobSuspended", "Job suspended")),
            (false, true) => self.set_condition("Suspended", "False", ("JobResumed", "Job resumed")),
            _ => {}
        }
        let started = self.status.start_time.take().unwrap_or(self.api.clock().time());
        self.status.start_time = (!self.is_suspended()).then_some(started);
    }

    fn decide_outcome(&mut self, active: &[&Pod]) {
        if holds(&self.status, "FailureTarget").or(holds(&self.status, "SuccessCriteriaMet")).is_some() {
            return;
        }
        let limit = size(self.spec.backoff_limit);
        let restarts: usize = active.iter().map(|pod| restarts(pod)).sum();
        let deadline = self.spec.active_deadline_seconds.zip(self.status.start_time.as_ref());
        let deadline = deadline.map(|(allowed, started)| plus(started.0, seconds(allowed)));
        let succeeded = self.tally.count(Fate::Succeeded);
        if self.tally.count(Fate::Failed) > limit || restarts >= limit.max(1) {
            self.set_condition(
                "FailureTarget",
                "True",
                ("BackoffLimitExceeded", "Job has reached the specified backoff limit"),
            );
        } else if deadline.is_some_and(|deadline| self.alarm.has_come(deadline, self.api)) {
            self.set_condition(
                "FailureTarget",
                "True",
                ("DeadlineExceeded", "Job was active longer than specified deadline"),
            );
        } else if active.is_empty() && succeeded >= size(self.spec.completions.or(Some(1))) {
            self.set_condition(
                "SuccessCriteriaMet",
                "True",
                ("CompletionsReached", "Reached expected number of succeeded pods"),
            );
        }
    }

    fn conclude(&mut self, interim: &JobCondition, last: &str) {
        let (reason, message) =
            (interim.reason.as_deref().unwrap_or_default(), interim.message.as_deref().unwrap_or_default());
        self.set_condition(last, "True", (reason, message));
        if last == "Complete" {
            self.status.completion_time = Some(self.api.clock().time());
        } else {
            Warning::new(COMPONENT, reason, message.to_owned()).record(self.api, self.job);
        }
    }

    fn scale(&mut self, active: &[&Pod]) -> Result<()> {
        let succeeded = self.tally.count(Fate::Succeeded);
        let wanted = match self.spec.completions {
            _ if self.is_suspended() => 0,
            Some(completions) => size(Some(completions)).saturating_sub(succeeded).min(size(self.spec.parallelism)),
            // Without a number of completions, the first success means that the work has run out.
            None if succeeded > 0 => active.len(),
            None => size(self.spec.parallelism),
        };
        for pod in active.iter().skip(wanted) {
            self.tally.pods.insert(uid(*pod).to_owned(), Fate::Dismissed);
            self.api.delete(*pod)?;
        }
        let failures = self.tally.count(Fate::Failed).try_into().unwrap_or(u32::MAX);
        let retry = self.tally.last_failure.map(|failed| plus(failed, pods::backoff(failures)));
        if retry.is_some_and(|retry| !self.alarm.has_come(retry, self.api)) {
            return Ok(());
        }
        for _ in (active.len()..wanted).take(BURST) {
            if let Err(error) = self.api.create(&pods::from_template(&self.spec.template, self.job)) {
                Warning::new(COMPONENT, "FailedCreate", format!("Error creating: {error}")).record(self.api, self.job);
                break;
            }
        }
        Ok(())
    }

    fn set_condition(&mut self, type_: &str, status: &str, (reason, message): Cause) {
        let now = Some(self.api.clock().time());
        let conditions = self.status.conditions.get_or_insert_default();
        conditions.retain(|condition| condition.type_ != type_);
        conditions.push(JobCondition {
            type_: type_.to_owned(),
            status: status.to_owned(),
            reason: Some(reason.to_owned()),
            message: Some(message.to_owned()),
            last_probe_time: now.clone(),
            last_transition_time: now,
        });
    }
}

fn restarts(pod: &Pod) -> usize {
    let containers = pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
    // The containers restart together, so one failure would otherwise count once for each.
    size(containers.map(|container| container.restart_count).max())
}
