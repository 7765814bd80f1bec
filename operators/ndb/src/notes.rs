//! Reports what a spec asks for and does not get, and what may surprise its author.

use itertools::Itertools;
use quorate_backup_controller::crd::Settings;
use quorate_common::health::{Cause, LINE_BREAK_IN_PASSWORD, line_break_note};

use crate::{
    crd::{Ndb, Unshared},
    engine::NodeType,
    keys,
    names::Names,
    observe::Observed,
    validate,
};

/// Returns each note with the reason of the Warning that announces it.
pub(crate) fn of(ndb: &Ndb, observed: &Observed) -> Vec<Cause> {
    let (Ok(spec), names) = (&ndb.spec, Names::of(ndb)) else { return Vec::new() };
    let mut notes = Vec::new();
    let root = spec.servers().root_password_secret_name.clone().filter(|name| !name.is_empty());
    let root = root.unwrap_or_else(|| names.generated_root_secret());
    let password = observed.secrets.get(&root).and_then(|secret| line_break_note(secret, [keys::PASSWORD]));
    notes.extend(password.map(|note| Cause::new(LINE_BREAK_IN_PASSWORD, note)));
    for node_type in NodeType::ALL {
        if spec.pod_spec(node_type).and_then(|pod| pod.resources.as_ref()?.claims.as_ref()?.first()).is_some() {
            let message = format!("{}.ndbPodSpec.resources.claims is not acted on", validate::section(node_type));
            notes.push(Cause::new("Unsupported", message));
        }
    }
    let weaknesses = Settings::of(spec.backup.as_deref()).weaknesses();
    notes.extend(weaknesses.into_iter().map(|note| Cause::new("WeakBackupSettings", note)));
    if observed.snapshot().is_some_and(|snapshot| !snapshot.has_headless_services) {
        let message = format!(
            "Service {} also leads to servers that are not ready, because the pods have their DNS names under it; \
             connect to {} or, if the condition Durable is true, delete this resource and apply it again, which stops \
             the database and keeps the PVCs and the passwords unless it has the finalizer {}",
            names.stateful_set(NodeType::Server),
            names.ready_servers(),
            keys::DELETE_CLAIMS,
        );
        notes.push(Cause::new("NoHeadlessServices", message));
    }
    notes
}

/// Returns the note on the objects that only some servers have, if there are any.
pub(crate) fn of_unshared(objects: &[Unshared]) -> Option<Cause> {
    let named = objects.iter().map(|it| format!("{} {} is not on {}", it.kind, it.name, it.missing_on.join(", ")));
    let remedy = "NDB keeps each on the server where it was created, so create it on the others";
    (!objects.is_empty()).then(|| Cause::new("DefinitionsDiffer", format!("{}; {remedy}", named.format("; "))))
}
