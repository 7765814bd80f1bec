//! Checks the parts of a spec that go into pods and PVCs against Kubernetes' rules, so that an error is reported before
//! anything restarts.

use quorate_common::FieldErrors;

use super::section;
use crate::{crd::Spec, engine::NodeType};

const ACCESS_MODES: &[&str] = &["ReadWriteOnce", "ReadWriteOncePod", "ReadWriteMany"];

pub(super) fn check(spec: &Spec, node_type: NodeType, errors: &mut FieldErrors) {
    if let Some(claim) = spec.claim(node_type) {
        let at = format!("{}.pvcSpec", section(node_type));
        errors.claim(claim, ACCESS_MODES, &at);
        let holds = claim.volume_mode.as_ref().is_none_or(|mode| mode == "Filesystem");
        errors.require(holds, format!("{at}.volumeMode"), "a node keeps files; give Filesystem, or leave it out");
    }
    let Some(pod) = spec.pod_spec(node_type) else { return };
    let at = |field| format!("{}.ndbPodSpec.{field}", section(node_type));
    pod.resources.iter().for_each(|resources| errors.resources(resources, &at("resources")));
    errors.labels(&pod.node_selector, &at("nodeSelector"));
    errors.object_name(pod.scheduler_name.as_deref().unwrap_or_default(), &at("schedulerName"));
    errors.tolerations(&pod.tolerations, &at("tolerations"));
}
