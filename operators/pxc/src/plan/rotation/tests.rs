use std::sync::Arc;

use rstest::rstest;

use super::*;
use crate::plan::testing::{NOW, database, observed, put_secret};

/// The steps, in a few words, when the users Secret has the first `monitor` password and the pods' copy the second.
fn steps(mut observed: Observed, passwords: [&str; 2], record: Option<&str>, is_ready: bool) -> Vec<String> {
    for (name, monitor) in ["users", "internal"].into_iter().zip(passwords) {
        put_secret(&mut observed, name, [("monitor", monitor), ("operator", "o")]);
    }
    let internal = Arc::make_mut(observed.secrets.get_mut("internal").unwrap());
    internal.annotations_mut().extend(record.map(|record| (keys::ROTATION.to_owned(), record.to_owned())));
    let (users, internal) = (observed.secret("users").unwrap(), observed.secret("internal").unwrap());
    let mut plan = Plan::default();
    Rotator {
        observed: &observed,
        users,
        internal,
        authority: None,
        is_ready,
        is_held: false,
        is_synced: &Component::ALL,
    }
    .rotate(&mut plan);
    let describe = |step: &Step| match step {
        Step::Custom(Action::AcceptPasswords { changes, .. }) => {
            let PasswordChange { current, next, .. } = changes.last().unwrap();
            format!("accept {}{}", current.expose(), next.as_ref().map_or("", Password::expose))
        }
        Step::Custom(Action::StorePasswords { data, rotation, .. }) => {
            let copied: Vec<_> = data.values().flatten().flat_map(|it| it.0.clone()).collect();
            format!("store {} {}", String::from_utf8(copied).unwrap(), rotation.as_deref().unwrap_or("done"))
        }
        _ => panic!("not a step of a rotation"),
    };
    plan.steps.iter().map(describe).collect()
}

// These are also the stored forms, which every later release must read.
const BEGUN: &str = r#"{"accounts":["monitor"]}"#;
const COPIED: &str = r#"{"accounts":["monitor"],"copiedAt":"2027-01-15T08:00:00Z"}"#;

fn with_pods(nodes: Option<bool>, proxies: Option<bool>) -> Observed {
    let mut observed = Observed { proxy: database(2, "P P"), ..observed("P P P") };
    observed.database.pods.iter_mut().for_each(|pod| pod.has_new_passwords = nodes);
    observed.proxy.pods.iter_mut().for_each(|pod| pod.has_new_passwords = proxies);
    observed
}

#[rstest]
#[case::nothing_differs(["A", "A"], None, &[])]
#[case::the_intent_comes_first(["B", "A"], None, &[&*format!("store  {BEGUN}")])]
#[case::both_work_before_the_copy(["B", "A"], Some(BEGUN), &["accept AB", &format!("store B {COPIED}")])]
#[case::a_revert_withdraws_the_new_one(["A", "A"], Some(BEGUN), &["accept A", &format!("store  {COPIED}")])]
#[case::the_old_one_goes_last(["B", "B"], Some(COPIED), &["accept B", "store  done"])]
#[case::a_second_edit_waits_its_turn(["C", "B"], Some(COPIED), &["accept B", "store  done"])]
fn stages(#[case] passwords: [&str; 2], #[case] record: Option<&str>, #[case] expected: &[&str]) {
    assert_eq!(steps(with_pods(Some(true), Some(true)), passwords, record, true), expected);
}

#[test]
fn nothing_begins_until_the_cluster_is_ready() {
    assert_eq!(steps(observed("P P J"), ["B", "A"], None, false), [""; 0]);
}

#[rstest]
#[case::a_node_lags(Some(false), Some(true), 999, false)]
#[case::a_node_is_silent(None, Some(true), 999, false)]
#[case::a_proxy_lags(Some(true), Some(false), 999, false)]
#[case::a_proxy_without_an_agent_gets_time(Some(true), None, 179, false)]
#[case::but_not_for_ever(Some(true), None, 180, true)]
fn retiring(#[case] nodes: Option<bool>, #[case] proxies: Option<bool>, #[case] seconds: u64, #[case] expected: bool) {
    let observed = Observed { now: NOW + Duration::from_secs(seconds), ..with_pods(nodes, proxies) };
    assert_eq!(!steps(observed, ["B", "B"], Some(COPIED), true).is_empty(), expected);
}

#[test]
fn a_pod_that_holds_the_password_in_a_variable_must_restart_first() {
    let mut observed = with_pods(Some(true), Some(true));
    observed.proxy.set.as_mut().unwrap().pod_annotations.insert(keys::PASSWORDS_HASH.into(), "new".into());
    observed.proxy.pods[0].info.revision = "old".into();
    assert_eq!(steps(observed, ["B", "B"], Some(COPIED), true), [""; 0]);
}
