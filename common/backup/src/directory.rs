//! Copies a directory: as a tar stream through a transfer or from a storage, or from one volume to another.

use std::{
    fs::{self, File},
    io::{self, BufReader, BufWriter, Read, Write},
    path::{Component, Path},
};

use tokio::task::spawn_blocking;
use tokio_util::io::SyncIoBridge;

use crate::{Failure, Reason, StoredCopy, tool::Input, transfer::Connection};

const BUFFER_BYTES: usize = 1 << 20;

/// Sends what is in `directory`, except for the entries that `left_out` names, and ends the transfer.
pub async fn send(connection: &mut Connection, directory: &Path, left_out: &'static [&str]) -> Result<(), Failure> {
    let ((output, input), directory) = (tokio::io::duplex(BUFFER_BYTES), directory.to_owned());
    let output = BufWriter::with_capacity(BUFFER_BYTES, SyncIoBridge::new(output));
    let packer = spawn_blocking(move || pack(&directory, left_out, output));
    connection.send_all(input).await?;
    let packed = packer.await.map_err(io::Error::other).flatten();
    connection.send_message(packed.map_err(|error| Failure::of_files("read the copy", &error))).await
}

/// Receives a directory into `directory`. If this succeeds, the copy is whole and survives a power cut.
pub async fn receive(connection: &mut Connection, directory: &Path) -> Result<(), Failure> {
    unpack_from(directory, async |input| connection.receive(async |piece| input.write(piece).await).await).await
}

/// Unpacks the stream `name` of a backup into `directory`.
pub async fn download(backup: &StoredCopy, name: &str, directory: &Path) -> Result<(), Failure> {
    unpack_from(directory, async |input| backup.read(name, async |piece| input.write(piece).await).await).await
}

async fn unpack_from(
    directory: &Path,
    fill: impl AsyncFnOnce(&mut Input) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let ((mut input, reader), directory) = (Input::new()?, directory.to_owned());
    let unpacker = spawn_blocking(move || unpack(BufReader::with_capacity(BUFFER_BYTES, reader), &directory));
    let filled = fill(&mut input).await;
    drop(input);
    let unpacked = unpacker.await.map_err(io::Error::other).flatten();
    // A failure of one makes the other fail too, so the first is reported.
    match filled {
        Err(failure) if failure.reason != Reason::ToolFailed => Err(failure),
        filled => unpacked.map_err(|error| Failure::of_files("unpack the copy", &error)).and(filled),
    }
}

/// Copies the files, directories and links in `from`, except for the entries that `left_out` names. Its owner may
/// still run, so a file may grow or vanish meanwhile.
pub(crate) fn copy(from: &Path, to: &Path, left_out: &[&str]) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (source, target) = (entry.path(), to.join(entry.file_name()));
        let copied = entry.metadata().and_then(|metadata| match metadata.file_type() {
            _ if left_out.iter().any(|name| entry.file_name() == *name) => Ok(()),
            kind if kind.is_dir() => fs::create_dir(&target)
                .and_then(|()| copy(&source, &target, &[]))
                .and_then(|()| fs::set_permissions(&target, metadata.permissions())),
            kind if kind.is_symlink() => std::os::unix::fs::symlink(fs::read_link(&source)?, &target),
            kind if kind.is_file() => fs::copy(&source, &target).map(drop),
            _ => Ok(()),
        });
        copied.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
    }
    Ok(())
}

/// Removes the sockets and pipes that a server has left in `directory`, and fails if it has a link that a receiver would
/// refuse.
pub(crate) fn prepare_for_sending(directory: &Path, left_out: &[&str]) -> Result<(), Failure> {
    let unread = |error| Failure::of_files("read the staged copy", &error);
    for entry in fs::read_dir(directory).map_err(unread)? {
        let entry = entry.map_err(unread)?;
        let path = entry.path();
        match entry.file_type().map_err(unread)? {
            _ if left_out.iter().any(|name| entry.file_name() == *name) => {}
            kind if kind.is_dir() => prepare_for_sending(&path, &[])?,
            kind if kind.is_file() => {}
            kind if !kind.is_symlink() => fs::remove_file(&path).map_err(unread)?,
            _ if stays_inside(&fs::read_link(&path).map_err(unread)?) => {}
            _ => {
                let message = format!("the link {} cannot be copied; make it relative, with no \"..\"", path.display());
                return Err(Failure::new(Reason::Unsupported, message));
            }
        }
    }
    Ok(())
}

fn stays_inside(path: &Path) -> bool {
    path.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
}

fn pack(directory: &Path, left_out: &[&str], output: impl Write) -> io::Result<()> {
    let mut archive = tar::Builder::new(output);
    archive.follow_symlinks(false);
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        match entry.file_name() {
            name if left_out.iter().any(|it| name == *it) => {}
            name if entry.file_type()?.is_dir() => archive.append_dir_all(name, entry.path())?,
            name => archive.append_path_with_name(entry.path(), name)?,
        }
    }
    archive.into_inner()?.flush()
}

fn unpack(input: impl Read, directory: &Path) -> io::Result<()> {
    let mut archive = tar::Archive::new(input);
    for entry in archive.entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        let is_safe = stays_inside(&path) && entry.link_name()?.is_none_or(|target| stays_inside(&target));
        if !is_safe || !entry.unpack_in(directory)? {
            return Err(io::Error::other(format!("{} leads outside the directory", path.display())));
        }
    }
    // The sender writes more after the last entry, and must not find the pipe closed.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok(rustix::fs::syncfs(File::open(directory)?)?)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use tar::EntryType;

    use super::*;

    #[test]
    fn a_directory_arrives_without_the_entries_that_are_left_out() {
        let (from, to) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::create_dir(from.path().join("app")).unwrap();
        for name in ["app/t.ibd", "ibdata1", "marker"] {
            fs::write(from.path().join(name), name).unwrap();
        }
        let mut stream = Vec::new();
        pack(from.path(), &["marker"], &mut stream).unwrap();
        unpack(&stream[..], to.path()).unwrap();
        let read = |name| fs::read_to_string(to.path().join(name)).ok();
        assert_eq!(
            ["app/t.ibd", "ibdata1", "marker"].map(read),
            [Some("app/t.ibd".into()), Some("ibdata1".into()), None]
        );
    }

    #[test]
    fn a_copy_has_the_files_and_the_links() {
        let (from, to) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::create_dir_all(from.path().join("data/wal")).unwrap();
        fs::create_dir(from.path().join("lost+found")).unwrap();
        fs::write(from.path().join("data/wal/0"), "rows").unwrap();
        std::os::unix::fs::symlink("data/wal", from.path().join("log")).unwrap();
        copy(from.path(), to.path(), &["lost+found"]).unwrap();
        drop(from);
        assert_eq!(fs::read_to_string(to.path().join("log/0")).unwrap(), "rows");
        assert_eq!(fs::read_dir(to.path()).unwrap().count(), 2);
    }

    #[test]
    fn a_socket_is_removed_and_a_link_that_a_receiver_would_refuse_is_named() {
        let from = tempfile::tempdir().unwrap();
        fs::create_dir(from.path().join("data")).unwrap();
        std::os::unix::net::UnixListener::bind(from.path().join("data/socket")).unwrap();
        std::os::unix::fs::symlink("data", from.path().join("current")).unwrap();
        prepare_for_sending(from.path(), &[]).unwrap();
        assert_eq!(fs::read_dir(from.path().join("data")).unwrap().count(), 0);
        std::os::unix::fs::symlink(from.path(), from.path().join("data/top")).unwrap();
        let failure = prepare_for_sending(from.path(), &[]).unwrap_err();
        assert!(failure.reason == Reason::Unsupported && failure.message.contains("data/top"), "{failure}");
    }

    #[rstest]
    #[case::parent(EntryType::Regular, "../outside", "")]
    #[case::absolute(EntryType::Regular, "/outside", "")]
    #[case::link_to_the_parent(EntryType::Symlink, "link", "../outside")]
    #[case::absolute_link(EntryType::Symlink, "link", "/outside")]
    #[case::hard_link(EntryType::Link, "link", "../outside")]
    fn an_entry_that_leads_outside_is_refused(#[case] kind: EntryType, #[case] path: &str, #[case] target: &str) {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(kind);
        header.set_size(0);
        header.set_cksum();
        let root = tempfile::tempdir().unwrap();
        let inner = root.path().join("inner");
        fs::create_dir(&inner).unwrap();
        let error = unpack(&header.as_bytes()[..], &inner).unwrap_err();
        assert_eq!(error.to_string(), format!("{path} leads outside the directory"));
        assert_eq!((fs::read_dir(root.path()).unwrap().count(), fs::read_dir(inner).unwrap().count()), (1, 0));
    }
}
