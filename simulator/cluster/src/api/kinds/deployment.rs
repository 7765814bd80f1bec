//! Deployments.

use k8s_openapi::api::apps::v1::{Deployment, DeploymentStrategy};
use serde_json::Value;

use super::workload;
use crate::api::{
    Kind, Object, Result, Store,
    json::{JsonExt, equal_except},
    kind::Rules,
    problems::Problems,
};

pub(crate) const REVISION_ANNOTATION: &str = "deployment.kubernetes.io/revision";

pub(super) fn kind() -> Kind {
    workload::kind("deploy", Kind::typed::<Deployment>(DeploymentRules))
}

struct DeploymentRules;

impl Rules for DeploymentRules {
    fn default(&self, deployment: &mut Value) {
        let spec = deployment.child("spec");
        spec.set_default("replicas", 1);
        spec.set_default("revisionHistoryLimit", 10);
        spec.set_default("progressDeadlineSeconds", 600);
        let strategy = spec.child("strategy");
        strategy.set_default("type", "RollingUpdate");
        if strategy["type"] == "RollingUpdate" {
            for bound in ["maxSurge", "maxUnavailable"] {
                strategy.child("rollingUpdate").set_default(bound, "25%");
            }
        }
        workload::default_template(spec);
    }

    fn prepare(&self, deployment: &mut Value, old: Option<&Object>, _: &Store) -> Result<()> {
        deployment.child("status");
        // Annotations are handed down to the ReplicaSet, so changing one starts a generation. The real controller
        // avoids that for the revision by writing it with the status.
        let meta = deployment.child("metadata");
        if let Some(old) = old
            && !equal_except(&meta["annotations"], &old.body()["metadata"]["annotations"], &[REVISION_ANNOTATION])
        {
            meta.set("generation", old.meta().generation.map(|generation| generation + 1));
        }
        Ok(())
    }

    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        let deployment = new.typed::<Deployment>();
        let Some(spec) = deployment.as_ref().and_then(|deployment| deployment.spec.as_ref()) else { return };
        workload::validate(new, old, &spec.selector, &spec.template, problems);
        if let Some(strategy) = &spec.strategy {
            validate_strategy(strategy, problems);
        }
        let min_ready = spec.min_ready_seconds.unwrap_or(0);
        if let Some(deadline) = spec.progress_deadline_seconds.filter(|deadline| *deadline <= min_ready) {
            problems.invalid("spec.progressDeadlineSeconds", deadline, "must be greater than minReadySeconds");
        }
    }
}

fn validate_strategy(strategy: &DeploymentStrategy, problems: &mut Problems) {
    let (type_, path) = (strategy.type_.as_deref().unwrap_or_default(), "spec.strategy.rollingUpdate");
    problems.one_of("spec.strategy", type_, &["Recreate", "RollingUpdate"]);
    match &strategy.rolling_update {
        Some(_) if type_ == "Recreate" => {
            problems.forbidden(path, "may not be specified when strategy `type` is 'Recreate'");
        }
        Some(rolling) => {
            workload::validate_bounds(path, rolling.max_unavailable.as_ref(), rolling.max_surge.as_ref(), problems);
        }
        None => {}
    }
}
