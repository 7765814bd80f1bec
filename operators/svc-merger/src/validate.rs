//! Validates a spec before anything else uses it. The CRD rejects nearly all of these errors first, but `render` has no
//! API server.

use std::collections::BTreeSet;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use quorate_common::{FieldError, FieldErrors, names};

use crate::{
    crd::{MAX_ENTRIES, ServiceType, Spec},
    observe::Merge,
};

/// The error messages that are shared with the CRD's validation rules.
pub(crate) mod remedy {
    pub(crate) const OWN_SOURCE: &str = "serviceName must not be one of services; choose a new name";
    pub(crate) const NODE_PORT: &str = "a nodePort in ports needs type NodePort or LoadBalancer";
    pub(crate) const IMMUTABLE: &str = "cannot be changed; delete the merge and create a new one";
    pub(crate) const DISTINCT_NAMES: &str = "each port needs a name of its own";
    pub(crate) const DISTINCT_NUMBERS: &str = "no two ports may have the same number and protocol";
}

const PORT_RANGE: &str = "must be from 1 to 65535";

/// Returns the spec of `merge` if it is valid, or else all of its errors.
pub(crate) fn spec(merge: &Merge) -> Result<&Spec, Vec<FieldError>> {
    let spec = merge.spec.as_ref().map_err(|undecodable| vec![undecodable.clone()])?;
    let mut errors = FieldErrors::default();
    errors.service_name(&spec.service_name, "spec.serviceName");
    errors.require(!spec.services.contains(&spec.service_name), "spec.serviceName", remedy::OWN_SOURCE);
    errors.at_most(spec.services.len(), MAX_ENTRIES, "spec.services");
    let mut seen = BTreeSet::new();
    for (index, name) in spec.services.iter().enumerate() {
        errors.service_name(name, format!("spec.services[{index}]"));
        errors.require(seen.insert(name), format!("spec.services[{index}]"), format!("list {name} only once"));
    }

    errors.require(!spec.ports.is_empty(), "spec.ports", "give at least one port, or leave the field out");
    errors.at_most(spec.ports.len(), MAX_ENTRIES, "spec.ports");
    let (mut port_names, mut numbers) = (BTreeSet::new(), BTreeSet::new());
    let in_range = |number: i32| (1..=65535).contains(&number);
    for (index, port) in spec.ports.iter().enumerate() {
        let field = |name| format!("spec.ports[{index}].{name}");
        let remedy = "use up to 63 lower-case letters, digits or inner dashes";
        errors.require(names::is_dns_label(&port.name), field("name"), remedy);
        errors.require(port_names.insert(&port.name), field("name"), remedy::DISTINCT_NAMES);
        errors.require(in_range(port.port), field("port"), PORT_RANGE);
        errors.require(numbers.insert((port.port, port.protocol)), field("port"), remedy::DISTINCT_NUMBERS);
        if let Some(node_port) = port.node_port {
            errors.require(in_range(node_port), field("nodePort"), PORT_RANGE);
            errors.require(spec.type_ != ServiceType::ClusterIp, field("nodePort"), remedy::NODE_PORT);
        }
        let is_target = port.target_port.as_ref().is_none_or(|target| match target {
            IntOrString::Int(number) => in_range(*number),
            IntOrString::String(name) => {
                name.len() <= 15
                    && !name.contains("--")
                    && names::is_dns_label(name)
                    && name.contains(|c: char| c.is_ascii_lowercase())
            }
        });
        let remedy = "give a number from 1 to 65535, without quotes, or the name of a container port";
        errors.require(is_target, field("targetPort"), remedy);
    }
    errors.or(spec)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use crate::fixtures::merge;

    #[rstest]
    #[case("services: [a, a]", "spec.services[1]: list a only once")]
    #[case("services: [other/a]", "spec.services[0]: give a name")]
    #[case(&format!("services: {:?}", (0..33).map(|i| format!("s{i}")).collect::<Vec<_>>()), "at most 32")]
    #[case("services: [web], serviceName: web", "spec.serviceName: serviceName must not be")]
    #[case("serviceName: 1st", "spec.serviceName: give a name")]
    #[case("ports: []", "spec.ports: give at least one")]
    #[case("ports: [{name: a, port: 1}, {name: a, port: 2}]", "spec.ports[1].name: each port")]
    #[case("ports: [{name: a, port: 1}, {name: b, port: 1}]", "spec.ports[1].port: no two")]
    #[case("ports: [{name: a, port: 0}]", "spec.ports[0].port: must be from 1")]
    #[case("ports: [{name: a, port: 1, nodePort: 30000}]", "spec.ports[0].nodePort: a nodePort")]
    #[case("ports: [{name: a, port: 1, targetPort: '80'}]", "spec.ports[0].targetPort: give a number")]
    #[case("sources: Orphan", "spec.sources: unknown variant")]
    fn a_mistake_names_its_field(#[case] spec: &str, #[case] expected: &str) {
        let errors = super::spec(&merge(&format!("spec: {{{spec}}}"))).unwrap_err();
        assert!(matches!(&errors[..], [only] if only.to_string().contains(expected)), "{errors:?}");
    }
}
