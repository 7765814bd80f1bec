//! The fault of an exhausted quota.

use quorate_simulator::{Cluster, FaultError};
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn only_creations_of_the_kind_are_refused() {
    let cluster = Cluster::api_only();
    let (services, other) = (objects(&cluster, "svc"), renamed(service(json!({})), "other"));
    create(&cluster, service(json!({}))).await;
    cluster.exhaust_quota("Service", true).unwrap();
    let refusal = r#"services "other" is forbidden: exceeded quota: simulated, requested: count/services=1, used: count/services=1"#;
    assert_refused(services.create(other.clone()).await, 403, refusal);
    assert_refused(services.apply("me", other.clone()).await, 403, refusal);
    services.apply("me", service(json!({ "type": "ClusterIP" }))).await.unwrap();
    create(&cluster, config_map("a", json!({}))).await;

    cluster.exhaust_quota("services", false).unwrap();
    services.create(other).await.unwrap();
    assert_eq!(cluster.exhaust_quota("gadgets", true), Err(FaultError::NoSuchKind("gadgets".into())));
}

#[rstest::rstest]
#[case::pods("pods", "ReplicaFailure", "FailedCreate")]
#[case::replica_sets("replicasets", "Progressing", "ReplicaSetCreateError")]
#[tokio::test(start_paused = true)]
async fn a_refused_controller_says_so_and_recovers(#[case] kind: &str, #[case] type_: &str, #[case] reason: &str) {
    let cluster = Cluster::start();
    cluster.exhaust_quota(kind, true).unwrap();
    create(&cluster, workload("Deployment", json!({}))).await;
    settle(&cluster).await;
    assert_eq!(condition(&get(&cluster, "deploy", "db").await, type_)["reason"], reason);

    cluster.exhaust_quota(kind, false).unwrap();
    settle(&cluster).await;
    let deployment = get(&cluster, "deploy", "db").await;
    assert_eq!(condition(&deployment, "Progressing")["reason"], "NewReplicaSetAvailable");
    assert_eq!(*condition(&deployment, "ReplicaFailure"), Value::Null);
}
