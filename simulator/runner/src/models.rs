//! Gives a cluster the models of our engines, the guards that judge the operators, and a narrator.

use std::{sync::Arc, time::Duration};

use quorate_simulator::Cluster;

use crate::{consensus::Consensus, merges, timeline::Timeline};

/// Each engine takes `start_time` to come up.
pub(crate) fn install(cluster: &Cluster, timeline: &Timeline, start_time: Duration) -> Consensus {
    let consensus = Consensus::new(timeline.clone(), start_time);
    cluster.add_model(Arc::new(consensus.clone()));
    let (narrator, guard) = (timeline.clone(), consensus.clone());
    cluster.on_change(move |change| {
        narrator.narrate(change);
        guard.judge(change);
    });
    merges::guard(cluster);
    consensus
}
