//! `my.cnf`, and the reading of a user's `myCnf` in the way that the server will.

use crate::snapshot::Snapshot;

const HEADER: &str = "[mysqld]";

pub(crate) fn my_cnf(snapshot: &Snapshot) -> Option<String> {
    let text = snapshot.spec.servers().my_cnf.as_deref().filter(|text| !text.is_empty())?;
    let header = if statements(text).any(is_header) { String::new() } else { format!("{HEADER}\n") };
    let end = if text.ends_with('\n') { "" } else { "\n" };
    Some(format!("# ConfigVersion={}\n{header}{text}{end}", snapshot.my_cnf_version))
}

/// What the text tells the server, without what cannot matter to it. The order can: the last of two options wins.
pub(crate) fn options(my_cnf: &str) -> Vec<String> {
    let tidy = |line: &str| match line.split_once('=') {
        Some((name, value)) => format!("{}={}", trim(name), trim(value)),
        None => line.to_owned(),
    };
    statements(my_cnf).filter(|line| !is_header(line)).map(tidy).collect()
}

/// Each header, directive or option, without its comment and the space around it.
pub(crate) fn statements(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').map(|line| trim(uncommented(line))).filter(|line| !line.is_empty() && !line.starts_with(';'))
}

pub(crate) fn is_header(statement: &str) -> bool {
    statement.eq_ignore_ascii_case(HEADER)
}

/// The server's idea of space includes the vertical tab, and nothing beyond ASCII.
fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_ascii_whitespace() || c == '\x0B')
}

/// A `#` starts a comment, except between quotes.
fn uncommented(line: &str) -> &str {
    let (mut quote, mut is_escaped) = (None, false);
    for (at, c) in line.char_indices() {
        match (c, quote) {
            ('#', None) => return line.get(..at).unwrap_or(line),
            ('"' | '\'', None) => quote = Some(c),
            (_, Some(open)) if c == open && !is_escaped => quote = None,
            _ => {}
        }
        is_escaped = quote.is_some() && c == '\\' && !is_escaped;
    }
    line
}
