//! Recreates a source from its snapshot, with as many of its old addresses as are still free.

use kube::core::Status;
use quorate_common::{
    NewEvent,
    reconcile::{Context, StepError},
};
use serde_json::{Value, json};

use crate::{crd::Snapshot, observe::SERVICE, plan::Problem, reconciler::Merges};

pub(crate) async fn restore(cx: &Context<Merges>, name: &str, snapshot: &Snapshot) -> Result<(), StepError<Problem>> {
    let Snapshot { labels, annotations, spec, .. } = snapshot;
    let metadata = json!({"name": name, "labels": labels, "annotations": annotations});
    let mut service = json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec});
    let mut lost = Vec::new();
    // Each round gives up an address or ends the loop.
    while let Err(error) = cx.writer.create(SERVICE, &service).await {
        // Addresses are allocated before the name is checked, so an existing copy shows as invalid, not as a conflict.
        if cx.writer.get(SERVICE, name).await?.is_some() {
            // That Service is kept. It may be terminating, which the next pass will see.
            return Err(StepError::Postponed);
        }
        let Some(status) = error.status().filter(|_| !error.is_stale()) else { return Err(error.into()) };
        if causes(status).any(|cause| cause.reason == "NamespaceTerminating") {
            return Ok(());
        }
        let given_up: Vec<_> = causes(status).filter_map(|cause| give_up(&mut service["spec"], &cause.field)).collect();
        if given_up.is_empty() {
            return Err(StepError::Problem(Problem::RestoreFailed { name: name.into(), why: status.message.clone() }));
        }
        lost.extend(given_up);
    }
    cx.publish(NewEvent::normal("SourceRestored", format!("restored Service {name}"))).await;
    if !lost.is_empty() {
        let message = format!("{name} could not get back its {}, and has a new one", lost.join(" and "));
        cx.publish(NewEvent::warning("AddressChanged", message)).await;
    }
    Ok(())
}

fn causes(status: &Status) -> impl Iterator<Item = &kube::core::response::StatusCause> {
    status.details.iter().flat_map(|details| &details.causes)
}

/// Removes from `spec` the address that the server objected to in `field`, and describes it.
fn give_up(spec: &mut Value, field: &str) -> Option<String> {
    let spec = spec.as_object_mut()?;
    if field.starts_with("spec.clusterIP") {
        spec.remove("clusterIPs");
        return Some(format!("cluster IP {}", spec.remove("clusterIP")?.as_str()?));
    }
    let index: usize = field.strip_prefix("spec.ports[")?.strip_suffix("].nodePort")?.parse().ok()?;
    let ports = spec.get_mut("ports")?.as_array_mut()?;
    let number = ports.get(index)?.get("nodePort")?.clone();
    // A TCP and a UDP port may share the node port, so it is removed from all of them.
    for port in ports.iter_mut().filter_map(Value::as_object_mut) {
        port.retain(|key, value| key != "nodePort" || *value != number);
    }
    Some(format!("node port {number}"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::yaml;

    const SPEC: &str = "{clusterIP: a, clusterIPs: [a], ports: [{nodePort: 1}, {nodePort: 2}, {nodePort: 1}]}";

    #[rstest]
    #[case("spec.clusterIPs", Some("cluster IP a"), "{ports: [{nodePort: 1}, {nodePort: 2}, {nodePort: 1}]}")]
    #[case(
        "spec.ports[2].nodePort",
        Some("node port 1"),
        "{clusterIP: a, clusterIPs: [a], ports: [{}, {nodePort: 2}, {}]}"
    )]
    #[case("spec.ports[9].nodePort", None, SPEC)]
    #[case("spec.selector", None, SPEC)]
    fn only_the_address_in_question_is_given_up(#[case] field: &str, #[case] lost: Option<&str>, #[case] left: &str) {
        let mut spec: Value = yaml(SPEC);
        assert_eq!(give_up(&mut spec, field).as_deref(), lost);
        assert_eq!(spec, yaml::<Value>(left));
        assert_eq!(give_up(&mut spec, field), None, "a second refusal must end the attempt");
    }
}
