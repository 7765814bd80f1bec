//! Makes CoreDNS answer only what Kubernetes' specification requires. It also names pods under a Service that is not
//! headless, which GKE's DNS does not.

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1::Service;
use kube::ResourceExt;
use quorate_e2e::Namespace;
use serde_json::json;

/// Runs `test` while no pod has a name under `services`, which must be all of the namespace's that are not headless.
pub(super) async fn without_pod_names_under(
    namespace: &Namespace,
    services: &[&str],
    test: impl Future<Output = Result<()>>,
) -> Result<()> {
    let kubectl = async |arguments: &[&str]| namespace.cluster().kubectl("kube-system", arguments, "").await;
    let configure = async |corefile: &str| {
        let patch = json!({"data": {"Corefile": corefile}}).to_string();
        kubectl(&["patch", "configmap/coredns", "--type=merge", "--patch", &patch]).await?;
        kubectl(&["rollout", "restart", "deployment/coredns"]).await?;
        kubectl(&["rollout", "status", "deployment/coredns", "--timeout=3m"]).await.map(drop)
    };
    let usual = kubectl(&["get", "configmap/coredns", "-o=jsonpath={.data.Corefile}"]).await?;
    let names = format!("^[^.]+[.]({})[.]{}[.]svc[.]", services.join("|"), namespace.name());
    let rule = format!("{{\n  template ANY ANY {{\n    match {names}\n    rcode NXDOMAIN\n    fallthrough\n  }}");
    configure(&usual.replacen('{', &rule, 1)).await?;
    let outcome = test.await;
    configure(&usual).await?;
    outcome?;

    let has_address = |it: &&Service| it.spec.iter().all(|spec| spec.cluster_ip.as_deref() != Some("None"));
    let found: Vec<_> =
        namespace.list::<Service>().await?.iter().filter(has_address).map(ResourceExt::name_any).collect();
    ensure!(found == services, "the Services that are not headless are {found:?}");
    Ok(())
}
