//! The Secrets that pods mount: the passwords, and the token that signs orders.

use k8s_openapi::{ByteString, api::core::v1::Secret};

use super::{Plan, Problem, SecretRef, Step};
use crate::{
    cluster::Cluster,
    engine::{Account, Password},
    layout,
    observe::Observed,
};

/// Not an account, but manifests and tools written for the original expect the key.
const PROXY_ADMIN: &str = "proxyadmin";

pub(super) fn value<'a>(secret: &'a Secret, key: &str) -> Option<&'a ByteString> {
    secret.data.as_ref()?.get(key).filter(|value| !value.0.is_empty())
}

/// The value of `key`, if it can be a password.
pub(super) fn password(secret: &Secret, key: &str) -> Option<Password> {
    std::str::from_utf8(&value(secret, key)?.0).ok().filter(|text| !text.contains('\0')).map(Password::new)
}

/// Makes what is missing. Returns the users Secret once it is complete.
pub(super) fn provide<'a>(plan: &mut Plan, cluster: &Cluster, observed: &'a Observed) -> Option<&'a Secret> {
    let names = &cluster.names;
    let has_data = plan.record.uuid.is_some() || observed.retained > 0;
    if has_data && observed.secret(&names.users_secret).or(observed.secret(&names.internal_secret)).is_none() {
        plan.problems.push(Problem::PasswordsLost(names.users_secret.clone()));
        return None;
    }
    let mut fill = |name: &str, mut keys: Vec<&'static str>, owner| {
        let secret = observed.secret(name);
        keys.retain(|key| secret.and_then(|secret| value(secret, key)).is_none());
        if keys.is_empty() {
            return secret;
        }
        plan.steps.push(Step::Generate { secret: SecretRef::new(name, secret), keys, owner });
        None
    };
    fill(&names.agent_secret, vec![layout::TOKEN], Some(cluster.owner()));
    // Neither this nor its copy has an owner: they must last as long as the data, which outlives the resource.
    let keys = Account::ALL.iter().map(|account| account.name()).chain([PROXY_ADMIN]).collect();
    let users = fill(&names.users_secret, keys, None)?;

    let unusable = Account::ALL.iter().map(|account| account.name()).filter(|key| password(users, key).is_none());
    let unusable: Vec<_> =
        unusable.map(|key| Problem::UnusablePassword { secret: names.users_secret.clone(), key }).collect();
    if unusable.is_empty() && observed.secret(&names.internal_secret).is_none() {
        let data = users.data.iter().flatten().map(|(key, value)| (key.clone(), Some(value.clone()))).collect();
        plan.steps.push(Step::StorePasswords {
            secret: SecretRef::new(&names.internal_secret, None),
            data,
            rotation: None,
        });
    }
    plan.problems.extend(unusable);
    Some(users)
}
