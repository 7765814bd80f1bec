//! Takes the steps of a plan.

use std::collections::BTreeMap;

use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::ResourceExt;
use quorate_common::{Error, Key, Writer};
use serde_json::json;

use crate::{
    observe::{SECRET, STATEFUL_SET},
    plan::{Problem, Step},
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
            Step::Generate { secret, keys } => {
                let generate =
                    |key: &&str| Some((key.to_string(), ByteString(secrets::generate().ok()?.expose().into())));
                let Some(data) = keys.iter().map(generate).collect() else {
                    return Ok(Err(Problem::Failed("the system gives no random bytes for a password".to_owned())));
                };
                (SECRET, secret.name_any(), self.put(secret, data).await)
            }
            Step::Delete { kind, name, uid, because } => {
                tracing::info!(%kind, name, because, "deleting");
                (*kind, name.clone(), writer.delete(*kind, name, uid).await)
            }
            Step::Scale { set, replicas } => {
                let patch = json!({"metadata": {"uid": set.uid()}, "spec": {"replicas": replicas}});
                (STATEFUL_SET, set.name().to_owned(), writer.merge(STATEFUL_SET, set.name(), &patch).await)
            }
            Step::Annotate { set, annotations } => {
                let patch = json!({"metadata": {"uid": set.uid(), "annotations": annotations}});
                (STATEFUL_SET, set.name().to_owned(), writer.merge(STATEFUL_SET, set.name(), &patch).await)
            }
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
    async fn put(&self, secret: &Secret, data: BTreeMap<String, ByteString>) -> Result<(), Error> {
        let version = secret.resource_version();
        let body = match version {
            Some(_) => json!({"metadata": {"labels": secret.labels()}, "data": data}),
            None => json!(Secret { data: Some(data), ..secret.clone() }),
        };
        self.writer.put(SECRET, &secret.name_any(), version.as_deref(), body).await
    }
}
