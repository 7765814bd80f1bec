//! Runs a Job's [`Task`], and reports its [`Outcome`].

mod due;
mod engine;
mod install;
mod scratch;

use std::process::ExitCode;

use quorate_core::text::clip;

pub use due::DueLogs;
pub use engine::{Engine, Staging};
use scratch::Scratch;

use crate::{
    Attempt, Failure, Folder, Mount, Mounts, OrFail, Outcome, Place, Prune, Reason, Replay, RestoredTo, Source,
    StoredCopy, Summary, Task, logs::Segments, transfer,
};

/// Kubernetes keeps 4096 bytes of a termination message, and JSON may need two bytes for one character.
const MESSAGE_BYTES: usize = 1900;

/// Runs the task in the environment, and writes its outcome as the container's termination message.
pub async fn run(engine: &impl Engine) -> ExitCode {
    let task = std::env::var(Task::VARIABLE).or_fail(Reason::JobFailed, &format!("read {}", Task::VARIABLE));
    let task = task.and_then(|json| serde_json::from_str(&json).or_fail(Reason::AgentTooOld, "understand the task"));
    let mut outcome = match task {
        Ok(task) => {
            let ended = quorate_agent::until_terminated(perform(engine, &task, &Mounts::default())).await;
            engine.clean_up().await;
            ended.ok().flatten().unwrap_or_else(|| Failure::new(Reason::JobFailed, "its pod was told to stop").into())
        }
        Err(failure) => Outcome::Failed { failure, is_clean: true },
    };
    if let Outcome::Failed { failure, .. } = &mut outcome {
        eprintln!("{:?}: {failure}", failure.reason);
        failure.message = clip(&failure.message.replace(char::is_control, " "), MESSAGE_BYTES);
    }
    if let Outcome::Taken(Summary { omission: Some(text), .. }) | Outcome::Installed { omission: Some(text) } =
        &mut outcome
    {
        eprintln!("{text}");
        *text = clip(&text.replace(char::is_control, " "), MESSAGE_BYTES / 2);
    }
    quorate_agent::write_termination_message(&serde_json::json!(outcome).to_string());
    if matches!(outcome, Outcome::Failed { .. }) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

pub(crate) async fn perform(engine: &impl Engine, task: &Task, mounts: &Mounts) -> Outcome {
    let done = match task {
        Task::Take { uid, cluster, source, backup } => match begin(backup, mounts).await {
            Ok(Begun::Already(summary)) => Ok(Outcome::Taken(summary)),
            Ok(Begun::Now(attempt)) => take(engine, *attempt, uid, cluster, source).await,
            Err(failure) => Ok(Outcome::Failed { failure, is_clean: true }),
        },
        Task::Stage { uid, backup, replay, checks } => {
            stage(engine, uid, backup, replay.as_deref(), *checks, mounts).await.map(Outcome::Staged)
        }
        Task::Send => Err(engine.send().await),
        Task::StageMember { uid, pod, volume, keep } => {
            stage_member(engine, uid, pod, (volume, keep.as_ref()), mounts).await.map(Outcome::Staged)
        }
        Task::Serve { uid } => Err(install::serve(engine, uid).await),
        Task::Pull { uid, from } => install::pull(engine, uid, *from).await,
        Task::Load { uid } => install::load(engine, uid).await,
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
    source: &Source,
) -> Result<Outcome, Failure> {
    match engine.take(source, &mut attempt).await {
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
    engine.accept(&backup, checks).await?;
    let logs = match replay {
        Some(replay) => Some(DueLogs::find(replay, place, &backup, mounts).await?),
        None => None,
    };
    scratch.make_room_for(backup.summary().size_bytes)?;
    let staged = engine.stage(Staging { uid, backup: &backup, logs, checks }).await;
    let staged = staged.map_err(|failure| scratch.explain(failure))?;
    scratch.finish(uid, &staged)?;
    Ok(staged)
}

async fn stage_member(
    engine: &impl Engine,
    uid: &str,
    pod: &str,
    (volume, keep): (&Place, Option<&Place>),
    mounts: &Mounts,
) -> Result<RestoredTo, Failure> {
    let scratch = Scratch::lock(engine.scratch()).await?;
    if let Some(staged) = scratch.staged(uid) {
        return Ok(staged);
    }
    let directory = |place: &Place| mounts.path(Mount::Claim(&place.bucket));
    if let Some(keep) = keep {
        Scratch::lock(directory(keep)).await?.keep_copy(uid, &directory(volume))?;
    }
    scratch.make_room_for(0)?;
    let staged = RestoredTo { position: String::new(), time: jiff::Timestamp::now() };
    // Staging from the kept copy proves that copy too.
    let source = directory(keep.unwrap_or(volume));
    engine.stage_member(uid, pod, &source).await.map_err(|failure| scratch.explain(failure))?;
    scratch.finish(uid, &staged)?;
    Ok(staged)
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
