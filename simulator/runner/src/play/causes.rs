//! Why pods do not run, for the message of an expectation that has failed.

use itertools::Itertools;
use serde_json::Value;

use super::Stage;
use crate::timeline::{items, name, text};

/// How many causes a message gives.
const SHOWN: usize = 3;

impl Stage {
    /// Clauses to append, about the pods of a namespace that are stuck and those that could not be created.
    pub(super) fn stuck_pods(&self, namespace: &str) -> String {
        let mirror = self.mirror.borrow();
        let (pods, events) = (mirror.objects("Pod", namespace), mirror.objects("Event", namespace));
        let stuck = pods.iter().filter_map(|pod| Some(format!("pod {} {}", name(pod), trouble(pod)?)));
        let lacks_pods = |owner: &Value| {
            let mut workloads = mirror.objects(text(&owner["kind"]), namespace).into_iter();
            workloads.any(|it| {
                name(&it) == owner["name"] && it["status"]["replicas"].as_i64() < it["spec"]["replicas"].as_i64()
            })
        };
        let refusals = events.iter().filter(|it| it["reason"] == "FailedCreate" && lacks_pods(&it["involvedObject"]));
        let refusals = refusals
            .map(|it| format!("{} cannot create a pod: {}", text(&it["involvedObject"]["name"]), text(&it["message"])));
        stuck.chain(refusals).unique().take(SHOWN).map(|cause| format!("; {cause}")).collect()
    }
}

fn trouble(pod: &Value) -> Option<String> {
    let status = &pod["status"];
    let failed =
        |type_: &str| items(&status["conditions"]).iter().find(|it| it["type"] == type_ && it["status"] != "True");
    let cause = |of: &Value| [&of["reason"], &of["message"]].into_iter().filter_map(Value::as_str).join(": ");
    if matches!(text(&status["phase"]), "Succeeded" | "Failed") {
        return None;
    }
    if let Some(condition) = failed("PodScheduled") {
        return Some(format!("has no node ({})", cause(condition)));
    }
    let waits = items(&status["containerStatuses"]).iter().map(|container| &container["state"]["waiting"]);
    match waits.filter(|waiting| waiting.is_object()).max_by_key(|waiting| waiting["message"].is_string()) {
        Some(waiting) => Some(format!("is waiting ({})", cause(waiting))),
        None => failed("Ready").map(|condition| format!("is not Ready ({})", cause(condition))),
    }
}
