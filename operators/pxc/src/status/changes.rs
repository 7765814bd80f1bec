//! Describes the scaling and the updates that are under way, and what each waits for.

use quorate_common::health::Cause;

use crate::{
    cluster::{Cluster, Component, Part, UpdateStrategy},
    crd::status::Intent,
    observe::{Observed, Workload, extent},
};

/// Returns the changes to the pods of a cluster that is not paused.
pub(super) fn of_pods(cluster: &Cluster, observed: &Observed, intent: &Intent) -> Vec<Cause> {
    let of_part = |part: &Part| {
        let replaced = intent.replacing().map(|pod| format!("{pod} has been replaced"));
        let finished = intent.backup.holds_back_changes().map(|holder| format!("{holder} has finished"));
        let until = replaced.or(finished).filter(|_| part.component == Component::Database);
        let workload = observed.workload(part.component);
        [scaling(part, workload, until.as_deref()), update(part, workload, until.as_deref())]
    };
    cluster.parts().filter(|_| intent.backup.installing().is_none()).flat_map(of_part).flatten().collect()
}

fn scaling(part: &Part, workload: &Workload, until: Option<&str>) -> Option<Cause> {
    let replicas = workload.set.as_ref()?.replicas;
    if replicas == part.size && extent(workload) <= part.size {
        return None;
    }
    let change = format!("the scaling of {} to {}", part.component.name(), part.size);
    let message = match (workload.pods.iter().find(|pod| pod.is_away && pod.ordinal >= replicas), until) {
        (Some(pod), _) => format!("{change} waits for {}", pod.awaited_machine()),
        (None, Some(until)) if replicas != part.size => format!("{change} waits until {until}"),
        _ => format!("{change} is under way"),
    };
    Some(Cause::new("Scaling", message))
}

fn update(part: &Part, workload: &Workload, until: Option<&str>) -> Option<Cause> {
    let outdated = workload.pods.iter().find(|pod| workload.is_outdated(pod))?;
    let change = format!("the update of {}", part.component.name());
    let message = if let Some(pod) = workload.pods.iter().find(|pod| pod.is_away) {
        format!("{change} waits for {}", pod.awaited_machine())
    } else if let Some(until) = until {
        format!("{change} waits until {until}")
    } else if let Some(pod) = workload.pods.iter().find(|pod| !pod.is_ready()) {
        format!("{change} waits for {} to be ready", pod.placed())
    } else if part.update_strategy == UpdateStrategy::OnDelete {
        format!("{change} waits for you to delete {}", outdated.name)
    } else {
        format!("{change} is under way")
    };
    Some(Cause::new("Updating", message))
}
