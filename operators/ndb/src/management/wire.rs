//! The wire format of requests and replies: a first line, then `name: value` lines, then an empty line.

use std::{collections::BTreeMap, fmt::Display, io, str::FromStr};

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use super::Error;

/// The size limit of a reply. The status of 255 nodes takes about 60 KiB.
pub(super) const REPLY_BYTES: usize = 1 << 20;
/// How much of a reply an error quotes.
const QUOTED_CHARACTERS: usize = 200;

/// Formats a request. Values are not escaped, because callers pass only numbers and fixed words.
pub(super) fn request(command: &str, arguments: &[(&str, &dyn Display)]) -> String {
    let arguments: String = arguments.iter().map(|(name, value)| format!("{name}: {value}\n")).collect();
    format!("{command}\n{arguments}\n")
}

/// Reads one reply, up to and including the empty line that ends it. Later bytes stay in the stream.
pub(super) async fn read_reply(stream: impl AsyncBufRead + Unpin) -> Result<String, Error> {
    let (mut stream, mut bytes) = (stream.take(REPLY_BYTES as u64), Vec::new());
    loop {
        let start = bytes.len();
        stream.read_until(b'\n', &mut bytes).await?;
        match &bytes[start..] {
            b"\n" => return Ok(String::from_utf8_lossy(&bytes).into_owned()),
            [.., b'\n'] => {}
            _ if bytes.len() == REPLY_BYTES => return Err(Error::TooLong),
            _ => return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into()),
        }
    }
}

/// The values of a reply, by name.
#[derive(Debug, PartialEq)]
pub(super) struct Reply(BTreeMap<String, String>);

impl Reply {
    /// Parses a reply. Fails unless `text` starts with `header` and its `result`, if it has one, is `Ok`.
    pub(super) fn parse(header: &str, text: &str) -> Result<Self, Error> {
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        match lines.next().unwrap_or_default() {
            first if first == header => {}
            // The error message can span several lines.
            first if first.starts_with("result:") => {
                return Err(Error::NotUnderstood(quote(&text.trim()["result:".len()..])));
            }
            first => return Err(Error::Malformed(format!("it starts with '{}', not '{header}'", quote(first)))),
        }
        // A line with no colon continues a message that NDB wrapped. It is skipped, as the first line is enough.
        let pairs = lines.filter_map(|line| line.split_once(':'));
        let reply = Self(pairs.map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned())).collect());
        match reply.0.get("result") {
            Some(result) if result != "Ok" => Err(Error::Refused(quote(result))),
            _ => Ok(reply),
        }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn get<T: FromStr>(&self, name: &str) -> Result<T, Error> {
        let value = self.0.get(name).ok_or_else(|| Error::Malformed(format!("it has no '{}'", quote(name))))?;
        value.parse().map_err(|_| Error::Malformed(format!("its '{}' is '{}'", quote(name), quote(value))))
    }

    /// Fails if the reply has no `result`. A command that changes something must not count as successful without one.
    pub(super) fn confirmed(self) -> Result<Self, Error> {
        self.get::<String>("result").map(|_| self)
    }
}

/// Shortens `text` to one line for an error message.
fn quote(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(QUOTED_CHARACTERS).collect()
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::{
        prelude::*,
        test_runner::{Config, RngSeed},
    };
    use rstest::rstest;

    use super::*;

    pub(in crate::management) fn seeded() -> Config {
        Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
    }

    #[tokio::test]
    async fn a_reply_ends_at_its_empty_line() {
        let mut stream = &b"first\na: 1\n\nsecond\n\n"[..];
        assert_eq!(read_reply(&mut stream).await.unwrap(), "first\na: 1\n\n");
        assert_eq!(stream, b"second\n\n");
    }

    #[rstest]
    #[case::nothing("")]
    #[case::within_a_line("first\na: 1")]
    #[case::after_a_line("first\na: 1\n")]
    #[tokio::test]
    async fn half_a_reply_is_no_reply(#[case] text: &str) {
        assert!(matches!(read_reply(text.as_bytes()).await, Err(Error::Broken(_))));
    }

    #[rstest]
    #[case::one_line("x")]
    #[case::many_lines("x\n")]
    #[tokio::test]
    async fn the_size_is_limited(#[case] unit: &str) {
        let of_size = |bytes: usize| format!("{}x\n\n", &unit.repeat(bytes)[..bytes - 3]);
        assert_eq!(read_reply(of_size(REPLY_BYTES).as_bytes()).await.unwrap().len(), REPLY_BYTES);
        assert!(matches!(read_reply(of_size(REPLY_BYTES + 1).as_bytes()).await, Err(Error::TooLong)));
    }

    #[test]
    fn another_requests_reply_is_not_taken_for_this_ones() {
        let error = Reply::parse("stop reply", "get nodeid reply\nresult: Ok\n\n").unwrap_err();
        assert!(error.to_string().ends_with("it starts with 'get nodeid reply', not 'stop reply'"), "{error}");
        assert!(Reply::parse("stop reply", "stop reply\nstopped: 1\n\n").unwrap().confirmed().is_err());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn values_come_back_however_they_are_spaced(
            values in prop::collection::btree_map("[a-q][a-z._0-9]{0,9}", "([!-~]([ -~]{0,9}[!-~])?)?", 0..8),
            space in " {0,2}",
        ) {
            let lines: String = values.iter().map(|(name, value)| format!("{name}:{space}{value}\n")).collect();
            prop_assert_eq!(Reply::parse("header", &format!("header\n{lines}\n")).unwrap(), Reply(values));
        }

        #[test]
        fn any_text_gives_values_or_one_short_line(start in "|header\n|[ \u{a0}\n]*result:", rest in "(?s).{0,900}") {
            if let Err(error) = Reply::parse("header", &format!("{start}{rest}")) {
                let message = error.to_string();
                prop_assert!(message.chars().count() < 300 && !message.contains('\n'), "{message}");
            }
        }
    }
}
