use std::path::Path;

use rstest::rstest;

use super::{
    script::{Line, Origin, Topic},
    *,
};
use crate::{
    play::{self, Cause},
    scenario::Scenario,
};

fn in_checkout(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(file)
}

fn merge_soak() -> Soak {
    Soak::new(&["apps", "merge"].map(|name| in_checkout(&format!("operators/svc-merger/examples/{name}.yaml"))))
        .unwrap()
}

#[rstest]
#[case("operators/rsm/examples/etcd.yaml")]
#[case("simulator/manifests/pxc.yaml")]
#[case("simulator/manifests/ndb.yaml")]
fn a_seed_always_plays_the_same(#[case] manifest: &str) {
    let soak = Soak::new(&[in_checkout(manifest)]).unwrap();
    let story = || {
        let journal = soak.play(1).unwrap().1.journal.into_iter().filter(|change| change.kind == "Pod");
        let mut story = Vec::from_iter(journal.map(|change| (change.at, change.name, change.after.is_some())));
        story.sort();
        story
    };
    assert_eq!(story(), story());
}

#[test]
fn a_failure_is_shrunk_to_the_episodes_that_cause_it_and_saved_as_a_scenario() {
    let mut script = merge_soak().draw(3);
    let episode = |number, keys: &str| Line {
        origin: Origin::Episode { number, topic: Topic::Edit("bad") },
        ..Line::frame(keys).optional()
    };
    // Only blue is merged, unless an edit adds green.
    let ending = script.lines.iter().position(|line| line.keys.contains("within: 1h")).unwrap();
    let causes = [episode(1000, "delete: deployment/blue"), episode(1001, "delete: deployment/green")];
    script.lines.splice(ending..ending, causes.into_iter().chain([Line::frame("wait: 1m")]));
    let drawn = script.episodes();

    let (shrunk, outcome) = shrink::shrink(&script, &script.play().unwrap()).unwrap();
    assert!(drawn > 5 && shrunk.episodes() == 1, "{:?}", shrunk.lines);
    let folder = tempfile::tempdir().unwrap();
    let file = shrunk.save(&folder.path().join("new")).unwrap();
    assert!(!std::fs::read_to_string(&file).unwrap().contains("optional"));
    let replayed = play::play(&Scenario::load(&file).unwrap(), None).unwrap();
    assert!(
        matches!(replayed.cause, Some(Cause::Step(_))) && replayed.cause == outcome.cause,
        "{:?}",
        replayed.failure
    );

    assert_eq!(shrunk.save(file.parent().unwrap()).unwrap(), file);
    std::fs::write(&file, "edited").unwrap();
    assert_ne!(shrunk.save(file.parent().unwrap()).unwrap(), file);
}

#[test]
fn the_report_tells_what_was_reached_from_what_was_not() {
    let soak = merge_soak();
    let (mut coverage, mut script) = (soak.goals(), soak.draw(0));
    script.lines.retain(|line| line.origin == Origin::Frame);
    let fault = |number, name: &str, keys: &str| Line {
        origin: Origin::Episode { number, topic: Topic::Fault(name.to_owned()) },
        ..Line::frame(keys).optional()
    };
    script.lines.extend([
        fault(1, "cordon", "inject: cordon, into: node/node-1"),
        fault(2, "crash", "inject: crash, into: pod/absent"),
        fault(3, "mishap crash", "mishap: crash:1"),
    ]);
    script.lines.push(fault(4, "failing-writes", "inject: failing-writes, into: ingress"));
    coverage.add(&script, &script.play().unwrap());
    let report = coverage.to_string();
    let line = |start: &str| report.lines().find(|line| line.starts_with(start)).unwrap();
    assert_eq!(line("Faults reached"), "Faults reached: cordon (1)");
    assert!(line("Faults never reached").contains(" crash, ") && line("Faults never reached").contains("mishap crash"));
    assert!(line("Faults that this search does not draw").contains("false-leader"));
    assert!(line("Steps reached").contains("inject (1)") && line("Steps never reached").contains("drain"));
    assert!(line("Reasons never reached").contains("RestoreFailed") && !report.contains("NoLeader"), "{report}");
}

#[test]
fn a_soak_needs_a_resource_of_an_operator() {
    let error = Soak::new(&[in_checkout("operators/svc-merger/examples/apps.yaml")]).err().unwrap().to_string();
    assert!(error.contains("a soak needs a manifest with one of these kinds: ReplicatedStateMachine"), "{error}");
}

#[test]
fn a_fresh_seed_does_not_follow_from_the_runs_before_it() {
    let after_a_run = || {
        merge_soak();
        fresh_seed()
    };
    assert_ne!(after_a_run(), after_a_run());
}
