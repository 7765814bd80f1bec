//! Tells whether the database would survive the loss of any one machine.

use itertools::Itertools;

use super::{MemberState, MemberStatus, Members, REDUNDANT};
use crate::{
    NewEvent,
    conditions::{Condition, Conditions},
};

const SHARED_NODE: &str = "SharedNode";

/// A failure that an engine is asked about.
#[derive(Clone, Copy)]
pub struct Loss<'a> {
    /// The pods that would fail at once.
    pub lost: &'a [&'a str],
    /// The pods that are down already.
    pub down: &'a [&'a str],
}

impl Loss<'_> {
    /// Whether this pod would be of no help afterwards.
    pub fn takes(&self, pod: &str) -> bool {
        self.lost.contains(&pod) || self.down.contains(&pod)
    }
}

impl Members {
    /// Builds the condition `Redundant`, and a Warning if it has just become false because members share a machine.
    /// `stops` tells whether a loss would stop the database.
    ///
    /// There is no such condition on a cluster of one machine. It is unchanged while a pod is only restarting.
    pub fn redundancy(
        &self,
        conditions: &Conditions,
        stops: impl Fn(Loss) -> bool,
    ) -> (Option<Condition>, Option<NewEvent>) {
        let has_failed = |it: &MemberStatus| it.state != MemberState::Serving && it.problem.is_some();
        // An `OrderedReady` StatefulSet does not create the pods after one that has failed, so those are down too.
        let any_has_failed = self.statuses.iter().any(has_failed);
        let (down, up): (Vec<_>, Vec<_>) =
            self.statuses.iter().partition(|it| has_failed(it) || (any_has_failed && it.node.is_none()));
        let down: Vec<_> = down.iter().map(|it| &*it.name).collect();

        let previous = conditions.previous(REDUNDANT);
        let placed: Option<Vec<_>> = up.iter().map(|it| Some((it.node.as_deref()?, &*it.name))).collect();
        let Some(placed) = placed else {
            return (previous.map(|it| conditions.state(REDUNDANT, it.is_true(), &it.reason, &it.message)), None);
        };
        if self.statuses.is_empty() || !(self.can_be_spread || (previous.is_some() && any_has_failed)) {
            return (None, None);
        }

        let stops = |lost: &[&str]| stops(Loss { lost, down: &down });
        let fatal = placed.into_iter().into_group_map().into_iter().sorted().find(|(_, pods)| stops(pods));
        if any_has_failed && (up.is_empty() || fatal.is_some()) {
            let message = format!("the database cannot spare a node while these pods are down: {}", down.join(", "));
            return (Some(conditions.state(REDUNDANT, false, "MembersDown", &message)), None);
        }
        let Some((machine, pods)) = fatal else {
            return (Some(conditions.state(REDUNDANT, true, "Spread", "")), None);
        };
        let loss = format!("the loss of node {machine} would stop the database");
        if let Some(pod) = pods.iter().find(|pod| stops(&[pod])) {
            let message = format!("{loss}, which cannot do without {pod}; add members");
            return (Some(conditions.state(REDUNDANT, false, "TooFewMembers", &message)), None);
        }
        let message =
            format!("{loss}, since it runs {}; delete one of these pods once another node has room", pods.join(", "));
        let is_news = previous.is_none_or(|it| it.reason != SHARED_NODE);
        let warning = is_news.then(|| NewEvent::warning(SHARED_NODE, &message));
        (Some(conditions.state(REDUNDANT, false, SHARED_NODE, &message)), warning)
    }
}
