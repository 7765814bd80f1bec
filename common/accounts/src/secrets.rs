//! The Secret with the generated passwords, and the connection Secrets. Their names and keys are in users' manifests,
//! so none may change.

use std::collections::BTreeMap;

use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::{ResourceExt, api::ObjectMeta};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use quorate_common::{
    child::{Desired, controller, kinds::SECRET},
    parts::pairs,
    reconcile::Step,
};
use quorate_core::Password;
use serde_json::json;

use crate::{Declared, Situation, User};

/// An annotation of each Secret that the operator creates here: the name of the cluster.
const GENERATED_FOR: &str = "quorate.dev/generated-for";
/// An annotation of a connection Secret: the user name.
const USER: &str = "quorate.dev/user";
pub(crate) const PASSWORD: &str = "password";
const AUTHORITY: &str = "ca.crt";
const DATABASE: &str = "database";
const PORT: &str = "3306";
/// The longest password that both servers accept.
const PASSWORD_BYTES: usize = 256;
const RESERVED_IN_URIS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

type Data = BTreeMap<String, ByteString>;

/// Returns the name of the Secret with a cluster's generated passwords, which is the same as under Percona's operator.
pub fn passwords_secret(cluster: &str) -> String {
    format!("{cluster}-custom-user-secret")
}

pub(crate) fn connection_suffix(user: &str) -> String {
    user.to_ascii_lowercase().replace(['_', '.'], "-")
}

pub(crate) fn connection_secret(cluster: &str, user: &str) -> String {
    format!("{cluster}-user-{}", connection_suffix(user))
}

/// Returns the Secret and the key in which the user has put the password, unless it is to be generated.
pub(crate) fn reference(user: &User) -> Option<(&str, &str)> {
    let reference = user.password_secret_ref.as_ref().filter(|it| !it.name.trim().is_empty())?;
    Some((reference.name.trim(), Some(reference.key.trim()).filter(|key| !key.is_empty()).unwrap_or(PASSWORD)))
}

pub(crate) fn value<'a>(secret: &'a Secret, key: &str) -> Option<&'a [u8]> {
    Some(&secret.data.as_ref()?.get(key)?.0[..]).filter(|value| !value.is_empty())
}

/// Reads a password, or says what it has to be.
pub(crate) fn password(bytes: &[u8]) -> Result<Password, String> {
    let text = std::str::from_utf8(bytes).ok().filter(|text| text.len() <= PASSWORD_BYTES && !text.contains('\0'));
    text.map(Password::new).ok_or_else(|| format!("must be up to {PASSWORD_BYTES} bytes of UTF-8 text with no NUL"))
}

/// Whether the operator made `secret` for this user. It has no owner after a deletion with the orphan policy.
pub(crate) fn is_connection_of(secret: &Secret, user: &str, situation: &Situation) -> bool {
    let has = |key, value| secret.annotations().get(key).is_some_and(|it| it == value);
    controller(&secret.metadata).is_none_or(|owner| owner.uid == situation.owner.uid)
        && has(GENERATED_FOR, &*situation.owner.name)
        && has(USER, user)
}

/// Returns the step that stores these generated passwords. The Secret has no owner, because it must last as long as the
/// data, which outlives the resource.
pub(crate) fn store_passwords<A>(
    cluster: &str,
    seen: Option<&Secret>,
    passwords: &BTreeMap<String, Password>,
) -> Step<A> {
    let data = passwords.iter().map(|(user, it)| (user.clone(), ByteString(it.expose().into()))).collect();
    let (name, annotations) = (Some(passwords_secret(cluster)), Some(pairs([(GENERATED_FOR, cluster)])));
    let metadata = ObjectMeta { name, annotations, ..ObjectMeta::default() };
    match seen {
        Some(seen) => {
            let patch = json!({"metadata": {"resourceVersion": seen.resource_version()}, "data": data});
            Step::Patch(SECRET, seen.name_any(), patch)
        }
        None => Step::Create(Desired::new(&Secret { metadata, data: Some(data), ..Secret::default() })),
    }
}

/// Returns the step that brings a connection Secret up to date, if it needs one.
pub(crate) fn keep_connection<A>(declared: &Declared, situation: &Situation, seen: Option<&Secret>) -> Option<Step<A>> {
    let (data, owners) = (connection(declared, situation), vec![situation.owner.clone()]);
    let (cluster, user) = (&situation.owner.name, &declared.account.name);
    let Some(seen) = seen else {
        let metadata = ObjectMeta {
            name: Some(connection_secret(cluster, user)),
            annotations: Some(pairs([(GENERATED_FOR, cluster), (USER, user)])),
            owner_references: Some(owners),
            ..ObjectMeta::default()
        };
        let type_ = Some("servicebinding.io/mysql".to_owned());
        return Some(Step::Create(Desired::new(&Secret { metadata, type_, data: Some(data), ..Secret::default() })));
    };
    let mut changes = BTreeMap::from([(AUTHORITY, None), (DATABASE, None)]);
    changes.extend(data.iter().map(|(key, value)| (key.as_str(), Some(value))));
    changes.retain(|key, value| seen.data.as_ref().and_then(|data| data.get(*key)) != *value);
    let metadata = json!({"resourceVersion": seen.resource_version(), "ownerReferences": owners});
    (!changes.is_empty() || controller(&seen.metadata).is_none())
        .then(|| Step::Patch(SECRET, seen.name_any(), json!({"metadata": metadata, "data": changes})))
}

/// Returns the entries of a connection Secret. All but `database` and `read-host` are named by the Service Binding
/// specification.
fn connection(Declared { account, password, .. }: &Declared, situation: &Situation) -> Data {
    let (host, database) = (&situation.host, account.databases.first().map(String::as_str));
    let [user, secret, path] = [&account.name, password.expose(), database.unwrap_or_default()]
        .map(|it| utf8_percent_encode(it, RESERVED_IN_URIS));
    let uri = format!("mysql://{user}:{secret}@{host}:{PORT}/{path}");
    let texts = [
        ("type", "mysql"),
        ("provider", "quorate"),
        ("host", host),
        ("read-host", &situation.read_host),
        ("port", PORT),
        ("username", &account.name),
        (PASSWORD, password.expose()),
        ("uri", &uri),
    ];
    let texts =
        texts.into_iter().chain(database.map(|name| (DATABASE, name))).map(|(key, text)| (key, text.as_bytes()));
    let entries = texts.chain(situation.authority.map(|pem| (AUTHORITY, pem)));
    entries.map(|(key, bytes)| (key.to_owned(), ByteString(bytes.into()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::account::tests::account;

    #[test]
    fn any_password_and_database_stay_text_in_the_uri() {
        let situation = Situation {
            has_exporter: false,
            owner: Default::default(),
            users: None,
            stored: &[],
            reserved: &[],
            key: None,
            restore: None,
            host: "db".into(),
            read_host: "db".into(),
            authority: None,
        };
        let password = Password::new("a@b:/'\\ é\n");
        let declared = Declared::new(account("{name: my_app, dbs: [läden 1]}"), password.clone(), &password, None);
        let data = connection(&declared, &situation);
        assert_eq!(data["uri"].0, b"mysql://my_app:a%40b%3A%2F%27%5C%20%C3%A9%0A@db:3306/l%C3%A4den%201");
        assert_eq!(data[PASSWORD].0, password.expose().as_bytes());
    }
}
