//! Writes the pods' role labels.

use quorate_common::{Error, reconcile::Context};

use super::{RoleMarks, RoleReport, follow::follow};
use crate::{
    observe::{Member, Observed},
    reconciler::Groups,
    resources::POD,
    roster::Roster,
    validate,
};

/// The order in which pods are patched.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    /// A pod that gives up the leader label or a claim to it comes first, so that the Service never selects two.
    Rival,
    Leader,
    /// Clients wait for the leader, so it does not wait for these.
    Other,
}

/// Labels the pods as `reports` and the last poll say, and updates `observed` to match.
///
/// This goes by the cache, because a failover waits on it. That is safe, since each patch fails if its pod has changed.
pub(crate) async fn write_labels(
    cx: &Context<Groups>,
    reports: &[RoleReport],
    observed: &mut Observed,
) -> Result<(), Error> {
    let Some(spec) = validate::with_sound_roles(&cx.resource).filter(|spec| spec.tracks_roles()) else { return Ok(()) };
    let leads = |marks: &RoleMarks| marks.role.as_ref().and_then(|role| spec.role(role)).map(|role| role.is_leader);
    let follow = |it: &Observed| follow(Roster { spec, members: &it.members, now: it.now }, reports, &it.poll.answers);

    let mut marks = follow(observed);
    // The cache may not yet show the label that the last leader was given, and then nothing would take it away.
    let needs_live_read = |(member, marks): (&Member, &RoleMarks)| {
        let becomes_leader = leads(marks) == Some(true) && leads(&member.marks) != Some(true);
        becomes_leader || (cx.distrusts_caches() && member.marks != *marks)
    };
    if observed.members.iter().zip(&marks).any(needs_live_read) {
        observed.reread_pods(&cx.writer).await?;
        observed.set_poll(observed.poll.clone());
        marks = follow(observed);
    }
    let mut changes: Vec<_> = observed.members.iter_mut().zip(marks).filter(|(it, marks)| it.marks != *marks).collect();
    changes.sort_by_key(|(member, marks)| match (leads(&member.marks), leads(marks)) {
        (_, Some(true)) => Turn::Leader,
        (Some(true), _) => Turn::Rival,
        _ if marks.overruled != member.marks.overruled => Turn::Rival,
        _ => Turn::Other,
    });
    for (member, marks) in changes {
        cx.writer.merge(POD, &member.name, &marks.patch(&member.resource_version)).await?;
        if member.marks.role != marks.role {
            tracing::info!(pod = member.name, role = marks.role.as_deref().unwrap_or("none"), "role changed");
        }
        member.marks = marks;
        member.answer = observed.poll.answer_of(member);
    }
    Ok(())
}
