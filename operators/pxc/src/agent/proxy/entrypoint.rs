//! The image's entrypoint.

use std::{env, ffi::OsString, os::unix::process::CommandExt, path::Path, process::Command};

use anyhow::Context;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::SUPERVISE;
use crate::layout::HOOK_SCRIPT;

/// Before an external check HAProxy closes every descriptor that the limit allows, and some nodes allow a billion.
const MOST_OPEN_FILES: u64 = 1 << 20;

/// Replaces this process with `command`, and returns only if that fails.
pub(super) fn exec(mut command: Vec<OsString>) -> anyhow::Result<()> {
    setrlimit(Resource::Nofile, capped(getrlimit(Resource::Nofile))).context("could not cap the open-file limit")?;
    if command.first().is_some_and(|program| program == "haproxy") {
        command.splice(..1, [env::current_exe()?.into(), SUPERVISE.into()]);
    }
    let hook = Path::new(HOOK_SCRIPT).join("hook.sh");
    if hook.is_file() {
        // The hook is sourced, so that the command gets the variables that it exports.
        command.splice(..0, ["bash".into(), "-c".into(), r#"source "$0"; exec "$@""#.into(), hook.into()]);
    }
    let (program, arguments) = command.split_first().context("there is no command to run")?;
    Err(Command::new(program).args(arguments).exec()).with_context(|| format!("could not run {}", program.display()))
}

/// Caps both limits, because HAProxy may raise the soft limit to the hard one.
fn capped(limit: Rlimit) -> Rlimit {
    let cap = |count: Option<u64>| Some(count.unwrap_or(u64::MAX).min(MOST_OPEN_FILES));
    Rlimit { current: cap(limit.current), maximum: cap(limit.maximum) }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::a_billion((Some(1_073_741_816), Some(1_073_741_816)), (1_048_576, 1_048_576))]
    #[case::only_the_hard_limit((Some(1024), None), (1024, 1_048_576))]
    #[case::never_raised((Some(1024), Some(20_000)), (1024, 20_000))]
    fn the_open_file_limit_is_capped(#[case] given: (Option<u64>, Option<u64>), #[case] expected: (u64, u64)) {
        let limit = capped(Rlimit { current: given.0, maximum: given.1 });
        assert_eq!(limit, Rlimit { current: Some(expected.0), maximum: Some(expected.1) });
    }
}
