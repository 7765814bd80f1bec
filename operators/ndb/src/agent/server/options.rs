//! A server's command line, and the few options in its `myCnf` that the agent must know.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::Context;
use itertools::Itertools;
use quorate_mysql::option_file::OptionFile;
use tokio::process::Command;

use crate::{engine::Member, layout::env};

/// The server's default for `ndb-wait-setup`.
const USUAL_SETUP: Duration = Duration::from_secs(120);

pub(super) struct Options {
    program: OsString,
    arguments: Vec<OsString>,
    my_cnf: OptionFile,
}

impl Options {
    /// `command` is the part of the command line that is the same in every pod.
    pub(super) fn new(member: &Member, command: Vec<OsString>) -> anyhow::Result<Self> {
        let mut words = command.into_iter();
        let program = words.next().context("no program follows `--`")?;
        let ids = format!("--ndb-cluster-connection-pool-nodeids={}", member.ids().iter().join(","));
        let arguments: Vec<_> = words.chain([ids.into()]).collect();
        let my_cnf = match arguments.first().and_then(|first| first.to_str()?.strip_prefix("--defaults-file=")) {
            Some(file) => fs::read_to_string(file).with_context(|| format!("could not read {file}"))?,
            None => String::new(),
        };
        Ok(Self { program, arguments, my_cnf: OptionFile::read(&my_cnf) })
    }

    /// Returns the full command line. `more` comes last, because the server uses the last value of an option.
    pub(super) fn with(self, more: Vec<OsString>) -> Vec<OsString> {
        [vec![self.program], self.arguments, more].concat()
    }

    /// Returns a command that runs the server as a child, which is killed when its handle is dropped.
    pub(super) fn command(&self) -> Command {
        let mut command = child(&self.program);
        command.args(&self.arguments);
        command
    }

    /// Returns the last value of an option in the `myCnf`. `option` is written with underscores.
    pub(super) fn get(&self, option: &str) -> Option<&str> {
        self.my_cnf.get(option).filter(|value| !value.is_empty())
    }

    /// Returns the socket that the `myCnf` names. A relative path starts at the data directory.
    pub(super) fn socket(&self, data: &Path) -> Option<PathBuf> {
        self.get("socket").map(|socket| data.join(socket))
    }

    /// How long a new server may take to connect to NDB.
    pub(super) fn setup_limit(&self) -> Duration {
        let seconds = self.get("ndb_wait_setup").and_then(|value| value.parse::<u32>().ok());
        seconds.map_or(USUAL_SETUP, |seconds| Duration::from_secs(seconds.into()))
    }
}

/// Returns a command whose environment has no passwords, and whose process is killed when its handle is dropped.
pub(super) fn child(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    for variable in [env::ROOT_PASSWORD, env::OPERATOR_PASSWORD, env::READER_PASSWORD] {
        command.env_remove(variable);
    }
    command.stdin(Stdio::null()).kill_on_drop(true);
    command
}

pub(super) fn path(option: &str, path: &Path) -> OsString {
    [option.as_ref(), path.as_os_str()].join("=".as_ref())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::engine::member;

    fn options(my_cnf: &str) -> Options {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, format!("# ConfigVersion=1\n[mysqld]\n{my_cnf}\n")).unwrap();
        Options::new(&member("db-mysqld-1", &[]), vec!["mysqld".into(), path("--defaults-file", file.path())]).unwrap()
    }

    #[test]
    fn the_defaults_file_stays_first_and_the_ids_follow() {
        let command = options("").with(vec!["--socket=/s".into()]);
        assert!(command[1].to_str().unwrap().starts_with("--defaults-file="));
        assert_eq!(command[2..], ["--ndb-cluster-connection-pool-nodeids=151,152,153", "--socket=/s"]);
    }

    #[rstest]
    #[case::unset("mysqlx-socket=/x\n# socket=/y", None)]
    #[case::spaced("  socket = /tmp/a.sock  # why", Some("/tmp/a.sock"))]
    #[case::quoted("socket=\"/tmp/a #1.sock\" # why", Some("/tmp/a #1.sock"))]
    #[case::the_last_counts("socket=/a\nloose_socket=/b", Some("/b"))]
    #[case::relative("socket=a.sock", Some("/data/a.sock"))]
    fn a_users_socket_is_found(#[case] my_cnf: &str, #[case] expected: Option<&str>) {
        assert_eq!(options(my_cnf).socket(Path::new("/data")).as_deref(), expected.map(Path::new));
    }

    #[rstest]
    #[case::unset("", 120)]
    #[case::longer("ndb_wait_setup = 600", 600)]
    #[case::never_waits("ndb-wait-setup=0", 0)]
    fn the_wait_for_ndb_follows_the_users(#[case] my_cnf: &str, #[case] seconds: u64) {
        assert_eq!(options(my_cnf).setup_limit(), Duration::from_secs(seconds));
    }
}
