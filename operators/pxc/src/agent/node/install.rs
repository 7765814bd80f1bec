//! The init step, which delivers the agent to containers whose images lack it.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
};

use anyhow::Context;

const AGENT: &str = "pxc-agent";
pub(super) const PRERUN: &str = "pmm-prerun.sh";

pub(super) fn install(program: &Path, volume: &Path) -> anyhow::Result<()> {
    let copy = || {
        // An init container can run again while the old copy executes, and a running file can only be renamed over.
        let partial = volume.join("pxc-agent.partial");
        fs::copy(program, &partial)?;
        fs::set_permissions(&partial, Permissions::from_mode(0o755))?;
        fs::rename(&partial, volume.join(AGENT))?;
        // Relative, because containers mount the volume at different paths.
        match symlink(AGENT, volume.join(PRERUN)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            other => other,
        }
    };
    copy().with_context(|| format!("could not copy the agent into {}", volume.display()))
}

#[cfg(test)]
mod tests {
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
