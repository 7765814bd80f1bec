//! Leader election through a Lease.
//!
//! No process reads another's clock. A standby takes the Lease when it has seen it unchanged for the duration that the
//! holder wrote into it. A leader acts only for a shorter term from the moment at which it sent its last accepted
//! renewal. kube-lease-manager does neither: its leader goes on for as long as it is cut off.

use std::{pin::pin, time::Duration};

use anyhow::bail;
use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{
    Api,
    api::{Patch, PatchParams, PostParams},
};
use serde_json::{Value, json};
use tokio::{
    sync::watch,
    time::{Instant, sleep, sleep_until, timeout},
};

use super::Health;

/// The durations of an election.
#[derive(Clone, Copy)]
struct Timing {
    /// How long a standby waits.
    lease: Duration,
    /// How long a leader may act after a renewal. The rest of the lease is a margin for requests still in flight.
    term: Duration,
    /// The time between a leader's renewals.
    renewal: Duration,
    /// The time between a standby's reads.
    poll: Duration,
}

const USUAL: Timing = Timing {
    lease: Duration::from_secs(15),
    term: Duration::from_secs(10),
    renewal: Duration::from_secs(2),
    poll: Duration::from_secs(2),
};
/// For [`Takeover::Quick`], while the API server answers promptly.
const QUICK: Timing = Timing {
    lease: Duration::from_secs(5),
    term: Duration::from_secs(3),
    renewal: Duration::from_secs(1),
    poll: Duration::from_millis(500),
};
/// An attempt that fails or takes longer than this brings back the [`USUAL`] timing for [`CAUTIOUS_FOR`].
const PROMPT: Duration = Duration::from_secs(1);
const CAUTIOUS_FOR: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_millis(500);
/// The timeout of each request. It is short enough for a second attempt within the usual term.
const DEADLINE: Duration = Duration::from_secs(4);

/// How soon a standby takes over from a leader that has fallen silent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takeover {
    /// After 15 s, by when the old leader has exited.
    Usual,
    /// After 5 s, by when the old leader has suspended its reconciles. Its background tasks may still run, so this is
    /// only for an operator whose tasks change nothing.
    Quick,
}

/// The time until which this process may do something.
#[derive(Clone)]
pub(super) struct Term(watch::Sender<Instant>);

impl Term {
    fn over() -> Self {
        Self(watch::Sender::new(Instant::now()))
    }

    pub(super) fn is_over(&self) -> bool {
        self.end() <= Instant::now()
    }

    fn end(&self) -> Instant {
        *self.0.borrow()
    }

    fn end_at(&self, end: Instant) {
        self.0.send_replace(end);
    }

    async fn ended(&self) {
        let mut changes = self.0.subscribe();
        while !self.is_over() {
            tokio::select! {
                biased;
                () = sleep_until(self.end()) => {}
                _ = changes.changed() => {}
            }
        }
    }

    /// Runs `work`, but suspends it whenever the term is over.
    async fn confine(&self, work: impl Future<Output = ()>) {
        let mut work = pin!(work);
        loop {
            // This cannot fail while `self` holds the sender.
            let _ = self.0.subscribe().wait_for(|end| Instant::now() < *end).await;
            tokio::select! {
                biased;
                () = self.ended() => {}
                () = &mut work => return,
            }
        }
    }
}

/// This process's state in the leader election.
pub(super) struct Candidate {
    leases: Api<Lease>,
    name: &'static str,
    identity: String,
    takeover: Takeover,
    /// Until when it may act.
    term: Term,
    /// Until when it may go on trying to renew the Lease. Under the usual timing this is the same.
    tenure: Term,
    /// When an attempt last failed or was slow.
    troubled_at: Option<Instant>,
    /// The Lease as last seen, and when it was first seen in that state.
    seen: Option<(Lease, Instant)>,
    /// Whether `seen` is this process's own last write, so that the Lease need not be read again.
    is_renewed: bool,
}

impl Candidate {
    /// Creates a candidate for the Lease `name`. No other process may have the same `identity`.
    pub(super) fn new(leases: Api<Lease>, name: &'static str, identity: String, takeover: Takeover) -> Self {
        let (term, tenure) = (Term::over(), Term::over());
        Self { leases, name, identity, takeover, term, tenure, troubled_at: None, seen: None, is_renewed: false }
    }

    fn timing(&self) -> Timing {
        let is_cautious = self.troubled_at.is_some_and(|at| at.elapsed() < CAUTIOUS_FOR);
        if self.takeover == Takeover::Quick && !is_cautious { QUICK } else { USUAL }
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
        let (term, tenure, name) = (self.term(), self.tenure.clone(), self.name);
        let serve = async {
            self.win(health).await;
            tokio::select! {
                biased;
                () = tenure.ended() => bail!("could not renew the Lease {name} within {:?}, so another may lead", USUAL.term),
                () = self.keep() => bail!("another process has taken the Lease {name}"),
                () = term.confine(work) => Ok(()),
            }
        };
        let outcome = tokio::select! {
            outcome = serve => outcome,
            () = stop => Ok(()),
        };
        let has_led = !tenure.is_over();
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
            sleep(if self.takeover == Takeover::Quick { QUICK.poll } else { USUAL.poll }).await;
        }
    }

    /// Keeps renewing the Lease, and returns when another process holds it.
    async fn keep(&mut self) {
        let mut outcome = Some(true);
        while outcome != Some(false) {
            sleep(if outcome.is_some() { self.timing().renewal } else { RETRY }).await;
            outcome = self.attempt().await;
        }
    }

    /// Tries to acquire or renew the Lease. Returns whether this process holds it, or `None` if a request failed.
    async fn attempt(&mut self) -> Option<bool> {
        let started = Instant::now();
        let outcome = self.claim().await;
        if outcome.is_err() || started.elapsed() > PROMPT {
            self.troubled_at = Some(Instant::now());
        }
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
        let promised = old.lease_duration_seconds.and_then(|seconds| seconds.try_into().ok()).map(Duration::from_secs);
        let is_held = !holder.is_empty() && since.elapsed() < promised.unwrap_or(USUAL.lease).max(QUICK.lease);
        // A suspended leader must not resume after another has led, even if that one has released the Lease.
        if !is_mine && (is_held || !self.tenure.is_over()) {
            return Ok(false);
        }

        let (sent, now, timing) = (Instant::now(), MicroTime(jiff::Timestamp::now()), self.timing());
        // The write may shorten the lease, and take effect although its reply is lost.
        self.term.end_at(self.term.end().min(sent + timing.term));
        let mut spec =
            json!({"holderIdentity": self.identity, "leaseDurationSeconds": timing.lease.as_secs(), "renewTime": now});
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
        self.term.end_at(sent + timing.term);
        self.tenure.end_at(sent + USUAL.term);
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
