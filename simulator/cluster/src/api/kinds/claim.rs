//! PersistentVolumeClaims.

use k8s_openapi::api::{core::v1::PersistentVolumeClaim, storage::v1::StorageClass};
use serde_json::Value;

use super::strings;
use crate::api::{
    ApiError, Kind, Object, Result, Store,
    fields::Shape,
    json::{JsonExt, equal_except},
    kind::Rules,
    problems::Problems,
    quantity::Quantity,
    topology::PROVISIONER_ANNOTATION,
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

/// A class that is not defined stands for one that can do everything.
fn check_growth(claim: &Value, old: &Object, store: &Store) -> Result<()> {
    let [before, after] = [old.body(), claim].map(|it| size(&it["spec"]["resources"]["requests"]));
    let class = store.get(&*store.kinds().of::<StorageClass>()?, "", old.body()["spec"]["storageClassName"].text());
    if after <= before || class.is_none_or(|class| class.body()["allowVolumeExpansion"] == true) {
        return Ok(());
    }
    let why = "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must \
               support resize";
    Err(ApiError::forbidden(&*store.kinds().of::<PersistentVolumeClaim>()?, old.name(), why))
}

struct ClaimRules;

impl Rules for ClaimRules {
    fn default(&self, claim: &mut Value) {
        default(claim);
    }

    fn prepare(&self, claim: &mut Value, old: Option<&Object>, store: &Store) -> Result<()> {
        claim.child("status").set_default("phase", "Pending");
        let mut finalizers = claim["metadata"]["finalizers"].items().to_vec();
        if old.is_none() && !finalizers.iter().any(|finalizer| finalizer == CLAIM_PROTECTION_FINALIZER) {
            finalizers.push(CLAIM_PROTECTION_FINALIZER.into());
            claim.child("metadata").set("finalizers", finalizers);
        }
        if let Some(topology) = store.new_volumes.filter(|_| old.is_none() && claim["spec"]["volumeName"].is_null()) {
            claim.child("metadata").child("annotations").set(PROVISIONER_ANNOTATION, topology.provisioner());
        }
        old.map_or(Ok(()), |old| check_growth(claim, old, store))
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
