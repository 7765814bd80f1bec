//! Watches every change for the ways in which an operator can harm a group.

use k8s_openapi::api::core::v1;
use kube::ResourceExt;
use quorate_common::Partial;
use quorate_simulator::{Change, Cluster};
use serde::de::IgnoredAny;
use tokio::time::{Duration, Instant, sleep};

use super::{
    Consensus, GroupKey,
    group::{Group, Ordinal, Seat, Storage},
    locate,
    profile::Profile,
};
use crate::{
    backups::Engine,
    machine_guard::OUT_OF_SERVICE,
    operators::operator_name,
    scenario::Fault,
    timeline::{self, altered, begins_deletion, condition, field},
};

type Pod = Partial<v1::Pod, IgnoredAny>;

const ROLE: &str = "kubeblocks.io/role";
/// How long two pods may have the leader label after an old leader of the operator has written one of the labels.
const CORRECTION_TIME: Duration = Duration::from_secs(10);

impl Consensus {
    /// Fails the run if `change` is an operator's, and a disaster.
    pub(crate) fn judge(&self, change: &Change) {
        let Some(cluster) = self.0.lock().cluster.clone() else { return };
        if let Some(disaster) = self.observe_backups(change).or_else(|| self.disaster(&cluster, change)) {
            cluster.fail(disaster);
        }
    }

    fn disaster(&self, cluster: &Cluster, change: &Change) -> Option<String> {
        let (namespace, by_operator) = (change.namespace.as_deref()?, operator_name(&change.actor).is_some());
        let blind_time = self.0.lock().blind_time.clone();
        let key = |name: &str| (namespace.to_owned(), name.to_owned());
        let seems_stopped = |name: &str| {
            self.with_group(&key(name), |it| it.last_stop).flatten().is_some_and(|at| blind_time.hides(at))
        };
        let profile = |name: &str| {
            (by_operator && !seems_stopped(name))
                .then(|| Profile::read(cluster, namespace, name))?
                .filter(|it| !it.is_stopping())
        };
        match change.kind.as_str() {
            "ReplicatedStateMachine" if *field(&change.before, "/spec/replicas") == 0 => {
                self.with_group(&key(&change.name), |group| group.last_stop = Some(Instant::now()));
                None
            }
            "Pod" if begins_deletion(change) => {
                let (key, ordinal) = locate(namespace, &change.name)?;
                let profile = profile(&key.1);
                self.with_group(&key, |group| {
                    let has_role = field(&change.before, timeline::ROLE).is_string();
                    let serves = group.is_alive(ordinal) && has_role && condition(&change.before, "Ready").is_some();
                    let holder = profile.as_ref().and_then(Profile::holder).filter(|_| serves);
                    if let Some(holder) = holder.filter(|_| group.will_keep_quorum() && !blind_time.has_old_leader()) {
                        return Some(format!("the operator deleted {} while {holder} holds the group", change.name));
                    }
                    if by_operator {
                        group.sound.amend(|sound| sound.iter_mut().for_each(|it| it.retain(|other| *other != ordinal)));
                    }
                    let lost = doom(group, [ordinal]) && !group.seemed_to_keep_quorum(Instant::now(), &blind_time);
                    // No update can keep a majority of one or two voters, and `Parallel` asks not to.
                    let avoidable = group.seated(Seat::Voter).count() > 2 && !profile?.updates_all_at_once();
                    // To the operator, an engine whose probe fails is down.
                    let seems_down = group.engines.get(&ordinal)?.faults.contains(&Fault::FailingProbe);
                    (lost && avoidable && !(seems_down && blind_time.is_of_seed()))
                        .then(|| format!("the operator deleted {}, which cost {} its quorum", change.name, key.1))
                })?
            }
            "Pod" if by_operator && altered(change, timeline::ROLE).is_some() => {
                let ((_, name), _) = locate(namespace, &change.name)?;
                let leader = profile(&name)?.leader_role().to_owned();
                let both = labelled_at_once(cluster, namespace, &name, &leader)?;
                if !blind_time.has_old_leader() {
                    return Some(both);
                }
                // Two operators can each label another pod, because no request changes two pods at once.
                let (cluster, namespace) = (cluster.clone(), namespace.to_owned());
                tokio::spawn(async move {
                    sleep(CORRECTION_TIME).await;
                    if let Some(both) = labelled_at_once(&cluster, &namespace, &name, &leader) {
                        cluster.fail(format!("{both}, and did not correct it"));
                    }
                });
                None
            }
            "PersistentVolumeClaim" if by_operator && begins_deletion(change) => {
                let (head, ordinal) = locate(namespace, &change.name)?;
                let is_its = |key: &&GroupKey| key.0 == head.0 && head.1.ends_with(&format!("-{}", key.1));
                let key = self.0.lock().groups.keys().rfind(is_its)?.clone();
                if let Some(uid) = Profile::read(cluster, namespace, &key.1).as_ref().and_then(Profile::loading) {
                    // A founder that has led has proved its copy, even if it is down again when the deletion arrives.
                    let is_founded = |it: &mut Group| {
                        it.restored.as_ref().is_some_and(|it| it.uid == uid) && (it.has_led || it.is_alive(0))
                    };
                    return (self.with_group(&key, is_founded)? != (ordinal > 0))
                        .then(|| format!("the operator deleted {} at the wrong step of a Restore", change.name));
                }
                let others = self.with_group(&key, |group| {
                    let others = group.seated(Seat::Voter).filter(|other| *other != ordinal);
                    others.filter_map(|other| group.copies.get(&other).cloned()).collect::<Vec<_>>()
                })?;
                let is_last = !others.iter().any(|copy| survives(cluster, namespace, copy));
                is_last.then(|| {
                    format!("the operator deleted {}, though no other member of {} has the data", change.name, key.1)
                })
            }
            "StatefulSet" => {
                let size = |object| Ordinal::try_from(field(object, "/spec/replicas").as_u64()?).ok();
                let removed = size(&change.after)?..size(&change.before)?;
                let read =
                    (by_operator && !removed.is_empty()).then(|| Profile::read(cluster, namespace, &change.name));
                if read??.has("memberLeaveAction") {
                    profile(&change.name)?;
                    return self.with_group(&key(&change.name), |group| ghost_among(group, &removed))?;
                }
                // An engine with no such action is taken to drop its members by itself, unless it is stopped.
                if removed.start > 0 {
                    self.with_group(&key(&change.name), |group| removed.for_each(|ordinal| group.unseat(ordinal)));
                }
                None
            }
            _ => None,
        }
    }
}

/// Describes the pods of a group that have the `leader` label, if there are several.
fn labelled_at_once(cluster: &Cluster, namespace: &str, group: &str, leader: &str) -> Option<String> {
    let is_member = |pod: &Pod| locate(namespace, &pod.name_any()).is_some_and(|((_, it), _)| it == group);
    let pods = cluster.list::<Pod>(namespace);
    let leaders = pods.iter().filter(|pod| is_member(pod) && pod.labels().get(ROLE).is_some_and(|it| it == leader));
    let leaders: Vec<_> = leaders.map(ResourceExt::name_any).collect();
    (leaders.len() > 1).then(|| format!("the operator labelled {} {leader} at once", leaders.join(" and ")))
}

/// Whether the PVCs of this copy exist, and its machine is not gone.
fn survives(cluster: &Cluster, namespace: &str, copy: &Storage) -> bool {
    let claims = cluster.list::<v1::PersistentVolumeClaim>(namespace);
    let exists = |uid: &String| {
        claims.iter().any(|it| it.metadata.uid.as_ref() == Some(uid) && it.metadata.deletion_timestamp.is_none())
    };
    let taints =
        cluster.get::<v1::Node>("", &copy.node).map(|node| node.spec.and_then(|it| it.taints).unwrap_or_default());
    copy.claims.iter().all(exists) && taints.is_some_and(|taints| taints.iter().all(|it| it.key != OUT_OF_SERVICE))
}

/// Notes that these pods are on their way out, and says whether that costs the quorum.
fn doom(group: &mut Group, pods: impl IntoIterator<Item = Ordinal>) -> bool {
    let had_quorum = group.will_keep_quorum();
    for ordinal in pods {
        group.engines.entry(ordinal).and_modify(|engine| engine.doomed = true);
    }
    had_quorum && !group.will_keep_quorum()
}

fn ghost_among(group: &Group, removed: &std::ops::Range<Ordinal>) -> Option<String> {
    let ghost = group.seats.keys().find(|ordinal| removed.contains(ordinal))?;
    Some(format!("the operator removed the pod of {}, which is still a member of {}", group.pod(*ghost), group.name))
}
