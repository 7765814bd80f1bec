//! Takes the steps of a plan.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use k8s_openapi::ByteString;
use quorate_common::{Error, Writer, certificates};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::{
    engine::{Engines, wire::random_text},
    keys::{self, SIGNER},
    layout::{AUTHORITY, CERTIFICATE, KEY},
    observe::{CLAIM, Pxc, SECRET, STATEFUL_SET},
    plan::{Certificate, Contents, Problem, SecretRef, Step},
};

const ORDER_DEADLINE: Duration = Duration::from_secs(3);
const SQL_DEADLINE: Duration = Duration::from_secs(10);
const PASSWORD_LENGTH: usize = 24;
const DEFAULT_VERSION: &str = "1.14.0";

pub(crate) enum Failure {
    /// The reconcile is to be tried again.
    Passing(Error),
    /// The user is to be told.
    Told(Problem),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Passing(error)
    }
}

pub(crate) struct Hands<'a> {
    pub writer: &'a Writer,
    pub engines: &'a dyn Engines,
    pub now: Timestamp,
}

impl Hands<'_> {
    /// `pxc` is kept current.
    pub(crate) async fn take(&self, pxc: &mut Pxc, step: &Step) -> Result<(), Failure> {
        match self.try_to_take(pxc, step).await {
            Err(Failure::Passing(error)) => match error.refusal().and_then(|why| refusal(step, why.to_owned())) {
                Some(problem) => Err(Failure::Told(problem)),
                None => Err(error.into()),
            },
            other => other,
        }
    }

    async fn try_to_take(&self, pxc: &mut Pxc, step: &Step) -> Result<(), Failure> {
        let writer = self.writer;
        match step {
            Step::PinVersion => *pxc = writer.amend(pxc, json!({"spec": {"crVersion": DEFAULT_VERSION}})).await?,
            Step::Annotate { key, value } => {
                *pxc = writer.amend(pxc, json!({"metadata": {"annotations": {*key: value}}})).await?;
            }
            Step::Release { finalizer } => *pxc = writer.set_finalizer(pxc, finalizer, false).await?,
            Step::Apply { desired, live } => {
                tracing::debug!(kind = %desired.kind(), name = desired.name(), "applying");
                writer.apply(desired, live.as_deref()).await?;
            }
            Step::Delete { kind, name, uid, because } => {
                tracing::info!(%kind, name, because, "deleting");
                writer.delete(*kind, name, uid).await?;
            }
            Step::Orphan(set) => {
                tracing::info!(name = set.name(), "replacing a StatefulSet under its running pods");
                writer.orphan(STATEFUL_SET, set.name(), set.uid()).await?;
            }
            Step::Scale { set, replicas } => {
                let patch = json!({"metadata": {"uid": set.uid()}, "spec": {"replicas": replicas}});
                writer.merge(STATEFUL_SET, set.name(), &patch).await?;
            }
            Step::GrowClaim { name, uid, to } => {
                let patch = json!({"metadata": {"uid": uid}, "spec": {"resources": {"requests": {"storage": to}}}});
                writer.merge(CLAIM, name, &patch).await?;
            }
            Step::Fill { secret, contents: Contents { random, data, annotations, owner } } => {
                let mut body = json!({"data": data, "metadata": {"annotations": annotations}});
                for key in random {
                    let text = random_text(PASSWORD_LENGTH).map_err(|error| not_generated(secret, &error))?;
                    body["data"][key] = json!(ByteString(text.into()));
                }
                if let Some(owner) = owner.as_ref().filter(|_| secret.version.is_none()) {
                    body["metadata"]["ownerReferences"] = json!([owner]);
                }
                self.put(secret, body).await?;
            }
            Step::StorePasswords { secret, data, rotation } => {
                self.put(secret, json!({"data": data, "metadata": {"annotations": {keys::ROTATION: rotation}}}))
                    .await?;
            }
            Step::Issue { secret, subject, certificate } => {
                tracing::info!(secret = secret.name, "issuing a certificate");
                let data = issue(subject, certificate, self.now).map_err(|error| not_generated(secret, &error))?;
                let mut body = json!({"data": data});
                if secret.version.is_none() {
                    body["type"] = "kubernetes.io/tls".into();
                }
                self.put(secret, body).await?;
            }
            Step::Order { pod, address, order, token } => {
                let sent = within(ORDER_DEADLINE, self.engines.order(*address, order, token)).await;
                sent.map_err(|why| Failure::Told(Problem::OrderFailed { pod: pod.clone(), why }))?;
            }
            Step::AcceptPasswords { address, login, changes } => {
                let accepted = within(SQL_DEADLINE, self.engines.accept_passwords(*address, login, changes)).await;
                accepted.map_err(|why| Failure::Told(Problem::RotationFailed(why)))?;
            }
        }
        Ok(())
    }

    async fn put(&self, secret: &SecretRef, body: Value) -> Result<(), Error> {
        self.writer.put(SECRET, &secret.name, secret.version.as_deref(), body).await
    }
}

async fn within(deadline: Duration, call: impl Future<Output = Result<(), String>>) -> Result<(), String> {
    timeout(deadline, call).await.unwrap_or_else(|_| Err(format!("no answer within {deadline:?}")))
}

/// The data of a TLS Secret.
pub(crate) fn issue(
    subject: &str,
    certificate: &Certificate,
    now: Timestamp,
) -> Result<BTreeMap<&'static str, ByteString>, certificates::Error> {
    let (pair, authority) = match certificate {
        Certificate::Authority { key } => (SIGNER.authority(subject, key.as_deref(), now)?, None),
        Certificate::Leaf { names, authority } => (SIGNER.leaf(subject, names, authority, now)?, Some(authority)),
    };
    let authority = authority.unwrap_or(&pair).certificate.clone();
    let data = [(AUTHORITY, authority), (CERTIFICATE, pair.certificate), (KEY, pair.key)];
    Ok(data.map(|(key, pem)| (key, ByteString(pem.into()))).into())
}

fn not_generated(secret: &SecretRef, why: &dyn std::error::Error) -> Failure {
    Failure::Told(Problem::NotGenerated { secret: secret.name.clone(), why: why.to_string() })
}

fn refusal(step: &Step, why: String) -> Option<Problem> {
    Some(match step {
        Step::Apply { desired, .. } => Problem::Refused { kind: desired.kind(), name: desired.name().to_owned(), why },
        Step::GrowClaim { name, .. } => Problem::CannotGrow { name: name.clone(), why },
        Step::Fill { secret, .. } | Step::StorePasswords { secret, .. } | Step::Issue { secret, .. } => {
            Problem::Refused { kind: SECRET, name: secret.name.clone(), why }
        }
        _ => return None,
    })
}
