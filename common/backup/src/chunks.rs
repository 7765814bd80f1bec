//! Cuts a stream into chunks, and joins them again. A chunk is one zstd frame, inside an age file if there is a key.
//!
//! Compression runs on a thread of its own, beside the network. Memory is bounded by a few chunks.

use std::{
    io::{self, Read, Write},
    iter,
};

use age::x25519::Identity;
use bytes::{Buf, Bytes};
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use ring::digest::{Context, SHA256};
use tokio::{sync::mpsc, task::spawn_blocking};
use tokio_util::task::AbortOnDropHandle;

use crate::{Failure, Folder, OrFail, Reason, keys::Recipient, manifest::StreamInfo};

pub(crate) const CHUNK_BYTES: usize = 16 << 20;
/// A chunk that does not compress grows a little.
const STORED_CHUNK_BYTES: usize = CHUNK_BYTES + (1 << 20);
/// One chunk is filled while two are sent.
const BUFFERS: usize = 3;
const DOWNLOADS_IN_FLIGHT: usize = 2;
const QUEUED_PIECES: usize = 8;
const PIECE_BYTES: usize = 256 << 10;

/// The name has leading zeros, so that a shell lists the chunks in order.
fn chunk_name(index: u64) -> String {
    format!("{index:08}")
}

fn hex(digest: Context) -> String {
    format!("{:02x}", digest.finish().as_ref().iter().format(""))
}

/// A stream that is being stored. Dropping it stops the work.
pub struct Upload {
    name: String,
    bytes: u64,
    digest: Context,
    pieces: Option<mpsc::Sender<Bytes>>,
    /// Ends with the number of chunks.
    uploader: AbortOnDropHandle<Result<u64, Failure>>,
}

impl Upload {
    pub(crate) fn start(attempt: &Folder, name: &str, recipient: Option<Recipient>) -> Self {
        let ((pieces, input), (output, mut sealed)) = (mpsc::channel(QUEUED_PIECES), mpsc::channel(1));
        let cutter = spawn_blocking(move || cut(Pieces { input, rest: Bytes::new() }, recipient.as_ref(), &output));
        let folder = attempt.join(name);
        let uploader = tokio::spawn(async move {
            let chunks = stream::poll_fn(|context| sealed.poll_recv(context)).zip(stream::iter(0..));
            let puts = chunks.map(|(chunk, index)| put(folder.clone(), index, chunk)).buffer_unordered(BUFFERS);
            let count = puts.try_fold(0, async |count, ()| Ok(count + 1)).await?;
            cutter.await.map_err(io::Error::other).flatten().or_fail(Reason::JobFailed, "compress a chunk")?;
            Ok(count)
        });
        let (digest, uploader) = (Context::new(&SHA256), AbortOnDropHandle::new(uploader));
        Self { name: name.to_owned(), bytes: 0, digest, pieces: Some(pieces), uploader }
    }

    /// Appends to the stream. It waits while the storage is behind.
    pub async fn write(&mut self, piece: Bytes) -> Result<(), Failure> {
        self.digest.update(&piece);
        self.bytes += piece.len() as u64;
        let Some(pieces) = &self.pieces else { return Err(stopped()) };
        // The uploader ends before the stream does only if it has failed.
        let ended = tokio::select! {
            Ok(()) = pieces.send(piece) => return Ok(()),
            ended = &mut self.uploader => ended,
        };
        self.pieces = None;
        Err(ended.ok().and_then(Result::err).unwrap_or_else(stopped))
    }

    /// Ends the stream, and waits until every chunk is stored.
    pub(crate) async fn finish(mut self) -> Result<StreamInfo, Failure> {
        drop(self.pieces.take().ok_or_else(stopped)?);
        let chunks = self.uploader.await.or_fail(Reason::JobFailed, "store the chunks")??;
        Ok(StreamInfo { name: self.name, chunks, bytes: self.bytes, sha256: hex(self.digest) })
    }
}

fn stopped() -> Failure {
    Failure::new(Reason::JobFailed, "the upload has stopped")
}

async fn put(folder: Folder, index: u64, chunk: Bytes) -> Result<(), Failure> {
    folder.put_chunk(&chunk_name(index), chunk).await
}

/// The input of the thread that cuts the chunks.
struct Pieces {
    input: mpsc::Receiver<Bytes>,
    rest: Bytes,
}

impl Pieces {
    /// Waits for more input, and returns whether there is any.
    fn has_more(&mut self) -> bool {
        while self.rest.is_empty() {
            let Some(piece) = self.input.blocking_recv() else { return false };
            self.rest = piece;
        }
        true
    }

    /// Compresses the next chunk's worth of input into `output`.
    fn compress<W: Write>(&mut self, output: W) -> io::Result<W> {
        let mut encoder = zstd::Encoder::new(output, zstd::DEFAULT_COMPRESSION_LEVEL)?;
        encoder.include_checksum(true)?;
        let mut room = CHUNK_BYTES;
        while room > 0 && self.has_more() {
            let length = room.min(self.rest.len());
            encoder.write_all(&self.rest[..length])?;
            self.rest.advance(length);
            room -= length;
        }
        encoder.finish()
    }
}

/// A buffer that returns to its pool when the chunk in it has been sent.
struct Pooled(Vec<u8>, std::sync::mpsc::Sender<Vec<u8>>);

impl AsRef<[u8]> for Pooled {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        let _ = self.1.send(std::mem::take(&mut self.0));
    }
}

fn cut(mut pieces: Pieces, recipient: Option<&Recipient>, output: &mpsc::Sender<Bytes>) -> io::Result<()> {
    let (pool, returned) = std::sync::mpsc::channel();
    let mut buffers = iter::repeat_with(|| Vec::with_capacity(STORED_CHUNK_BYTES)).take(BUFFERS).chain(returned);
    while pieces.has_more()
        && let Some(mut buffer) = buffers.next()
    {
        buffer.clear();
        let buffer = match recipient {
            None => pieces.compress(buffer)?,
            Some(recipient) => {
                let encryptor =
                    age::Encryptor::with_recipients(iter::once(recipient as _)).map_err(io::Error::other)?;
                pieces.compress(encryptor.wrap_output(buffer)?)?.finish()?
            }
        };
        output.blocking_send(Bytes::from_owner(Pooled(buffer, pool.clone()))).map_err(io::Error::other)?;
    }
    Ok(())
}

/// Passes a stream's bytes to `sink`. They can be trusted only if this succeeds, because the digest is checked last.
pub(crate) async fn download(
    attempt: &Folder,
    info: &StreamInfo,
    identity: Option<&Identity>,
    mut sink: impl AsyncFnMut(Bytes) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let folder = attempt.join(&info.name);
    let corrupt = |what: String| Failure::new(Reason::Corrupt, what);
    let get = |index| {
        let folder = folder.clone();
        AbortOnDropHandle::new(tokio::spawn(async move { folder.get(&chunk_name(index), STORED_CHUNK_BYTES).await }))
    };
    let mut chunks = stream::iter(0..info.chunks).map(get).buffered(DOWNLOADS_IN_FLIGHT).zip(stream::iter(0..));
    let (mut digest, mut bytes) = (Context::new(&SHA256), 0);
    while let Some((fetched, index)) = chunks.next().await {
        let name = format!("chunk {folder}/{}", chunk_name(index));
        let chunk = fetched.or_fail(Reason::JobFailed, "read a chunk")??;
        let chunk = chunk.ok_or_else(|| corrupt(format!("{name} is missing")))?;
        let ((output, mut pieces), identity) = (mpsc::channel::<Bytes>(QUEUED_PIECES), identity.cloned());
        let opener = spawn_blocking(move || open(&chunk, identity.as_ref(), &output));
        while let Some(piece) = pieces.recv().await {
            digest.update(&piece);
            bytes += piece.len() as u64;
            sink(piece).await?;
        }
        let opened = opener.await.or_fail(Reason::JobFailed, "decompress a chunk")?;
        opened.map_err(|error| corrupt(format!("{name} is damaged: {error}")))?;
    }
    if bytes != info.bytes || hex(digest) != info.sha256 {
        return Err(corrupt(format!(
            "the chunks in {folder} do not have the length and digest that the manifest gives"
        )));
    }
    Ok(())
}

fn open(chunk: &[u8], identity: Option<&Identity>, output: &mpsc::Sender<Bytes>) -> io::Result<()> {
    let compressed: Box<dyn Read> = match identity {
        None => Box::new(chunk),
        Some(identity) => {
            let decrypted = age::Decryptor::new_buffered(chunk).and_then(|it| it.decrypt(iter::once(identity as _)));
            Box::new(decrypted.map_err(io::Error::other)?)
        }
    };
    // One byte more than a chunk lets the decoder reach its checksum, and makes a longer chunk fail the digest.
    let mut plain = zstd::Decoder::new(compressed)?.take(CHUNK_BYTES as u64 + 1);
    loop {
        let mut piece = Vec::with_capacity(PIECE_BYTES);
        if plain.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut piece)? == 0 {
            return Ok(());
        }
        output.blocking_send(piece.into()).map_err(io::Error::other)?;
    }
}
