//! The operators that the chart runs.

use std::panic::{AssertUnwindSafe, resume_unwind};

use anyhow::{Context, Result, ensure};
use futures::FutureExt;
use k8s_openapi::api::{
    apps::v1::Deployment,
    coordination::v1::{Lease, LeaseSpec},
    core::v1::Pod,
};
use kube::{Api, ResourceExt, api::ListParams};

use crate::{Cluster, Metrics, OPERATORS, eventually, is_ready};

/// One operator's Deployment.
#[derive(Clone, Copy)]
pub struct Operator<'a> {
    cluster: &'a Cluster,
    /// Such as `rsm`.
    pub name: &'static str,
}

impl Cluster {
    /// The operator of this name.
    pub fn operator(&self, name: &'static str) -> Operator<'_> {
        Operator { cluster: self, name }
    }

    /// All four.
    pub fn operators(&self) -> [Operator<'_>; 4] {
        ["rsm", "svc-merger", "pxc", "ndb"].map(|name| self.operator(name))
    }
}

impl Operator<'_> {
    /// The name of its Deployment, its Lease and its service account.
    pub fn object_name(&self) -> String {
        format!("quorate-{}", self.name)
    }

    /// Its pods, those that are stopping too.
    pub async fn pods(&self) -> Result<Vec<Pod>> {
        let pods = Api::namespaced(self.cluster.client.clone(), OPERATORS);
        Ok(pods.list(&ListParams::default().labels(&self.selector())).await?.items)
    }

    /// Its Lease, which is empty until a pod has led.
    pub async fn lease(&self) -> Result<LeaseSpec> {
        let lease =
            Api::<Lease>::namespaced(self.cluster.client.clone(), OPERATORS).get_opt(&self.object_name()).await?;
        Ok(lease.and_then(|lease| lease.spec).unwrap_or_default())
    }

    /// Waits until it has just the pods that its Deployment asks for, all Ready, and returns the one that acts.
    pub async fn leader(&self) -> Result<Pod> {
        eventually(&format!("a leader of {}", self.name), async || {
            let deployments = Api::<Deployment>::namespaced(self.cluster.client.clone(), OPERATORS);
            let Deployment { metadata, spec, status } = deployments.get(&self.object_name()).await?;
            let (wanted, status) = (spec.and_then(|spec| spec.replicas), status.unwrap_or_default());
            let is_current = status.observed_generation == metadata.generation && status.updated_replicas == wanted;
            ensure!(is_current && status.replicas == wanted, "its Deployment is at {status:?}");
            let pods = self.pods().await?;
            ensure!(
                i32::try_from(pods.len()).ok() == wanted && pods.iter().all(is_ready),
                "its pods still come and go"
            );

            let holder = self.lease().await?.holder_identity.unwrap_or_default();
            let leader = pods.into_iter().find(|pod| holder.starts_with(&format!("{}_", pod.name_any())));
            let leader = leader.with_context(|| format!("the Lease is held by '{holder}'"))?;
            // The holder may be an earlier process of that pod.
            ensure!(self.metrics_of(&leader).await?.sum("quorate_leader", &[])? == 1, "{holder} does not act");
            self.admin(&leader, "readyz").await?;
            Ok(leader)
        })
        .await
    }

    /// Those of its leader.
    pub async fn metrics(&self) -> Result<Metrics> {
        self.metrics_of(&self.leader().await?).await
    }

    /// Those of one of its pods.
    pub async fn metrics_of(&self, pod: &Pod) -> Result<Metrics> {
        self.admin(pod, "metrics").await.map(Metrics::from)
    }

    /// All that its pods have logged.
    pub async fn log(&self) -> Result<String> {
        self.kubectl(&["logs", "-l", &self.selector(), "--tail=-1"]).await
    }

    /// Deletes its pods, and returns when they are gone.
    pub async fn delete_pods(&self) -> Result<()> {
        let deleted = self.kubectl(&["delete", "pods", "-l", &self.selector(), "-o", "name"]).await?;
        ensure!(!deleted.trim().is_empty(), "the {} operator has no pod", self.name);
        Ok(())
    }

    /// Deletes its pods, and returns the new one that acts.
    pub async fn replace_pods(&self) -> Result<Pod> {
        self.delete_pods().await?;
        self.leader().await
    }

    /// Runs `test` under new pods that have another value for one of their variables, and then puts the old value back.
    /// Only for a test that runs alone.
    pub async fn with_variable(&self, name: &str, value: &str, test: impl Future<Output = Result<()>>) -> Result<()> {
        let deployment = format!("deployment/{}", self.object_name());
        let query = format!(r#"-o=jsonpath={{.spec.template.spec.containers[0].env[?(@.name=="{name}")].value}}"#);
        let old = self.kubectl(&["get", &deployment, &query]).await?;
        ensure!(old != value, "{deployment} already has {name}={value}");
        let set = async |value: &str| {
            self.kubectl(&["set", "env", &deployment, &format!("{name}={value}")]).await?;
            self.leader().await.map(drop)
        };
        let changed = async {
            set(value).await?;
            test.await
        };
        let outcome = AssertUnwindSafe(changed).catch_unwind().await;
        let restored = set(&old).await;
        outcome.unwrap_or_else(|panic| resume_unwind(panic)).and(restored)
    }

    /// Runs `test` while it has no pod. Only for a test that runs alone.
    pub async fn while_stopped<T>(&self, test: impl Future<Output = Result<T>>) -> Result<T> {
        let deployment = format!("deployment/{}", self.object_name());
        let replicas = self.kubectl(&["get", &deployment, "-o=jsonpath={.spec.replicas}"]).await?;
        self.kubectl(&["scale", &deployment, "--replicas=0"]).await?;
        let stopped = async {
            self.kubectl(&["wait", "--for=delete", "pods", "-l", &self.selector(), "--timeout=2m"]).await?;
            test.await
        };
        let outcome = stopped.await;
        self.kubectl(&["scale", &deployment, "--replicas", &replicas]).await?;
        self.leader().await.and(outcome)
    }

    async fn admin(&self, pod: &Pod, path: &str) -> Result<String> {
        let url = format!("/api/v1/namespaces/{OPERATORS}/pods/{}:8080/proxy/{path}", pod.name_any());
        Ok(self.cluster.client.request_text(http::Request::get(url).body(Vec::new())?).await?)
    }

    async fn kubectl(&self, args: &[&str]) -> Result<String> {
        self.cluster.kubectl(OPERATORS, args, "").await
    }

    fn selector(&self) -> String {
        format!("app.kubernetes.io/name={}-operator", self.name)
    }
}
