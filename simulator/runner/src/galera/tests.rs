//! The model under a careless operator, played by each test.

use std::{sync::Arc, time::Duration};

use quorate_pxc::engine::{Account, NodeState, Password};
use rstest::rstest;
use serde_json::json;
use tokio::time::{Instant, sleep_until};

use super::{
    database::Database,
    host::{Files, Host, Mount, USERS},
    node::Ordinal,
};
use crate::timeline::Timeline;

fn users(password: &str) -> Files {
    Account::ALL.iter().map(|account| (account.name().to_owned(), password.to_owned())).collect()
}

fn host(name: String) -> Host {
    let mounts = [(USERS, "users", users("old")), ("/etc/mysql/ssl", "ssl", [("ca.crt".into(), "pem".into())].into())];
    Host {
        uid: name.clone(),
        machine: name.clone(),
        has_old_agent: false,
        is_out_of_touch: false,
        name,
        address: [127, 0, 0, 1].into(),
        is_ready: true,
        mounts: mounts
            .map(|(path, secret, files)| (path.to_owned(), Mount { secret: secret.into(), files, items: None }))
            .into(),
        variables: Vec::new(),
        lag: Duration::from_secs(10),
        deliveries: Default::default(),
    }
}

impl Database {
    /// Three nodes that have served for a while.
    async fn running() -> Self {
        let mut database = Self::new("default", "db", Default::default(), Timeline::start());
        database.start([0, 1, 2]).await;
        database.order(0, false).await;
        assert_eq!(database.describe()["primary"], json!(["db-pxc-0", "db-pxc-1", "db-pxc-2"]));
        database
    }

    /// All three wait, and only node 2 has the last ten writes.
    async fn crashed() -> Self {
        let mut database = Self::running().await;
        database.change(|it| [0, 1].map(|ordinal| it.stop_node(ordinal)));
        database.pass(10).await;
        database.change(|it| it.kill_node(2));
        database.start([0, 1, 2]).await;
        database
    }

    async fn pass(&mut self, seconds: u64) {
        let end = Instant::now() + Duration::from_secs(seconds);
        while Instant::now() < end {
            sleep_until(self.next_event.map_or(end, |next| next.min(end))).await;
            self.change(|_| {});
        }
    }

    async fn start(&mut self, ordinals: impl IntoIterator<Item = Ordinal>) {
        for ordinal in ordinals {
            self.change(|it| it.start_node(ordinal, host(it.pod(ordinal)), ordinal.to_string(), false));
        }
        self.pass(1).await;
    }

    async fn order(&mut self, ordinal: Ordinal, new_history: bool) {
        let report = self.report(ordinal).unwrap();
        let NodeState::Waiting { position, .. } = report.state else { panic!("{report:?}") };
        let order =
            json!({"incarnation": report.incarnation, "position": position.to_string(), "newHistory": new_history});
        assert!(self.change(|it| it.obey(ordinal, &serde_json::from_value(order).unwrap())));
        self.pass(30).await;
    }
}

#[rstest]
#[case::one_crash(&[], &[0], true)]
#[case::two_crashes(&[], &[0, 1], false)]
#[case::two_goodbyes(&[0, 1], &[], true)]
#[case::one_of_two(&[0], &[1], false)]
#[tokio::test(start_paused = true)]
async fn quorum(#[case] stopped: &[Ordinal], #[case] killed: &[Ordinal], #[case] survives: bool) {
    let mut database = Database::running().await;
    stopped.iter().for_each(|ordinal| database.change(|it| it.stop_node(*ordinal)));
    killed.iter().for_each(|ordinal| database.change(|it| it.kill_node(*ordinal)));
    database.pass(30).await;
    assert_eq!(database.client.writer, survives.then_some(2));
    assert_eq!(database.describe()["waiting"] == json!(["db-pxc-2"]), !survives);
    assert_eq!(database.next_event, None, "a timer runs although nothing happens");
}

#[rstest]
#[case::the_writer_is_cut_off(|a: &str, b: &str| (a == "db-pxc-0") == (b == "db-pxc-0"), &["db-pxc-1", "db-pxc-2"])]
#[case::all_are_apart(|a: &str, b: &str| a == b, &[])]
#[case::one_relays(|a: &str, b: &str| a == b || [a, b].contains(&"db-pxc-2"), &["db-pxc-0", "db-pxc-1", "db-pxc-2"])]
#[tokio::test(start_paused = true)]
async fn only_a_majority_outlasts_a_partition(#[case] network: fn(&str, &str) -> bool, #[case] primary: &[&str]) {
    let mut database = Database::running().await;
    database.change(|it| it.network = Arc::new(network));
    database.pass(60).await;
    assert_eq!((&database.describe()["primary"], database.next_event), (&json!(primary), None));
}

#[rstest]
#[case::one_that_is_behind("1", None)]
#[case::the_newest("2", Some("the operator deleted the claim of db-pxc-2, which held the last copy of the data"))]
#[tokio::test(start_paused = true)]
async fn deleting_the_last_copy_is_a_disaster(#[case] claim: &str, #[case] disaster: Option<&str>) {
    let mut database = Database::crashed().await;
    database.change(|it| it.guard_last_copy(claim));
    assert_eq!(database.disaster.as_deref(), disaster);
}

#[tokio::test(start_paused = true)]
async fn a_copy_that_is_being_deleted_does_not_count() {
    let mut database = Database::running().await;
    ["0", "1"].into_iter().for_each(|claim| database.volumes.get_mut(claim).unwrap().is_doomed = true);
    database.change(|it| it.guard_last_copy("2"));
    assert!(database.disaster.is_some());
}

#[tokio::test(start_paused = true)]
async fn a_second_primary_component_is_a_disaster() {
    let mut database = Database::running().await;
    database.start([3]).await;
    database.order(3, false).await;
    assert_eq!(
        database.disaster.unwrap(),
        "db-pxc-3 bootstraps a second primary component, while db-pxc-0 is in the first"
    );
}

#[rstest]
#[case::the_newest(2, |_: &mut Database| {}, None)]
#[case::an_older_one(1, |_: &mut Database| {}, Some("db-pxc-1 bootstraps without 10 acknowledged writes that db-pxc-2"))]
#[case::the_newest_is_gone(1, |it: &mut Database| {
    it.kill_node(2);
    it.volumes.get_mut("2").unwrap().is_gone = true;
}, None)]
#[case::another_was_forced(1, |it: &mut Database| it.forced = Some("db-pxc-0".into()), Some("db-pxc-1 bootstraps without"))]
#[tokio::test(start_paused = true)]
async fn a_bootstrap_must_keep_what_a_volume_has(
    #[case] chosen: Ordinal,
    #[case] prepare: fn(&mut Database),
    #[case] disaster: Option<&str>,
) {
    let mut database = Database::crashed().await;
    database.change(prepare);
    database.order(chosen, false).await;
    assert_eq!(database.disaster.is_some(), disaster.is_some(), "{:?}", database.disaster);
    assert!(database.disaster.unwrap_or_default().starts_with(disaster.unwrap_or_default()));
    assert_eq!(database.client.lost, if chosen == 2 { 0 } else { 10 });
}

#[rstest]
#[case::with_a_new_history(true, None)]
#[case::without(false, Some("db-pxc-2 joins with no full copy, and 10 writes that the others lack"))]
#[tokio::test(start_paused = true)]
async fn a_forced_bootstrap_may_lose_writes_but_not_diverge(#[case] new_history: bool, #[case] disaster: Option<&str>) {
    let mut database = Database::crashed().await;
    database.forced = Some("db-pxc-1".into());
    database.order(1, new_history).await;
    assert_eq!((database.disaster.as_deref(), database.members().count()), (disaster, 3));
}

#[rstest]
#[case::before_the_file_has_come(Account::Monitor, 9, false, Some("db-pxc-0"))]
#[case::after_it(Account::Monitor, 10, false, None)]
#[case::while_a_variable_holds_it(Account::Monitor, 10, true, Some("db-haproxy-0"))]
#[case::one_that_no_pod_uses(Account::Root, 0, false, None)]
#[tokio::test(start_paused = true)]
async fn dropping_a_password(
    #[case] account: Account,
    #[case] wait: u64,
    #[case] is_in_a_variable: bool,
    #[case] victim: Option<&str>,
) {
    let (mut database, [old, new]) = (Database::running().await, ["old", "new"].map(Password::new));
    let variables = Vec::from_iter(is_in_a_variable.then(|| (account, old.clone())));
    database.change(|it| {
        it.proxies.insert(0, Host { variables, ..host("db-haproxy-0".into()) });
        it.set_passwords(account, &[old, new.clone()]);
        it.hosts_mut().for_each(|host| host.await_secret("users", || users("new")));
    });
    database.pass(wait).await;
    database.change(|it| it.set_passwords(account, &[new]));
    let disaster = victim.map(|pod| format!("a password of monitor was dropped while {pod} still used it"));
    assert_eq!(database.disaster, disaster);
}

#[rstest]
#[tokio::test(start_paused = true)]
async fn a_node_joins_only_with_the_others_tls(#[values(false, true)] uses_tls: bool) {
    let mut database = Database::running().await;
    database.change(|it| it.start_node(3, host(it.pod(3)), "3".into(), uses_tls));
    database.pass(60).await;
    assert_eq!(database.report(3).unwrap().state.is_primary(), !uses_tls);
}
