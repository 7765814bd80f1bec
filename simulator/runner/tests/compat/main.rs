//! Holds our CRDs and objects against the originals', whose files are in the directory `QUORATE_UPSTREAM`.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod ndb;
mod pxc;
mod schema;

use std::{path::PathBuf, process::Command};

use quorate_common::manifest;
use serde_json::{Value, json};

fn upstream(file: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("QUORATE_UPSTREAM").expect("run this through `make compat UPSTREAM=DIR`")).join(file)
}

fn read(file: &str) -> Vec<Value> {
    let path = upstream(file);
    let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    manifest::objects(&text).unwrap()
}

/// A scenario names its manifests relative to itself, so these are played from a copy that knows where they are.
fn play(name: &str, scenario: &str) {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, scenario).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_quorate-sim")).arg("run").arg(path).output().unwrap();
    println!("{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    assert!(output.status.success(), "{name} failed");
}

/// The paths in a directory, in order.
fn entries(directory: &str) -> Vec<String> {
    let entries = std::fs::read_dir(upstream(directory)).unwrap_or_else(|error| panic!("{directory}: {error}"));
    let mut paths: Vec<_> = entries.map(|it| format!("{directory}/{}", it.unwrap().file_name().display())).collect();
    paths.sort();
    paths
}

#[test]
fn the_rsm_crd_takes_every_field_of_the_original() {
    let original = &read("rsm/workloads.kubeblocks.io_replicatedstatemachines.yaml")[0];
    let differences = schema::differences(original, &json!(quorate_rsm::crds()[0]));
    // Kubernetes itself has since dropped or tightened these, so no StatefulSet could take them.
    let outlived = [
        ".spec.template.spec.hostAliases[] requires \"ip\"",
        ".spec.template.spec.resourceClaims[].source is missing",
        ".spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.resources.claims is missing",
        ".spec.volumeClaimTemplates[].spec.resources.claims is missing",
    ];
    assert_eq!(differences, outlived);
}

#[test]
fn the_svc_merger_crd_takes_every_field_of_the_original() {
    let original = &read("svc-merger/newproj.controller.proj_svcmergerobjs.yaml")[0];
    assert_eq!(schema::differences(original, &json!(quorate_svc_merger::crd())), [""; 0]);
}

#[test]
fn svc_merger_merges_the_originals_services() {
    play(
        "svc-merger.yaml",
        &include_str!("svc-merger.yaml").replace("UPSTREAM", upstream("svc-merger").to_str().unwrap()),
    );
}
