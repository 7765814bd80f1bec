//! Makes each file in `simulator/scenarios` a test.

use std::{
    io,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> io::Result<ExitCode> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenarios");
    let mut trials = Vec::new();
    for directory in sorted_entries(&root)? {
        for file in sorted_entries(&directory)? {
            let name = file.strip_prefix(&root).unwrap_or(&file).with_extension("").display().to_string();
            trials.push(Trial::test(name, move || play(&file)));
        }
    }
    assert!(!trials.is_empty(), "{} holds no scenarios", root.display());
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn sorted_entries(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut entries = directory.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    Ok(entries)
}

fn play(file: &Path) -> Result<(), Failed> {
    let output = Command::new(env!("CARGO_BIN_EXE_quorate-sim")).args(["run", "--quiet"]).arg(file).output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}
