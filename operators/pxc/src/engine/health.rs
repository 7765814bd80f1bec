//! Decides which nodes get traffic. Each HAProxy pod decides independently, and all reach the same answer.
//!
//! The answer depends only on what the servers say: their health, and the rank that the operator has given each. A
//! server forgets its rank when it stops, so a node that returns never takes the writes from one that has a rank.

/// A server's claim to take the writes. It is 0 until the operator sets it.
pub type Rank = u64;

/// What a check of one node found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Health {
    /// The node is in the primary component and synced.
    Synced,
    /// The node is in the primary component and is sending a state transfer.
    Donor,
    /// The node is about to stop. Its open sessions may finish, but it takes no new ones.
    Leaving,
    /// The node is in any other state, or does not answer.
    Down,
}

/// Returns the ordinals of the nodes that take new connections. A donor counts if no node is synced, or if
/// `ok_if_donor`.
pub fn usable(nodes: &[(u32, Health)], ok_if_donor: bool) -> Vec<u32> {
    let donors_count = ok_if_donor || nodes.iter().all(|(_, health)| *health != Health::Synced);
    let is_usable = |health| health == Health::Synced || (health == Health::Donor && donors_count);
    nodes.iter().filter(|(_, health)| is_usable(*health)).map(|(ordinal, _)| *ordinal).collect()
}

/// Returns the ordinal that takes the writes: the `usable` one with the highest rank. Among equals that is 0 if
/// possible, and otherwise the highest.
pub fn writer(usable: &[u32], rank_of: impl Fn(u32) -> Rank) -> Option<u32> {
    usable.iter().copied().max_by_key(|ordinal| (rank_of(*ordinal), *ordinal == 0, *ordinal))
}

/// Returns the ordinals that a backup or logs can be read from, with the best first. The writer comes after the other
/// synced nodes, so that clients are disturbed least.
pub fn sources(nodes: &[(u32, Health)], rank_of: impl Fn(u32) -> Rank) -> Vec<u32> {
    let writer = writer(&usable(nodes, false), rank_of);
    let mut sources: Vec<_> =
        nodes.iter().filter(|(_, health)| matches!(health, Health::Synced | Health::Donor)).collect();
    sources.sort_by_key(|(ordinal, health)| (*health == Health::Donor, Some(*ordinal) == writer, *ordinal));
    sources.into_iter().map(|(ordinal, _)| *ordinal).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::{Health::*, *};

    #[rstest]
    #[case::zero_while_healthy([Synced, Synced, Synced], false, Some(0))]
    #[case::else_the_highest([Down, Synced, Synced], false, Some(2))]
    #[case::not_one_that_leaves([Leaving, Synced, Leaving], false, Some(1))]
    #[case::not_a_donor([Donor, Synced, Down], false, Some(1))]
    #[case::a_donor_if_allowed([Donor, Synced, Down], true, Some(0))]
    #[case::a_donor_if_none_is_synced([Down, Donor, Down], false, Some(1))]
    #[case::nobody([Down, Leaving, Down], true, None)]
    fn the_writer(#[case] nodes: [Health; 3], #[case] ok_if_donor: bool, #[case] expected: Option<u32>) {
        let nodes: Vec<_> = (0..).zip(nodes).collect();
        assert_eq!(writer(&usable(&nodes, ok_if_donor), |_| 0), expected);
    }

    #[rstest]
    #[case::the_highest_rank([1, 9, 1], &[0, 1, 2], 1)]
    #[case::not_one_that_has_returned([0, 1, 1], &[0, 1, 2], 2)]
    #[case::a_rank_counts_only_if_usable([1, 9, 1], &[0, 2], 0)]
    fn ranks_come_before_ordinals(#[case] ranks: [Rank; 3], #[case] usable: &[u32], #[case] expected: u32) {
        assert_eq!(writer(usable, |ordinal| ranks[ordinal as usize]), Some(expected));
    }
}
