//! Texts as parts of a statement.

/// Means the same in every SQL mode.
pub(super) fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// Exact in the mode that our sessions set. Where backslashes do not escape, it still ends where it should.
pub(super) fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixtures::seeded;

    /// Reads one quoted token as the server does: its value, and what follows it.
    fn lex(statement: &str, backslash_escapes: bool) -> Option<(String, String)> {
        let mut characters = statement.chars().peekable();
        let (quote, mut value) = (characters.next()?, String::new());
        loop {
            match characters.next()? {
                '\\' if backslash_escapes => value.push(match characters.next()? {
                    'n' => '\n',
                    '0' => '\0',
                    other => other,
                }),
                it if it == quote && characters.next_if_eq(&quote).is_none() => {
                    return Some((value, characters.collect()));
                }
                other => value.push(other),
            }
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_text_is_one_token(text in r#"['"`\\n0 ;é表\n-]{0,12}"#) {
            let whole = Some((text.clone(), " rest".to_owned()));
            prop_assert_eq!(&lex(&format!("{} rest", identifier(&text)), false), &whole);
            prop_assert_eq!(&lex(&format!("{} rest", literal(&text)), true), &whole);
            prop_assert_eq!(lex(&format!("{} rest", literal(&text)), false).unwrap().1, " rest");
        }
    }
}
