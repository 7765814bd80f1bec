//! A namespace for each test, which explains itself when the test fails.

use std::{
    env,
    fmt::Debug,
    panic::AssertUnwindSafe,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result, anyhow, ensure};
use futures::FutureExt;
use k8s_openapi::{
    NamespaceResourceScope,
    api::core::v1::{self, Pod, Secret},
    jiff::Timestamp,
};
use kube::{
    Api, Resource, ResourceExt,
    api::{ApiResource, DynamicObject, ListParams, Patch, PatchParams},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::RwLock;

use crate::{
    cluster::{Cluster, OPERATORS},
    eventually, within,
};

/// The kinds whose whole status is printed after a failure, separated by commas.
const CUSTOM_KINDS: &str = "replicatedstatemachines,svcmergerobjs,perconaxtradbclusters,pxc-backups,pxc-restores,ndbclusters,\
    rsm-backup,rsm-restore,ndb-backup,ndb-restore";

/// Shared by the tests that run side by side.
static NODE: RwLock<()> = RwLock::const_new(());

/// Runs `test` in a new namespace, and deletes that. After a failure it is printed first, and stays if `KEEP` is set.
pub async fn in_namespace(prefix: &str, test: impl AsyncFnOnce(&Namespace) -> Result<()>) -> Result<()> {
    let _shared = NODE.read().await;
    run(prefix, test).await
}

/// [`in_namespace`] with no other test running: for one that measures time, which its neighbours' load would distort.
pub async fn alone_in_namespace(prefix: &str, test: impl AsyncFnOnce(&Namespace) -> Result<()>) -> Result<()> {
    let _alone = NODE.write().await;
    run(prefix, test).await
}

async fn run(prefix: &str, test: impl AsyncFnOnce(&Namespace) -> Result<()>) -> Result<()> {
    // The suffix keeps clear of what an earlier run left on a kept cluster.
    let suffix = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs() % 100_000;
    let name = format!("{prefix}-{suffix}");
    let namespace = Namespace { cluster: Cluster::connect().await?, name };
    let started = Instant::now();
    namespace.kubectl(&["create", "namespace", &namespace.name]).await?;

    let outcome = AssertUnwindSafe(test(&namespace)).catch_unwind().await;
    let outcome = outcome.unwrap_or_else(|_| Err(anyhow!("the test panicked")));
    println!("took {:.0?}", started.elapsed());
    if outcome.is_err() {
        namespace.print_state().await;
        if env::var_os("KEEP").is_some_and(|keep| !keep.is_empty()) {
            return outcome;
        }
    }
    let deleted =
        namespace.kubectl(&["delete", "namespace", &namespace.name, "--wait=false", "--ignore-not-found"]).await;
    outcome.and(deleted.map(drop))
}

/// One test's part of the cluster.
pub struct Namespace {
    cluster: Cluster,
    name: String,
}

impl Namespace {
    /// Its name, which differs from run to run.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The cluster that it belongs to.
    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// The API for a built-in kind.
    pub fn api<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(&self) -> Api<K> {
        Api::namespaced(self.cluster.client.clone(), &self.name)
    }

    /// The API for a custom resource. Tests see these as JSON, as a user does, and not through the operator's types.
    pub fn custom_api(&self, resource: &ApiResource) -> Api<DynamicObject> {
        Api::namespaced_with(self.cluster.client.clone(), &self.name, resource)
    }

    /// Every object of a kind, by name.
    pub async fn list<K>(&self) -> Result<Vec<K>>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + Debug + DeserializeOwned,
    {
        Ok(self.api().list(&ListParams::default()).await?.items)
    }

    /// Runs kubectl here and returns what it prints.
    pub async fn kubectl(&self, args: &[&str]) -> Result<String> {
        self.cluster.kubectl(&self.name, args, "").await
    }

    /// Runs `kubectl quorate` here and returns what it prints.
    pub async fn plugin(&self, args: &[&str]) -> Result<String> {
        self.cluster.plugin(&self.name, args).await
    }

    /// `kubectl apply`.
    pub async fn apply(&self, manifest: &Value) -> Result<()> {
        self.apply_with(&[], manifest).await
    }

    /// `kubectl apply` with more flags.
    pub async fn apply_with(&self, flags: &[&str], manifest: &Value) -> Result<()> {
        let args = [&["apply", "-f", "-"], flags].concat();
        self.cluster.kubectl(&self.name, &args, &manifest.to_string()).await.map(drop)
    }

    /// The resourceVersion of every object of these kinds, as a table to compare with a later one.
    pub async fn versions(&self, kinds: &str) -> Result<String> {
        let columns = "custom-columns=KIND:.kind,NAME:.metadata.name,VERSION:.metadata.resourceVersion";
        self.kubectl(&["get", kinds, "-o", columns]).await
    }

    /// Waits until there is no object of these kinds, which are separated by commas.
    pub async fn loses_all(&self, kinds: &str) -> Result<()> {
        eventually(&format!("all {kinds} to go"), async || {
            let left = self.kubectl(&["get", kinds, "-o", "name"]).await?;
            ensure!(left.is_empty(), "these remain: {left}");
            Ok(())
        })
        .await
    }

    /// One value of a Secret.
    pub async fn secret(&self, name: &str, key: &str) -> Result<String> {
        let value = self.api::<Secret>().get(name).await?.data.and_then(|mut data| data.remove(key));
        Ok(String::from_utf8(value.with_context(|| format!("Secret {name} has no key {key}"))?.0)?)
    }

    /// Runs a command in a pod's first container.
    pub async fn exec(&self, pod: &str, command: &[&str]) -> Result<String> {
        self.kubectl(&[&["exec", "--quiet", pod, "--"], command].concat()).await
    }

    /// Deletes it and waits until it has gone, so that nothing of it is left to an operator or weighs on what follows.
    pub async fn vanish(&self) -> Result<()> {
        self.kubectl(&["delete", "namespace", &self.name, "--wait=false"]).await?;
        let namespaces = Api::<v1::Namespace>::all(self.cluster.client.clone());
        within(Duration::from_mins(15), "the namespace to go", async || {
            // Left alone, its controller would wait for half of the longest grace period before it looked again.
            let nudge = Patch::Merge(json!({"metadata": {"annotations": {"nudged": Timestamp::now()}}}));
            match namespaces.patch(&self.name, &PatchParams::default(), &nudge).await {
                Err(kube::Error::Api(status)) if status.is_not_found() => Ok(()),
                left => Err(anyhow!("its status is {:?}", left?.status)),
            }
        })
        .await
    }

    async fn print_state(&self) {
        self.print(&["get", "all,endpointslices,persistentvolumeclaims", "-L", "kubeblocks.io/role"]).await;
        self.print(&["get", CUSTOM_KINDS, "-o", r#"jsonpath={range .items[*]}{.metadata.name}: {.status}{"\n"}{end}"#])
            .await;
        self.print(&["events"]).await;
        for pod in self.list::<Pod>().await.unwrap_or_default() {
            self.print(&["logs", &pod.name_any(), "--all-containers", "--prefix", "--ignore-errors", "--tail=80"])
                .await;
        }
        println!("\n--- the operators' pods, and the lines of their logs that name this namespace or a problem");
        let logs = ["logs", "-l", "app.kubernetes.io/part-of=quorate", "--tail=2000"];
        println!("{}", self.cluster.kubectl(OPERATORS, &["get", "pods"], "").await.unwrap_or_else(|e| e.to_string()));
        match self.cluster.kubectl(OPERATORS, &logs, "").await {
            Ok(log) => log
                .lines()
                .filter(|line| [&self.name, "WARN", "ERROR"].iter().any(|word| line.contains(word)))
                .for_each(|line| println!("{line}")),
            Err(error) => println!("{error}"),
        }
    }

    async fn print(&self, args: &[&str]) {
        let text = self.kubectl(args).await.unwrap_or_else(|error| error.to_string());
        println!("\n--- kubectl -n {} {}\n{text}", self.name, args.join(" "));
    }
}
