//! The CRD, with the validation rules that reject a bad manifest at `kubectl apply`.
//!
//! `validate` repeats every rule, because the installed CRD may be the original operator's, and `render` has no API
//! server.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use quorate_common::schema;

use super::{MAX_NAME_LENGTH, ReplicatedStateMachine};
use crate::validate::remedy;

/// The CustomResourceDefinition of `ReplicatedStateMachine`.
pub(crate) fn definition() -> CustomResourceDefinition {
    let name = format!(
        "size(self.metadata.name) <= {MAX_NAME_LENGTH} && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')"
    );
    let name_remedy = format!("metadata.name {}", remedy::NAME);
    let one_source = "!has(self.valueFrom) || !has(self.value) || self.value == ''";
    let names_secret = "!has(self.generatePassword) || !self.generatePassword \
                        || (has(self.password.valueFrom) && has(self.password.valueFrom.secretKeyRef))";
    let rules: [(&[&str], &str, &str); 10] = [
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
        (&["spec", "backup"], "has(self.format) && has(self.backupAction) && has(self.restoreAction)", remedy::BACKUP),
        (&["spec", "credential"], names_secret, remedy::SECRET),
        (&["spec", "credential", "username"], one_source, remedy::ONE_SOURCE),
        (&["spec", "credential", "password"], one_source, remedy::ONE_SOURCE),
    ];

    schema::with_rules::<ReplicatedStateMachine>(&rules)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kubectl_can_apply_it() {
        // kubectl stores it as JSON in an annotation, and those may have 256 KiB in all.
        let bytes = serde_json::json!(definition()).to_string().len();
        assert!(bytes < 200 * 1024, "{bytes} bytes");
    }
}
