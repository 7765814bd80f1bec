//! The `eviction` subresource: deleting a pod if its disruption budget allows.

use http::StatusCode;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use serde_json::{Value, json};

use super::{ApiError, DeleteOptions, Object, Part, Result, Store, Write, json::JsonExt, selects};
use crate::Actor;

/// How many evictions a budget may list before its controller has confirmed them.
const MAX_DISRUPTED_PODS: usize = 2000;

impl Store {
    pub(crate) fn evict(&mut self, write: &Write, name: &str, options: DeleteOptions) -> Result<()> {
        let pod = self.require(&write.kind, &write.namespace, name)?;
        // A pod that serves nobody is no loss.
        let is_idle = matches!(pod.body()["status"]["phase"].text(), "Pending" | "Succeeded" | "Failed");
        if !is_idle
            && !pod.is_terminating()
            && let Some(budget) = self.budget_of(&pod)?
            && counts_against(&pod, budget.body())
        {
            self.spend(&budget, name, write.dry_run)?;
        }
        // The preconditions speak of the pod as it is before the condition is added.
        let rehearsal = Write::new(write.kind.clone(), &write.namespace, write.actor.clone(), &write.manager);
        self.delete(&Write { dry_run: true, ..rehearsal }, name, &options)?;
        if !write.dry_run {
            let mut marked = pod.body().clone();
            self.set_condition(
                marked.child("status"),
                json!({
                    "type": "DisruptionTarget",
                    "status": "True",
                    "reason": "EvictionByEvictionAPI",
                    "message": "Eviction API: evicting",
                }),
            );
            let own = Write::new(write.kind.clone(), &write.namespace, Actor::Kubernetes, "kube-apiserver");
            self.update(&Write { part: Part::Status, ..own }, name, marked)?;
            self.delete(write, name, &DeleteOptions { preconditions: None, ..options })?;
        }
        Ok(())
    }

    fn budget_of(&self, pod: &Object) -> Result<Option<Object>> {
        let covers = |budget: &&Object| {
            let budget = budget.typed::<PodDisruptionBudget>();
            let selector = budget.as_ref().and_then(|budget| budget.spec.as_ref()?.selector.as_ref());
            selector.is_some_and(|selector| selects(selector, pod.meta().labels.as_ref()))
        };
        let mut budgets = self.list_of::<PodDisruptionBudget>(pod.namespace()).filter(covers);
        match (budgets.next(), budgets.next()) {
            (only, None) => Ok(only.cloned()),
            _ => Err(ApiError::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "",
                "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
            )),
        }
    }

    /// Takes one disruption from the budget, and lists the pod so that the budget's controller does not give it back.
    fn spend(&mut self, budget: &Object, pod: &str, dry_run: bool) -> Result<()> {
        let (kind, name) = (self.kinds().of::<PodDisruptionBudget>()?, budget.name());
        let mut body = budget.body().clone();
        let status = body.child("status");
        let (allowed, observed) = (count(status, "disruptionsAllowed"), count(status, "observedGeneration"));
        if observed < budget.meta().generation.unwrap_or(0) {
            return Err(over_budget(&format!("{name} is still being processed by the server."), Some(10)));
        }
        if allowed < 0 {
            return Err(ApiError::forbidden(&kind, name, "pdb disruptions allowed is negative"));
        }
        if status["disruptedPods"].as_object().is_some_and(|pods| pods.len() > MAX_DISRUPTED_PODS) {
            let why = "DisruptedPods map too big - too many evictions not confirmed by PDB controller";
            return Err(ApiError::forbidden(&kind, name, why));
        }
        if allowed == 0 {
            let (desired, current) = (count(status, "desiredHealthy"), count(status, "currentHealthy"));
            return Err(over_budget(&format!("{name} needs {desired} healthy pods and has {current} currently"), None));
        }
        status.set("disruptionsAllowed", allowed - 1);
        status.child("disruptedPods").set(pod, json!(self.clock.time()));
        if allowed == 1 {
            let exhausted = json!({
                "type": "DisruptionAllowed",
                "status": "False",
                "reason": "InsufficientPods",
                "message": "",
                "observedGeneration": observed,
            });
            self.set_condition(status, exhausted);
        }
        let own = Write::new(kind, budget.namespace(), Actor::Kubernetes, "kube-apiserver");
        self.update(&Write { part: Part::Status, dry_run, ..own }, name, body).map(drop)
    }

    fn set_condition(&self, status: &mut Value, mut condition: Value) {
        let mut conditions = status["conditions"].items().to_vec();
        let old = conditions.iter().position(|old| old["type"] == condition["type"]).map(|at| conditions.remove(at));
        let since = old.filter(|old| old["status"] == condition["status"]).map(|old| old["lastTransitionTime"].clone());
        condition.set("lastTransitionTime", since.unwrap_or_else(|| json!(self.clock.time())));
        conditions.push(condition);
        status.set("conditions", conditions);
    }
}

/// A pod that is not ready goes free of charge, if the budget says so or its other pods are enough.
fn counts_against(pod: &Object, budget: &Value) -> bool {
    let mut conditions = pod.body()["status"]["conditions"].items().iter();
    let is_ready = conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True");
    let (desired, current) = (count(&budget["status"], "desiredHealthy"), count(&budget["status"], "currentHealthy"));
    is_ready || !(budget["spec"]["unhealthyPodEvictionPolicy"] == "AlwaysAllow" || (1..=current).contains(&desired))
}

fn count(status: &Value, field: &str) -> i64 {
    status[field].as_i64().unwrap_or(0)
}

fn over_budget(why: &str, retry_after_seconds: Option<u32>) -> ApiError {
    let cause = json!({ "reason": "DisruptionBudget", "message": format!("The disruption budget {why}") });
    let mut details = json!({ "causes": [cause] });
    details.set("retryAfterSeconds", retry_after_seconds);
    let message = "Cannot evict pod as it would violate the pod's disruption budget.";
    ApiError::new(StatusCode::TOO_MANY_REQUESTS, "TooManyRequests", message).with_details(details)
}
