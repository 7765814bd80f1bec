use rstest::rstest;

use super::*;
use crate::{
    fixtures::{names, snapshot},
    snapshot::Snapshot,
};

/// The sections of that name in `config.ini`, each with spaces between its lines.
fn sections(snapshot: &Snapshot, name: &str) -> Vec<String> {
    let file = config_ini(&names(), snapshot);
    let bodies = file.split("\n\n").filter_map(|section| section.strip_prefix(&format!("[{name}]\n")));
    bodies.map(|body| body.trim_end().replace('\n', " ")).collect()
}

fn ids(snapshot: &Snapshot, name: &str) -> Vec<u8> {
    let id = |section: &String| section.split([' ', '=']).nth(1).unwrap().parse().unwrap();
    sections(snapshot, name).iter().map(id).collect()
}

#[test]
fn a_whole_config_ini() {
    let snapshot = snapshot(
        "redundancyLevel: 1, freeAPISlots: 1, tdeSecretName: key, managementNode: {config: {ArbitrationRank: 2}},
         dataNode: {nodeCount: 1, config: {MaxNoOfTables: 256, DataMemory: 20M}},
         mysqlNode: {nodeCount: 1, maxNodeCount: 1}",
    );
    let expected = "\
        [system]\nConfigGenerationNumber=3\nName=db\n\n\
        [ndb_mgmd default]\nArbitrationRank=2\n\n\
        [ndbd default]\nNoOfReplicas=1\nServerPort=1186\nEncryptedFileSystem=1\nDataMemory=20M\nMaxNoOfTables=256\n\n\
        [tcp default]\nAllowUnresolvedHostnames=1\n\n\
        [ndb_mgmd]\nNodeId=1\nHostname=db-mgmd-0.db-mgmd-headless.ns.svc.cluster.local\nDataDir=/var/lib/ndb/data\n\n\
        [ndbd]\nNodeId=2\nHostname=db-ndbmtd-0.db-ndbmtd.ns.svc.cluster.local\nDataDir=/var/lib/ndb/data\n\n\
        [api]\nNodeId=147\nDedicated=1\n\n\
        [mysqld]\nNodeId=148\nHostname=db-mysqld-0.db-mysqld-headless.ns.svc.cluster.local\n\n\
        [api]\nNodeId=149\n";
    assert_eq!(config_ini(&names(), &Snapshot { config_version: 3, ..snapshot }), expected);
}

#[test]
fn each_server_owns_a_run_of_ids_and_the_free_slots_follow() {
    let mut snapshot = snapshot("mysqlNode: {nodeCount: 1, maxNodeCount: 2, connectionPoolSize: 2}");
    snapshot.platform.domain = "k8s".to_owned();
    let slot = |(id, pod)| format!("NodeId={id} Hostname=db-mysqld-{pod}.db-mysqld-headless.ns.svc.k8s");
    assert_eq!(sections(&snapshot, "mysqld"), [(148, 0), (149, 0), (150, 1), (151, 1)].map(slot));
    assert_eq!(ids(&snapshot, "api"), [147, 152, 153]);
}

#[test]
fn without_a_server_section_there_is_one_slot() {
    assert_eq!(ids(&snapshot("mysqlNode: null"), "mysqld"), [148]);
}

#[rstest]
#[case::servers_take_all("freeAPISlots: 0, mysqlNode: {maxNodeCount: 36, connectionPoolSize: 3}")]
#[case::free_slots_take_the_rest("freeAPISlots: 104")]
fn the_largest_cluster_has_every_id_once(#[case] spec: &str) {
    let snapshot = snapshot(&format!("dataNode: {{nodeCount: 142}}, {spec}"));
    let mut all = ["ndb_mgmd", "ndbd", "api", "mysqld"].map(|name| ids(&snapshot, name)).concat();
    all.sort();
    assert_eq!(all, (1..=144).chain(147..=255).collect::<Vec<u8>>());
}

#[test]
fn only_nodes_that_are_being_added_have_no_group() {
    let snapshot = Snapshot { ungrouped_from: Some(2), ..snapshot("dataNode: {nodeCount: 4}") };
    let ungrouped: Vec<_> = sections(&snapshot, "ndbd").iter().map(|it| it.ends_with(" NodeGroup=65536")).collect();
    assert_eq!(ungrouped, [false, false, true, true]);
}

#[test]
fn management_parameters_change_the_file_only_when_they_change() {
    let file = |config: &str, servers: u8| {
        let spec = format!("managementNode: {{config: {config}}}, mysqlNode: {{nodeCount: {servers}}}");
        config_ini(&names(), &snapshot(&spec))
    };
    assert_eq!(file("{ArbitrationRank: 2}", 2), file("{ArbitrationRank: '2 '}", 3));
    assert_ne!(file("{ArbitrationRank: 2}", 2), file("{}", 2));
    assert_eq!(file("{ArbitrationRank: ''}", 2), config_ini(&names(), &snapshot("")));
}

#[rstest]
#[case::header_supplied("a=1", "[mysqld]\na=1\n")]
#[case::header_kept("[mysqld]\na=1\n", "[mysqld]\na=1\n")]
#[case::comment_first("# ours\n [MYSQLD] # x\r\nbare\r\n", "# ours\n [MYSQLD] # x\nbare\n")]
#[case::header_in_a_comment("#[mysqld]\na=1\n", "[mysqld]\n#[mysqld]\na=1\n")]
fn my_cnf_has_one_header(#[case] text: &str, #[case] expected: &str) {
    let snapshot = Snapshot { my_cnf_version: 4, ..snapshot(&format!("mysqlNode: {{myCnf: {text:?}}}")) };
    assert_eq!(my_cnf(&snapshot).unwrap(), format!("# ConfigVersion=4\n{expected}"));
}

#[rstest]
fn no_options_make_no_file(#[values("", "mysqlNode: {myCnf: ''}")] spec: &str) {
    assert_eq!(my_cnf(&snapshot(spec)), None);
}

#[test]
fn the_cluster_that_verifies_has_the_users_limits_and_the_memory_of_all_groups() {
    let config = "{datamemory: 1M, MaxNoOfTables: 500, InitialTablespace: 'name=ts', ThreadConfig: 'ldm={count=8}'}";
    let spec =
        crate::fixtures::resource(&format!("spec: {{dataNode: {{nodeCount: 4, config: {config}}}}}")).spec.unwrap();
    assert_eq!(super::trial_defaults(&spec), "[ndbd default]\nNoOfReplicas=1\nDataMemory=2097152\nMaxNoOfTables=500\n");
}
