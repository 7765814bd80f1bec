//! The `inject` and `heal` steps.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, ensure};
use quorate_simulator::WriteFailure;

use super::Stage;
use crate::{
    models::Models,
    scenario::{Fault, Target},
    timeline::name,
};

const DAY: Duration = Duration::from_secs(24 * 3600);

/// The faults that are in effect, each with what it was injected into.
pub(super) type Injected = BTreeMap<Fault, Vec<Victim>>;

#[derive(Default)]
pub(super) struct Victim {
    namespace: String,
    /// A pod, a node, an image, a type of action or a kind.
    name: String,
    days: u16,
}

impl Victim {
    fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }
}

impl Stage {
    pub(super) async fn inject(&mut self, fault: Fault, target: &Target) -> anyhow::Result<()> {
        self.check_relevance(fault, target)?;
        if let Target::Partition { side, from } = target {
            self.partition(side, from)?;
            self.remember(fault, "");
            return Ok(());
        }
        for victim in self.victims(fault, target)? {
            let into = if victim.name.is_empty() { "" } else { " into " };
            self.timeline.fault(format_args!("inject {fault}{into}{}", victim.name));
            self.await_effect(fault, &victim.name);
            self.switch(fault, &victim, true).await?;
            self.injected.entry(fault).or_default().push(victim);
        }
        Ok(())
    }

    /// Notes a fault that another step has put into effect, so that `heal` can end it.
    pub(super) fn remember(&mut self, fault: Fault, name: &str) {
        self.injected.entry(fault).or_default().push(Victim::named(name));
    }

    pub(super) async fn heal(&mut self, fault: Fault) -> anyhow::Result<()> {
        let victims = self.injected.remove(&fault).with_context(|| format!("there is no {fault} to heal"))?;
        self.timeline.fault(format_args!("heal {fault}"));
        self.review_effects(Some(fault));
        for victim in victims {
            self.switch(fault, &victim, false).await?;
        }
        Ok(())
    }

    fn victims(&self, fault: Fault, target: &Target) -> anyhow::Result<Vec<Victim>> {
        let subject = match target {
            Target::Everything | Target::Partition { .. } => return Ok(vec![Victim::default()]),
            Target::Named(name) => return Ok(vec![Victim::named(name)]),
            Target::Machines(machines) => {
                return Ok(self.machines(machines)?.iter().map(|name| Victim::named(name)).collect());
            }
            Target::Days(days) => {
                return Ok(vec![Victim { name: format!("{days} days"), days: *days, ..Victim::default() }]);
            }
            Target::Pods(subject) => subject,
        };
        let victim = |name| Victim { namespace: subject.namespace.clone(), name, days: 0 };
        if fault.awaits_its_pod() {
            return Ok(subject.name.clone().map(victim).into_iter().collect());
        }
        let pods = self.select_some(subject)?;
        Ok(pods.iter().map(|pod| victim(name(pod).to_owned())).collect())
    }

    async fn switch(&self, fault: Fault, Victim { namespace, name, days }: &Victim, on: bool) -> anyhow::Result<()> {
        let (cluster, Models { consensus, galera, .. }) = (&self.cluster, &self.models);
        match fault {
            Fault::Crash => cluster.crash_pod(namespace, name)?,
            Fault::NodeFailure | Fault::NodeLoss => {
                if on {
                    cluster.stop_node(name)?
                } else {
                    cluster.start_node(name)?
                }
                if on && fault == Fault::NodeLoss {
                    self.delete_node(name).await?;
                }
            }
            // A partition has two sides, so `inject` starts it and only its healing comes here.
            Fault::Partition => cluster.heal_partitions(),
            Fault::OutOfService => self.set_out_of_service(name, on).await?,
            Fault::LocalVolumes => cluster.use_local_volumes(on),
            Fault::ZonalVolumes => cluster.use_zonal_volumes(on),
            Fault::MissingImage => cluster.set_missing_image(name, on),
            Fault::Cordon => self.cordon(name, on).await?,
            Fault::PurgedLogs => galera.purge_logs(),
            Fault::Unschedulable => cluster.set_unschedulable(namespace, name, on),
            Fault::ExhaustedQuota => cluster.exhaust_quota(name, on)?,
            Fault::FailingWrites => cluster.fail_writes(name, on.then_some(WriteFailure::InternalError))?,
            Fault::ConflictingWrites => cluster.fail_writes(name, on.then_some(WriteFailure::Conflict))?,
            Fault::LostEvents => cluster.drop_events(on),
            Fault::Election => {
                ensure!(consensus.elect(namespace, name), "{name} is not a running voter of a group with a quorum")
            }
            Fault::Hang | Fault::FalseLeader | Fault::FailingProbe | Fault::UnknownRole => {
                // A pod that has restarted since is healed already.
                ensure!(consensus.afflict(namespace, name, fault, on) || !on, "{name} runs no engine of an RSM");
            }
            Fault::LateReports => {
                self.models.set_fault(fault, name, on);
                if !on {
                    consensus.release_reports().await?;
                }
            }
            Fault::BrokenImage
            | Fault::OldAgent
            | Fault::FailingAction
            | Fault::IdleAction
            | Fault::SlowAction
            | Fault::SlowStart
            | Fault::HangingWrites
            | Fault::FullVolume
            | Fault::FullMemory
            | Fault::UnreachableAgents
            | Fault::StorageDown
            | Fault::StorageRefuses
            | Fault::LostChunk
            | Fault::AlteredChunk => self.models.set_fault(fault, name, on),
            Fault::OperatorDown => self.operators.treat(|treatment| treatment.down = on),
            Fault::OperatorCrashLoop => self.operators.treat(|treatment| treatment.crash_loop = on),
            Fault::SlowWatches => self.operators.treat(|treatment| treatment.slow_watches = on),
            Fault::ClockAhead => {
                let lead = DAY * u32::from(if on { *days } else { 0 });
                self.operators.treat(|treatment| treatment.clock_lead = lead);
            }
        }
        Ok(())
    }
}
