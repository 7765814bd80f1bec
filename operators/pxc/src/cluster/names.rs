//! The names and labels of a cluster's objects.

use itertools::Itertools;
use quorate_common::{Stored, parts::pairs};

use super::Component;
use crate::{
    crd::{Pairs, PerconaXtraDBCluster, Section},
    keys,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Names {
    pub resource: String,
    /// The Secret with the passwords that the user wants.
    pub users_secret: String,
    /// The Secret with the passwords that the database currently has.
    pub internal_secret: String,
    pub ssl_secret: String,
    pub ssl_internal_secret: String,
    pub ca_secret: String,
    pub agent_secret: String,
    /// The user asks for encryption at rest by creating this Secret.
    pub vault_secret: String,
    /// The Secret with the generated passwords of `spec.users`, once the resource is being deleted.
    pub doomed_passwords: Option<String>,
    database_env_secret: String,
    proxy_env_secret: String,
}

impl Names {
    /// Returns the names for a resource. The spec need not be valid, because deletion must work without a valid one. If
    /// the spec cannot be decoded, every name is the default.
    pub(crate) fn of(resource: &Stored<PerconaXtraDBCluster>) -> Self {
        let name = resource.metadata.name.clone().unwrap_or_default();
        let spec = resource.spec.as_ref().ok();
        let given_or = |given: Option<&String>, suffix: &str| {
            given.filter(|given| !given.is_empty()).cloned().unwrap_or_else(|| format!("{name}-{suffix}"))
        };
        let env_secret = |section: Option<&Section>, suffix| given_or(section.map(|it| &it.env_vars_secret), suffix);
        Self {
            users_secret: given_or(spec.and_then(|spec| spec.secrets_name.as_ref()), "secrets"),
            internal_secret: format!("internal-{name}"),
            ssl_secret: given_or(spec.and_then(|spec| spec.ssl_secret_name.as_ref()), "ssl"),
            ssl_internal_secret: given_or(spec.and_then(|spec| spec.ssl_internal_secret_name.as_ref()), "ssl-internal"),
            ca_secret: format!("{name}-ca-cert"),
            agent_secret: format!("{name}-agent"),
            vault_secret: given_or(spec.map(|spec| &spec.vault_secret_name), "vault"),
            database_env_secret: env_secret(spec.and_then(|spec| spec.pxc.as_ref()), "env-vars-pxc"),
            proxy_env_secret: env_secret(spec.and_then(|spec| spec.haproxy.as_ref()), "env-vars-haproxy"),
            doomed_passwords: resource.is_terminating().then(|| quorate_accounts::passwords_secret(&name)),
            resource: name,
        }
    }

    /// Returns the name of every Secret that the cluster reads, whether or not it exists.
    pub(crate) fn secrets(&self) -> Vec<String> {
        let named = [
            &self.users_secret,
            &self.internal_secret,
            &self.ssl_secret,
            &self.ssl_internal_secret,
            &self.ca_secret,
            &self.agent_secret,
            &self.vault_secret,
            &self.database_env_secret,
            &self.proxy_env_secret,
        ];
        named.into_iter().chain(&self.doomed_passwords).cloned().chain(self.configurations()).collect()
    }

    /// Returns the names of the Secrets or ConfigMaps in which the user may supply each component's configuration.
    pub(crate) fn configurations(&self) -> [String; 2] {
        Component::ALL.map(|component| self.stateful_set(component))
    }

    /// Returns the name of a component's StatefulSet. Its main Service, its PodDisruptionBudget and the Secret or
    /// ConfigMap with its configuration have the same name.
    pub(crate) fn stateful_set(&self, component: Component) -> String {
        format!("{}-{}", self.resource, component.name())
    }

    pub(crate) fn pod(&self, component: Component, ordinal: u32) -> String {
        format!("{}-{ordinal}", self.stateful_set(component))
    }

    pub(crate) fn env_secret(&self, component: Component) -> String {
        match component {
            Component::Database => self.database_env_secret.clone(),
            Component::Proxy => self.proxy_env_secret.clone(),
        }
    }

    pub(crate) fn hook_script(&self, component: Component) -> String {
        format!("{}-hookscript", self.stateful_set(component))
    }

    pub(crate) fn auto_config(&self) -> String {
        format!("auto-{}", self.stateful_set(Component::Database))
    }

    /// Returns the name of the Service that lists every database pod, ready or not.
    pub(crate) fn unready_service(&self) -> String {
        format!("{}-unready", self.stateful_set(Component::Database))
    }

    pub(crate) fn replicas_service(&self) -> String {
        format!("{}-replicas", self.stateful_set(Component::Proxy))
    }

    /// Returns the labels that select a component's pods.
    pub(crate) fn labels(&self, component: Component) -> Pairs {
        pairs([
            (keys::NAME, keys::APPLICATION),
            (keys::PART_OF, keys::APPLICATION),
            (keys::INSTANCE, &self.resource),
            (keys::COMPONENT, component.name()),
            (keys::MANAGED_BY, keys::MANAGED_BY_VALUE),
        ])
    }

    /// Returns [`Self::labels`] as a selector string, for a list request or `kubectl -l`.
    pub(crate) fn selector(&self, component: Component) -> String {
        self.labels(component).iter().map(|(key, value)| format!("{key}={value}")).join(",")
    }
}
