//! Checks the option files that a user supplies in a Secret or a ConfigMap, before any pod restarts with them.

use std::borrow::Cow;

use quorate_common::FieldError;
use quorate_mysql::option_file::OptionFile;

use crate::{
    resources::Inputs,
    validate::{overridden_options, remedy},
};

/// The server reads only the files of a directory whose names end in this.
const EXTENSION: &str = ".cnf";

/// Refuses files that the server would ignore or misread, and returns the notes on the others. `name` is that of the
/// Secret or ConfigMap. The agent corrects harmless mistakes itself.
pub(super) fn check(name: &str, inputs: &Inputs) -> Result<Vec<String>, FieldError> {
    let (kind, files): (_, Vec<(&String, Cow<str>)>) = match (&inputs.config_secret, &inputs.foreign_config_map) {
        (Some(data), _) => ("Secret", data.iter().map(|(key, it)| (key, String::from_utf8_lossy(&it.0))).collect()),
        (None, Some(data)) => ("ConfigMap", data.iter().map(|(key, text)| (key, text.into())).collect()),
        (None, None) => return Ok(Vec::new()),
    };
    if !files.is_empty() && files.iter().all(|(key, _)| !key.ends_with(EXTENSION)) {
        let remedy = format!("the server reads only keys that end in {EXTENSION}; rename the option file's key");
        return Err(FieldError::new(format!("{kind} {name}"), remedy));
    }
    let mut notes = Vec::new();
    for (key, text) in files.iter().filter(|(key, _)| key.ends_with(EXTENSION)) {
        let (place, file) = (format!("the configuration in key {key} of {kind} {name}"), OptionFile::read(text));
        if let Some(flaw) = file.flaw() {
            return Err(FieldError::new(place, flaw.to_string()));
        }
        if file.sets("wsrep_new_cluster") {
            return Err(FieldError::new(place, remedy::NEW_CLUSTER));
        }
        notes.extend(overridden_options(&place, text));
    }
    Ok(notes)
}
