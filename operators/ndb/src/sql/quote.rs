//! Texts as parts of a statement.

/// Means the same in every SQL mode.
pub(super) fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// For our sessions, in which a backslash is a character like any other.
pub(super) fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixtures::seeded;

    /// Reads one quoted token as the server does: its value, and what follows it.
    fn lex(statement: &str) -> Option<(String, String)> {
        let mut characters = statement.chars().peekable();
        let (quote, mut value) = (characters.next()?, String::new());
        loop {
            match characters.next()? {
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
            prop_assert_eq!(&lex(&format!("{} rest", identifier(&text))) , &whole);
            prop_assert_eq!(&lex(&format!("{} rest", literal(&text))), &whole);
        }
    }
}
