//! Reads enough of a MySQL option file to tell which of the server's options it sets.

use std::collections::BTreeSet;

/// Gives the line's number and not its text, which may hold a password.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {0} is not a [section], an option, an option=value or a comment")]
pub(crate) struct NotIni(usize);

#[derive(Debug, Default)]
pub(crate) struct Options {
    /// The names in `[mysqld]`, each in its plainest spelling.
    server: BTreeSet<String>,
    /// Whether an option comes before the first section, where no server would take it.
    pub has_strays: bool,
}

impl Options {
    pub(crate) fn parse(text: &str) -> Result<Self, NotIni> {
        let (mut options, mut section) = (Self::default(), None);
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            if line.is_empty() || line.starts_with(['#', ';', '!']) {
                continue;
            }
            if let Some(header) = line.strip_prefix('[') {
                let name = header.split_once(']').map(|(name, _)| name.trim()).filter(|name| !name.is_empty());
                section = Some(name.ok_or(NotIni(number))?);
                continue;
            }
            let name = line.split(['=', '#']).next().unwrap_or_default().trim_end();
            match section {
                _ if name.is_empty() => return Err(NotIni(number)),
                None => options.has_strays = true,
                Some(section) if section.eq_ignore_ascii_case("mysqld") => drop(options.server.insert(plain(name))),
                Some(_) => {}
            }
        }
        Ok(options)
    }

    /// Whether `[mysqld]` has this option, given here with underscores.
    pub(crate) fn sets(&self, name: &str) -> bool {
        self.server.contains(name)
    }
}

fn plain(name: &str) -> String {
    let name = name.replace('-', "_");
    name.strip_prefix("loose_").unwrap_or(&name).to_owned()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::underscores("[mysqld]\nmax_connections=9", true)]
    #[case::dashes_and_spaces("  [ mysqld ] # ours\r\n  max-connections = 9\r\n", true)]
    #[case::loose("[mysqld]\nloose-max_connections=9", true)]
    #[case::bare("[mysqld]\nmax_connections # no value", true)]
    #[case::reopened_section("[mysqld]\n[sst]\n[mysqld]\nmax_connections=9", true)]
    #[case::other_section("[mysqld]\n[sst]\nmax_connections=9", false)]
    #[case::no_section("max_connections=9", false)]
    #[case::comments("[mysqld]\n#max_connections=9\n;max_connections=9\n!include /max_connections", false)]
    #[case::in_a_value("[mysqld]\ninit_connect=max_connections", false)]
    fn finds_a_server_option(#[case] text: &str, #[case] expected: bool) {
        assert_eq!(Options::parse(text).unwrap().sets("max_connections"), expected);
    }

    #[rstest]
    #[case::unclosed_section("[mysqld\na=1", 1)]
    #[case::nameless_section("\n[]", 2)]
    #[case::nameless_option("[mysqld]\na=1\n=2", 3)]
    fn names_the_bad_line(#[case] text: &str, #[case] line: usize) {
        assert_eq!(Options::parse(text).unwrap_err(), NotIni(line));
    }
}
