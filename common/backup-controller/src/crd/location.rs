//! How to reach a storage, and a folder in it.

use quorate_backup::{Place, Service};
use quorate_common::{FieldError, FieldErrors, names};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{apply, skip_serializing_none};

const DEFAULT_REGION: &str = "us-east-1";

/// How to reach a bucket or a container.
#[skip_serializing_none]
#[apply(String => #[serde(skip_serializing_if = "String::is_empty")])]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Access {
    /// Amazon S3, or a server with its API.
    pub(crate) s3: Option<S3>,

    /// Azure Blob Storage.
    pub(crate) azure: Option<Azure>,

    /// Whether the server's certificate is checked. True by default.
    #[serde(rename = "verifyTLS")]
    pub(crate) verify_tls: Option<bool>,

    /// A Secret whose entry `key` is an identity from age-keygen. Backups are encrypted with it, and every entry of the
    /// Secret is tried when one is read.
    pub(crate) encryption_secret: String,
}

#[skip_serializing_none]
#[apply(String => #[serde(skip_serializing_if = "String::is_empty")])]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct S3 {
    /// The bucket, which must exist. It may end in `/prefix`.
    pub bucket: String,

    /// The bucket's region, us-east-1 by default.
    pub region: String,

    /// The server's URL, unless it is Amazon's. With http:// nothing is encrypted on the way.
    pub endpoint_url: String,

    /// A Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and optionally AWS_SESSION_TOKEN. Without one, the
    /// workload identity of the Jobs' service account is used.
    pub credentials_secret: String,

    /// The certificate authority of the server, if it is not a public one.
    pub ca_bundle: Option<SecretKey>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub(crate) struct SecretKey {
    /// The Secret's name.
    pub name: String,

    /// Its entry that holds the certificates, in PEM format.
    pub key: String,
}

#[apply(String => #[serde(skip_serializing_if = "String::is_empty")])]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Azure {
    /// The container, which must exist. It may end in `/prefix`.
    pub container: String,

    /// The account's URL, unless it is the usual one.
    pub endpoint_url: String,

    /// The access tier of the chunks: Hot, Cool or Cold.
    pub storage_class: String,

    /// A Secret with AZURE_STORAGE_ACCOUNT_NAME and AZURE_STORAGE_ACCOUNT_KEY. Without one, the workload identity of
    /// the Jobs' service account is used.
    pub credentials_secret: String,
}

/// A folder in a storage.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Location {
    /// `s3://` or `azure://` and then the bucket and the path, or `pvc/` and the name of a claim.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) destination: String,

    #[serde(flatten)]
    pub(crate) access: Access,
}

impl Access {
    /// Returns what weakens the connection to the storage, as the end of a sentence.
    pub(crate) fn weakness(&self) -> Option<&'static str> {
        let mut urls = self.s3.iter().map(|it| &it.endpoint_url).chain(self.azure.iter().map(|it| &it.endpoint_url));
        if urls.any(|url| endpoint(url).is_some_and(|url| url.starts_with("http://"))) {
            return Some("is reached without TLS");
        }
        (self.verify_tls == Some(false)).then_some("is reached without checking its certificate")
    }
}

impl Location {
    pub(crate) fn of_claim(name: &str) -> Self {
        Self { destination: format!("{}{name}", Service::Volume.scheme()), access: Access::default() }
    }

    /// Checks it. `at` is the path of the access fields, and `named_in` that of the field which names the bucket.
    pub(crate) fn place(&self, at: &str, named_in: &str) -> Result<Place, Vec<FieldError>> {
        let (access, mut errors) = (&self.access, FieldErrors::default());
        let (s3, azure) = (access.s3.clone().unwrap_or_default(), access.azure.clone().unwrap_or_default());
        let destination = self.destination.trim();
        let (service, rest, credentials, authority) = if let Some(rest) = destination.strip_prefix("s3://") {
            check_s3(&s3, &format!("{at}.s3"), &mut errors);
            let region = given(&s3.region).unwrap_or_else(|| DEFAULT_REGION.to_owned());
            let service = Service::S3 { region, endpoint: endpoint(&s3.endpoint_url) };
            (service, rest, given(&s3.credentials_secret), s3.ca_bundle.map(|it| (it.name, it.key)))
        } else if let Some(rest) = destination.strip_prefix("azure://") {
            check_azure(&azure, &format!("{at}.azure"), &mut errors);
            let service = Service::Azure { endpoint: endpoint(&azure.endpoint_url), tier: given(&azure.storage_class) };
            (service, rest, given(&azure.credentials_secret), None)
        } else if let Some(claim) = destination.strip_prefix("pvc/") {
            errors.object_name(claim.trim_end_matches('/'), named_in);
            (Service::Volume, claim, None, None)
        } else {
            return Err(vec![FieldError::new(named_in, "must start with s3://, azure:// or pvc/")]);
        };
        let mut parts = rest.split('/').filter(|part| !part.is_empty());
        let (bucket, path) = (parts.next().unwrap_or_default(), Vec::from_iter(parts));
        errors.require(
            is_name(bucket),
            named_in,
            "give a name of letters, digits, dots and dashes, and then any /prefix",
        );
        let is_plain = |part: &&str| !matches!(*part, "." | "..") && !part.contains(char::is_control);
        errors.require(path.iter().all(is_plain), named_in, "its path may have no . or .. and no line break");
        errors.object_name(access.encryption_secret.trim(), &format!("{at}.encryptionSecret"));
        errors.or(Place {
            service,
            bucket: bucket.to_owned(),
            path: path.join("/"),
            verifies_tls: access.verify_tls != Some(false),
            credentials,
            keys: given(&access.encryption_secret),
            authority,
        })
    }

    /// Works as [`Self::place`] does, for a location that the operator has recorded in a status.
    pub(crate) fn recorded_place(&self) -> Result<Place, quorate_backup::Failure> {
        self.place("status", "status.destination").map_err(super::invalid)
    }

    /// Returns another folder of the same storage.
    pub(crate) fn at(&self, place: &Place) -> Self {
        Self { destination: place.to_string(), access: self.access.clone() }
    }
}

fn check_s3(s3: &S3, at: &str, errors: &mut FieldErrors) {
    check_url(&s3.endpoint_url, at, errors);
    errors.require(
        given(&s3.region).is_none_or(|it| is_name(&it)),
        format!("{at}.region"),
        "give one such as eu-west-1",
    );
    errors.object_name(s3.credentials_secret.trim(), &format!("{at}.credentialsSecret"));
    if let Some(SecretKey { name, key }) = &s3.ca_bundle {
        let holds = names::is_dns_subdomain(name) && is_name(key) && !key.starts_with('.');
        errors.require(holds, format!("{at}.caBundle"), "give the name of a Secret, and one of its keys");
    }
}

fn check_azure(azure: &Azure, at: &str, errors: &mut FieldErrors) {
    check_url(&azure.endpoint_url, at, errors);
    // A blob in the Archive tier cannot be read until it has been moved to another, which takes hours.
    let is_readable = ["", "Hot", "Cool", "Cold"].iter().any(|it| it.eq_ignore_ascii_case(azure.storage_class.trim()));
    errors.require(is_readable, format!("{at}.storageClass"), "must be one of Hot, Cool, Cold");
    errors.object_name(azure.credentials_secret.trim(), &format!("{at}.credentialsSecret"));
}

fn check_url(text: &str, at: &str, errors: &mut FieldErrors) {
    let is_valid = |url: http::Uri| {
        let has_host = url.authority().is_some_and(|it| {
            let port = it.as_str().strip_prefix(it.host()).filter(|port| !port.is_empty());
            !it.host().is_empty() && !it.as_str().contains('@') && port.is_none_or(|_| it.port_u16().is_some())
        });
        has_host && matches!(url.scheme_str(), Some("http" | "https")) && url.query().is_none()
    };
    let holds = endpoint(text).is_none_or(|url| url.parse().is_ok_and(is_valid));
    errors.require(
        holds,
        format!("{at}.endpointUrl"),
        "give a URL such as https://s3.example, with no password or query",
    );
}

/// Returns the URL without a slash at its end. A bare host name means HTTPS.
fn endpoint(text: &str) -> Option<String> {
    let text = given(text)?;
    let (scheme, rest) = text.split_once("://").unwrap_or(("https", &text));
    Some(format!("{}://{}", scheme.to_ascii_lowercase(), rest.trim_end_matches('/')))
}

fn given(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn place(fields: &str) -> Result<Place, String> {
        let location: Location = serde_saphyr::from_str(&format!("{{{fields}}}")).unwrap();
        location.place("it", "it.destination").map_err(quorate_common::conditions::join)
    }

    #[rstest]
    #[case("destination: ' s3://b//p/q/ ', s3: {endpointUrl: 'https://s3.example'}")]
    #[case("destination: s3://b/p/q, s3: {endpointUrl: ' HTTPS://s3.example/', region: us-east-1}")]
    #[case("destination: s3://b/p/q, s3: {endpointUrl: s3.example, region: ''}, verifyTLS: true")]
    fn a_location_means_the_same_however_it_is_typed(#[case] fields: &str) {
        let place = place(fields).unwrap();
        let service = Service::S3 { region: "us-east-1".into(), endpoint: Some("https://s3.example".into()) };
        assert_eq!((place.to_string(), place.service, place.verifies_tls), ("s3://b/p/q".into(), service, true));
    }

    #[rstest]
    #[case("destination: b/p", "it.destination")]
    #[case("destination: 's3://'", "it.destination")]
    #[case("destination: 's3://s3://b'", "it.destination")]
    #[case("destination: s3://b/../other", "it.destination")]
    #[case("destination: pvc/Claim", "it.destination")]
    #[case("destination: s3://b, s3: {endpointUrl: 'ftp://host'}", "it.s3.endpointUrl")]
    #[case("destination: s3://b, s3: {endpointUrl: 'https://host:port'}", "it.s3.endpointUrl")]
    #[case("destination: s3://b, s3: {endpointUrl: 'https://me:secret@host'}", "it.s3.endpointUrl")]
    #[case("destination: s3://b, s3: {endpointUrl: 'https://a host'}", "it.s3.endpointUrl")]
    #[case("destination: s3://b, s3: {region: 'us east'}", "it.s3.region")]
    #[case("destination: s3://b, s3: {credentialsSecret: ../x}", "it.s3.credentialsSecret")]
    #[case("destination: s3://b, s3: {caBundle: {name: ca, key: ..}}", "it.s3.caBundle")]
    #[case("destination: azure://c, azure: {endpointUrl: 'https://host/?sig=secret'}", "it.azure.endpointUrl")]
    #[case("destination: azure://c, azure: {storageClass: Archive}", "it.azure.storageClass")]
    #[case("destination: azure://c, encryptionSecret: Key", "it.encryptionSecret")]
    fn a_mistake_names_its_field_and_quotes_no_secret(#[case] fields: &str, #[case] field: &str) {
        let message = place(fields).unwrap_err();
        assert!(message.starts_with(&format!("{field}: ")) && !message.contains("secret"), "{message}");
    }
}
