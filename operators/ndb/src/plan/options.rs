//! Decides whether an edit of `myCnf` needs a restart, and whether the snapshot may have it yet.

use quorate_options::{Decision, Record, Server, decide};

use crate::{crd::Spec, observe::Observed, options, snapshot::Snapshot};

pub(super) struct Judgement {
    pub decision: Decision,
    /// The record to store. There is none while the snapshot says all.
    pub record: Option<Record>,
    pub my_cnf_version: u32,
}

/// `is_finished` says whether every pod runs the `stored` snapshot. `generation` is that of the `wanted` spec.
pub(super) fn judge(
    record: Option<Record>,
    (stored, is_finished): (&Snapshot, bool),
    (wanted, generation): (&Spec, i64),
    observed: &Observed,
) -> Judgement {
    let current = options::of(&stored.spec);
    let plain = Record::new(&current, stored.my_cnf_version.to_string());
    let mut record = record.unwrap_or_else(|| plain.clone());
    if is_finished && record.template() == plain.template() {
        record.note_restarted(&current);
    }
    let unused = u32::try_from(generation).unwrap_or(u32::MAX).max(stored.my_cnf_version.saturating_add(1));
    let version = if wanted.servers().my_cnf.is_some() { unused } else { 0 };
    let runs = options::servers(observed).iter().map(Server::run).collect();
    let decision = decide(record, &options::of(wanted), version.to_string(), runs, observed.options.as_ref());
    Judgement {
        my_cnf_version: decision.record.template().parse().unwrap_or(version),
        record: Some(decision.record.clone()).filter(|record| *record != plain),
        decision,
    }
}
