//! Installs a committed Restore: every node stops, the first starts alone on the staged copy, and the others join it.

use quorate_backup_controller::crd::InstallStep;

use super::{Action, Activity, Plan, Problem, Step, add_after_template, users::password};
use crate::{
    cluster::{Cluster, Component, Names, Part},
    engine::{NodeState, Order, Pull},
    layout,
    observe::{Observed, Pod},
};

/// `cluster` is `None` if the spec is invalid.
pub(super) fn install(plan: &mut Plan, names: &Names, cluster: Option<&Cluster>, observed: &Observed) {
    let Some(installation) = plan.intent.backup.installing().cloned() else { return };
    let (database, record) = (&observed.database, &mut plan.intent.galera);
    let first = database.pod(0).and_then(|pod| pod.report.as_ref());
    let served = first.and_then(|report| report.restored.as_ref()).filter(|it| it.restore == installation.uid);
    // The StatefulSet's status shows that its controller has seen the size, and so makes no further pod.
    let is_empty = database.set.as_ref().is_some_and(|set| set.replicas == 0 && set.update_revision.is_some());
    let step = match (installation.step, served) {
        (InstallStep::Stopping, _) if is_empty && database.pods.is_empty() => {
            (record.members, record.resuming, record.order, record.waiting_since) = (1, true, None, None);
            record.agent_images.remove(Component::Database.name());
            InstallStep::Loading
        }
        (InstallStep::Loading, Some(served)) => {
            record.uuid = Some(served.history.clone());
            InstallStep::Joining
        }
        (InstallStep::Joining, _) if cluster.is_some_and(|cluster| is_whole(cluster, observed)) => {
            InstallStep::Finished
        }
        (step, _) => step,
    };
    plan.intent.backup.restore.iter_mut().for_each(|installation| installation.step = step);
    let waits_for = match step {
        InstallStep::Stopping => {
            database.pods.iter().find(|pod| pod.is_away).map_or("every node to stop".to_owned(), Pod::awaited_machine)
        }
        InstallStep::Loading => {
            database.pod(0).into_iter().for_each(|pod| order_pull(plan, names, &installation.uid, pod, observed));
            format!("{} to start on the restored data", names.pod(Component::Database, 0))
        }
        InstallStep::Joining => "every pod to be ready".to_owned(),
        InstallStep::Finished => return,
    };
    plan.progress.is_changing = true;
    plan.progress.activities.push(Activity::Restoring { name: installation.name, waits_for });
}

fn is_whole(cluster: &Cluster, observed: &Observed) -> bool {
    let is_ready = |part: &Part| {
        (0..part.size).all(|ordinal| observed.workload(part.component).pod(ordinal).is_some_and(Pod::is_ready))
    };
    !cluster.paused && cluster.database.size > 0 && cluster.parts().all(is_ready)
}

/// The order need not be stored first. No other node runs, and this one refuses it once it has served the copy.
fn order_pull(plan: &mut Plan, names: &Names, restore: &str, pod: &Pod, observed: &Observed) {
    let (Some(report), Some(address), false) = (&pod.report, pod.address, pod.is_terminating()) else { return };
    let failed = |why| Problem::PullFailed { pod: pod.name.clone(), why };
    if let Err(failure) = report.require_backups(&pod.name) {
        if observed.database.is_outdated(pod) {
            add_after_template(plan, Component::Database, pod.delete("its agent cannot pull a restored copy"));
        }
        return plan.problems.push(failed(failure.message));
    }
    plan.problems.extend(report.pull_error.clone().map(failed));
    if !observed.backups.has_restore(restore) {
        plan.problems.push(failed("its Restore is gone; create another".to_owned()));
    }
    let token = observed.secret(&names.agent_secret).and_then(|it| password(it, layout::TOKEN));
    if let (NodeState::Waiting { position, .. }, Some(sender), Some(token)) =
        (&report.state, observed.backups.staged_copy(restore), token)
    {
        let pull = Some(Pull { restore: restore.to_owned(), address: sender });
        let order =
            Order { incarnation: report.incarnation.clone(), position: position.to_string(), new_history: true, pull };
        plan.steps.add_independent(Step::Custom(Action::Order { pod: pod.name.clone(), address, order, token }));
    }
}
