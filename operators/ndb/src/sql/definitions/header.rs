//! Reads the beginning of a statement from `SHOW CREATE`, which the server writes itself and so has a fixed form.

use std::ops::Range;

use super::Kind;

/// Returns the places of the quoted names and strings, with their quotes.
fn quoted(statement: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next + statement.get(next..)?.iter().position(|byte| b"`\"'".contains(byte))?;
        next = start;
        // A doubled quote does not end the text.
        while statement.get(next) == Some(&statement[start]) {
            next += 2 + statement[next + 1..].iter().position(|byte| *byte == statement[start])?;
        }
        Some(start..next)
    })
}

/// Returns an event's statement with the status `ENABLE` or `DISABLE`, or `None` if it has no status.
pub(super) fn with_status(statement: &[u8], status: &str) -> Option<Vec<u8>> {
    const BEFORE: &[u8] = b" PRESERVE ";
    let is_bare = |at: &usize| !quoted(statement).take_while(|it| it.start < *at).any(|it| it.contains(at));
    let at = (0..statement.len()).filter(|at| statement[*at..].starts_with(BEFORE)).find(is_bare)?;
    let (head, rest) = statement.split_at(at + BEFORE.len());
    let rest = rest.strip_prefix(b"ENABLE").or(rest.strip_prefix(b"DISABLE"))?;
    Some([head, status.as_bytes(), rest].concat())
}

/// Returns the parts that the server writes in UTF-8 although the rest is in the client's character set: the definer, the
/// object's name, a trigger's table and the comment. Parts in ASCII are left out.
pub(super) fn in_utf8(kind: Kind, statement: &[u8]) -> Vec<Range<usize>> {
    let (names, has_comment) = match kind {
        Kind::View => (0, false),
        Kind::Trigger => (4, false),
        Kind::Function | Kind::Procedure | Kind::Event => (3, true),
    };
    let comment = quoted(statement).find(|it| has_comment && statement[..it.start].ends_with(b" COMMENT "));
    let parts = quoted(statement).take(names).chain(comment);
    parts.filter(|it| str::from_utf8(&statement[it.clone()]).is_ok_and(|text| !text.is_ascii())).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::enabled("`e` ON COMPLETION PRESERVE ENABLE DO 1", Some("`e` ON COMPLETION PRESERVE DISABLE DO 1"))]
    #[case::disabled("`e` NOT PRESERVE DISABLE ON REPLICA DO 1", Some("`e` NOT PRESERVE DISABLE ON REPLICA DO 1"))]
    #[case::in_the_name_and_the_body(
        "`'`` PRESERVE ENABLE` EVERY '1:2' PRESERVE ENABLE DO ' PRESERVE ENABLE'",
        Some("`'`` PRESERVE ENABLE` EVERY '1:2' PRESERVE DISABLE DO ' PRESERVE ENABLE'")
    )]
    #[case::no_status("`e` DO ' PRESERVE ENABLE'", None)]
    fn only_an_events_status_is_changed(#[case] statement: &str, #[case] expected: Option<&str>) {
        assert_eq!(with_status(statement.as_bytes(), "DISABLE").as_deref(), expected.map(str::as_bytes));
    }

    /// MySQL 9.6 gave these for a client that used Latin-1.
    #[rstest]
    #[case(
        Kind::Procedure,
        b"CREATE DEFINER=`root`@`%` PROCEDURE `p\xc3\xa9`(`a\xe9` INT)\n    COMMENT 'c\xc3\xa9'\nSELECT 'b\xe9'",
        &["`pé`", "'cé'"]
    )]
    #[case(
        Kind::Trigger,
        b"CREATE DEFINER=`root`@`%` TRIGGER `g\xc3\xa9` BEFORE INSERT ON `t\xc3\xa9` FOR EACH ROW SET NEW.s='\xc3\xa9'",
        &["`gé`", "`té`"]
    )]
    fn the_parts_in_utf8_are_found(#[case] kind: Kind, #[case] statement: &[u8], #[case] expected: &[&str]) {
        let parts = in_utf8(kind, statement).into_iter().map(|it| str::from_utf8(&statement[it]).unwrap());
        assert_eq!(parts.collect::<Vec<_>>(), expected);
    }
}
