//! The configuration files that pods read, as pure functions of a snapshot.

mod config_ini;
#[cfg(test)]
mod tests;

use quorate_mysql::option_file::OptionFile;

pub(crate) use config_ini::{config_ini, trial_defaults};

use crate::snapshot::Snapshot;

/// Writes `my.cnf` from the user's `myCnf`.
pub(crate) fn my_cnf(snapshot: &Snapshot) -> Option<String> {
    let file = OptionFile::read(snapshot.spec.servers().my_cnf.as_deref().filter(|text| !text.is_empty())?);
    let end = if file.text().ends_with('\n') { "" } else { "\n" };
    Some(format!("# ConfigVersion={}\n{}{end}", snapshot.my_cnf_version, file.text()))
}
