//! A failure can be replayed only if a plan always plays the same.

use std::{collections::BTreeMap, path::Path};

use rstest::rstest;
use serde_json::Value;

use super::play;
use crate::scenario::Scenario;

/// Every version of every object, with who wrote it. Secrets are left out, because generated passwords are random.
fn writes(scenario: &Scenario, plan: &str) -> BTreeMap<String, Vec<(String, Option<Value>)>> {
    let outcome = play(scenario, Some(plan.parse().unwrap())).unwrap();
    assert_eq!(outcome.failure, None);
    assert!(outcome.timeline.iter().any(|entry| entry.text.starts_with(plan)), "{plan} never struck");
    let mut writes = BTreeMap::<_, Vec<_>>::new();
    for change in outcome.journal.into_iter().filter(|change| change.kind != "Event" && change.kind != "Secret") {
        let write = (format!("{:?} at {:?}", change.actor, change.at), change.after.as_deref().cloned());
        writes.entry(format!("{} {:?} {}", change.kind, change.namespace, change.name)).or_default().push(write);
    }
    writes
}

#[rstest]
#[case::a_crash("rsm/a-hung-engine-loses-its-role", "crash:12")]
#[case::watchers_that_back_off("rsm/a-hung-engine-loses-its-role", "watch-cut:12")]
#[case::two_resources_at_once("svc-merger/two-merges-are-independent", "watch-cut:6")]
#[case::a_rewind("svc-merger/blue-green-and-back", "watch-rewind:14")]
fn a_plan_gives_each_object_the_same_writes_twenty_times(#[case] name: &str, #[case] plan: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../scenarios/{name}.yaml"));
    let scenario = Scenario::load(&path).unwrap();
    let first = writes(&scenario, plan);
    for run in 2..=20 {
        let again = writes(&scenario, plan);
        let odd = first.keys().chain(again.keys()).find(|object| first.get(*object) != again.get(*object));
        assert_eq!(odd, None, "run {run} wrote this object otherwise");
    }
}
