//! Makes each file in `simulator/scenarios` a test, explores a few of them, and plays a few seeds.

use std::{
    io,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use libtest_mimic::{Arguments, Failed, Trial};

/// The main flows of rsm and pxc. Their crashes take minutes, so `make crashes` plays them and `make test` does not.
const LONG_FLOWS: [&str; 3] =
    ["rsm/three-to-five-to-three", "rsm/a-failover-and-an-update", "pxc/failover-and-full-recovery"];

/// The short flows, and those in which a mishap has found a bug. `make explore` plays every plan of every scenario.
const EXPLORED: [(&str, &str); 5] = [
    ("crash", "rsm/deletion-removes-the-children-and-keeps-the-pvcs"),
    ("crash", "svc-merger/blue-green-and-back"),
    ("crash", "svc-merger/pod-labels-cost-one-rollout-each-way"),
    ("watch-lag", "rsm/a-leader-crashes-as-soon-as-it-is-labelled"),
    ("watch-cut", "svc-merger/a-slice-deleted-at-once-is-recreated"),
];

/// The command and the files of each search. `make explore` plays many more seeds, and fresh ones.
const SEARCHES: [(&str, &[&str]); 5] = [
    ("soak --seed 0 --seeds 2", &["../../operators/rsm/examples/etcd.yaml"]),
    ("soak --seed 0 --seeds 2", &["../../operators/pxc/examples/cluster.yaml"]),
    ("soak --seed 0 --seeds 2", &["../../operators/ndb/examples/cluster.yaml"]),
    (
        "soak --seed 0 --seeds 4",
        &["../../operators/svc-merger/examples/apps.yaml", "../../operators/svc-merger/examples/merge.yaml"],
    ),
    ("explore --seed 0 --seeds 4", &["svc-merger/blue-green-and-back.yaml"]),
];

fn main() -> io::Result<ExitCode> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenarios");
    let mut trials = Vec::new();
    for file in quorate_common::manifest::files(&root, &["yaml"])? {
        let name = file.strip_prefix(&root).unwrap_or(&file).with_extension("").display().to_string();
        trials.push(Trial::test(name, move || quorate_sim("run --quiet", &[file])));
    }
    assert!(!trials.is_empty(), "{} holds no scenarios", root.display());
    for (mishaps, name) in EXPLORED.into_iter().chain(LONG_FLOWS.map(|name| ("crash", name))) {
        let (command, file) = (format!("explore --only {mishaps}"), root.join(name).with_extension("yaml"));
        let trial = Trial::test(format!("{mishaps}/{name}"), move || quorate_sim(&command, &[file]));
        trials.push(trial.with_ignored_flag(LONG_FLOWS.contains(&name)));
    }
    for (command, files) in SEARCHES {
        let name = format!("seeds/{}", files[0].trim_start_matches("../"));
        let (command, files) =
            (format!("{command} --keep-going"), Vec::from_iter(files.iter().map(|file| root.join(file))));
        trials.push(Trial::test(name, move || quorate_sim(&command, &files)));
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn quorate_sim(command: &str, files: &[PathBuf]) -> Result<(), Failed> {
    let output = Command::new(env!("CARGO_BIN_EXE_quorate-sim")).args(command.split(' ')).args(files).output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}
