//! Quotes names and strings for use in a statement.

/// Quotes the name of a table, a database or an account. The result means the same in every SQL mode.
pub fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// A session's `sql_mode`, which decides what a backslash in a string means. A user's options can change the server's
/// default, so a session must apply [`Self::assignment`] before it sends a [`Self::literal`].
#[derive(Clone, Copy, Debug)]
pub enum SqlMode {
    /// A backslash starts an escape sequence, so every literal fits on one line.
    BackslashEscapes,
    /// A backslash is an ordinary character.
    NoBackslashEscapes,
}

impl SqlMode {
    /// Returns the clause of a `SET` statement that puts a session in this mode.
    pub fn assignment(self) -> &'static str {
        match self {
            Self::BackslashEscapes => "SESSION sql_mode = ''",
            Self::NoBackslashEscapes => "SESSION sql_mode = 'NO_BACKSLASH_ESCAPES'",
        }
    }

    /// Quotes `text` as a string literal for a session in this mode.
    pub fn literal(self, text: &str) -> String {
        match self {
            Self::BackslashEscapes => mysql_async::Value::from(text).as_sql(false),
            Self::NoBackslashEscapes => format!("'{}'", text.replace('\'', "''")),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        test_runner::{Config, RngSeed},
    };

    use super::*;

    /// Reads one quoted token as the server does, and returns its value and the text after it.
    fn lex(statement: &str, has_escapes: bool) -> Option<(String, String)> {
        let mut characters = statement.chars().peekable();
        let (quote, mut value) = (characters.next()?, String::new());
        loop {
            match characters.next()? {
                '\\' if has_escapes => value.push(characters.next().map(|it| if it == 'n' { '\n' } else { it })?),
                it if it == quote && characters.next_if_eq(&quote).is_none() => {
                    return Some((value, characters.collect()));
                }
                other => value.push(other),
            }
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_is_one_token(text in r#"['"`\\n0 ;é表\n-]{0,12}"#) {
            let whole = Some((text.clone(), " rest".to_owned()));
            prop_assert_eq!(&lex(&(identifier(&text) + " rest"), false), &whole);
            prop_assert_eq!(&lex(&(SqlMode::NoBackslashEscapes.literal(&text) + " rest"), false), &whole);
            prop_assert_eq!(&lex(&(SqlMode::BackslashEscapes.literal(&text) + " rest"), true), &whole);
        }
    }
}
