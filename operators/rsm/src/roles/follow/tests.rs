use jiff::SignedDuration;
use proptest::prelude::*;
use rstest::rstest;

use super::*;
use crate::fixtures::{NOW, members, seeded, spec};

/// Pods that are relabelled pass by pass.
struct Pods {
    members: Vec<Member>,
    now: jiff::Timestamp,
}

impl Pods {
    fn new(pods: &str) -> Self {
        Self { members: members(pods), now: NOW }
    }

    fn pass(&mut self, events: &[Testimony], polled: &[Testimony]) -> &mut Self {
        let marks = follow(Roster { spec: &spec("{}"), members: &self.members, now: self.now }, events, polled);
        self.members.iter_mut().zip(marks).for_each(|(member, marks)| member.marks = marks);
        self
    }

    fn event(&mut self, testimony: Testimony) -> &mut Self {
        self.pass(&[testimony], &[])
    }

    fn labels(&self) -> String {
        self.members.iter().map(|it| it.marks.role.as_deref().unwrap_or("none")).collect::<Vec<_>>().join(", ")
    }

    fn marks(&self) -> Vec<RoleMarks> {
        self.members.iter().map(|member| member.marks.clone()).collect()
    }
}

/// Pod `ordinal` reports the probe output `output` at `time`.
fn says(ordinal: usize, time: u64, output: &str) -> Testimony {
    let finding = Finding::from_output(output).unwrap();
    Testimony { pod: format!("db-{ordinal}"), pod_uid: format!("uid-{ordinal}"), time, finding }
}

#[rstest]
#[case::spelled_as_in_the_spec("FOLLOWER", Some(("follower", "Readonly")))]
#[case::unknown("witness", None)]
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
        Pods::new("none").event(Testimony { pod_uid: "earlier".into(), ..says(0, 9, "leader") }).labels(),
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
#[case::the_newer_claim_wins("none, none", 200, "none, leader")]
#[case::even_if_carrying_it_cost_readiness("none, none unready", 200, "none, leader")]
#[case::the_older_claim_loses("none, none", 50, "leader, none")]
#[case::unless_the_holder_is_not_ready("none unready, none", 50, "none, leader")]
#[case::or_terminating("none terminating, none", 50, "none, leader")]
fn only_one_pod_is_labelled_leader(#[case] pods: &str, #[case] time: u64, #[case] expected: &str) {
    assert_eq!(Pods::new(pods).event(says(0, 100, "leader")).event(says(1, time, "leader")).labels(), expected);
}

#[rstest]
#[case::to_a_live_leader("none, none", "leader, follower")]
#[case::not_to_a_dead_one("none unready, none", "none, follower")]
fn a_withdrawn_claim_returns_the_label(#[case] pods: &str, #[case] expected: &str) {
    let mut pods = Pods::new(pods);
    pods.event(says(0, 100, "leader")).event(says(1, 200, "leader")).event(says(1, 300, "follower"));
    assert_eq!(pods.labels(), expected);
}

#[test]
fn claims_are_contested_only_when_both_outlast_a_handover() {
    let both = [says(0, 100, "leader"), says(1, 200, "leader")];
    let mut pods = Pods::new("none, none");
    assert!(!pods.pass(&both, &both).members[0].marks.contested);
    pods.now += SignedDuration::from_secs(10);
    assert!(!pods.pass(&both, &both[1..]).members[0].marks.contested);
    assert!(pods.pass(&both, &both).members[0].marks.contested);
    assert_eq!(pods.marks(), pods.pass(&both, &both).marks(), "the labels must not flap");
    assert_eq!(pods.labels(), "none, leader");
    assert!(!pods.event(says(0, 300, "follower")).members[0].marks.contested);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_order_of_reports_does_not_matter(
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
            outcomes.push(pods.labels());
        }
        prop_assert_eq!(&outcomes[0], &outcomes[1]);
    }
}
