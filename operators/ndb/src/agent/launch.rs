//! The launch file tells the probe and the preStop hook that this container has started its data node.
//!
//! NDB's status lists nodes and not processes, so for some seconds after a crash it still shows the node as started.
//! `run` writes the file only after that has ended, and the file is valid only while the process that wrote it is
//! alive.

use std::{fs, path::Path};

use serde::{Deserialize, Serialize};

use super::{files, record::Record};

/// The file is in the work directory, which survives a container restart.
const FILE: &str = "launch.json";

#[derive(Serialize, Deserialize)]
struct Launch {
    process: u32,
    /// The process's start time. The id alone is not enough, because every container's first process has the same one.
    born: Option<String>,
    record: Record,
}

/// Writes the launch file. The probe copies `record` to the data directory once the node has started.
pub(super) fn note(work: &Path, record: Record) -> anyhow::Result<()> {
    let process = std::process::id();
    files::write(&work.join(FILE), &serde_json::to_string(&Launch { process, born: start_time(process), record })?)
}

pub(super) fn forget(work: &Path) -> anyhow::Result<()> {
    files::remove(&work.join(FILE))
}

/// Returns the record in the launch file, if this container has started its node.
pub(super) fn current(work: &Path) -> anyhow::Result<Option<Record>> {
    // A file that does not parse is still being written.
    let launch = files::read(&work.join(FILE))?.and_then(|text| serde_json::from_slice::<Launch>(&text).ok());
    Ok(launch.filter(|launch| start_time(launch.process) == launch.born).map(|launch| launch.record))
}

/// Returns when the process started, in clock ticks since boot. An exec does not change it.
fn start_time(process: u32) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    // The start time is field 22. Field 2 is a name in parentheses, which may contain spaces.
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
