use std::{
    future::pending,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use k8s_openapi::api::core::v1::ConfigMap;
use kube::{Client, api::DeleteParams};
use parking_lot::Mutex;
use quorate_simulator::Cluster;
use rstest::rstest;
use tokio::{sync::oneshot, task::JoinHandle};

use super::*;
use crate::process::client;

const LEASE: Duration = USUAL.lease;

/// When each process acted.
type Acts = Arc<Mutex<Vec<(&'static str, Instant)>>>;

struct Process {
    is_cut_off: Arc<AtomicBool>,
    stop: oneshot::Sender<()>,
    task: JoinHandle<anyhow::Result<()>>,
}

fn candidate(client: Client, identity: &str, takeover: Takeover) -> Candidate {
    Candidate::new(Api::namespaced(client, "default"), "lock", identity.to_owned(), takeover)
}

/// Its work asks nothing of the API server, so only the election can stop it.
fn start(cluster: &Cluster, identity: &'static str, acts: &Acts, takeover: Takeover) -> Process {
    let is_cut_off = Arc::<AtomicBool>::default();
    let (server, cut) = (cluster.client(), is_cut_off.clone());
    let link = tower::service_fn(move |request| {
        let (server, is_cut_off) = (server.clone(), cut.load(Ordering::Relaxed));
        async move { if is_cut_off { pending().await } else { server.send(request).await } }
    });
    let candidate = candidate(Client::new(link, "default"), identity, takeover);
    let ((stop, stopped), acts) = (oneshot::channel(), acts.clone());
    let work = async move {
        loop {
            acts.lock().push((identity, Instant::now()));
            sleep(Duration::from_millis(100)).await;
        }
    };
    let stopped = async move { stopped.await.unwrap_or_default() };
    let task = tokio::spawn(async move { candidate.lead(&Health::default(), work, stopped).await });
    Process { is_cut_off, stop, task }
}

/// A leader `a`, and then standbys.
async fn elect(cluster: &Cluster, acts: &Acts, takeover: Takeover) -> [Process; 3] {
    let leader = start(cluster, "a", acts, takeover);
    sleep(Duration::from_secs(1)).await;
    let all = [leader, start(cluster, "b", acts, takeover), start(cluster, "c", acts, takeover)];
    sleep(LEASE * 3).await;
    assert_eq!(turns(acts), ["a"]);
    all
}

fn turns(acts: &Acts) -> Vec<&'static str> {
    let mut turns: Vec<_> = acts.lock().iter().map(|(identity, _)| *identity).collect();
    turns.dedup();
    turns
}

fn longest_pause(acts: &Acts) -> Duration {
    acts.lock().windows(2).map(|pair| pair[1].1 - pair[0].1).max().unwrap()
}

#[rstest]
#[tokio::test(start_paused = true)]
async fn a_leader_that_is_cut_off_stops_before_one_standby_starts(
    #[values((Takeover::Usual, USUAL), (Takeover::Quick, QUICK))] mode: (Takeover, Timing),
    #[values(0, 500, 1000, 1500)] delay: u64,
) {
    let (cluster, acts, (takeover, Timing { lease, term, .. })) = (Cluster::api_only(), Acts::default(), mode);
    let [leader, _b, _c] = elect(&cluster, &acts, takeover).await;
    sleep(Duration::from_millis(delay)).await;
    leader.is_cut_off.store(true, Ordering::Relaxed);
    sleep(LEASE * 4).await;
    assert!(matches!(turns(&acts)[..], ["a", "b" | "c"]), "{:?}", turns(&acts));
    assert!((lease - term..lease).contains(&longest_pause(&acts)), "{:?}", longest_pause(&acts));
    assert!(leader.task.await.unwrap().unwrap_err().to_string().contains("could not renew"));
}

#[rstest]
#[tokio::test(start_paused = true)]
async fn a_leader_that_stops_hands_over_at_once(#[values(Takeover::Usual, Takeover::Quick)] takeover: Takeover) {
    let (cluster, acts) = (Cluster::api_only(), Acts::default());
    let [leader, _b, _c] = elect(&cluster, &acts, takeover).await;
    leader.stop.send(()).unwrap();
    leader.task.await.unwrap().unwrap();
    sleep(LEASE * 2).await;
    assert!(matches!(turns(&acts)[..], ["a", "b" | "c"]), "{:?}", turns(&acts));
    assert!(longest_pause(&acts) < USUAL.poll + Duration::from_millis(200));
}

#[rstest]
#[tokio::test(start_paused = true)]
async fn a_leader_outlasts_a_short_outage_an_edit_a_deletion_and_a_standbys_exit(
    #[values(Takeover::Usual, Takeover::Quick)] takeover: Takeover,
) {
    let (cluster, acts) = (Cluster::api_only(), Acts::default());
    let [leader, standby, other] = elect(&cluster, &acts, takeover).await;
    let set_outage = |is_on| [&leader, &standby, &other].map(|it| it.is_cut_off.store(is_on, Ordering::Relaxed));
    set_outage(true);
    sleep(USUAL.renewal).await;
    set_outage(false);
    sleep(LEASE).await;

    let leases = Api::<Lease>::default_namespaced(cluster.client());
    let label = Patch::Merge(json!({"metadata": {"labels": {"edited": "yes"}}}));
    leases.patch("lock", &PatchParams::default(), &label).await.unwrap();
    sleep(LEASE).await;
    leases.delete("lock", &DeleteParams::default()).await.unwrap();
    sleep(LEASE).await;
    standby.stop.send(()).unwrap();
    sleep(LEASE * 2).await;
    assert_eq!(turns(&acts), ["a"]);
    assert!(!leader.task.is_finished());
}

#[rstest]
#[tokio::test(start_paused = true)]
async fn a_slow_api_server_still_has_a_leader(#[values(Takeover::Usual, Takeover::Quick)] takeover: Takeover) {
    let server = Cluster::api_only().client();
    let link = tower::service_fn(move |request| {
        let server = server.clone();
        async move {
            sleep(Duration::from_secs(3)).await;
            server.send(request).await
        }
    });
    let candidate = candidate(Client::new(link, "default"), "a", takeover);
    let health = Health::default();
    timeout(LEASE * 5, candidate.lead(&health, sleep(LEASE * 3), pending())).await.unwrap().unwrap();
}

/// As in an upgrade, when the leader is of the last release.
#[tokio::test(start_paused = true)]
async fn a_quick_standby_waits_as_long_as_the_leader_asks() {
    let (cluster, acts) = (Cluster::api_only(), Acts::default());
    let leader = start(&cluster, "a", &acts, Takeover::Usual);
    sleep(Duration::from_secs(1)).await;
    let _standby = start(&cluster, "b", &acts, Takeover::Quick);
    sleep(LEASE).await;
    leader.is_cut_off.store(true, Ordering::Relaxed);
    sleep(LEASE * 2).await;
    assert_eq!(turns(&acts), ["a", "b"]);
}

#[tokio::test(start_paused = true)]
async fn a_quick_leader_is_suspended_during_an_outage_and_then_resumes() {
    let (cluster, acts) = (Cluster::api_only(), Acts::default());
    let leader = start(&cluster, "a", &acts, Takeover::Quick);
    sleep(Duration::from_millis(500)).await;
    leader.is_cut_off.store(true, Ordering::Relaxed);
    sleep(DEADLINE).await;
    leader.is_cut_off.store(false, Ordering::Relaxed);
    sleep(LEASE).await;
    assert!(longest_pause(&acts) >= QUICK.lease - QUICK.term);
    assert!(!leader.task.is_finished());
}

#[tokio::test(start_paused = true)]
async fn a_suspended_leader_does_not_resume_after_another_has_led() {
    let client = Cluster::api_only().client();
    let [mut first, mut second] = ["a", "b"].map(|identity| candidate(client.clone(), identity, Takeover::Quick));
    assert_eq!((first.attempt().await, second.attempt().await), (Some(true), Some(false)));
    sleep(QUICK.lease).await;
    assert_eq!(second.attempt().await, Some(true));
    second.release().await;
    assert_eq!((first.attempt().await, first.attempt().await), (None, Some(false)));
    assert!(first.term.is_over());
}

/// As after a freeze, when a reconcile may run before the election notices.
#[tokio::test(start_paused = true)]
async fn no_request_is_sent_outside_a_term() {
    let cluster = Cluster::api_only();
    let mut candidate = candidate(cluster.client(), "a", Takeover::Usual);
    let maps = Api::<ConfigMap>::default_namespaced(client::for_work(cluster.client(), Some(candidate.term())));
    let create = async |name: &str| {
        let map = serde_json::from_value(json!({"metadata": {"name": name}})).unwrap();
        maps.create(&PostParams::default(), &map).await.is_ok()
    };
    assert!(!create("early").await);
    assert_eq!(candidate.attempt().await, Some(true));
    assert!(create("in-time").await);
    sleep(USUAL.term).await;
    assert!(!create("late").await);
    assert_eq!(cluster.list::<ConfigMap>("default").len(), 1);
}
