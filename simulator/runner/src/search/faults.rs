//! The faults that a seed draws from. None of them destroys data, and each is healed.

use std::collections::BTreeSet;

use fastrand::Rng;
use quorate_simulator::Mishap;

use super::{
    episodes::{Episode, pick},
    script::Topic,
};
use crate::{
    backups,
    consensus::ACTIONS,
    galera, ndb,
    operators::operator_name,
    play::Outcome,
    scenario::Fault,
    timeline::{field, text},
};

/// What there is to break, as a run without drawn faults has shown.
#[derive(Default)]
pub(super) struct Targets {
    pub(super) operators: BTreeSet<String>,
    nodes: BTreeSet<String>,
    /// The keys that select each pod, or the pods of each Deployment, with the verb's value first.
    pods: BTreeSet<String>,
    /// The kinds that the operators write.
    kinds: BTreeSet<String>,
}

impl Targets {
    pub(super) fn of(outcome: &Outcome) -> Self {
        let mut targets = Self::default();
        for change in &outcome.journal {
            if let Some(operator) = operator_name(&change.actor) {
                targets.operators.insert(operator.to_owned());
                targets.kinds.insert(change.kind.clone());
            }
            let namespace =
                change.namespace.iter().filter(|it| *it != "default").map(|it| format!(", namespace: {it}"));
            let namespace: String = namespace.collect();
            match (change.kind.as_str(), text(field(&change.after, "/metadata/ownerReferences/0/kind"))) {
                ("Node", _) => targets.nodes.insert(change.name.clone()),
                ("Pod", "StatefulSet") => targets.pods.insert(format!("pod/{}{namespace}", change.name)),
                // Their names change, so one is known by its node.
                ("Pod", "ReplicaSet") => field(&change.after, "/spec/nodeName").as_str().is_some_and(|node| {
                    targets.pods.insert(format!("pods, where: {{spec: {{nodeName: {node}}}}}{namespace}"))
                }),
                _ => false,
            };
        }
        targets
    }

    fn runs(&self, operator: &str) -> bool {
        self.operators.contains(operator)
    }

    /// Every fault that can be drawn, as often as it is likely.
    fn choices(&self) -> Vec<Choice> {
        use Fault::*;
        let mut faults =
            vec![NodeFailure, NodeFailure, NodeLoss, OutOfService, Partition, Partition, Partition, Cordon];
        faults.extend([OperatorDown, OperatorCrashLoop, SlowWatches, LostEvents, FailingWrites, ConflictingWrites]);
        faults.push(ExhaustedQuota);
        if !self.pods.is_empty() {
            faults.extend([Crash; 4]);
        }
        if self.runs("rsm") {
            faults.extend([Hang, Election, FailingProbe, LateReports]);
        }
        if self.runs("pxc") {
            faults.extend([HangingWrites, PurgedLogs, FullVolume]);
        }
        if self.runs("ndb") {
            faults.extend([SlowStart, FullVolume, FullMemory]);
        }
        if ["rsm", "pxc", "ndb"].iter().any(|operator| self.runs(operator)) {
            faults.extend([UnreachableAgents, StorageDown, StorageRefuses, FailingAction, SlowAction, SlowAction]);
            faults.push(Unschedulable);
        }
        let of_pods = [Choice::Deletion, Choice::Eviction].into_iter().filter(|_| !self.pods.is_empty());
        faults
            .into_iter()
            .map(Choice::Fault)
            .chain(of_pods)
            .chain(Mishap::ALL.iter().copied().map(Choice::Mishap))
            .collect()
    }

    /// The actions of the operators' engines that `fault` can be injected into.
    fn actions(&self, fault: Fault) -> Vec<&'static str> {
        let is_slow = fault == Fault::SlowAction;
        let lists: [(bool, &[_]); 4] = [
            (true, &backups::STEPS),
            (self.runs("rsm"), &ACTIONS),
            (self.runs("pxc") && is_slow, &galera::STEPS),
            (self.runs("ndb") && is_slow, &ndb::STEPS),
        ];
        lists.into_iter().filter(|(applies, _)| *applies).flat_map(|(_, actions)| actions).copied().collect()
    }

    pub(super) fn topics(&self) -> impl Iterator<Item = Topic> {
        self.choices().into_iter().map(Choice::topic)
    }

    pub(super) fn draw(&self, random: &mut Rng) -> Episode {
        let choice = *pick(random, &self.choices());
        let pod = random.choice(&self.pods).cloned().unwrap_or_default();
        match choice {
            Choice::Fault(fault) => self.inject(fault, &pod, random),
            Choice::Mishap(mishap) => {
                let furthest = *pick(random, &[2, 6, 20]);
                Episode::new(choice.topic(), format!("mishap: {mishap}:{}", random.u8(1..=furthest)))
            }
            Choice::Deletion => Episode::new(choice.topic(), format!("delete: {pod}")),
            Choice::Eviction => Episode::new(choice.topic(), format!("evict: {pod}")),
        }
    }

    fn inject(&self, fault: Fault, pod: &str, random: &mut Rng) -> Episode {
        let machines = self.nodes.iter().map(|node| format!("node/{node}"));
        let mut machines: Vec<_> = machines.collect();
        random.shuffle(&mut machines);
        // A node with a pod is more likely to matter.
        let node = if pod.starts_with("pod/") && random.bool() { pod.to_owned() } else { machines[0].clone() };
        let into = match fault {
            Fault::Crash | Fault::Hang | Fault::Election | Fault::FailingProbe | Fault::HangingWrites => pod.to_owned(),
            Fault::FullVolume | Fault::FullMemory => pod.to_owned(),
            // These wait for a pod of that name, so its deletion follows.
            Fault::Unschedulable | Fault::SlowStart if pod.starts_with("pod/") => {
                let episode = Episode::new(Choice::Fault(fault).topic(), format!("inject: {fault}, into: {pod}"));
                return episode.then(format!("delete: {pod}")).until(format!("heal: {fault}"));
            }
            Fault::Unschedulable | Fault::SlowStart => return Episode::new(Topic::Wait, "wait: 1s"),
            Fault::NodeFailure | Fault::NodeLoss | Fault::Cordon => node,
            // An administrator may say so only of a machine that is switched off.
            Fault::OutOfService => {
                let step = |fault| format!("inject: {fault}, into: {}", machines[0]);
                let episode = Episode::new(Choice::Fault(fault).topic(), step(Fault::NodeFailure)).then(step(fault));
                return episode.until(format!("heal: {fault}")).until(format!("heal: {}", Fault::NodeFailure));
            }
            Fault::Partition => match random.u8(..6) {
                0 => format!("{node}, from: [control-plane]"),
                1 => format!("{node}, from: [operator]"),
                2 if machines.len() > 1 => format!("{}, from: [{}]", machines[0], machines[1]),
                3 => "operator, from: [control-plane]".to_owned(),
                _ => node,
            },
            Fault::FailingWrites | Fault::ConflictingWrites | Fault::ExhaustedQuota => {
                random.choice(&self.kinds).cloned().unwrap_or_default()
            }
            Fault::FailingAction | Fault::SlowAction => (*pick(random, &self.actions(fault))).to_owned(),
            _ => String::new(),
        };
        let step = if into.is_empty() { format!("inject: {fault}") } else { format!("inject: {fault}, into: {into}") };
        let episode = Episode::new(Choice::Fault(fault).topic(), step);
        if fault.is_momentary() { episode } else { episode.until(format!("heal: {fault}")) }
    }
}

#[derive(Clone, Copy)]
enum Choice {
    Fault(Fault),
    Mishap(Mishap),
    Deletion,
    Eviction,
}

impl Choice {
    fn topic(self) -> Topic {
        match self {
            Self::Fault(fault) => Topic::Fault(fault.to_string()),
            Self::Mishap(mishap) => mishap_topic(mishap),
            Self::Deletion => Topic::Fault("deleted pod".to_owned()),
            Self::Eviction => Topic::Fault("evicted pod".to_owned()),
        }
    }
}

/// A pod's crash and an operator's have the same name.
pub(super) fn mishap_topic(mishap: Mishap) -> Topic {
    Topic::Fault(format!("mishap {mishap}"))
}
