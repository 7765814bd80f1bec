//! Resolves each port of the merged Service to a target port in each source.

use itertools::Itertools;
use k8s_openapi::{
    api::core::v1::{ServicePort, ServiceSpec},
    apimachinery::pkg::util::intstr::IntOrString,
};

use super::{Problem, Source};
use crate::crd::{Port, Protocol, Spec};

/// The target port that the original operator assumed.
const CUSTOMARY_TARGET: IntOrString = IntOrString::Int(8080);

/// For each merged port, the target port in one source, or `None` if the source does not serve it.
pub(super) type Targets = Vec<Option<IntOrString>>;

pub(super) fn resolve(merged: &[Port], source: &ServiceSpec) -> Targets {
    let resolve = |port: &Port| {
        let candidates: Vec<_> = source
            .ports
            .iter()
            .flatten()
            .filter(|it| Protocol::of(it.protocol.as_deref()) == Some(port.protocol))
            .collect();
        let by_name = candidates.iter().find(|it| it.name.as_ref() == Some(&port.name));
        let by_number = candidates.iter().find(|it| it.port == port.port);
        let guess = match candidates.as_slice() {
            _ if merged.len() > 1 => None,
            [only] => Some(only),
            several => several.iter().find(|it| target(it) == CUSTOMARY_TARGET),
        };
        port.target_port.clone().or(by_name.or(by_number).or(guess).map(|it| target(it)))
    };
    merged.iter().map(resolve).collect()
}

/// Whether a merged port, whose target is `resolved`, has the same protocol and target as this port of the source.
pub(super) fn carries(merged: &Port, resolved: Option<&IntOrString>, port: &ServicePort) -> bool {
    Protocol::of(port.protocol.as_deref()) == Some(merged.protocol) && resolved == Some(&target(port))
}

fn target(port: &ServicePort) -> IntOrString {
    port.target_port.clone().filter(|target| *target != IntOrString::Int(0)).unwrap_or(IntOrString::Int(port.port))
}

/// Returns the target of merged port `index`, if the sources that serve it agree on one.
pub(super) fn agreed(sources: &[Source], index: usize) -> Option<&IntOrString> {
    let mut targets =
        sources.iter().filter(|source| source.serving().is_some()).filter_map(|source| source.target(index));
    targets.all_equal_value().ok()
}

/// Returns a problem for the first port that a single selector cannot serve, because the sources have different targets
/// for it or one has none.
pub(super) fn mismatch(spec: &Spec, sources: &[Source]) -> Option<Problem> {
    // A source that is waiting to be restored counts too, because its pods are still selected.
    let serving: Vec<_> = sources.iter().filter(|source| source.serving().is_some()).collect();
    let differ =
        |index| serving.iter().any(|source| source.target(index).is_none()) || agreed(sources, index).is_none();
    let (index, port) = spec.ports.iter().enumerate().find(|(index, _)| !serving.is_empty() && differ(*index))?;
    let describe = |source: &&Source| match source.target(index) {
        Some(IntOrString::Int(number)) => format!("{} has {number}", source.name),
        Some(IntOrString::String(name)) => format!("{} has {name}", source.name),
        None => format!("{} has none", source.name),
    };
    Some(Problem::PortMismatch { port: port.name.clone(), targets: serving.iter().map(describe).join(", ") })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;
    use crate::fixtures::yaml;

    #[rstest]
    #[case::its_own_target("{name: a, port: 1, targetPort: 9}", "{name: a, port: 1, targetPort: 2}", "[9]")]
    #[case::name_before_number(
        "{name: a, port: 1}",
        "{name: b, port: 1, targetPort: 2}, {name: a, port: 5, targetPort: web}",
        "[web]"
    )]
    #[case::number(
        "{name: a, port: 1}",
        "{name: b, port: 1, targetPort: 2}, {name: c, port: 5, targetPort: 8080}",
        "[2]"
    )]
    #[case::the_only_port("{name: a, port: 1}", "{port: 5, targetPort: 6}", "[6]")]
    #[case::whose_target_defaults("{name: a, port: 1}", "{port: 5}", "[5]")]
    #[case::the_only_one_of_its_protocol(
        "{name: a, port: 1}",
        "{name: a, port: 1, protocol: UDP}, {name: b, port: 5}",
        "[5]"
    )]
    #[case::the_customary_target(
        "{name: a, port: 1}",
        "{name: b, port: 4}, {name: c, port: 5, targetPort: 8080}",
        "[8080]"
    )]
    #[case::no_telling("{name: a, port: 1}", "{name: b, port: 4}, {name: c, port: 5}", "[null]")]
    #[case::no_guessing_among_several(
        "{name: a, port: 1}, {name: b, port: 5}",
        "{port: 5, targetPort: 8080}",
        "[null, 8080]"
    )]
    #[case::no_ports("{name: a, port: 1}", "", "[null]")]
    fn targets(#[case] merged: &str, #[case] source: &str, #[case] expected: &str) {
        let merged: Vec<Port> = yaml(&format!("[{merged}]"));
        assert_eq!(json!(resolve(&merged, &yaml(&format!("ports: [{source}]")))), yaml::<Value>(expected));
    }
}
