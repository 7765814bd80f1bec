//! Takes the steps of a plan.

use std::collections::BTreeMap;

use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::ResourceExt;
use quorate_common::{Error, Key, Password, Writer, certificates};
use serde_json::json;

use crate::{
    keys,
    observe::{SECRET, STATEFUL_SET},
    plan::{Content, Entry, Problem, Step},
    secrets,
    tasks::Tasks,
};

pub(crate) struct Hands<'a> {
    pub writer: &'a Writer,
    pub tasks: &'a Tasks,
    pub resource: &'a Key,
}

impl Hands<'_> {
    /// The outer error may pass. The inner is for the user.
    pub(crate) async fn take(&self, step: &Step) -> Result<Result<(), Problem>, Error> {
        let writer = self.writer;
        let (kind, name, outcome) = match step {
            Step::Apply { desired, live } => {
                tracing::debug!(kind = %desired.kind(), name = desired.name(), "applying");
                (desired.kind(), desired.name().to_owned(), writer.apply(desired, live.as_deref()).await)
            }
            Step::PutSecret { secret, content } => match data(content) {
                Ok(data) => (SECRET, secret.name_any(), self.put(secret, data).await),
                Err(why) => {
                    return Ok(Err(Problem::Failed(format!("could not fill Secret {}: {why}", secret.name_any()))));
                }
            },
            Step::Delete { kind, name, uid, because } => {
                tracing::info!(%kind, name, because, "deleting");
                (*kind, name.clone(), writer.delete(*kind, name, uid).await)
            }
            Step::Orphan(set) => {
                (STATEFUL_SET, set.name().to_owned(), writer.orphan(STATEFUL_SET, set.name(), set.uid()).await)
            }
            Step::Patch { kind, name, patch } => (*kind, name.clone(), writer.merge(*kind, name, patch).await),
            Step::Start(job) => {
                self.tasks.start(self.resource, job.clone());
                return Ok(Ok(()));
            }
        };
        match outcome {
            Ok(()) => Ok(Ok(())),
            Err(error) => match error.refusal() {
                Some(why) => Ok(Err(Problem::Refused { kind, name, why: why.to_owned() })),
                None => Err(error),
            },
        }
    }

    /// It fails if the Secret has been made or changed since it was seen.
    async fn put(&self, secret: &Secret, data: Data) -> Result<(), Error> {
        let version = secret.resource_version();
        let mut body = if version.is_some() { json!({"metadata": secret.metadata}) } else { json!(secret) };
        body["data"] = json!(data);
        self.writer.put(SECRET, &secret.name_any(), version.as_deref(), body).await
    }
}

/// A merge patch removes the keys that have no value.
type Data = BTreeMap<&'static str, Option<ByteString>>;

fn data(content: &Content) -> Result<Data, certificates::Error> {
    let bytes = |text: &str| Some(ByteString(text.into()));
    match content {
        Content::Entries(entries) => {
            let value = |entry: &Entry| match entry {
                Entry::Random => {
                    secrets::generate().map(|it| bytes(it.expose())).map_err(|_| certificates::Error::Entropy)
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
