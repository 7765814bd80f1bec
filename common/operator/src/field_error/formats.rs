//! Checks of the Kubernetes types that several specs embed. They catch what the API server would refuse only in a child.

use std::collections::BTreeMap;

use itertools::Itertools;
use k8s_openapi::api::core::v1::{PersistentVolumeClaimSpec, ResourceRequirements, Toleration};

use super::FieldErrors;
use crate::{names, quantity};

const KEY: &str = "up to 63 letters, digits and inner dashes, dots or underscores";

impl FieldErrors {
    /// Requires one of the `allowed` values. An empty one among them makes the field optional.
    pub fn one_of(&mut self, value: &str, allowed: &[&str], field: &str) {
        let named = allowed.iter().filter(|it| !it.is_empty()).join(", ");
        self.require(allowed.contains(&value), field, format!("must be one of {named}"));
    }

    /// Requires the name of an image.
    pub fn image(&mut self, image: &str, field: &str) {
        self.require(!image.is_empty(), field, "an image is required");
        self.require(!image.contains(char::is_whitespace), field, "an image's name has no spaces or line breaks");
    }

    /// Requires the name of a Secret or a similar object, or an empty text.
    pub fn object_name(&mut self, name: &str, field: &str) {
        let remedy = "give a name of up to 253 lower-case letters, digits and inner dashes or dots";
        self.require(name.is_empty() || names::is_dns_subdomain(name), field, remedy);
    }

    /// Requires valid label keys and values.
    pub fn labels(&mut self, labels: &BTreeMap<String, String>, field: &str) {
        for (key, value) in labels {
            self.key(key, field);
            let holds = value.is_empty() || names::is_label_value(value);
            self.require(holds, field, format!("the value of {key:?} must be {KEY}"));
        }
    }

    /// Requires valid annotation keys. Unlike a label's, their domain may have capital letters.
    pub fn annotations(&mut self, annotations: &BTreeMap<String, String>, field: &str) {
        annotations.keys().for_each(|key| self.key(&key.to_ascii_lowercase(), field));
    }

    /// Requires valid quantities, and no request above its limit.
    pub fn resources(&mut self, resources: &ResourceRequirements, field: &str) {
        for (kind, amounts) in [("requests", &resources.requests), ("limits", &resources.limits)] {
            for (name, amount) in amounts.iter().flatten() {
                let remedy = "give a quantity such as 500m, 2 or 1Gi";
                self.require(quantity::whole(&amount.0).is_some(), format!("{field}.{kind}.{name}"), remedy);
            }
        }
        for (name, request) in resources.requests.iter().flatten() {
            let limit = resources.limits.as_ref().and_then(|limits| quantity::thousandths(&limits.get(name)?.0));
            let exceeds = quantity::thousandths(&request.0).zip(limit).is_some_and(|(request, limit)| request > limit);
            let remedy = "is more than the limit; lower it, or raise that";
            self.require(!exceeds, format!("{field}.requests.{name}"), remedy);
        }
    }

    /// Requires valid tolerations.
    pub fn tolerations(&mut self, tolerations: &[Toleration], field: &str) {
        for (i, Toleration { key, operator, value, effect, toleration_seconds }) in tolerations.iter().enumerate() {
            let at = format!("{field}[{i}]");
            let [key, operator, value, effect] = [key, operator, value, effect].map(|it| it.as_deref().unwrap_or(""));
            self.one_of(effect, &["", "NoSchedule", "PreferNoSchedule", "NoExecute"], &format!("{at}.effect"));
            let holds = toleration_seconds.is_none() || effect == "NoExecute";
            self.require(holds, &at, "tolerationSeconds needs the effect NoExecute");
            let holds = if operator == "Exists" { value.is_empty() } else { !key.is_empty() };
            self.require(holds, at, "give a key, or the operator Exists and no value");
        }
    }

    /// Requires a PVC with a size, a valid StorageClass name, and only these access modes.
    pub fn claim(&mut self, claim: &PersistentVolumeClaimSpec, access_modes: &[&str], at: &str) {
        let has_size = quantity::requested_storage(claim).and_then(|it| quantity::whole(&it.0)) > Some(0);
        self.require(has_size, at, "give the claim a size in resources.requests.storage");
        self.object_name(claim.storage_class_name.as_deref().unwrap_or_default(), &format!("{at}.storageClassName"));
        for (i, mode) in claim.access_modes.iter().flatten().enumerate() {
            self.one_of(mode, access_modes, &format!("{at}.accessModes[{i}]"));
        }
    }

    fn key(&mut self, key: &str, field: &str) {
        let (domain, name) = key.split_once('/').map_or((None, key), |(domain, name)| (Some(domain), name));
        let holds = domain.is_none_or(names::is_dns_subdomain) && names::is_label_value(name);
        self.require(holds, field, format!("the key {key:?} must be {KEY}, after an optional domain and /"));
    }
}
