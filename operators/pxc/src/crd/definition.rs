//! The CRD, with the validation rules that reject a bad manifest at `kubectl apply`.
//!
//! `validate` repeats every rule, because the installed CRD may be the original operator's, and `render` has no API
//! server.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use quorate_common::schema;

use super::{MAX_NAME_LENGTH, PerconaXtraDBCluster};
use crate::validate::remedy;

const HAS_IMAGE: &str = "has(self.image) && self.image != ''";
const HAS_IMAGE_IF_ENABLED: &str = "!has(self.enabled) || !self.enabled || (has(self.image) && self.image != '')";
const HAS_VOLUME: &str = "has(self.volumeSpec) && (has(self.volumeSpec.persistentVolumeClaim) \
                          || has(self.volumeSpec.hostPath) || has(self.volumeSpec.emptyDir))";
const REQUESTS_STORAGE: &str =
    "has(self.resources) && has(self.resources.requests) && 'storage' in self.resources.requests";
const ONE_BOUND: &str = "!has(self.minAvailable) || !has(self.maxUnavailable)";
const IS_VERSION: &str = "self.matches('^(v?[0-9]{1,9}([.][0-9]{1,9}){0,2}([-+].+)?)?$')";

/// The CustomResourceDefinition of `PerconaXtraDBCluster`.
pub(crate) fn definition() -> CustomResourceDefinition {
    let name = format!(
        "size(self.metadata.name) <= {MAX_NAME_LENGTH} && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')"
    );
    let name_remedy = format!("metadata.name {}", remedy::NAME);
    let rules: [(&[&str], &str, &str); 10] = [
        (&[], &name, &name_remedy),
        (&["spec"], "has(self.pxc)", remedy::DATABASE),
        (&["spec", "crVersion"], IS_VERSION, remedy::VERSION),
        (&["spec", "pxc"], HAS_IMAGE, remedy::IMAGE),
        (&["spec", "pxc"], HAS_VOLUME, remedy::VOLUME),
        (&["spec", "pxc", "volumeSpec", "persistentVolumeClaim"], REQUESTS_STORAGE, remedy::STORAGE),
        (&["spec", "pxc", "podDisruptionBudget"], ONE_BOUND, remedy::ONE_BOUND),
        (&["spec", "haproxy"], HAS_IMAGE_IF_ENABLED, remedy::IMAGE),
        (&["spec", "haproxy", "podDisruptionBudget"], ONE_BOUND, remedy::ONE_BOUND),
        (&["spec", "pmm"], HAS_IMAGE_IF_ENABLED, remedy::IMAGE),
    ];

    let mut crd = schema::with_rules::<PerconaXtraDBCluster>(&rules);
    for root in crd.spec.versions.iter_mut().filter_map(|it| it.schema.as_mut()?.open_api_v3_schema.as_mut()) {
        // The original operator's CRD accepts unknown top-level fields.
        root.x_kubernetes_preserve_unknown_fields = Some(true);
    }
    crd
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kubectl_can_apply_it() {
        // kubectl keeps the object as JSON in an annotation, which may have 256 KiB.
        let bytes = serde_json::json!(definition()).to_string().len();
        assert!(bytes < 200 * 1024, "{bytes} bytes");
    }

    #[test]
    fn the_api_server_writes_no_default_into_a_spec() {
        let crd = serde_json::json!(definition());
        let spec = crd.pointer("/spec/versions/0/schema/openAPIV3Schema/properties/spec").unwrap();
        assert!(!spec.to_string().contains(r#""default":"#));
    }
}
