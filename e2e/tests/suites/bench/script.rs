//! The baselines of `start` and `ndb`: a script starts an engine's processes in one pod, with no operator, DNS or
//! probe. Each script prints a line when it passes a milestone.

use anyhow::{Context, Result, ensure};
use k8s_openapi::{api::core::v1::Pod, jiff::Timestamp};
use kube::api::{DeleteParams, LogParams, PostParams};
use quorate_e2e::{Namespace, eventually};
use serde_json::{from_value, json};

use super::Spread;

pub(super) const ETCD: &str = include_str!("scripts/etcd.sh");
pub(super) const GALERA: &str = include_str!("scripts/galera.sh");
pub(super) const NDB: &str = include_str!("scripts/ndb.sh");

const POD: &str = "script";
const TARGET_RATIO: f64 = 1.5;

/// Runs `script` with `arguments` in a new pod, and returns the seconds from the pod's creation to each of `milestones`.
pub(super) async fn run<const N: usize>(
    namespace: &Namespace,
    image: &str,
    script: &str,
    arguments: &[&str],
    milestones: [&str; N],
) -> Result<[f64; N]> {
    // Kubernetes would expand `$(NAME)` in a command, and turn `$$` into `$`.
    let script = script.replace('$', "$$");
    let command = [&["sh", "-c", &script, "sh"], arguments].concat();
    let mounts = [json!({"name": "work", "mountPath": "/work"})];
    let container =
        json!({"name": POD, "image": image, "command": command, "workingDir": "/work", "volumeMounts": mounts});
    let spec = json!({"restartPolicy": "Never", "enableServiceLinks": false, "containers": [container],
        "volumes": [{"name": "work", "emptyDir": {}}]});
    let (pods, began) = (namespace.api::<Pod>(), Timestamp::now());
    pods.create(&PostParams::default(), &from_value(json!({"metadata": {"name": POD}, "spec": spec}))?).await?;
    eventually("the script to end", async || {
        let phase = pods.get(POD).await?.status.and_then(|status| status.phase);
        ensure!(matches!(phase.as_deref(), Some("Succeeded" | "Failed")), "its pod is {phase:?}");
        Ok(())
    })
    .await?;

    // The node's clock is this host's.
    let log = pods.logs(POD, &LogParams { timestamps: true, ..LogParams::default() }).await?;
    let mut seconds = [0.0; N];
    for (seconds, milestone) in seconds.iter_mut().zip(milestones) {
        let line = log.lines().filter_map(|line| line.split_once(' ')).find(|(_, text)| *text == milestone);
        let (time, _) = line.with_context(|| format!("the script never printed '{milestone}':\n{log}"))?;
        *seconds = time.parse::<Timestamp>()?.duration_since(began).as_secs_f64();
    }
    pods.delete(POD, &DeleteParams::default()).await?;
    namespace.loses_all("pods").await?;
    Ok(seconds)
}

/// Prints the operator's time beside the script's, and fails if it misses the target. Each round has both, in that order.
pub(super) fn compare(what: &str, rounds: &[[f64; 2]]) -> Result<()> {
    let [operator, script] = [0, 1].map(|index| Spread::of(rounds.iter().map(|round| round[index])));
    let (operator, script) = (operator?, script?);
    let ratio = operator.median / script.median;
    println!("\n{what}: {operator} s under the operator, {script} s by the script, {ratio:.2} times");
    super::met([(ratio <= TARGET_RATIO, format!("at most {TARGET_RATIO} times as long as the script"))])
}
