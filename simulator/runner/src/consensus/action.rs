//! The pod of a membership Job. It does what a correct, idempotent command would, whatever the spec's says.

use std::time::Duration;

use async_trait::async_trait;
use kube::ResourceExt;
use quorate_simulator::{PodContext, Process};
use tokio::time::{Instant, sleep};

use super::{
    Consensus, GroupKey,
    group::{Group, Ordinal, Seat},
    locate,
    profile::Profile,
};
use crate::{blind_time::BlindTime, scenario::Fault};

pub(crate) const ACTIONS: [&str; 5] = ["member-join", "log-sync", "promote", "switchover", "member-leave"];
/// How long a command takes, and how long it waits between its own tries.
const TRY_TIME: Duration = Duration::from_secs(1);
const TERMINATED: i32 = 143;

pub(super) struct Action {
    consensus: Consensus,
    context: PodContext,
    name: String,
    key: GroupKey,
    /// The member that the command talks to.
    contact: Ordinal,
    target: Ordinal,
    joins_as: Seat,
    /// When its pod was created.
    ordered: Instant,
    blind_time: BlindTime,
}

impl Action {
    pub(super) fn start(consensus: &Consensus, context: &PodContext) -> Option<Self> {
        let pod = context.pod();
        let name =
            pod.spec.as_ref()?.containers.first().map(|it| it.name.clone()).filter(|it| ACTIONS.contains(&&**it))?;
        let host = |variable| locate(&pod.namespace()?, context.env(&name)?.get(variable)?.split('.').next()?);
        let ((key, contact), (_, target)) = (host("KB_RSM_LEADER_HOST")?, host("KB_RSM_TARGET_HOST")?);
        let promoted_later = Profile::read(&context.cluster(), &key.0, &key.1)?.has("promoteAction");
        let joins_as = if promoted_later { Seat::Learner } else { Seat::Voter };
        let age = context.cluster().now().duration_since(pod.creation_timestamp()?.0).unsigned_abs();
        let (ordered, blind_time) = (Instant::now() - age, consensus.0.lock().blind_time.clone());
        let (consensus, context) = (consensus.clone(), context.clone());
        Some(Self { consensus, context, name, key, contact, target, joins_as, ordered, blind_time })
    }

    async fn command(&self) -> i32 {
        loop {
            sleep(TRY_TIME).await;
            let has_fault = |fault| self.consensus.0.lock().has_fault(fault, &self.name);
            if has_fault(Fault::SlowAction) {
                continue;
            }
            if has_fault(Fault::FailingAction) || has_fault(Fault::IdleAction) {
                return has_fault(Fault::FailingAction).into();
            }
            match self.consensus.with_group(&self.key, |group| self.attempt(group)).unwrap_or(Ok(false)) {
                Ok(false) => {}
                Ok(true) => return 0,
                Err(disaster) => {
                    self.context.cluster().fail(disaster);
                    return 1;
                }
            }
        }
    }

    /// Whether the work is done.
    fn attempt(&self, group: &mut Group) -> Result<bool, String> {
        let (target, leader) = (self.target, group.leader());
        let is_led = leader.is_some_and(|leader| group.hears(self.contact, leader));
        if !is_led || !group.answers(self.contact, self.context.node()) {
            return Ok(false);
        }
        if self.costs_quorum(group)? {
            return Ok(false);
        }
        match (self.name.as_str(), group.seats.get(&target).copied()) {
            ("member-join", None) => {
                group.seats.insert(target, self.joins_as);
                group.note_copy(target);
                group
                    .tell(target, if self.joins_as == Seat::Voter { "joins as a voter" } else { "joins as a learner" });
            }
            ("log-sync" | "promote", _) if !group.hears(self.contact, target) => return Ok(false),
            ("promote", Some(Seat::Learner)) => {
                group.seats.insert(target, Seat::Voter);
                group.tell(target, "becomes a voter");
            }
            ("switchover", _) if leader == Some(self.contact) => {
                return Ok(group.hears(self.contact, target) && group.hand_over(target, "takes over as leader"));
            }
            ("member-leave", Some(_)) => {
                group.unseat(target);
                group.engines.entry(target).and_modify(|engine| engine.expelled = true);
                group.tell(target, "leaves the group");
            }
            _ => {}
        }
        Ok(true)
    }

    /// Whether the change has to wait, as etcd would have it, because a member has failed since the operator ordered it.
    /// It is an error if the operator could have known.
    fn costs_quorum(&self, group: &mut Group) -> Result<bool, String> {
        let (had_quorum, seats) = (group.will_keep_quorum(), group.seats.clone());
        match (self.name.as_str(), seats.get(&self.target)) {
            ("member-join", None) => group.seats.insert(self.target, self.joins_as),
            ("member-leave", _) => group.seats.remove(&self.target),
            _ => return Ok(false),
        };
        let (is_lost, is_excused) =
            (had_quorum && !group.will_keep_quorum(), group.seemed_to_keep_quorum(self.ordered, &self.blind_time));
        group.seats = seats;
        // A group of one cannot get a second voter without depending on it.
        if is_lost && !is_excused && group.seated(Seat::Voter).count() > 1 {
            return Err(format!("{} of {} cost {} its quorum", self.name, group.pod(self.target), group.name));
        }
        Ok(is_lost)
    }
}

#[async_trait]
impl Process for Action {
    async fn run(&self) -> i32 {
        tokio::select! {
            biased;
            () = self.context.terminating() => TERMINATED,
            code = self.command() => code,
        }
    }

    /// The kubelet uses the end of the log only if the container asks for that.
    fn termination_message(&self) -> Option<String> {
        let policy = self.context.pod().spec.as_ref()?.containers.first()?.termination_message_policy.as_deref();
        (policy == Some("FallbackToLogsOnError")).then(|| format!("trying {}\nthe engine has not agreed\n", self.name))
    }
}
