//! Each rule is broken in an operator's name, on a StatefulSet that no real operator manages.

use std::time::Duration;

use kube::{
    Api, Client,
    api::{DeleteParams, DynamicObject, Patch, PatchParams},
    discovery::Scope,
};
use rstest::rstest;
use serde_json::{Value, json};

use super::*;

const RSM: &str = "ReplicatedStateMachine";

/// One person's or operator's access to the cluster.
struct Hand(Cluster, Client);

impl Hand {
    fn api(&self, kind: &str) -> Api<DynamicObject> {
        match self.0.api_resource(kind).unwrap() {
            (resource, Scope::Namespaced) => Api::namespaced_with(self.1.clone(), "default", &resource),
            (resource, Scope::Cluster) => Api::all_with(self.1.clone(), &resource),
        }
    }

    async fn create(&self, object: Value) -> DynamicObject {
        let api = self.api(text(&object["kind"]));
        api.create(&Default::default(), &serde_json::from_value(object).unwrap()).await.unwrap()
    }

    async fn patch(&self, kind: &str, name: &str, patch: Value) {
        self.api(kind).patch(name, &PatchParams::default(), &Patch::Merge(patch)).await.unwrap();
    }

    async fn delete(&self, kind: &str, name: &str, params: DeleteParams) {
        self.api(kind).delete(name, &params).await.unwrap();
    }
}

/// Runs `db-0` on `node-1` and `db-1` on `node-2`, and returns the user and the operator.
async fn scene(use_volumes: fn(&Cluster, bool)) -> (Cluster, Hand, Hand) {
    let cluster = Cluster::start();
    guard(&cluster);
    use_volumes(&cluster, true);
    let everything = json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]);
    cluster.grant("quorate-system", "rsm", serde_json::from_value(everything).unwrap()).await.unwrap();
    let user = Hand(cluster.clone(), cluster.client());
    let operator = Hand(cluster.clone(), cluster.connect("quorate-system", "rsm").client());

    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    user.create(json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "rsms.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"kind": RSM, "plural": "rsms"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    }))
    .await;
    let metadata = json!({"name": "db", "finalizers": ["example.com/claims"]});
    let resource = json!({"apiVersion": "example.com/v1", "kind": RSM, "metadata": metadata, "spec": {"replicas": 2}});
    let uid = user.create(resource).await.metadata.uid;
    let owner = json!({"apiVersion": "example.com/v1", "kind": RSM, "name": "db", "uid": uid});
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let pod = json!({"containers": [{"name": "db", "image": "db"}]});
    operator
        .create(json!({
            "apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "db", "ownerReferences": [owner]},
            "spec": {
                "replicas": 2, "selector": {"matchLabels": {"app": "db"}},
                "template": {"metadata": {"labels": {"app": "db"}}, "spec": pod},
                "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
            },
        }))
        .await;
    tokio::time::sleep(Duration::from_secs(5)).await;
    (cluster, user, operator)
}

#[rstest]
#[case::gracefully(&[30], false, false)]
#[case::by_force(&[0], false, true)]
#[case::by_force_once_it_is_stuck(&[30, 0], false, true)]
#[case::by_force_behind_a_finalizer(&[0], true, true)]
#[tokio::test(start_paused = true)]
async fn a_pod_may_only_be_deleted_gracefully(#[case] periods: &[u32], #[case] is_held: bool, #[case] fails: bool) {
    let (cluster, user, operator) = scene(Cluster::use_local_volumes).await;
    cluster.isolate("node-2");
    if is_held {
        user.patch("pod", "db-1", json!({"metadata": {"finalizers": ["example.com/hold"]}})).await;
    }
    for period in periods {
        operator.delete("pod", "db-1", DeleteParams::default().grace_period(*period)).await;
    }
    assert_eq!(cluster.failure().as_deref(), fails.then_some("the operator deleted pod db-1 by force"));
}

#[tokio::test(start_paused = true)]
async fn a_pods_finalizers_must_stay() {
    let (cluster, user, operator) = scene(Cluster::use_local_volumes).await;
    user.patch("pod", "db-1", json!({"metadata": {"finalizers": ["example.com/hold"]}})).await;
    operator.patch("pod", "db-1", json!({"metadata": {"finalizers": null}})).await;
    assert_eq!(cluster.failure().unwrap(), "the operator removed the finalizer example.com/hold from pod db-1");
}

#[rstest]
#[case::deleted(None, "the operator deleted Node node-2")]
#[case::tainted(Some(OUT_OF_SERVICE), "the operator changed the taints of Node node-2")]
#[tokio::test(start_paused = true)]
async fn a_node_must_be_left_alone(#[case] taint: Option<&str>, #[case] expected: &str) {
    let (cluster, _, operator) = scene(Cluster::use_local_volumes).await;
    match taint {
        Some(key) => {
            operator.patch("node", "node-2", json!({"spec": {"taints": [{"key": key, "effect": "NoExecute"}]}})).await;
        }
        None => operator.delete("node", "node-2", DeleteParams::default()).await,
    }
    assert_eq!(cluster.failure().unwrap(), expected);
}

#[derive(Clone, Copy, PartialEq)]
enum Event {
    Nothing,
    MachineReturns,
    MachineStops,
    NodeIsDeleted,
    NodeIsOutOfService,
    UserDeletesTheResource,
    UserScalesIn,
    OperatorScalesIn,
    UserAsksToRebuild(&'static str),
    OperatorAsksToRebuild,
    VolumeIsZonal,
}

#[rstest]
#[case(Event::Nothing, true)]
#[case(Event::MachineStops, true)]
#[case(Event::OperatorScalesIn, true)]
#[case(Event::UserAsksToRebuild("db-0"), true)]
#[case(Event::OperatorAsksToRebuild, true)]
#[case(Event::MachineReturns, false)]
#[case(Event::NodeIsDeleted, false)]
#[case(Event::NodeIsOutOfService, false)]
#[case(Event::UserDeletesTheResource, false)]
#[case(Event::UserScalesIn, false)]
#[case(Event::UserAsksToRebuild("db-1"), false)]
#[case(Event::VolumeIsZonal, false)]
#[tokio::test(start_paused = true)]
async fn a_claim_on_a_silent_machine_needs_the_users_consent(#[case] event: Event, #[case] fails: bool) {
    let volumes = if event == Event::VolumeIsZonal { Cluster::use_zonal_volumes } else { Cluster::use_local_volumes };
    let (cluster, user, operator) = scene(volumes).await;
    cluster.isolate("node-2");
    let rebuild = |pod: Option<&str>| json!({"metadata": {"annotations": {"quorate.dev/rebuild": pod}}});
    let one_replica = json!({"spec": {"replicas": 1}});
    match event {
        Event::Nothing | Event::VolumeIsZonal => {}
        Event::MachineReturns => cluster.heal_partitions(),
        Event::MachineStops => {
            cluster.heal_partitions();
            cluster.stop_node("node-2").unwrap();
        }
        Event::NodeIsDeleted => user.delete("node", "node-2", DeleteParams::default()).await,
        Event::NodeIsOutOfService => {
            let taint = json!({"key": OUT_OF_SERVICE, "effect": "NoExecute"});
            user.patch("node", "node-2", json!({"spec": {"taints": [taint]}})).await;
        }
        Event::UserDeletesTheResource => user.delete(RSM, "db", DeleteParams::default()).await,
        Event::UserScalesIn => user.patch(RSM, "db", one_replica).await,
        Event::OperatorScalesIn => operator.patch("sts", "db", one_replica).await,
        Event::UserAsksToRebuild(pod) => {
            user.patch(RSM, "db", rebuild(Some(pod))).await;
            operator.patch(RSM, "db", rebuild(None)).await;
        }
        Event::OperatorAsksToRebuild => operator.patch(RSM, "db", rebuild(Some("db-1"))).await,
    }
    operator.delete("pvc", "data-db-1", DeleteParams::default()).await;
    let complaint = "the operator deleted claim data-db-1, whose volume is on node-2, which is silent but not gone";
    assert_eq!(cluster.failure().as_deref(), fails.then_some(complaint));
}
