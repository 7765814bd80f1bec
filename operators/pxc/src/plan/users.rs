//! The users Secret, which holds the passwords that the user wants.
//!
//! A missing Secret is not a request for new passwords: the cause may be a GitOps prune or a misspelt name. So it gets
//! the passwords that the database has.

use itertools::Itertools;
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::ResourceExt;
use quorate_common::{NewEvent, health::line_break_note};

use super::{Action, Contents, Plan, Problem, SecretRef, Step, mounted};
use crate::{
    cluster::{Cluster, Names},
    engine::{Account, Password},
    keys,
    observe::Observed,
    resources::{self, Storage},
};

/// This is not an account, but manifests and tools written for Percona's operator expect the key.
const PROXY_ADMIN: &str = "proxyadmin";
/// Without TLS, Percona's server takes a password in one RSA block, and our client panics on one that does not fit.
pub(super) const PASSWORD_BYTES: usize = 200;

pub(crate) fn value<'a>(secret: &'a Secret, key: &str) -> Option<&'a ByteString> {
    secret.data.as_ref()?.get(key).filter(|value| !value.0.is_empty())
}

/// The value of `key`, if it can be a password.
pub(crate) fn password(secret: &Secret, key: &str) -> Option<Password> {
    let text = std::str::from_utf8(&value(secret, key)?.0).ok()?;
    (text.len() <= PASSWORD_BYTES && !text.contains('\0')).then(|| Password::new(text))
}

/// Creates the users Secret or adds its missing keys. Returns the Secret once it has every key.
pub(super) fn provide<'a>(plan: &mut Plan, cluster: &Cluster, observed: &'a Observed) -> Option<&'a Secret> {
    let name = &cluster.names.users_secret;
    let (users, internal) = (observed.secret(name), observed.secret(&cluster.names.internal_secret));
    let has_data = plan.intent.galera.uuid.is_some() || observed.retained > 0;
    if has_data && users.or(internal).is_none() {
        plan.problems.push(Problem::PasswordsLost(name.clone()));
        return None;
    }
    let unusable = users.into_iter().flat_map(|users| unusable_keys(users).filter(|key| value(users, key).is_some()));
    plan.problems.extend(unusable.map(|key| Problem::UnusablePassword { secret: name.clone(), key }));
    let lacks_pmm_login = |users: &Secret| users.data.as_ref().is_none_or(resources::lacks_pmm_login);
    if resources::wants_pmm(cluster) && users.is_some_and(lacks_pmm_login) {
        plan.problems.push(Problem::NoPmmLogin(name.clone()));
    }
    let contents = missing_contents(users, internal);
    if !contents.is_empty() {
        plan.events.extend(warning(cluster, &contents));
        // It has no owner: it must last as long as the data, which outlives the resource.
        plan.steps.add_independent(Step::Custom(Action::Fill { secret: SecretRef::new(name, users), contents }));
        return None;
    }
    users
}

/// Points out the passwords that end in a line break.
pub(crate) fn password_note(names: &Names, observed: &Observed) -> Option<String> {
    let keys = Account::ALL.iter().map(|account| account.name()).chain(resources::PMM_LOGIN_KEYS);
    line_break_note(observed.secret(&names.users_secret)?, keys)
}

/// The accounts whose value in `users` cannot be a password.
pub(super) fn unusable_keys(users: &Secret) -> impl Iterator<Item = &'static str> {
    Account::ALL.iter().map(|account| account.name()).filter(|key| password(users, key).is_none())
}

fn missing_contents(users: Option<&Secret>, internal: Option<&Secret>) -> Contents {
    let mut contents = Contents::default();
    if let (None, Some(internal)) = (users, internal) {
        contents.data.extend(mounted::users_keys(internal).into_iter().map(|(key, value)| (key, Some(value))));
    }
    // A missing key means a new password only in the Secret that had it (same UID), and not in a replacement.
    let known_uid = internal.and_then(|it| it.annotations().get(keys::USERS_SECRET_UID));
    let is_known = known_uid.is_some() && known_uid == users.and_then(|it| it.metadata.uid.as_ref());
    let required = Account::ALL.iter().map(|account| account.name()).chain([PROXY_ADMIN]);
    for key in required.filter(|key| users.and_then(|users| value(users, key)).is_none()) {
        match internal.and_then(|internal| value(internal, key)).filter(|_| !is_known) {
            Some(in_use) => drop(contents.data.insert(key.to_owned(), Some(in_use.clone()))),
            None => contents.random.push(key),
        }
    }
    contents
}

fn warning(cluster: &Cluster, contents: &Contents) -> Option<NewEvent> {
    let name = &cluster.names.users_secret;
    if !contents.data.is_empty() {
        let keys = contents.data.keys().join(", ");
        let message = format!(
            "Secret {name} was missing or incomplete, and gets the passwords that the database has ({keys}); if that \
             is unexpected, check spec.secretsName and whatever deleted the Secret"
        );
        return Some(NewEvent::warning("SecretRestored", message));
    }
    let starts_from_copy = matches!(
        Storage::of(cluster.database.section),
        Some(Storage::Claim(claim)) if claim.data_source.is_some() || claim.data_source_ref.is_some()
    );
    let message = format!("Secret {name} gets new passwords, which will not open the data of the claims' dataSource");
    (starts_from_copy && contents.random.contains(&Account::Monitor.name()))
        .then(|| NewEvent::warning("PasswordsGenerated", message))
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
        let mut plan = Plan::new(Record { uuid: Some("a".into()), ..Record::default() }.into());
        provide(&mut plan, &cluster(spec), &observed);
        plan
    }

    #[rstest]
    #[case::no_secret_is_left(None, Problem::PasswordsLost("db-secrets".into()))]
    #[case::too_long(Some(("root", &[b'x'; 201][..])), Problem::UnusablePassword { secret: "db-secrets".into(), key: "root" })]
    #[case::not_text(Some(("root", &b"\xff"[..])), Problem::UnusablePassword { secret: "db-secrets".into(), key: "root" })]
    fn pods_get_no_password_that_cannot_work(#[case] extra: Option<(&'static str, &[u8])>, #[case] expected: Problem) {
        let plan = planned("", extra);
        assert_eq!((plan.problems, plan.steps.iter().count()), (vec![expected], 0));
    }

    #[test]
    fn an_empty_key_is_generated() {
        let steps = planned("", Some(("monitor", b""))).steps;
        assert!(
            matches!(Vec::from_iter(steps.iter())[..], [Step::Custom(Action::Fill { contents, .. })] if contents.random == ["monitor"])
        );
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
