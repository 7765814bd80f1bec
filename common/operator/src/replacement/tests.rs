use std::collections::BTreeMap;

use rstest::rstest;

use super::*;
use crate::{
    machines::{Machine, Volume},
    workload::Trouble,
};

/// Three members, each with one PVC, under an engine that needs no leave.
struct World {
    metadata: ObjectMeta,
    record: Option<Replacement>,
    pods: [PodInfo<u8>; 3],
    volumes: Volumes,
    machines: Machines,
    verdict: Verdict,
    second: i64,
}

impl Engine for World {
    fn can_spare(&self, _: &str) -> Verdict {
        self.verdict.clone()
    }

    fn has_joined(&self, _: &str) -> bool {
        true
    }
}

impl World {
    /// The first `lost` members have lost their volumes.
    fn new(lost: u8) -> Self {
        let pod = |ordinal: u8| PodInfo {
            name: format!("db-{ordinal}"),
            machine: (ordinal >= lost).then(|| "a".to_owned()),
            trouble: (ordinal < lost).then(|| Trouble::Unschedulable(String::new())),
            ..PodInfo::default()
        };
        let volume = |ordinal: u8| {
            let lost_with = (ordinal < lost).then(|| "gone".to_owned());
            (format!("data-db-{ordinal}"), Some(Volume { uid: "old".to_owned(), lost_with, ..Volume::default() }))
        };
        let (pods, volumes, machines) = ([0, 1, 2].map(pod), [0, 1, 2].map(volume).into(), Machines::default());
        Self {
            metadata: ObjectMeta::default(),
            record: None,
            pods,
            volumes,
            machines,
            verdict: Verdict::Safe,
            second: 0,
        }
    }

    fn ask_for(mut self, pod: &str) -> Self {
        self.metadata.annotations = Some(BTreeMap::from([(REBUILD.to_owned(), pod.to_owned())]));
        self.pass();
        self.metadata.annotations = None;
        self
    }

    /// Plans and stores the record. Returns the phase, the objects to delete, and the reason of the problem.
    fn pass(&mut self) -> (Phase, Vec<String>, Option<&'static str>) {
        let candidates = self.pods.each_ref().map(|pod| Candidate {
            name: pod.name.clone(),
            pod: Some(pod),
            claims: vec![format!("data-{}", pod.name)],
        });
        let situation = Situation {
            metadata: &self.metadata,
            record: self.record.as_ref(),
            candidates: &candidates,
            volumes: &self.volumes,
            machines: &self.machines,
            settings: &MachineSettings::default(),
            now: Timestamp::from_second(self.second).unwrap(),
        };
        let Outcome::<()> { record, steps, problem, .. } = plan(&situation, self);
        let deleted =
            steps.into_iter().filter_map(|it| if let Step::Delete { name, .. } = it { Some(name) } else { None });
        self.record = record;
        (self.record.as_ref().unwrap().phase, deleted.collect(), problem.map(|it| it.reason))
    }
}

#[test]
fn a_lost_member_is_replaced_after_five_minutes_and_each_phase_is_stored_first() {
    let mut world = World::new(1);
    assert_eq!(world.pass(), (Phase::Pending, vec![], None));
    world.second = 299;
    assert_eq!(world.pass(), (Phase::Pending, vec![], Some("VolumeLost")));
    world.second = 300;
    assert_eq!(world.pass(), (Phase::Deleting, vec![], None));
    assert_eq!(world.pass().1, ["data-db-0", "db-0"]);

    world.volumes.insert("data-db-0".to_owned(), Some(Volume { uid: "new".to_owned(), ..Volume::default() }));
    assert_eq!(world.pass(), (Phase::Joining, vec![], None));
    assert_eq!(world.pass(), (Phase::Succeeded, vec![], None));
}

#[rstest]
#[case::the_engine_objects(1, Verdict::Unsafe("it is the last copy".into()), "ReplacementBlocked")]
#[case::the_engine_is_silent(1, Verdict::Unknown, "VolumeLost")]
#[case::a_majority_seems_gone(2, Verdict::Safe, "ReplacementBlocked")]
fn a_lost_member_is_kept(#[case] lost: u8, #[case] verdict: Verdict, #[case] reason: &str) {
    let mut world = World { verdict, ..World::new(lost) };
    world.pass();
    world.second = 9999;
    assert_eq!(world.pass(), (Phase::Pending, vec![], Some(reason)));
}

#[rstest]
#[case::while_it_waits(0)]
#[case::just_before_the_deletion(300)]
fn a_machine_that_returns_keeps_its_volume(#[case] second: i64) {
    let mut world = World::new(1);
    world.pass();
    world.second = second;
    world.pass();
    world.volumes = World::new(0).volumes;
    assert_eq!(world.pass(), (Phase::Cancelled, vec![], None));
}

#[rstest]
#[case::cancelled(Phase::Deleting, Phase::Cancelled, "old", true)]
#[case::back_to_leaving(Phase::Deleting, Phase::Leaving, "old", true)]
#[case::still_deleting(Phase::Deleting, Phase::Deleting, "old", false)]
#[case::replaced(Phase::Deleting, Phase::Joining, "new", false)]
#[case::never_deleting(Phase::Leaving, Phase::Cancelled, "old", false)]
fn a_deletion_that_is_taken_back_is_cancelled(
    #[case] from: Phase,
    #[case] to: Phase,
    #[case] uid: &str,
    #[case] is_cancelled: bool,
) {
    let mut world = World::new(0).ask_for("db-1");
    world.pass();
    let [stored, planned] = [from, to].map(|phase| Replacement { phase, ..world.record.clone().unwrap() });
    let volume = Volume { uid: uid.to_owned(), version: "7".to_owned(), ..Volume::default() };
    world.volumes.insert("data-db-1".to_owned(), Some(volume));

    let expected = CancelledDeletion { kind: CLAIM, name: "data-db-1".to_owned(), version: "7".to_owned() };
    let cancelled = cancelled_deletions(Some(&stored), Some(&planned), &world.volumes);
    assert_eq!(cancelled, Vec::from_iter(is_cancelled.then_some(expected)));
}

#[test]
fn the_claims_that_are_being_deleted_are_read_after_their_member_is_scaled_away() {
    let mut world = World::new(0).ask_for("db-1");
    world.pass();
    assert_eq!(claims_to_read::<u8>(world.record.as_ref(), &[]), ["data-db-1"]);
}

#[test]
fn the_engine_is_asked_again_before_each_deletion() {
    let mut world = World::new(0).ask_for(" db-1\n");
    assert_eq!(world.pass().0, Phase::Deleting);
    world.verdict = Verdict::Unknown;
    assert_eq!(world.pass(), (Phase::Deleting, vec![], None));

    world.verdict = Verdict::Unsafe("it is the last copy".into());
    world.volumes.get_mut("data-db-1").unwrap().as_mut().unwrap().is_terminating = true;
    assert_eq!(world.pass(), (Phase::Deleting, vec![], Some("ReplacementBlocked")));
}

#[rstest]
#[case::no_member("db-7", |_: &mut World| {}, "is not one of db-0, db-1, db-2")]
#[case::the_last_copy("db-1", |it: &mut World| it.verdict = Verdict::Unsafe("last copy".into()), "last copy")]
#[case::a_stale_request("db-1", |it: &mut World| it.second = 300, "ask again")]
#[case::a_silent_machine(
    "db-1",
    |it: &mut World| it.machines.used.push(Machine { name: "a".into(), ..Machine::default() }),
    "it may still run on node a"
)]
fn a_refusal_says_why(#[case] pod: &str, #[case] change: fn(&mut World), #[case] expected: &str) {
    let mut world = World::new(0).ask_for(pod);
    change(&mut world);
    assert_eq!(world.pass(), (Phase::Refused, vec![], None));
    assert!(world.record.as_ref().unwrap().message.contains(expected), "{:?}", world.record);
}

#[test]
fn a_second_request_does_not_disturb_the_first() {
    let mut world = World::new(0).ask_for("db-1");
    world.pass();
    let record = world.record.clone();
    assert_eq!(world.ask_for("db-2").record, record);
}
