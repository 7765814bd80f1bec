//! PersistentVolumeClaims.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use serde_json::Value;

use super::strings;
use crate::api::{
    Kind, Object, Result, Store,
    fields::Shape,
    json::{JsonExt, equal_except},
    kind::Rules,
    problems::Problems,
    quantity::Quantity,
};

/// Keeps a deleted claim for as long as a pod uses it.
pub(crate) const CLAIM_PROTECTION_FINALIZER: &str = "kubernetes.io/pvc-protection";

pub(super) fn kind() -> Kind {
    Kind {
        short_names: strings(["pvc"]),
        has_status: true,
        returns_deleted: true,
        shape: Shape::object([("spec", Shape::fields([("selector", Shape::Atomic)])), ("status", Shape::status())]),
        ..Kind::typed::<PersistentVolumeClaim>(ClaimRules)
    }
}

pub(super) fn default(claim: &mut Value) {
    claim.child("spec").set_default("volumeMode", "Filesystem");
    claim.child("spec").child("resources");
    claim.child("status").set_default("phase", "Pending");
}

pub(super) fn validate_spec(path: &str, spec: &Value, problems: &mut Problems) {
    if spec["accessModes"].is_null() {
        problems.required(format_args!("{path}.accessModes"), "at least 1 access mode is required");
    }
    for mode in spec["accessModes"].items() {
        let supported = ["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"];
        problems.one_of(format_args!("{path}.accessModes"), mode.text(), &supported);
    }
    let (path, requests) = (format_args!("{path}.resources[storage]"), &spec["resources"]["requests"]);
    match size(requests) {
        None => problems.required(path, ""),
        Some(..=0) => problems.invalid(path, &requests["storage"], "must be greater than zero"),
        Some(_) => {}
    }
}

fn size(resources: &Value) -> Option<i128> {
    resources["storage"].text().parse::<Quantity>().ok().map(|quantity| quantity.nanos)
}

struct ClaimRules;

impl Rules for ClaimRules {
    fn default(&self, claim: &mut Value) {
        default(claim);
    }

    fn prepare(&self, claim: &mut Value, old: Option<&Object>, _: &Store) -> Result<()> {
        claim.child("status").set_default("phase", "Pending");
        let mut finalizers = claim["metadata"]["finalizers"].items().to_vec();
        if old.is_none() && !finalizers.iter().any(|finalizer| finalizer == CLAIM_PROTECTION_FINALIZER) {
            finalizers.push(CLAIM_PROTECTION_FINALIZER.into());
            claim.child("metadata").set("finalizers", finalizers);
        }
        Ok(())
    }

    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        let spec = &new.body()["spec"];
        validate_spec("spec", spec, problems);
        let Some(old) = old.map(Object::body) else { return };
        let mutable: &[&str] = if old["spec"]["volumeName"].is_null() { &["volumeName"] } else { &["resources"] };
        if !equal_except(spec, &old["spec"], mutable) {
            let detail = "spec is immutable after creation except resources.requests and \
                          volumeAttributesClassName for bound claims";
            problems.forbidden("spec", detail);
        }
        if spec["resources"] != old["spec"]["resources"]
            && size(&spec["resources"]["requests"]) < size(&old["status"]["capacity"])
        {
            problems.forbidden("spec.resources.requests.storage", "field can not be less than status.capacity");
        }
    }
}
