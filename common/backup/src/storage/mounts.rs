//! Reads the Secrets that a pod has mounted.

use std::{collections::BTreeMap, fs, path::PathBuf};

use quorate_core::text::decode;

use crate::Mount;

/// The directory in which the Secrets and claims of a [`crate::Place`] are mounted.
#[derive(Clone, Debug)]
pub struct Mounts(pub PathBuf);

impl Default for Mounts {
    fn default() -> Self {
        Self(Mount::ROOT.into())
    }
}

impl Mounts {
    pub(crate) fn path(&self, mount: Mount) -> PathBuf {
        self.0.join(mount.directory())
    }

    pub(super) fn secret(&self, name: &str) -> BTreeMap<String, String> {
        self.entries(Mount::Secret(name))
    }

    /// Returns the entries that hold text, without the white space around it. A missing Secret is mounted as an empty
    /// directory, so that its pod starts and can report it.
    pub(super) fn entries(&self, mount: Mount) -> BTreeMap<String, String> {
        let files = fs::read_dir(self.path(mount)).into_iter().flatten().flatten();
        let read = |file: fs::DirEntry| {
            let text = decode(&fs::read(file.path()).ok()?)?.trim().to_owned();
            Some((file.file_name().into_string().ok()?, text))
        };
        files.filter_map(read).filter(|(_, text)| !text.is_empty()).collect()
    }
}
