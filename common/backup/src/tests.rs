//! The tasks from end to end, with an engine whose data is a string of bytes, on a directory and on a mock server.

use std::{
    cell::RefCell,
    fs,
    path::{Path, PathBuf},
};

use age::{secrecy::ExposeSecret, x25519::Identity};
use quorate_core::Password;
use rstest::rstest;
use tempfile::TempDir;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

use crate::{
    Attempt, Failure, Folder, Mount, Mounts, Outcome, Place, Prune, Reason, RestoredTo, Service, Source, StoredCopy,
    Summary, Task,
    chunks::CHUNK_BYTES,
    job::{Engine, Staging, perform},
    logs::{Range, STREAM, Segments},
};

pub(crate) fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A pod's mounts, and the engine in it.
struct Pod {
    root: TempDir,
    /// What a backup stores, and what staging has read.
    data: RefCell<Vec<u8>>,
    summary: RefCell<Summary>,
    fails_midway: bool,
}

impl Engine for Pod {
    fn scratch(&self) -> PathBuf {
        self.root.path().join("scratch")
    }

    fn token(&self) -> Result<Password, Failure> {
        Ok(Password::new("token"))
    }

    async fn take(&self, _: &Source, attempt: &mut Attempt) -> Result<Summary, Failure> {
        attempt.store("data", async |upload| upload.write(self.data.take().into()).await).await?;
        if self.fails_midway {
            Err(Failure::new(Reason::ToolFailed, "it has died"))
        } else {
            Ok(self.summary.borrow().clone())
        }
    }

    async fn accept(&self, _: &StoredCopy, _: bool) -> Result<(), Failure> {
        Ok(())
    }

    async fn stage(&self, Staging { backup, .. }: Staging<'_>) -> Result<RestoredTo, Failure> {
        let keep = async |piece: bytes::Bytes| {
            self.data.borrow_mut().extend_from_slice(&piece);
            Ok(())
        };
        backup.read("data", keep).await?;
        Ok(RestoredTo { position: backup.summary().position.clone(), time: backup.summary().finished })
    }

    async fn stage_member(&self, _: &str, _: &str, source: &Path) -> Result<(), Failure> {
        self.data.replace(fs::read(source.join("rows")).unwrap());
        Ok(())
    }

    async fn load(&self, begin: impl FnOnce() -> Result<(), Failure>) -> Result<Option<String>, Failure> {
        if !self.data.borrow().is_empty() {
            return Err(Failure::new(Reason::TargetNotEmpty, "it has rows"));
        }
        begin()?;
        self.data.replace(b"loaded".to_vec());
        if self.fails_midway { Err(Failure::new(Reason::ToolFailed, "it has died")) } else { Ok(None) }
    }
}

fn place(name: &str) -> Place {
    let (service, bucket, keys) = (Service::Volume, "claim".to_owned(), Some("keys".to_owned()));
    Place {
        service,
        bucket,
        path: format!("ns/db/backups/{name}"),
        verifies_tls: true,
        credentials: None,
        keys,
        authority: None,
    }
}

#[allow(deprecated, reason = "age-keygen makes this kind of key")]
fn new_key() -> String {
    Identity::generate().to_string().expose_secret().to_owned()
}

fn reason(outcome: &Outcome) -> Option<Reason> {
    if let Outcome::Failed { failure, .. } = outcome { Some(failure.reason) } else { None }
}

impl Pod {
    fn new() -> Self {
        let pod = Self {
            root: TempDir::new().unwrap(),
            data: RefCell::default(),
            summary: RefCell::default(),
            fails_midway: false,
        };
        fs::create_dir_all(pod.path(&place("").parent())).unwrap();
        fs::create_dir(pod.scratch()).unwrap();
        pod.mount("keys", "key", new_key());
        pod
    }

    fn mounts(&self) -> Mounts {
        Mounts(self.root.path().to_owned())
    }

    fn path(&self, place: &Place) -> PathBuf {
        self.root.path().join(Mount::Claim(&place.bucket).directory()).join(&place.path)
    }

    fn mount(&self, secret: &str, key: &str, content: impl AsRef<[u8]>) {
        let directory = self.root.path().join(Mount::Secret(secret).directory());
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join(key), content).unwrap();
    }

    async fn back_up(&self, backup: Place, data: &[u8]) -> Outcome {
        self.data.replace(data.to_vec());
        perform(
            self,
            &Task::Take { uid: "uid".into(), cluster: "ns/db".into(), source: Source::default(), backup },
            &self.mounts(),
        )
        .await
    }

    async fn restore(&self, backup: Place) -> Outcome {
        self.data.take();
        perform(self, &Task::Stage { uid: new_key(), backup, replay: None, checks: false }, &self.mounts()).await
    }

    fn first_chunk(&self, name: &str) -> PathBuf {
        let attempt =
            fs::read_dir(self.path(&place(name))).unwrap().map(|it| it.unwrap().path()).find(|it| it.is_dir());
        attempt.unwrap().join("data/00000000")
    }
}

#[rstest]
#[tokio::test]
async fn a_backup_gives_back_its_bytes(#[values(0, 1, CHUNK_BYTES, CHUNK_BYTES + 1)] length: usize) {
    let (pod, data) = (Pod::new(), b"0123456".repeat(length / 7 + 1));
    assert_eq!(reason(&pod.back_up(place("a"), &data[..length]).await), None);
    assert_eq!(reason(&pod.restore(place("a")).await), None);
    assert!(*pod.data.borrow() == data[..length]);
}

/// The fixture was written by the first release with backups. Every later one must read it, so it never changes.
#[tokio::test]
async fn a_stored_backup_of_format_1_is_read() {
    let pod = Pod::new();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/format-1");
    pod.mount("keys", "old", fs::read(fixture.join("key.txt")).unwrap());
    std::os::unix::fs::symlink(fixture.join("backup"), pod.path(&place("a"))).unwrap();
    let time = "2027-01-01T00:00:00Z".parse().unwrap();
    assert_eq!(pod.restore(place("a")).await, Outcome::Staged(RestoredTo { position: "history:42".into(), time }));
    assert_eq!(*pod.data.borrow(), b"the rows of the first format\n");
}

#[rstest]
#[case::missing(|path: &Path| fs::remove_file(path))]
#[case::short(|path: &Path| fs::write(path, &fs::read(path)?[..10]))]
#[case::altered(|path: &Path| fs::write(path, Vec::from_iter(fs::read(path)?.iter().enumerate().map(|(i, it)| it ^ u8::from(i == 12)))))]
#[case::of_another_backup(|path: &Path| fs::write(path, zstd::encode_all(&b"other rows"[..], 1)?))]
#[tokio::test]
async fn a_damaged_chunk_is_corrupt(
    #[case] damage: fn(&Path) -> std::io::Result<()>,
    #[values(true, false)] has_key: bool,
) {
    let (pod, place) = (Pod::new(), Place { keys: place("a").keys.filter(|_| has_key), ..place("a") });
    pod.back_up(place.clone(), b"those rows").await;
    damage(&pod.first_chunk("a")).unwrap();
    assert_eq!(reason(&pod.restore(place).await), Some(Reason::Corrupt));
}

#[tokio::test]
async fn an_old_key_opens_a_backup_under_any_name_and_as_an_editor_saves_it() {
    let (pod, key) = (Pod::new(), new_key());
    pod.mount("keys", "key", &key);
    pod.back_up(place("a"), b"rows").await;
    pod.mount("keys", "key", new_key());
    assert_eq!(reason(&pod.restore(place("a")).await), Some(Reason::WrongKey));
    assert_eq!(reason(&pod.restore(Place { keys: None, ..place("a") }).await), Some(Reason::WrongKey));

    let text = format!("\u{feff}# created by age-keygen\r\n{key} \r\n");
    for saved in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        pod.mount("keys", "last-year", saved);
        assert_eq!(reason(&pod.restore(place("a")).await), None);
    }
}

#[tokio::test]
async fn a_failed_attempt_leaves_nothing_and_a_repeated_one_finds_the_first() {
    let mut pod = Pod { fails_midway: true, ..Pod::new() };
    assert!(matches!(pod.back_up(place("a"), b"half").await, Outcome::Failed { is_clean: true, .. }));
    assert_eq!(reason(&pod.restore(place("a")).await), Some(Reason::BackupNotFound));
    pod.fails_midway = false;
    let first = pod.back_up(place("a"), b"first").await;
    assert_eq!(pod.back_up(place("a"), b"second").await, first);
    pod.restore(place("a")).await;
    assert_eq!(*pod.data.borrow(), b"first");
}

#[rstest]
#[case::whole(false, None)]
#[case::cut_short(true, Some(Reason::PartlyRestored))]
#[tokio::test]
async fn a_load_is_begun_only_once(#[case] fails_midway: bool, #[case] expected: Option<Reason>) {
    let (mut pod, uid) = (Pod::new(), "restore".to_owned());
    pod.back_up(place("a"), b"rows").await;
    perform(&pod, &Task::Stage { uid: uid.clone(), backup: place("a"), replay: None, checks: false }, &pod.mounts())
        .await;
    pod.fails_midway = fails_midway;
    let load = async || reason(&perform(&pod, &Task::Load { uid: uid.clone() }, &pod.mounts()).await);
    assert_eq!(load().await, Some(Reason::TargetNotEmpty));
    pod.data.take();
    assert_eq!((load().await, pod.data.take()), (expected, b"loaded".to_vec()));
    assert_eq!((load().await, pod.data.take()), (expected, Vec::new()));
}

#[tokio::test]
async fn a_member_is_staged_again_from_the_copy_that_was_kept() {
    let pod = Pod::new();
    let [volume, kept] = ["member", "kept"].map(|it| Place { bucket: it.into(), path: String::new(), ..place("") });
    for place in [&volume, &kept] {
        fs::create_dir(pod.path(place)).unwrap();
    }
    fs::write(pod.path(&volume).join("rows"), "the survivor's").unwrap();
    for (volume, keep) in [(volume, Some(kept.clone())), (kept, None)] {
        let task = Task::StageMember { uid: "restore".into(), pod: "db-0".into(), volume: volume.clone(), keep };
        assert_eq!(reason(&perform(&pod, &task, &pod.mounts()).await), None);
        assert_eq!(pod.data.take(), b"the survivor's");
        for lost in [pod.path(&volume), pod.scratch()] {
            fs::remove_dir_all(lost).unwrap();
        }
        fs::create_dir(pod.scratch()).unwrap();
    }
}

#[tokio::test]
async fn a_wrong_destination_names_the_backups_that_are_there() {
    let pod = Pod::new();
    pod.back_up(place("nightly"), b"rows").await;
    for wrong in [place("nightyl"), place("nightly").parent().parent()] {
        let Outcome::Failed { failure, .. } = pod.restore(wrong).await else { panic!("it was restored") };
        assert!(failure.reason == Reason::BackupNotFound && failure.message.contains("backups/nightly"), "{failure}");
    }
}

#[tokio::test]
async fn data_that_will_not_fit_is_refused_before_it_is_read() {
    let pod = Pod::new();
    pod.summary.borrow_mut().size_bytes = 1 << 60;
    pod.back_up(place("a"), b"rows").await;
    assert_eq!(reason(&pod.restore(place("a")).await), Some(Reason::NoSpace));
}

#[tokio::test]
async fn deleting_a_backup_removes_only_the_logs_that_no_stored_backup_needs() {
    let (pod, cluster) = (Pod::new(), place("a").parent().parent());
    for (name, number) in [("a", 5), ("b", 25)] {
        pod.summary.replace(Summary { history: "h".into(), last_transaction: Some(number), ..Summary::default() });
        pod.back_up(place(name), b"rows").await;
    }
    let segments = Segments(Folder::open(&cluster.logs("h"), &pod.mounts()).unwrap());
    for after in [0, 10, 20, 30] {
        let mut attempt = Attempt::begin(&segments.folder(Range { after, last: after + 10 })).unwrap();
        attempt.store(STREAM, async |upload| upload.write("log".into()).await).await.unwrap();
        attempt.finish(None, "ns/db", Summary::default()).await.unwrap();
    }
    for (name, left) in [("a", vec![20, 30]), ("b", vec![])] {
        let logs = Some(Box::new(Prune { cluster: cluster.clone(), history: "h".into(), keep_after: None }));
        assert_eq!(
            perform(&pod, &Task::Delete { backup: Some(place(name)), logs }, &pod.mounts()).await,
            Outcome::Deleted
        );
        assert_eq!(Vec::from_iter(segments.list().await.unwrap().iter().map(|range| range.after)), left);
        assert_eq!(reason(&pod.restore(place(name)).await), Some(Reason::BackupNotFound));
    }
}

#[rstest]
#[case("403 Forbidden")]
#[case("404 Not Found")]
#[tokio::test]
async fn a_refusal_fails_at_once_and_quotes_no_credential(#[case] status: &'static str) {
    let (pod, server) = (Pod::new(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let service =
        Service::S3 { region: "here".into(), endpoint: Some(format!("http://{}", server.local_addr().unwrap())) };
    let place = Place { service, credentials: Some("s3".into()), ..place("a") };
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = server.accept().await {
            let _ = stream.read(&mut [0; 4096]).await;
            let answer = format!("HTTP/1.1 {status}\r\nConnection: close\r\n\r\nno such key as my-id or my-secret");
            let _ = stream.write_all(answer.as_bytes()).await;
        }
    });
    pod.mount("s3", "AWS_ACCESS_KEY_ID", "my-id\n");
    assert_eq!(reason(&pod.back_up(place.clone(), b"rows").await), Some(Reason::CredentialsMissing));
    pod.mount("s3", "AWS_SECRET_ACCESS_KEY", "my-secret\n");
    let Outcome::Failed { failure, is_clean: true } = pod.back_up(place, b"rows").await else {
        panic!("it was stored")
    };
    assert_eq!(failure.reason, Reason::StorageRefused);
    assert!(failure.message.contains("no such key as") && !failure.message.contains("my-"), "{failure}");
}
