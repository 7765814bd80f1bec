//! The rules that decide whether a data pod may be deleted. Whole flows are scenarios of the simulator.

use std::sync::Arc;

use jiff::Timestamp;
use proptest::prelude::*;
use quorate_common::{
    child::Live,
    replacement::Verdict,
    workload::{PodInfo, StatefulSetInfo},
};
use rstest::rstest;
use serde_json::json;

use super::{Plan, Problem, Step, Wait, replacement, restart, sync::Sync};
use crate::{
    Settings,
    engine::{NodeType, data_id, management_id, management_nodes},
    fixtures::{names, seeded, snapshot},
    management::{Group, Node, NodeKind, NodeState},
    observe::{Claim, Observed, Pod, Program, STATEFUL_SET, Workload},
    resources::Cluster,
    snapshot::Addition,
};

/// Whether the data pods are ephemeral.
const CLAIMS: bool = false;
const EMPTY_DIRS: bool = true;

fn pod(node_type: NodeType, ordinal: u8) -> Pod {
    let name = names().pod(node_type, ordinal);
    Pod {
        info: PodInfo {
            uid: name.clone(),
            name,
            ordinal,
            revision: "new".to_owned(),
            passes_probes: true,
            ..PodInfo::default()
        },
        node_type,
        config_version: None,
        key_id: None,
        has_recorded_layout: true,
        id: match node_type {
            NodeType::Management => management_id(ordinal),
            _ => None,
        },
        is_ephemeral: false,
        mounts_certificate: true,
        running_since: None,
        program: Program::Runs,
        has_started: true,
        lacks_agent: false,
    }
}

fn workload(pods: Vec<Pod>) -> Workload {
    let live = Arc::new(Live::new(STATEFUL_SET, serde_json::from_value(json!({"metadata": {}})).unwrap(), "us"));
    Workload {
        set: Some(StatefulSetInfo { update_revision: Some("new".to_owned()), ..StatefulSetInfo::of(&live).unwrap() }),
        pods,
    }
}

/// A letter for each data pod, in upper case if it is outdated: started, `u`ngrouped, `b`ooting, `d`own with its
/// container running, `c`rashed, `p`ending or `t`erminating.
fn observed(copies: u8, data: &str) -> Observed {
    let connected =
        |it| Node::new(management_id(it).unwrap(), NodeKind::Management, NodeState::Connected, Group::Unknown);
    let mut view: Vec<_> = (0..management_nodes(copies)).map(connected).collect();
    let mut pods = Vec::new();
    for (letter, ordinal) in data.chars().zip(0..) {
        let member = Group::Member((ordinal / copies).into());
        let (state, group, program) = match letter.to_ascii_lowercase() {
            's' | 't' => (NodeState::Started, member, Program::Runs),
            'u' => (NodeState::Started, Group::Unassigned, Program::Runs),
            'b' => (NodeState::Starting, Group::Unknown, Program::Runs),
            'd' => (NodeState::NoContact, Group::Unknown, Program::Runs),
            'c' => (NodeState::NoContact, Group::Unknown, Program::Stopped),
            _ => (NodeState::NoContact, Group::Unknown, Program::NeverRan),
        };
        view.push(Node::new(data_id(copies, ordinal).unwrap(), NodeKind::Data, state, group));
        let mut pod = Pod { program, id: data_id(copies, ordinal), ..pod(NodeType::Data, ordinal) };
        pod.info.revision = if letter.is_uppercase() { "old" } else { "new" }.to_owned();
        pod.info.passes_probes = "sSuU".contains(letter);
        pod.info.deletion_deadline = "tT".contains(letter).then_some(Timestamp::MAX);
        pods.push(pod);
    }
    let management = workload((0..management_nodes(copies)).map(|it| pod(NodeType::Management, it)).collect());
    let mut observed = Observed { data: workload(pods), servers: workload(Vec::new()), ..Observed::default() };
    observed.polled.views = management.pods.iter().map(|pod| (pod.uid.clone(), view.clone())).collect();
    Observed { management, ..observed }
}

/// The ordinals of the data pods that `decide` deletes, and the rest of its plan.
fn deleted(
    copies: u8,
    is_ephemeral: bool,
    observed: &mut Observed,
    decide: impl FnOnce(&mut Plan, &Sync<'_>),
) -> (Vec<u8>, Plan) {
    observed.data.pods.iter_mut().for_each(|pod| pod.is_ephemeral = is_ephemeral);
    let count = observed.data.pods.len();
    let mut snapshot = snapshot(&format!("redundancyLevel: {copies}, dataNode: {{nodeCount: {count}}}"));
    if count == 6 && copies == 2 {
        (snapshot.ungrouped_from, snapshot.addition) = (Some(4), Some(Addition { replicas: 6 }));
    }
    let (names, mut plan) = (names(), Plan::default());
    let cluster = Cluster::new(&names, &snapshot);
    decide(
        &mut plan,
        &Sync {
            cluster: &cluster,
            settings: &Settings::default(),
            observed,
            is_first_start: false,
            replacing: None,
            holder: None,
        },
    );
    let ordinal = |step: &Step| match step {
        Step::Delete { name, .. } => NodeType::of_pod(name).unwrap().2,
        other => panic!("{other:?}"),
    };
    (plan.steps.iter().map(ordinal).collect(), plan)
}

fn wave(copies: u8, observed: &mut Observed) -> (Vec<u8>, Option<Wait>) {
    let (ordinals, plan) =
        deleted(copies, CLAIMS, observed, |plan, sync| plan.progress.wait = restart::next_wave(plan, sync).err());
    (ordinals, plan.progress.wait)
}

#[rstest]
#[case::first_members_first(2, "SSSS", &[0, 2])]
#[case::then_the_second(2, "sSsS", &[1, 3])]
#[case::a_wave_that_was_cut_short_is_finished(2, "sSSS", &[2])]
#[case::three_copies(3, "sSSsSS", &[1, 4])]
#[case::nodes_without_a_group_are_in_no_wave(2, "SSUU", &[0])]
#[case::and_go_last_one_by_one(2, "ssUU", &[2])]
#[case::not_while_another_group_is_short(2, "SSsd", &[])]
#[case::not_while_a_pod_terminates(2, "SSsT", &[])]
#[case::never_the_only_copy(1, "SS", &[])]
fn waves(#[case] copies: u8, #[case] data: &str, #[case] expected: &[u8]) {
    assert_eq!(wave(copies, &mut observed(copies, data)).0, expected);
}

#[rstest]
#[case::one_does_not_answer(|it: &mut Observed| drop(it.polled.views.pop_first()), Wait::Agreement)]
#[case::one_has_lost_the_other(|it: &mut Observed| it.polled.views.values_mut().next().unwrap()[1].state = NodeState::NoContact, Wait::Agreement)]
#[case::one_has_lost_a_data_node(|it: &mut Observed| it.polled.views.values_mut().next().unwrap()[3].state = NodeState::NoContact, Wait::Agreement)]
#[case::rows_are_moving(|it: &mut Observed| it.polled.is_reorganising = true, Wait::Reorganisation)]
fn a_wave_needs_both_management_nodes_and_still_rows(#[case] spoil: fn(&mut Observed), #[case] expected: Wait) {
    let mut observed = observed(2, "SS");
    spoil(&mut observed);
    assert_eq!(wave(2, &mut observed), (Vec::new(), Some(expected)));
}

#[rstest]
#[case::pending("PS", EMPTY_DIRS, &[0])]
#[case::pending_with_no_copy_left("PC", EMPTY_DIRS, &[0])]
#[case::crashed_beside_a_copy("CS", EMPTY_DIRS, &[0])]
#[case::stuck_before_its_start("DS", EMPTY_DIRS, &[0])]
#[case::recovering("BS", CLAIMS, &[])]
#[case::up_to_date("cS", CLAIMS, &[])]
#[case::claims_outlive_their_pods("CC", CLAIMS, &[0, 1])]
#[case::empty_dirs_do_not("CC", EMPTY_DIRS, &[])]
#[case::another_group_is_no_copy("CCSS", EMPTY_DIRS, &[])]
#[case::new_nodes_hold_nothing_yet("SSSSCC", EMPTY_DIRS, &[4, 5])]
fn stopped_and_outdated_pods(#[case] data: &str, #[case] is_ephemeral: bool, #[case] expected: &[u8]) {
    assert_eq!(deleted(2, is_ephemeral, &mut observed(2, data), restart::replace_stopped).0, expected);
}

#[rstest]
#[case::perhaps_only_overloaded(true, 89, &[])]
#[case::down_for_long(true, 90, &[0])]
#[case::never_started(false, 0, &[0])]
fn an_unready_and_outdated_server(#[case] has_started: bool, #[case] seconds: i64, #[case] expected: &[u8]) {
    let mut server = Pod { has_started, ..pod(NodeType::Server, 0) };
    (server.info.revision, server.info.passes_probes) = ("old".to_owned(), false);
    let now = Timestamp::from_second(seconds).unwrap();
    let mut observed = Observed { servers: workload(vec![server]), now, ..observed(2, "ss") };
    assert_eq!(deleted(2, CLAIMS, &mut observed, restart::replace_stopped).0, expected);
    // On an emptyDir it may hold anything, and it cannot be asked.
    observed.servers.pods[0].is_ephemeral = true;
    assert_eq!(deleted(2, CLAIMS, &mut observed, restart::replace_stopped).0, [0u8; 0]);
}

#[test]
fn a_node_that_no_management_node_vouches_for_may_be_running() {
    let mut observed = observed(2, "DS");
    observed.polled.views.clear();
    assert_eq!(deleted(2, CLAIMS, &mut observed, restart::replace_stopped).0, [0u8; 0]);
}

#[test]
fn a_pod_with_the_old_key_gets_time_to_bring_its_group_back() {
    let mut observed = observed(2, "bC");
    observed.data.pods[1].key_id = Some("old".to_owned());
    assert_eq!(deleted(2, CLAIMS, &mut observed, restart::replace_stopped).0, [0u8; 0]);

    observed.now = Timestamp::from_second(90).unwrap();
    assert_eq!(deleted(2, CLAIMS, &mut observed, restart::replace_stopped).0, [1]);
    let (ordinals, plan) = deleted(2, EMPTY_DIRS, &mut observed, restart::replace_stopped);
    assert_eq!((ordinals, plan.problems), (Vec::new(), vec![Problem::LastCopy("db-ndbmtd-1".to_owned())]));
}

#[rstest]
#[case::lost_beside_a_partner("ps", |_: &mut Observed| {}, true)]
#[case::lost_while_another_group_is_short("pssd", |_: &mut Observed| {}, true)]
#[case::lost_with_one_management_node("ps", |it: &mut Observed| drop(it.polled.views.pop_first()), true)]
#[case::another_group_is_no_copy("pdss", |_: &mut Observed| {}, false)]
#[case::the_partner_is_starting("pb", |_: &mut Observed| {}, false)]
#[case::the_partner_is_stopping("pt", |_: &mut Observed| {}, false)]
#[case::the_partners_claim_is_being_deleted("ps", |it: &mut Observed| it.claims[1].is_terminating = true, false)]
#[case::one_has_lost_the_partner("psss", |it: &mut Observed| it.polled.views.values_mut().next().unwrap()[3].state = NodeState::NoContact, false)]
#[case::running("ss", |_: &mut Observed| {}, true)]
#[case::running_while_another_group_is_short("sssd", |_: &mut Observed| {}, false)]
#[case::running_with_one_management_node("ss", |it: &mut Observed| drop(it.polled.views.pop_first()), false)]
#[case::running_while_rows_move("ss", |it: &mut Observed| it.polled.is_reorganising = true, false)]
fn giving_up_the_first_data_node(#[case] data: &str, #[case] spoil: fn(&mut Observed), #[case] is_safe: bool) {
    let mut observed = observed(2, data);
    let claim = |pod: &Pod| Claim {
        name: pod.name.clone(),
        uid: String::new(),
        version: String::new(),
        node_type: NodeType::Data,
        ordinal: pod.ordinal,
        owners: Vec::new(),
        groups: None,
        size: Default::default(),
        has_class: true,
        is_terminating: false,
    };
    observed.claims = observed.data.pods.iter().map(claim).collect();
    spoil(&mut observed);
    deleted(2, CLAIMS, &mut observed, |_, sync| {
        assert_eq!(replacement::can_spare_data_node(sync, 0) == Verdict::Safe, is_safe);
    });
}

#[test]
fn no_wave_begins_while_a_server_is_being_replaced() {
    let (ordinals, plan) = deleted(2, CLAIMS, &mut observed(2, "SS"), |plan, sync| {
        plan.progress.wait = restart::next_wave(plan, &Sync { replacing: Some("db-mysqld-0"), ..*sync }).err();
    });
    assert_eq!((ordinals, plan.progress.wait), (Vec::new(), Some(Wait::Replacement("db-mysqld-0".to_owned()))));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_plan_takes_the_last_started_node_of_a_group(copies in 1..=4u8, data in "[sS]{12}|[sSsSsSsSbBdDcCpPtT]{12}") {
        let mut observed = observed(copies, &data);
        let (ordinals, _) = deleted(copies, CLAIMS, &mut observed, |plan, sync| {
            restart::replace_stopped(plan, sync);
            plan.progress.wait = restart::next_wave(plan, sync).err();
        });
        for group in observed.data.pods.chunks(copies.into()) {
            let lost = group.iter().filter(|pod| pod.is_ready() && ordinals.contains(&pod.ordinal)).count();
            prop_assert!(lost == 0 || (lost == 1 && copies > 1 && group.iter().all(|pod| pod.is_ready())));
        }
    }
}
