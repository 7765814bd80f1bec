//! The first init container. It copies the agent into the pod, because the NDB image does not have it.

use std::path::Path;

use super::files;
use crate::engine::Member;

pub(super) fn install(program: &Path, target: &Path, work: &Path, member: &Member) -> anyhow::Result<()> {
    quorate_agent::files::install(program, target)?;
    let ids: Vec<_> = member.ids().iter().map(ToString::to_string).collect();
    files::write(&work.join("nodeId.val"), &ids.join(","))
}
