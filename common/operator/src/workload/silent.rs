//! Takes a pod that has fallen silent out of its Services. Kubernetes would take most of a minute to notice.
//!
//! The operator does what the node controller would do later: it sets the pod's Ready condition to false. The kubelet
//! sets it back as soon as it can, so this needs no undoing, even if the operator is down by then.

use jiff::{SignedDuration, Timestamp};

use super::PodInfo;
use crate::reconcile::Step;

/// How long a pod must have been Ready. A kubelet that still works restores the condition at once, and this limits how
/// often the two disagree. It also gives the peers time to connect to a new pod.
const LEAST_TIME_READY: SignedDuration = SignedDuration::from_secs(10);

/// What a pod's peers in the database say about it. That the operator itself cannot reach a pod proves nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contact {
    /// They hear from it.
    Heard,
    /// They have stopped hearing from it.
    Silent,
    /// They have not said.
    Unknown,
}

/// Returns the steps that take the silent ones among a Service's pods out of it, provided that another still serves.
pub fn remove_silent_endpoints<O, A>(pods: &[(&PodInfo<O>, Contact)], now: Timestamp) -> Vec<Step<A>> {
    let ready = |contact| pods.iter().filter(move |(pod, it)| pod.is_ready() && *it == contact).map(|(pod, _)| pod);
    if ready(Contact::Heard).next().is_none() {
        return Vec::new();
    }
    let due = ready(Contact::Silent).filter(|pod| now.duration_since(pod.since) >= LEAST_TIME_READY);
    due.map(|pod| Step::MarkNotReady { pod: pod.name.clone(), uid: pod.uid.clone() }).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::{Contact::*, *};

    #[rstest]
    #[case::one_of_two([Silent, Heard], 60, 1)]
    #[case::never_the_last([Silent, Silent], 60, 0)]
    #[case::nor_perhaps_the_last([Silent, Unknown], 60, 0)]
    #[case::not_without_its_peers_word([Unknown, Heard], 60, 0)]
    #[case::not_one_that_has_just_become_ready([Silent, Heard], 5, 0)]
    fn removed(#[case] contacts: [Contact; 2], #[case] seconds_ready: i64, #[case] expected: usize) {
        let pod = PodInfo::<u8> { passes_probes: true, ..PodInfo::default() };
        let now = Timestamp::from_second(seconds_ready).unwrap();
        assert_eq!(remove_silent_endpoints::<_, ()>(&contacts.map(|it| (&pod, it)), now).len(), expected);
    }
}
