//! `rsm-operator crd` and `render`.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use quorate_common::manifest;
use rstest::rstest;

const EXAMPLE: &str = include_str!("../../examples/etcd.yaml");

fn operator(args: &[&str], input: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rsm-operator"));
    command.args(args).env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn crd_prints_the_definition() {
    let printed = manifest::objects(&operator(&["crd"], "").unwrap()).unwrap();
    assert_eq!(serde_json::json!(printed), serde_json::json!(quorate_rsm::crds()));
}

#[test]
fn render_prints_the_children_and_passes_over_other_kinds() {
    let input = format!("kind: Namespace\n---\n{EXAMPLE}");
    let printed = operator(&["render", "-f", "-", "--agent-image", "mine/agent:2"], &input).unwrap();
    let objects = manifest::objects(&printed).unwrap();
    let kinds: Vec<_> = objects.iter().map(|object| object["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["Service", "Service", "ConfigMap", "StatefulSet", "PodDisruptionBudget"]);

    let containers = &objects[3]["spec"]["template"]["spec"]["containers"];
    let written = &manifest::objects(EXAMPLE).unwrap()[0]["spec"]["template"]["spec"]["containers"];
    assert_eq!(containers[0]["command"], written[0]["command"]);
    assert_eq!(containers[1]["image"], "mine/agent:2");
}

#[rstest]
#[case::rule("isLeader: true", "isLeader: false", "etcd: spec.roles: one role must have isLeader")]
#[case::wrong_type("replicas: 3", "replicas: three", "spec.replicas: invalid type")]
#[case::misspelled("memberUpdateStrategy:", "memberUpdateStrategie:", "spec.memberUpdateStrategie: unknown field")]
#[case::misspelled_deep("volumeMounts:", "volumeMount:", "spec.template.spec.containers[0].volumeMount: unknown")]
#[case::missing("serviceName: etcd-headless", "", "missing field `serviceName`")]
#[case::version("v1alpha1", "v1", "apiVersion: must be workloads.kubeblocks.io/v1alpha1")]
#[case::letter_case("kind: ReplicatedStateMachine", "kind: replicatedstatemachine", "kind: must be ReplicatedState")]
#[case::one_of_two("kind: NetworkPolicy", "kind: ReplicatedStateMachine", "error: ReplicatedStateMachine etcd")]
#[case::nothing_to_render("kind: ReplicatedStateMachine", "kind: StatefulSet", "holds no ReplicatedStateMachine")]
fn render_names_the_mistake(#[case] right: &str, #[case] wrong: &str, #[case] expected: &str) {
    let error = operator(&["render", "-f", "-"], &EXAMPLE.replacen(right, wrong, 1)).unwrap_err();
    assert!(error.contains(expected), "{error}");
}

#[test]
fn render_prints_notes_and_succeeds() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rsm-operator"));
    command.args(["render", "-f", "-"]).env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let input = EXAMPLE.replacen("serviceName: etcd-headless", "serviceName: other", 1);
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && log.contains("note: ReplicatedStateMachine etcd: spec.serviceName"), "{log}");
}
