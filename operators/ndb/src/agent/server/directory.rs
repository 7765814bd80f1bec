//! A server's data directory. A marker file says that its initialisation finished; without it, the directory is
//! emptied.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Write},
    os::unix::fs::{MetadataExt, OpenOptionsExt, chown},
    path::{Path, PathBuf},
};

use anyhow::Context;

use crate::{
    agent::files,
    engine::Password,
    sql::{Definition, HEALTH_CHECKER},
};

const MARKER: &str = "mysql-init-complete";
const CHECKER_LOGIN: &str = "healthcheck.cnf";
const PENDING: &str = "pending-accounts.sql";
const DEFINITIONS: &str = "pending-definitions.json";
const SKIPPED: &str = "not-copied.txt";
/// The file system creates this directory, and only root may change it.
const LOST_AND_FOUND: &str = "lost+found";
/// A directory that every initialised server has.
const SYSTEM_SCHEMA: &str = "mysql";

#[derive(Clone, Copy)]
pub(super) struct Directory<'a>(pub &'a Path);

impl Directory<'_> {
    /// Returns whether the initialisation finished. An I/O error is not treated as `false`, because the directory would
    /// then be emptied.
    pub(super) fn is_initialised(self) -> anyhow::Result<bool> {
        self.0.join(MARKER).try_exists().with_context(|| format!("could not look into {}", self.0.display()))
    }

    pub(super) fn empty(self) -> anyhow::Result<()> {
        let remove = |path: &PathBuf| {
            if path.symlink_metadata()?.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
        };
        let emptied = entries(self.0).and_then(|paths| paths.iter().try_for_each(remove));
        emptied.with_context(|| format!("could not empty {}", self.0.display()))
    }

    /// Makes the server's user the owner of `path`. A server that root starts switches to another user.
    pub(super) fn chown_to_server(self, path: &Path) -> io::Result<()> {
        let servers = self.0.join(SYSTEM_SCHEMA).metadata()?;
        if path.metadata()?.uid() == servers.uid() {
            return Ok(());
        }
        chown(path, Some(servers.uid()), Some(servers.gid()))
    }

    pub(super) fn note_checker_password(self, password: &Password) -> anyhow::Result<()> {
        self.add(CHECKER_LOGIN, &format!("[client]\nuser={HEALTH_CHECKER}\npassword={}\n", password.expose()))
    }

    pub(super) fn checker_password(self) -> anyhow::Result<Password> {
        let path = self.0.join(CHECKER_LOGIN);
        let text = files::read(&path)?.unwrap_or_default();
        let password =
            String::from_utf8_lossy(&text).lines().find_map(|it| it.strip_prefix("password=").map(Password::new));
        password.with_context(|| format!("there is no password in {}", path.display()))
    }

    pub(super) fn note_pending(self, script: &str) -> anyhow::Result<()> {
        self.add(PENDING, script)
    }

    /// Returns the script that must still run once the server is connected to NDB.
    pub(super) fn pending(self) -> anyhow::Result<Option<String>> {
        Ok(files::read(&self.0.join(PENDING))?.map(|text| String::from_utf8_lossy(&text).into_owned()))
    }

    pub(super) fn forget_pending(self) -> anyhow::Result<()> {
        files::remove(&self.0.join(PENDING))
    }

    pub(super) fn note_definitions(self, definitions: &[Definition]) -> anyhow::Result<()> {
        self.add(DEFINITIONS, &serde_json::to_string(definitions)?)
    }

    /// Returns what the server must still create once it has NDB's tables.
    pub(super) fn definitions(self) -> anyhow::Result<Option<Vec<Definition>>> {
        let parsed = files::read(&self.0.join(DEFINITIONS))?.map(|text| serde_json::from_slice(&text));
        parsed.transpose().with_context(|| format!("could not read {DEFINITIONS}"))
    }

    /// Leaves a file for the user, because what a successful probe prints is shown nowhere.
    pub(super) fn note_skipped(self, reasons: &[String]) -> anyhow::Result<()> {
        if reasons.is_empty() { Ok(()) } else { files::write(&self.0.join(SKIPPED), &(reasons.join("\n") + "\n")) }
    }

    pub(super) fn forget_definitions(self) -> anyhow::Result<()> {
        files::remove(&self.0.join(DEFINITIONS))
    }

    /// Syncs the directory and then writes the marker file.
    pub(super) fn seal(self) -> anyhow::Result<()> {
        let sync = || sync(self.0).with_context(|| format!("could not sync {}", self.0.display()));
        sync()?;
        self.add(MARKER, "")?;
        sync()
    }

    fn add(self, name: &str, text: &str) -> anyhow::Result<()> {
        let path = self.0.join(name);
        let file = OpenOptions::new().write(true).create_new(true).mode(0o640).open(&path);
        let written =
            file.and_then(|mut file| file.write_all(text.as_bytes())).and_then(|()| self.chown_to_server(&path));
        written.with_context(|| format!("could not write {}", path.display()))
    }
}

fn entries(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path()));
    paths.filter(|path| !path.as_ref().is_ok_and(|path| path.ends_with(LOST_AND_FOUND))).collect()
}

fn sync(path: &Path) -> io::Result<()> {
    let kind = path.symlink_metadata()?;
    if kind.is_dir() {
        entries(path)?.iter().try_for_each(|entry| sync(entry))?;
    }
    if kind.is_dir() || kind.is_file() { File::open(path)?.sync_all() } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sealed_directory_is_initialised_and_gives_the_probe_its_password() {
        let data = tempfile::tempdir().unwrap();
        let directory = Directory(data.path());
        fs::create_dir(data.path().join(SYSTEM_SCHEMA)).unwrap();
        assert!(!directory.is_initialised().unwrap() && directory.checker_password().is_err());

        directory.note_checker_password(&Password::new("a-b_c")).unwrap();
        assert!(!directory.is_initialised().unwrap());
        directory.seal().unwrap();
        assert!(directory.is_initialised().unwrap());
        assert_eq!(directory.checker_password().unwrap().expose(), "a-b_c");
        assert_eq!(data.path().join(CHECKER_LOGIN).metadata().unwrap().mode() & 0o007, 0);
    }
}
