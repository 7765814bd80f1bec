//! DaemonSets.

use k8s_openapi::api::apps::v1::DaemonSet;
use serde_json::Value;

use super::workload;
use crate::api::{ApiError, Kind, Object, Result, Store, json::JsonExt, kind::Rules, problems::Problems};

pub(super) fn kind() -> Kind {
    workload::kind("ds", Kind::typed::<DaemonSet>(DaemonSetRules))
}

struct DaemonSetRules;

impl Rules for DaemonSetRules {
    fn default(&self, set: &mut Value) {
        let spec = set.child("spec");
        spec.set_default("revisionHistoryLimit", 10);
        let strategy = spec.child("updateStrategy");
        strategy.set_default("type", "RollingUpdate");
        if strategy["type"] == "RollingUpdate" {
            strategy.child("rollingUpdate").set_default("maxUnavailable", 1);
            strategy.child("rollingUpdate").set_default("maxSurge", 0);
        }
        workload::default_template(spec);
    }

    fn prepare(&self, set: &mut Value, _: Option<&Object>, _: &Store) -> Result<()> {
        let strategy = &set["spec"]["updateStrategy"];
        let surge = &strategy["rollingUpdate"]["maxSurge"];
        if strategy["type"] == "RollingUpdate" && *surge != 0 && *surge != "0%" {
            return Err(ApiError::unsupported("a DaemonSet's maxSurge"));
        }
        for field in ["currentNumberScheduled", "desiredNumberScheduled", "numberMisscheduled", "numberReady"] {
            set.child("status").set_default(field, 0);
        }
        Ok(())
    }

    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        let set = new.typed::<DaemonSet>();
        let Some(spec) = set.as_ref().and_then(|set| set.spec.as_ref()) else { return };
        workload::validate(new, old, &spec.selector, &spec.template, problems);
        let Some(strategy) = &spec.update_strategy else { return };
        let type_ = strategy.type_.as_deref().unwrap_or_default();
        problems.one_of("spec.updateStrategy", type_, &["RollingUpdate", "OnDelete"]);
        if let Some(rolling) = strategy.rolling_update.as_ref().filter(|_| type_ == "RollingUpdate") {
            let path = "spec.updateStrategy.rollingUpdate";
            workload::validate_bounds(path, rolling.max_unavailable.as_ref(), rolling.max_surge.as_ref(), problems);
        }
    }
}
