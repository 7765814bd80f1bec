//! Faults that the Kubernetes API cannot cause, made inside the container that is the pod's node.

use std::slice;

use anyhow::{Context, Result};
use k8s_openapi::{api::core::v1::Pod, jiff::Timestamp};
use tokio::process::Command;

use crate::command;

/// Sends SIGKILL to a container. Even a forced deletion sends SIGTERM first, which lets an engine hand over in peace.
pub async fn kill_container(pod: &Pod, container: &str) -> Result<()> {
    kill_containers(slice::from_ref(pod), container).await
}

/// [`kill_container`] in several pods of one node, all at the same moment.
pub async fn kill_containers(pods: &[Pod], container: &str) -> Result<()> {
    const SCRIPT: &str = r#"printf '%s\n' "$@" | xargs -n 1 -P 0 ctr -n k8s.io tasks kill --signal SIGKILL"#;
    let mut command = vec!["sh", "-c", SCRIPT, "sh"];
    for pod in pods {
        command.push(container_id(pod, container)?);
    }
    on_node(pods.first().context("there is no pod to kill")?, &command).await.map(drop)
}

/// [`kill_container`], and the moment of the signal. The node reads its clock, so the time to get there does not count.
pub async fn kill_container_timed(pod: &Pod, container: &str) -> Result<Timestamp> {
    const SCRIPT: &str = r#"pid=$(ctr -n k8s.io tasks list | awk -v id="$1" '$1 == id && $2 > 1 {print $2}')
        date +%s%N && kill -KILL "$pid""#;
    let nanoseconds = on_node(pod, &["sh", "-c", SCRIPT, "sh", container_id(pod, container)?]).await?;
    Ok(Timestamp::from_nanosecond(nanoseconds.trim().parse()?)?)
}

fn container_id<'a>(pod: &'a Pod, container: &str) -> Result<&'a str> {
    let mut statuses = pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
    let id = statuses.find(|status| status.name == container).and_then(|status| status.container_id.as_deref());
    Ok(id.with_context(|| format!("container {container} is not running"))?.trim_start_matches("containerd://"))
}

/// Makes a TCP port of `pod` refuse other pods. The kubelet, and the pod itself, still reach it.
///
/// The rule lives in the pod's network namespace, so it goes when the pod does.
pub async fn block_port(pod: &Pod, port: u16) -> Result<()> {
    const SCRIPT: &str = r#"
        for netns in /run/netns/*; do
            inside="nsenter --net=$netns"
            $inside ip -o address 2>/dev/null | grep -qF " $1/" || continue
            node=$($inside ip route show default | cut -d' ' -f3)
            exec $inside iptables -A INPUT -i eth0 -p tcp --dport "$2" ! -s "$node" -j REJECT --reject-with tcp-reset
        done
        echo "no pod has the address $1" >&2
        exit 1"#;
    let address = pod.status.as_ref().and_then(|status| status.pod_ip.as_deref()).context("the pod has no address")?;
    on_node(pod, &["sh", "-c", SCRIPT, "sh", address, &port.to_string()]).await.map(drop)
}

async fn on_node(pod: &Pod, args: &[&str]) -> Result<String> {
    let node = pod.spec.as_ref().and_then(|spec| spec.node_name.as_deref()).context("the pod has no node")?;
    command::output(Command::new("docker").args(["exec", node]).args(args), "").await
}
