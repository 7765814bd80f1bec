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

pub(super) fn is_read(key: &str) -> bool {
    key.ends_with(EXTENSION)
}

/// Returns the keys and texts of the user's Secret or ConfigMap, if there is one.
pub(super) fn supplied(inputs: &Inputs) -> Option<Vec<(&String, Cow<'_, str>)>> {
    Some(match &inputs.config_secret {
        Some(data) => data.iter().map(|(key, it)| (key, String::from_utf8_lossy(&it.0))).collect(),
        None => inputs.foreign_config_map.as_ref()?.iter().map(|(key, text)| (key, text.into())).collect(),
    })
}

/// Refuses files that the server would ignore or misread, and returns the notes on the others. `name` is that of the
/// Secret or ConfigMap. The agent corrects harmless mistakes itself.
pub(super) fn check(name: &str, inputs: &Inputs) -> Result<Vec<String>, FieldError> {
    let Some((kind, files)) = inputs.configuration_source().zip(supplied(inputs)) else { return Ok(Vec::new()) };
    if !files.is_empty() && files.iter().all(|(key, _)| !is_read(key)) {
        let remedy = format!("the server reads only keys that end in {EXTENSION}; rename the option file's key");
        return Err(FieldError::new(format!("{kind} {name}"), remedy));
    }
    let mut notes = Vec::new();
    for (key, text) in files.iter().filter(|(key, _)| is_read(key)) {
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
