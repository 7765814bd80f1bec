//! What the Jobs of backups do for a group. They act as correct commands would, whatever the spec's say. A copy is only
//! the name of what it was made from.

use async_trait::async_trait;
use parking_lot::Mutex;
use quorate_backup::{EngineVersion, Failure, Outcome, Reason, RestoredTo, Source, Summary, Task};

use super::{Consensus, group::Group, locate, profile::Profile};
use crate::backups::{Engine, Job, Staged, Store, unsupported};

#[async_trait]
impl Engine for Consensus {
    type Data = String;

    const MANAGED_BY: &'static str = "rsm-operator";
    const BACKUP_KIND: &'static str = "ReplicatedStateMachineBackup";
    const RESTORE_KIND: &'static str = "ReplicatedStateMachineRestore";

    fn store(&self) -> &Mutex<Store<String>> {
        &self.1
    }

    async fn copy(&self, job: &Job<Self>, source: &Source) -> Result<(Summary, String), Failure> {
        job.work_on("backup").await?;
        let target = job.variable("KB_RSM_TARGET_HOST").and_then(|host| locate(&job.key.0, host.split('.').next()?));
        let serves =
            |group: &mut Group, ordinal| group.leader().is_some() && group.answers(ordinal, job.context.node());
        let is_read = target.and_then(|(key, ordinal)| self.with_group(&key, |group| serves(group, ordinal)));
        let profile = Profile::read(&job.context.cluster(), &job.key.0, &job.key.1).filter(|_| is_read == Some(true));
        let profile = profile.ok_or_else(|| Failure::new(Reason::ToolFailed, "backupAction failed: no answer"))?;
        let summary = Summary {
            engine: EngineVersion { name: profile.format().to_owned(), version: String::new() },
            history: source.history.clone(),
            finished: job.context.cluster().now(),
            size_bytes: 1 << 20,
            ..Summary::default()
        };
        Ok((summary, format!("a backup of {}", job.key.1)))
    }

    async fn perform(&self, job: &Job<Self>) -> Result<Outcome, Failure> {
        let Task::StageMember { uid, volume, keep, .. } = &job.task else { return Err(unsupported(&job.task)) };
        let claim = job.claim(Some(&volume.bucket))?;
        let of_member = |group: &mut Group| {
            group.copies.iter().find(|(_, copy)| copy.claims.contains(&claim)).map(|(ordinal, _)| group.pod(*ordinal))
        };
        let data = self.with_group(&job.key, of_member).flatten();
        let data = data.or_else(|| Some(self.1.lock().claims.get(&claim)?.data.clone()));
        let data =
            data.ok_or_else(|| Failure::new(Reason::ToolFailed, "backupAction failed: the member has no data"))?;
        let restored_to = RestoredTo { position: String::new(), time: job.context.cluster().now() };
        let staged = Staged { uid: uid.clone(), data, restored_to };
        if let Some(keep) = keep {
            let kept = job.claim(Some(&keep.bucket))?;
            self.1.lock().claims.insert(kept, staged.clone());
        }
        job.finish_staging(staged).await
    }
}

impl Group {
    /// Judges a pod that starts on `claims`, and founds the group again if one of them holds `pulled`.
    pub(super) fn open_volumes(
        &mut self,
        (ordinal, claims): (u32, &[String]),
        pulled: Option<Staged<String>>,
        profile: &Profile,
    ) -> Result<(), String> {
        let pod = self.pod(ordinal);
        if claims.iter().any(|claim| self.given_up.contains(claim)) {
            return Err(format!("{pod} starts with data that a Restore has replaced"));
        }
        let is_installed = |uid: &str| self.restored.as_ref().is_some_and(|it| it.uid == uid);
        match (pulled, profile.loading()) {
            (Some(copy), _) if is_installed(&copy.uid) => {}
            (Some(copy), _) if profile.may_found_from(&copy.uid) && self.engines.keys().eq([&ordinal]) => {
                self.given_up.extend(self.copies.values().flat_map(|it| it.claims.clone()));
                self.tell(ordinal, &format!("founds the group again, from {}", copy.data));
                (self.founders, self.restored, self.has_led) = (None, Some(copy), false);
            }
            (Some(_), _) => return Err(format!("{pod} starts on a restored copy out of turn")),
            (None, Some(_)) => return Err(format!("{pod} starts without the copy of the Restore")),
            (None, None) => {}
        }
        Ok(())
    }
}
