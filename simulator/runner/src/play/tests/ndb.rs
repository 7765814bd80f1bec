//! The NDB model under a careless operator, played by each test.

use std::net::IpAddr;

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use quorate_ndb::{
    engine::Engines,
    management::{Group, NodeId, NodeState},
};

use super::*;

const UP_TO_DATE: &str = "{expect: ndb/db, is: UpToDate}";
const NO_CLAIMS: &str = "{dataNode: {pvcSpec: null}}, metadata: {annotations: {quorate.dev/ephemeral-storage: 'true'}}";
const CRASH_1: &str = "{inject: crash, into: pod/db-ndbmtd-1}";
const REORGANISING: &str =
    "{inject: slow-action, into: reorganise}, {patch: ndb/db, with: {spec: {dataNode: {nodeCount: 4}}}},
    {expect: ndb-engine/db, has: {statement: reorganises *}}";

/// The steps, after the least cluster has started with the merge patch `spec`.
fn scenario(spec: &str, steps: &str) -> Scenario {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../manifests/test.yaml");
    Scenario::parse(&path, &format!("steps: [{{apply: ndb.yaml, with: {{spec: {spec}}}}}, {UP_TO_DATE}, {steps}]"))
        .unwrap()
}

/// Plays the scenario, and then `act` with the real operator stopped.
fn after<T>(scenario: &Scenario, act: impl AsyncFnOnce(&Stage) -> T) -> T {
    let run = async {
        let mut stage = Stage::set(Cluster::start(), scenario).await.unwrap();
        stage.play(scenario).await.unwrap();
        stage.operators.treat(|treatment| treatment.down = true);
        act(&stage).await
    };
    in_virtual_time(run).unwrap()
}

fn as_operator(stage: &Stage) -> kube::Client {
    stage.cluster.connect("quorate-system", "ndb").client()
}

fn address(stage: &Stage, pod: &str) -> IpAddr {
    stage.cluster.get::<Pod>("default", pod).unwrap().status.unwrap().pod_ip.unwrap().parse().unwrap()
}

#[rstest]
#[case::beside_a_partner("{}", "wait: 0s", None)]
#[case::beside_a_dead_partner("{}", CRASH_1, Some("deleted db-ndbmtd-0, which takes its whole node group down"))]
#[case::beside_a_deleted_partner("{}", "delete: pod/db-ndbmtd-1", Some("which takes its whole node group down"))]
#[case::with_one_copy("{redundancyLevel: 1}", "wait: 0s", Some("which takes its whole node group down"))]
#[case::with_a_management_node_away(
    "{}",
    "{inject: crash, into: pod/db-mgmd-1}",
    Some("while management node 2 is away")
)]
#[case::during_a_reorganisation("{}", REORGANISING, Some("while a server reorganises mysql.ndb_apply_status"))]
#[case::stopped_on_a_claim("{}", &format!("{CRASH_1}, wait: 1s, {{inject: crash, into: pod/db-ndbmtd-0}}"), None)]
#[case::stopped_on_the_last_empty_dir(
    NO_CLAIMS,
    &format!("{CRASH_1}, wait: 1s, {{inject: crash, into: pod/db-ndbmtd-0}}"),
    Some("deletion wiped the files of db-ndbmtd-0, the last copy of node group 0")
)]
fn deleting_a_data_pod(#[case] spec: &str, #[case] steps: &str, #[case] disaster: Option<&str>) {
    let failure = after(&scenario(spec, steps), async |stage| {
        let pods = Api::<Pod>::namespaced(as_operator(stage), "default");
        pods.delete("db-ndbmtd-0", &DeleteParams::default()).await.unwrap();
        stage.cluster.failure()
    });
    assert_eq!(failure.is_some(), disaster.is_some(), "{failure:?}");
    assert!(failure.as_deref().unwrap_or_default().ends_with(disaster.unwrap_or_default()), "{failure:?}");
}

#[rstest]
#[case::beside_a_partner("{}", "wait: 0s", "ndbmtd", None)]
#[case::beside_a_dead_partner("{}", CRASH_1, "ndbmtd", Some("the last copy of node group 0"))]
#[case::beside_a_partner_without_power(
    "{}",
    "{inject: node-failure, into: pod/db-ndbmtd-1}, wait: 1s",
    "ndbmtd",
    Some("db-ndbmtd-0, while no other node of its group runs")
)]
#[case::beside_a_peer("{mysqlNode: {nodeCount: 2}}", "wait: 0s", "mysqld", None)]
#[case::of_the_only_server("{}", "wait: 0s", "mysqld", Some("db-mysqld-0, while no other server runs"))]
fn deleting_a_claim(#[case] spec: &str, #[case] steps: &str, #[case] of: &str, #[case] disaster: Option<&str>) {
    let failure = after(&scenario(spec, steps), async |stage| {
        let claims = Api::<PersistentVolumeClaim>::namespaced(as_operator(stage), "default");
        claims.delete(&format!("{of}-data-vol-db-{of}-0"), &DeleteParams::default()).await.unwrap();
        stage.cluster.failure()
    });
    assert_eq!(failure.is_some(), disaster.is_some(), "{failure:?}");
    assert!(failure.as_deref().unwrap_or_default().ends_with(disaster.unwrap_or_default()), "{failure:?}");
}

#[test]
fn scaling_a_member_away_is_a_disaster() {
    let failure = after(&scenario("{}", "wait: 0s"), async |stage| {
        let (sets, patch) =
            (Api::<StatefulSet>::namespaced(as_operator(stage), "default"), json!({"spec": {"replicas": 1}}));
        sets.patch("db-ndbmtd", &PatchParams::default(), &Patch::Merge(patch)).await.unwrap();
        stage.cluster.failure()
    });
    assert_eq!(failure.unwrap(), "the operator scaled db-ndbmtd to 1, though db-ndbmtd-1 is in a node group");
}

#[rstest]
#[case::a_stop_of_the_last_node_is_refused(
    "{inject: unschedulable, into: pod/db-ndbmtd-1}, delete: pod/db-ndbmtd-1, wait: 15s, delete: pod/db-ndbmtd-0",
    "{refusedStops: [db-ndbmtd-0], uncleanStops: [db-ndbmtd-0], outages: 1}"
)]
#[case::a_crash_needs_an_arbitrator(
    &format!("{{inject: crash, into: pods, labels: {{mysql.oracle.com/node-type: mgmd}}}}, wait: 1s, {CRASH_1}"),
    "{started: [], outages: 1}"
)]
fn an_outage_that_is_not_the_operators_is_only_counted(#[case] steps: &str, #[case] view: &str) {
    let scenario = scenario("{}", &format!("{steps}, {{expect: ndb-engine/db, has: {view}, within: 30s}}"));
    assert_eq!(play(&scenario, None).unwrap().failure, None);
}

#[test]
fn a_new_management_node_shows_running_nodes_as_down() {
    let steps = "{inject: slow-start, into: pod/db-mgmd-0}, {inject: crash, into: pod/db-mgmd-0}, wait: 20s";
    let views = after(&scenario("{}", steps), async |stage| {
        let node_3 = async |pod| {
            let node = stage.models.ndb.status(address(stage, pod)).await.unwrap().remove(2);
            (node.state, node.group)
        };
        [node_3("db-mgmd-0").await, node_3("db-mgmd-1").await]
    });
    assert_eq!(views, [(NodeState::NoContact, Group::Unknown), (NodeState::Started, Group::Member(0))]);
}

#[rstest]
#[case::a_repeat(&[3, 4], "322")]
#[case::nodes_that_have_not_joined(&[5, 6], "322")]
#[case::too_few(&[5], "320")]
fn a_group_that_cannot_be_is_refused(#[case] members: &[u8], #[case] code: &str) {
    let members = Vec::from_iter(members.iter().filter_map(|id| NodeId::new(*id)));
    let refusal = after(&scenario("{}", "wait: 0s"), async |stage| {
        stage.models.ndb.create_group(address(stage, "db-mgmd-0"), &members).await.unwrap_err().to_string()
    });
    assert!(refusal.contains(code), "{refusal}");
}

/// The counters of generations and versions tell of the past by design, so both runs make as many edits.
#[test]
fn a_spec_reached_by_editing_gives_the_same_objects_as_one_created_afresh() {
    let pod_spec =
        "{resources: {limits: {cpu: 1}}, tolerations: [{operator: Exists}], nodeSelector: {kubernetes.io/os: linux}}";
    let detour = format!(
        "{{image: other, imagePullSecretName: a, freeAPISlots: 5, dataNode: {{config: {{DataMemory: 1G}}, ndbPodSpec: {pod_spec}}},
            managementNode: {{enableLoadBalancer: true, config: {{ArbitrationDelay: 1}}, ndbPodSpec: {pod_spec}}},
            mysqlNode: {{nodeCount: 2, maxNodeCount: 3, myCnf: a=1, rootHost: b, enableLoadBalancer: true, ndbPodSpec: {pod_spec}}}}}"
    );
    let [edited, direct] = [&detour, "{freeAPISlots: 3, mysqlNode: {rootHost: c}}"].map(|first| {
        let mut children = children(&scenario(first, &format!("apply: ndb.yaml, {UP_TO_DATE}")));
        children[3][1]["metadata"]["annotations"].as_object_mut().unwrap().remove("quorate.dev/accounts-id").unwrap();
        let of_pods = children[3][1]["spec"]["template"]["metadata"]["annotations"].as_object_mut().unwrap();
        of_pods.remove("quorate.dev/certificate-id").unwrap();
        let snapshot = &mut children[2][0]["data"]["spec.json"];
        *snapshot = serde_json::from_str(snapshot.as_str().unwrap()).unwrap();
        snapshot.as_object_mut().unwrap().remove("undo").unwrap();
        children
    });
    assert_eq!([0, 2, 3, 4].map(|kind| edited[kind].as_array().unwrap().len()), [6, 1, 3, 3]);
    assert_eq!(edited, direct);
}
