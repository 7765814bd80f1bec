//! Authorisation from the stored roles and bindings.

use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, PolicyRule, Role, RoleBinding, RoleRef, Subject};
use kube::Resource;

use super::{Object, Store, kind, user::User};

pub(super) const GROUP: &str = "rbac.authorization.k8s.io";

/// Something that a request wants to do. Parts that do not apply are empty.
#[derive(Clone, Copy, Default)]
pub(crate) struct Access<'a> {
    pub(crate) verb: &'a str,
    pub(crate) group: &'a str,
    pub(crate) plural: &'a str,
    pub(crate) subresource: &'a str,
    pub(crate) namespace: &'a str,
    pub(crate) name: &'a str,
}

impl User {
    /// `Err` holds the refusal's message.
    pub(crate) fn authorize(&self, access: &Access, store: &Store) -> Result<(), String> {
        let is_allowed =
            self.is_privileged() || self.has_rule(access.namespace, store, |rule| access.is_allowed_by(rule));
        if is_allowed { Ok(()) } else { Err(self.refusal(access)) }
    }

    /// Whether the user may use a path that names no resource, such as `/metrics`.
    pub(super) fn may_use_path(&self, verb: &str, path: &str, store: &Store) -> bool {
        let fits = |url: &String| url == path || url.strip_suffix('*').is_some_and(|start| path.starts_with(start));
        let allows =
            |rule: &PolicyRule| covers(Some(&rule.verbs), verb) && rule.non_resource_urls.iter().flatten().any(fits);
        self.is_privileged() || self.has_rule("", store, allows)
    }

    /// Offers `wanted` the rules that are bound to the user in a namespace or everywhere, until it accepts one.
    pub(super) fn has_rule(&self, namespace: &str, store: &Store, mut wanted: impl FnMut(&PolicyRule) -> bool) -> bool {
        let mut grants = |subjects: &Option<Vec<Subject>>, role: &RoleRef, namespace: &str| {
            let mut accepts = |rules: &Option<Vec<PolicyRule>>| rules.iter().flatten().any(&mut wanted);
            subjects.iter().flatten().any(|subject| self.is(subject, namespace))
                && match role.kind.as_str() {
                    "ClusterRole" => stored::<ClusterRole>(store, "", &role.name).is_some_and(|it| accepts(&it.rules)),
                    _ => stored::<Role>(store, namespace, &role.name).is_some_and(|it| accepts(&it.rules)),
                }
        };
        let mut everywhere = store.list_of::<ClusterRoleBinding>("").filter_map(Object::typed::<ClusterRoleBinding>);
        let mut here = store.list_of::<RoleBinding>(namespace).filter_map(Object::typed::<RoleBinding>);
        everywhere.any(|binding| grants(&binding.subjects, &binding.role_ref, ""))
            || (!namespace.is_empty() && here.any(|binding| grants(&binding.subjects, &binding.role_ref, namespace)))
    }

    fn is(&self, subject: &Subject, binding_namespace: &str) -> bool {
        match subject.kind.as_str() {
            "ServiceAccount" => {
                let namespace = subject.namespace.as_deref().unwrap_or(binding_namespace);
                self.service_account() == Some((namespace, &subject.name))
            }
            "User" => subject.name == self.name,
            "Group" => self.is_in(&subject.name),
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
        format!("{}{object} is forbidden: User {:?} cannot {action} {scope}", kind::id(group, plural), self.name)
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
        let resources = rule.resources.as_ref();
        covers(Some(&rule.verbs), self.verb)
            && covers(rule.api_groups.as_ref(), self.group)
            && (covers(resources, &self.resource()) || covers(resources, &format!("*/{}", self.subresource)))
            && rule.resource_names.as_ref().is_none_or(|names| names.iter().any(|name| name == self.name))
    }
}

fn covers(list: Option<&Vec<String>>, wanted: &str) -> bool {
    list.into_iter().flatten().any(|entry| entry == "*" || entry == wanted)
}

fn stored<K>(store: &Store, namespace: &str, name: &str) -> Option<std::sync::Arc<K>>
where
    K: Resource<DynamicType = ()> + serde::de::DeserializeOwned + Send + Sync + 'static,
{
    store.get(store.kinds().of::<K>().ok()?.as_ref(), namespace, name)?.typed()
}
