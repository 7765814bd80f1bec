//! Gives a client its credentials: those of a Secret, or else the pod's workload identity.
//!
//! With neither, object_store would ask the machine's metadata service, and so act with the rights of the node.

use std::collections::BTreeMap;

use object_store::{
    aws::{AmazonS3Builder, AmazonS3ConfigKey},
    azure::{AzureConfigKey, MicrosoftAzureBuilder},
};
use quorate_core::Password;

use crate::{Failure, Reason};

/// The variables that EKS sets for a service account's IAM role, and those that it sets for Pod Identity.
const AWS_IDENTITIES: [[(&str, AmazonS3ConfigKey); 2]; 2] = [
    [
        ("AWS_WEB_IDENTITY_TOKEN_FILE", AmazonS3ConfigKey::WebIdentityTokenFile),
        ("AWS_ROLE_ARN", AmazonS3ConfigKey::RoleArn),
    ],
    [
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", AmazonS3ConfigKey::ContainerCredentialsFullUri),
        ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", AmazonS3ConfigKey::ContainerAuthorizationTokenFile),
    ],
];
const AZURE_IDENTITY: [(&str, AzureConfigKey); 4] = [
    ("AZURE_CLIENT_ID", AzureConfigKey::ClientId),
    ("AZURE_TENANT_ID", AzureConfigKey::AuthorityId),
    ("AZURE_FEDERATED_TOKEN_FILE", AzureConfigKey::FederatedTokenFile),
    ("AZURE_AUTHORITY_HOST", AzureConfigKey::AuthorityHost),
];

/// Where credentials come from.
pub(super) enum Source<'a> {
    Secret(&'a str, BTreeMap<String, String>),
    /// A function that reads the pod's environment variables.
    Pod(&'a dyn Fn(&str) -> Option<String>),
}

pub(super) fn for_s3(builder: AmazonS3Builder, source: &Source) -> Result<(AmazonS3Builder, Vec<Password>), Failure> {
    match source {
        Source::Secret(secret, entries) => {
            let id = required(secret, entries, "AWS_ACCESS_KEY_ID")?;
            let key = required(secret, entries, "AWS_SECRET_ACCESS_KEY")?;
            let token = optional(secret, entries, "AWS_SESSION_TOKEN")?;
            let builder = builder.with_access_key_id(id).with_secret_access_key(key);
            let hidden = [id, key].into_iter().chain(token).map(Password::new).collect();
            Ok((token.into_iter().fold(builder, AmazonS3Builder::with_token), hidden))
        }
        Source::Pod(variable) => {
            let settings = AWS_IDENTITIES.iter().find_map(|names| all_of(names, variable)).ok_or_else(no_identity)?;
            Ok((settings.into_iter().fold(builder, |it, (key, value)| it.with_config(key, value)), Vec::new()))
        }
    }
}

pub(super) fn for_azure(
    builder: MicrosoftAzureBuilder,
    endpoint: Option<&str>,
    source: &Source,
) -> Result<(MicrosoftAzureBuilder, Vec<Password>), Failure> {
    match source {
        Source::Secret(secret, entries) => {
            let account = required(secret, entries, "AZURE_STORAGE_ACCOUNT_NAME")?;
            let key = required(secret, entries, "AZURE_STORAGE_ACCOUNT_KEY")?;
            Ok((builder.with_account(account).with_access_key(key), vec![Password::new(key)]))
        }
        Source::Pod(variable) => {
            let settings = all_of(&AZURE_IDENTITY, variable).ok_or_else(no_identity)?;
            let host = endpoint.and_then(|url| url.split_once("://")).map(|(_, host)| host);
            let account = host.and_then(|host| host.split('.').next()).ok_or_else(|| {
                let message = "with no credentialsSecret, an Azure storage needs the endpointUrl of its account";
                Failure::new(Reason::CredentialsMissing, message)
            })?;
            let builder = builder.with_account(account).with_credential_type("workload_identity");
            Ok((settings.into_iter().fold(builder, |it, (key, value)| it.with_config(key, value)), Vec::new()))
        }
    }
}

fn all_of<K: Copy>(names: &[(&str, K)], variable: &dyn Fn(&str) -> Option<String>) -> Option<Vec<(K, String)>> {
    names.iter().map(|(name, key)| Some((*key, variable(name)?))).collect()
}

fn no_identity() -> Failure {
    let message = "the storage has no credentialsSecret and the pod has no workload identity; give one of the two";
    Failure::new(Reason::CredentialsMissing, message)
}

fn required<'a>(secret: &str, entries: &'a BTreeMap<String, String>, key: &str) -> Result<&'a str, Failure> {
    optional(secret, entries, key)?.ok_or_else(|| {
        Failure::new(Reason::CredentialsMissing, format!("Secret {secret} is missing or has no key {key}; add it"))
    })
}

fn optional<'a>(secret: &str, entries: &'a BTreeMap<String, String>, key: &str) -> Result<Option<&'a str>, Failure> {
    match entries.get(key) {
        // The value goes into an HTTP header, which cannot hold such a character.
        Some(value) if value.contains(char::is_control) => {
            let message = format!("key {key} of Secret {secret} has a line break in it; give only the value");
            Err(Failure::new(Reason::CredentialsMissing, message))
        }
        value => Ok(value.map(String::as_str)),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::nothing(&[], false)]
    #[case::half_of_one(&["AWS_ROLE_ARN"], false)]
    #[case::the_containers_link_local_address(&["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"], false)]
    #[case::a_role(&["AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE"], true)]
    #[case::pod_identity(&["AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"], true)]
    fn with_no_secret_only_a_whole_workload_identity_makes_a_client(#[case] set: &[&str], #[case] is_made: bool) {
        let variable = |name: &str| set.contains(&name).then(|| "value".to_owned());
        let failure = for_s3(AmazonS3Builder::new(), &Source::Pod(&variable)).err().map(|it| it.reason);
        assert_eq!(failure, (!is_made).then_some(Reason::CredentialsMissing));
    }

    #[test]
    fn azure_takes_the_account_of_a_workload_identity_from_the_endpoint() {
        let account = |endpoint, variable: fn(&str) -> Option<String>| {
            let (builder, _) = for_azure(MicrosoftAzureBuilder::new(), endpoint, &Source::Pod(&variable)).ok()?;
            builder.get_config_value(&AzureConfigKey::AccountName)
        };
        let endpoint = Some("https://acme.blob.invalid");
        assert_eq!(account(endpoint, |_| Some("value".into())).as_deref(), Some("acme"));
        assert_eq!(account(None, |_| Some("value".into())), None);
        assert_eq!(account(endpoint, |_| None), None);
    }
}
