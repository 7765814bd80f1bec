//! The controller that gives an aggregated ClusterRole, such as `view`, the rules of the roles that it selects.

use k8s_openapi::api::rbac::v1::ClusterRole;

use super::{
    Alarm, Controller,
    access::{Access, log_refusal, name},
};
use crate::api::{Record, selects};

#[derive(Default)]
pub(super) struct Aggregation;

impl Controller for Aggregation {
    fn is_concerned(record: &Record) -> bool {
        let versions = [Some(&record.object), record.before.as_ref()].into_iter().flatten();
        let mut matter = versions.map(|it| it.meta().labels.is_some() || it.body()["aggregationRule"].is_object());
        record.kind.is::<ClusterRole>() && matter.any(|matters| matters)
    }

    fn pass(&mut self, api: &Access, _: &mut Alarm) {
        let roles = api.list::<ClusterRole>("");
        for role in &roles {
            let Some(aggregation) = &role.aggregation_rule else { continue };
            let mut rules = Vec::new();
            for selector in aggregation.cluster_role_selectors.iter().flatten() {
                let others = roles.iter().filter(|other| name(&***other) != name(&**role));
                let selected = others.filter(|other| selects(selector, other.metadata.labels.as_ref()));
                for rule in selected.flat_map(|other| other.rules.iter().flatten()) {
                    if !rules.contains(rule) {
                        rules.push(rule.clone());
                    }
                }
            }
            if rules != role.rules.as_deref().unwrap_or_default() {
                log_refusal(api.update(&ClusterRole { rules: Some(rules), ..ClusterRole::clone(role) }));
            }
        }
    }
}
