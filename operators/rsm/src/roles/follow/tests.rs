use jiff::SignedDuration;
use proptest::prelude::*;
use rstest::rstest;

use super::*;
use crate::{
    fixtures::{NOW, members, seeded, spec},
    observe::Restart,
};

/// Pods that are relabelled pass by pass.
struct Pods {
    members: Vec<Member>,
    now: jiff::Timestamp,
}

impl Pods {
    fn new(pods: &str) -> Self {
        Self { members: members(pods), now: NOW }
    }

    fn pass(&mut self, events: &[RoleReport], polled: &[RoleReport]) -> &mut Self {
        let marks = follow(Roster { spec: &spec("{}"), members: &self.members, now: self.now }, events, polled);
        self.members.iter_mut().zip(marks).for_each(|(member, marks)| member.marks = marks);
        self
    }

    fn event(&mut self, role_report: RoleReport) -> &mut Self {
        self.pass(&[role_report], &[])
    }

    fn labels(&self) -> String {
        self.members.iter().map(|it| it.marks.role.as_deref().unwrap_or("none")).collect::<Vec<_>>().join(", ")
    }

    fn marks(&self) -> Vec<RoleMarks> {
        self.members.iter().map(|member| member.marks.clone()).collect()
    }
}

/// Pod `ordinal` reports the probe output `output` at `time`.
fn says(ordinal: usize, time: u64, output: &str) -> RoleReport {
    let finding = Finding::from_output(output).unwrap();
    RoleReport { pod: format!("db-{ordinal}"), pod_uid: format!("uid-{ordinal}"), time, finding, changed_from: None }
}

/// The agent of pod `ordinal` saw it change from follower to leader at `time`.
fn is_promoted(ordinal: usize, time: u64) -> RoleReport {
    RoleReport { changed_from: Some("follower".into()), ..says(ordinal, time, "leader") }
}

#[rstest]
#[case::spelled_as_in_the_spec("FOLLOWER", Some(("follower", "Readonly")))]
#[case::unknown("arbitrator_source", None)]
#[case::empty("", None)]
fn a_report_sets_or_clears_both_labels(#[case] output: &str, #[case] expected: Option<(&str, &str)>) {
    let marks = Pods::new("none").event(says(0, 1, "leader")).event(says(0, 2, output)).marks().remove(0);
    assert_eq!(marks.role.as_deref().zip(marks.access_mode.as_deref()), expected);
    assert_eq!((marks.role.is_some(), marks.access_mode.is_some()), (expected.is_some(), expected.is_some()));
    assert_eq!(marks.version, Some(2));
}

#[test]
fn a_report_from_a_pods_predecessor_is_dropped() {
    assert_eq!(
        Pods::new("none").event(RoleReport { pod_uid: "earlier".into(), ..says(0, 9, "leader") }).labels(),
        "none"
    );
}

#[test]
fn terms_are_compared_as_numbers_and_never_with_times() {
    let mut pods = Pods::new("none, none");
    pods.event(says(1, 5000, "learner")).event(says(0, 1, "9,db-0,leader\n9,db-1,follower"));
    assert_eq!(pods.labels(), "leader, follower");
    pods.event(says(0, 2, "10,db-0,follower\n10,db-1,leader")).event(says(1, 6000, "9,db-0,leader\n9,db-1,follower"));
    assert_eq!(pods.labels(), "follower, leader");
}

#[test]
fn a_snapshot_labels_every_member_that_it_names_and_no_stranger() {
    let mut pods = Pods::new("none, none, none");
    pods.event(says(1, 1, "3,other-0,leader\n3,db-0,follower\n3,db-2,leader"));
    assert_eq!(pods.labels(), "follower, none, leader");
}

#[test]
fn an_old_snapshot_does_not_label_a_replacement_pod() {
    let mut pods = Pods::new("none, none");
    pods.members[1].created = NOW;
    assert_eq!(pods.event(says(0, 1, "3,db-0,leader\n3,db-1,follower")).labels(), "leader, none");
}

#[test]
fn only_a_poll_is_applied_at_an_equal_version() {
    let mut pods = Pods::new("none");
    pods.event(says(0, 1, "3,db-0,learner")).event(says(0, 2, "3,db-0,follower"));
    assert_eq!(pods.labels(), "learner");
    assert_eq!(pods.pass(&[], &[says(0, 2, "3,db-0,follower")]).labels(), "follower");
}

#[test]
fn a_pod_that_has_no_role_is_believed_over_its_peers() {
    let polled = [says(0, 1, "3,db-0,leader\n3,db-1,follower"), says(1, 2, "")];
    let mut pods = Pods::new("none, none");
    assert_eq!(pods.pass(&polled, &polled).labels(), "leader, none");
    assert_eq!(pods.marks(), pods.pass(&polled, &polled).marks(), "the labels must not flap");
}

#[rstest]
#[case::a_restarted_former_leader_does_not("none, none", says(1, 200, "leader"), "leader, none")]
#[case::nor_from_a_holder_that_only_blinked("none unready lately, none", says(1, 200, "leader"), "leader, none")]
#[case::nor_does_one_that_says_it_led_before(
    "none, none",
    RoleReport { changed_from: Some("leader".into()), ..says(1, 200, "leader") },
    "leader, none"
)]
#[case::a_promotion_does("none, none", is_promoted(1, 200), "none, leader")]
#[case::even_if_carrying_it_cost_readiness("none, none unready", is_promoted(1, 200), "none, leader")]
#[case::or_the_holder_restarted_after_it("none, none", is_promoted(1, 50), "none, leader")]
#[case::any_claim_does_if_the_holder_is_down("none unready, none", says(1, 50, "leader"), "none, leader")]
#[case::or_terminating("none terminating, none", says(1, 50, "leader"), "none, leader")]
fn what_takes_the_label_from_a_leader(#[case] pods: &str, #[case] claim: RoleReport, #[case] expected: &str) {
    let mut pods = Pods::new(pods);
    pods.members[0].marks = Pods::new("none").event(says(0, 100, "leader")).marks().remove(0);
    assert_eq!(pods.event(claim).labels(), expected);
}

#[rstest]
#[case::higher(4, "none, leader")]
#[case::equal(3, "leader, none")]
fn only_a_higher_term_takes_the_label(#[case] term: u64, #[case] expected: &str) {
    let mut pods = Pods::new("none, none");
    pods.event(says(0, 1, "3,db-0,leader")).event(says(1, 2, &format!("{term},db-1,leader")));
    assert_eq!(pods.labels(), expected);
}

#[rstest]
#[case::just_before(98, Some(99), "leader, none")]
#[case::and_not_yet_shown_to_run(98, None, "leader, none")]
#[case::long_before(10, Some(11), "none, leader")]
fn a_change_of_role_at_a_restart_is_no_promotion(
    #[case] stopped: i64,
    #[case] started: Option<i64>,
    #[case] expected: &str,
) {
    let at = |second| jiff::Timestamp::from_second(second).unwrap();
    let mut pods = Pods::new("none, none");
    pods.members[1].restarts = vec![Restart { stopped: at(stopped), started: started.map(at) }];
    assert_eq!(pods.event(says(0, 1, "leader")).event(is_promoted(1, 100_000_000)).labels(), expected);
}

#[rstest]
#[case::an_earlier_one_arrives_late(200, 100, "leader, none")]
#[case::a_later_one(100, 200, "none, leader")]
#[case::the_holders_is_dated_in_the_future(u64::MAX, 200, "none, leader")]
fn of_two_promotions_the_later_wins(#[case] first: u64, #[case] second: u64, #[case] expected: &str) {
    let both = [is_promoted(0, first), is_promoted(1, second)];
    assert_eq!(Pods::new("none, none").pass(&both[..1], &[]).pass(&both, &[]).pass(&both, &both).labels(), expected);
}

#[test]
fn a_stored_date_in_the_future_does_not_outrank_a_poll() {
    let mut pods = Pods::new("none");
    assert_eq!(pods.event(says(0, u64::MAX, "leader")).pass(&[], &[says(0, 5, "follower")]).labels(), "follower");
}

#[test]
fn a_poll_does_not_undo_what_the_agent_has_said_since() {
    let (mut pods, since) = (Pods::new("none"), [says(0, 9, "leader")]);
    assert_eq!(pods.pass(&since, &[]).pass(&since, &[says(0, 5, "follower")]).labels(), "leader");
}

#[test]
fn a_contender_gets_the_label_only_when_its_rival_follows() {
    let both = [says(0, 100, "leader"), says(1, 200, "leader")];
    let mut pods = Pods::new("none, none");
    pods.pass(&both, &both).now += SignedDuration::from_secs(10);
    assert_eq!(pods.pass(&both, &both).event(says(0, 300, "")).labels(), "none, none");
    assert_eq!(pods.event(says(0, 400, "leader")).labels(), "leader, none");
    assert_eq!(pods.event(says(0, 500, "follower")).labels(), "follower, leader");
}

#[rstest]
#[case::to_a_live_leader("none, none", "leader, follower")]
#[case::not_to_a_dead_one("none unready, none", "none, follower")]
fn a_withdrawn_claim_returns_the_label(#[case] pods: &str, #[case] expected: &str) {
    let mut pods = Pods::new(pods);
    pods.event(says(0, 100, "leader")).event(is_promoted(1, 200)).event(says(1, 300, "follower"));
    assert_eq!(pods.labels(), expected);
}

#[test]
fn claims_are_contested_only_when_both_outlast_a_handover() {
    let both = [says(0, 100, "leader"), is_promoted(1, 200)];
    let mut pods = Pods::new("none, none");
    assert!(pods.pass(&both, &both).members[0].marks.rival.is_none());
    pods.now += SignedDuration::from_secs(10);
    assert!(pods.pass(&both, &both[1..]).members[0].marks.rival.is_none());
    assert!(pods.pass(&both, &both).members[0].marks.rival.is_some());
    assert_eq!(pods.marks(), pods.pass(&both, &both).marks(), "the labels must not flap");
    assert_eq!(pods.labels(), "none, leader");
    assert!(pods.event(says(0, 300, "follower")).members[0].marks.rival.is_none());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_order_of_reports_does_not_change_what_each_pod_is_taken_to_say(
        (reports, shuffled) in prop::collection::vec((0..3usize, "leader|follower|learner|"), 1..8)
            .prop_map(|reports| reports.into_iter().zip(1..).collect::<Vec<_>>())
            .prop_flat_map(|reports| (Just(reports.clone()), Just(reports).prop_shuffle())),
    ) {
        let mut outcomes = Vec::new();
        for order in [reports, shuffled] {
            let mut pods = Pods::new("none, none, none");
            for ((pod, role), time) in order {
                prop_assert!(pods.event(says(pod, time, &role)).labels().matches("leader").count() <= 1);
            }
            // Which of two rivals has the label does depend on who had it first.
            let claim = |it: RoleMarks| it.overruled.or(it.role);
            outcomes.push(pods.marks().into_iter().map(claim).collect::<Vec<_>>());
        }
        prop_assert_eq!(&outcomes[0], &outcomes[1]);
    }
}
