//! Finds the faults that have waited in vain. Some faults act only on what comes later, such as a pod or a backup, and
//! a scenario in which that never comes would pass without having tested anything.

use quorate_simulator::{Change, Verb};

use super::Stage;
use crate::{
    scenario::Fault,
    timeline::{field, items},
};

/// A fault that has had no effect so far.
pub(super) struct Awaited {
    /// The index of the step that injected it.
    pub(super) step: usize,
    fault: Fault,
    /// What it was injected into.
    name: String,
    /// What has not happened so far, for the error message.
    why_idle: &'static str,
    /// The count of [`Stage::strikes`] when it was injected.
    earlier_strikes: usize,
    /// Whether it has been healed, after which it can have no effect.
    is_over: bool,
}

impl std::fmt::Display for Awaited {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { fault, why_idle, .. } = self;
        write!(formatter, "{fault} had no effect, because {why_idle} while it lasted; correct it, or remove it")
    }
}

/// What has not happened if the fault has had no effect. None for a fault that acts at once.
fn why_idle(fault: Fault) -> Option<&'static str> {
    Some(match fault {
        Fault::BrokenImage => "no main container was started from that image",
        Fault::MissingImage => "no pod had to pull that image",
        Fault::OldAgent => "no agent was started from that image",
        Fault::Unschedulable | Fault::SlowStart => "no pod of that name was starting",
        Fault::LocalVolumes | Fault::ZonalVolumes => "no PersistentVolumeClaim was created",
        Fault::FailingAction | Fault::IdleAction | Fault::SlowAction => "that action did not run",
        Fault::StorageDown | Fault::StorageRefuses => "no bucket was used",
        Fault::LostChunk | Fault::AlteredChunk => "no Backup of that name was read",
        Fault::FailingWrites | Fault::ConflictingWrites => "no operator wrote an object of that kind",
        Fault::ExhaustedQuota => "no object of that kind was to be created",
        _ => return None,
    })
}

impl Stage {
    /// Call this just before the fault is switched on.
    pub(super) fn await_effect(&mut self, fault: Fault, name: &str) {
        let Some(why_idle) = why_idle(fault) else { return };
        let (step, earlier_strikes) = (self.step, self.strikes(fault, name));
        self.awaited.push(Awaited { step, fault, name: name.to_owned(), why_idle, earlier_strikes, is_over: false });
    }

    /// Forgets the faults that have had an effect. `ending` is about to be healed.
    pub(super) fn review_effects(&mut self, ending: Option<Fault>) {
        let mut awaited = std::mem::take(&mut self.awaited);
        awaited.retain(|it| it.is_over || self.strikes(it.fault, &it.name) == it.earlier_strikes);
        awaited.iter_mut().for_each(|it| it.is_over |= Some(it.fault) == ending);
        self.awaited = awaited;
    }

    /// Whether a fault that has had no effect is a mistake. Those that hold something up are also injected as a precaution,
    /// in case the operator is faster than the scenario's next step. So they need only name something that exists.
    pub(super) fn is_mistaken(&self, Awaited { fault, name, .. }: &Awaited) -> bool {
        match fault {
            Fault::SlowAction => false,
            _ if fault.awaits_its_pod() => {
                !self.cluster.changes(0).iter().any(|it| it.kind == "Pod" && it.name == *name)
            }
            _ => true,
        }
    }

    /// A number that grows whenever the fault has an effect.
    fn strikes(&self, fault: Fault, name: &str) -> usize {
        let changes = |counts: &dyn Fn(&Change) -> bool| self.cluster.changes(0).iter().filter(|it| counts(it)).count();
        match fault {
            Fault::MissingImage => changes(&|change| waits_for_image(change, name)),
            Fault::Unschedulable => changes(&|change| {
                change.kind == "Pod" && change.name == name && field(&change.after, "/status/phase") == "Pending"
            }),
            Fault::LocalVolumes | Fault::ZonalVolumes => {
                changes(&|change| change.kind == "PersistentVolumeClaim" && change.verb == Verb::Created)
            }
            Fault::FailingWrites | Fault::ConflictingWrites | Fault::ExhaustedQuota => {
                self.cluster.refused_writes(name)
            }
            _ => self.models.faults.count(fault, name),
        }
    }
}

fn waits_for_image(change: &Change, image: &str) -> bool {
    let lists = ["/status/initContainerStatuses", "/status/containerStatuses"];
    let mut statuses = lists.into_iter().flat_map(|list| items(field(&change.after, list)));
    statuses.any(|status| status["image"] == image && status["state"]["waiting"]["reason"] == "ErrImagePull")
}
