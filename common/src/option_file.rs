//! MySQL option files (`my.cnf`), read as the server reads them.
//!
//! The server passes over much in silence: a header behind a byte-order mark, whatever follows a header on its line, and
//! every section that it does not know. So the harmless slips are corrected here, and the others are reported.

/// The section that every server reads.
const SERVER: &str = "mysqld";
/// The other sections that a server reads. A name may also end in a version, as in `mysqld-8.0`.
const OTHER_SERVER_SECTIONS: [&str; 4] = ["server", "galera", "mariadb", "mariadbd"];
/// How the names of the sections of clients, backup tools and state transfer scripts begin.
const TOOL_SECTIONS: [&str; 11] =
    ["client", "mysql", "maria", "sst", "xtrabackup", "xb", "innobackupex", "myisam", "isamchk", "aria", "embedded"];
const BYTE_ORDER_MARK: char = '\u{FEFF}';

/// Text that the server would ignore or misread. It gives the line's number and not its text, which may hold a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    /// A line has no meaning.
    #[error("line {0} is not a [section], an option, an option=value or a comment")]
    NotAnOption(usize),
    /// Several lines were joined into one, as YAML's `>` does.
    #[error("line {0} holds more than one header or option; give each its own line, with `|` and not `>` in YAML")]
    Folded(usize),
    /// No program reads a section.
    #[error("line {0} starts a section that neither the server nor its tools read; write [mysqld]")]
    UnknownSection(usize),
}

/// One line that is neither empty nor a comment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Statement {
    /// `[name]`, with the name in lower case.
    Section(String),
    /// A line that starts with `!`, such as `!include`.
    Directive,
    /// `name` or `name=value`.
    Option {
        /// With underscores for dashes.
        name: String,
        /// As it is written, with its quotes.
        value: Option<String>,
    },
}

/// An option file as a person wrote it.
#[derive(Clone, Debug, Default)]
pub struct OptionFile {
    text: String,
    statements: Vec<Statement>,
    flaw: Option<Flaw>,
}

impl OptionFile {
    /// Reads any text. What cannot be used is left out of the statements, and becomes the [`Self::flaw`].
    pub fn read(text: &str) -> Self {
        let (mut file, mut folded_comment) = (Self::default(), None);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        for (line, number) in text.split_inclusive('\n').zip(1..) {
            let mut clean = without_invisible_characters(line.trim_end_matches('\n'));
            match statement(&clean, number) {
                Ok(None) if clean.split_once("[mysqld]").is_some_and(|(_, rest)| rest.contains('=')) => {
                    folded_comment.get_or_insert(Flaw::Folded(number));
                }
                Ok(None) => {}
                Ok(Some(statement)) => {
                    // The server takes the space in `[ mysqld ]` for a part of the name.
                    if let Statement::Section(name) = &statement
                        && !clean.to_lowercase().contains(&format!("[{name}]"))
                    {
                        clean = format!("[{name}]");
                    }
                    file.statements.push(statement);
                }
                // The server does not read a tool's section, and Percona's own example has a stray remark in one.
                Err(Flaw::NotAnOption(_)) if file.is_in_tool_section() && !clean.trim_start().starts_with('[') => {}
                Err(flaw) => drop(file.flaw.get_or_insert(flaw)),
            }
            file.text.extend([clean.as_str(), if line.ends_with('\n') { "\n" } else { "" }]);
        }
        match file.statements.iter().find(|it| **it != Statement::Directive) {
            Some(Statement::Option { .. }) => file.text.insert_str(0, &format!("[{SERVER}]\n")),
            // A comment on the first line swallows all that was folded onto it.
            None => file.flaw = file.flaw.or(folded_comment),
            Some(_) => {}
        }
        file
    }

    /// The text to give the server: with Unix line ends, no byte-order mark, and a header before the first option.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The first line that the server would ignore or misread.
    pub fn flaw(&self) -> Option<Flaw> {
        self.flaw
    }

    /// The statements that the person wrote, in order.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// Whether the server gets this option, which is given here with underscores.
    pub fn sets(&self, name: &str) -> bool {
        self.values(name).next().is_some()
    }

    /// The last value that the server gets for an option, without its quotes.
    pub fn get(&self, name: &str) -> Option<&str> {
        let value = self.values(name).last()??;
        Some(['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value))
    }

    fn is_in_tool_section(&self) -> bool {
        let last_section = self.statements.iter().rev().find_map(|statement| match statement {
            Statement::Section(name) => Some(name),
            _ => None,
        });
        last_section.is_some_and(|name| !is_server_section(name))
    }

    fn values(&self, wanted: &str) -> impl Iterator<Item = Option<&str>> {
        let mut is_for_server = true;
        self.statements.iter().filter_map(move |statement| match statement {
            Statement::Section(name) => {
                is_for_server = is_server_section(name);
                None
            }
            Statement::Option { name, value } if is_for_server => {
                (name.strip_prefix("loose_").unwrap_or(name) == wanted).then_some(value.as_deref())
            }
            Statement::Option { .. } | Statement::Directive => None,
        })
    }
}

fn is_server_section(name: &str) -> bool {
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
    unversioned == SERVER || OTHER_SERVER_SECTIONS.contains(&unversioned)
}

/// Drops the byte-order marks and no-break spaces that editors and web pages put around a name or a value.
fn without_invisible_characters(line: &str) -> String {
    fn trim(text: &str) -> &str {
        text.trim_matches(|c: char| c.is_whitespace() || c == BYTE_ORDER_MARK)
    }
    match line.split_once('=') {
        _ if line.is_ascii() => line.to_owned(),
        Some((name, value)) => format!("{}={}", trim(name), trim(value)),
        None => trim(line).to_owned(),
    }
}

/// None for an empty line or a comment.
fn statement(line: &str, number: usize) -> Result<Option<Statement>, Flaw> {
    let line = uncommented(line).trim();
    if line.is_empty() || line.starts_with(';') {
        return Ok(None);
    }
    if line.starts_with('!') {
        return Ok(Some(Statement::Directive));
    }
    match line.strip_prefix('[') {
        Some(header) => section(header, number).map(Some),
        None => option(line, number).map(Some),
    }
}

fn section(header: &str, number: usize) -> Result<Statement, Flaw> {
    let (name, rest) = header.split_once(']').ok_or(Flaw::NotAnOption(number))?;
    let (name, rest) = (name.trim().to_lowercase(), rest.trim());
    if name.is_empty() {
        Err(Flaw::NotAnOption(number))
    } else if !rest.is_empty() && !rest.starts_with(';') {
        Err(Flaw::Folded(number))
    } else if is_server_section(&name) || TOOL_SECTIONS.iter().any(|tool| name.starts_with(tool)) {
        Ok(Statement::Section(name))
    } else {
        Err(Flaw::UnknownSection(number))
    }
}

fn option(line: &str, number: usize) -> Result<Statement, Flaw> {
    let is_name = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let (name, value) = line.split_once('=').map_or((line, None), |(name, value)| (name.trim(), Some(value.trim())));
    if !is_name(name) {
        let is_folded = name.contains(char::is_whitespace) && name.split_whitespace().all(is_name);
        return Err(if is_folded && value.is_some() { Flaw::Folded(number) } else { Flaw::NotAnOption(number) });
    }
    // A text may have spaces, but a number or a switch ends at the first.
    let ends_early = |(first, _): (&str, &str)| {
        first.trim_end_matches(['K', 'M', 'G', 'k', 'm', 'g']).parse::<u64>().is_ok()
            || ["on", "off"].iter().any(|word| first.eq_ignore_ascii_case(word))
    };
    if value.and_then(|value| value.split_once(char::is_whitespace)).is_some_and(ends_early) {
        return Err(Flaw::Folded(number));
    }
    Ok(Statement::Option { name: name.replace('-', "_"), value: value.map(str::to_owned) })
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

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const CLEAN: &str = "[mysqld]\nmax_connections=77\n";

    #[rstest]
    #[case::clean(CLEAN)]
    #[case::byte_order_mark("\u{FEFF}[mysqld]\nmax_connections=77\n")]
    #[case::no_header("max_connections=77\n")]
    #[case::mark_and_no_header("\u{FEFF}max_connections=77\n")]
    #[case::windows_line_ends("[mysqld]\r\nmax_connections=77\r\n")]
    #[case::old_mac_line_ends("[mysqld]\rmax_connections=77\r")]
    #[case::spaced_header("[ mysqld ]\nmax_connections=77\n")]
    #[case::no_break_spaces("[mysqld]\u{A0}\n\u{A0}\u{A0}max_connections\u{A0}=\u{A0}77\n")]
    fn the_server_gets_the_same_text_however_it_was_saved(#[case] text: &str) {
        let file = OptionFile::read(text);
        assert_eq!((file.text(), file.flaw(), file.get("max_connections")), (CLEAN, None, Some("77")));
    }

    #[rstest]
    #[case::empty("")]
    #[case::only_comments("# max_connections=9\n;[mysqld]")]
    #[case::spacing_and_case("  [MySQLd] # ours\n  max-connections = 9")]
    #[case::other_tools("[mysqld]\na\n[sst]\nb=1\n[xtrabackup]\n[client]\n[mysqld-8.0]\n!include /x")]
    #[case::spaces_in_values("[mysqld]\ninit_connect=SET autocommit=0\nwsrep_provider_options=a=1; b=2\nc={{ 3 * 4 }}")]
    #[case::a_remark_in_a_tools_section("[mysqld]\n[xtrabackup]\nfor version 5.7\na=1")]
    #[case::a_remark_on_a_header("# [mysqld] takes name=value\n[mysqld]\na=1")]
    fn a_sound_file_is_left_as_it_is(#[case] text: &str) {
        let file = OptionFile::read(text);
        assert_eq!((file.text(), file.flaw()), (text, None));
    }

    #[rstest]
    #[case::unclosed_section("[mysqld\na=1", Flaw::NotAnOption(1))]
    #[case::nameless_section("\n[]", Flaw::NotAnOption(2))]
    #[case::nameless_option("[mysqld]\na=1\n=2", Flaw::NotAnOption(3))]
    #[case::written_as_yaml("[mysqld]\nmax_connections: 77", Flaw::NotAnOption(2))]
    #[case::folded_onto_the_header("[mysqld] max_connections=77 lower_case_table_names=1\n", Flaw::Folded(1))]
    #[case::folded_onto_a_comment("# tuning [mysqld] max_connections=77\n", Flaw::Folded(1))]
    #[case::folded_onto_a_number("max_connections=77 lower_case_table_names=1\n", Flaw::Folded(1))]
    #[case::folded_onto_a_switch("[mysqld]\nskip-name-resolve max_connections=77\n", Flaw::Folded(2))]
    #[case::misspelt_section("[msyqld]\nmax_connections=77", Flaw::UnknownSection(1))]
    fn what_the_server_would_ignore_is_reported(#[case] text: &str, #[case] flaw: Flaw) {
        assert_eq!(OptionFile::read(text).flaw(), Some(flaw));
    }

    #[rstest]
    #[case::dashes_and_a_comment("  socket = /tmp/a.sock  # why", Some("/tmp/a.sock"))]
    #[case::quoted("socket=\"/tmp/a #1.sock\" # why", Some("/tmp/a #1.sock"))]
    #[case::the_last_counts("socket=/a\nloose-socket=/b", Some("/b"))]
    #[case::reopened_section("[mysqld]\n[sst]\n[galera]\nsocket=/a", Some("/a"))]
    #[case::before_another_section("socket=/a\n[client]\nsocket=/b", Some("/a"))]
    #[case::other_section("[mysqld]\n[client]\nsocket=/a", None)]
    #[case::comments("#socket=/a\n;socket=/a\n!include /socket", None)]
    #[case::in_other_options("mysqlx-socket=/x\ninit_connect=socket", None)]
    fn finds_a_server_option(#[case] text: &str, #[case] expected: Option<&str>) {
        let file = OptionFile::read(text);
        assert_eq!((file.get("socket"), file.sets("socket")), (expected, expected.is_some()));
    }
}
