//! Recreates a source from its snapshot, with as many of its old addresses as are still free.

use kube::core::Status;
use quorate_common::{Error, Writer};
use serde_json::{Value, json};

use crate::{crd::Snapshot, observe::SERVICE};

pub(crate) enum Outcome {
    /// The Service was created. The list describes the addresses that it could not get back.
    Restored(Vec<String>),
    /// Somebody else created it first, and that Service is kept.
    AlreadyThere,
    /// Its namespace is being deleted, so there is no need to restore it.
    Needless,
    /// The API server refused it, for this reason.
    Refused(String),
}

pub(crate) async fn restore(writer: &Writer, name: &str, snapshot: &Snapshot) -> Result<Outcome, Error> {
    let Snapshot { labels, annotations, spec, .. } = snapshot;
    let metadata = json!({"name": name, "labels": labels, "annotations": annotations});
    let mut service = json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec});
    let mut lost = Vec::new();
    // Each round gives up an address or ends the loop.
    loop {
        let Err(error) = writer.create(SERVICE, &service).await else { return Ok(Outcome::Restored(lost)) };
        // Addresses are allocated before the name is checked, so an existing copy shows as invalid, not as a conflict.
        if writer.get(SERVICE, name).await?.is_some() {
            return Ok(Outcome::AlreadyThere);
        }
        let Some(status) = error.status().filter(|_| !error.is_stale()) else { return Err(error) };
        if causes(status).any(|cause| cause.reason == "NamespaceTerminating") {
            return Ok(Outcome::Needless);
        }
        let given_up: Vec<_> = causes(status).filter_map(|cause| give_up(&mut service["spec"], &cause.field)).collect();
        if given_up.is_empty() {
            return Ok(Outcome::Refused(status.message.clone()));
        }
        lost.extend(given_up);
    }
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
