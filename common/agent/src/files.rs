//! Writes files on volumes, so that a reader never finds half of one.

use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use anyhow::Context;

/// Copies `program` to `target` and lets every user run it. An init container does this for containers whose image
/// lacks the agent.
pub fn install(program: &Path, target: &Path) -> anyhow::Result<()> {
    // An init container can run again while the old copy is executing. Linux then allows a rename, but not a write.
    let partial = target.with_extension("partial");
    fs::copy(program, &partial)
        .and_then(|_| fs::set_permissions(&partial, Permissions::from_mode(0o755)))
        .and_then(|()| fs::rename(&partial, target))
        .with_context(|| format!("could not copy the agent to {}", target.display()))
}

/// Replaces a file atomically. Even after a power cut, a reader finds either the old text or the new.
pub fn replace(path: &Path, text: impl AsRef<[u8]>) -> io::Result<()> {
    let partial = path.with_extension("partial");
    // A file from an earlier attempt is removed first, because it may belong to another user.
    let _ = fs::remove_file(&partial);
    let mut file = File::create_new(&partial)?;
    file.write_all(text.as_ref())?;
    file.sync_all()?;
    fs::rename(&partial, path)?;
    path.parent().map_or(Ok(()), sync_directory)
}

/// Removes a file or a tree, if there is one.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// Syncs a directory, so that its entries survive a power cut.
pub fn sync_directory(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}
