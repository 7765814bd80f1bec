//! The DaemonSet controller.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use k8s_openapi::api::{
    apps::v1::{ControllerRevision, DaemonSet, DaemonSetSpec, DaemonSetStatus},
    core::v1::{Node, Pod, PodSpec},
};
use kube::ResourceExt;

use super::{
    Alarm, Controller,
    access::{Access, claim, count, is_terminating, log_refusal, name},
    events::Warning,
    pods,
    revisions::{self, Revisions, Workload},
    taints::{self, NO_EXECUTE, NO_SCHEDULE},
};
use crate::api::{Portion, Record, Result, selects};

#[derive(Default)]
pub(super) struct DaemonSets;

impl Controller for DaemonSets {
    fn is_concerned(record: &Record) -> bool {
        let kind = &record.kind;
        kind.is::<DaemonSet>() || kind.is::<Pod>() || kind.is::<ControllerRevision>() || kind.is::<Node>()
    }

    fn pass(&mut self, api: &Access, alarm: &mut Alarm) {
        for set in api.list::<DaemonSet>("").iter().filter(|set| !is_terminating(&***set)) {
            if let Some(spec) = &set.spec {
                log_refusal(reconcile(api, set, spec, alarm));
            }
        }
    }
}

fn reconcile(api: &Access, set: &DaemonSet, spec: &DaemonSetSpec, alarm: &mut Alarm) -> Result<()> {
    let workload = Workload {
        owner: set,
        selector: &spec.selector,
        template: &spec.template,
        hash_label: revisions::POD_LABEL,
        current: None,
    };
    let revisions = Revisions::reconcile(api, &workload)?;
    let hash = revisions.update.labels().get(revisions::POD_LABEL).map_or("", String::as_str);
    let mut run = Run { api, set, spec, hash, nodes: BTreeSet::new(), pods: BTreeMap::new(), alarm };
    run.observe()?;
    let daemon = daemon_spec(spec);
    for node in api.list::<Node>("") {
        if is_eligible(&daemon, &node, run.pods.contains_key(name(&*node))) {
            run.nodes.insert(node.name_any());
        }
    }
    log_refusal(run.place());
    run.observe()?;
    log_refusal(run.roll());
    run.observe()?;
    run.report()?;
    let used = run.pods.values().flatten().map(|pod| format!("{}-{}", name(set), revisions::of_pod(pod)));
    revisions.truncate(api, spec.revision_history_limit, used.collect::<Vec<_>>().iter().map(String::as_str))
}

fn daemon_spec(spec: &DaemonSetSpec) -> PodSpec {
    let mut pod = spec.template.spec.clone().unwrap_or_default();
    taints::add_daemon_tolerations(&mut pod);
    pod
}

/// A `NoSchedule` taint keeps a new pod off a node, and lets one that is there stay.
fn is_eligible(pod: &PodSpec, node: &Node, has_pod: bool) -> bool {
    let effects: &[&str] = if has_pod { &[NO_EXECUTE] } else { &[NO_EXECUTE, NO_SCHEDULE] };
    pod.node_name.as_deref().is_none_or(|wanted| wanted == name(node))
        && pod.node_selector.as_ref().is_none_or(|selector| pods::has_labels(&node.metadata, selector))
        && taints::untolerated(pod, node, effects).is_empty()
}

/// One pass over one set.
struct Run<'a> {
    api: &'a Access,
    set: &'a DaemonSet,
    spec: &'a DaemonSetSpec,
    /// Of the spec's template.
    hash: &'a str,
    /// Those that should have a pod.
    nodes: BTreeSet<String>,
    /// By node, oldest first.
    pods: BTreeMap<String, Vec<Arc<Pod>>>,
    alarm: &'a mut Alarm,
}

impl Run<'_> {
    fn observe(&mut self) -> Result<()> {
        let mut pods =
            claim(self.api, self.set, |pod: &Pod| selects(&self.spec.selector, pod.metadata.labels.as_ref()))?;
        pods.sort_by_key(|pod| (is_terminating(&**pod), pod.creation_timestamp()));
        self.pods.clear();
        for pod in pods {
            self.pods.entry(pods::node_name(&pod).unwrap_or_default().to_owned()).or_default().push(pod);
        }
        Ok(())
    }

    /// The pod of each eligible node that has one.
    fn daemons(&self) -> Vec<Arc<Pod>> {
        self.nodes.iter().filter_map(|node| self.pods.get(node)?.first().cloned()).collect()
    }

    fn is_available(&mut self, pod: &Pod) -> bool {
        pods::is_available(pod, self.spec.min_ready_seconds, self.api, self.alarm)
    }

    /// Leaves one pod on each eligible node and none elsewhere. A terminating pod keeps its successor waiting.
    fn place(&self) -> Result<()> {
        for (node, pods) in &self.pods {
            for (index, pod) in pods.iter().enumerate().filter(|(_, pod)| !is_terminating(&***pod)) {
                if index > 0 || !self.nodes.contains(node) || pods::has_finished(pod) {
                    self.api.delete(&**pod)?;
                }
            }
        }
        self.nodes.iter().filter(|node| !self.pods.contains_key(*node)).try_for_each(|node| self.create(node))
    }

    fn create(&self, node: &str) -> Result<()> {
        let mut pod = pods::from_template(&self.spec.template, self.set);
        pod.labels_mut().insert(revisions::POD_LABEL.to_owned(), self.hash.to_owned());
        pod.spec = Some(PodSpec { node_name: Some(node.to_owned()), ..daemon_spec(self.spec) });
        self.api.create(&pod).map(drop).inspect_err(|error| {
            let message = format!("Error creating: {error}");
            Warning::new("daemonset-controller", "FailedCreate", message).record(self.api, self.set);
        })
    }

    /// Deletes the outdated pods that are down anyway, and as many others as `maxUnavailable` allows.
    fn roll(&mut self) -> Result<()> {
        let strategy = self.spec.update_strategy.as_ref();
        let Some(strategy) = strategy.filter(|strategy| strategy.type_.as_deref() != Some("OnDelete")) else {
            return Ok(());
        };
        let bound = Portion::of(strategy.rolling_update.as_ref().and_then(|rolling| rolling.max_unavailable.as_ref()));
        let allowed = usize::try_from(bound.rounded_up(self.nodes.len() as i64)).unwrap_or(0);
        let (up, down): (Vec<_>, Vec<_>) =
            self.daemons().into_iter().filter(|pod| !is_terminating(&**pod)).partition(|pod| self.is_available(pod));
        let spare = allowed.saturating_sub(self.nodes.len() - up.len());
        let is_outdated = |pod: &&Arc<Pod>| revisions::of_pod(pod) != self.hash;
        let mut doomed = down.iter().filter(is_outdated).chain(up.iter().filter(is_outdated).take(spare));
        doomed.try_for_each(|pod| self.api.delete(&**pod))
    }

    fn report(&mut self) -> Result<()> {
        let daemons = self.daemons();
        let available = daemons.iter().filter(|pod| self.is_available(pod)).count();
        let updated = daemons.iter().filter(|pod| revisions::of_pod(pod) == self.hash).count();
        let status = Some(DaemonSetStatus {
            observed_generation: self.set.metadata.generation,
            desired_number_scheduled: count(self.nodes.len()).unwrap_or(0),
            current_number_scheduled: count(daemons.len()).unwrap_or(0),
            number_misscheduled: count(self.pods.len() - daemons.len()).unwrap_or(0),
            number_ready: count(daemons.iter().filter(|pod| pods::is_ready(pod)).count()).unwrap_or(0),
            number_available: count(available),
            number_unavailable: count(self.nodes.len() - available),
            updated_number_scheduled: count(updated),
            ..self.set.status.clone().unwrap_or_default()
        });
        if status != self.set.status {
            self.api.update_status(&DaemonSet { status, ..self.set.clone() })?;
        }
        Ok(())
    }
}
