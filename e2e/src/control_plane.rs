//! The API server and the controller manager, as processes on kind's node.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Node;
use kube::{Api, ResourceExt, api::ListParams};
use serde_json::{Value, json};

use crate::{
    Cluster, Memory, OPERATORS, eventually,
    node::{on_node_named, read_memory},
};

/// What every script here starts with. The kernel cuts a process's name at 15 characters.
const PRELUDE: &str = r#"set -e
    manifest=/etc/kubernetes/manifests/kube-apiserver.yaml
    pid_of() { grep -lsx "$1" /proc/[0-9]*/comm | cut -d/ -f3; }
    "#;

/// The control plane of a cluster with one node.
pub struct ControlPlane<'a> {
    cluster: &'a Cluster,
    node: String,
}

impl<'a> ControlPlane<'a> {
    /// Finds it.
    pub async fn of(cluster: &'a Cluster) -> Result<Self> {
        let nodes = Api::<Node>::all(cluster.client.clone()).list(&ListParams::default()).await?;
        Ok(Self { cluster, node: nodes.items.first().context("there is no node")?.name_any() })
    }

    /// Sends SIGKILL to the API server, keeps it down for `outage`, and returns when a new one answers.
    pub async fn restart_api_server(&self, outage: Duration) -> Result<()> {
        const SCRIPT: &str = r#"pid=$(pid_of kube-apiserver)
            mv $manifest /tmp/held.yaml
            trap 'mv /tmp/held.yaml $manifest' EXIT
            kill -KILL $pid
            sleep "$1""#;
        self.replace_api_server(SCRIPT, &outage.as_secs().to_string()).await
    }

    /// Runs `test`, and returns the API server's audit records of every request that an operator made meanwhile.
    pub async fn auditing(&self, test: impl Future<Output = Result<()>>) -> Result<Vec<Value>> {
        // The server's pod already mounts the directory of its certificates.
        const START: &str = r#"echo "$1" >/etc/kubernetes/pki/audit.json
            sed '/^    - kube-apiserver$/a\    - --audit-policy-file=/etc/kubernetes/pki/audit.json\n    - --audit-log-path=/tmp/audit.log' \
                $manifest >/tmp/edited.yaml"#;
        const STOP: &str = "grep -v -e --audit- $manifest >/tmp/edited.yaml";
        // Asked to stop, it would wait for its watches.
        const SWAP: &str = "\npid=$(pid_of kube-apiserver); mv /tmp/edited.yaml $manifest; kill -KILL $pid";
        let rule = json!({"level": "Metadata", "userGroups": [format!("system:serviceaccounts:{OPERATORS}")]});
        let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [rule]});

        self.replace_api_server(&format!("{START}{SWAP}"), &policy.to_string()).await?;
        let outcome = test.await;
        let log = self.run("cat /proc/$(pid_of kube-apiserver)/root/tmp/audit.log", "").await;
        self.replace_api_server(&format!("{STOP}{SWAP}"), "").await?;
        outcome?;
        log?.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
    }

    /// That of kube-controller-manager.
    pub async fn controller_manager_memory(&self) -> Result<Memory> {
        read_memory(&self.run("cat /proc/$(pid_of kube-controller)/status", "").await?)
    }

    /// `script` must end the running server.
    async fn replace_api_server(&self, script: &str, argument: &str) -> Result<()> {
        let pid = async || self.run("pid_of kube-apiserver", "").await;
        let old = pid().await?;
        self.run(script, argument).await?;
        eventually("a new API server", async || {
            let new = pid().await?;
            ensure!(!new.is_empty() && new != old, "its process is '{new}'");
            self.cluster.kubectl("default", &["get", "--raw", "/readyz", "--request-timeout=5s"], "").await.map(drop)
        })
        .await
    }

    async fn run(&self, script: &str, argument: &str) -> Result<String> {
        on_node_named(&self.node, &["sh", "-c", &format!("{PRELUDE}{script}"), "sh", argument]).await
    }
}
