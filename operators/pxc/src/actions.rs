//! Executes the steps that only this operator has.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use k8s_openapi::ByteString;
use quorate_common::{Writer, certificates, reconcile::StepError};
use quorate_core::text::random_text;
use serde_json::json;
use tokio::time::timeout;

use crate::{
    engine::Engines,
    keys::{self, SIGNER},
    layout::{AUTHORITY, CERTIFICATE, KEY},
    observe::SECRET,
    plan::{Action, Certificate, Contents, Problem, SecretRef},
};

const ORDER_DEADLINE: Duration = Duration::from_secs(3);
const RANK_DEADLINE: Duration = Duration::from_secs(2);
const SQL_DEADLINE: Duration = Duration::from_secs(10);
const PASSWORD_LENGTH: usize = 24;

pub(crate) async fn execute(
    writer: &Writer,
    engines: &dyn Engines,
    now: Timestamp,
    action: &Action,
) -> Result<(), StepError<Problem>> {
    let (secret, body) = match action {
        Action::Order { pod, address, order, token } => {
            let sent = within(ORDER_DEADLINE, engines.order(*address, order, token)).await;
            return sent.map_err(|why| StepError::Problem(Problem::OrderFailed { pod: pod.clone(), why }));
        }
        Action::AcceptPasswords { address, login, changes } => {
            let accepted = within(SQL_DEADLINE, engines.accept_passwords(*address, login, changes)).await;
            return accepted.map_err(|why| StepError::Problem(Problem::RotationFailed(why)));
        }
        // A node that has just failed is the usual cause of an error, and that is reported anyway.
        Action::SetRank { address, login, rank } => {
            let set = within(RANK_DEADLINE, engines.set_rank(*address, login, *rank)).await;
            let set = set.inspect_err(|why| tracing::warn!(%address, why, "could not set a node's rank"));
            return set.map_err(|_| StepError::Postponed);
        }
        Action::Fill { secret, contents: Contents { random, data, annotations, owner } } => {
            let mut body = json!({"data": data, "metadata": {"annotations": annotations}});
            for key in random {
                let text = random_text(PASSWORD_LENGTH).map_err(|error| not_generated(secret, &error))?;
                body["data"][key] = json!(ByteString(text.into()));
            }
            if let Some(owner) = owner.as_ref().filter(|_| secret.version.is_none()) {
                body["metadata"]["ownerReferences"] = json!([owner]);
            }
            (secret, body)
        }
        Action::StorePasswords { secret, data, rotation } => {
            (secret, json!({"data": data, "metadata": {"annotations": {keys::ROTATION: rotation}}}))
        }
        Action::Issue { secret, subject, certificate } => {
            tracing::info!(secret = secret.name, "issuing a certificate");
            let data = issue(subject, certificate, now).map_err(|error| not_generated(secret, &error))?;
            let mut body = json!({"data": data});
            if secret.version.is_none() {
                body["type"] = "kubernetes.io/tls".into();
            }
            (secret, body)
        }
    };
    Ok(writer.put(SECRET, &secret.name, secret.version.as_deref(), body).await?)
}

async fn within(deadline: Duration, call: impl Future<Output = Result<(), String>>) -> Result<(), String> {
    timeout(deadline, call).await.unwrap_or_else(|_| Err(format!("no answer within {deadline:?}")))
}

/// Issues a certificate, and returns the data of its TLS Secret.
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

fn not_generated(secret: &SecretRef, why: &dyn std::error::Error) -> StepError<Problem> {
    StepError::Problem(Problem::NotGenerated { secret: secret.name.clone(), why: why.to_string() })
}
