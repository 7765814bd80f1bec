//! `my.cnf`, which holds the user's `myCnf`.

use quorate_common::option_file::{OptionFile, Statement};

use crate::snapshot::Snapshot;

pub(crate) fn my_cnf(snapshot: &Snapshot) -> Option<String> {
    let file = OptionFile::read(snapshot.spec.servers().my_cnf.as_deref().filter(|text| !text.is_empty())?);
    let end = if file.text().ends_with('\n') { "" } else { "\n" };
    Some(format!("# ConfigVersion={}\n{}{end}", snapshot.my_cnf_version, file.text()))
}

/// What the text tells the server, without what cannot matter to it. The order can: the last of two options wins.
pub(crate) fn options(my_cnf: &str) -> Vec<Statement> {
    let file = OptionFile::read(my_cnf);
    file.statements().iter().filter(|statement| !matches!(statement, Statement::Section(_))).cloned().collect()
}
