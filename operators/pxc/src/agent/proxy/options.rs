//! The per-server options: `HA_SERVER_OPTIONS` and `IS_PROXY_PROTOCOL`.
//!
//! The agent checks the nodes and resolves their names, so it applies the options for checks and resolvers itself.
//! HAProxy gets the rest.

use std::{env, num::NonZeroU32, time::Duration};

use anyhow::{Context, ensure};
use itertools::Itertools;

use super::backends::Backend;
use crate::layout::MYSQL_PORT;

const DEFAULT: &str = "check inter 1s rise 1 fall 2 weight 1";
/// The values for settings that a user's options leave out. Except for the interval, they are HAProxy's defaults.
const HAPROXY_DEFAULTS: Cadence = Cadence { interval: Duration::from_secs(1), rise: 2, fall: 3 };
const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cadence {
    pub interval: Duration,
    /// How many good checks in a row bring a node up.
    pub rise: u32,
    /// How many bad checks in a row take it down.
    pub fall: u32,
}

#[derive(Debug)]
pub(super) struct ServerOptions {
    pub cadence: Cadence,
    for_haproxy: Vec<String>,
    proxy_protocol: bool,
}

impl ServerOptions {
    pub(super) fn from_environment() -> anyhow::Result<Self> {
        let text = env::var("HA_SERVER_OPTIONS").unwrap_or_default();
        Self::parse(&text, env::var("IS_PROXY_PROTOCOL").is_ok_and(|value| value == "yes"))
            .context("correct HA_SERVER_OPTIONS in HAProxy's env Secret")
    }

    pub(super) fn parse(text: &str, proxy_protocol: bool) -> anyhow::Result<Self> {
        ensure!(!text.contains([';', '#', '\\']), "an option may not hold ';', '#' or '\\'");
        let mut words = if text.trim().is_empty() { DEFAULT } else { text }.split_whitespace();
        let mut options = Self { cadence: HAPROXY_DEFAULTS, for_haproxy: Vec::new(), proxy_protocol };
        while let Some(word) = words.next() {
            let mut value = || words.next().with_context(|| format!("{word} needs a value"));
            let count = |text: &str| text.parse::<NonZeroU32>().with_context(|| format!("{word} must be 1 or more"));
            match word {
                "inter" => options.cadence.interval = interval(value()?)?,
                "rise" => options.cadence.rise = count(value()?)?.get(),
                "fall" => options.cadence.fall = count(value()?)?.get(),
                "check" => {}
                "fastinter" | "downinter" | "resolvers" | "resolve-prefer" | "resolve-opts" | "resolve-net"
                | "init-addr" => drop(value()?),
                _ => options.for_haproxy.push(word.to_owned()),
            }
        }
        Ok(options)
    }

    /// Returns the options that follow a server's address, both in the file and in the runtime API.
    pub(super) fn words(&self, backend: Backend) -> String {
        let header = (self.proxy_protocol && backend.port() == MYSQL_PORT).then_some("send-proxy-v2");
        self.for_haproxy.iter().map(String::as_str).chain(header).join(" ")
    }
}

/// Parses a time in HAProxy's notation, where a bare number means milliseconds.
fn interval(text: &str) -> anyhow::Result<Duration> {
    let (number, unit) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match unit {
        "us" => Some(Duration::from_micros(1)),
        "" | "ms" => Some(Duration::from_millis(1)),
        "s" => Some(Duration::from_secs(1)),
        "m" => Some(Duration::from_mins(1)),
        "h" => Some(Duration::from_hours(1)),
        "d" => Some(Duration::from_hours(24)),
        _ => None,
    };
    let interval = unit.and_then(|unit| unit.checked_mul(number.parse().ok()?));
    interval.filter(|interval| *interval >= SHORTEST_INTERVAL).context("inter must be a time of 100ms or more")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::by_default("", (1000, 1, 2), "weight 1")]
    #[case::as_for_the_original("resolvers kubernetes check inter 30000 rise 1 fall 5 weight 1", (30_000, 1, 5), "weight 1")]
    #[case::replaced_not_merged("inter 2s\nmaxconn 50", (2000, 2, 3), "maxconn 50")]
    fn split(#[case] text: &str, #[case] expected: (u128, u32, u32), #[case] words: &str) {
        let options = ServerOptions::parse(text, false).unwrap();
        let Cadence { interval, rise, fall } = options.cadence;
        assert_eq!((interval.as_millis(), rise, fall), expected);
        assert_eq!(options.words(Backend::Writer), words);
    }

    #[rstest]
    #[case("check inter", "inter needs a value")]
    #[case("inter soon", "inter must be")]
    #[case("inter 0", "inter must be")]
    #[case("fall 0", "fall must be")]
    #[case("weight 1; show env", "may not hold")]
    fn refused(#[case] text: &str, #[case] reason: &str) {
        assert!(ServerOptions::parse(text, false).unwrap_err().to_string().contains(reason));
    }

    #[test]
    fn only_the_main_port_gets_a_proxy_header() {
        let options = ServerOptions::parse("", true).unwrap();
        let with_header: Vec<_> =
            Backend::ALL.into_iter().filter(|backend| options.words(*backend).contains("send-proxy-v2")).collect();
        assert_eq!(with_header, [Backend::Writer, Backend::Replicas]);
    }
}
