use rstest::rstest;

use super::*;
use crate::agent::{launch, record::Record, stop::stop};

fn launched() -> (Pod, TempDir) {
    let (pod, root) = pod("db-ndbmtd-0", &[]);
    launch::note(&pod.work, Record::Started { key_id: "none".to_owned(), password: None, layout_id: None }).unwrap();
    (pod, root)
}

#[rstest]
#[case::until_the_reply(&[(0.0, "CCss"), (0.5, "CCxs")], 10.0, 1)]
#[case::down_before_the_reply(&[(0.0, "CCss"), (0.5, "CCxs"), (4.0, "CCns")], 4.0, 1)]
#[case::someone_else_stops_it(&[(0.0, "CCxs"), (4.0, "CCns")], 4.0, 0)]
#[case::already_down(&[(0.0, "CCns")], 0.0, 0)]
#[case::still_starting(&[(0.0, "CCbs")], 0.0, 0)]
#[case::cluster_was_deleted(&[(0.0, "")], 15.0, 0)]
#[case::cluster_is_deleted_meanwhile(&[(0.0, "CCss"), (1.0, "")], 16.0, 1)]
#[case::addresses_lead_nowhere(&[(0.0, "?")], 18.2, 0)]
#[case::a_short_silence_does_not_cut_the_stop(&[(0.0, "CCss"), (1.0, "?"), (2.5, "CCxs")], 10.0, 1)]
#[tokio::test(start_paused = true)]
async fn it_lasts_only_while_there_is_a_node_to_stop(
    #[case] views: &[(f64, &'static str)],
    #[case] end: f64,
    #[case] stops: usize,
) {
    let (cluster, (pod, _root)) = (Cluster::new(views), launched());
    stop(&cluster, &pod).await.unwrap();
    cluster.assert_time(end);
    assert_eq!(cluster.granted.borrow().len(), stops);
}

#[tokio::test(start_paused = true)]
async fn a_stop_that_is_refused_while_another_node_starts_is_asked_for_again() {
    let refusal = vec![(0.0, Some("Operation not allowed while nodes are starting or stopping")), (7.0, None)];
    let (cluster, (pod, _root)) = (Cluster { refusal, ..Cluster::new(&[(0.0, "CCsssb")]) }, launched());
    stop(&cluster, &pod).await.unwrap();
    assert_eq!(*cluster.granted.borrow(), [(7.0, 3)]);
}

#[rstest]
#[case::the_last_of_its_group("CCsn", true)]
#[case::its_partner_is_still_starting("CCsb", true)]
#[case::its_partner_runs("CCsssb", false)]
#[tokio::test(start_paused = true)]
async fn a_node_that_may_not_stop_has_the_cluster_stopped_only_if_that_would_crash(
    #[case] view: &'static str,
    #[case] is_shut_down: bool,
) {
    let refusal = vec![(0.0, Some("not now"))];
    let (cluster, (pod, _root)) = (Cluster { refusal, ..Cluster::new(&[(0.0, view)]) }, launched());
    let outcome = stop(&cluster, &pod).await;
    assert_eq!((outcome.is_ok(), cluster.is_shut_down.get()), (is_shut_down, is_shut_down));
    cluster.assert_time(20.0);
}

#[tokio::test(start_paused = true)]
async fn a_management_node_that_has_just_started_is_not_believed() {
    let (cluster, (pod, _root)) =
        (Cluster { views: [vec![(0.0, "CCnn")], vec![(0.0, "CCss")]], ..Cluster::new(&[]) }, launched());
    stop(&cluster, &pod).await.unwrap();
    assert_eq!(*cluster.granted.borrow(), [(0.0, 3)]);
}

#[tokio::test(start_paused = true)]
async fn a_pod_that_still_waits_leaves_the_holder_of_its_id_alone() {
    let (cluster, (pod, _root)) = (Cluster::new(&[(0.0, "CCss")]), pod("db-ndbmtd-0", &[]));
    stop(&cluster, &pod).await.unwrap();
    assert_eq!(*cluster.granted.borrow(), []);
}
