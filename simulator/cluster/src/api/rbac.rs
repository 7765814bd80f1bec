//! Authorisation from the stored roles and bindings.

use std::sync::Arc;

use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, PolicyRule, Role, RoleBinding, RoleRef, Subject};
use kube::Resource;
use serde::de::DeserializeOwned;

use super::{Store, kind};

pub(super) const GROUP: &str = "rbac.authorization.k8s.io";

/// Something that a request wants to do. Parts that do not apply are empty.
pub(crate) struct Access<'a> {
    pub(crate) verb: &'a str,
    pub(crate) group: &'a str,
    pub(crate) plural: &'a str,
    pub(crate) subresource: &'a str,
    pub(crate) namespace: &'a str,
    pub(crate) name: &'a str,
}

pub(crate) struct Account<'a> {
    pub(crate) namespace: &'a str,
    pub(crate) name: &'a str,
}

impl Account<'_> {
    /// `Err` holds the refusal's message.
    pub(crate) fn authorize(&self, access: &Access, store: &Store) -> Result<(), String> {
        let grants = |subjects: &Option<Vec<Subject>>, role: &RoleRef, namespace: &str| {
            subjects.iter().flatten().any(|subject| self.is(subject, namespace))
                && role_allows(role, namespace, access, store)
        };
        let namespace = access.namespace;
        let everywhere =
            stored::<ClusterRoleBinding>(store, "").any(|binding| grants(&binding.subjects, &binding.role_ref, ""));
        let here = || {
            stored::<RoleBinding>(store, namespace)
                .any(|binding| grants(&binding.subjects, &binding.role_ref, namespace))
        };
        if everywhere || (!namespace.is_empty() && here()) { Ok(()) } else { Err(self.refusal(access)) }
    }

    pub(super) fn user(&self) -> String {
        format!("system:serviceaccount:{}:{}", self.namespace, self.name)
    }

    fn is(&self, subject: &Subject, binding_namespace: &str) -> bool {
        match (subject.kind.as_str(), subject.name.as_str()) {
            ("ServiceAccount", name) => {
                name == self.name && subject.namespace.as_deref().unwrap_or(binding_namespace) == self.namespace
            }
            ("User", name) => name == self.user(),
            ("Group", "system:authenticated" | "system:serviceaccounts") => true,
            ("Group", name) => name.strip_prefix("system:serviceaccounts:") == Some(self.namespace),
            _ => false,
        }
    }

    fn refusal(&self, access: &Access) -> String {
        let Access { verb, group, plural, namespace, name, .. } = *access;
        let object = if name.is_empty() { String::new() } else { format!(" {name:?}") };
        let scope = match namespace {
            "" => "at the cluster scope".to_owned(),
            _ => format!("in the namespace {namespace:?}"),
        };
        let action = format!("{verb} resource {:?} in API group {group:?}", access.resource());
        format!("{}{object} is forbidden: User {:?} cannot {action} {scope}", kind::id(group, plural), self.user())
    }
}

impl Access<'_> {
    fn resource(&self) -> String {
        if self.subresource.is_empty() {
            self.plural.to_owned()
        } else {
            format!("{}/{}", self.plural, self.subresource)
        }
    }

    fn is_allowed_by(&self, rule: &PolicyRule) -> bool {
        let covers = |list: Option<&Vec<String>>, wanted: &str| {
            list.into_iter().flatten().any(|entry| entry == "*" || entry == wanted)
        };
        let resources = rule.resources.as_ref();
        covers(Some(&rule.verbs), self.verb)
            && covers(rule.api_groups.as_ref(), self.group)
            && (covers(resources, &self.resource()) || covers(resources, &format!("*/{}", self.subresource)))
            && rule.resource_names.as_ref().is_none_or(|names| names.iter().any(|name| name == self.name))
    }
}

fn role_allows(wanted: &RoleRef, namespace: &str, access: &Access, store: &Store) -> bool {
    let allows = |rules: &Option<Vec<PolicyRule>>| rules.iter().flatten().any(|rule| access.is_allowed_by(rule));
    let is_named = |name: &Option<String>| name.as_ref() == Some(&wanted.name);
    match wanted.kind.as_str() {
        "ClusterRole" => {
            stored::<ClusterRole>(store, "").any(|role| is_named(&role.metadata.name) && allows(&role.rules))
        }
        "Role" if !namespace.is_empty() => {
            stored::<Role>(store, namespace).any(|role| is_named(&role.metadata.name) && allows(&role.rules))
        }
        _ => false,
    }
}

fn stored<'a, K>(store: &'a Store, namespace: &'a str) -> impl Iterator<Item = Arc<K>>
where
    K: Resource<DynamicType = ()> + DeserializeOwned + Send + Sync + 'static,
{
    store.list_of::<K>(namespace).filter_map(|object| object.typed())
}
