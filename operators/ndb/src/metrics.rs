//! The gauges of a cluster that are not in its status.

use quorate_common::{Reading, health};
use quorate_core::percent;

use crate::{crd::Ndb, engine::Usage, keys, names::Names, observe::Observed};

pub(crate) fn measure(ndb: &Ndb, observed: &Observed) -> Vec<Reading> {
    let certificate = observed.secret_text(&Names::of(ndb).tls_secret(), keys::CERTIFICATE);
    let mut readings = Vec::from_iter(certificate.and_then(|pem| health::certificate_reading(pem.as_bytes())));
    let (figures, share) = (&observed.survey.figures, |usage: &Usage| percent(usage.used, usage.total));
    for pod in observed.pods() {
        readings.extend(figures.volumes.get(&pod.uid).and_then(share).map(|it| health::volume_reading(&pod.name, it)));
        for (name, help, usages) in [
            ("ndb_data_memory_used_percent", "How full a data node's DataMemory is", &figures.memory),
            ("ndb_redo_log_used_percent", "How full the fullest part of a data node's redo log is", &figures.redo_log),
        ] {
            let used = pod.id.and_then(|id| share(usages.get(&id)?));
            readings.extend(used.map(|used| Reading::new(name, help, used).with("member", &pod.name)));
        }
    }
    readings
}
