//! What the Kubernetes API cannot do or tell, done inside the container that is a pod's node.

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
    let nanoseconds = with_pid(pod, container, r#"date +%s%N && kill -KILL "$pid""#).await?;
    Ok(Timestamp::from_nanosecond(nanoseconds.trim().parse()?)?)
}

/// Sends a signal, such as `STOP`, to a container's first process.
pub async fn signal(pod: &Pod, container: &str, signal: &str) -> Result<()> {
    with_pid(pod, container, &format!(r#"kill -{signal} "$pid""#)).await.map(drop)
}

/// A process's resident memory, in MiB.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    /// What it has now.
    pub now: f64,
    /// The most that it has had.
    pub peak: f64,
}

/// That of a container's first process.
pub async fn memory(pod: &Pod, container: &str) -> Result<Memory> {
    read_memory(&with_pid(pod, container, r#"cat "/proc/$pid/status""#).await?)
}

/// Waits until a container's first process ends. Returns for how many seconds it ran, and its last reading of memory.
pub async fn lifetime(pod: &Pod, container: &str) -> Result<(f64, Memory)> {
    // Both times are since the machine started, and the first is in hundredths of a second.
    const SCRIPT: &str = r#"
        started=$(cut -d' ' -f22 "/proc/$pid/stat") || exit
        while now=$(grep ^Vm "/proc/$pid/status"); do memory=$now; sleep 0.1; done
        read -r ended _ </proc/uptime
        echo "$started $ended $memory""#;
    let output = with_pid(pod, container, SCRIPT).await?;
    let mut times = output.split_whitespace().map_while(|word| word.parse::<f64>().ok());
    let (started, ended) = times.next().zip(times.next()).with_context(|| format!("no times in {output}"))?;
    Ok((ended - started / 100.0, read_memory(&output)?))
}

pub(crate) fn read_memory(status: &str) -> Result<Memory> {
    let mebibytes = |field: &str| {
        let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
        anyhow::Ok(value.with_context(|| format!("no {field} in {status}"))?.trim().parse::<f64>()? / 1024.0)
    };
    Ok(Memory { now: mebibytes("VmRSS:")?, peak: mebibytes("VmHWM:")? })
}

/// Runs `script` with the container's first process as `$pid`.
async fn with_pid(pod: &Pod, container: &str, script: &str) -> Result<String> {
    const FIND: &str = r#"pid=$(ctr -n k8s.io tasks list | awk -v id="$1" '$1 == id && $2 > 1 {print $2}')"#;
    on_node(pod, &["sh", "-c", &format!("{FIND}\n{script}"), "sh", container_id(pod, container)?]).await
}

fn container_id<'a>(pod: &'a Pod, container: &str) -> Result<&'a str> {
    let mut statuses = pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
    let id = statuses.find(|status| status.name == container).and_then(|status| status.container_id.as_deref());
    Ok(id.with_context(|| format!("container {container} is not running"))?.trim_start_matches("containerd://"))
}

/// Mounts a file system of 32 MiB on the node of `pod`, and returns its path. kind's own volumes have no size limit.
pub async fn mount_small_directory(pod: &Pod, name: &str) -> Result<String> {
    let path = format!("/mnt/{name}");
    on_node(pod, &["sh", "-c", r#"mkdir -p "$1" && mount -t tmpfs -o size=32m tmpfs "$1""#, "sh", &path]).await?;
    Ok(path)
}

/// Makes a TCP port of `pod` refuse other pods. The kubelet, and the pod itself, still reach it.
///
/// The rule lives in the pod's network namespace, so it goes when the pod does.
pub async fn block_port(pod: &Pod, port: u16) -> Result<()> {
    let rule = format!(r#"INPUT -i eth0 -p tcp --dport {port} ! -s "$node" -j REJECT --reject-with tcp-reset"#);
    add_rule(pod, &rule).await
}

/// Drops all that `pod` sends to the API server, for as long as it lives. Its probes still pass.
pub async fn cut_off(pod: &Pod) -> Result<()> {
    add_rule(pod, "OUTPUT -p tcp --dport 443 -j DROP").await
}

async fn add_rule(pod: &Pod, rule: &str) -> Result<()> {
    const SCRIPT: &str = r#"
        for netns in /run/netns/*; do
            inside="nsenter --net=$netns"
            $inside ip -o address 2>/dev/null | grep -qF " $1/" || continue
            node=$($inside ip route show default | cut -d' ' -f3)
            eval "exec $inside iptables -w -A $2"
        done
        echo "no pod has the address $1" >&2
        exit 1"#;
    let address = pod.status.as_ref().and_then(|status| status.pod_ip.as_deref()).context("the pod has no address")?;
    on_node(pod, &["sh", "-c", SCRIPT, "sh", address, rule]).await.map(drop)
}

async fn on_node(pod: &Pod, args: &[&str]) -> Result<String> {
    let node = pod.spec.as_ref().and_then(|spec| spec.node_name.as_deref()).context("the pod has no node")?;
    on_node_named(node, args).await
}

pub(crate) async fn on_node_named(node: &str, args: &[&str]) -> Result<String> {
    command::output(Command::new("docker").args(["exec", node]).args(args), "").await
}
