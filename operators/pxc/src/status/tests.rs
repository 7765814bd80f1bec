use quorate_common::child::Live;
use rstest::rstest;
use serde_json::json;

use super::*;
use crate::{
    fixtures::{cluster, resource, yaml},
    plan::testing::{NOW, database, observed},
};

fn status(spec: &str, observed: &Observed, previous: &Status) -> Status {
    next(&resource("{}"), Some(&cluster(spec)), previous, observed, &Plan::default()).0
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
    status.conditions[..CONDITIONS.len()].iter().filter(|it| it.status == "True").map(|it| it.type_.as_str()).collect()
}

#[test]
fn only_the_condition_of_the_current_state_is_true() {
    let mut last = Status::default();
    for (nodes, expected) in [("P P J", "initializing"), ("P P P", "Ready")].repeat(3) {
        last = status("", &with_proxies(nodes, "P P"), &last);
        assert_eq!((true_conditions(&last), last.conditions.len()), (vec![expected], 8));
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

fn condition<'a>(status: &'a Status, type_: &str) -> (&'a str, &'a str) {
    status.conditions.iter().find(|it| it.type_ == type_).map(|it| (&*it.status, &*it.reason)).unwrap()
}

#[test]
fn an_outdated_proxy_keeps_the_condition_ready_false() {
    let status = status("", &with_proxies("P P P", "P P*"), &Status::default());
    assert_eq!((status.haproxy.ready, condition(&status, "Ready")), (2, ("False", "Updating")));
}

#[rstest]
#[case::one_slow_answer(1, ("True", "Serving"))]
#[case::a_lasting_silence(8, ("False", "NotAnswering"))]
fn ready_pods_that_do_not_answer(#[case] seconds: u64, #[case] expected: (&str, &str)) {
    let mut observed = with_proxies("P P P", "P P");
    for pod in &mut observed.database.pods {
        (pod.report, pod.unanswered_for) = (None, Some(Duration::from_secs(seconds)));
    }
    assert_eq!(condition(&status("", &observed, &Status::default()), "Available"), expected);
}

#[test]
fn a_status_of_the_last_release_opens_whole() {
    let stored: serde_json::Value = yaml(
        "{state: ready, host: db-haproxy.ns, size: 5, ready: 5, message: [a note], observedGeneration: 7,
          conditions: [{type: Ready, status: 'True', reason: Ready, message: '', observedGeneration: 7,
            lastTransitionTime: '2026-01-01T00:00:00Z'}],
          pxc: {size: 3, ready: 3, status: ready, labelSelectorPath: a=b, version: '11', image: 'mysql:1'},
          haproxy: {size: 2, ready: 2, status: ready, message: m},
          galera: {uuid: a, members: 3, agentImages: {pxc: note}}}",
    );
    let opened: Status = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(json!(opened), stored);
    let next = status("", &with_proxies("P P P", "P P"), &opened);
    assert_eq!(next.conditions[1], opened.conditions[0]);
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
