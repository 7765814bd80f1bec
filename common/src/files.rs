//! Files that agents keep on volumes.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

/// Whoever reads `path`, even after a power cut, finds the old text or the new.
pub fn replace(path: &Path, text: impl AsRef<[u8]>) -> io::Result<()> {
    let partial = path.with_extension("partial");
    // One that is left over may belong to another user.
    let _ = fs::remove_file(&partial);
    let mut file = File::create_new(&partial)?;
    file.write_all(text.as_ref())?;
    file.sync_all()?;
    fs::rename(&partial, path)?;
    path.parent().map_or(Ok(()), sync_directory)
}

/// Makes the names in a directory survive a power cut.
pub fn sync_directory(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}
