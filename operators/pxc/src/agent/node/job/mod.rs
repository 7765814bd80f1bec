//! What the Jobs of backups and restores, and the collector of logs, do for Galera.

mod collect;
mod members;
mod replay;
mod stage;

use std::path::PathBuf;

use jiff::Timestamp;
use quorate_backup::{
    Attempt, Collection, Failure, OrFail, Reason, RestoredTo, Source, StoredCopy, Summary,
    job::{Engine, Staging},
};
use tokio::sync::OnceCell;

use members::Members;
use stage::Stager;

use super::backup::wire::{Request, STREAM};
use crate::{agent::mounted_token, engine::Password, layout};

#[derive(Default)]
pub(super) struct Galera {
    /// Only a Job that stages has the engine's image.
    stager: OnceCell<Stager>,
}

impl Galera {
    async fn stager(&self) -> Result<&Stager, Failure> {
        self.stager.get_or_try_init(Stager::new).await
    }
}

fn token() -> Result<Password, Failure> {
    mounted_token().or_fail(Reason::JobFailed, "prove to the nodes who this is")
}

impl Engine for Galera {
    fn scratch(&self) -> PathBuf {
        layout::DATA.into()
    }

    fn token(&self) -> Result<Password, Failure> {
        token()
    }

    async fn take(&self, source: &Source, attempt: &mut Attempt) -> Result<Summary, Failure> {
        let members = Members::find(&source.members).await?;
        let source = members.serving.first().ok_or_else(members::none_serves)?;
        log!("copying from {}", source.name);
        let mut connection = source.request(&Request::Copy).await?;
        let stored =
            attempt.store(STREAM, async |upload| connection.receive(async |piece| upload.write(piece).await).await);
        let summary: Summary = stored.await?;
        Ok(Summary { finished: summary.finished.max(Timestamp::now()), size_bytes: attempt.size_bytes(), ..summary })
    }

    async fn accept(&self, backup: &StoredCopy, _: bool) -> Result<(), Failure> {
        backup.summary().engine.require_same_series(&self.stager().await?.engine)
    }

    async fn stage(&self, Staging { backup, logs, checks, .. }: Staging<'_>) -> Result<RestoredTo, Failure> {
        self.stager().await?.stage(backup, logs, checks).await
    }

    async fn collect(&self, collection: &Collection) -> Failure {
        collect::run(collection).await
    }
}
