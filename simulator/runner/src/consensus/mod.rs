//! A model of the engine in an RSM's pods: a group that elects leaders by majority, reports roles through the real
//! agent's logic, and answers membership Jobs. It fails the run when the operator harms it.

mod action;
mod agent;
mod backups;
mod client;
mod group;
mod guard;
mod member;
mod profile;

use std::{
    collections::BTreeMap,
    net::IpAddr,
    sync::{Arc, Weak},
    time::Duration,
};

use k8s_openapi::api::core::v1::Event;
use parking_lot::Mutex;
use quorate_simulator::{Cluster, Model, PodContext, Process};
use serde_json::{Value, json};

pub(crate) use action::ACTIONS;
use group::{Group, Ordinal, Seat};

use crate::{
    backups::{Job, Store},
    blind_time::BlindTime,
    model_faults::ModelFaults,
    scenario::Fault,
    timeline::Timeline,
};

/// Every group in one cluster.
#[derive(Clone)]
pub(crate) struct Consensus(Arc<Mutex<State>>, Arc<Mutex<Store<String>>>);

struct State {
    /// By namespace and name. A group outlives its pods, as its volumes do.
    groups: BTreeMap<GroupKey, Group>,
    /// The running agents, by their pods' addresses.
    agents: BTreeMap<IpAddr, Weak<member::Member>>,
    /// The faults that are not one engine's.
    faults: ModelFaults,
    /// The reports that `late-reports` holds back.
    withheld: Vec<Event>,
    engines_started: u64,
    /// How long an engine takes to start and catch up.
    start_time: Duration,
    /// Known from the first pod on.
    cluster: Option<Cluster>,
    timeline: Timeline,
    blind_time: BlindTime,
}

type GroupKey = (String, String);

/// The group and ordinal of the pod with this name.
fn locate(namespace: &str, pod: &str) -> Option<(GroupKey, Ordinal)> {
    let (name, ordinal) = pod.rsplit_once('-')?;
    Some(((namespace.to_owned(), name.to_owned()), ordinal.parse().ok()?))
}

impl State {
    fn has_fault(&self, fault: Fault, name: &str) -> bool {
        self.faults.strikes(fault, name)
    }
}

impl Consensus {
    pub(crate) fn new(timeline: Timeline, start_time: Duration, blind_time: BlindTime, faults: ModelFaults) -> Self {
        Self(
            Arc::new(Mutex::new(State {
                groups: BTreeMap::new(),
                agents: BTreeMap::new(),
                faults: faults.clone(),
                withheld: Vec::new(),
                engines_started: 0,
                start_time,
                cluster: None,
                timeline,
                blind_time,
            })),
            Arc::new(Mutex::new(Store::new(faults))),
        )
    }

    /// The group as its engines see it, for `expect: group/NAME`.
    pub(crate) fn describe(&self, namespace: &str, name: &str) -> Option<Value> {
        let key = (namespace.to_owned(), name.to_owned());
        let members: Vec<_> = self.0.lock().agents.values().filter_map(Weak::upgrade).collect();
        let is_left_alone = members.iter().filter(|it| it.key == key).all(|it| it.agent.is_left_alone());
        self.with_group(&key, |group| {
            let leader = group.leader().map(|leader| group.pod(leader));
            let pods = |seat| group.seated(seat).map(|ordinal| group.pod(ordinal)).collect::<Vec<_>>();
            json!({
                "metadata": {"name": name},
                "leader": leader,
                "voters": pods(Seat::Voter),
                "learners": pods(Seat::Learner),
                "failovers": group.failovers,
                "hasLostWrites": group.client.has_lost_writes,
                "isLeftAlone": is_left_alone,
                "restoredFrom": group.restored.as_ref().map(|it| &it.data),
                "storage": self.1.lock().storage.describe(),
            })
        })
    }

    /// The namespace and pod of each group's leader.
    pub(crate) fn leaders(&self) -> Vec<(String, String)> {
        let groups = &mut self.0.lock().groups;
        let leader = |group: &mut Group| group.leader().map(|leader| group.pod(leader));
        groups.iter_mut().filter_map(|((namespace, _), group)| Some((namespace.clone(), leader(group)?))).collect()
    }

    /// Makes `pod` the leader, and says whether it could be.
    pub(crate) fn elect(&self, namespace: &str, pod: &str) -> bool {
        let elect = |(key, ordinal)| self.with_group(&key, |group| group.hand_over(ordinal, "wins an election"));
        locate(namespace, pod).and_then(elect).unwrap_or(false)
    }

    /// Gives the engine in `pod` a fault until it restarts, or cures it. Says whether there is such an engine.
    pub(crate) fn afflict(&self, namespace: &str, pod: &str, fault: Fault, on: bool) -> bool {
        let afflict = |(key, ordinal)| {
            self.with_group(&key, |group| {
                let faults = &mut group.engines.get_mut(&ordinal)?.faults;
                Some(if on { faults.insert(fault) } else { faults.remove(&fault) })
            })?
        };
        locate(namespace, pod).and_then(afflict).is_some()
    }

    /// Sends the reports that `late-reports` has held back, the newest first.
    pub(crate) async fn release_reports(&self) -> kube::Result<()> {
        let (withheld, cluster) = {
            let mut state = self.0.lock();
            (std::mem::take(&mut state.withheld), state.cluster.clone())
        };
        let Some(cluster) = cluster else { return Ok(()) };
        for event in withheld.iter().rev() {
            member::publish(&cluster, event).await?;
            // Far enough apart for a running operator to take each by itself.
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        Ok(())
    }

    fn with_group<T>(&self, key: &GroupKey, look: impl FnOnce(&mut Group) -> T) -> Option<T> {
        self.0.lock().groups.get_mut(key).map(look)
    }
}

impl Model for Consensus {
    fn start(&self, pod: &PodContext) -> Option<Arc<dyn Process>> {
        self.0.lock().cluster.get_or_insert_with(|| pod.cluster());
        match member::Member::start(self, pod) {
            Some(member) => Some(member),
            None => Job::start(self, pod).or_else(|| Some(Arc::new(action::Action::start(self, pod)?))),
        }
    }
}
