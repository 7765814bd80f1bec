//! The CRD, with the rules that refuse a bad manifest at `kubectl apply`.
//!
//! `validate` repeats every rule, because the operator may meet the original's CRD, or run as `render`.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, JSONSchemaProps, ValidationRule,
};
use kube::CustomResourceExt;

use super::{MAX_NAME_LENGTH, ReplicatedStateMachine};
use crate::validate::remedy;

/// The CustomResourceDefinition of `ReplicatedStateMachine`.
pub fn definition() -> CustomResourceDefinition {
    let name = format!(
        "size(self.metadata.name) <= {MAX_NAME_LENGTH} && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')"
    );
    let name_remedy = format!("metadata.name {}", remedy::NAME);
    let one_source = "!has(self.valueFrom) || !has(self.value) || self.value == ''";
    let rules: [(&[&str], &str, &str); 8] = [
        (&[], &name, &name_remedy),
        (&["spec", "roles"], "size(self) == 0 || self.exists(role, role.isLeader)", remedy::LEADER),
        (
            &["spec", "roles"],
            "self.all(a, self.exists_one(b, a.name.lowerAscii() == b.name.lowerAscii()))",
            remedy::DISTINCT_ROLES,
        ),
        (&["spec", "service"], "has(self.spec) && has(self.spec.ports) && size(self.spec.ports) > 0", remedy::PORT),
        (
            &["spec", "roleProbe"],
            "(has(self.builtinHandlerName) && self.builtinHandlerName != '') \
             || (has(self.customHandler) && size(self.customHandler) > 0)",
            remedy::HANDLER,
        ),
        (&["spec", "roleProbe", "builtinHandlerName"], "self in ['', 'etcd', 'redis']", remedy::BUILTIN),
        (&["spec", "credential", "username"], one_source, remedy::ONE_SOURCE),
        (&["spec", "credential", "password"], one_source, remedy::ONE_SOURCE),
    ];

    let mut crd = ReplicatedStateMachine::crd();
    for root in crd.spec.versions.iter_mut().filter_map(|version| version.schema.as_mut()?.open_api_v3_schema.as_mut())
    {
        for (path, rule, message) in rules {
            let rule =
                ValidationRule { rule: rule.to_owned(), message: Some(message.to_owned()), ..Default::default() };
            if let Some(field) = field(root, path) {
                field.x_kubernetes_validations.get_or_insert_default().push(rule);
            }
        }
    }
    crd
}

fn field<'a>(root: &'a mut JSONSchemaProps, path: &[&str]) -> Option<&'a mut JSONSchemaProps> {
    path.iter().try_fold(root, |schema, name| schema.properties.as_mut()?.get_mut(*name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_found_its_field_and_kubectl_can_apply_the_whole() {
        let json = serde_json::to_string(&definition()).unwrap();
        assert_eq!(json.matches("\"rule\":").count(), 8);
        let bytes = quorate_common::manifest::to_yaml(&definition()).unwrap().len();
        assert!(bytes < 200 * 1024, "{bytes} bytes");
    }
}
