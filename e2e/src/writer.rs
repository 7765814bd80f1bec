//! A client in the cluster that writes without pause, and the record of which writes were acknowledged when.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use k8s_openapi::{api::core::v1::Pod, jiff::Timestamp};
use kube::api::LogParams;
use serde_json::json;

use crate::{Namespace, eventually};

const POD: &str = "writer";

/// Times come from the pod's clock alone, which need not be the test's.
const LOOP: &str = r#"
    trap 'exit 0' TERM
    n=0
    while :; do
        n=$((n + 1))
        if eval "$1" >/dev/null 2>&1; then echo "$n $(date +%s%3N)"; fi
        sleep 0.1
    done"#;

/// The running client.
pub struct Writer<'a> {
    namespace: &'a Namespace,
}

struct Ack {
    number: u64,
    at: Duration,
}

impl<'a> Writer<'a> {
    /// Starts a pod that runs the shell command `write` again and again, with `$n` counting up. A write is
    /// acknowledged if the command succeeds. Returns after the first one is.
    pub async fn start(namespace: &'a Namespace, image: &str, write: &str) -> Result<Self> {
        let restricted = json!({
            "runAsNonRoot": true,
            "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        });
        let command = ["sh", "-c", LOOP, "sh", write];
        let container = json!({"name": POD, "image": image, "command": command, "securityContext": restricted});
        // No test stops the control plane's machine.
        let spec = json!({"restartPolicy": "Never", "enableServiceLinks": false, "containers": [container],
            "nodeSelector": {"node-role.kubernetes.io/control-plane": ""}, "tolerations": [{"operator": "Exists"}]});
        namespace.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": POD}, "spec": spec})).await?;
        let writer = Self { namespace };
        writer.acks_beyond(0).await?;
        Ok(writer)
    }

    /// Runs `phase`. Fails unless writes were acknowledged during it, never further apart than `longest_gap`.
    pub async fn throughout<T>(
        &self,
        name: &str,
        longest_gap: Duration,
        phase: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let before = self.acks().await?.len();
        let value = phase.await.with_context(|| format!("in phase: {name}"))?;
        let after = self.acks().await?.len();
        ensure!(after > before, "{name}: no write was acknowledged");

        // From the last write before the phase to the first after it, so an outage at either end counts in full.
        let acks = self.acks_beyond(after).await?;
        let acks = &acks[before.saturating_sub(1)..=after];
        let gap = acks.windows(2).map(|pair| pair[1].at.saturating_sub(pair[0].at)).max().unwrap_or_default();
        let failed: u64 = acks.windows(2).map(|pair| pair[1].number - pair[0].number - 1).sum();
        let took = acks[acks.len() - 1].at.saturating_sub(acks[0].at);
        println!("{name}: {took:.0?}, {} writes acknowledged, {failed} not, longest gap {gap:.2?}", after - before);
        ensure!(gap <= longest_gap, "{name}: no write was acknowledged for {gap:?}; the limit is {longest_gap:?}");
        Ok(value)
    }

    /// Waits until `count` more writes have been acknowledged, and returns the time of the first, by the pod's clock.
    pub async fn writes(&self, count: usize) -> Result<Timestamp> {
        let before = self.acks().await?.len();
        let first = self.acks_beyond(before + count.max(1) - 1).await?[before].at;
        Ok(Timestamp::UNIX_EPOCH + first)
    }

    /// The `$n` of every write acknowledged so far.
    pub async fn acknowledged(&self) -> Result<Vec<u64>> {
        Ok(self.acks().await?.iter().map(|ack| ack.number).collect())
    }

    async fn acks_beyond(&self, count: usize) -> Result<Vec<Ack>> {
        eventually("an acknowledged write", async || {
            let acks = self.acks().await?;
            ensure!(acks.len() > count, "none after the first {count}");
            Ok(acks)
        })
        .await
    }

    async fn acks(&self) -> Result<Vec<Ack>> {
        let log = self.namespace.api::<Pod>().logs(POD, &LogParams::default()).await?;
        log.lines().map(|line| parse(line).with_context(|| format!("the writer said: {line}"))).collect()
    }
}

fn parse(line: &str) -> Option<Ack> {
    let (number, millis) = line.split_once(' ')?;
    Some(Ack { number: number.parse().ok()?, at: Duration::from_millis(millis.parse().ok()?) })
}
