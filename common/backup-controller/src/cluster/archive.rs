//! Runs the collector of logs, follows its archive, and sees to it that some Backup leads into that.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::apps::v1::{Deployment, DeploymentSpec, DeploymentStrategy};
use kube::api::ObjectMeta;
use quorate_backup::{
    Collection, Place, Task,
    logs::{Progress, Span, archive_id},
};
use quorate_common::{
    child::Desired,
    conditions::whole_seconds,
    names::join_within_label,
    parts::{pairs, selecting},
};
use quorate_core::text::digest;

use super::{
    Outcome, Situation,
    observe::{DEPLOYMENT, collector_name},
};
use crate::{
    Database, Target,
    crd::{Archive, Logs, Window},
    jobs::pod,
    keys,
};

/// How far the archive must have moved before the status follows it.
pub(super) const STATUS_INTERVAL: SignedDuration = SignedDuration::from_mins(1);
/// How long after a Backup that was to lead into the logs, and does not, another is taken.
const RETRY: SignedDuration = SignedDuration::from_hours(1);

impl<'a> Situation<'a> {
    /// Returns the settings and the folder of the logs, if they are to be archived.
    pub(super) fn logs(&self) -> Option<(Logs<'a>, Place)> {
        let logs = self.settings().logs().ok().flatten().filter(|_| self.lacks_pitr.is_none())?;
        let folder = logs.root.1.join(&self.source()).logs(self.current_history()?);
        Some((logs, folder))
    }

    fn source(&self) -> String {
        format!("{}/{}", self.namespace, self.name())
    }

    /// Returns the collector's answer, unless it is that of a collector with older settings.
    pub(super) fn progress(&self, folder: &Place) -> Option<&'a Progress> {
        self.observed.progress.as_ref().filter(|progress| progress.id == archive_id(folder))
    }

    /// Returns the next `status.backup.archive`.
    pub(super) fn archive(&self) -> Option<Archive> {
        let (_, folder) = self.logs()?;
        let id = archive_id(&folder);
        let stored = self.stored.archive.clone().filter(|archive| archive.id == id);
        let mut archive = stored.unwrap_or(Archive { id, since: None, spans: Vec::new() });
        // The first round has to wait for the update that turns the logs on.
        let is_expected = !self.is_paused && (self.is_settled || archive.since.is_some() || !archive.spans.is_empty());
        archive.since = is_expected.then(|| archive.since.unwrap_or(whole_seconds(self.now).0));
        if let Some(Progress { spans, .. }) = self.progress(&folder) {
            let is_news = |new: &Span| {
                archive
                    .spans
                    .last()
                    .is_none_or(|old| new.after > old.last || new.until.duration_since(old.until) >= STATUS_INTERVAL)
            };
            if spans.last().is_some_and(is_news) {
                archive.spans.clone_from(spans);
            }
        }
        Some(archive)
    }

    /// Returns the earliest date that a good Backup and this span can restore.
    pub(super) fn earliest_date(&self, spans: &[Span], span: &Span) -> Option<Timestamp> {
        let starts = self.current_backups().filter(|backup| backup.is_good()).filter_map(|backup| backup.replay_start);
        starts.filter(|(number, _)| Span::following(spans, *number) == Some(span)).map(|(_, date)| date).min()
    }

    pub(super) fn window(&self, spans: &[Span]) -> Option<Window> {
        let window =
            |span: &Span| Some(Window { from: self.earliest_date(spans, span)?, to: whole_seconds(span.until).0 });
        spans.iter().rev().filter_map(window).find(|window| window.from <= window.to)
    }
}

pub(super) fn keep_collector<D: Database, A>(
    outcome: &mut Outcome<A>,
    situation: &Situation,
    target: impl FnOnce() -> Option<Target>,
) {
    let (children, owner) = (&situation.observed.children, &situation.owner);
    let Some((logs, folder)) = situation.logs().filter(|_| !situation.is_paused) else {
        let own = children.deletable(&owner.uid).filter(|child| child.kind() == DEPLOYMENT);
        return outcome.steps.extend(own.map(|collector| collector.delete("no logs are to be archived now")));
    };
    let (Some(target), Some(history)) = (target(), situation.current_history()) else { return };
    let task = Task::Collect(Collection {
        logs: folder,
        cluster: situation.source(),
        history: history.to_owned(),
        members: target.members,
        interval: logs.interval,
        timeout: logs.timeout,
    });
    let mut labels = pod::labels::<D>(&owner.name);
    labels.extend(pairs([(keys::COLLECTOR, &owner.name)]));
    let spec = DeploymentSpec {
        replicas: Some(1),
        revision_history_limit: Some(0),
        // Two collectors would do no harm, since segments may overlap. So one on a silent machine is not waited for.
        strategy: Some(DeploymentStrategy { type_: Some("RollingUpdate".to_owned()), rolling_update: None }),
        template: pod::template(&target.pod, &logs.pod, &labels, &task),
        selector: selecting(labels.clone()),
        ..DeploymentSpec::default()
    };
    let metadata = ObjectMeta {
        name: Some(collector_name(&owner.name)),
        namespace: Some(situation.namespace.to_owned()),
        labels: Some(labels),
        owner_references: Some(vec![owner.clone()]),
        ..ObjectMeta::default()
    };
    match children
        .keep(Desired::new(&Deployment { metadata, spec: Some(spec), status: None }), |it| it.belongs_to(&owner.uid))
    {
        Ok(step) => outcome.steps.extend(step),
        Err(problem) => outcome.problems.push(problem),
    }
    // The collector's answers wake the cluster, but its silence does not.
    outcome.requeue_at(situation.now.checked_add(STATUS_INTERVAL).ok(), situation.now);
}

/// Takes a Backup whenever none leads to the end of the archive without a gap: at first, after a gap, after a restore.
pub(super) fn lead_into_logs<D: Database, A>(outcome: &mut Outcome<A>, situation: &Situation) {
    let (Some((logs, _)), Some(Archive { id, spans, .. })) = (situation.logs(), situation.archive()) else { return };
    let Some(newest) = spans.last().filter(|span| situation.earliest_date(&spans, span).is_none()) else { return };
    let (backups, start) = (&situation.observed.backups, newest.after.to_string());
    let is_one_coming = backups.iter().any(|it| it.is_unfinished())
        || outcome.steps.iter().any(|it| matches!(it, quorate_common::reconcile::Step::Create(_)));
    if situation.is_paused || is_one_coming {
        return;
    }
    let tried = situation.current_backups().filter(|it| !it.is_terminating && it.logs_after.as_ref() == Some(&start));
    let retry_at = tried.filter_map(|backup| backup.completed.checked_add(RETRY).ok()).max();
    if retry_at.is_some_and(|time| situation.now < time) {
        return outcome.requeue_at(retry_at, situation.now);
    }
    let head = join_within_label(situation.name(), &format!("pitr-{}", digest(id.as_bytes(), 4)));
    let numbers = backups.iter().filter_map(|it| it.name.strip_prefix(&head)?.strip_prefix('-')?.parse::<u32>().ok());
    let name = format!("{head}-{}", numbers.max().map_or(1, |last| last.saturating_add(1)));
    let schedule = situation.settings().schedules(situation.now).flatten().next().map(|(schedule, _)| schedule);
    let mut labels = vec![(keys::LOGS_AFTER, &*start)];
    labels.extend(schedule.map(|it| (keys::SCHEDULE, &*it.name)));
    let storage = schedule.map_or(logs.storage_name, |it| &it.storage_name);
    outcome.steps.push(situation.create_backup::<D, A>(name, storage, &labels));
}
