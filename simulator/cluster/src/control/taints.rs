//! Taints, and the tolerations that match them.

use k8s_openapi::api::core::v1::{Node, PodSpec, Taint, Toleration};

pub(super) const NO_SCHEDULE: &str = "NoSchedule";
pub(super) const PREFER_NO_SCHEDULE: &str = "PreferNoSchedule";
pub(super) const NO_EXECUTE: &str = "NoExecute";

pub(super) const UNREACHABLE: &str = "node.kubernetes.io/unreachable";
pub(super) const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";
pub(super) const OUT_OF_SERVICE: &str = "node.kubernetes.io/out-of-service";
const NOT_READY: &str = "node.kubernetes.io/not-ready";

const DEFAULT_TOLERATION_SECONDS: i64 = 300;

pub(super) fn new(key: &str, effect: &str) -> Taint {
    Taint { key: key.to_owned(), effect: effect.to_owned(), ..Default::default() }
}

pub(super) fn of(node: &Node) -> &[Taint] {
    node.spec.as_ref().and_then(|spec| spec.taints.as_deref()).unwrap_or_default()
}

pub(super) fn is_cordoned(node: &Node) -> bool {
    node.spec.as_ref().is_some_and(|spec| spec.unschedulable == Some(true))
}

/// The pod's first toleration of the taint, or else the default one that a real API server would have added.
pub(super) fn toleration(pod: &PodSpec, taint: &Taint) -> Option<Toleration> {
    let stated = pod.tolerations.iter().flatten().find(|toleration| tolerates(toleration, taint));
    stated.cloned().or_else(|| {
        let has_default = taint.effect == NO_EXECUTE && [UNREACHABLE, NOT_READY].contains(&taint.key.as_str());
        let toleration_seconds = Some(DEFAULT_TOLERATION_SECONDS);
        has_default.then(|| Toleration { toleration_seconds, ..for_ever(&taint.key, NO_EXECUTE) })
    })
}

/// The node's taints with one of these effects that the pod does not tolerate.
pub(super) fn untolerated<'a>(pod: &PodSpec, node: &'a Node, effects: &[&str]) -> Vec<&'a Taint> {
    let applies = |taint: &&Taint| effects.contains(&taint.effect.as_str()) && toleration(pod, taint).is_none();
    of(node).iter().filter(applies).collect()
}

/// Lets a DaemonSet's pod start on a cordoned node, and stay on a silent one.
pub(super) fn add_daemon_tolerations(pod: &mut PodSpec) {
    let tolerations = pod.tolerations.get_or_insert_default();
    for (key, effect) in [(NOT_READY, NO_EXECUTE), (UNREACHABLE, NO_EXECUTE), (UNSCHEDULABLE, NO_SCHEDULE)] {
        tolerations.retain(|other| other.key.as_deref() != Some(key) || other.effect.as_deref() != Some(effect));
        tolerations.push(for_ever(key, effect));
    }
}

fn for_ever(key: &str, effect: &str) -> Toleration {
    Toleration {
        key: Some(key.to_owned()),
        operator: Some("Exists".to_owned()),
        effect: Some(effect.to_owned()),
        ..Default::default()
    }
}

fn tolerates(toleration: &Toleration, taint: &Taint) -> bool {
    toleration.effect.as_ref().is_none_or(|effect| *effect == taint.effect)
        && toleration.key.as_ref().is_none_or(|key| *key == taint.key)
        && (toleration.operator.as_deref() == Some("Exists") || toleration.value == taint.value)
}
