//! PodDisruptionBudgets.

use k8s_openapi::{api::policy::v1::PodDisruptionBudget, apimachinery::pkg::apis::meta::v1::OwnerReference};
use serde_json::Value;

use super::{strings, workload};
use crate::api::{
    Kind, Object, Result, Store, fields::Shape, json::JsonExt, kind::Rules, metadata, names::Syntax,
    problems::Problems, scale::ScalePaths,
};

pub(super) fn kind() -> Kind {
    Kind {
        short_names: strings(["pdb"]),
        name_syntax: Syntax::PathSegment,
        has_status: true,
        has_generation: true,
        requires_version: true,
        shape: Shape::object([("spec", Shape::fields([("selector", Shape::Atomic)])), ("status", Shape::status())]),
        ..Kind::typed::<PodDisruptionBudget>(BudgetRules)
    }
}

struct BudgetRules;

impl Rules for BudgetRules {
    fn prepare(&self, budget: &mut Value, _: Option<&Object>, _: &Store) -> Result<()> {
        for count in ["currentHealthy", "desiredHealthy", "disruptionsAllowed", "expectedPods"] {
            budget.child("status").set_default(count, 0);
        }
        Ok(())
    }

    fn validate(&self, new: &Object, _: Option<&Object>, _: &Store, problems: &mut Problems) {
        let budget = new.typed::<PodDisruptionBudget>();
        let Some(spec) = budget.as_ref().and_then(|budget| budget.spec.as_ref()) else { return };
        if spec.min_available.is_some() && spec.max_unavailable.is_some() {
            problems.invalid("spec", spec, "minAvailable and maxUnavailable cannot be both set");
        }
        let labels = spec.selector.as_ref().and_then(|selector| selector.match_labels.as_ref());
        metadata::validate_labels("spec.selector.matchLabels", labels, problems);
        workload::validate_share("spec.minAvailable", spec.min_available.as_ref(), problems);
        workload::validate_share("spec.maxUnavailable", spec.max_unavailable.as_ref(), problems);
        if let Some(policy) = spec.unhealthy_pod_eviction_policy.as_deref() {
            problems.one_of("spec.unhealthyPodEvictionPolicy", policy, &["AlwaysAllow", "IfHealthyBudget"]);
        }
    }
}

impl Store {
    /// The UID and wanted size of the workload that a pod's `controller` stands for in a budget, if it has a scale.
    pub(crate) fn budgeted_size(&self, namespace: &str, controller: &OwnerReference) -> Option<(String, i64)> {
        let find = |owner: &OwnerReference| {
            let group = owner.api_version.rsplit_once('/').map_or("", |(group, _)| group);
            let kind = self.stored_kinds().find(|it| it.resource.kind == owner.kind && it.resource.group == group)?;
            Some((kind, self.get(kind, namespace, &owner.name).filter(|object| object.uid() == owner.uid)?))
        };
        let (kind, direct) = find(controller)?;
        // During a rollout a Deployment's pods are spread over several ReplicaSets.
        let deployment = direct.owners().iter().find(|it| it.controller == Some(true) && it.kind == "Deployment");
        let (kind, workload) = deployment.and_then(find).unwrap_or((kind, direct));
        let scale = ScalePaths::of(kind, self)?.get(workload).ok()?;
        Some((workload.uid().to_owned(), scale["spec"]["replicas"].as_i64().unwrap_or(0)))
    }
}
