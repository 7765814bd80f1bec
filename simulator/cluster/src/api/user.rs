//! Who a request comes from.

use crate::Actor;

const SERVICE_ACCOUNT_PREFIX: &str = "system:serviceaccount:";
const AUTHENTICATED: &str = "system:authenticated";
const UNAUTHENTICATED: &str = "system:unauthenticated";
/// Its members may do anything, whatever the roles say.
const MASTERS: &str = "system:masters";

#[derive(Clone, Debug)]
pub(crate) struct User {
    pub(crate) name: String,
    pub(crate) groups: Vec<String>,
}

impl User {
    pub(crate) fn of(actor: &Actor) -> Self {
        match actor {
            Actor::Administrator | Actor::Kubernetes => Self::impersonated("admin", vec![MASTERS.to_owned()]),
            Actor::ServiceAccount { namespace, name } => {
                Self::impersonated(&format!("{SERVICE_ACCOUNT_PREFIX}{namespace}:{name}"), Vec::new())
            }
            Actor::User { name } => Self::impersonated(name, Vec::new()),
        }
    }

    /// A user with the groups that the API server adds to those that a request names.
    pub(crate) fn impersonated(name: &str, groups: Vec<String>) -> Self {
        let mut user = Self { name: name.to_owned(), groups };
        if let Some((namespace, _)) = user.service_account().filter(|_| user.groups.is_empty()) {
            user.groups = vec!["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")];
        }
        if !user.is_in(AUTHENTICATED) && !user.is_in(UNAUTHENTICATED) {
            user.groups.push(if name == "system:anonymous" { UNAUTHENTICATED } else { AUTHENTICATED }.to_owned());
        }
        user
    }

    /// The namespace and the name, if the user is a service account.
    pub(crate) fn service_account(&self) -> Option<(&str, &str)> {
        self.name.strip_prefix(SERVICE_ACCOUNT_PREFIX)?.split_once(':')
    }

    pub(crate) fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|own| own == group)
    }

    pub(crate) fn is_privileged(&self) -> bool {
        self.is_in(MASTERS)
    }

    pub(crate) fn actor(&self) -> Actor {
        match self.service_account() {
            Some((namespace, name)) => Actor::ServiceAccount { namespace: namespace.to_owned(), name: name.to_owned() },
            None => Actor::User { name: self.name.clone() },
        }
    }
}
