mod pods;

use kube::Resource;
use rstest::rstest;
use serde_json::{Value, json};

use super::*;
use crate::{
    engine::NodeType::{Data, Management, Server},
    fixtures::{self, snapshot, yaml},
    snapshot::Addition,
};

fn build<T>(snapshot: &Snapshot, make: impl FnOnce(&Cluster) -> T) -> T {
    let owner = fixtures::resource("{}").controller_owner_ref(&()).unwrap();
    make(&Cluster { owner, ..Cluster::new(&fixtures::names(), snapshot) })
}

fn set(snapshot: &Snapshot, node_type: NodeType) -> Value {
    build(snapshot, |cluster| stateful_set(cluster, node_type)).body().clone()
}

fn service_specs(spec: &str, node_type: NodeType) -> Vec<Value> {
    let services = build(&snapshot(spec), |cluster| services(cluster, node_type));
    services.iter().map(|service| service.body()["spec"].clone()).collect()
}

#[test]
fn every_object_is_named_and_labelled_and_all_but_the_secrets_are_owned() {
    let objects = build(&snapshot(""), |cluster| {
        let mut desired = vec![network_policy(cluster, "ours"), config_map(cluster), service_account(cluster)];
        desired.extend(NodeType::ALL.map(|node_type| budget(cluster, node_type)));
        desired.extend(
            [Generated::Root, Generated::Operator, Generated::Tls].map(|which| Desired::new(&secret(cluster, which))),
        );
        desired.extend(NodeType::ALL.map(|node_type| stateful_set(cluster, node_type)));
        desired.extend(NodeType::ALL.into_iter().flat_map(|node_type| services(cluster, node_type)));
        desired
    });
    let describe = |object: &Desired| {
        let metadata = &object.body()["metadata"];
        assert_eq!([&metadata["namespace"], &metadata["labels"][keys::CLUSTER]], ["ns", "db"]);
        assert_eq!(metadata["ownerReferences"][0]["controller"] == true, object.body()["kind"] != "Secret");
        format!("{} {} {}", object.kind(), object.name(), metadata["labels"][keys::RESOURCE_TYPE].as_str().unwrap())
    };
    let expected = [
        "NetworkPolicy db-nodes ndb-networkpolicy",
        "ConfigMap db-config ndb-configmap",
        "ServiceAccount db-sa ndb-serviceaccount",
        "PodDisruptionBudget db-pdb-mgmd pdb-mgmd",
        "PodDisruptionBudget db-pdb-ndbmtd pdb-ndbmtd",
        "PodDisruptionBudget db-pdb-mysqld pdb-mysqld",
        "Secret db-mysqld-root-password mysqld-root-password-secret",
        "Secret db-ndb-operator-password ndb-operator-password-secret",
        "Secret db-mysqld-tls mysqld-tls-secret",
        "StatefulSet db-mgmd mgmd-statefulset",
        "StatefulSet db-ndbmtd ndbmtd-statefulset",
        "StatefulSet db-mysqld mysqld-statefulset",
        "Service db-mgmd mgmd-service",
        "Service db-mgmd-headless mgmd-headless-service",
        "Service db-ndbmtd ndbmtd-service",
        "Service db-mysqld mysqld-service",
        "Service db-mysqld-headless mysqld-headless-service",
        "Service db-mysqld-ready mysqld-ready-service",
    ];
    assert_eq!(objects.iter().map(describe).collect::<Vec<_>>(), expected);
}

#[rstest]
fn the_budget_lets_one_data_pod_go_however_the_cluster_grows(#[values(2, 6)] nodes: u8) {
    let budget = build(&snapshot(&format!("dataNode: {{nodeCount: {nodes}}}")), |cluster| budget(cluster, Data));
    let expected =
        "{maxUnavailable: 1, selector: {matchLabels: {mysql.oracle.com/v1: db, mysql.oracle.com/node-type: ndbmtd}}}";
    assert_eq!(budget.body()["spec"], yaml::<Value>(expected));
}

#[test]
fn the_config_map_has_the_files_and_the_snapshot() {
    let snapshot = snapshot("tdeSecretName: key, mysqlNode: {myCnf: a, rootHost: 10.%, enableLoadBalancer: true}");
    let mut data: Pairs = serde_json::from_value(build(&snapshot, config_map).body()["data"].clone()).unwrap();
    assert_eq!(serde_json::from_str::<Snapshot>(&data.remove("spec.json").unwrap()).unwrap(), snapshot);
    assert!(data.remove("config.ini").unwrap().starts_with("[system]"));
    let expected = pairs([
        ("my.cnf", "# ConfigVersion=1\n[mysqld]\na\n"),
        ("ndb.generation", "7"),
        ("numOfMySQLServers", "2"),
        ("managementLoadBalancer", "false"),
        ("mysqlLoadBalancer", "true"),
        ("mysqlRootHost", "10.%"),
        ("tdePasswordSecretName", "key"),
    ]);
    assert_eq!(data, expected);
}

#[rstest]
#[case(Management, "", "ClusterIP", 1186)]
#[case(Management, "managementNode: {enableLoadBalancer: true}", "LoadBalancer", 1186)]
#[case(Management, "mysqlNode: {enableLoadBalancer: true}", "ClusterIP", 1186)]
#[case(Data, "managementNode: {enableLoadBalancer: true}", "ClusterIP", 1186)]
#[case(Server, "mysqlNode: {enableLoadBalancer: true}", "LoadBalancer", 3306)]
fn each_type_of_node_has_a_service(
    #[case] node_type: NodeType,
    #[case] spec: &str,
    #[case] type_: &str,
    #[case] port: u16,
) {
    let service = &service_specs(spec, node_type)[0];
    let name = format!("{node_type}-service-port-0");
    assert_eq!(service["type"], type_);
    assert_eq!(service["ports"], json!([{"name": name, "port": port, "appProtocol": "tcp"}]));
    assert_eq!(service["clusterIP"] == "None", node_type == Data);
    assert_eq!(service["selector"], set(&snapshot(spec), node_type)["spec"]["template"]["metadata"]["labels"]);
}

#[rstest]
fn a_headless_service_names_pods_before_they_are_ready(#[values(Management, Data, Server)] node_type: NodeType) {
    let name = &set(&snapshot(""), node_type)["spec"]["serviceName"];
    let services = build(&snapshot(""), |cluster| services(cluster, node_type));
    let spec = &services.iter().find(|service| name == service.name()).unwrap().body()["spec"];
    assert_eq!([&spec["clusterIP"], &spec["publishNotReadyAddresses"]], [&json!("None"), &json!(true)]);
}

#[test]
fn the_services_for_clients_leave_out_a_starting_server() {
    let [main, _, ready] = &service_specs("", Server)[..] else { unreachable!() };
    assert_eq!(main["publishNotReadyAddresses"], false);
    assert_eq!(main, ready);
}

#[rstest]
#[case(Management, 2)]
#[case(Data, 4)]
#[case(Server, 3)]
fn how_pods_are_made_and_replaced(#[case] node_type: NodeType, #[case] replicas: u8) {
    let set = set(&snapshot("dataNode: {nodeCount: 4}, mysqlNode: {nodeCount: 3}"), node_type);
    let spec = &set["spec"];
    assert_eq!(spec["replicas"], replicas);
    assert_eq!([&spec["podManagementPolicy"], &spec["updateStrategy"]["type"]], ["Parallel", "OnDelete"]);
    assert_eq!(set["metadata"]["annotations"][keys::GENERATION], "7");
}

#[test]
fn an_addition_holds_back_the_data_pods_alone() {
    let plain = snapshot("dataNode: {nodeCount: 4}");
    let adding = Snapshot { addition: Some(Addition { replicas: 2 }), ..plain.clone() };
    assert_eq!(set(&adding, Data)["spec"]["replicas"], 2);
    assert_eq!(set(&adding, Data)["metadata"]["annotations"][keys::ADDING_NODES], "true");
    assert_eq!(set(&plain, Data)["metadata"]["annotations"][keys::ADDING_NODES], Value::Null);
    assert_eq!(set(&adding, Server), set(&plain, Server));
}

#[rstest]
#[case("", "db-mysqld-root-password")]
#[case("mysqlNode: {rootPasswordSecretName: mine}", "mine")]
fn the_servers_name_roots_secret(#[case] spec: &str, #[case] secret: &str) {
    let annotations = &set(&snapshot(spec), Server)["metadata"]["annotations"];
    assert_eq!(*annotations, json!({keys::GENERATION: "7", keys::ROOT_SECRET: secret}));
}

#[test]
fn claims_outlive_a_scale_down_and_the_stateful_set() {
    let claim = "{storageClassName: '', resources: {requests: {storage: 1Gi}}}";
    let snapshot = snapshot(&format!("mysqlNode: {{pvcSpec: {claim}}}"));
    let spec = &set(&snapshot, Server)["spec"];
    assert_eq!(spec["persistentVolumeClaimRetentionPolicy"], json!({"whenDeleted": "Retain", "whenScaled": "Retain"}));

    let mut expected: Value = yaml(claim);
    expected["accessModes"] = json!(["ReadWriteOnce"]);
    let template = &spec["volumeClaimTemplates"][0];
    assert_eq!(template["spec"], expected);
    let labels = json!({keys::CLUSTER: "db", keys::RESOURCE_TYPE: "mysqld-data-vol-pvc"});
    assert_eq!(template["metadata"], json!({"name": "mysqld-data-vol", "labels": labels}));
    assert!(!spec["template"]["spec"]["volumes"].to_string().contains("mysqld-data-vol"));
    assert_eq!(set(&snapshot, Management)["spec"]["volumeClaimTemplates"], Value::Null);
}

#[rstest]
#[case::ndbs_defaults(Data, "", "3Gi")]
#[case::more_rows(Data, "DataMemory: 10G", "42Gi")]
#[case::a_longer_redo_log(Data, "NoOfFragmentLogFiles: 8, FragmentLogFileSize: 1G", "34Gi")]
#[case::overflow(Data, "DataMemory: 9999999999G", "8589934591Gi")]
#[case::a_server(Server, "DataMemory: 10G", "2Gi")]
fn a_default_claim_fits_the_redo_log_and_the_rows(
    #[case] node_type: NodeType,
    #[case] config: &str,
    #[case] size: &str,
) {
    let set = set(&snapshot(&format!("dataNode: {{config: {{{config}}}}}")), node_type);
    let expected = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
    assert_eq!(set["spec"]["volumeClaimTemplates"][0]["spec"], expected);
}

#[test]
fn only_the_cluster_its_clients_and_the_operator_reach_the_nodes_unless_they_are_published() {
    let policy = |spec| build(&snapshot(spec), |cluster| network_policy(cluster, "ours")).body()["spec"].clone();
    let expected = "
        podSelector:
          matchLabels: {mysql.oracle.com/v1: db}
          matchExpressions: [{key: mysql.oracle.com/node-type, operator: In, values: [mgmd, ndbmtd]}]
        policyTypes: [Ingress]
        ingress:
          - from:
              - podSelector: {matchLabels: {mysql.oracle.com/v1: db}}
              - podSelector: {matchLabels: {quorate.dev/ndb-client: db}}
              - podSelector: {matchLabels: {app.kubernetes.io/name: ndb-operator}}
                namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ours}}";
    assert_eq!(policy("mysqlNode: {enableLoadBalancer: true}"), yaml::<Value>(expected));
    assert_eq!(policy("managementNode: {enableLoadBalancer: true}")["ingress"], json!([{}]));
}

#[rstest]
fn a_service_that_still_names_the_pods_lists_unready_ones(#[values(Management, Server)] node_type: NodeType) {
    let old = Snapshot { has_headless_services: false, ..snapshot("") };
    let services = build(&old, |cluster| services(cluster, node_type));
    assert_eq!(set(&old, node_type)["spec"]["serviceName"], services[0].name());
    assert_eq!(services[0].body()["spec"]["publishNotReadyAddresses"], true);
}
