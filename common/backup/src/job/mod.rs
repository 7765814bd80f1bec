//! Runs a Job's [`Task`], and reports its [`Outcome`].

mod due;
mod scratch;

use std::{path::PathBuf, process::ExitCode};

use quorate_core::{Password, text::clip};

pub use due::DueLogs;
use scratch::Scratch;

use crate::{
    Attempt, Collection, Failure, Folder, Mounts, OrFail, Outcome, Place, Prune, Reason, Replay, RestoredTo,
    StoredCopy, Summary, Task,
    logs::Segments,
    transfer::{self, Listener},
};

/// Kubernetes keeps 4096 bytes of a termination message, and JSON may need two bytes for one character.
const MESSAGE_BYTES: usize = 1900;

/// What is particular to one database engine.
pub trait Engine {
    /// Returns the directory at which the scratch volume is mounted.
    fn scratch(&self) -> PathBuf;

    /// Returns the token of the cluster's transfers.
    fn token(&self) -> Result<Password, Failure>;

    /// Stores a consistent copy from one of the `members`.
    fn take(&self, members: &[String], attempt: &mut Attempt) -> impl Future<Output = Result<Summary, Failure>>;

    /// Fails unless this pod's tools can restore the backup.
    fn accept(&self, backup: &Summary) -> impl Future<Output = Result<(), Failure>>;

    /// Rebuilds the data on the empty scratch volume, and applies `logs`. With `checks`, it then reads all the data.
    fn stage(
        &self,
        backup: &StoredCopy,
        logs: Option<DueLogs>,
        checks: bool,
    ) -> impl Future<Output = Result<RestoredTo, Failure>>;

    /// Archives logs until the future is dropped. It returns only if it cannot start.
    fn collect(&self, collection: &Collection) -> impl Future<Output = Failure>;
}

/// Runs the task in the environment, and writes its outcome as the container's termination message.
pub async fn run(engine: &impl Engine) -> ExitCode {
    let task = std::env::var(Task::VARIABLE).or_fail(Reason::JobFailed, &format!("read {}", Task::VARIABLE));
    let task = task.and_then(|json| serde_json::from_str(&json).or_fail(Reason::AgentTooOld, "understand the task"));
    let mut outcome = match task {
        Ok(task) => {
            let ended = quorate_agent::until_terminated(perform(engine, &task, &Mounts::default())).await;
            ended.ok().flatten().unwrap_or_else(|| Failure::new(Reason::JobFailed, "its pod was told to stop").into())
        }
        Err(failure) => Outcome::Failed { failure, is_clean: true },
    };
    if let Outcome::Failed { failure, .. } = &mut outcome {
        eprintln!("{:?}: {failure}", failure.reason);
        failure.message = clip(&failure.message.replace(char::is_control, " "), MESSAGE_BYTES);
    }
    quorate_agent::write_termination_message(&serde_json::json!(outcome).to_string());
    if matches!(outcome, Outcome::Failed { .. }) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

pub(crate) async fn perform(engine: &impl Engine, task: &Task, mounts: &Mounts) -> Outcome {
    let done = match task {
        Task::Take { uid, cluster, members, backup } => match begin(backup, mounts).await {
            Ok(Begun::Already(summary)) => Ok(Outcome::Taken(summary)),
            Ok(Begun::Now(attempt)) => take(engine, *attempt, uid, cluster, members).await,
            Err(failure) => Ok(Outcome::Failed { failure, is_clean: true }),
        },
        Task::Stage { uid, backup, replay, checks } => {
            stage(engine, uid, backup, replay.as_deref(), *checks, mounts).await.map(Outcome::Staged)
        }
        Task::Serve { uid } => Err(serve(engine, uid).await),
        Task::Delete { backup, logs } => delete(backup.as_ref(), logs.as_deref(), mounts).await,
        Task::Collect(collection) => Err(engine.collect(collection).await),
    };
    done.unwrap_or_else(Outcome::from)
}

enum Begun {
    /// An earlier Job has finished the backup.
    Already(Summary),
    Now(Box<Attempt>),
}

async fn begin(place: &Place, mounts: &Mounts) -> Result<Begun, Failure> {
    let folder = Folder::open(place, mounts)?;
    // A missing bucket looks like a missing manifest, but a listing finds it before the database is disturbed.
    let names = folder.list().await?;
    if let Some(finished) = StoredCopy::find(&folder).await? {
        finished.remove_other_attempts().await;
        return Ok(Begun::Already(finished.summary().clone()));
    }
    // A volume has room for one attempt, and only one Job at a time has it mounted.
    if place.service == crate::Service::Volume {
        folder.delete(names).await?;
    }
    Ok(Begun::Now(Box::new(Attempt::begin(&folder)?)))
}

async fn take(
    engine: &impl Engine,
    mut attempt: Attempt,
    uid: &str,
    cluster: &str,
    members: &[String],
) -> Result<Outcome, Failure> {
    match engine.take(members, &mut attempt).await {
        Ok(summary) => Ok(Outcome::Taken(attempt.finish(Some(uid), cluster, summary).await?.summary().clone())),
        Err(failure) if failure.reason == Reason::StorageUnreachable => Err(failure),
        Err(failure) => Ok(Outcome::Failed { failure, is_clean: attempt.discard().await.unwrap_or(false) }),
    }
}

async fn stage(
    engine: &impl Engine,
    uid: &str,
    place: &Place,
    replay: Option<&Replay>,
    checks: bool,
    mounts: &Mounts,
) -> Result<RestoredTo, Failure> {
    let scratch = Scratch::lock(engine.scratch()).await?;
    if let Some(staged) = scratch.staged(uid) {
        return Ok(staged);
    }
    let backup = StoredCopy::open(&Folder::open(place, mounts)?).await?;
    engine.accept(backup.summary()).await?;
    let logs = match replay {
        Some(replay) => Some(DueLogs::find(replay, place, &backup, mounts).await?),
        None => None,
    };
    scratch.make_room_for(backup.summary().size_bytes)?;
    let staged = engine.stage(&backup, logs, checks).await.map_err(|failure| scratch.explain(failure))?;
    scratch.mark(uid, &staged)?;
    Ok(staged)
}

/// Sends the staged copy to each caller that asks for `uid`. It returns only if it cannot.
async fn serve(engine: &impl Engine, uid: &str) -> Failure {
    let start = async {
        let scratch = Scratch::lock(engine.scratch()).await?;
        scratch
            .staged(uid)
            .ok_or_else(|| Failure::new(Reason::Corrupt, "the scratch volume has lost the staged copy"))?;
        let listener =
            Listener::bind(transfer::PORT).await.or_fail(Reason::JobFailed, "listen for the first member")?;
        Ok((std::sync::Arc::new(scratch), listener))
    };
    let (scratch, listener) = match start.await {
        Ok(started) => started,
        Err(failure) => return failure,
    };
    loop {
        let caller = listener.accept().await;
        let (scratch, uid, token) = (scratch.clone(), uid.to_owned(), engine.token());
        tokio::spawn(async move {
            let (mut connection, _) =
                caller.admit::<String>(&token.ok()?).await.filter(|(_, wanted)| *wanted == uid)?;
            scratch.send(&mut connection).await.inspect_err(|failure| eprintln!("{failure}")).ok()
        });
    }
}

async fn delete(backup: Option<&Place>, logs: Option<&Prune>, mounts: &Mounts) -> Result<Outcome, Failure> {
    let mut folders_of_backups = Vec::new();
    if let Some(place) = backup {
        let folder = Folder::open(place, mounts)?;
        StoredCopy::delete(&folder).await?;
        folders_of_backups.push(folder.at(place.parent()));
    }
    if let Some(Prune { cluster, history, keep_after }) = logs {
        let (folder, mut keep_after) = (Folder::open(cluster, mounts)?, *keep_after);
        folders_of_backups.push(folder.at(cluster.backups()));
        // A backup can still be restored after its resource has been deleted, so the stored ones count too.
        for parent in &folders_of_backups {
            let others = StoredCopy::all_in(parent).await?;
            let others = others.iter().map(StoredCopy::summary).filter(|it| it.history == *history);
            keep_after = others.filter_map(|it| it.last_transaction).chain(keep_after).min();
        }
        Segments(folder.at(cluster.logs(history))).prune(keep_after).await?;
    }
    Ok(Outcome::Deleted)
}

/// Makes the pod ready, by which the operator learns that the replay of logs has begun.
pub async fn announce_replay() {
    match quorate_core::listen_on_all_addresses(transfer::PORT).await {
        Ok(listener) => drop(tokio::spawn(async move { while listener.accept().await.is_ok() {} })),
        Err(error) => eprintln!("could not announce the replay: {error}"),
    }
}
