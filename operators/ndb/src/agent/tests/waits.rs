use rstest::rstest;

use super::*;
use crate::agent::{ids::await_ids, install, name::await_address};

const HELD: Option<&str> = Some("Id 151 already allocated by another node.");

#[test]
fn install_replaces_the_program_and_writes_the_ids() {
    use std::{fs, os::unix::fs::PermissionsExt};

    let (pod, root) = pod("db-mysqld-1", &[]);
    let [program, target] = ["program", "ndb-agent"].map(|name| root.path().join(name));
    for version in ["one", "two"] {
        fs::write(&program, version).unwrap();
        install(&program, &target, &pod.work, &pod.member).unwrap();
    }
    assert_eq!(fs::read_to_string(&target).unwrap(), "two");
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o755);
    assert_eq!(fs::read_to_string(pod.work.join("nodeId.val")).unwrap(), "151,152,153");
}

#[rstest]
#[case::right_from_the_start(vec![(0.0, OWN)], 5.0)]
#[case::not_published_yet(vec![(0.0, ""), (2.0, OWN)], 7.0)]
#[case::one_replica_has_the_old_address(vec![(0.0, OWN), (4.0, "10.0.0.6"), (4.1, OWN)], 9.1)]
#[case::the_old_address_beside_the_new(vec![(0.0, "10.0.0.7 10.0.0.6"), (3.0, OWN)], 8.0)]
#[case::dns_fails_once(vec![(0.0, OWN), (1.0, "timeout"), (1.1, OWN)], 6.1)]
#[tokio::test(start_paused = true)]
async fn any_miss_restarts_the_wait_for_the_name(#[case] addresses: Script<&'static str>, #[case] end: f64) {
    let (cluster, (pod, _root)) = (Cluster { addresses, ..Cluster::new(&[]) }, pod("db-mgmd-0", &[]));
    await_address(&cluster, &pod).await.unwrap();
    cluster.assert_time(end);
}

#[rstest]
#[case::an_eleventh_data_node("db-ndbmtd-10", OWN, "db-ndbmtd-10.db-ndbmtd.ns.svc.cluster.local")]
#[case::an_eleventh_server("db-mysqld-10", OWN, "db-mysqld-10.db-mysqld.ns.svc.cluster.local")]
#[case::only_an_ipv6_address("db-ndbmtd-0", "fd00::7", "db-ndbmtd-0.db-ndbmtd.ns.svc.cluster.local")]
#[tokio::test(start_paused = true)]
async fn no_ordinal_or_address_family_waits_for_ever(
    #[case] name: &str,
    #[case] address: &'static str,
    #[case] host: &str,
) {
    let (cluster, (mut pod, _root)) =
        (Cluster { addresses: vec![(0.0, address)], ..Cluster::new(&[]) }, pod(name, &[]));
    pod.address = address.parse().unwrap();
    await_address(&cluster, &pod).await.unwrap();
    assert!(cluster.names.borrow().iter().all(|name| name == host));
    cluster.assert_time(5.0);
}

#[tokio::test(start_paused = true)]
async fn the_name_is_awaited_once_for_each_address() {
    let addresses = vec![(0.0, OWN), (6.0, "10.0.0.8")];
    let (cluster, (mut pod, _root)) = (Cluster { addresses, ..Cluster::new(&[]) }, pod("db-mgmd-0", &[]));
    await_address(&cluster, &pod).await.unwrap();
    await_address(&cluster, &pod).await.unwrap();
    cluster.assert_time(5.0);
    pod.address = "10.0.0.8".parse().unwrap();
    await_address(&cluster, &pod).await.unwrap();
    cluster.assert_time(11.0);
}

#[tokio::test(start_paused = true)]
async fn a_name_that_never_resolves_ends_the_container_with_the_reason() {
    let (cluster, (pod, _root)) = (Cluster { addresses: vec![(0.0, "")], ..Cluster::new(&[]) }, pod("db-mgmd-0", &[]));
    let error = await_address(&cluster, &pod).await.unwrap_err().to_string();
    assert!(error.starts_with("db-mgmd-0.db-mgmd.ns.svc.cluster.local does not resolve"), "{error}");
    cluster.assert_time(60.0);
}

#[tokio::test(start_paused = true)]
async fn a_server_whose_id_is_still_held_waits_however_long_it_takes() {
    let cluster = Cluster { refusal: vec![(0.0, HELD), (200.0, None)], ..Cluster::new(&[(0.0, "CCss")]) };
    await_ids(&cluster, &member("db-mysqld-1", &[])).await.unwrap();
    assert_eq!(*cluster.granted.borrow(), [(200.0, 151), (200.0, 152), (200.0, 153)]);
    cluster.assert_time(201.7);
}

#[tokio::test(start_paused = true)]
async fn one_management_node_is_enough_for_a_grant() {
    let cluster = Cluster { views: [vec![(0.0, "")], vec![(0.0, "NCss")]], ..Cluster::new(&[]) };
    await_ids(&cluster, &member("db-mysqld-0", &[])).await.unwrap();
    assert_eq!(cluster.granted.borrow().len(), 3);
}

#[rstest]
#[case::no_such_slot("db-mysqld-0", "CCss", "node id 148 is not granted: NDB refused: No node defined")]
#[case::server_with_no_management_node("db-mysqld-0", "", "node id 148 is not granted: no management node")]
#[case::data_node_with_no_management_node("db-ndbmtd-0", "", "no management node answers")]
#[tokio::test(start_paused = true)]
async fn what_does_not_pass_by_itself_is_reported(#[case] name: &str, #[case] view: &'static str, #[case] why: &str) {
    let cluster = Cluster { refusal: vec![(0.0, Some("No node defined"))], ..Cluster::new(&[(0.0, view)]) };
    let error = await_ids(&cluster, &member(name, &[])).await.unwrap_err().to_string();
    assert!(error.starts_with(why), "{error}");
    cluster.assert_time(60.0);
}

#[rstest]
#[case::cluster_is_down(&[(0.0, "CCnb")], vec![(0.0, Some("Node failed"))], 0.0, 0)]
#[case::cluster_goes_down(&[(0.0, "CCns"), (2.0, "CCnn")], vec![(0.0, Some("Node failed"))], 2.0, 0)]
#[case::management_nodes_come_late(&[(0.0, ""), (4.0, "CCns")], vec![(0.0, None)], 6.2, 1)]
#[case::failure_is_handled(
    &[(0.0, "CCns")], vec![(0.0, Some("Node failed")), (3.0, Some("Node failure handling complete"))], 3.0, 0
)]
#[case::an_earlier_reservation(&[(0.0, "CCns")], vec![(0.0, Some("Allocated node id"))], 0.0, 0)]
#[case::no_server_or_no_row(&[(0.0, "CCns")], vec![(0.0, None)], 2.2, 1)]
#[case::a_row_that_never_moves(&[(0.0, "CCns")], vec![(0.0, Some("Node failed"))], 62.2, 1)]
#[tokio::test(start_paused = true)]
async fn a_data_node_reserves_its_id_only_as_a_last_resort(
    #[case] views: &[(f64, &'static str)],
    #[case] row: Script<Option<&'static str>>,
    #[case] end: f64,
    #[case] reservations: usize,
) {
    let cluster = Cluster { row, ..Cluster::new(views) };
    await_ids(&cluster, &member("db-ndbmtd-0", &[])).await.unwrap();
    cluster.assert_time(end);
    assert_eq!(cluster.granted.borrow().len(), reservations);
}
