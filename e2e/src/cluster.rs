//! The connection to the test cluster, and the operators that the chart runs there.

use std::{
    env,
    panic::{AssertUnwindSafe, resume_unwind},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use futures::FutureExt;
use kube::{
    Client, Config,
    config::{KubeConfigOptions, Kubeconfig},
};
use tokio::process::Command;

use crate::{command, eventually};

/// Where `e2e/run` installs the chart.
pub(crate) const OPERATORS: &str = "quorate-system";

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

fn pods_of(operator: &str) -> String {
    format!("app.kubernetes.io/name={operator}-operator")
}

impl Cluster {
    /// How to reach it as its administrator.
    pub async fn config() -> Result<Config> {
        Ok(Config::from_custom_kubeconfig(Kubeconfig::read_from(kubeconfig()?)?, &KubeConfigOptions::default()).await?)
    }

    pub(crate) async fn connect() -> Result<Self> {
        Ok(Self { client: Client::try_from(Self::config().await?)?, kubeconfig: kubeconfig()? })
    }

    pub(crate) async fn kubectl(&self, namespace: &str, args: &[&str], input: &str) -> Result<String> {
        let mut kubectl = Command::new("kubectl");
        kubectl.arg("--kubeconfig").arg(&self.kubeconfig).args(["-n", namespace]).args(args);
        command::output(&mut kubectl, input).await
    }

    /// How many requests to create or change these resources the API server has had, from anyone and in any namespace.
    ///
    /// A resourceVersion does not show a write that changes nothing. This does.
    pub async fn writes_to(&self, resources: &[&str]) -> Result<u64> {
        let metrics = self.kubectl("default", &["get", "--raw", "/metrics"], "").await?;
        let has =
            |line: &str, label, values: &[&str]| values.iter().any(|it| line.contains(&format!(",{label}=\"{it}\"")));
        let mut total = 0;
        for line in metrics.lines().filter(|line| line.starts_with("apiserver_request_total{")) {
            if has(line, "resource", resources) && has(line, "verb", &["POST", "PUT", "PATCH", "APPLY"]) {
                total += line.rsplit(' ').next().unwrap_or_default().parse::<u64>()?;
            }
        }
        Ok(total)
    }

    /// All that the named operator's pod has logged.
    pub async fn operator_log(&self, operator: &str) -> Result<String> {
        self.kubectl(OPERATORS, &["logs", "-l", &pods_of(operator), "--tail=-1"], "").await
    }

    /// Deletes the pod of the named operator, and returns when it is gone.
    pub async fn delete_operator_pod(&self, operator: &str) -> Result<()> {
        let deleted = self.kubectl(OPERATORS, &["delete", "pods", "-l", &pods_of(operator), "-o", "name"], "").await?;
        ensure!(!deleted.trim().is_empty(), "the {operator} operator has no pod");
        Ok(())
    }

    /// Deletes the pod of the named operator, and returns when its successor holds the Lease.
    pub async fn replace_operator_pod(&self, operator: &str) -> Result<()> {
        self.hand_over(operator, self.delete_operator_pod(operator)).await
    }

    /// Runs `test` under a new pod of the named operator that has another value for one of its variables, and then puts
    /// the old value back. Only for a test that runs alone.
    pub async fn with_operator_variable(
        &self,
        operator: &str,
        (name, value): (&str, &str),
        test: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        let deployment = format!("deployment/quorate-{operator}");
        let query = format!(r#"-o=jsonpath={{.spec.template.spec.containers[0].env[?(@.name=="{name}")].value}}"#);
        let old = self.kubectl(OPERATORS, &["get", &deployment, &query], "").await?;
        ensure!(old != value, "{deployment} already has {name}={value}");
        let set = async |value: &str| {
            let setting = format!("{name}={value}");
            let change = async { self.kubectl(OPERATORS, &["set", "env", &deployment, &setting], "").await.map(drop) };
            self.hand_over(operator, change).await
        };
        let changed = async {
            set(value).await?;
            test.await
        };
        let outcome = AssertUnwindSafe(changed).catch_unwind().await;
        let restored = set(&old).await;
        outcome.unwrap_or_else(|panic| resume_unwind(panic)).and(restored)
    }

    /// Makes a `change` that ends the operator's pod, and returns when another holds the Lease.
    async fn hand_over(&self, operator: &str, change: impl Future<Output = Result<()>>) -> Result<()> {
        let lease = format!("lease/quorate-{operator}");
        let holder = async || self.kubectl(OPERATORS, &["get", &lease, "-o=jsonpath={.spec.holderIdentity}"], "").await;
        let old = holder().await?;
        change.await?;
        eventually("a new operator to take over", async || {
            let new = holder().await?;
            ensure!(!new.is_empty() && new != old, "the Lease is held by '{new}'");
            Ok(())
        })
        .await
    }
}
