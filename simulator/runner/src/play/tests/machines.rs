//! The steps and faults that act on machines, played on a StatefulSet that needs no operator.

use super::*;

/// Plays the steps once `db-0`, `db-1` and `db-2` run on `node-1`, `node-2` and `node-3`, and returns the failure.
fn failure(first: &str, steps: &str) -> Option<String> {
    let set = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {
        replicas: 3, selector: {matchLabels: {app: db}},
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}},
        volumeClaimTemplates: [{metadata: {name: data},
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}";
    let text = format!("steps: [{first}, {{apply: {set}}}, wait: 5s, {steps}]");
    play(&Scenario::parse(Path::new("s.yaml"), &text).unwrap(), None).unwrap().failure
}

#[rstest]
#[case::a_partition_from_everything(
    "{inject: partition, into: pod/db-1}, {expect: pod/db-1, is: not Ready, within: 41s},
     heal: partition, {expect: pod/db-1, is: Ready, within: 1s}"
)]
#[case::a_partition_from_the_control_plane(
    "{inject: partition, into: node/node-2, from: [control-plane]}, {expect: pod/db-1, is: not Ready, within: 41s}"
)]
#[case::a_partition_from_others(
    "{inject: partition, into: pod/db-1, from: [operator, pod/db-0, node/node-3]},
     {expect: pods, is: Ready, within: 0s, for: 2m}"
)]
#[case::out_of_service(
    "{inject: node-failure, into: node/node-2}, wait: 1m, {inject: out-of-service, into: pod/db-1},
     {expect: pod/db-1, has: {spec: {nodeName: node-1}}, within: 30s}, heal: node-failure, heal: out-of-service,
     {expect: node/node-2, has: {spec: {taints: null}}, within: 1s}"
)]
#[case::a_lost_node(
    "{inject: node-loss, into: pod/db-1}, {expect: node/node-2, is: gone, within: 0s},
     {expect: pod/db-1, has: {spec: {nodeName: node-1}}, within: 62s},
     heal: node-loss, {expect: node/node-2, has: {status: {conditions: [{status: 'True'}]}}, within: 1s}"
)]
#[case::a_drain_onto_a_new_node(
    "{addNode: extra, zone: zone-1}, {drain: pod/db-1}, {expect: pod/db-1, has: {spec: {nodeName: extra}}, within: 1s},
     {expect: nodes, labels: {topology.kubernetes.io/zone: zone-1}, count: 2},
     heal: cordon, {expect: node/node-2, has: {spec: {unschedulable: null}}, within: 0s}"
)]
#[case::a_missing_image(
    "{inject: missing-image, into: db}, {delete: pod/db-2},
     {expect: pod/db-2, has: {status: {containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]}}},
     heal: missing-image, {expect: pod/db-2, is: Ready}"
)]
fn kubernetes_reacts_to(#[case] steps: &str) {
    assert_eq!(failure("wait: 0s", steps), None);
}

#[rstest]
#[case::local("local-volumes", "{status: {phase: Pending}, spec: {nodeName: null}}")]
#[case::zonal("zonal-volumes", "{spec: {nodeName: extra}}")]
fn a_drained_pod_follows_its_volume(#[case] fault: &str, #[case] pattern: &str) {
    let steps = format!(
        "{{addNode: extra, zone: zone-2}}, drain: node/node-2, {{expect: pod/db-1, has: {pattern}, within: 1s, for: 1m}}"
    );
    assert_eq!(failure(&format!("inject: {fault}"), &steps), None);
}

#[test]
fn a_drain_waits_for_the_disruption_budget() {
    let budget = "{apply: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db},
        spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}}}";
    let drain = |within| format!("{{inject: crash, into: pod/db-0}}, wait: 1s, {{drain: pod/db-1, within: {within}}}");
    assert!(failure(budget, &drain("8s")).unwrap().contains("after 8s, node-2 still has db-1"));
    assert_eq!(failure(budget, &drain("20s")), None);
}

#[rstest]
#[case::no_such_node("{inject: partition, into: node/node-9}", "there is no node node-9")]
#[case::both_sides("{inject: partition, into: pod/db-0, from: [node/node-1]}", "node-1 is on both sides")]
#[case::name_taken("addNode: node-1", "there is a machine node-1 already")]
fn a_mistake_about_machines_fails_the_step(#[case] steps: &str, #[case] expected: &str) {
    let failure = failure("wait: 0s", steps).unwrap();
    assert!(failure.contains(expected), "{failure}");
}

#[test]
fn an_operator_that_is_cut_off_acts_when_the_cut_heals() {
    let steps = "{inject: partition, into: operator, from: [control-plane]}, {delete: service/etcd},
        {expect: service/etcd, is: gone, for: 1m}, heal: partition, {expect: service/etcd, within: 30s}";
    assert_eq!(play(&scenario("{}", steps), None).unwrap().failure, None);
}
