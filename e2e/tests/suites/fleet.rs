//! Resources of all four kinds, for what concerns every operator alike.

use anyhow::{Context, Result, bail, ensure};
use futures::future::try_join_all;
use quorate_e2e::{Custom, Namespace, Operator, eventually};
use serde_json::{Value, json};

use crate::{ndb, pxc, rsm, svc_merger};

/// The example of this operator, under another name.
pub(crate) fn example(operator: &str, name: &str) -> Result<Value> {
    let (mut manifest, spec) = match operator {
        "rsm" => {
            let (headless, labels) = (format!("{name}-headless"), json!({"app": name}));
            let template = json!({"metadata": {"labels": labels}});
            let with_own_secret = rsm::etcd::EXAMPLE.replace("etcd-password", &format!("{name}-password"));
            let [example, _] = rsm::resource::read_example(&with_own_secret)?;
            (example, json!({"serviceName": headless, "selector": {"matchLabels": labels}, "template": template}))
        }
        "svc-merger" => (svc_merger::resource::example(json!({}))?, json!({"serviceName": name})),
        "pxc" => (pxc::database::example()?, json!({})),
        "ndb" => (ndb::database::example()?, json!({})),
        _ => bail!("no operator is called {operator}"),
    };
    json_patch::merge(&mut manifest, &json!({"metadata": {"name": name}, "spec": spec}));
    Ok(manifest)
}

/// Keeps pods and claims from being created, so that resources cost only what the operators and the API server do.
pub(crate) async fn forbid_pods(namespace: &Namespace) -> Result<()> {
    let spec = json!({"hard": {"pods": "0", "persistentvolumeclaims": "0"}});
    namespace
        .apply(&json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "none"}, "spec": spec}))
        .await?;
    eventually("the quota to be in force", async || {
        let used = namespace.kubectl(&["get", "resourcequota/none", "-o=jsonpath={.status.used}"]).await?;
        ensure!(!used.is_empty(), "it has no status");
        Ok(())
    })
    .await
}

/// A small resource for each operator, in the order of [`quorate_e2e::Cluster::operators`].
pub(crate) fn small_examples() -> Result<[Value; 4]> {
    let small = |operator, name, spec| {
        let mut manifest = example(operator, name)?;
        json_patch::merge(&mut manifest["spec"], &spec);
        anyhow::Ok(manifest)
    };
    let unsafe_sizes = json!({"pxcSize": true, "proxySize": true});
    Ok([
        small("rsm", "etcd", json!({}))?,
        small("svc-merger", "web", json!({}))?,
        small("pxc", "galera", json!({"unsafeFlags": unsafe_sizes, "pxc": {"size": 1}, "haproxy": {"size": 1}}))?,
        small("ndb", "ndb", json!({"mysqlNode": {"nodeCount": 1}}))?,
    ])
}

/// One small resource of each kind, with real engines.
pub(crate) struct Fleet<'a> {
    namespace: &'a Namespace,
    resources: Vec<(Operator<'a>, Custom<'a>)>,
}

impl<'a> Fleet<'a> {
    /// Does not wait for the operators. An `etcd` that is already there stays as it is.
    pub(crate) async fn apply(namespace: &'a Namespace) -> Result<Self> {
        svc_merger::apps::start_small(namespace).await?;
        let mut resources = Vec::new();
        for (operator, manifest) in namespace.cluster().operators().into_iter().zip(small_examples()?) {
            resources.push((operator, Custom::apply(namespace, &manifest).await?));
        }
        Ok(Self { namespace, resources })
    }

    /// Waits until each operator's leader has been over its resource, and both status and metrics call that ready.
    pub(crate) async fn ready(&self) -> Result<()> {
        try_join_all(self.resources.iter().map(|(operator, resource)| async move {
            match operator.name {
                "rsm" => resource.condition("Ready").await.map(drop)?,
                "svc-merger" => svc_merger::resource::settled(resource).await?,
                "pxc" => pxc::database::reaches(resource, "ready").await?,
                _ => ndb::database::up_to_date(resource).await?,
            }
            eventually(&format!("the metrics of {} to agree", operator.name), async || {
                let metrics = operator.metrics().await?;
                ensure!(metrics.sum("quorate_reconciles_total", &[])? > 0, "it has reconciled nothing");
                let labels: [(_, &[_]); 2] = [("namespace", &[self.namespace.name()]), ("name", &[&resource.name])];
                ensure!(metrics.sum("quorate_resource_ready", &labels)? == 1, "{} is not ready", resource.name);
                Ok(())
            })
            .await
        }))
        .await
        .map(drop)
    }

    /// The UID of each resource, StatefulSet and claim, and the generation of those that have one.
    pub(crate) async fn identities(&self) -> Result<String> {
        let kinds = "rsm,svcmergerobjs,pxc,ndb,statefulsets,persistentvolumeclaims";
        let columns = "custom-columns=NAME:.metadata.name,UID:.metadata.uid,GENERATION:.metadata.generation";
        self.namespace.kubectl(&["get", kinds, "-o", columns]).await.context("the resources cannot be listed")
    }
}

/// How many writes the operator's leader has sent, its Lease's renewals aside.
pub(crate) async fn writes(operator: Operator<'_>) -> Result<u64> {
    let (metrics, verbs) = (operator.metrics().await?, ("verb", &["create", "update", "patch", "delete"][..]));
    let renewals = metrics.sum("quorate_api_requests_total", &[verbs, ("resource", &["leases"])])?;
    ensure!(renewals > 0, "the metrics of {} count no write at all", operator.name);
    Ok(metrics.sum("quorate_api_requests_total", &[verbs])? - renewals)
}
