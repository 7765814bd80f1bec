//! The variables that an operator sets on a running server, as the models of Galera and NDB keep them.

use std::collections::BTreeMap;

use quorate_options::{Request, Verdict};

/// The models know no options, and refuse those whose names begin with this.
pub(crate) const UNKNOWN: &str = "misspelt";
/// They take those whose names begin with this for dynamic, and all others for static.
const DYNAMIC: &str = "max_";

/// The variables that have been set since the server started.
#[derive(Default, serde::Serialize)]
pub(crate) struct Variables(BTreeMap<String, String>);

impl Variables {
    pub(crate) fn apply(&mut self, request: &Request) -> Verdict {
        let mut edited = request.changes.iter().filter(|change| change.is_edited);
        if let Some(change) = edited.clone().find(|change| change.is_checked && change.name.starts_with(UNKNOWN)) {
            return Verdict::Refused(format!("{} is not an option of the server", change.name));
        }
        if request.needs_restart || edited.any(|change| !change.name.starts_with(DYNAMIC)) {
            return Verdict::NeedsRestart;
        }
        let dynamic = request.changes.iter().filter(|change| change.name.starts_with(DYNAMIC));
        self.0.extend(dynamic.map(|it| (it.name.clone(), it.value.clone().unwrap_or("DEFAULT".to_owned()))));
        Verdict::Applied
    }
}
