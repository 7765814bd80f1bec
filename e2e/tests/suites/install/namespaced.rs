//! The chart with `watchNamespace`.
//!
//! Resources of all four kinds become ready, with no ClusterRole, no access to other namespaces' Secrets and no refused
//! request.

use anyhow::{Result, ensure};
use quorate_e2e::{OPERATORS, alone_in_namespace, refused};

use super::chart;
use crate::fleet::Fleet;

#[tokio::test]
async fn one_namespace_is_served_with_no_rights_beyond_it() -> Result<()> {
    alone_in_namespace("install-namespaced", async |namespace| {
        let cluster = namespace.cluster();
        chart::install(cluster, &[&format!("--set=watchNamespace={}", namespace.name())]).await?;
        Fleet::apply(namespace).await?.ready().await?;

        let ours = "--selector=app.kubernetes.io/part-of=quorate";
        assert_eq!(namespace.kubectl(&["get", "clusterroles,clusterrolebindings", ours, "-o=name"]).await?, "");
        for operator in cluster.operators() {
            let account = format!("--as=system:serviceaccount:{OPERATORS}:{}", operator.object_name());
            namespace.kubectl(&["get", "pods", &account]).await?;
            for scope in ["--all-namespaces", "--namespace=kube-system", &format!("--namespace={OPERATORS}")] {
                refused(namespace.kubectl(&["get", "secrets", scope, &account]).await, "forbidden")?;
            }
            let metrics = operator.metrics().await?;
            let forbidden = metrics.sum("quorate_api_requests_total", &[("code", &["403"])])?;
            ensure!(forbidden == 0, "{} was refused {forbidden} requests", operator.name);
        }
        // Its roles go with the namespace, so the finalizers must run first.
        namespace.kubectl(&["delete", "rsm,svcmergerobjs,pxc,ndb", "--all"]).await?;
        chart::install(cluster, &[]).await?;
        namespace.vanish().await
    })
    .await
}
