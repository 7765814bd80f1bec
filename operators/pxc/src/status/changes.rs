//! Describes the scaling and the updates that are under way, and what each waits for.

use quorate_common::{health::Cause, machines::OUT_OF_SERVICE};

use crate::{
    cluster::{Cluster, Component, Part, UpdateStrategy},
    crd::status::Intent,
    observe::{Observed, Pod, Workload, extent},
};

/// Returns the changes to the pods of a cluster that is not paused.
pub(super) fn of_pods(cluster: &Cluster, observed: &Observed, intent: &Intent) -> Vec<Cause> {
    let of_part = |part: &Part| {
        let replacing = intent.replacing().filter(|_| part.component == Component::Database);
        let workload = observed.workload(part.component);
        [scaling(part, workload, replacing), update(part, workload, replacing)]
    };
    cluster.parts().flat_map(of_part).flatten().collect()
}

fn scaling(part: &Part, workload: &Workload, replacing: Option<&str>) -> Option<Cause> {
    let replicas = workload.set.as_ref()?.replicas;
    if replicas == part.size && extent(workload) <= part.size {
        return None;
    }
    let change = format!("the scaling of {} to {}", part.component.name(), part.size);
    let message = match (workload.pods.iter().find(|pod| pod.is_away && pod.ordinal >= replicas), replacing) {
        (Some(pod), _) => waits_for_machine(&change, pod),
        (None, Some(pod)) if replicas > part.size => format!("{change} waits until {pod} has been replaced"),
        _ => format!("{change} is under way"),
    };
    Some(Cause::new("Scaling", message))
}

fn update(part: &Part, workload: &Workload, replacing: Option<&str>) -> Option<Cause> {
    let outdated = workload.pods.iter().find(|pod| workload.is_outdated(pod))?;
    let change = format!("the update of {}", part.component.name());
    let message = if let Some(pod) = workload.pods.iter().find(|pod| pod.is_away) {
        waits_for_machine(&change, pod)
    } else if let Some(pod) = replacing {
        format!("{change} waits until {pod} has been replaced")
    } else if let Some(pod) = workload.pods.iter().find(|pod| !pod.is_ready()) {
        format!("{change} waits for {} to be ready", placed(pod))
    } else if part.update_strategy == UpdateStrategy::OnDelete {
        format!("{change} waits for you to delete {}", outdated.name)
    } else {
        format!("{change} is under way")
    };
    Some(Cause::new("Updating", message))
}

fn waits_for_machine(change: &str, pod: &Pod) -> String {
    format!(
        "{change} waits for {}; bring that node back or, once it is switched off, delete its Node or taint it \
         {OUT_OF_SERVICE}",
        placed(pod)
    )
}

fn placed(pod: &Pod) -> String {
    pod.machine.as_ref().map_or_else(|| pod.name.clone(), |machine| format!("{} on node {machine}", pod.name))
}
