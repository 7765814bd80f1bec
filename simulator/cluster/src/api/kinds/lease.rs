//! Leases.

use k8s_openapi::api::coordination::v1::Lease;

use crate::api::{Kind, Object, Store, kind::Rules, problems::Problems};

pub(super) fn kind() -> Kind {
    Kind { requires_version: true, ..Kind::typed::<Lease>(LeaseRules) }
}

struct LeaseRules;

impl Rules for LeaseRules {
    fn validate(&self, new: &Object, _: Option<&Object>, _: &Store, problems: &mut Problems) {
        let spec = &new.body()["spec"];
        if let Some(duration) = spec["leaseDurationSeconds"].as_i64().filter(|duration| *duration <= 0) {
            problems.invalid("spec.leaseDurationSeconds", duration, "must be greater than 0");
        }
        problems.not_negative("spec.leaseTransitions", spec["leaseTransitions"].as_i64());
    }
}
