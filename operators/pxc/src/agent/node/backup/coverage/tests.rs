use rstest::rstest;
use tempfile::TempDir;

use super::{
    binlog::tests::{LOCAL, log},
    *,
};

struct Node(Coverage, #[expect(dead_code, reason = "it deletes the files when dropped")] TempDir);

impl Node {
    /// Returns a node that has served from transaction 10, and has logged 12 and 14.
    async fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let node = Self(Coverage::new(directory.path(), LOCAL), directory);
        node.start(0, 1, &[], 10).await;
        node.log(1, 0, &[12, 14]);
        node
    }

    async fn start(&self, seqno: i64, file: u32, caught_up: &[u64], seen: u64) {
        self.0.note_start(&Position::new("h", seqno)).unwrap();
        self.log(file, 14, caught_up);
        self.0.note_serving("h", seen).await.unwrap();
    }

    fn log(&self, file: u32, before: u64, numbers: &[u64]) {
        fs::write(self.0.path(file), log(before, numbers)).unwrap();
    }

    fn listing(&self, seen: u64) -> Listing {
        Listing { files: self.0.files().unwrap(), seen }
    }

    async fn covered(&self, history: &str) -> Vec<(u64, Option<u64>)> {
        self.0
            .covered(history, &self.listing(100), true)
            .await
            .unwrap()
            .iter()
            .map(|it| (it.after, it.last.map(|it| it.number)))
            .collect()
    }
}

#[tokio::test]
async fn unused_numbers_around_a_clean_restart_are_no_gap() {
    let node = Node::new().await;
    node.0.note_clean_stop(Position::new("h", 16)).unwrap();
    node.start(16, 2, &[19], 20).await;
    assert_eq!(node.covered("h").await, [(10, None)]);
    assert_eq!(node.covered("another").await, []);
}

#[tokio::test]
async fn a_server_that_ran_without_the_agent_breaks_the_run() {
    let node = Node::new().await;
    node.0.note_clean_stop(Position::new("h", 16)).unwrap();
    node.start(30, 2, &[], 30).await;
    assert_eq!(node.covered("h").await, [(10, Some(14)), (30, None)]);
}

#[tokio::test]
async fn a_transaction_that_was_logged_and_then_rolled_back_is_not_covered() {
    let node = Node::new().await;
    node.start(13, 2, &[14, 15], 15).await;
    assert_eq!(node.covered("h").await, [(10, Some(12)), (13, None)]);
}

#[tokio::test]
async fn a_transaction_whose_end_a_crash_has_cut_is_not_covered() {
    let (node, whole) = (Node::new().await, log(0, &[12, 14]));
    fs::write(node.0.path(1), &whole[..whole.len() - 1]).unwrap();
    node.start(14, 2, &[], 14).await;
    assert_eq!(node.covered("h").await, [(10, Some(12)), (14, None)]);
}

#[rstest]
#[case::in_order(&[15, 17], true)]
#[case::low(&[15, 3, 17], false)]
#[case::low_and_first(&[3], false)]
#[case::high(&[15, 5000, 17], false)]
#[case::repeated(&[15, 15], false)]
#[tokio::test]
async fn a_number_of_another_server_is_never_dropped_silently(#[case] numbers: &[u64], #[case] is_sent: bool) {
    let node = Node::new().await;
    node.log(2, 14, numbers);
    node.log(3, 17, &[]);
    let run = node.0.covered("h", &node.listing(17), false).await.unwrap().remove(0);
    let (sink, _pieces) = mpsc::channel(16);
    let read = node.0.read_range(&run, Range { after: 14, last: 17 }, sink).await;
    assert_eq!(read.map_err(|error| error.kind()), if is_sent { Ok(17) } else { Err(binlog::BROKEN) });
    node.0.begin_anew(17, 17).unwrap();
    assert_eq!(node.covered("h").await, [(17, None)]);
}

#[tokio::test]
async fn a_range_is_whole_although_a_later_transaction_came_before_the_log_was_closed() {
    let node = Node::new().await;
    node.log(2, 14, &[]);
    let run = node.0.covered("h", &node.listing(14), false).await.unwrap().remove(0);
    let (sink, mut pieces) = mpsc::channel(16);
    node.0.read_range(&run, Range { after: 10, last: 12 }, sink).await.unwrap();
    let mut sent = Filter::default();
    sent.feed(&[binlog::MAGIC, &pieces.recv().await.unwrap()].concat(), |_| false).unwrap();
    assert_eq!(sent.last_whole.map(|it| it.number), Some(12));
}

#[tokio::test]
async fn a_reset_of_the_logs_is_noticed() {
    let (node, mut later) = (Node::new().await, log(0, &[20]));
    assert!(!node.0.was_reset().unwrap());
    later[4] += 1;
    fs::write(node.0.path(1), later).unwrap();
    assert!(node.0.was_reset().unwrap());
}

#[tokio::test]
async fn a_purge_moves_the_start() {
    let node = Node::new().await;
    node.log(2, 14, &[15]);
    node.log(3, 15, &[17]);
    fs::remove_file(node.0.path(2)).unwrap();
    assert_eq!(node.covered("h").await, [(15, None)]);
    node.0.discard().unwrap();
    assert_eq!((node.covered("h").await, node.0.names().unwrap()), (vec![], vec![]));
}
