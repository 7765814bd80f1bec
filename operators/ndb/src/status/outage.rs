//! Tells from NDB's own answers whether a client can write, and what an outage may have cost.

use jiff::SignedDuration;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use quorate_common::{
    NewEvent,
    health::{AVAILABLE, Cause},
};

use crate::{
    crd::Status,
    engine::data_id,
    observe::{Observed, Program},
    snapshot::Snapshot,
};

const GROUP_DOWN: &str = "NodeGroupDown";
/// NDB's default for `TimeBetweenGlobalCheckpoints`, in milliseconds.
const USUAL_CHECKPOINT_INTERVAL: &str = "2000";
/// A data node's container may restart this long before the status shows the outage.
const NOTICE_TIME: SignedDuration = SignedDuration::from_secs(60);

/// Returns why no client can write, if that is so.
pub(super) fn outage(snapshot: Option<&Snapshot>, observed: &Observed, previous: &Status) -> Option<Cause> {
    let Some(snapshot) = snapshot else { return Some(Cause::new(GROUP_DOWN, "no data node has been made")) };
    let (polled, copies) = (&observed.polled, snapshot.spec.redundancy());
    // The data nodes keep serving while the management nodes are down or have not found them yet.
    if polled.servers_reach_data == Some(true) {
        return None;
    }
    let is_unanswered = polled.views.is_empty() && polled.servers_reach_data.is_none();
    let is_up = |ordinal| match is_unanswered {
        true => observed.data.pod(ordinal).is_some_and(|pod| pod.program == Program::Runs && pod.has_started),
        false => data_id(copies, ordinal).is_some_and(|id| polled.is_started(id)),
    };
    let is_down = |group: &u8| !(0..copies).any(|member| is_up(group * copies + member));
    if let Some(group) = (0..snapshot.grouped_nodes() / copies).find(is_down) {
        return Some(Cause::new(GROUP_DOWN, format!("node group {group} has no started node")));
    }
    if is_unanswered {
        // An outage that is known is not over until NDB says so.
        let reason = if previous.condition(AVAILABLE).is_some_and(|it| it.reason == GROUP_DOWN) {
            GROUP_DOWN
        } else {
            "NoAnswer"
        };
        let message =
            "no management node or server answers the operator; either they are down, or it cannot reach them";
        return Some(Cause::new(reason, message));
    }
    observed.serving_servers().next().is_none().then(|| Cause::new("NoServerReady", "no server is ready"))
}

/// Returns a Warning if the data nodes have just come back from an outage in which they all restarted.
pub(super) fn restart_warning(
    snapshot: &Snapshot,
    observed: &Observed,
    previous: &Status,
    outage: Option<&Cause>,
) -> Option<NewEvent> {
    let was_down = previous.condition(AVAILABLE).filter(|it| it.reason == GROUP_DOWN)?;
    if super::is_first_start(previous) || outage.is_some_and(|it| it.reason == GROUP_DOWN) {
        return None;
    }
    let since = was_down.last_transition_time.as_ref()?.0;
    // Data nodes that were only cut off from the management nodes and the servers have lost nothing.
    let mut starts = observed.data.pods.iter().filter(|pod| observed.serves(pod)).filter_map(|pod| pod.running_since);
    if starts.any(|start| since.duration_since(start) > NOTICE_TIME) {
        return None;
    }
    let mut parameters = snapshot.spec.data_node.config.iter();
    let interval = match parameters.find(|(name, _)| name.eq_ignore_ascii_case("TimeBetweenGlobalCheckpoints")) {
        Some((_, IntOrString::Int(number))) => number.to_string(),
        Some((_, IntOrString::String(text))) if !text.is_empty() => text.clone(),
        _ => USUAL_CHECKPOINT_INTERVAL.to_owned(),
    };
    let message = format!(
        "the whole cluster was down from about {since}, and has restarted from its last global checkpoint, which it takes \
         every {interval} ms. Unless it was shut down cleanly, transactions that were committed after that checkpoint are \
         lost. NOLOGGING tables are empty"
    );
    Some(NewEvent::warning("RestartedFromCheckpoint", message))
}
