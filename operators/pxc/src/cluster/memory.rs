//! Values derived from a container's memory limit: the `{{ … }}` expressions in a configuration, and the database's
//! buffer pool size and connection limit.

use quorate_mysql::option_file::OptionFile;

const VARIABLE: &str = "containerMemoryLimit";
const MAX_NESTING: u8 = 16;

const MIB: u128 = 1 << 20;
const BYTES_PER_CONNECTION: u64 = 12_582_880;
/// The memory that the buffer pool leaves for the rest of the server, where the limit allows.
const HEADROOM: u128 = 1_000_000_000;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BadTemplate {
    #[error("has {{{{ … }}}}, which needs resources.limits.memory in the same section")]
    NoLimit,
    #[error("has {{{{ with no }}}} after it")]
    Unclosed,
    #[error("may have only {VARIABLE}, whole numbers, + - * / and brackets between {{{{ and }}}}")]
    Syntax,
    #[error("has {{{{ … }}}} that divides by zero, or comes out negative or too large")]
    Range,
}

/// Replaces each `{{ … }}` with its value.
pub(crate) fn expand(text: &str, limit: Option<u64>) -> Result<String, BadTemplate> {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, opened)) = rest.split_once("{{") {
        let limit = limit.ok_or(BadTemplate::NoLimit)?;
        let (expression, after) = opened.split_once("}}").ok_or(BadTemplate::Unclosed)?;
        expanded += before;
        expanded += &Expression { rest: expression, limit }.value()?.to_string();
        rest = after;
    }
    Ok(expanded + rest)
}

struct Expression<'a> {
    rest: &'a str,
    limit: u64,
}

impl Expression<'_> {
    fn value(mut self) -> Result<u64, BadTemplate> {
        let value = self.sum(0)?;
        if !self.rest.trim().is_empty() {
            return Err(BadTemplate::Syntax);
        }
        value.try_into().map_err(|_| BadTemplate::Range)
    }

    fn sum(&mut self, depth: u8) -> Result<i128, BadTemplate> {
        let mut value = self.product(depth)?;
        while let Some(sign) = self.consume(&["+", "-"]) {
            let operation = if sign == "+" { i128::checked_add } else { i128::checked_sub };
            value = operation(value, self.product(depth)?).ok_or(BadTemplate::Range)?;
        }
        Ok(value)
    }

    fn product(&mut self, depth: u8) -> Result<i128, BadTemplate> {
        let mut value = self.operand(depth)?;
        while let Some(sign) = self.consume(&["*", "/"]) {
            let operation = if sign == "*" { i128::checked_mul } else { i128::checked_div };
            value = operation(value, self.operand(depth)?).ok_or(BadTemplate::Range)?;
        }
        Ok(value)
    }

    fn operand(&mut self, depth: u8) -> Result<i128, BadTemplate> {
        if self.consume(&[VARIABLE]).is_some() {
            return Ok(self.limit.into());
        }
        if depth < MAX_NESTING && self.consume(&["("]).is_some() {
            let value = self.sum(depth + 1)?;
            return self.consume(&[")"]).map(|_| value).ok_or(BadTemplate::Syntax);
        }
        let text = self.rest.trim_start();
        self.rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        match &text[..text.len() - self.rest.len()] {
            "" => Err(BadTemplate::Syntax),
            digits => digits.parse().map_err(|_| BadTemplate::Range),
        }
    }

    /// Consumes and returns the next token, if it is one of `words`.
    fn consume(&mut self, words: &[&'static str]) -> Option<&'static str> {
        let text = self.rest.trim_start();
        let (word, rest) = words.iter().find_map(|word| Some((*word, text.strip_prefix(word)?)))?;
        self.rest = rest;
        Some(word)
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("is too little for a single connection, which takes {BYTES_PER_CONNECTION} bytes; check its unit")]
pub(crate) struct TooLittleMemory;

/// Returns an option file that sizes the server to the memory `limit`. It sets only options that the user has not set.
pub(crate) fn auto_config(limit: u64, user: &OptionFile) -> Result<String, TooLittleMemory> {
    let mut file = "[mysqld]\n".to_owned();
    if !user.sets("innodb_buffer_pool_size") {
        let (pool, chunk) = buffer_pool(limit.into());
        file += &format!("innodb_buffer_pool_size = {pool}\n");
        if let Some(chunk) = chunk.filter(|_| !user.sets("innodb_buffer_pool_chunk_size")) {
            file += &format!("innodb_buffer_pool_chunk_size = {chunk}\n");
        }
    }
    if !user.sets("max_connections") {
        match limit / BYTES_PER_CONNECTION {
            0 => return Err(TooLittleMemory),
            connections => file += &format!("max_connections = {connections}\n"),
        }
    }
    Ok(file)
}

/// Returns the size of the buffer pool, and its chunk size if the default is unsuitable.
fn buffer_pool(limit: u128) -> (u128, Option<u128>) {
    let generous = limit * 3 / 4;
    let pool = if limit - generous < HEADROOM { limit / 2 } else { generous }.next_multiple_of(128 * MIB);
    if pool <= 1024 * MIB {
        return (pool, None);
    }
    // A pool this large has eight instances, and the server would round each up to a whole number of default chunks.
    let chunk = (pool / 8 / MIB + 1) * MIB;
    (chunk * 8, Some(chunk))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rstest::rstest;

    use super::*;
    use crate::fixtures::seeded;

    #[rstest]
    #[case::untouched("a = {b} }}", Ok("a = {b} }}"))]
    #[case::bare("a={{containerMemoryLimit}}", Ok("a=1000"))]
    #[case::several("{{ containerMemoryLimit * 3 / 4 }}é{{ containerMemoryLimit / 3 }}\n", Ok("750é333\n"))]
    #[case::precedence("{{ containerMemoryLimit - 100 * 2 + 1 }}", Ok("801"))]
    #[case::brackets("{{ (containerMemoryLimit - 100) * 2 }}", Ok("1800"))]
    #[case::unclosed("{{ containerMemoryLimit", Err(BadTemplate::Unclosed))]
    #[case::empty("{{ }}", Err(BadTemplate::Syntax))]
    #[case::unknown_name("{{ containerMemoryLimits }}", Err(BadTemplate::Syntax))]
    #[case::fraction("{{ containerMemoryLimit * 0.75 }}", Err(BadTemplate::Syntax))]
    #[case::open_bracket("{{ (1 }}", Err(BadTemplate::Syntax))]
    #[case::by_zero("{{ containerMemoryLimit / 0 }}", Err(BadTemplate::Range))]
    #[case::negative("{{ 1 - containerMemoryLimit }}", Err(BadTemplate::Range))]
    #[case::huge("{{ containerMemoryLimit * 99999999999999999999 }}", Err(BadTemplate::Range))]
    fn expands(#[case] text: &str, #[case] expected: Result<&str, BadTemplate>) {
        assert_eq!(expand(text, Some(1000)), expected.map(str::to_owned));
    }

    #[test]
    fn only_a_template_needs_a_limit() {
        assert_eq!(expand("a=1", None).unwrap(), "a=1");
        assert_eq!(expand("a={{ 1 }}", None), Err(BadTemplate::NoLimit));
    }

    #[test]
    fn deep_brackets_do_not_exhaust_the_stack() {
        assert_eq!(expand(&format!("{{{{{}}}}}", "(".repeat(100_000)), Some(1)), Err(BadTemplate::Syntax));
    }

    #[rstest]
    #[case::half_rounded_up(1_000_000_000, 512, None)]
    #[case::exactly_one_gibibyte(2 << 30, 1024, None)]
    #[case::half_just_short_of_the_headroom(3_999_999_996, 1928, Some(241))]
    #[case::three_quarters_with_the_headroom(4_000_000_000, 2952, Some(369))]
    #[case::large(8 << 30, 6152, Some(769))]
    fn sizes_the_pool(#[case] limit: u128, #[case] pool: u128, #[case] chunk: Option<u128>) {
        assert_eq!(buffer_pool(limit), (pool * MIB, chunk.map(|chunk| chunk * MIB)));
    }

    #[rstest]
    #[case::nothing_set("", &["innodb_buffer_pool_size = 3229614080", "innodb_buffer_pool_chunk_size = 403701760", "max_connections = 341"])]
    #[case::pool_set("innodb-buffer-pool-size=1G", &["max_connections = 341"])]
    #[case::others_set("innodb_buffer_pool_chunk_size=1M\nmax_connections=9", &["innodb_buffer_pool_size = 3229614080"])]
    fn supplies_what_the_user_has_not_set(#[case] user: &str, #[case] expected: &[&str]) {
        let file = auto_config(4 << 30, &OptionFile::read(user)).unwrap();
        assert_eq!(file, format!("[mysqld]\n{}\n", expected.join("\n")));
    }

    #[test]
    fn a_limit_must_allow_one_connection() {
        assert_eq!(auto_config(BYTES_PER_CONNECTION - 1, &OptionFile::default()), Err(TooLittleMemory));
        assert!(auto_config(BYTES_PER_CONNECTION, &OptionFile::default()).unwrap().ends_with("max_connections = 1\n"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_template_gives_a_number_or_an_error(
            expression in "(containerMemoryLimit|[0-9]{1,40}|0|[-+*/() é]){0,8}",
            limit: u64,
        ) {
            if let Ok(number) = expand(&format!("{{{{{expression}}}}}"), Some(limit)) {
                prop_assert!(number.parse::<u64>().is_ok());
            }
        }

        #[test]
        fn a_fraction_of_any_limit_is_exact(limit: u64, above in 0..100u128, below in 100..200u128) {
            let expanded = expand(&format!("{{{{ containerMemoryLimit * {above} / {below} }}}}"), Some(limit));
            prop_assert_eq!(expanded, Ok((u128::from(limit) * above / below).to_string()));
        }

        #[test]
        fn the_pool_takes_at_least_half_and_fits_any_workable_limit(bits: u64, shift in 0..64u32) {
            let limit = u128::from(bits >> shift);
            let (pool, chunk) = buffer_pool(limit);
            prop_assert!(pool >= limit / 2 && (pool < limit || limit <= 128 * MIB));
            prop_assert!(chunk.is_none_or(|chunk| chunk % MIB == 0 && chunk * 8 == pool));
        }
    }
}
