//! The steps that only this operator has, and the writing of the Secrets whose contents are generated.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::ResourceExt;
use quorate_common::{
    Writer, certificates,
    reconcile::{CommonProblem, StepError},
};
use quorate_core::Password;
use serde_json::json;

use crate::{keys, observe::SECRET, plan::Problem, tasks::Job};

#[derive(Debug)]
pub(crate) enum Action {
    /// Patches the Secret if it has a `resourceVersion`, and otherwise creates it.
    PutSecret { secret: Box<Secret>, content: Content },
    /// Starts a long call to NDB in the background.
    Start(Job),
}

/// What to write into a Secret. Keys that are not named are left unchanged.
#[derive(Debug)]
pub(crate) enum Content {
    Entries(BTreeMap<&'static str, Entry>),
    /// A CA, with a new key unless one is given, and a certificate that it signs.
    Certificate {
        subject: String,
        names: BTreeSet<String>,
        authority_key: Option<Password>,
        now: Timestamp,
    },
}

#[derive(Debug)]
pub(crate) enum Entry {
    Random,
    Text(Password),
    Absent,
}

/// Creates or patches `secret`. The write fails if the Secret has been created or changed since it was seen.
pub(crate) async fn put_secret(writer: &Writer, secret: &Secret, content: &Content) -> Result<(), StepError<Problem>> {
    let (name, version) = (secret.name_any(), secret.resource_version());
    let not_filled = |why| CommonProblem::Failed(format!("could not fill Secret {name}: {why}")).into();
    let mut body = if version.is_some() { json!({"metadata": secret.metadata}) } else { json!(secret) };
    body["data"] = json!(data(content).map_err(|why| StepError::Problem(not_filled(why)))?);
    Ok(writer.put(SECRET, &name, version.as_deref(), body).await?)
}

/// A Secret's data as a merge patch, in which `None` removes a key.
type Data = BTreeMap<&'static str, Option<ByteString>>;

fn data(content: &Content) -> Result<Data, certificates::Error> {
    let bytes = |text: &str| Some(ByteString(text.into()));
    match content {
        Content::Entries(entries) => {
            let value = |entry: &Entry| match entry {
                Entry::Random => {
                    Password::random().map(|it| bytes(it.expose())).map_err(|_| certificates::Error::Entropy)
                }
                Entry::Text(password) => Ok(bytes(password.expose())),
                Entry::Absent => Ok(None),
            };
            entries.iter().map(|(key, entry)| Ok((*key, value(entry)?))).collect()
        }
        Content::Certificate { subject, names, authority_key, now } => {
            let authority = keys::SIGNER.authority(subject, authority_key.as_ref().map(Password::expose), *now)?;
            let leaf = keys::SIGNER.leaf(subject, names, &authority, *now)?;
            Ok(Data::from([
                (keys::AUTHORITY, bytes(&authority.certificate)),
                (keys::AUTHORITY_KEY, bytes(&authority.key)),
                (keys::CERTIFICATE, bytes(&leaf.certificate)),
                (keys::CERTIFICATE_KEY, bytes(&leaf.key)),
            ]))
        }
    }
}
