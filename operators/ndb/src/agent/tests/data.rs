use std::{fs, process::Command};

use rstest::rstest;

use super::{record::STORED, *};
use crate::{
    agent::{
        data::{Program, prepare, probe},
        record::{Found, Record},
    },
    layout::env,
};

const NOT_ENCRYPTED: &str = r#"{"state":"started","keyId":"none","password":null}"#;
const DISCARDED: &str = r#"{"state":"discarded"}"#;

/// The pod of node 3. An empty text stands for no file.
fn data_pod(record: &str, key_id: &str, password: &str) -> (Pod, TempDir) {
    let (pod, root) = pod("db-ndbmtd-0", &[(env::KEY_ID, key_id)]);
    for (path, text) in [(Record::path(&pod.data), record), (pod.encryption.join("password"), password)] {
        if !text.is_empty() {
            fs::write(path, text).unwrap();
        }
    }
    (pod, root)
}

async fn launch(cluster: &Cluster, pod: &Pod) -> anyhow::Result<Program> {
    prepare(cluster, pod, vec!["ndbmtd".into()]).await
}

fn is_initial(program: &Program) -> bool {
    program.command.iter().any(|option| option == "--initial")
}

fn stored(pod: &Pod) -> String {
    fs::read_to_string(Record::path(&pod.data)).unwrap_or_default()
}

#[tokio::test(start_paused = true)]
async fn the_password_goes_through_a_pipe_and_nowhere_else() {
    let password = "$(reboot) `x` 'a\" \\ sesame";
    let (pod, _root) = data_pod("", "new", &format!("{password}\n"));
    let program = launch(&Cluster::new(&[(0.0, "CCnn")]), &pod).await.unwrap();
    assert_eq!(program.command, ["ndbmtd", "--ndb-nodeid=3", "--filesystem-password-from-stdin"]);
    let read = Command::new("cat").stdin(program.input().unwrap()).output().unwrap().stdout;
    assert_eq!(String::from_utf8(read).unwrap(), format!("{password}\n"));

    probe(&Cluster::new(&[(0.0, "CCss")]), &pod).await.unwrap();
    let files = [&pod.work, &pod.data].into_iter().flat_map(|directory| fs::read_dir(directory).unwrap());
    let written: String = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert!(written.contains("keyId") && !format!("{written}{program:?}").contains("sesame"));
}

#[tokio::test(start_paused = true)]
async fn a_whole_group_that_restarts_after_a_change_of_key_keeps_its_files() {
    let (pod, _root) = data_pod(STORED, "new", "new secret");
    assert!(is_initial(&launch(&Cluster::new(&[(0.0, "CCns")]), &pod).await.unwrap()));
    assert_eq!(Record::read(&pod.data).unwrap(), Found::Sound(Record::Discarded));
    probe(&Cluster::new(&[(0.0, "CCss")]), &pod).await.unwrap();
    assert!(!is_initial(&launch(&Cluster::new(&[(0.0, "CCnn")]), &pod).await.unwrap()));
}

#[tokio::test(start_paused = true)]
async fn a_secret_that_was_edited_in_place_holds_the_node_until_it_is_restored() {
    let (cluster, (pod, _root)) = (Cluster::new(&[(0.0, "CCns")]), data_pod(STORED, "old", "edited"));
    let restore = async {
        sleep(Duration::from_secs(30)).await;
        fs::write(pod.encryption.join("password"), "old secret").unwrap();
    };
    let (program, ()) = tokio::join!(launch(&cluster, &pod), restore);
    assert!(!is_initial(&program.unwrap()));
    cluster.assert_time(30.0);
}

#[rstest]
#[case::empty_volume("", "none", "", "CCns", false)]
#[case::as_before(NOT_ENCRYPTED, "none", "", "CCns", false)]
#[case::same_password_under_a_new_id(STORED, "new", "old secret\n", "CCns", false)]
#[case::encryption_turned_on(NOT_ENCRYPTED, "new", "secret", "CCns", true)]
#[case::encryption_turned_off(STORED, "none", "", "CCns", true)]
#[case::died_while_copying(DISCARDED, "none", "", "CCns", true)]
#[case::died_while_copying_and_so_did_the_partner(DISCARDED, "none", "", "CCnb", false)]
#[case::damaged_record_beside_a_copy("{", "none", "", "CCns", true)]
#[case::damaged_record_of_the_last_copy("{", "none", "", "CCnb", false)]
#[tokio::test(start_paused = true)]
async fn the_record_decides_whether_files_are_kept(
    #[case] record: &str,
    #[case] key_id: &str,
    #[case] password: &str,
    #[case] view: &'static str,
    #[case] discards: bool,
) {
    let (pod, _root) = data_pod(record, key_id, password);
    assert_eq!(is_initial(&launch(&Cluster::new(&[(0.0, view)]), &pod).await.unwrap()), discards);
    assert_eq!(stored(&pod).trim(), if discards { DISCARDED } else { record.trim() });
}

#[rstest]
#[case::beside_a_copy("CCns", true)]
#[case::the_last_copy("CCnn", false)]
#[tokio::test(start_paused = true)]
async fn files_with_no_record_count_as_damaged(#[case] view: &'static str, #[case] discards: bool) {
    let (pod, _root) = data_pod("", "none", "");
    fs::create_dir(pod.data.join("ndb_3_fs")).unwrap();
    assert_eq!(is_initial(&launch(&Cluster::new(&[(0.0, view)]), &pod).await.unwrap()), discards);
}

#[rstest]
#[case::partner_dies_during_the_other_waits([vec![(0.0, "CCns"), (4.9, "CCnn")], vec![(0.0, "")]])]
#[case::one_view_is_stale([vec![(0.0, "CCns")], vec![(0.0, "CCnn")]])]
#[case::partner_is_stopping([vec![(0.0, "CCnx")], vec![(0.0, "CCnx")]])]
#[tokio::test(start_paused = true)]
async fn the_last_copy_is_never_discarded(#[case] views: [Script<&'static str>; 2]) {
    let (cluster, (pod, _root)) = (Cluster { views, ..Cluster::new(&[]) }, data_pod(STORED, "none", ""));
    let error = launch(&cluster, &pod).await.unwrap_err().to_string();
    assert!(error.contains("no other node of its group runs"), "{error}");
    assert_eq!(stored(&pod), STORED);
    cluster.assert_time(65.0);
}

#[rstest]
#[case::missing("", "has no key `password`")]
#[case::two_lines("a\nb", "the password in tdeSecretName has a character")]
#[tokio::test(start_paused = true)]
async fn a_password_that_ndb_would_refuse_costs_no_files(#[case] password: &str, #[case] why: &str) {
    let (pod, _root) = data_pod(STORED, "new", password);
    let error = launch(&Cluster::new(&[(0.0, "CCns")]), &pod).await.unwrap_err().to_string();
    assert!(error.contains(why), "{error}");
    assert_eq!(stored(&pod), STORED);
}

#[rstest]
#[case::within_the_wait_for_the_name(2.0, 5.0)]
#[case::beyond_it(4.0, 6.2)]
#[tokio::test(start_paused = true)]
async fn the_waits_overlap_and_the_reservation_lapses(#[case] free: f64, #[case] end: f64) {
    let refusal = vec![(0.0, Some("Id 3 already allocated by another node.")), (free, None)];
    let cluster = Cluster { row: vec![(0.0, None)], refusal, ..Cluster::new(&[(0.0, "CCns")]) };
    let (pod, _root) = data_pod("", "none", "");
    launch(&cluster, &pod).await.unwrap();
    cluster.assert_time(end);
}

#[tokio::test(start_paused = true)]
async fn the_probe_does_not_pass_on_the_last_process() {
    let (pod, _root) = data_pod("", "none", "");
    launch(&Cluster::new(&[(0.0, "CCns")]), &pod).await.unwrap();

    let cluster = Cluster::new(&[(0.0, "CCss"), (8.0, "CCns"), (9.0, "CCbs"), (12.0, "CCss")]);
    let kubelet = async {
        sleep(Duration::from_secs(1)).await;
        while probe(&cluster, &pod).await.is_err() {
            assert_eq!(stored(&pod), "");
            sleep(Duration::from_millis(100)).await;
        }
        cluster.assert_time(12.0);
    };
    tokio::join!(launch(&cluster, &pod), kubelet).0.unwrap();
    assert_eq!(stored(&pod).trim(), NOT_ENCRYPTED);
}

#[tokio::test(start_paused = true)]
async fn a_management_node_that_hangs_does_not_hold_up_the_probe() {
    let (pod, _root) = data_pod("", "none", "");
    launch(&Cluster::new(&[(0.0, "CCnn")]), &pod).await.unwrap();
    let cluster = Cluster { views: [vec![(0.0, "?")], vec![(0.0, "NCss")]], ..Cluster::new(&[]) };
    probe(&cluster, &pod).await.unwrap();
    cluster.assert_time(0.0);
}
