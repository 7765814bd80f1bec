//! One attempt to store a backup or a segment of logs.

use jiff::Timestamp;
use quorate_core::text::random_text;

use crate::{
    Failure, Folder, OrFail, Reason, StoredCopy, Summary, Upload,
    keys::Recipient,
    manifest::{self, Manifest, StreamInfo},
};

pub(crate) const NAME_LENGTH: usize = 12;

/// An attempt has a folder of its own, so that two attempts that overlap do not mix their chunks.
pub struct Attempt {
    folder: Folder,
    name: String,
    started: Timestamp,
    recipient: Option<Recipient>,
    streams: Vec<StreamInfo>,
}

impl Attempt {
    /// Begins an attempt to fill `folder`.
    pub fn begin(folder: &Folder) -> Result<Self, Failure> {
        Ok(Self {
            folder: folder.clone(),
            name: random_text(NAME_LENGTH).or_fail(Reason::JobFailed, "name the attempt")?.to_ascii_lowercase(),
            started: Timestamp::now(),
            recipient: folder.keys.as_ref().map(|keys| keys.recipient()).transpose()?,
            streams: Vec::new(),
        })
    }

    /// Stores what `fill` writes as the stream `name`, and returns the result of `fill`.
    pub async fn store<T>(
        &mut self,
        name: &str,
        fill: impl AsyncFnOnce(&mut Upload) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut upload = Upload::start(&self.folder.join(&self.name), name, self.recipient.clone());
        let result = fill(&mut upload).await?;
        self.streams.push(upload.finish().await?);
        Ok(result)
    }

    /// Returns the length of the streams so far.
    pub fn size_bytes(&self) -> u64 {
        self.streams.iter().map(|stream| stream.bytes).sum()
    }

    /// Writes the manifest, and returns the copy that the folder then holds. That is another attempt's if it was first.
    pub async fn finish(self, uid: Option<&str>, cluster: &str, summary: Summary) -> Result<StoredCopy, Failure> {
        let Self { folder, name: attempt, started, recipient, streams } = self;
        let (uid, recipient) = (uid.map(str::to_owned), recipient.map(|it| it.to_string()));
        let manifest = Manifest { uid, cluster: cluster.to_owned(), started, summary, attempt, recipient, streams };
        folder.create(manifest::FILE, manifest.encode().into()).await?;
        let stored = StoredCopy::find(&folder).await?.ok_or_else(|| {
            Failure::new(
                Reason::StorageUnreachable,
                format!("the manifest in {folder} is missing after it was written"),
            )
        })?;
        stored.remove_other_attempts().await;
        Ok(stored)
    }

    /// Removes the chunks of an attempt that has failed, and returns whether the folder is then empty.
    pub async fn discard(self) -> Result<bool, Failure> {
        let own = format!("{}/", self.name);
        let (own, others): (Vec<_>, Vec<_>) =
            self.folder.list().await?.into_iter().partition(|it| it.starts_with(&own));
        self.folder.delete(own).await?;
        Ok(others.is_empty())
    }
}
