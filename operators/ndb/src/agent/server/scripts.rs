//! Runs the user's init scripts with the image's `mysql` client, because they may use its commands, such as
//! `DELIMITER`.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, bail};

use super::options;
use crate::engine::Password;

const CLIENT: [&str; 4] = [
    "--no-defaults",
    "--user=root",
    "--default-character-set=utf8mb4",
    // With this, other servers keep the script's changes to NDB's tables out of their logs too.
    "--init-command=SET sql_log_bin = 0, autocommit = 1",
];

/// Lists the scripts in order of name. The directory is not mounted if there are none.
pub(super) fn list(directory: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(directory).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = match paths {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other.with_context(|| format!("could not list {}", directory.display()))?,
    };
    paths.retain(|path| path.extension().is_some_and(|it| it == "sql") && !path.is_dir());
    paths.sort();
    Ok(paths)
}

/// Runs one script, and stops at the first statement that fails.
pub(super) async fn run(script: &Path, socket: &Path, root: &Password) -> anyhow::Result<()> {
    let name = script.file_name().unwrap_or_default().display();
    log!("running {name}");
    let text = File::open(script).with_context(|| format!("could not read {}", script.display()))?;
    let mut client = options::child("mysql");
    client.args(CLIENT).arg(options::path("--socket", socket)).env("MYSQL_PWD", root.expose());
    let client = client.stdin(text).stderr(Stdio::piped()).spawn();
    let output = client.context("could not start mysql; check that spec.image has it")?.wait_with_output().await?;
    let errors = String::from_utf8_lossy(&output.stderr);
    eprint!("{errors}");
    if !output.status.success() {
        let place = place(&errors).map_or_else(|| output.status.to_string(), str::to_owned);
        bail!("the init script {name} failed ({place}); the container's log has more; correct it in its ConfigMap");
    }
    Ok(())
}

/// Returns the error's number and line. Its text is left out, because it may quote a password and goes into the status.
fn place(errors: &str) -> Option<&str> {
    errors.lines().find(|line| line.starts_with("ERROR"))?.split(':').next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_run_in_order_of_name_without_the_volumes_own_entries() {
        let directory = tempfile::tempdir().unwrap();
        fs::create_dir(directory.path().join("..data")).unwrap();
        for name in ["b_1.sql", "a_2.sql", "a_10.sql", "notes.txt"] {
            fs::write(directory.path().join("..data").join(name), "").unwrap();
            std::os::unix::fs::symlink(Path::new("..data").join(name), directory.path().join(name)).unwrap();
        }
        let expected = ["a_10.sql", "a_2.sql", "b_1.sql"].map(|name| directory.path().join(name));
        assert_eq!(list(directory.path()).unwrap(), expected);
        assert!(list(&directory.path().join("not mounted")).unwrap().is_empty());
    }

    #[test]
    fn a_failure_is_placed_without_quoting_the_script() {
        let errors = "--------------\nERROR 1064 (42000) at line 3: You have an error near 'BY 'secret''\n";
        assert_eq!(place(errors), Some("ERROR 1064 (42000) at line 3"));
    }
}
