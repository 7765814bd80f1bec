//! Refuses the faults that can have no effect. A scenario would pass under them without having tested anything.

use anyhow::ensure;

use super::Stage;
use crate::{
    consensus::ACTIONS,
    galera, ndb,
    scenario::{Fault, Target},
    timeline::name,
};

const DATABASES: &[&str] = &["rsm", "pxc", "ndb"];

/// The operators, one of which must run for the fault to matter. None if it is a fault of Kubernetes.
fn operators_for(fault: Fault, target: &Target) -> Option<&'static [&'static str]> {
    let is_among = |steps: &[&str]| matches!(target, Target::Named(step) if steps.contains(&step.as_str()));
    Some(match fault {
        Fault::LateReports => &["rsm"],
        Fault::PurgedLogs => &["pxc"],
        Fault::SlowStart => &["ndb"],
        Fault::OldAgent => &["rsm", "pxc"],
        Fault::FailingAction | Fault::IdleAction | Fault::SlowAction if is_among(&ACTIONS) => &["rsm"],
        Fault::SlowAction if is_among(&galera::STEPS) => &["pxc"],
        Fault::SlowAction if is_among(&ndb::STEPS) => &["ndb"],
        Fault::FailingAction | Fault::SlowAction | Fault::UnreachableAgents => DATABASES,
        Fault::StorageDown | Fault::StorageRefuses | Fault::LostChunk | Fault::AlteredChunk => DATABASES,
        Fault::OperatorDown | Fault::OperatorCrashLoop | Fault::SlowWatches | Fault::ClockAhead => {
            &["rsm", "svc-merger", "pxc", "ndb"]
        }
        Fault::FailingWrites | Fault::ConflictingWrites => &["rsm", "svc-merger", "pxc", "ndb"],
        _ => return None,
    })
}

impl Stage {
    pub(super) fn check_relevance(&self, fault: Fault, target: &Target) -> anyhow::Result<()> {
        if let Some(needed) = operators_for(fault, target) {
            ensure!(
                needed.iter().any(|name| self.operators.names().contains(name)),
                "{fault} can have no effect, because the scenario applies no resource of {}",
                needed.join(" or ")
            );
        }
        let Target::Pods(subject) = target else { return Ok(()) };
        for pod in self.select(subject)? {
            let labels = &pod["metadata"]["labels"];
            let is_pxc = labels["app.kubernetes.io/name"] == "percona-xtradb-cluster";
            let is_galera = is_pxc && labels["app.kubernetes.io/component"] == "pxc";
            let is_ndb = labels[ndb::CLUSTER_LABEL].is_string();
            let (fits, wanted) = match fault {
                Fault::UnreachableAgents => (is_pxc || is_ndb, "a pod of pxc or ndb; leave out `into`"),
                Fault::FullVolume => (is_galera || is_ndb, "a Galera node or a pod of ndb"),
                Fault::HangingWrites => (is_galera, "a Galera node"),
                Fault::FullMemory => (is_ndb && name(&pod).contains("-ndbmtd-"), "an NDB data node"),
                _ => continue,
            };
            ensure!(fits, "{fault} can have no effect on {}, which is not {wanted}", name(&pod));
        }
        Ok(())
    }
}
