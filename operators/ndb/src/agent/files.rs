//! Reads and writes the agent's own small files.

use std::{fs, io, path::Path};

use anyhow::Context;

/// Reads a file, and returns `None` if it does not exist.
pub(super) fn read(path: &Path) -> anyhow::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).with_context(|| format!("could not read {}", path.display())),
    }
}

/// Replaces a file atomically, so that it survives a power cut.
pub(super) fn replace(path: &Path, text: &[u8]) -> anyhow::Result<()> {
    quorate_agent::files::replace(path, text).with_context(|| format!("could not write {}", path.display()))
}

/// Writes a file that is not needed after a power cut.
pub(super) fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    fs::write(path, text).with_context(|| format!("could not write {}", path.display()))
}

/// Removes a file, if there is one.
pub(super) fn remove(path: &Path) -> anyhow::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("could not remove {}", path.display())),
    }
}
