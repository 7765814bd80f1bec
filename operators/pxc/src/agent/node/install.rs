//! The init container. It copies the agent into the pod, because the other images do not have it.

use std::{io, os::unix::fs::symlink, path::Path};

use anyhow::Context;

const AGENT: &str = "pxc-agent";
pub(super) const PRERUN: &str = "pmm-prerun.sh";

pub(super) fn install(program: &Path, volume: &Path) -> anyhow::Result<()> {
    quorate_agent::files::install(program, &volume.join(AGENT))?;
    // The link is relative, because containers mount the volume at different paths.
    match symlink(AGENT, volume.join(PRERUN)) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        other => other.with_context(|| format!("could not link {PRERUN} in {}", volume.display())),
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::PermissionsExt};

    use super::*;

    #[test]
    fn a_second_run_replaces_the_program_and_any_user_may_run_it_from_any_mount() {
        let root = tempfile::tempdir().unwrap();
        let [program, volume, elsewhere] = ["program", "volume", "elsewhere"].map(|name| root.path().join(name));
        fs::create_dir(&volume).unwrap();
        for version in ["one", "two"] {
            fs::write(&program, version).unwrap();
            install(&program, &volume).unwrap();
        }
        fs::rename(&volume, &elsewhere).unwrap();
        assert_eq!(fs::read_to_string(elsewhere.join(PRERUN)).unwrap(), "two");
        assert_eq!(fs::metadata(elsewhere.join(PRERUN)).unwrap().permissions().mode() & 0o777, 0o755);
    }
}
