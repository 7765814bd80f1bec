//! Checks single values against Kubernetes' rules, so that an error names the spec's field instead of showing up later
//! as a refused child object.

use std::fmt::Display;

use k8s_openapi::api::core::v1::ResourceRequirements;
use quorate_common::{FieldErrors, names, quantity};

use super::remedy;
use crate::crd::Pairs;

const KEY: &str = "up to 63 letters, digits and inner dashes, dots or underscores";

pub(super) trait Formats {
    /// Returns the value of `result`. If it is an error, records it for `field` and returns the default.
    fn unless_failed<T: Default>(&mut self, result: Result<T, impl Display>, field: &str) -> T;
    fn one_of(&mut self, value: &str, allowed: &[&str], field: &str);
    fn image(&mut self, image: &str, field: &str);
    /// Checks that `name` is a valid object name. An empty name is accepted.
    fn object_name(&mut self, name: &str, field: &str);
    fn labels(&mut self, labels: &Pairs, field: &str);
    fn annotations(&mut self, annotations: &Pairs, field: &str);
    fn resources(&mut self, resources: &ResourceRequirements, field: &str);
}

impl Formats for FieldErrors {
    fn unless_failed<T: Default>(&mut self, result: Result<T, impl Display>, field: &str) -> T {
        result.inspect_err(|error| self.require(false, field, error.to_string())).unwrap_or_default()
    }

    fn one_of(&mut self, value: &str, allowed: &[&str], field: &str) {
        let named: Vec<_> = allowed.iter().copied().filter(|it| !it.is_empty()).collect();
        self.require(allowed.contains(&value), field, format!("must be one of {}", named.join(", ")));
    }

    fn image(&mut self, image: &str, field: &str) {
        self.require(!image.is_empty(), field, remedy::IMAGE);
        self.require(!image.contains(char::is_whitespace), field, "an image's name has no spaces or line breaks");
    }

    fn object_name(&mut self, name: &str, field: &str) {
        let remedy = "give a name of lower-case letters, digits and inner dashes or dots";
        self.require(name.is_empty() || names::is_dns_subdomain(name), field, remedy);
    }

    fn labels(&mut self, labels: &Pairs, field: &str) {
        for (key, value) in labels {
            self.require(is_key(key), field, format!("the key {key:?} must be {KEY}, after an optional domain and /"));
            let holds = value.is_empty() || names::is_label_value(value);
            self.require(holds, field, format!("the value of {key:?} must be {KEY}"));
        }
    }

    fn annotations(&mut self, annotations: &Pairs, field: &str) {
        for key in annotations.keys() {
            let remedy = format!("the key {key:?} must be {KEY}, after an optional domain and /");
            self.require(is_key(&key.to_ascii_lowercase()), field, remedy);
        }
    }

    fn resources(&mut self, resources: &ResourceRequirements, field: &str) {
        for (kind, amounts) in [("requests", &resources.requests), ("limits", &resources.limits)] {
            for (name, amount) in amounts.iter().flatten() {
                let remedy = "give a quantity such as 500m, 2 or 1Gi";
                self.require(quantity::whole(&amount.0).is_some(), format!("{field}.{kind}.{name}"), remedy);
            }
        }
        for (name, request) in resources.requests.iter().flatten() {
            let limit = resources.limits.as_ref().and_then(|limits| quantity::thousandths(&limits.get(name)?.0));
            let exceeds = quantity::thousandths(&request.0).zip(limit).is_some_and(|(request, limit)| request > limit);
            self.require(!exceeds, format!("{field}.requests.{name}"), "must not be more than the limit");
        }
    }
}

fn is_key(key: &str) -> bool {
    match key.split_once('/') {
        Some((domain, name)) => names::is_dns_subdomain(domain) && names::is_label_value(name),
        None => names::is_label_value(key),
    }
}
