//! Asks for what changes slowly: the arbitrator, and how full `DataMemory` and the volumes are.
//!
//! No pass waits for these answers, because a query of `ndbinfo` hangs for as long as a data node is silent.

use std::{collections::BTreeMap, net::IpAddr, time::Duration};

use futures::future::join_all;
use quorate_core::Password;
use tokio::time::timeout;

use super::{BUSY_INTERVAL, DEADLINE, STALL, Views};
use crate::{
    engine::{Engines, Server, Spaces, Usage},
    management::NodeId,
    observe::Observed,
};

const INTERVAL: Duration = Duration::from_secs(20);
/// Something is reported as nearly full from this percentage on.
pub(crate) const NEARLY_FULL: u64 = 90;
/// The report ends below this percentage, so that a figure that hovers around the threshold causes no status writes.
const ROOMY: u64 = 85;

/// How full something is. The exact figure is dropped, since each change of it would start a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fill {
    Roomy,
    InBetween,
    NearlyFull,
}

impl From<Usage> for Fill {
    fn from(usage: Usage) -> Self {
        match usage.used.saturating_mul(100).checked_div(usage.total) {
            Some(NEARLY_FULL..) => Self::NearlyFull,
            Some(ROOMY..) => Self::InBetween,
            _ => Self::Roomy,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Survey {
    /// The arbitrator's id. It is `None` unless a server answered, and `Some(None)` if NDB has no arbitrator.
    pub arbitrator: Option<Option<NodeId>>,
    /// The `DataMemory` of each data node that runs, if a server answered.
    pub memory: BTreeMap<NodeId, Fill>,
    /// The data volume of each pod whose agent answered, by the pod's UID.
    pub volumes: BTreeMap<String, Fill>,
    pub figures: Figures,
}

/// The exact usage, for the metrics. All values compare equal, so that a change starts no pass.
#[derive(Clone, Debug, Default)]
pub(crate) struct Figures {
    pub memory: BTreeMap<NodeId, Usage>,
    pub redo_log: BTreeMap<NodeId, Usage>,
    pub volumes: BTreeMap<String, Usage>,
}

impl PartialEq for Figures {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Questions {
    login: Option<Password>,
    /// The servers that serve. The first to answer is enough.
    servers: Vec<Server>,
    /// The UID and address of each data and server pod that runs.
    agents: Vec<(String, IpAddr)>,
    /// This is not asked about, but the arbitrator may change whenever a node comes or goes.
    views: Views,
}

impl Questions {
    pub(super) fn about(observed: &Observed) -> Self {
        let with_volumes = observed.data.pods.iter().chain(&observed.servers.pods).filter(|pod| pod.runs());
        Self {
            login: observed.operator_password.clone(),
            servers: observed.serving_servers().filter_map(|pod| observed.server(pod)).collect(),
            agents: with_volumes.filter_map(|pod| Some((pod.uid.clone(), pod.address?))).collect(),
            views: observed.polled.views.clone(),
        }
    }

    /// Returns the arbitrator, and the figures that a server knows.
    async fn ask_a_server(&self, engines: &dyn Engines) -> Option<(Option<NodeId>, Figures)> {
        let login = self.login.as_ref()?;
        for server in &self.servers {
            if let Ok(Ok(arbitrator)) = timeout(DEADLINE, engines.arbitrator(server, login)).await {
                let spaces = timeout(DEADLINE, engines.spaces(server, login)).await.ok().and_then(Result::ok);
                let Spaces { memory, redo_log } = spaces.unwrap_or_default();
                return Some((arbitrator, Figures { memory, redo_log, ..Figures::default() }));
            }
        }
        None
    }
}

impl quorate_common::Questions for Questions {
    type Engines = dyn Engines;
    type Answers = Survey;

    fn is_empty(&self) -> bool {
        self.servers.is_empty() && self.agents.is_empty()
    }

    fn pause(&self, survey: &Survey, unchanged_for: Duration) -> Duration {
        let lacks_arbitrator = !self.servers.is_empty() && survey.arbitrator.flatten().is_none();
        if lacks_arbitrator && unchanged_for < STALL { BUSY_INTERVAL } else { INTERVAL }
    }

    async fn ask(&self, engines: &Self::Engines) -> Survey {
        let volumes = self.agents.iter().map(|(uid, address)| async move {
            Some((uid.clone(), timeout(DEADLINE, engines.volume(*address)).await.ok()?.ok()?))
        });
        let (volumes, answer) = futures::join!(join_all(volumes), self.ask_a_server(engines));
        let (arbitrator, figures) = answer.unzip();
        let figures = Figures { volumes: volumes.into_iter().flatten().collect(), ..figures.unwrap_or_default() };
        let memory = figures.memory.iter().map(|(id, usage)| (*id, Fill::from(*usage))).collect();
        let volumes = figures.volumes.iter().map(|(uid, usage)| (uid.clone(), Fill::from(*usage))).collect();
        Survey { arbitrator, memory, volumes, figures }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_becomes_one_of_three_levels() {
        let levels = [(84, 100), (85, 100), (90, 100), (0, 0)].map(|(used, total)| Fill::from(Usage { used, total }));
        assert_eq!(levels, [Fill::Roomy, Fill::InBetween, Fill::NearlyFull, Fill::Roomy]);
    }
}
