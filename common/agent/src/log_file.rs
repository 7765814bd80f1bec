//! Copies a log file to the container's output. MySQL writes its slow log only to a regular file.

use std::{io, path::Path, time::Duration};

use tokio::{
    fs::OpenOptions,
    io::{AsyncSeekExt, AsyncWrite, AsyncWriteExt},
};

/// The file that users name in their options. It is in the manual, so it must not change.
const PATH: &str = "/tmp/stdout.log";
const INTERVAL: Duration = Duration::from_secs(1);
/// The file is emptied once it has this many bytes, so that it cannot fill the machine's disk.
const LIMIT: u64 = 16 << 20;

/// Copies whatever is appended to the file, for as long as the future runs.
pub async fn relay() {
    // An earlier run of the container has copied what the file already holds.
    let mut copied = tokio::fs::metadata(PATH).await.map_or(0, |file| file.len());
    loop {
        tokio::time::sleep(INTERVAL).await;
        copied = copy_new(Path::new(PATH), copied, LIMIT, &mut tokio::io::stdout()).await.unwrap_or(0);
    }
}

/// Copies what follows the first `copied` bytes, and returns where the next call is to begin.
async fn copy_new(path: &Path, copied: u64, limit: u64, output: &mut (impl AsyncWrite + Unpin)) -> io::Result<u64> {
    let mut file = OpenOptions::new().read(true).write(true).open(path).await?;
    let start = if file.metadata().await?.len() < copied { 0 } else { copied };
    file.seek(io::SeekFrom::Start(start)).await?;
    let end = start + tokio::io::copy(&mut file, output).await?;
    output.flush().await?;
    if end < limit { Ok(end) } else { file.set_len(0).await.map(|()| 0) }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[tokio::test]
    async fn each_line_is_copied_once_and_the_file_stays_small() {
        let directory = tempfile::tempdir().unwrap();
        let (path, mut output, mut copied) = (directory.path().join("log"), Vec::new(), 0);
        let mut server = std::fs::File::options().create(true).append(true).open(&path).unwrap();
        for line in ["one\n", "", "two\n", "three\n", "four\n"] {
            server.write_all(line.as_bytes()).unwrap();
            copied = copy_new(&path, copied, 10, &mut output).await.unwrap();
        }
        assert_eq!(output, b"one\ntwo\nthree\nfour\n");
        assert_eq!(std::fs::read(&path).unwrap(), b"four\n");
    }
}
