//! The first init container, which delivers the agent to containers whose image lacks it.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use anyhow::Context;

use super::files;
use crate::engine::Member;

pub(super) fn install(program: &Path, target: &Path, work: &Path, member: &Member) -> anyhow::Result<()> {
    let copy = || {
        // An init container can run again while the old copy executes, and a running file can only be renamed over.
        let partial = target.with_extension("partial");
        fs::copy(program, &partial)?;
        fs::set_permissions(&partial, Permissions::from_mode(0o755))?;
        fs::rename(&partial, target)
    };
    copy().with_context(|| format!("could not copy the agent to {}", target.display()))?;
    let ids: Vec<_> = member.ids().iter().map(ToString::to_string).collect();
    files::write(&work.join("nodeId.val"), &ids.join(","))
}
