//! Reads what a fault is injected into, and which machines a step is about.

use std::collections::BTreeMap;

use anyhow::{Context, anyhow, ensure};
use quorate_simulator::CONTROL_PLANE;

use super::{Fault, Machines, Subject, Target, parse::Written};
use crate::{consensus::ACTIONS, galera, ndb, operators};

/// The machines that are no nodes.
pub(super) const OTHER_MACHINES: [&str; 2] = [CONTROL_PLANE, operators::MACHINE];

impl Written {
    pub(super) fn nodes(&mut self, text: &str) -> anyhow::Result<Machines> {
        if let Some(node) = node(text) {
            return Ok(node);
        }
        let pods = self.subject(text)?;
        ensure!(matches!(&*pods.kind, "pod" | "pods"), "`{text}` names no node: write `node/node-1`, or `pod/etcd-0`");
        Ok(Machines::Of(pods))
    }

    fn partition(&mut self, into: &str) -> anyhow::Result<Target> {
        ensure!(
            self.from.as_ref().is_none_or(|from| !from.is_empty()),
            "`from` is empty; leave it out to cut all links"
        );
        let namespace = self.namespace.clone().unwrap_or_else(|| "default".to_owned());
        let from = self.from.take().unwrap_or_default();
        let from = from.iter().map(|text| far_side(text, &namespace)).collect::<anyhow::Result<_>>()?;
        let side = match other_machine(into).or_else(|| node(into)) {
            Some(machine) => {
                // It was only there for the pods in `from`.
                self.namespace = None;
                machine
            }
            None => self.nodes(into)?,
        };
        Ok(Target::Partition { side, from })
    }

    pub(super) fn target(&mut self, fault: Fault) -> anyhow::Result<Target> {
        if fault == Fault::UnreachableAgents && self.into.is_none() {
            return Ok(Target::Everything);
        }
        let mut into =
            |example| self.into.take().ok_or_else(|| anyhow!("{fault} needs a target, such as `into: {example}`"));
        Ok(match fault {
            Fault::Crash
            | Fault::Hang
            | Fault::Election
            | Fault::FalseLeader
            | Fault::FailingProbe
            | Fault::UnknownRole
            | Fault::UnreachableAgents
            | Fault::FullVolume
            | Fault::HangingWrites
            | Fault::Unschedulable
            | Fault::FullMemory
            | Fault::SlowStart => {
                let text = into("pod/etcd-0")?;
                let pods = self.subject(&text)?;
                ensure!(matches!(&*pods.kind, "pod" | "pods"), "{fault} goes into pods: write `into: pod/etcd-0`");
                ensure!(!fault.awaits_its_pod() || pods.name.is_some(), "{fault} needs the pod's name");
                Target::Pods(pods)
            }
            Fault::NodeFailure | Fault::NodeLoss | Fault::OutOfService | Fault::Cordon => {
                let text = into("pod/etcd-0")?;
                Target::Machines(self.nodes(&text)?)
            }
            Fault::Partition => {
                let text = into("pod/etcd-0")?;
                self.partition(&text)?
            }
            Fault::ExhaustedQuota | Fault::FailingWrites | Fault::ConflictingWrites => Target::Named(into("services")?),
            Fault::BrokenImage | Fault::MissingImage => Target::Named(into("etcd:broken")?),
            Fault::LostChunk | Fault::AlteredChunk => Target::Named(into("nightly")?),
            Fault::OldAgent => Target::Named(into("rsm-agent:1")?),
            Fault::FailingAction | Fault::IdleAction | Fault::SlowAction => {
                let action = into("member-leave")?;
                let steps = [&galera::STEPS[..], &ndb::STEPS].concat();
                let of_backups = if fault == Fault::IdleAction { &[][..] } else { &crate::backups::STEPS };
                let known = [&ACTIONS[..], if fault == Fault::SlowAction { &steps } else { &[] }, of_backups].concat();
                ensure!(known.contains(&&*action), "`{action}` is no action; choose from {}", known.join(", "));
                Target::Named(action)
            }
            Fault::ClockAhead => {
                let days = into("300d")?.strip_suffix('d').and_then(|days| days.parse().ok());
                Target::Days(days.context("clock-ahead goes a number of days ahead: write `into: 300d`")?)
            }
            Fault::LostEvents
            | Fault::StorageDown
            | Fault::StorageRefuses
            | Fault::PurgedLogs
            | Fault::LocalVolumes
            | Fault::ZonalVolumes
            | Fault::LateReports
            | Fault::OperatorDown
            | Fault::OperatorCrashLoop
            | Fault::SlowWatches => Target::Everything,
        })
    }
}

fn node(text: &str) -> Option<Machines> {
    text.strip_prefix("node/").filter(|name| !name.is_empty()).map(|name| Machines::Node(name.to_owned()))
}

fn other_machine(text: &str) -> Option<Machines> {
    OTHER_MACHINES.into_iter().find(|name| *name == text).map(Machines::Other)
}

/// One entry of a partition's `from`.
fn far_side(text: &str, namespace: &str) -> anyhow::Result<Machines> {
    let pod = text.strip_prefix("pod/").map(|name| Subject {
        kind: "pod".to_owned(),
        name: Some(name.to_owned()),
        namespace: namespace.to_owned(),
        labels: BTreeMap::new(),
        filter: None,
    });
    let machines = other_machine(text).or_else(|| node(text)).or(pod.map(Machines::Of));
    machines.with_context(|| format!("`{text}` is no machine: write control-plane, operator, node/NAME or pod/NAME"))
}
