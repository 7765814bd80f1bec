//! A whole backup or segment of logs in a storage.

use std::cmp::Reverse;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;

use crate::{
    Failure, Folder, Reason, Summary, attempt, chunks,
    manifest::{self, Manifest},
};

const MANIFEST_BYTES: usize = 1 << 20;
const MANIFESTS_IN_FLIGHT: usize = 16;
/// How many backups a message suggests.
const SUGGESTED: usize = 10;

/// A folder that has a manifest.
pub struct StoredCopy {
    folder: Folder,
    manifest: Manifest,
}

impl StoredCopy {
    /// Reads the manifest in `folder`, if there is one.
    pub(crate) async fn find(folder: &Folder) -> Result<Option<Self>, Failure> {
        let Some(bytes) = folder.get(manifest::FILE, MANIFEST_BYTES).await? else { return Ok(None) };
        let manifest = Manifest::decode(&bytes, &format!("{folder}/{}", manifest::FILE))?;
        Ok(Some(Self { folder: folder.clone(), manifest }))
    }

    /// Reads the manifest of a backup. If there is none, the failure names the backups that may have been meant.
    pub async fn open(folder: &Folder) -> Result<Self, Failure> {
        if let Some(backup) = Self::find(folder).await? {
            return Ok(backup);
        }
        let names = folder.list().await?;
        let inside: Vec<_> = names.iter().filter_map(|it| it.strip_suffix(manifest::FILE)?.strip_suffix('/')).collect();
        if inside.is_empty() && !names.iter().all(|name| is_chunk(name)) {
            let message = format!("{folder} holds files that Quorate did not write; it restores only its own backups");
            return Err(Failure::new(Reason::UnknownFormat, message));
        }
        let mut others = match inside.is_empty() {
            true => Self::all_in(&folder.at(folder.place().parent())).await?,
            false => Self::find_each(inside.into_iter().map(|name| folder.join(name))).await?,
        };
        others.retain(|it| it.manifest.uid.is_some());
        others.sort_by_key(|it| Reverse(it.summary().finished));
        let mut message = format!("{folder} holds no backup");
        if !others.is_empty() {
            let describe = |it: &Self| format!("{} ({:.0})", it.folder, it.summary().finished);
            message +=
                &format!("; the newest ones there are {}", others.iter().take(SUGGESTED).map(describe).join(", "));
        }
        Err(Failure::new(Reason::BackupNotFound, message))
    }

    /// Returns the readable copies directly inside `parent`.
    pub(crate) async fn all_in(parent: &Folder) -> Result<Vec<Self>, Failure> {
        Self::find_each(parent.folders().await?.iter().map(|name| parent.join(name))).await
    }

    async fn find_each(folders: impl Iterator<Item = Folder>) -> Result<Vec<Self>, Failure> {
        let find = async |folder| match Self::find(&folder).await {
            Err(failure) if failure.reason.blames_the_data() => Ok(None),
            found => found,
        };
        let found: Vec<_> = stream::iter(folders).map(find).buffered(MANIFESTS_IN_FLIGHT).try_collect().await?;
        Ok(found.into_iter().flatten().collect())
    }

    /// Removes everything in `folder`. The manifest goes first, so that a part of a copy is never taken for a whole one.
    pub(crate) async fn delete(folder: &Folder) -> Result<(), Failure> {
        let (manifest, rest): (Vec<_>, Vec<_>) = folder.list().await?.into_iter().partition(|it| it == manifest::FILE);
        folder.delete(manifest).await?;
        folder.delete(rest).await
    }

    /// Removes the chunks that the manifest does not name. A failure is only logged, since the copy is whole.
    pub(crate) async fn remove_other_attempts(&self) {
        let own = format!("{}/", self.manifest.attempt);
        let remove = async {
            let names = self.folder.list().await?;
            self.folder.delete(names.into_iter().filter(|name| is_chunk(name) && !name.starts_with(&own))).await
        };
        if let Err(failure) = remove.await {
            eprintln!("the chunks of earlier attempts stay until this copy is deleted: {failure}");
        }
    }

    /// Returns what the copy holds.
    pub fn summary(&self) -> &Summary {
        &self.manifest.summary
    }

    /// Returns the namespace and name of its source.
    pub fn cluster(&self) -> &str {
        &self.manifest.cluster
    }

    /// Returns the names of its streams.
    pub fn streams(&self) -> impl Iterator<Item = &str> {
        self.manifest.streams.iter().map(|stream| stream.name.as_str())
    }

    /// Passes the bytes of the stream `name` to `sink`. They can be trusted only if this succeeds.
    pub async fn read(&self, name: &str, sink: impl AsyncFnMut(Bytes) -> Result<(), Failure>) -> Result<(), Failure> {
        let Self { folder, manifest } = self;
        let info = manifest.streams.iter().find(|stream| stream.name == name);
        let info = info.ok_or_else(|| Failure::new(Reason::UnknownFormat, format!("{folder} has no stream {name}")))?;
        let identity = match (&manifest.recipient, &folder.keys) {
            (None, _) => None,
            (Some(recipient), Some(keys)) => Some(keys.identity(recipient)?),
            (Some(recipient), None) => {
                let message = format!("{folder} is encrypted to {recipient}; name its key with encryptionSecret");
                return Err(Failure::new(Reason::WrongKey, message));
            }
        };
        chunks::download(&folder.join(&manifest.attempt), info, identity.as_ref(), sink).await
    }
}

/// Whether an object is named `<attempt>/<stream>/<index>`.
fn is_chunk(name: &str) -> bool {
    let parts = name.split('/').collect_tuple();
    parts.is_some_and(|(attempt, _, index)| attempt.len() == attempt::NAME_LENGTH && index.parse::<u64>().is_ok())
}
