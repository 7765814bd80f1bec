//! An entry of `spec.backup.storages`.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Affinity, LocalObjectReference, PersistentVolumeClaimSpec, PodSecurityContext, ResourceRequirements,
    SecurityContext, Toleration, TopologySpreadConstraint,
};
use quorate_backup::Place;
use quorate_common::{
    FieldError, FieldErrors,
    schema::{self, embedded, open},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{apply, skip_serializing_none};

use super::{Access, Location, Others};

const TYPES: &[&str] = &["s3", "azure", "filesystem"];
const SECTION_RULE: &str =
    "has(self.type) && (self.type == 's3' ? has(self.s3) : self.type == 'azure' ? has(self.azure) : has(self.volume))";
const SECTION_REMEDY: &str = "give the type s3 with the section s3, azure with azure, or filesystem with volume";
const ACCESS_MODES: &[&str] = &["ReadWriteOnce", "ReadWriteOncePod", "ReadWriteMany"];

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open, extend("x-kubernetes-validations" = [{"rule": SECTION_RULE, "message": SECTION_REMEDY}]))]
pub(crate) struct Storage {
    /// s3, azure or filesystem.
    #[serde(rename = "type")]
    #[schemars(extend("enum" = TYPES))]
    pub type_: String,

    /// For the type filesystem.
    pub volume: Option<Volume>,

    #[serde(flatten)]
    pub access: Access,

    #[serde(flatten)]
    pub pod: PodSettings,

    #[serde(flatten)]
    #[schemars(skip)]
    pub others: Others,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = open)]
pub(crate) struct Volume {
    /// Each Backup gets such a claim, named `xb-<backup>`, which is deleted with it.
    #[schemars(schema_with = "schema::claim")]
    pub persistent_volume_claim: Option<PersistentVolumeClaimSpec>,
}

#[skip_serializing_none]
#[apply(
    String => #[serde(skip_serializing_if = "String::is_empty")],
    Vec => #[serde(skip_serializing_if = "Vec::is_empty")],
    BTreeMap => #[serde(skip_serializing_if = "BTreeMap::is_empty")],
)]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PodSettings {
    /// The requests and limits of the Jobs that take and delete backups.
    #[schemars(schema_with = "embedded::<ResourceRequirements>")]
    pub resources: Option<ResourceRequirements>,

    /// Further labels of the Jobs' pods.
    pub labels: BTreeMap<String, String>,

    /// Annotations of the Jobs' pods.
    pub annotations: BTreeMap<String, String>,

    /// As in a pod. By default the database's.
    #[schemars(schema_with = "embedded::<PodSecurityContext>")]
    pub pod_security_context: Option<PodSecurityContext>,

    /// As in a container. By default the database's.
    #[schemars(schema_with = "embedded::<SecurityContext>")]
    pub container_security_context: Option<SecurityContext>,

    /// As in a pod.
    #[schemars(schema_with = "embedded::<Affinity>")]
    pub affinity: Option<Affinity>,

    /// As in a pod. By default the database's.
    #[schemars(schema_with = "embedded::<Vec<Toleration>>")]
    pub tolerations: Vec<Toleration>,

    /// As in a pod. By default the database's.
    pub node_selector: BTreeMap<String, String>,

    /// As in a pod.
    #[schemars(schema_with = "embedded::<Vec<TopologySpreadConstraint>>")]
    pub topology_spread_constraints: Vec<TopologySpreadConstraint>,

    /// As in a pod.
    pub priority_class_name: String,

    /// As in a pod.
    pub scheduler_name: String,

    /// As in a pod. By default the database's.
    pub runtime_class_name: String,
}

/// All that the user has chosen for a Job's pod.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct JobPod {
    #[serde(flatten)]
    pub settings: PodSettings,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub service_account_name: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub image_pull_secrets: Vec<LocalObjectReference>,
}

impl Storage {
    /// Returns the spec of each Backup's claim, if it is of the type filesystem.
    pub(crate) fn claim(&self) -> Option<&PersistentVolumeClaimSpec> {
        self.volume.as_ref().filter(|_| self.type_ == "filesystem")?.persistent_volume_claim.as_ref()
    }

    /// Checks it, and returns its top folder. `claim` is the name of the claim, for the type filesystem.
    pub(crate) fn root(&self, at: &str, claim: &str) -> Result<(Location, Place), Vec<FieldError>> {
        let (mut access, mut errors) =
            (Access { s3: None, azure: None, ..self.access.clone() }, FieldErrors::default());
        let (destination, named_in) = match (self.type_.as_str(), &self.access, self.claim()) {
            ("s3", Access { s3: Some(s3), .. }, _) => {
                (format!("s3://{}", access.s3.insert(s3.clone()).bucket.trim()), "s3.bucket")
            }
            ("azure", Access { azure: Some(azure), .. }, _) => {
                (format!("azure://{}", access.azure.insert(azure.clone()).container.trim()), "azure.container")
            }
            (_, _, Some(spec)) => {
                errors.claim(spec, ACCESS_MODES, &format!("{at}.volume.persistentVolumeClaim"));
                (format!("pvc/{claim}"), "volume")
            }
            ("filesystem", ..) => {
                let remedy = "give a persistentVolumeClaim, since no other volume can be read again by a restore";
                return Err(vec![FieldError::new(format!("{at}.volume"), remedy)]);
            }
            _ => return Err(vec![FieldError::new(format!("{at}.type"), SECTION_REMEDY)]),
        };
        self.pod.check(at, &mut errors);
        errors.or(())?;
        let location = Location { destination, access };
        location.place(at, &format!("{at}.{named_in}")).map(|place| (location, place))
    }
}

impl PodSettings {
    fn check(&self, at: &str, errors: &mut FieldErrors) {
        self.resources.iter().for_each(|resources| errors.resources(resources, &format!("{at}.resources")));
        errors.labels(&self.labels, &format!("{at}.labels"));
        errors.labels(&self.node_selector, &format!("{at}.nodeSelector"));
        errors.annotations(&self.annotations, &format!("{at}.annotations"));
        errors.tolerations(&self.tolerations, &format!("{at}.tolerations"));
        errors.object_name(&self.priority_class_name, &format!("{at}.priorityClassName"));
        errors.object_name(&self.runtime_class_name, &format!("{at}.runtimeClassName"));
    }
}
