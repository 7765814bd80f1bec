use rstest::rstest;

use super::*;
use crate::agent::management::{prepare, probe};

#[tokio::test(start_paused = true)]
async fn it_waits_for_its_name_alone() {
    let (cluster, (pod, _root)) = (Cluster::new(&[(0.0, "")]), pod("db-mgmd-1", &[]));
    assert_eq!(prepare(&cluster, &pod, vec!["ndb_mgmd".into()]).await.unwrap(), ["ndb_mgmd", "--ndb-nodeid=2"]);
    cluster.assert_time(5.0);
}

#[rstest]
#[case::stale(8, 70.0)]
#[case::its_own(9, 5.0)]
#[case::newer(10, 10.0)]
#[tokio::test(start_paused = true)]
async fn it_does_not_start_on_an_older_configuration(#[case] mounted: u64, #[case] end: f64) {
    let (cluster, (mut pod, _root)) = (Cluster::new(&[(0.0, "")]), pod("db-mgmd-0", &[]));
    pod.config_version = Some(9);
    let mount = |version| {
        std::fs::write(pod.config.join("config.ini"), format!("[system]\nConfigGenerationNumber={version}\n")).unwrap();
    };
    mount(mounted);
    let kubelet = async {
        sleep(Duration::from_secs(70)).await;
        mount(9);
    };
    let agent = async {
        prepare(&cluster, &pod, Vec::new()).await.unwrap();
        cluster.assert_time(end);
    };
    tokio::join!(kubelet, agent);
}

#[rstest]
#[case::first_of_two(vec![(0.0, ""), (6.0, "CNnn")], "", Ok(6.0))]
#[case::finds_the_data_nodes_late(vec![(0.0, "CCnn"), (2.0, "CCss")], "CCss", Ok(2.0))]
#[case::never_finds_them(vec![(0.0, "CCnn")], "CCss", Err("has not yet found"))]
#[case::the_peer_does_not_answer_for_it(vec![(0.0, "")], "CCss", Err("has not started"))]
#[tokio::test(start_paused = true)]
async fn the_probe_passes_as_soon_as_it_can(
    #[case] own: Script<&'static str>,
    #[case] peer: &'static str,
    #[case] expected: Result<f64, &str>,
) {
    let cluster = Cluster { views: [own, vec![(0.0, peer)]], ..Cluster::new(&[]) };
    let outcome = probe(&cluster, &member("db-mgmd-0", &[])).await;
    match expected {
        Ok(_) => outcome.unwrap(),
        Err(why) => assert!(outcome.unwrap_err().to_string().contains(why)),
    }
    cluster.assert_time(expected.unwrap_or(10.0));
}
