//! One member's pod: the engine, and the agent beside it.

use std::{collections::BTreeMap, net::IpAddr, sync::Arc, time::Duration};

use async_trait::async_trait;
use k8s_openapi::api::core::v1::{Container, Event, Pod};
use kube::{
    Api, Resource, ResourceExt,
    api::{ObjectMeta, PostParams},
};
use quorate_rsm::{Hold, Report, Reporter};
use quorate_simulator::{CONTROL_PLANE, Cluster, PodContext, Process};
use tokio::time::Instant;

use super::{
    Consensus, GroupKey,
    agent::Agent,
    group::{Engine, Group, Ordinal, Seat, Storage},
    locate,
    profile::Profile,
};
use crate::scenario::Fault;

const SHUTDOWN_TIME: Duration = Duration::from_secs(1);
const MECHANISM: &str = "KB_RSM_ROLE_UPDATE_MECHANISM";

pub(super) struct Member {
    consensus: Consensus,
    context: PodContext,
    pub key: GroupKey,
    ordinal: Ordinal,
    id: u64,
    address: IpAddr,
    profile: Profile,
    /// Whether the agent creates its Events itself.
    is_direct: bool,
    pub agent: Agent,
}

impl Member {
    /// Starts the engine, if `context` is a pod of an RSM that has a role probe.
    pub(super) fn start(consensus: &Consensus, context: &PodContext) -> Option<Arc<Self>> {
        let (pod, cluster) = (context.pod(), context.cluster());
        let containers = &pod.spec.as_ref()?.containers;
        let environments = || containers.iter().filter_map(|container| context.env(&container.name));
        let is_direct = environments().find_map(|env| env.get(MECHANISM))? == "DirectAPIServerEventUpdate";
        let env = environments().find(|env| env.contains_key("KB_RSM_INIT_REPLICAS"))?;
        let (key, ordinal) = locate(&pod.namespace()?, &pod.name_any())?;
        let profile = Profile::read(&cluster, &key.0, &key.1)?;
        let address = pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok()?;
        let reporter = Reporter::new(pod.uid()?, profile.failure_threshold());
        let installers = pod.spec.as_ref()?.init_containers.iter().flatten();

        let pulled = context.claim_uids().iter().find_map(|claim| consensus.1.lock().claims.get(claim).cloned());
        let mut state = consensus.0.lock();
        state.engines_started += 1;
        let (id, up_at, timeline) = (state.engines_started, Instant::now() + state.start_time, state.timeline.clone());
        let has_fault = |fault, it: &Container| state.has_fault(fault, it.image.as_deref().unwrap_or_default());
        let is_broken = containers.iter().any(|it| has_fault(Fault::BrokenImage, it));
        let is_old = installers.chain(containers).any(|it| has_fault(Fault::OldAgent, it));
        let group = state.groups.entry(key.clone()).or_insert_with(|| Group::new(&key.1, timeline, cluster.clone()));
        group.needs_majority = profile.needs_majority();
        let faults = is_broken.then_some(Fault::BrokenImage).into_iter().collect();
        let storage = Storage { claims: context.claim_uids().to_vec(), node: context.node().to_owned() };
        group.engines.insert(ordinal, Engine { id, storage, up_at, faults, expelled: false, doomed: false });
        let opened = group.open_volumes((ordinal, context.claim_uids()), pulled, &profile);
        let disaster =
            if is_broken { None } else { opened.and_then(|()| take_seat(group, ordinal, &profile, env)).err() };
        drop(state);

        disaster.into_iter().for_each(|disaster| cluster.fail(disaster));
        let member = Arc::new(Self {
            consensus: consensus.clone(),
            context: context.clone(),
            key,
            ordinal,
            id,
            address,
            profile,
            is_direct,
            agent: Agent::new(reporter, is_old),
        });
        consensus.0.lock().agents.insert(address, Arc::downgrade(&member));
        Some(member)
    }

    pub(super) fn uid(&self) -> &str {
        self.context.pod().metadata.uid.as_deref().unwrap_or_default()
    }

    pub(super) fn is_reached_from(&self, machine: &str) -> bool {
        self.context.cluster().reaches(machine, self.context.node())
    }

    /// Returns what the engine's `preStop` hook asks of the agent. The simulated kubelet does not run such a hook.
    fn hold(&self) -> Option<Hold> {
        let hook = self.context.pod().spec.as_ref()?.containers.first()?.lifecycle.as_ref()?.pre_stop.as_ref()?;
        Hold::from_path(hook.http_get.as_ref()?.path.as_deref()?)
    }

    /// A probe between the scheduled ones, if the agent takes one.
    pub(super) fn probe_extra(self: &Arc<Self>) {
        if !self.agent.reporter.lock().takes_extra_probes() {
            return;
        }
        let (output, now) = (self.probe_role(), self.context.cluster().now());
        if let Some(report) = self.agent.observe(|it| it.observe_extra(output, now)).filter(|_| self.is_direct) {
            // The answer does not wait for the Event.
            let member = self.clone();
            tokio::spawn(async move { member.announce(&report).await });
        }
    }

    /// Sends `report` on its way as an Event. An error is the output of a readiness check that carries it.
    async fn announce(&self, report: &Report) -> Result<(), String> {
        let event = report_event(self.context.pod(), report);
        if self.consensus.0.lock().has_fault(Fault::LateReports, "") {
            self.consensus.0.lock().withheld.push(event);
        } else if self.is_direct {
            // As with the real agent, a report that cannot be stored does not fail the check.
            if self.is_reached_from(CONTROL_PLANE) {
                let _ = publish(&self.context.cluster(), &event).await;
            }
        } else {
            return Err(report.to_string());
        }
        Ok(())
    }

    /// What the role probe prints, or why it fails.
    fn probe_role(&self) -> Result<String, String> {
        let has = |fault| {
            let has = |group: &mut Group| group.engines.get(&self.ordinal).is_some_and(|it| it.faults.contains(&fault));
            self.consensus.with_group(&self.key, has) == Some(true)
        };
        if has(Fault::FailingProbe) {
            return Err("action-0: the command failed (exit status: 127): sh: 1: db-role: not found".to_owned());
        }
        self.role().map(|role| if has(Fault::UnknownRole) { "standby".to_owned() } else { role })
    }

    /// The engine's role, or why it gives none.
    fn role(&self) -> Result<String, String> {
        let role = self.consensus.with_group(&self.key, |group| {
            let leader = group.leader().filter(|leader| group.hears(self.ordinal, *leader));
            let seat = *group.seats.get(&self.ordinal)?;
            let engine = group.engines.get(&self.ordinal).filter(|_| group.is_alive(self.ordinal))?;
            Some(match (leader, seat) {
                _ if leader == Some(self.ordinal) || engine.faults.contains(&Fault::FalseLeader) => {
                    self.profile.leader_role()
                }
                (None, _) if group.needs_majority => "",
                (_, Seat::Voter) => self.profile.follower_role(),
                (_, Seat::Learner) => self.profile.learner_role(),
            })
        });
        role.flatten().map(str::to_owned).ok_or_else(|| "the engine does not answer".to_owned())
    }
}

/// Does what a start script does: found the group, or join it unasked where no action would.
fn take_seat(
    group: &mut Group,
    ordinal: Ordinal,
    profile: &Profile,
    env: &BTreeMap<String, String>,
) -> Result<(), String> {
    let founders: Ordinal = env.get("KB_RSM_INIT_REPLICAS").and_then(|count| count.parse().ok()).unwrap_or(0);
    let founding = env.get("KB_RSM_INITIALIZED").is_none_or(|it| it != "true") && ordinal < founders;
    let owner = env.get("KB_RSM_OWNER_UID").cloned().unwrap_or_default();
    match &group.founders {
        Some((first_owner, first))
            if founding && *first_owner == owner && *first != founders && profile.has_actions() =>
        {
            let (pod, name) = (group.pod(ordinal), &group.name);
            return Err(format!(
                "{pod} founds a second group of {founders}, though {first} pods already founded {name}"
            ));
        }
        Some((first_owner, _)) if *first_owner == owner => {}
        // An RSM that was deleted and made again is a new group.
        _ if founding => {
            group.founders = Some((owner, founders));
            group.seats = (0..founders).map(|founder| (founder, Seat::Voter)).collect();
            group.copies.clear();
            group.client.start_over();
        }
        _ => {}
    }
    if !group.seats.contains_key(&ordinal) && !profile.has("memberJoinAction") {
        let seat = if profile.has("promoteAction") { Seat::Learner } else { Seat::Voter };
        group.applicants.insert(ordinal, seat);
    }
    // An engine that needs no join action copies the data again by itself.
    if !profile.has("memberJoinAction") {
        group.copies.remove(&ordinal);
    }
    group.note_copy(ordinal);
    Ok(())
}

#[async_trait]
impl Process for Member {
    async fn run(&self) -> i32 {
        let _stop = Stop(self);
        self.context.terminating().await;
        if let Some(hold) = self.hold() {
            self.agent.delay_stop(&self.context.pod().name_any(), hold).await;
        }
        tokio::time::sleep(SHUTDOWN_TIME).await;
        0
    }

    async fn probe(&self, container: &str) -> Result<(), String> {
        if !self.context.env(container).is_some_and(|env| env.contains_key(MECHANISM)) {
            return self.role().map(drop);
        }
        let (output, now) = (self.probe_role(), self.context.cluster().now());
        let news = self.agent.observe(|reporter| reporter.observe(output, now));
        let report = if self.is_direct { news } else { self.agent.reporter.lock().for_readiness_check() };
        match report {
            Some(report) => self.announce(&report).await,
            None => Ok(()),
        }
    }
}

/// Takes the engine and the agent away, however the pod's run ends.
struct Stop<'a>(&'a Member);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        let Member { consensus, key, ordinal, id, address, agent, .. } = self.0;
        agent.die();
        let mut state = consensus.0.lock();
        state.agents.retain(|at, member| at != address || !std::ptr::eq(member.as_ptr(), self.0));
        if let Some(group) = state.groups.get_mut(key) {
            group.engines.retain(|at, engine| at != ordinal || engine.id != *id);
            group.leader();
        }
    }
}

fn report_event(pod: &Pod, report: &Report) -> Event {
    let generate_name = Some(format!("{}-", pod.name_any()));
    Event {
        metadata: ObjectMeta { generate_name, namespace: pod.namespace(), ..ObjectMeta::default() },
        involved_object: pod.object_ref(&()),
        type_: Some("Normal".to_owned()),
        reason: Some("checkRole".to_owned()),
        message: Some(report.to_string()),
        ..Event::default()
    }
}

pub(super) async fn publish(cluster: &Cluster, event: &Event) -> kube::Result<()> {
    let events = Api::namespaced(cluster.client(), &event.namespace().unwrap_or_default());
    events.create(&PostParams::default(), event).await.map(drop)
}
