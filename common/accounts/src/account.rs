//! Checks `spec.users`, and describes what the servers are to have.
//!
//! NDB passes an account to the other servers in statements that it does not quote. So a name, a host or a database
//! with a quote or a backslash is refused. A password may hold anything, since only its hash is sent.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use quorate_common::{FieldError, FieldErrors, Lenient};
use quorate_core::{Password, text::digest};
use ring::hmac;
use serde_json::json;

use crate::{User, exporter, secrets::connection_suffix};

pub(crate) const ALL: &str = "ALL";
const GRANT_OPTION: &str = "GRANT OPTION";
const NAME_LENGTH: usize = 32;
const HOST_LENGTH: usize = 255;
const DATABASE_LENGTH: usize = 64;

/// A valid entry of `spec.users`, with its defaults.
#[derive(Clone, Debug, PartialEq)]
pub struct Account {
    /// The user name.
    pub name: String,
    /// Where it may log in from.
    pub hosts: BTreeSet<String>,
    /// The databases that its privileges are for. With none, they are for all.
    pub databases: Vec<String>,
    /// Its privileges, in upper case.
    pub privileges: BTreeSet<String>,
    /// Whether it has `GRANT OPTION`.
    pub may_grant: bool,
}

/// An account with its password.
#[derive(Clone, Debug, PartialEq)]
pub struct Declared {
    /// The account.
    pub account: Account,
    /// Its password.
    pub password: Password,
    /// An id that changes with the password, and against which nobody can test a guess.
    pub(crate) password_id: String,
}

/// What the servers are to have. Every other account that the operator has made is locked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wanted {
    /// The accounts to create or to update.
    pub accounts: Vec<Declared>,
    /// The users whose entries cannot be applied, and which stay as they are.
    pub spared: BTreeSet<String>,
}

/// Why the servers refused some of the accounts, by user name.
pub type Refusals = BTreeMap<String, String>;

impl Account {
    pub(crate) fn of_exporter() -> Self {
        let User { name, hosts, grants, .. } = exporter::USER.clone();
        let (hosts, privileges) = (hosts.into_iter().collect(), grants.into_iter().collect());
        Self { name, hosts, databases: Vec::new(), privileges, may_grant: false }
    }
}

impl Declared {
    pub(crate) fn new(account: Account, password: Password, key: &Password, restore: Option<&str>) -> Self {
        let key = hmac::Key::new(hmac::HMAC_SHA256, key.expose().as_bytes());
        let signature = hmac::sign(&key, json!([restore, account.name, password.expose()]).to_string().as_bytes());
        Self { account, password, password_id: digest(signature.as_ref(), 16) }
    }

    pub(crate) fn grants_id(&self) -> String {
        let Account { databases, privileges, may_grant, .. } = &self.account;
        digest(json!([BTreeSet::from_iter(databases), privileges, may_grant]).to_string().as_bytes(), 16)
    }

    /// Returns an id of all that the servers get.
    pub(crate) fn id(&self) -> String {
        digest(json!([self.password_id, self.grants_id(), self.account.hosts]).to_string().as_bytes(), 16)
    }
}

impl Wanted {
    /// Whether the user is in `spec.users`.
    pub fn lists(&self, name: &str) -> bool {
        self.spared.contains(name) || self.accounts.iter().any(|it| it.account.name == name)
    }
}

/// Returns every mistake in `spec.users`.
pub fn mistakes(users: Option<&Lenient<Vec<User>>>, reserved: &[&str]) -> Vec<FieldError> {
    match users.map(|users| users.at("spec.users")) {
        None => Vec::new(),
        Some(Err(undecodable)) => undecodable,
        Some(Ok(users)) => check(users, reserved).filter_map(|(_, checked)| checked.err()).concat(),
    }
}

/// An entry, with its account or its mistakes.
pub(crate) type Checked<'a> = (&'a User, Result<Account, Vec<FieldError>>);

/// Checks each entry by itself, so that a mistake stops no other.
pub(crate) fn check<'a>(users: &'a [User], reserved: &[&str]) -> impl Iterator<Item = Checked<'a>> {
    users.iter().enumerate().map(move |(index, user)| {
        let (mut errors, at) = (FieldErrors::default(), |field: &str| format!("spec.users[{index}].{field}"));
        let remedy = "give up to 32 ASCII letters, digits and inner dashes, dots or underscores";
        errors.require(is_name(&user.name), at("name"), remedy);
        let is_free = !reserved.contains(&user.name.as_str())
            && connection_suffix(&user.name) != exporter::USER.name
            && !["mysql.", "mariadb."].iter().any(|it| user.name.starts_with(it));
        errors.require(is_free, at("name"), format!("{} is an account of the system; choose another name", user.name));
        let suffix = connection_suffix(&user.name);
        let is_first = users[..index].iter().all(|other| connection_suffix(&other.name) != suffix);
        errors.require(
            is_first,
            at("name"),
            "an earlier entry has this name, apart from case and punctuation; rename one",
        );

        let hosts = BTreeSet::from_iter(user.hosts.iter().map(|host| host.trim().to_ascii_lowercase()));
        for host in hosts.iter().filter(|host| !is_host(host)) {
            errors.require(
                false,
                at("hosts"),
                format!("{host:?} is not a host; give an address or a pattern such as 10.%"),
            );
        }
        let databases = Vec::from_iter(user.dbs.iter().map(|name| name.trim().to_owned()).unique());
        for name in databases.iter().filter(|name| !is_database(name)) {
            let remedy =
                "give up to 64 letters, digits, spaces, dashes or underscores, of which an underscore counts twice";
            errors.require(false, at("dbs"), format!("{name:?} cannot be a database; {remedy}"));
        }
        let mut privileges = BTreeSet::from_iter(user.grants.iter().flat_map(|it| it.split(',')).filter_map(privilege));
        for name in privileges.iter().filter(|name| !is_privilege(name)) {
            let remedy = "give only its name, such as SELECT, and put the databases in dbs";
            errors.require(false, at("grants"), format!("{name:?} is not a privilege; {remedy}"));
        }
        let may_grant = privileges.remove(GRANT_OPTION) || user.with_grant_option;
        if privileges.contains(ALL) {
            privileges.retain(|name| name == ALL);
        }
        user.password_secret_ref
            .iter()
            .for_each(|it| errors.object_name(it.name.trim(), &at("passwordSecretRef.name")));
        let hosts = if hosts.is_empty() { ["%".to_owned()].into() } else { hosts };
        (user, errors.or(Account { name: user.name.clone(), hosts, databases, privileges, may_grant }))
    })
}

fn is_name(name: &str) -> bool {
    name.len() <= NAME_LENGTH && quorate_common::names::is_label_value(name) && !name.is_empty()
}

fn is_host(host: &str) -> bool {
    (1..=HOST_LENGTH).contains(&host.len())
        && host.chars().all(|it| it.is_ascii_alphanumeric() || "._%:/-".contains(it))
}

/// A grant needs a backslash before each underscore, and the server's names have no character beyond U+FFFF.
fn is_database(name: &str) -> bool {
    let is_allowed = |it: char| (it.is_alphanumeric() && it.len_utf16() == 1) || " _-".contains(it);
    (1..=DATABASE_LENGTH).contains(&(name.chars().count() + name.matches('_').count())) && name.chars().all(is_allowed)
}

/// Returns a privilege as the server spells it, or `None` if the text is blank.
fn privilege(text: &str) -> Option<String> {
    match text.split_whitespace().join(" ").to_ascii_uppercase() {
        name if name == "ALL PRIVILEGES" => Some(ALL.to_owned()),
        name => Some(name).filter(|name| !name.is_empty()),
    }
}

fn is_privilege(name: &str) -> bool {
    let is_word = |word: &str| word.chars().all(|it| it.is_ascii_uppercase() || it == '_');
    name.split(' ').all(|word| is_word(word) && !["ON", "TO"].contains(&word))
}

#[cfg(test)]
pub(crate) mod tests {
    use rstest::rstest;

    use super::*;

    pub(crate) fn account(user: &str) -> Account {
        check(&[serde_saphyr::from_str(user).unwrap()], &[]).next().unwrap().1.unwrap()
    }

    #[test]
    fn an_entry_as_people_type_it_equals_a_clean_one() {
        let typed =
            "{name: app, dbs: [' shop ', shop], hosts: ['%', ' %'], grants: ['select,  Lock  tables,', grant option]}";
        assert_eq!(
            account(typed),
            account("{name: app, dbs: [shop], grants: [LOCK TABLES, SELECT], withGrantOption: true}")
        );
        assert_eq!(account("{name: a, grants: [all privileges, SELECT]}"), account("{name: a, grants: [ALL]}"));
    }

    #[rstest]
    #[case::quote(r#"{name: "o'brien"}"#, "spec.users[0].name: give up to 32")]
    #[case::another_script("{name: 表}", "spec.users[0].name: give up to 32")]
    #[case::reserved("{name: root}", "spec.users[0].name: root is an account of the system")]
    #[case::the_servers_own("{name: mysql.sys}", "spec.users[0].name: mysql.sys is an account")]
    #[case::one_secret_for_two("{name: a_b}, {name: A-b}", "spec.users[1].name: an earlier entry")]
    #[case::host(r"{name: a, hosts: ['a\b']}", r#"spec.users[0].hosts: "a\\b" is not a host"#)]
    #[case::database("{name: a, dbs: ['a`b']}", r#"spec.users[0].dbs: "a`b" cannot be"#)]
    #[case::wildcard("{name: a, dbs: ['a%']}", r#"spec.users[0].dbs: "a%" cannot be"#)]
    #[case::whole_statement("{name: a, grants: [select on shop]}", r#"spec.users[0].grants: "SELECT ON SHOP" is not"#)]
    #[case::punctuation("{name: a, grants: ['ALL; DROP']}", r#"spec.users[0].grants: "ALL; DROP" is not"#)]
    #[case::wrong_type("{name: a, dbs: shop}", "spec.users[0].dbs: invalid type")]
    fn a_mistake_names_its_field(#[case] users: &str, #[case] expected: &str) {
        let found = mistakes(Some(&serde_saphyr::from_str(&format!("[{users}]")).unwrap()), &["root"]);
        assert!(matches!(&found[..], [only] if only.to_string().starts_with(expected)), "{found:?}");
    }

    #[test]
    fn the_ids_are_the_same_in_every_release_and_depend_on_the_key() {
        let declared =
            |key| Declared::new(account("{name: a, grants: [ALL]}"), Password::new("p"), &Password::new(key), None);
        assert_eq!([declared("k").password_id, declared("k").grants_id()], ["25fa66e0dca07149", "2fea9f2a436062ba"]);
        assert_ne!(declared("k").password_id, declared("other").password_id);
    }
}
