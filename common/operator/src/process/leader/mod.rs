//! Leader election through a Lease.
//!
//! No process reads another's clock. A standby takes the Lease when it has seen it unchanged for [`LEASE`], and a leader
//! acts only for [`TERM`] from the moment at which it sent its last accepted renewal. kube-lease-manager does neither:
//! its leader goes on for as long as it is cut off.

use std::{sync::Arc, time::Duration};

use anyhow::bail;
use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{
    Api, Client,
    api::{Patch, PatchParams, PostParams},
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::Health;

const LEASE: Duration = Duration::from_secs(15);
/// How long a leader may act after a renewal. The rest of the [`LEASE`] is a margin for requests still in flight.
const TERM: Duration = Duration::from_secs(10);
const INTERVAL: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(500);
/// The timeout of each request. It is short enough for a second attempt within a term.
const DEADLINE: Duration = Duration::from_secs(4);

/// The time until which this process may act as the leader.
#[derive(Clone)]
pub(super) struct Term(Arc<Mutex<Instant>>);

impl Term {
    pub(super) fn is_over(&self) -> bool {
        self.end() <= Instant::now()
    }

    fn end(&self) -> Instant {
        *self.0.lock()
    }

    fn end_at(&self, end: Instant) {
        *self.0.lock() = end;
    }

    async fn ended(&self) {
        while !self.is_over() {
            sleep_until(self.end()).await;
        }
    }
}

/// This process's state in the leader election.
pub(super) struct Candidate {
    leases: Api<Lease>,
    name: &'static str,
    identity: String,
    term: Term,
    /// The Lease as last seen, and when it was first seen in that state.
    seen: Option<(Lease, Instant)>,
    /// Whether `seen` is this process's own last write, so that the Lease need not be read again.
    is_renewed: bool,
}

impl Candidate {
    /// Creates a candidate for the Lease `name`. No other process may have the same `identity`.
    pub(super) fn new(client: Client, namespace: &str, name: &'static str, identity: String) -> Self {
        let term = Term(Arc::new(Mutex::new(Instant::now())));
        Self { leases: Api::namespaced(client, namespace), name, identity, term, seen: None, is_renewed: false }
    }

    pub(super) fn term(&self) -> Term {
        self.term.clone()
    }

    /// Runs `work` once this process holds the Lease, until `stop`. Losing the Lease is an error, so that the process
    /// restarts with no leftover task.
    pub(super) async fn lead(
        mut self,
        health: &Health,
        work: impl Future<Output = ()>,
        stop: impl Future<Output = ()>,
    ) -> anyhow::Result<()> {
        let (term, name) = (self.term(), self.name);
        let serve = async {
            self.win(health).await;
            tokio::select! {
                biased;
                () = term.ended() => bail!("could not renew the Lease {name} within {TERM:?}, so another may lead"),
                () = self.keep() => bail!("another process has taken the Lease {name}"),
                () = work => Ok(()),
            }
        };
        let outcome = tokio::select! {
            outcome = serve => outcome,
            () = stop => Ok(()),
        };
        let has_led = !term.is_over();
        term.end_at(Instant::now());
        if has_led && outcome.is_ok() {
            self.release().await;
        }
        outcome
    }

    async fn win(&mut self, health: &Health) {
        tracing::info!(lease = self.name, "waiting for the Lease");
        loop {
            match self.attempt().await {
                Some(true) => return,
                // A standby must count as ready, or a rolling update of the operator would wait for ever.
                Some(false) => health.set_ready(true),
                None => {}
            }
            sleep(INTERVAL).await;
        }
    }

    /// Keeps renewing the Lease, and returns when another process holds it.
    async fn keep(&mut self) {
        let mut outcome = Some(true);
        while outcome != Some(false) {
            sleep(if outcome.is_some() { INTERVAL } else { RETRY }).await;
            outcome = self.attempt().await;
        }
    }

    /// Tries to acquire or renew the Lease. Returns whether this process holds it, or `None` if a request failed.
    async fn attempt(&mut self) -> Option<bool> {
        let outcome = self.claim().await;
        outcome.inspect_err(|error| tracing::warn!(lease = self.name, %error, "could not claim the Lease")).ok()
    }

    async fn claim(&mut self) -> anyhow::Result<bool> {
        if !std::mem::take(&mut self.is_renewed) {
            timeout(DEADLINE, self.look()).await??;
        }
        let (lease, since) = self.seen.clone().unwrap_or((Lease::default(), Instant::now()));
        let old = lease.spec.unwrap_or_default();
        let holder = old.holder_identity.unwrap_or_default();
        let is_mine = holder == self.identity;
        if !is_mine && !holder.is_empty() && since.elapsed() < LEASE {
            return Ok(false);
        }

        let (sent, now) = (Instant::now(), MicroTime(jiff::Timestamp::now()));
        let mut spec =
            json!({"holderIdentity": self.identity, "leaseDurationSeconds": LEASE.as_secs(), "renewTime": now});
        if !is_mine {
            spec["acquireTime"] = json!(now);
            spec["leaseTransitions"] = json!(old.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        let written = match timeout(DEADLINE, self.write(lease.metadata.resource_version, spec)).await? {
            // Standbys race for a free Lease, and all but one lose.
            Err(kube::Error::Api(status)) if status.code == 409 && !is_mine => return Ok(false),
            written => written?,
        };
        (self.seen, self.is_renewed) = (Some((written, sent)), true);
        self.term.end_at(sent + TERM);
        Ok(true)
    }

    async fn look(&mut self) -> kube::Result<()> {
        let known = self.seen.as_ref().map(|(lease, _)| lease);
        let lease = self.leases.get_opt(self.name).await?;
        // Deleting the Lease does not stop its holder, so a deletion is treated as that holder's last renewal.
        let lease = lease.unwrap_or_else(|| Lease { spec: known.and_then(|it| it.spec.clone()), ..Lease::default() });
        if known != Some(&lease) {
            self.seen = Some((lease, Instant::now()));
        }
        Ok(())
    }

    /// Writes the Lease. Fails unless it is still at `version` or, if `version` is `None`, does not exist.
    async fn write(&self, version: Option<String>, spec: Value) -> kube::Result<Lease> {
        let body = json!({"metadata": {"name": self.name, "resourceVersion": version}, "spec": spec});
        if version.is_some() {
            return self.leases.patch(self.name, &PatchParams::default(), &Patch::Merge(body)).await;
        }
        let lease = serde_json::from_value(body).map_err(kube::Error::SerdeError)?;
        self.leases.create(&PostParams::default(), &lease).await
    }

    /// Releases the Lease, so that a standby need not wait for it to expire.
    async fn release(&self) {
        let patch = json!([
            {"op": "test", "path": "/spec/holderIdentity", "value": self.identity},
            {"op": "remove", "path": "/spec/holderIdentity"},
        ]);
        let release = async {
            let patch = Patch::<()>::Json(serde_json::from_value(patch)?);
            anyhow::Ok(self.leases.patch(self.name, &PatchParams::default(), &patch).await?)
        };
        if !matches!(timeout(DEADLINE, release).await, Ok(Ok(_))) {
            tracing::warn!("could not release the Lease; it will expire");
        }
    }
}

#[cfg(test)]
mod tests;
