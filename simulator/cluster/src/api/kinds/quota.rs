//! ResourceQuotas as objects. What they limit is decided in [`quota`](crate::api::quota).

use k8s_openapi::api::core::v1::ResourceQuota;
use serde_json::Value;

use super::strings;
use crate::api::{
    ApiError, Kind, Object, Result, Store, json::JsonExt, kind::Rules, problems::Problems, quota::SCOPES,
};

pub(super) fn kind() -> Kind {
    Kind {
        short_names: strings(["quota"]),
        has_status: true,
        returns_deleted: true,
        ..Kind::typed::<ResourceQuota>(QuotaRules)
    }
}

struct QuotaRules;

impl Rules for QuotaRules {
    fn prepare(&self, quota: &mut Value, _: Option<&Object>, _: &Store) -> Result<()> {
        let spec = &quota["spec"];
        if spec["scopeSelector"].is_object() || spec["scopes"].items().iter().any(|it| !SCOPES.contains(&it.text())) {
            let known = SCOPES.join(", ");
            return Err(ApiError::unsupported(format_args!("a quota's scopeSelector, or other scopes than {known}")));
        }
        Ok(())
    }

    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        let spec = &new.body()["spec"];
        for (name, limit) in spec["hard"].as_object().into_iter().flatten().filter(|it| it.1.text().starts_with('-')) {
            problems.invalid(format_args!("spec.hard[{name}]"), limit, "must be greater than or equal to 0");
        }
        if let Some(old) = old {
            problems.immutable("spec.scopes", &spec["scopes"], &old.body()["spec"]["scopes"]);
        }
    }
}
