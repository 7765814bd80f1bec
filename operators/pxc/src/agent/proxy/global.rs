//! HAProxy's file of globals and frontends, which is the user's or else ours.

use std::{fs, io::ErrorKind, path::Path};

use anyhow::Context;

use super::files::{self, BACKENDS, Draft, GLOBAL};

const CUSTOM: &str = "/etc/haproxy-custom/haproxy-global.cfg";

/// Writes the file that HAProxy runs with. Fails with HAProxy's own error if that refuses the user's file.
pub(super) fn write(has_ipv6: bool) -> anyhow::Result<()> {
    let text = match fs::read(CUSTOM) {
        Ok(bytes) => corrected(&String::from_utf8_lossy(&bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => built_in(has_ipv6),
        Err(error) => return Err(error).with_context(|| format!("could not read {CUSTOM}")),
    };
    let draft = Draft::new(GLOBAL, &text)?;
    match files::validate(draft.path(), BACKENDS).context("correct haproxy.configuration, which HAProxy refuses") {
        Ok(()) => draft.publish(),
        // The kubelet brings an edit to every pod at once, so a container that restarts keeps what its pod had.
        Err(error) if Path::new(GLOBAL).exists() => {
            eprintln!("pxc-agent: keeping the settings that this pod started with: {error:#}");
            Ok(())
        }
        Err(error) => Err(error),
    }
}

/// Removes a byte-order mark, and ends every line with a line feed. HAProxy refuses a last line that has none.
fn corrected(text: &str) -> String {
    text.trim_start_matches('\u{FEFF}').lines().flat_map(|line| [line, "\n"]).collect()
}

pub(super) fn built_in(has_ipv6: bool) -> String {
    let mut text = String::new();
    for line in include_str!("global.cfg").lines() {
        text += &format!("{line}\n");
        if let Some(port_and_options) = line.strip_prefix("    bind *:").filter(|_| has_ipv6) {
            text += &format!("    bind [::]:{port_and_options} v6only\n");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::clean("global\n  maxconn 7\n")]
    #[case::no_final_line_feed("global\n  maxconn 7")]
    #[case::from_windows("\u{FEFF}global\r\n  maxconn 7\r\n")]
    fn a_file_is_read_however_it_was_saved(#[case] text: &str) {
        assert_eq!(corrected(text), "global\n  maxconn 7\n");
    }

    #[test]
    fn each_port_is_also_bound_for_ipv6() {
        let (without, with) = (built_in(false), built_in(true));
        assert_eq!([without.matches("[::]").count(), with.matches("    bind [::]").count()], [0, 6]);
        assert!(with.contains("bind [::]:3309 accept-proxy v6only\n"), "{with}");
    }

    #[test]
    fn the_log_format_needs_no_haproxy_3() {
        assert!(!built_in(true).contains("%{+json}"));
    }
}
