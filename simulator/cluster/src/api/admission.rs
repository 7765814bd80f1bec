//! The admission checks that can refuse a valid object.

use k8s_openapi::api::{
    core::v1::Namespace,
    rbac::v1::{ClusterRole, Role},
};
use serde_json::Value;

use super::{
    ApiError, Object, Result, Store, Write,
    json::{JsonExt, equal_except},
    rbac::{self, Access},
    user::User,
};

impl Store {
    /// Runs before anything is allocated or validated.
    pub(super) fn check_namespace(&self, write: &Write, name: &str) -> Result<()> {
        let Write { kind, namespace, .. } = write;
        if !kind.namespaced || !self.require(self.kinds().of::<Namespace>()?.as_ref(), "", namespace)?.is_terminating()
        {
            return Ok(());
        }
        let why = format!("unable to create new content in namespace {namespace} because it is being terminated");
        let cause = format!("namespace {namespace} is being terminated");
        Err(ApiError::forbidden(kind, name, why).with_cause("NamespaceTerminating", "metadata.namespace", &cause))
    }

    /// Runs after validation, and before the name is found to be taken.
    pub(super) fn check_exhausted_quota(&self, write: &Write, name: &str) -> Result<()> {
        let id = &write.kind.id;
        if !self.exhausted_quotas.contains(id) {
            return Ok(());
        }
        self.count_refusal(&write.kind);
        let used = self.count(&write.kind, &write.namespace);
        let why = format!(
            "exceeded quota: simulated, requested: count/{id}=1, used: count/{id}={used}, limited: count/{id}={used}"
        );
        Err(ApiError::forbidden(&write.kind, name, why))
    }

    /// Keeps an account from handing out, by a role or a binding, more than it may do itself.
    pub(super) fn check_escalation(&self, write: &Write, new: &Object, old: Option<&Object>) -> Result<()> {
        let Some(account) = write.user.as_ref().filter(|user| !user.is_privileged()) else { return Ok(()) };
        if write.kind.resource.group != rbac::GROUP || old.is_some_and(|old| only_serves_collection(new, old)) {
            return Ok(());
        }
        let reference = &new.body()["roleRef"];
        let (verb, kind, role_name) = match reference["kind"].as_str() {
            None => ("escalate", write.kind.clone(), new.name()),
            Some("Role") => ("bind", self.kinds().of::<Role>()?, reference["name"].text()),
            Some(_) => ("bind", self.kinds().of::<ClusterRole>()?, reference["name"].text()),
        };
        let (plural, namespace) = (kind.resource.plural.as_str(), write.namespace.as_str());
        let exemption = Access { verb, group: rbac::GROUP, plural, subresource: "", namespace, name: role_name };
        if account.authorize(&exemption, self).is_ok() {
            return Ok(());
        }
        let role = match self.get(&kind, namespace, role_name) {
            _ if reference.is_null() => new,
            Some(role) => role,
            // The simulator has only some of the roles that Kubernetes' own components use.
            None if !kind.namespaced && role_name.starts_with("system:") => return Ok(()),
            None => return Err(ApiError::not_found(&write.kind, role_name)),
        };
        match role.body()["rules"].items().iter().find_map(|rule| lacking(account, rule, namespace, self)) {
            None => Ok(()),
            Some(right) => {
                let user = &account.name;
                let why = format!("user {user:?} is attempting to grant RBAC permissions not currently held: {right}");
                Err(ApiError::forbidden(&write.kind, new.name(), why))
            }
        }
    }
}

/// Whether a change touches nothing but the fields that garbage collection uses.
fn only_serves_collection(new: &Object, old: &Object) -> bool {
    let (new, old) = (new.body(), old.body());
    equal_except(new, old, &["metadata"])
        && equal_except(&new["metadata"], &old["metadata"], &["finalizers", "ownerReferences", "resourceVersion"])
}

/// The first thing that `rule` allows and the account may not do.
fn lacking(account: &User, rule: &Value, namespace: &str, store: &Store) -> Option<String> {
    let listed = |field: &str| rule[field].items().iter().map(JsonExt::text);
    let any_name = rule["resourceNames"].is_null().then_some("");
    for (group, resource) in listed("apiGroups").flat_map(|group| listed("resources").map(move |it| (group, it))) {
        let (plural, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        for name in listed("resourceNames").chain(any_name) {
            let access = |verb| Access { verb, group, plural, subresource, namespace, name };
            if let Some(verb) = listed("verbs").find(|verb| account.authorize(&access(verb), store).is_err()) {
                return Some(format!("{verb} resource {resource:?} in API group {group:?}"));
            }
        }
    }
    None
}
