//! The connection to the test cluster.

use std::{env, path::PathBuf};

use anyhow::{Context, Result};
use kube::{
    Client, Config,
    config::{KubeConfigOptions, Kubeconfig},
};
use tokio::process::Command;

use crate::{Metrics, command};

/// Where `e2e/run` installs the chart.
pub const OPERATORS: &str = "quorate-system";

/// The cluster that `e2e/run` made.
#[derive(Clone)]
pub struct Cluster {
    pub(crate) client: Client,
    kubeconfig: PathBuf,
}

/// Never falls back on `KUBECONFIG` or `~/.kube`: the tests destroy things.
fn kubeconfig() -> Result<PathBuf> {
    let path = env::var_os("QUORATE_E2E_KUBECONFIG")
        .context("these tests need the cluster that `make e2e` creates (QUORATE_E2E_KUBECONFIG is not set)")?;
    Ok(path.into())
}

impl Cluster {
    /// How to reach it as its administrator.
    pub async fn config() -> Result<Config> {
        Ok(Config::from_custom_kubeconfig(Kubeconfig::read_from(kubeconfig()?)?, &KubeConfigOptions::default()).await?)
    }

    pub(crate) async fn connect() -> Result<Self> {
        Ok(Self { client: Client::try_from(Self::config().await?)?, kubeconfig: kubeconfig()? })
    }

    /// Runs kubectl in any namespace, with `input` on its standard input.
    pub async fn kubectl(&self, namespace: &str, args: &[&str], input: &str) -> Result<String> {
        let mut kubectl = Command::new("kubectl");
        kubectl.arg("--kubeconfig").arg(&self.kubeconfig).args(["-n", namespace]).args(args);
        command::output(&mut kubectl, input).await
    }

    /// Runs `kubectl-quorate` in a namespace, and returns what it prints.
    pub async fn plugin(&self, namespace: &str, args: &[&str]) -> Result<String> {
        // Cargo puts the programs one folder above the tests.
        let mut plugin = Command::new(env::current_exe()?.with_file_name("..").join("kubectl-quorate"));
        plugin.arg("--kubeconfig").arg(&self.kubeconfig).args(["-n", namespace]).args(args);
        command::output(&mut plugin, "").await
    }

    /// How many requests to create or change these resources the API server has had, from anyone and in any namespace.
    ///
    /// A resourceVersion does not show a write that changes nothing. This does. The statuses of budgets are left out:
    /// only Kubernetes writes them, and it does so for an operator's own budget whenever its pods are replaced.
    pub async fn writes_to(&self, resources: &[&str]) -> Result<u64> {
        let metrics = Metrics::from(self.kubectl("default", &["get", "--raw", "/metrics"], "").await?);
        let (verbs, wanted) = (("verb", &["POST", "PUT", "PATCH", "APPLY"][..]), ("resource", resources));
        let left_out = [verbs, wanted, ("resource", &["poddisruptionbudgets"]), ("subresource", &["status"])];
        let count = |labels: &[(&str, &[&str])]| metrics.sum("apiserver_request_total", labels);
        Ok(count(&[verbs, wanted])? - count(&left_out)?)
    }

    /// Runs helm on the operators' namespace, and returns what it prints.
    pub async fn helm(&self, args: &[&str]) -> Result<String> {
        let mut helm = Command::new("helm");
        helm.arg("--kubeconfig").arg(&self.kubeconfig).args(["-n", OPERATORS]).args(args);
        command::output(&mut helm, "").await
    }
}
