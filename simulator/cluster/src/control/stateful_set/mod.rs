//! The StatefulSet controller.

mod members;
mod status;

use std::{collections::BTreeMap, ops::Range, sync::Arc, time::Duration};

use k8s_openapi::api::{
    apps::v1::{ControllerRevision, StatefulSet, StatefulSetSpec},
    core::v1::{PersistentVolumeClaim, Pod},
};

use super::{
    Alarm, Controller,
    access::{Access, claim, is_terminating, log_refusal, name, uid},
    events::{Backoff, Warning},
    pods,
    revisions::{self, Revisions, Workload},
};
use crate::api::{Record, Result, selects};

/// The longest time between two Events about a pod or a claim that cannot be created.
const LONGEST_BACKOFF: Duration = Duration::from_secs(1000);

#[derive(Default)]
pub(super) struct StatefulSets {
    /// For each set whose last pass was refused a pod or a claim, by UID.
    refused: BTreeMap<String, Backoff>,
}

impl Controller for StatefulSets {
    fn is_concerned(record: &Record) -> bool {
        let kind = &record.kind;
        kind.is::<StatefulSet>()
            || kind.is::<Pod>()
            || kind.is::<ControllerRevision>()
            || kind.is::<PersistentVolumeClaim>()
    }

    fn pass(&mut self, api: &Access, alarm: &mut Alarm) {
        let mut earlier = std::mem::take(&mut self.refused);
        for set in api.list::<StatefulSet>("").iter().filter(|set| !is_terminating(&***set)) {
            let Some(spec) = &set.spec else { continue };
            let mut refusals = Vec::new();
            log_refusal(reconcile(api, set, spec, alarm, &mut refusals));
            let Some(first) = refusals.first() else { continue };
            let mut backoff = earlier.remove(uid(&**set)).unwrap_or_else(|| Backoff::new(LONGEST_BACKOFF));
            if backoff.is_due(first, api.clock().now()) {
                for message in refusals {
                    Warning::new("statefulset-controller", "FailedCreate", message).record(api, &**set);
                }
            }
            alarm.set(backoff.due);
            self.refused.insert(uid(&**set).to_owned(), backoff);
        }
    }
}

fn reconcile(
    api: &Access,
    set: &StatefulSet,
    spec: &StatefulSetSpec,
    alarm: &mut Alarm,
    refusals: &mut Vec<String>,
) -> Result<()> {
    let workload = Workload {
        owner: set,
        selector: &spec.selector,
        template: &spec.template,
        hash_label: "controller.kubernetes.io/hash",
        current: set.status.as_ref().and_then(|status| status.current_revision.as_deref()),
    };
    let mut run = Run {
        api,
        set,
        spec,
        revisions: Revisions::reconcile(api, &workload)?,
        pods: BTreeMap::new(),
        alarm,
        refusals,
    };
    run.observe()?;
    log_refusal(run.act());
    // The status must count what was just done, or it would claim this generation with the last one's numbers.
    run.observe()?;
    run.report()?;
    run.revisions.truncate(api, spec.revision_history_limit, run.pods.values().map(|pod| revisions::of_pod(pod)))
}

/// One pass over one set.
struct Run<'a> {
    api: &'a Access,
    set: &'a StatefulSet,
    spec: &'a StatefulSetSpec,
    revisions: Revisions,
    /// By ordinal.
    pods: BTreeMap<i64, Arc<Pod>>,
    alarm: &'a mut Alarm,
    /// The message of a `FailedCreate` Event for each creation that was refused.
    refusals: &'a mut Vec<String>,
}

#[derive(PartialEq)]
enum Progress {
    Done,
    Waiting,
}

impl Run<'_> {
    fn observe(&mut self) -> Result<()> {
        let ordinal = |pod: &Pod| members::ordinal(name(self.set), name(pod));
        let belongs = |pod: &Pod| ordinal(pod).is_some() && selects(&self.spec.selector, pod.metadata.labels.as_ref());
        let pods = claim(self.api, self.set, belongs)?;
        self.pods = pods.into_iter().filter_map(|pod| Some((ordinal(&pod)?, pod))).collect();
        Ok(())
    }

    fn ordinals(&self) -> Range<i64> {
        let start = self.spec.ordinals.as_ref().and_then(|ordinals| ordinals.start).unwrap_or(0).into();
        start..start + i64::from(self.spec.replicas.unwrap_or(1))
    }

    fn is_ordered(&self) -> bool {
        self.spec.pod_management_policy.as_deref() != Some("Parallel")
    }

    fn rolls(&self) -> bool {
        self.spec.update_strategy.as_ref().is_some_and(|strategy| strategy.type_.as_deref() != Some("OnDelete"))
    }

    /// The lowest ordinal that an update reaches, if the spec names one.
    fn partition(&self) -> Option<i64> {
        let partition = self.spec.update_strategy.as_ref()?.rolling_update.as_ref()?.partition?;
        Some(self.ordinals().start + i64::from(partition))
    }

    fn is_available(&mut self, pod: &Pod) -> bool {
        pods::is_available(pod, self.spec.min_ready_seconds, self.api, self.alarm)
    }

    fn is_healthy(&mut self, pod: &Pod) -> bool {
        !is_terminating(pod) && self.is_available(pod)
    }

    fn act(&mut self) -> Result<()> {
        // Under OrderedReady each stage waits for the one before it.
        if self.fill()? == Progress::Waiting && self.is_ordered() {
            return Ok(());
        }
        if self.shrink()? == Progress::Waiting && self.is_ordered() {
            return Ok(());
        }
        if self.rolls() { self.roll() } else { Ok(()) }
    }

    /// Creates the missing pods, lowest ordinal first.
    fn fill(&mut self) -> Result<Progress> {
        let mut progress = Progress::Done;
        for ordinal in self.ordinals().take(self.pods.len() + pods::BURST) {
            match self.pods.get(&ordinal).cloned() {
                Some(pod) if self.is_healthy(&pod) => continue,
                Some(pod) if is_terminating(&*pod) => {}
                Some(pod) if pods::has_finished(&pod) => self.api.delete(&*pod)?,
                Some(pod) if pods::phase(&pod) == "Pending" => self.create_claims(ordinal)?,
                Some(_) => {}
                None => self.create_member(ordinal).inspect_err(|error| {
                    let set = name(self.set);
                    self.refusals
                        .push(format!("create Pod {set}-{ordinal} in StatefulSet {set} failed error: {error}"));
                })?,
            }
            progress = Progress::Waiting;
            if self.is_ordered() {
                break;
            }
        }
        Ok(progress)
    }

    /// Deletes the pods that are no longer wanted, highest ordinal first.
    fn shrink(&mut self) -> Result<Progress> {
        let wanted = self.ordinals();
        let mut surplus: Vec<_> =
            self.pods.clone().into_iter().filter(|(ordinal, _)| !wanted.contains(ordinal)).collect();
        let Some((highest, last)) = surplus.last().cloned() else { return Ok(Progress::Done) };
        if self.is_ordered() {
            // An unhealthy pod may only go if no lower one is unhealthy too.
            let first_unhealthy = surplus.iter().find(|(_, pod)| !self.is_healthy(pod)).map(|(ordinal, _)| *ordinal);
            let may_go = self.is_healthy(&last) || first_unhealthy == Some(highest);
            surplus.retain(|(ordinal, _)| may_go && *ordinal == highest);
        }
        for (ordinal, pod) in surplus.iter().rev().filter(|(_, pod)| !is_terminating(&**pod)) {
            self.remove_member(*ordinal, pod)?;
        }
        Ok(Progress::Waiting)
    }

    /// Replaces the highest outdated pod, once every pod above it is healthy.
    fn roll(&mut self) -> Result<()> {
        let wanted = self.ordinals();
        for ordinal in (self.partition().unwrap_or(wanted.start)..wanted.end).rev() {
            match self.pods.get(&ordinal).cloned() {
                Some(pod) if revisions::of_pod(&pod) != self.revisions.update_name() && !is_terminating(&*pod) => {
                    return self.api.delete(&*pod);
                }
                Some(pod) if self.is_healthy(&pod) => {}
                _ => break,
            }
        }
        Ok(())
    }
}
