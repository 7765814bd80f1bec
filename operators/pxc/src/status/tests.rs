use quorate_common::child::Live;
use rstest::rstest;
use serde_json::json;

use super::*;
use crate::{
    fixtures::{cluster, resource, yaml},
    plan::testing::{NOW, database, observed},
};

fn status(spec: &str, observed: &Observed, previous: &Status) -> Status {
    next(&resource("{}"), Some(&cluster(spec)), previous, observed, &Plan::default())
}

fn with_proxies(nodes: &str, proxies: &str) -> Observed {
    Observed { proxy: database(2, proxies), ..observed(nodes) }
}

#[rstest]
#[case::all_up("", "P P P", "P P", State::Ready, 5)]
#[case::never_more_than_the_size("", "P P P P", "P P P", State::Ready, 5)]
#[case::an_outdated_node_does_not_count("", "P P P*", "P P", State::Initializing, 4)]
#[case::a_proxy_is_down("", "P P P", "P -", State::Initializing, 4)]
#[case::without_proxies("haproxy: null", "P P P", "", State::Ready, 3)]
#[case::pausing("pause: true", "P", "", State::Stopping, 0)]
#[case::paused("pause: true", "", "", State::Paused, 0)]
fn states(#[case] spec: &str, #[case] nodes: &str, #[case] proxies: &str, #[case] state: State, #[case] ready: i32) {
    let status = status(spec, &with_proxies(nodes, proxies), &Status::default());
    assert_eq!((status.state, status.ready), (Some(state), ready));
}

#[test]
fn a_node_that_waits_for_recovery_does_not_count_whatever_the_kubelet_says() {
    let mut observed = with_proxies("a:1 a:1 a:1", "P P");
    observed.database.pods.iter_mut().for_each(|pod| pod.info.passes_probes = true);
    assert_eq!(status("", &observed, &Status::default()).pxc.ready, 0);
}

fn true_conditions(status: &Status) -> Vec<&str> {
    status.conditions.iter().filter(|it| it.status == "True").map(|it| it.type_.as_str()).collect()
}

#[test]
fn only_the_condition_of_the_current_state_is_true() {
    let mut last = Status::default();
    for (nodes, expected) in [("P P J", "initializing"), ("P P P", "Ready")].repeat(3) {
        last = status("", &with_proxies(nodes, "P P"), &last);
        assert_eq!((true_conditions(&last), last.conditions.len()), (vec![expected], 5));
    }
}

#[test]
fn a_stored_log_of_states_gives_way_to_conditions() {
    let entry = |type_| json!({"type": type_, "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"});
    let log = ["initializing", "ready", "initializing", "ready"].map(entry);
    let stored = serde_json::from_value(json!({"state": "ready", "conditions": log})).unwrap();
    let status = status("", &with_proxies("P P J", "P P"), &stored);
    assert_eq!(true_conditions(&status), ["initializing"]);
    assert!(status.conditions.iter().all(|it| it.last_transition_time.as_ref().unwrap().0 == NOW));
}

#[rstest]
#[case::unassigned("[]", "", State::Initializing)]
#[case::an_address("[{ip: 192.0.2.1}]", "192.0.2.1", State::Ready)]
#[case::a_name_wins("[{ip: 192.0.2.1, hostname: lb.example.com}]", "lb.example.com", State::Ready)]
fn behind_a_load_balancer(#[case] ingress: &str, #[case] host: &str, #[case] state: State) {
    let service = "metadata: {name: db-haproxy}, spec: {type: LoadBalancer}";
    let service = yaml(&format!("{{{service}, status: {{loadBalancer: {{ingress: {ingress}}}}}}}"));
    let observed =
        Observed { children: [Live::new(SERVICE, service, "")].into_iter().collect(), ..with_proxies("P P P", "P P") };
    let status = status("", &observed, &Status::default());
    assert_eq!((status.host.as_str(), status.state), (host, Some(state)));
}

#[rstest]
#[case(59, "")]
#[case(61, "db-pxc-2: Unschedulable: no node fits")]
fn a_pod_is_unschedulable_only_after_a_minute(#[case] seconds: i64, #[case] expected: &str) {
    let mut observed = observed("P P -");
    observed.database.pods[2].unschedulable = Some((NOW - SignedDuration::from_secs(seconds), "no node fits".into()));
    assert_eq!(status("", &observed, &Status::default()).pxc.message, expected);
}

#[test]
fn a_stored_record_opens_whole() {
    let order = json!({
        "pod": "db-pxc-1", "podUid": "u", "incarnation": "i", "position": "a:5", "forced": true, "newHistory": true,
    });
    let stored =
        json!({"uuid": "a", "members": 3, "resuming": true, "waitingSince": "2027-01-15T08:00:00Z", "order": order});
    let status: Status = serde_json::from_value(json!({"galera": stored})).unwrap();
    assert_eq!(json!(status.galera), stored);
}
