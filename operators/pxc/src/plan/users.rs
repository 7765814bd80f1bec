//! The Secrets that pods mount: the passwords, and the token that signs orders.

use k8s_openapi::{ByteString, api::core::v1::Secret};

use super::{Plan, Problem, SecretRef, Step};
use crate::{
    cluster::Cluster,
    engine::{Account, Password},
    layout,
    observe::Observed,
    resources,
};

/// Not an account, but manifests and tools written for the original expect the key.
const PROXY_ADMIN: &str = "proxyadmin";
/// Without TLS, Percona's server takes a password in one RSA block, and our client panics on one that does not fit.
pub(super) const PASSWORD_BYTES: usize = 200;

pub(super) fn value<'a>(secret: &'a Secret, key: &str) -> Option<&'a ByteString> {
    secret.data.as_ref()?.get(key).filter(|value| !value.0.is_empty())
}

/// The value of `key`, if it can be a password.
pub(super) fn password(secret: &Secret, key: &str) -> Option<Password> {
    let text = std::str::from_utf8(&value(secret, key)?.0).ok()?;
    (text.len() <= PASSWORD_BYTES && !text.contains('\0')).then(|| Password::new(text))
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
    if resources::wants_pmm(cluster) && users.data.as_ref().is_none_or(resources::lacks_pmm_login) {
        plan.problems.push(Problem::NoPmmLogin(names.users_secret.clone()));
    }
    Some(users)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::{
        crd::status::Record,
        fixtures::cluster,
        plan::testing::{observed, put_secret},
    };

    /// The plan for a cluster that has run, whose users Secret has every key and then `extra`.
    fn planned(spec: &str, extra: Option<(&'static str, &[u8])>) -> Plan {
        let mut observed = observed("");
        if let Some(extra) = extra {
            let keys = Account::ALL.iter().map(|it| it.name()).chain([PROXY_ADMIN]);
            put_secret(&mut observed, "db-secrets", keys.map(|key| (key, &b"password"[..])).chain([extra]));
        }
        let mut plan = Plan::new(&Record { uuid: Some("a".into()), ..Record::default() });
        provide(&mut plan, &cluster(spec), &observed);
        plan
    }

    #[rstest]
    #[case::no_secret_is_left(None, Problem::PasswordsLost("db-secrets".into()))]
    #[case::too_long(Some(("root", &[b'x'; 201][..])), Problem::UnusablePassword { secret: "db-secrets".into(), key: "root" })]
    #[case::not_text(Some(("root", &b"\xff"[..])), Problem::UnusablePassword { secret: "db-secrets".into(), key: "root" })]
    fn pods_get_no_password_that_cannot_work(#[case] extra: Option<(&'static str, &[u8])>, #[case] expected: Problem) {
        let plan = planned("", extra);
        assert_eq!((plan.problems, plan.steps.len()), (vec![expected], 0));
    }

    #[test]
    fn an_empty_key_is_generated() {
        let steps = planned("", Some(("monitor", b""))).steps;
        assert!(matches!(&steps[..], [Step::Generate { keys, owner: None, .. }] if keys == &["monitor"]));
    }

    #[test]
    fn pmm_without_a_login_is_reported() {
        let problems = |key| planned("pmm: {enabled: true, image: pmm}", Some((key, b"x"))).problems;
        assert_eq!(
            [problems("root"), problems("pmmserverkey")],
            [vec![Problem::NoPmmLogin("db-secrets".into())], vec![]]
        );
    }
}
