//! The growth of claims.

use quorate_simulator::Cluster;
use rstest::rstest;
use serde_json::json;

use crate::support::*;

#[rstest]
#[tokio::test(start_paused = true)]
async fn a_claim_grows_after_a_while_if_its_class_allows(#[values(true, false)] allows: bool) {
    let cluster = Cluster::start();
    let class = json!({ "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": { "name": "disk" } });
    create(&cluster, with(class, json!({ "provisioner": "example.com/disk", "allowVolumeExpansion": allows }))).await;
    let claim = json!({ "apiVersion": "v1", "kind": "PersistentVolumeClaim", "spec": { "storageClassName": "disk" } });
    create(&cluster, with(claim_templates()[0].clone(), claim)).await;
    settle(&cluster).await;

    let larger = json!({ "spec": { "resources": { "requests": { "storage": "2Gi" } } } });
    let reply = objects(&cluster, "pvc").merge("data", larger).await;
    if !allows {
        return assert_refused(reply, 403, "must support resize");
    }
    for capacity in ["1536Mi", "2Gi"] {
        wait(7).await;
        assert_eq!(get(&cluster, "pvc", "data").await["status"]["capacity"]["storage"], capacity);
    }
}
