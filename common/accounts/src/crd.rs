//! The fields of the resource. Doc comments here are what `kubectl explain` shows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An account for an application.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct User {
    /// The user name.
    #[schemars(length(min = 1, max = 32))]
    pub name: String,
    /// The databases on which it has its grants. They are created if they are missing, and never dropped. With none, the
    /// grants hold for all databases.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dbs: Vec<String>,
    /// Where it may log in from. By default that is anywhere.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
    /// Its privileges, such as SELECT or ALL. One that leaves the list is revoked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub grants: Vec<String>,
    /// Whether it may pass its privileges on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub with_grant_option: bool,
    /// Where its password is. Without this, one is generated.
    pub password_secret_ref: Option<PasswordSecretRef>,
}

/// A key of a Secret in the same namespace.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct PasswordSecretRef {
    /// The Secret's name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The key, `password` by default.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub key: String,
}

/// What has become of one entry of `spec.users`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UserStatus {
    /// The user name.
    pub name: String,
    /// Where it stands.
    pub state: UserState,
    /// The Secret with which an application connects.
    pub secret_name: Option<String>,
    /// What is wrong, or what is being waited for.
    pub message: Option<String>,
    /// An id of the password and the grants that the servers have accepted. It reveals neither.
    pub applied: Option<String>,
}

/// Where an account stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "a comment would keep the schema from being a plain list of values")]
pub enum UserState {
    Pending,
    Ready,
    Failed,
    Locking,
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Users' clusters hold statuses of this form. New fields may be added here, but existing ones must not change.
    #[test]
    fn a_stored_status_opens_whole() {
        let stored = "[{name: a, state: Ready, secretName: s, applied: x}, {name: b, state: Failed, message: m},
                       {name: c, state: Pending}, {name: d, state: Locking}]";
        let stored: Value = serde_saphyr::from_str(stored).unwrap();
        assert_eq!(json!(Vec::<UserStatus>::deserialize(&stored).unwrap()), stored);
    }
}
