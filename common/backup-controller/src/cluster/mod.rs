//! What a cluster's own controller does about backups. It calls [`plan`] before it plans anything else, and [`report`]
//! for its status.

mod archive;
mod health;
mod hold;
mod observe;
mod retention;
mod schedules;

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::ObjectMeta;
use quorate_common::{
    FieldError, Lenient, NewEvent,
    child::{Desired, Kind},
    parts::pairs,
    reconcile::{CommonProblem, Step},
};

pub use health::{Reported, readings, report};
pub use observe::{Observed, Observer};

use crate::{
    Database, Installer, Target,
    backups::BackupInfo,
    crd::{ClusterStatus, Record, Settings},
    keys,
};

/// What an operator knows about one cluster.
pub struct Situation<'a> {
    /// The reference by which the cluster owns a child. It has the cluster's name and UID.
    pub owner: OwnerReference,
    /// The cluster's namespace.
    pub namespace: &'a str,
    /// Its `spec.backup`.
    pub settings: Option<&'a Lenient<Settings>>,
    /// Its stored `status.backup`.
    pub stored: &'a ClusterStatus,
    /// Its Backups, its Restores and its collector.
    pub observed: &'a Observed,
    /// The history of its data, once it has one.
    pub history: Option<&'a str>,
    /// Whether its spec stops its pods.
    pub is_paused: bool,
    /// Whether all its members serve, with no change under way.
    pub is_settled: bool,
    /// Its [`crate::Staging::recipe`], if a Restore can be committed now.
    pub recipe: Option<String>,
    /// Whether it has been without a majority for longer than an election takes.
    pub has_lost_quorum: bool,
    /// The mistakes in its spec that stop backups, beside those in the shared fields.
    pub mistakes: Vec<FieldError>,
    /// Why its engine cannot do point-in-time recovery, if it cannot.
    pub lacks_pitr: Option<&'a str>,
    /// The current time.
    pub now: Timestamp,
}

/// What is to be done. No step needs another.
pub struct Outcome<A> {
    /// The decisions, which must be stored before the steps run.
    pub record: Record,
    /// The writes.
    pub steps: Vec<Step<A>>,
    /// The Events to publish once the record is stored.
    pub events: Vec<NewEvent>,
    /// What keeps a write from being tried.
    pub problems: Vec<CommonProblem>,
    /// When something is due that no watch will report.
    pub requeue_after: Option<Duration>,
}

/// Plans one pass. `target` is called only if the cluster needs a collector.
pub fn plan<D: Database, A>(situation: &Situation, target: impl FnOnce() -> Option<Target>) -> Outcome<A> {
    let record = situation.stored.record.clone();
    let mut outcome =
        Outcome { record, steps: Vec::new(), events: Vec::new(), problems: Vec::new(), requeue_after: None };
    if D::INSTALLER == Installer::LoadJob {
        hold::follow_load(&mut outcome.record, situation);
    }
    hold::assign(&mut outcome.record, situation, D::INSTALLER);
    schedules::take_backups::<D, A>(&mut outcome, situation);
    schedules::request_verification::<D, A>(&mut outcome, situation);
    if D::HAS_LOGS {
        archive::keep_collector::<D, A>(&mut outcome, situation, target);
        archive::lead_into_logs::<D, A>(&mut outcome, situation);
    }
    let delete =
        |it: &BackupInfo| Step::delete(Kind::of::<D::Backup>(), &it.name, &it.uid, "its schedule keeps no more");
    outcome.steps.extend(retention::expired(situation).into_iter().map(delete));
    outcome
}

/// Whether a refused write was one of [`plan`]'s. Such a problem does not make the cluster unready.
pub fn concerns_backups<D: Database>(problem: &CommonProblem) -> bool {
    let is_own = |kind: &Kind| [Kind::of::<D::Backup>(), observe::DEPLOYMENT].contains(kind);
    matches!(problem, CommonProblem::Refused(kind, ..) | CommonProblem::NameTaken(kind, _) if is_own(kind))
}

impl<A> Outcome<A> {
    fn requeue_at(&mut self, time: Option<Timestamp>, now: Timestamp) {
        let wait = time.and_then(|time| now.duration_until(time).try_into().ok()).filter(|it: &Duration| !it.is_zero());
        self.requeue_after = self.requeue_after.into_iter().chain(wait).min();
    }
}

impl<'a> Situation<'a> {
    fn name(&self) -> &str {
        &self.owner.name
    }

    fn settings(&self) -> &'a Settings {
        Settings::of(self.settings)
    }

    /// Returns the history, unless it is being given up for a Restore.
    fn current_history(&self) -> Option<&'a str> {
        let is_given_up = self.stored.record.installing().is_some_and(|it| it.step < crate::crd::InstallStep::Joining);
        self.history.filter(|_| !is_given_up)
    }

    /// Returns the Backups of the current history.
    fn current_backups(&self) -> impl Iterator<Item = &'a BackupInfo> + use<'a> {
        let history = self.current_history();
        self.observed.backups.iter().filter(move |backup| history.is_some() && backup.history.as_deref() == history)
    }

    /// Returns the step that creates a Backup, whose data is deleted with it.
    fn create_backup<D: Database, A>(&self, name: String, storage: &str, labels: &[(&str, &str)]) -> Step<A> {
        let mut all = pairs([(keys::CLUSTER, self.name())]);
        all.extend(labels.iter().flat_map(|label| pairs([*label])));
        let metadata = ObjectMeta {
            name: Some(name),
            namespace: Some(self.namespace.to_owned()),
            labels: Some(all),
            finalizers: Some(vec![keys::DELETE_BACKUP.to_owned()]),
            ..ObjectMeta::default()
        };
        Step::Create(Desired::new(&D::new_backup(metadata, self.name(), storage)))
    }
}
