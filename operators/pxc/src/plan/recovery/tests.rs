use proptest::prelude::*;
use rstest::rstest;

use super::*;
use crate::{
    crd::status::Record,
    fixtures::{resource, seeded},
    plan::testing::observed,
};

fn record(uuid: Option<&str>) -> Record {
    Record { uuid: uuid.map(Into::into), members: 3, waiting_since: Some(Timestamp::UNIX_EPOCH), ..Record::default() }
}

fn planned(record: &Record, observed: &Observed, automatic: bool, forced: Option<&str>) -> Plan {
    let options = RecoveryOptions {
        names: &Names::of(&resource("{}")),
        size: Some(3),
        paused: false,
        has_ephemeral_data: false,
        automatic,
        forced,
    };
    let mut plan = Plan::new(record.clone().into());
    recover(&mut plan, &options, observed);
    plan
}

/// The pod that is sent an order, or else the problem's name.
fn outcome(plan: &Plan) -> String {
    let sent = plan.steps.iter().find_map(|step| match step {
        Step::Custom(Action::Order { pod, .. }) => Some(pod.clone()),
        _ => None,
    });
    if let Some(pod) = &sent {
        assert_eq!(Some(pod), plan.intent.galera.order.as_ref().map(|order| &order.pod), "an order must be on record");
    }
    let problem = || {
        Some(
            format!("{:?}", plan.problems.iter().find(|it| **it != Problem::PrimaryLost)?)
                .split(['(', ' '])
                .next()?
                .to_owned(),
        )
    };
    sent.or_else(problem).unwrap_or_default()
}

#[rstest]
#[case::first_start(None, "empty empty empty", "db-pxc-0")]
#[case::highest_seqno(Some("a"), "a:5 a:7 a:6", "db-pxc-1")]
#[case::lowest_ordinal_on_a_tie(Some("a"), "a:5 a:7 a:7", "db-pxc-1")]
#[case::a_wiped_ordinal_0(Some("a"), "empty a:5 a:6", "db-pxc-2")]
#[case::not_the_zero_uuid_though_marked_safe(Some("a"), "unknown! a:5 a:5", "db-pxc-1")]
#[case::not_another_history(Some("a"), "b:9! a:5 a:5", "db-pxc-1")]
#[case::retained_claims(None, "empty a:5 a:6", "db-pxc-2")]
#[case::retained_claims_of_two_clusters(None, "b:9 a:5 a:6", "ConflictingHistories")]
#[case::every_volume_lost(Some("a"), "empty empty empty", "HistoryLost")]
#[case::files_of_no_history_are_not_overwritten(None, "empty unknown empty", "HistoryLost")]
#[case::a_silent_member(Some("a"), "a:5 - a:6", "MissingMembers")]
#[case::an_absent_member(Some("a"), "a:5 a:6", "MissingMembers")]
#[case::a_server_still_runs(Some("a"), "a:5 N a:6", "MissingMembers")]
#[case::a_primary_exists(Some("a"), "a:5 P a:6", "")]
fn who_bootstraps(#[case] uuid: Option<&str>, #[case] nodes: &str, #[case] expected: &str) {
    assert_eq!(outcome(&planned(&record(uuid), &observed(nodes), true, None)), expected);
}

#[rstest]
#[case::a_crash(record(Some("a")), "a:5 a:6 a:5", "AwaitingChoice")]
#[case::a_first_start(Record::default(), "empty empty empty", "db-pxc-0")]
#[case::a_resume(Record { resuming: true, ..record(Some("a")) }, "a:5 a:6 a:5", "db-pxc-1")]
#[case::a_clean_stop(record(Some("a")), "a:6! a:5 a:5", "db-pxc-0")]
fn without_auto_recovery(#[case] record: Record, #[case] nodes: &str, #[case] expected: &str) {
    assert_eq!(outcome(&planned(&record, &observed(nodes), false, None)), expected);
}

#[rstest]
#[case::ahead("unknown a:5 a:5", 6, "NewestIsUnsafe")]
#[case::level("unknown a:5 a:5", 5, "db-pxc-1")]
#[case::alone("unknown unknown empty", 5, "NewestIsUnsafe")]
fn a_node_killed_in_a_schema_change_is_neither_chosen_nor_overwritten(
    #[case] nodes: &str,
    #[case] seqno: i64,
    #[case] expected: &str,
) {
    let mut observed = observed(nodes);
    observed.database.pods[0].report.as_mut().unwrap().doubtful = Some(Position::new("a", seqno));
    assert_eq!(outcome(&planned(&record(Some("a")), &observed, true, None)), expected);
}

#[test]
fn a_member_that_is_just_restarting_is_not_called_missing() {
    let plan = planned(&Record { waiting_since: None, ..record(Some("a")) }, &observed("a:5 - a:6"), true, None);
    assert_eq!((plan.problems, plan.requeue_after), (vec![Problem::PrimaryLost], Some(TIMEOUT)));
}

#[test]
fn a_new_resource_asks_retained_volumes_beyond_its_size() {
    let observed = Observed { retained: 5, ..observed("a:5 a:5 a:5") };
    assert_eq!(outcome(&planned(&Record { members: 0, ..record(None) }, &observed, true, None)), "MissingMembers");
}

#[test]
fn recorded_members_count_whatever_the_size() {
    let record = Record { members: 5, ..record(Some("a")) };
    assert_eq!(outcome(&planned(&record, &observed("a:5 a:5 a:5"), true, None)), "MissingMembers");
}

#[test]
fn a_node_that_has_only_just_begun_to_wait_is_asked_again() {
    let mut observed = observed("a:5 a:6 a:5");
    observed.database.pods[2].has_just_changed = true;
    assert_eq!(planned(&record(Some("a")), &observed, true, None).intent.galera.order, None);
}

#[test]
fn an_order_lapses_only_with_a_new_incarnation() {
    let ordered = planned(&record(Some("a")), &observed("a:5 a:6 a:5"), true, None).intent.galera;
    let ordered = Record { waiting_since: Some(Timestamp::UNIX_EPOCH), ..ordered };
    let silent = planned(&ordered, &observed("a:5 - a:5"), true, Some("db-pxc-0"));
    assert_eq!((outcome(&silent).as_str(), &silent.intent.galera), ("OrderUnanswered", &ordered));

    let mut restarted = observed("a:5 empty a:5");
    restarted.database.pods[1].report.as_mut().unwrap().incarnation = "second".into();
    assert_eq!(outcome(&planned(&ordered, &restarted, true, None)), "db-pxc-0");
    assert_eq!(
        planned(&ordered, &observed("J P a:5"), true, None).intent.galera,
        Record { waiting_since: None, ..record(Some("a")) }
    );
}

#[rstest]
#[case::the_best_keeps_the_history("a:5 a:6 a:5", Some("a"), false)]
#[case::one_that_is_behind("a:7 a:6 a:5", None, true)]
#[case::past_a_missing_member("- a:6 a:5", None, true)]
#[case::another_history("a:7 b:1 a:5", Some("b"), false)]
#[case::an_empty_one("a:7 empty a:5", None, false)]
fn forcing(#[case] nodes: &str, #[case] uuid: Option<&str>, #[case] new_history: bool) {
    let plan = planned(&record(Some("a")), &observed(nodes), false, Some("db-pxc-1"));
    assert!(matches!(Vec::from_iter(plan.steps.iter())[..], [Step::PatchSelf(_), Step::Custom(Action::Order { .. })]));
    assert_eq!(
        (plan.intent.galera.uuid.as_deref(), plan.intent.galera.order.unwrap().new_history),
        (uuid, new_history)
    );
}

#[rstest]
#[case::with_a_primary("P a:6 a:5", "db-pxc-1", true)]
#[case::a_stranger("a:5 a:6 a:5", "db-pxc-7", true)]
#[case::while_a_server_runs("N a:6 a:5", "db-pxc-1", false)]
fn not_forcing(#[case] nodes: &str, #[case] pod: &str, #[case] is_refused: bool) {
    let plan = planned(&record(Some("a")), &observed(nodes), true, Some(pod));
    assert_eq!(plan.intent.galera.order, None);
    assert_eq!((plan.events.len(), plan.steps.iter().count()), if is_refused { (1, 1) } else { (0, 0) });
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn whoever_is_chosen_holds_the_newest_write(words in proptest::collection::vec("[ab]:[0-3]!?|empty|unknown|[-JNZ]", 3)) {
        let plan = planned(&record(Some("a")), &observed(&words.join(" ")), true, None);
        let newest = words.iter().map(|word| word.trim_end_matches('!')).filter(|word| word.starts_with("a:")).max();
        let all_wait = words.iter().all(|word| word.len() > 1);
        prop_assert_eq!(plan.intent.galera.order.map(|order| order.position), newest.filter(|_| all_wait).map(String::from));
    }
}
