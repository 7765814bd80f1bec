//! Gives a cluster the models of our engines, the guards that judge the operators, and a narrator.

use std::{sync::Arc, time::Duration};

use quorate_simulator::Cluster;

use crate::{
    blind_time::BlindTime, consensus::Consensus, galera::Galera, machine_guard, merges, model_faults::ModelFaults,
    ndb::Ndb, plain_pods::PlainPods, scenario::Fault, timeline::Timeline,
};

#[derive(Clone)]
pub(crate) struct Models {
    pub consensus: Consensus,
    pub galera: Galera,
    pub ndb: Ndb,
    pub plain: PlainPods,
    pub blind_time: BlindTime,
    pub faults: ModelFaults,
}

impl Models {
    /// Injects a fault that the models act on, or heals it.
    pub(crate) fn set_fault(&self, fault: Fault, name: &str, on: bool) {
        self.faults.set(fault, name, on);
        self.galera.notice_faults();
        self.ndb.notice_faults();
    }
}

/// Each engine of a consensus group takes `start_time` to come up. With none, NDB hurries too.
pub(crate) fn install(cluster: &Cluster, timeline: &Timeline, start_time: Duration, is_seeded: bool) -> Models {
    let blind_time = BlindTime::default();
    if is_seeded {
        blind_time.extend_to(BlindTime::OF_A_SEED);
    }
    let faults = ModelFaults::default();
    let models = Models {
        consensus: Consensus::new(timeline.clone(), start_time, blind_time.clone(), faults.clone()),
        galera: Galera::new(timeline.clone(), blind_time.clone(), faults.clone()),
        ndb: Ndb::new(timeline.clone(), start_time.is_zero(), blind_time.clone(), faults.clone()),
        plain: PlainPods::new(faults.clone()),
        blind_time,
        faults,
    };
    cluster.add_model(Arc::new(models.consensus.clone()));
    cluster.add_model(Arc::new(models.galera.clone()));
    cluster.add_model(Arc::new(models.ndb.clone()));
    cluster.add_model(Arc::new(models.plain.clone()));
    let (narrator, observers) = (timeline.clone(), models.clone());
    cluster.on_change(move |change| {
        narrator.narrate(change);
        observers.consensus.judge(change);
        observers.galera.observe(change);
        observers.ndb.observe(change);
        observers.plain.observe(change);
    });
    // svc-merger follows the pods through its caches, which a mishap may hold up too.
    merges::guard(cluster, if is_seeded { BlindTime::LONGEST } else { Duration::ZERO });
    machine_guard::guard(cluster);
    models
}
