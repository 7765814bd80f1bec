//! How many database pods there should be now, and which of them recovery has to wait for.

use crate::{
    crd::status::Record,
    observe::{Pod, Workload, extent, has_primary, present_extent},
};

/// Returns the StatefulSet's next `replicas`. A member is recorded before its pod can exist, and removed from the
/// record only after a remaining node has been seen to hold all its writes.
pub(super) fn replicas(record: &mut Record, size: u32, paused: bool, database: &Workload) -> u32 {
    if record.members == 0 {
        return if paused { 0 } else { size };
    }
    let current = match &database.set {
        Some(set) => set.replicas,
        None if paused => extent(database),
        None => record.members,
    };
    record.members = record.members.max(current);
    // A pause strikes no member from the record, so it need not wait for a pod that is away.
    let reach = if paused { present_extent(database) } else { extent(database) };
    let has_shrunk = reach <= current && database.set.as_ref().is_some_and(|it| it.update_revision.is_some());
    let has_primary_below = |limit| database.pods.iter().any(|pod| pod.ordinal < limit && pod.is_primary());

    if paused {
        // The members stay recorded, so nothing is lost by stopping nodes that serve nobody all at once.
        let serves = database.pods.iter().any(|pod| pod.is_primary() || pod.is_ready());
        return if serves { current.saturating_sub(has_shrunk.into()) } else { 0 };
    }
    if !has_primary(database) {
        return if database.pods.iter().any(Pod::is_ready) { current } else { record.members };
    }
    if current < size {
        record.members = record.members.max(size);
        return size;
    }
    if !has_shrunk || !has_primary_below(current) {
        return current;
    }
    record.members = current;
    if current > size && has_primary_below(current - 1) { current - 1 } else { current }
}

/// Whether the highest node may be removed while `replaced` is being replaced. It may if it is that node, or if the
/// new pod has no machine, which the removal may give it, and most of the remaining nodes serve.
pub(super) fn may_shrink_beside(replaced: &str, current: u32, database: &Workload) -> bool {
    let Some(pod) = database.pods.iter().find(|pod| pod.name == replaced) else { return false };
    let remaining = current.saturating_sub(1);
    let serving = database.pods.iter().filter(|pod| pod.ordinal < remaining && pod.is_primary()).count();
    pod.ordinal >= remaining || (pod.is_unschedulable() && serving * 2 > remaining as usize)
}

#[cfg(test)]
mod tests {
    use quorate_common::workload::Trouble;
    use rstest::rstest;

    use super::*;
    use crate::plan::testing::database;

    #[rstest]
    #[case::new(0, 5, "", 3, (3, 0))]
    #[case::grows_at_once_and_on_record(3, 3, "P P P", 5, (5, 5))]
    #[case::shrinks_by_one(5, 5, "P P P P P", 3, (4, 5))]
    #[case::waits_for_the_last_to_go(5, 4, "P P P P S", 3, (4, 5))]
    #[case::strikes_it_off_and_goes_on(5, 4, "P P P P", 3, (3, 4))]
    #[case::keeps_the_only_node_with_the_data(5, 5, "J J J J P", 3, (5, 5))]
    #[case::never_shrinks_without_a_primary(5, 5, "a:1 a:1 a:1 a:1 a:2", 3, (5, 5))]
    #[case::nor_grows(3, 3, "a:1 a:1 -", 5, (3, 3))]
    #[case::brings_back_a_member_that_left_before_a_crash(5, 4, "a:1 a:1 a:1 a:1", 3, (5, 5))]
    #[case::resumes_every_member_whatever_the_size(5, 0, "", 3, (5, 5))]
    fn running(
        #[case] members: u32,
        #[case] current: u32,
        #[case] nodes: &str,
        #[case] size: u32,
        #[case] expected: (u32, u32),
    ) {
        let mut record = Record { members, ..Record::default() };
        assert_eq!((replicas(&mut record, size, false, &database(current, nodes)), record.members), expected);
    }

    #[rstest]
    #[case::not_while_it_copies("P J P P P", false, false)]
    #[case::to_make_room_for_it("P - P P P", true, true)]
    #[case::but_not_below_a_majority("P - P", true, false)]
    #[case::the_node_itself("P J", false, true)]
    fn shrinking_while_node_1_is_replaced(#[case] nodes: &str, #[case] has_no_room: bool, #[case] expected: bool) {
        let mut database = database(0, nodes);
        database.pods[1].info.trouble = has_no_room.then(|| Trouble::Unschedulable(String::new()));
        assert_eq!(may_shrink_beside("db-pxc-1", extent(&database), &database), expected);
    }

    #[rstest]
    #[case::highest_first(3, "P P P", 2)]
    #[case::one_at_a_time(2, "P P S", 2)]
    #[case::ordinal_0_last(1, "P", 0)]
    #[case::past_a_pod_that_is_away(2, "P P -?", 1)]
    #[case::a_crashed_cluster_stops_too(3, "a:1 - a:2", 0)]
    fn pausing_forgets_no_member(#[case] current: u32, #[case] nodes: &str, #[case] expected: u32) {
        let mut record = Record { members: 3, ..Record::default() };
        assert_eq!((replicas(&mut record, 3, true, &database(current, nodes)), record.members), (expected, 3));
    }
}
