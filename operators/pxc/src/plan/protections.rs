//! Protections that a user can ask for and that this operator lacks. A cluster must not seem to have them.

use super::Problem;
use crate::{
    cluster::{Cluster, Names},
    crd::status::Record,
    observe::Observed,
};

/// Refuses to create a cluster that asks for encryption, because writing data unencrypted cannot be undone.
pub(super) fn forbids_creation(names: &Names, record: &Record, observed: &Observed) -> Option<Problem> {
    let has_run = record.members > 0 || observed.database.pods.iter().any(|pod| pod.is_primary() || pod.is_ready());
    (asks_for_encryption(names, observed) && !has_run).then(|| Problem::NotMadeUnencrypted(names.vault_secret.clone()))
}

/// Returns a problem for each protection that the cluster asks for and runs without.
pub(super) fn missing(cluster: &Cluster, observed: &Observed) -> Vec<Problem> {
    let problems = [
        asks_for_encryption(&cluster.names, observed)
            .then(|| Problem::NotEncrypted(cluster.names.vault_secret.clone())),
        (!cluster.database.section.replication_channels.is_empty()).then_some(Problem::NoReplication),
    ];
    problems.into_iter().flatten().collect()
}

/// Whether the Vault Secret exists. Under Percona's operator that turns encryption on, and merely naming it does not.
fn asks_for_encryption(names: &Names, observed: &Observed) -> bool {
    observed.secret(&names.vault_secret).is_some()
}
