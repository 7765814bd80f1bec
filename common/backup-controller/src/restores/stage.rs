//! Runs the Job that rebuilds a Restore's data on the scratch claim.

use quorate_backup::{Failure, Outcome, Place, Reason, Replay, Task};

use super::plan::Planner;
use crate::{
    Staging,
    crd::{Location, Purpose, invalid},
    jobs::{Claim, JobState, failure_of, pod},
    keys,
    pods::place_beside,
    surroundings::Cluster,
};

impl<'a> Planner<'a> {
    /// Returns the scratch claim once it exists. Without it, any staged copy is lost.
    pub(super) fn scratch(&mut self, staging: &Staging) -> Option<&'a Claim> {
        let scratch = self.jobs.scratch(staging);
        if scratch.is_none() {
            self.status.staged_with = None;
            self.jobs.stop();
            "the scratch claim is being created".clone_into(&mut self.message);
        }
        scratch
    }

    pub(super) fn stage(&mut self, cluster: &Cluster, staging: &Staging, scratch: &Claim) -> Result<JobState, Failure> {
        let (Ok(request), Some(source)) = (self.request, &self.status.source) else {
            return Err(Failure::new(Reason::InvalidSpec, "its spec or its status has been changed"));
        };
        if !request.from_pod.is_empty() {
            return self.stage_member(request.from_pod, source.backup.recorded_place()?, staging, scratch);
        }
        let (view, is_archiving) = (&cluster.view, cluster.view.status.archive.is_some());
        let replay = match request.pitr {
            Some(pitr) => Some(Box::new(Replay {
                storage: source.logs.as_ref().map(|logs| logs.recorded_place()).transpose()?,
                target: pitr.target().map_err(|error| invalid(vec![error]))?,
                crosses_gaps: self
                    .metadata
                    .annotations
                    .iter()
                    .flatten()
                    .any(|(key, value)| key == keys::UNSAFE_PITR && value != "false"),
                live_history: view
                    .history
                    .clone()
                    .filter(|_| view.is_available && is_archiving && self.status.committed.is_none()),
            })),
            None => None,
        };
        let task = Task::Stage {
            uid: self.jobs.owner.uid.clone(),
            backup: source.backup.recorded_place()?,
            replay,
            checks: false,
        };
        Ok(self.run(Purpose::Stage, staging, scratch, &task))
    }

    pub(super) fn run(&mut self, purpose: Purpose, staging: &Staging, scratch: &Claim, task: &Task) -> JobState {
        let chosen = self.status.source.as_ref().map(|source| source.pod.clone()).unwrap_or_default();
        let resources = self.request.ok().and_then(|request| request.resources);
        self.jobs.run(purpose, |owner| pod::on_scratch(staging, scratch, (&chosen, resources), &owner.labels, task))
    }

    /// Records the state of the staging Job, and returns its failure.
    pub(super) fn follow_staging(&mut self, state: JobState, staging: &Staging) -> Option<Failure> {
        match state {
            JobState::Waiting(why) => self.message = why,
            JobState::Running(_) => "the backup is being staged".clone_into(&mut self.message),
            JobState::Ended(Outcome::Staged(restored_to)) => {
                (self.status.restored_to, self.status.staged_with) = (Some(restored_to), Some(staging.recipe.clone()));
                self.jobs.stop();
            }
            JobState::Ended(outcome) => return Some(failure_of(outcome)),
        }
        None
    }

    /// Stages from a member's claim, which is `volume`.
    ///
    /// The other members' claims stay until the restored member leads, but the first member's is replaced before that.
    /// So its files are copied to a claim of the Restore's own, which is the source from the commit on.
    fn stage_member(
        &mut self,
        pod: &str,
        volume: Place,
        staging: &Staging,
        scratch: &Claim,
    ) -> Result<JobState, Failure> {
        let (mut volume, mut keep, mut placed) = (volume, None, staging.clone());
        if staging.volumes.first().is_some_and(|first| first.pod == pod) {
            let name = self.jobs.owner.kept_name();
            if self.jobs.claim(&name, &staging.claim, None).is_none() {
                self.jobs.stop();
                return Ok(JobState::Waiting(format!("claim {name} is being created")));
            }
            let kept = Location::of_claim(&name).recorded_place()?;
            if self.status.committed.is_some() { volume = kept } else { keep = Some(kept) }
        }
        if self.status.committed.is_none()
            && staging.volumes.iter().any(|it| it.claim == volume.bucket && it.is_mounted)
        {
            place_beside(&mut placed.pod, pod);
        }
        let task = Task::StageMember { uid: self.jobs.owner.uid.clone(), pod: pod.to_owned(), volume, keep };
        Ok(self.run(Purpose::Stage, &placed, scratch, &task))
    }
}
