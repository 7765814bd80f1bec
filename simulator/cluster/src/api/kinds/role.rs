//! Roles and their bindings. What they permit is decided in [`rbac`](crate::api::rbac).

use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, Role, RoleBinding};
use serde_json::Value;

use crate::api::{Kind, Object, Store, json::JsonExt, kind::Rules, names::Syntax, problems::Problems, rbac::GROUP};

pub(super) fn role() -> Kind {
    kind(true, Kind::typed::<Role>(RoleRules))
}

pub(super) fn role_binding() -> Kind {
    kind(true, Kind::typed::<RoleBinding>(BindingRules { roles: &["Role", "ClusterRole"] }))
}

pub(super) fn cluster_role() -> Kind {
    kind(false, Kind::typed::<ClusterRole>(RoleRules))
}

pub(super) fn cluster_role_binding() -> Kind {
    kind(false, Kind::typed::<ClusterRoleBinding>(BindingRules { roles: &["ClusterRole"] }))
}

fn kind(namespaced: bool, typed: Kind) -> Kind {
    Kind { namespaced, name_syntax: Syntax::PathSegment, ..typed }
}

struct RoleRules;

impl Rules for RoleRules {
    fn validate(&self, new: &Object, _: Option<&Object>, _: &Store, problems: &mut Problems) {
        for (index, rule) in new.body()["rules"].items().iter().enumerate() {
            let mut require = |field: &str, detail: &str| {
                if rule[field].items().is_empty() {
                    problems.required(format_args!("rules[{index}].{field}"), detail);
                }
            };
            require("verbs", "verbs must contain at least one value");
            if rule["nonResourceURLs"].is_null() {
                require("apiGroups", "resource rules must supply at least one api group");
                require("resources", "resource rules must supply at least one resource");
            }
        }
    }
}

struct BindingRules {
    /// The kinds of role that it may refer to.
    roles: &'static [&'static str],
}

impl Rules for BindingRules {
    fn default(&self, binding: &mut Value) {
        binding.child("roleRef").set_default("apiGroup", GROUP);
        for subject in binding.items_mut("subjects").iter_mut().filter(|subject| subject["kind"] != "ServiceAccount") {
            subject.set_default("apiGroup", GROUP);
        }
    }

    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        let role = &new.body()["roleRef"];
        problems.one_of("roleRef.kind", role["kind"].text(), self.roles);
        problems.one_of("roleRef.apiGroup", role["apiGroup"].text(), &[GROUP]);
        if role["name"].is_null() {
            problems.required("roleRef.name", "");
        }
        if old.is_some_and(|old| old.body()["roleRef"] != *role) {
            problems.invalid("roleRef", role, "cannot change roleRef");
        }
        for (index, subject) in new.body()["subjects"].items().iter().enumerate() {
            let kind = subject["kind"].text();
            problems.one_of(format_args!("subjects[{index}].kind"), kind, &["ServiceAccount", "User", "Group"]);
            let (field, name) = (format!("subjects[{index}].name"), subject["name"].text());
            if name.is_empty() {
                problems.required(field, "");
            } else if kind == "ServiceAccount" {
                Syntax::Subdomain.check(field, name, problems);
            }
            if kind == "ServiceAccount" && new.namespace().is_empty() && subject["namespace"].is_null() {
                problems.required(format_args!("subjects[{index}].namespace"), "");
            }
        }
    }
}
