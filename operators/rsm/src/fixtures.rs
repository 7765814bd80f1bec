//! Short ways to write the inputs of unit tests.

use jiff::{SignedDuration, Timestamp};
use proptest::test_runner::{Config, RngSeed};
use quorate_common::workload::PodInfo;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    crd::Spec,
    observe::{Member, Rsm, Start},
    resources::probe::Prober,
    roles::{Answer, RoleMarks},
};

pub(crate) const NOW: Timestamp = Timestamp::constant(1_000_000, 0);

const RSM: &str = "
metadata: {name: db, namespace: ns, uid: 0a1b2c3d-0000-0000-0000-123456789abc, generation: 7}
spec:
  replicas: 3
  serviceName: unused
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: 'db:1', ports: [{name: client, containerPort: 2379}]}]}
  service: {spec: {ports: [{port: 80, targetPort: client}]}}
  roles:
  - {name: leader, isLeader: true}
  - {name: follower, accessMode: Readonly}
  - {name: learner, accessMode: None, canVote: false}
  roleProbe: {builtinHandlerName: etcd}
";

pub(crate) fn yaml<T: DeserializeOwned>(text: &str) -> T {
    serde_json::from_value(serde_saphyr::from_str(text).unwrap()).unwrap()
}

/// A valid RSM named `db`, after a merge patch in YAML.
pub(crate) fn rsm(patch: &str) -> Rsm {
    let mut rsm: Value = yaml(RSM);
    json_patch::merge(&mut rsm, &yaml(patch));
    serde_json::from_value(rsm).unwrap()
}

pub(crate) fn spec(patch: &str) -> Spec {
    rsm(patch).spec.unwrap()
}

/// Pods from a list such as `leader, follower old unready`: a role (`none` if it was lost, `never` if there was none),
/// then what is special. Each has been as it is for an hour, a minute (`awhile`) or a second (`lately`).
pub(crate) fn members(pods: &str) -> Vec<Member> {
    let member = |(pod, ordinal): (&str, i32)| {
        let words: Vec<_> = pod.split_whitespace().collect();
        let is = |word| words.contains(&word);
        let age = [("lately", 1), ("awhile", 60)].into_iter().find(|(word, _)| is(word)).map_or(3600, |(_, age)| age);
        let since = NOW - SignedDuration::from_secs(age);
        Member {
            info: PodInfo {
                name: format!("db-{ordinal}"),
                ordinal,
                uid: format!("uid-{ordinal}"),
                owner_uid: Some("set".into()),
                revision: if is("old") { "old" } else { "new" }.into(),
                address: None,
                passes_probes: !is("unready"),
                since,
                deletion_deadline: is("terminating").then_some(NOW),
                ..PodInfo::default()
            },
            resource_version: "1".into(),
            created: if is("never") { since } else { Timestamp::UNIX_EPOCH },
            start: Start::Started,
            running: true,
            prober: (!is("unprobed")).then_some(Prober::Agent),
            restarts: Vec::new(),
            doubted: is("doubted"),
            answer: match words[0] {
                _ if is("doubted") => Answer::Silence,
                "none" | "never" => Answer::Failure(None),
                role => Answer::Role(role.to_owned()),
            },
            is_held: is("held"),
            agent: None,
            marks: RoleMarks {
                role: (!is("none") && !is("never")).then(|| words[0].to_owned()),
                time: is("lately").then(|| since.as_microsecond() as u64),
                lost_at: is("none").then_some(since),
                overruled: is("overruled").then(|| "leader".to_owned()),
                ..RoleMarks::default()
            },
        }
    };
    pods.split(',').zip(0..).map(member).collect()
}

pub(crate) fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
