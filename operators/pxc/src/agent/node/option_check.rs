//! Finds mistakes in the server's options before it starts.
//!
//! A joining server receives its state transfer before it checks most options. If it then finds a mistake, it leaves
//! the volume marked as unusable, so every retry would discard the data and copy it again. The checks here do not start
//! the server; [`super::trial`] covers the options that need that.

use quorate_agent::children::Children;
use std::{
    fs::{self, File},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::Context;
use itertools::Itertools;
use quorate_mysql::option_file::OptionFile;

use super::files;
use crate::sql::Flavour;

const PLUGIN_DIRECTORIES: [&str; 2] = ["/usr/lib/mysql/plugin", "/usr/lib64/mysql/plugin"];
/// MariaDB's check logs this for a bad value of an InnoDB option, and then exits with success.
const PLUGIN_DISABLED: &str = "Parsing options for plugin";
const QUOTED_LINES: usize = 3;
const QUOTED_CHARACTERS: usize = 300;

/// Why the server would not start. The text goes into the resource's status.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct BadOptions(pub String);

/// Copies the option files in `from` to `to`, in the form that the server can read. The operator corrects
/// `pxc.configuration` itself, but not a ConfigMap or Secret that belongs to the user.
pub(super) fn copy_corrected(from: &Path, to: &Path) -> anyhow::Result<()> {
    files::remove(to).and_then(|()| fs::create_dir(to)).with_context(|| format!("could not make {}", to.display()))?;
    for entry in fs::read_dir(from).into_iter().flatten() {
        let entry = entry?;
        // The server reads no other files of a directory.
        if entry.path().extension().is_none_or(|extension| extension != "cnf") {
            continue;
        }
        let bytes = fs::read(entry.path()).with_context(|| format!("could not read {}", entry.path().display()))?;
        let file = OptionFile::read(&String::from_utf8_lossy(&bytes));
        if let Some(flaw) = file.flaw() {
            return Err(BadOptions(format!("in {}, {flaw}", entry.file_name().display())).into());
        }
        // Text in another encoding would be damaged by the correction.
        let corrected = if str::from_utf8(&bytes).is_ok() { file.text().as_bytes() } else { &bytes };
        fs::write(to.join(entry.file_name()), corrected)?;
    }
    Ok(())
}

/// Has the server check its option file. `server` makes the command that runs it with that file.
pub(super) async fn check(children: &Children, flavour: Flavour, server: impl Fn() -> Command) -> anyhow::Result<()> {
    let Some(error) = error_of(children, flavour, server()).await? else { return Ok(()) };
    if flavour == Flavour::MariaDb {
        // The option may belong to a plugin that was installed with SQL, which is recorded only in the data directory.
        let mut with_plugins = server();
        with_plugins.args(plugins().map(|plugin| format!("--plugin-load-add={plugin}")));
        if error_of(children, flavour, with_plugins).await?.is_none() {
            return Ok(());
        }
    }
    Err(BadOptions(error).into())
}

async fn error_of(children: &Children, flavour: Flavour, mut server: Command) -> anyhow::Result<Option<String>> {
    // The check gets another data directory, so that it cannot touch the volume.
    server.arg(format!("--datadir={}", files::DIRECTORY)).args(match flavour {
        Flavour::MariaDb => ["--help", "--verbose"],
        Flavour::Percona => ["--validate-config", "--log-error=stderr"],
    });
    let status = children.run_quietly(server.stdout(Stdio::null()).stderr(File::create(files::CHECK_LOG)?)).await?;
    let log = String::from_utf8_lossy(&fs::read(files::CHECK_LOG)?).into_owned();
    Ok((!status.success() || log.contains(PLUGIN_DISABLED)).then(|| quote(&log, QUOTED_LINES)))
}

/// Returns the file names of the plugins in the image.
pub(super) fn plugins() -> impl Iterator<Item = String> {
    let entries = PLUGIN_DIRECTORIES.into_iter().flat_map(fs::read_dir).flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| name.ends_with(".so"))
}

/// Returns the first errors in `log`, or else its last line. Timestamps are left out, so that the status does not
/// change with each check. So is the value of an unknown option, which may be a password.
pub(super) fn quote(log: &str, most_lines: usize) -> String {
    let mut lines: Vec<_> = log.lines().filter_map(|line| Some(line.split_once("[ERROR]")?.1)).collect();
    if lines.is_empty() {
        lines.extend(log.lines().last());
    }
    let without_value = |line: &str| match line.trim().split_once('=') {
        Some((start, _)) => format!("{start}=…'"),
        None => line.trim().chars().take(QUOTED_CHARACTERS).collect(),
    };
    lines.into_iter().take(most_lines).map(without_value).join("; ")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::an_unknown_option(
        "6:53:23 0 [Note] WSREP: Node addr: \n6:53:23 0 [ERROR] mariadbd: unknown variable 'pasword=hunter2'\n",
        "mariadbd: unknown variable 'pasword=…'"
    )]
    #[case::no_marked_error(
        "0 [Warning] no MAC\nmariadbd: Character set 'a' is unknown\n",
        "mariadbd: Character set 'a' is unknown"
    )]
    fn a_quoted_error_has_no_time_and_no_password(#[case] log: &str, #[case] expected: &str) {
        assert_eq!(quote(log, QUOTED_LINES), expected);
    }

    #[test]
    fn a_users_file_is_corrected_or_refused() {
        let (from, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let to = scratch.path().join("conf.d");
        fs::write(from.path().join("a.cnf"), "\u{FEFF}max_connections=77\n").unwrap();
        fs::write(from.path().join("README"), "Not an option file.").unwrap();
        copy_corrected(from.path(), &to).unwrap();
        assert_eq!(fs::read_to_string(to.join("a.cnf")).unwrap(), "[mysqld]\nmax_connections=77\n");

        fs::write(from.path().join("b.cnf"), "[mysqld] max_connections=77\n").unwrap();
        let BadOptions(why) = copy_corrected(from.path(), &to).unwrap_err().downcast().unwrap();
        assert!(why.starts_with("in b.cnf, line 1 "), "{why}");
    }
}
