use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Pod, PodStatus};
use rstest::rstest;

use super::*;
use crate::{
    Partial,
    machines::{Machine, Machines},
    workload::{Placement, PodInfo},
};

/// A pod on node `a` that was created at the epoch.
fn pod(status: &str) -> PodInfo<u8> {
    let pod = format!("{{metadata: {{name: db-0, uid: pod}}, spec: {{nodeName: a}}, status: {status}}}");
    PodInfo::of(&serde_saphyr::from_str::<Partial<Pod, PodStatus, Placement>>(&pod).unwrap(), 0)
}

fn with_container(state: &str) -> String {
    format!("{{containerStatuses: [{{name: db, image: 'db:9', {state}}}]}}")
}

fn crashed(message: &str, state: &str) -> String {
    with_container(&format!("state: {state}, lastState: {{terminated: {{exitCode: 1, message: '{message}'}}}}"))
}

fn around(is_ready: bool) -> Surroundings {
    let warning =
        |about: &str, message: &str| KubernetesWarning { about: about.into(), time: None, message: message.into() };
    let used = vec![Machine { name: "a".into(), is_ready, ..Machine::default() }];
    let warnings = vec![warning("pod", "secret tls not found"), warning("set", "exceeded quota")];
    Surroundings { machines: Machines { used, has_spare: true }, warnings }
}

fn diagnose(pods: &[Option<&PodInfo<u8>>], around: &Surroundings, previous: &[MemberStatus], second: i64) -> Members {
    let members = pods.iter().enumerate().map(|(ordinal, pod)| Member {
        name: format!("db-{ordinal}"),
        pod: *pod,
        due_from: Some(("db", "set")),
        role: None,
        serves: false,
        finding: None,
    });
    Members::new(members, around, previous, Timestamp::from_second(second).unwrap())
}

#[rstest]
#[case("{conditions: [{type: PodScheduled, status: 'False', message: no cpu.}]}", "Unschedulable", "no cpu")]
#[case(&with_container("state: {waiting: {reason: ContainerCreating}}"), "MountFailed", "secret tls not found")]
#[case(&with_container("state: {waiting: {reason: ErrImagePull, message: denied}}"), "ImagePullFailed", "denied")]
#[case(
    &with_container("state: {waiting: {reason: CreateContainerConfigError, message: no key}}"),
    "ContainerNotStarted",
    "no key"
)]
#[case(&crashed("bad option", "{waiting: {reason: CrashLoopBackOff}}"), "ContainerCrashing", "code 1: bad option")]
#[case::only_the_end_of_a_long_log(&crashed(&format!("{} why", "é".repeat(999)), "{}"), "ContainerCrashing", "é why")]
fn a_pod_is_diagnosed_after_its_grace(#[case] status: &str, #[case] reason: &str, #[case] ending: &str) {
    let early = diagnose(&[Some(&pod(status))], &around(true), &[], 14);
    assert_eq!((early.causes(), early.recheck_after.unwrap().as_secs()), (Vec::new(), 1));

    let causes = diagnose(&[Some(&pod(status))], &around(true), &early.statuses, 15).causes();
    assert_eq!(causes[0].reason, reason);
    assert!(causes[0].message.ends_with(ending) && causes[0].message.len() < 500, "{causes:?}");
}

#[test]
fn missing_pods_share_one_diagnosis_and_one_warning() {
    let first = diagnose(&[None, None], &around(true), &[], 100);
    assert_eq!(first.causes(), []);
    let second = diagnose(&[None, None], &around(true), &first.statuses, 115);
    let expected = "db-0, db-1: StatefulSet db has not created the pod: exceeded quota";
    assert_eq!(second.causes(), [Cause::new("PodNotCreated", expected)]);
    assert_eq!(second.warnings().len(), 1);
    assert_eq!(diagnose(&[None, None, None], &around(true), &second.statuses, 200).warnings(), []);
}

#[test]
fn a_crash_loop_keeps_one_diagnosis_until_the_container_stays_up() {
    let running = pod(&crashed("second", "{running: {startedAt: '1970-01-01T00:00:30Z'}}"));
    assert_eq!(diagnose(&[Some(&running)], &around(true), &[], 40).causes(), []);

    let first = diagnose(&[Some(&pod(&crashed("first", "{waiting: {}}")))], &around(true), &[], 20).statuses;
    assert_eq!(diagnose(&[Some(&running)], &around(true), &first, 40).statuses, first);
    assert_eq!(diagnose(&[Some(&running)], &around(true), &first, 90).causes(), []);
}

#[test]
fn a_silent_machine_is_named_at_once_and_in_every_false_condition() {
    let diagnoses = diagnose(&[Some(&pod("{}"))], &around(false), &[], 0).causes();
    let health = Health { unavailable: Some(Cause::new("NoLeader", "no pod leads")), diagnoses, ..Health::default() };
    let [available, ready, _, degraded] = health.conditions(&Conditions::after(&[], None, Timestamp::UNIX_EPOCH));
    for (condition, reason) in [(available, "NoLeader"), (ready, "NoLeader"), (degraded, "NodeNotReady")] {
        assert_eq!(condition.reason, reason);
        assert!(condition.message.contains("db-0: node a is not Ready"), "{condition:?}");
    }
}

#[rstest]
#[case::two_of_three_share(2, true, Some("SharedNode"))]
#[case::any_loss_stops_it(1, true, Some("TooFewMembers"))]
#[case::it_can_spare_both(3, true, Some("Spread"))]
#[case::there_is_only_one_machine(2, false, None)]
fn redundancy(#[case] fatal: usize, #[case] has_spare: bool, #[case] expected: Option<&str>) {
    let (pod, mut around) = (pod("{}"), around(true));
    around.machines.has_spare = has_spare;
    let members = diagnose(&[Some(&pod), Some(&pod)], &around, &[], 0);
    let conditions = Conditions::after(&[], None, Timestamp::UNIX_EPOCH);
    let (condition, warning) = members.redundancy(&conditions, |loss| loss.lost.len() >= fatal);
    assert_eq!(condition.as_ref().map(|it| &*it.reason), expected);
    assert_eq!(warning.is_some(), expected == Some("SharedNode"));
}

#[rstest]
#[case::it_can_spare_one_more(3, "Spread")]
#[case::it_cannot(2, "MembersDown")]
fn a_member_that_is_down_counts_as_lost_already(#[case] fatal: usize, #[case] expected: &str) {
    let (pods, around) = ([Some(&pod("{}")), None], Surroundings { warnings: Vec::new(), ..around(true) });
    let members = diagnose(&pods, &around, &diagnose(&pods, &around, &[], 0).statuses, 15);
    let conditions = Conditions::after(&[], None, Timestamp::UNIX_EPOCH);
    let (condition, warning) = members.redundancy(&conditions, |loss| loss.lost.len() + loss.down.len() >= fatal);
    assert_eq!((&*condition.unwrap().reason, warning), (expected, None));
}
