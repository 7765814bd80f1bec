//! The note that `run` leaves, just before it becomes a data node, for the probe and the hook.
//!
//! The status names nodes, not processes: for some seconds after a crash it still calls the node started. `run` leaves
//! the note only once the status has stopped doing so, and the note counts only while the process that left it lives.

use std::{fs, path::Path};

use serde::{Deserialize, Serialize};

use super::{files, record::Record};

/// In the work directory, which outlives a container.
const FILE: &str = "launch.json";

#[derive(Serialize, Deserialize)]
struct Launch {
    process: u32,
    /// The process of each container has the same id.
    born: Option<String>,
    record: Record,
}

/// `record` is what the data directory is to say once the node has started.
pub(super) fn note(work: &Path, record: Record) -> anyhow::Result<()> {
    let process = std::process::id();
    files::write(&work.join(FILE), &serde_json::to_string(&Launch { process, born: birth(process), record })?)
}

pub(super) fn forget(work: &Path) -> anyhow::Result<()> {
    files::remove(&work.join(FILE))
}

/// The record in the note, if this container has launched its node.
pub(super) fn current(work: &Path) -> anyhow::Result<Option<Record>> {
    // One that does not parse is still being written.
    let launch = files::read(&work.join(FILE))?.and_then(|text| serde_json::from_slice::<Launch>(&text).ok());
    Ok(launch.filter(|launch| birth(launch.process) == launch.born).map(|launch| launch.record))
}

/// When the process began, in the kernel's ticks. An exec keeps it.
fn birth(process: u32) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    // It is field 22, and field 2 is a name in brackets that may hold anything.
    stat.rsplit_once(')')?.1.split_whitespace().nth(19).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_note_of_an_earlier_container_does_not_count() {
        let work = tempfile::tempdir().unwrap();
        note(work.path(), Record::Discarded).unwrap();
        assert_eq!(current(work.path()).unwrap(), Some(Record::Discarded));

        let earlier = Launch { process: std::process::id(), born: Some("1".to_owned()), record: Record::Discarded };
        fs::write(work.path().join(FILE), serde_json::to_string(&earlier).unwrap()).unwrap();
        assert_eq!(current(work.path()).unwrap(), None);
    }
}
