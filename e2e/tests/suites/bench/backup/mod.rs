//! What backups and restores cost, beside each engine's bare tools.

mod galera;
mod others;

use anyhow::Result;
use kube::ResourceExt;
use quorate_e2e::{Custom, Namespace, lifetime};
use tokio::time::Instant;

use crate::backup::requests::{running_pod, succeeds};

/// What a Job cost.
struct Cost {
    /// From the start of its agent to the end.
    seconds: f64,
    /// From the creation of the resource to its success.
    total_seconds: f64,
    peak_mebibytes: f64,
}

/// Returns for how many seconds a script ran in a pod.
async fn by_hand(namespace: &Namespace, pod: &str, script: &str) -> Result<f64> {
    let timed = format!("set -o pipefail; TIMEFORMAT=%R; {{ time {{ {script}; }} >/dev/null 2>&1; }} 2>&1");
    Ok(namespace.exec(pod, &["bash", "-c", &timed]).await?.trim().parse()?)
}

/// Measures the first Job of a Backup or a Restore.
async fn cost<'a>(request: impl Future<Output = Result<Custom<'a>>>) -> Result<Cost> {
    let (started, request) = (Instant::now(), request.await?);
    let label = format!("quorate.dev/owner-uid={},!quorate.dev/beside", request.get().await?.uid().unwrap_or_default());
    let (seconds, memory) = lifetime(&running_pod(request.namespace, &label).await?, "backup").await?;
    succeeds(&request).await?;
    Ok(Cost { seconds, total_seconds: started.elapsed().as_secs_f64(), peak_mebibytes: memory.peak })
}
