//! Reads MySQL option files (`my.cnf`) as the server does.
//!
//! The server silently ignores a header after a byte-order mark, any text that follows a header on its line, and every
//! section that it does not know. This module corrects the harmless mistakes and reports the others.

use quorate_core::text::clip;

/// The section that every server reads.
const SERVER: &str = "mysqld";
/// The other sections that a server reads. A name may also end in a version, as in `mysqld-8.0`.
const OTHER_SERVER_SECTIONS: [&str; 4] = ["server", "galera", "mariadb", "mariadbd"];
/// The section of the command-line client, which is easily written by mistake for [`SERVER`].
const CLIENT: &str = "mysql";
/// The sections of clients, backup tools and state transfer scripts. The names are listed in full, because a misspelt
/// `[mysqld]` starts like many of them.
const TOOL_SECTIONS: &str = "client client-server client-mariadb embedded sst
    xtrabackup innobackupex xbcloud xbcrypt xbstream mariabackup mariadb-backup
    mysql mysqladmin mysqlbinlog mysqlcheck mysqldump mysqlhotcopy mysqlimport mysqlpump mysqlsh mysqlshow mysqlslap
    mysql.server mysql_cluster mysql_install_db mysql_secure_installation mysql_upgrade mysqld_multi
    mysqld_safe mariadb_safe mariadb-safe mariadbd_safe mariadbd-safe
    mariadb-admin mariadb-binlog mariadb-check mariadb-client mariadb-dump mariadb-hotcopy mariadb-import
    mariadb-install-db mariadb-show mariadb-slap mariadb-upgrade
    isamchk myisamchk myisampack aria_chk aria_pack aria_read_log";
const QUOTED_NAME_BYTES: usize = 64;
const BYTE_ORDER_MARK: char = '\u{FEFF}';

/// Text that the server would ignore or misread. The messages quote no option, because it may hold a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    /// A line has no meaning.
    #[error("line {0} is not a [section], an option, an option=value or a comment")]
    NotAnOption(usize),
    /// Several lines were joined into one, as YAML's `>` does.
    #[error("line {0} holds more than one header or option; give each its own line, with `|` and not `>` in YAML")]
    Folded(usize),
    /// No program reads a section.
    #[error("{0}, a section that neither the server nor its tools read; write [mysqld]")]
    UnknownSection(Header),
    /// The command-line client has options, and the server has no section.
    #[error("{0}, which only the command-line client reads; write [mysqld] for the server")]
    ClientSectionOnly(Header),
}

/// The header of a section that a [`Flaw`] is about.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} starts [{name}]")]
pub struct Header {
    line: usize,
    name: String,
}

impl Header {
    fn new(line: usize, name: &str) -> Self {
        Self { line, name: clip(name, QUOTED_NAME_BYTES) }
    }
}

/// One line that is neither empty nor a comment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Statement {
    /// `[name]`, with the name in lower case.
    Section(String),
    /// A line that starts with `!`, such as `!include`.
    Directive(String),
    /// `name` or `name=value`.
    Option {
        /// The name, with underscores in place of dashes.
        name: String,
        /// The value as it is written, including its quotes.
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
    /// Reads any text. A line that cannot be used is left out of the statements and reported by [`Self::flaw`].
    pub fn read(text: &str) -> Self {
        let (mut file, mut folded_comment) = (Self::default(), None);
        let (mut header_line, mut client_header, mut has_server_section) = (0, None, false);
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
                    let is_option = matches!(statement, Statement::Option { .. });
                    if matches!(statement, Statement::Section(_)) {
                        header_line = number;
                    }
                    file.statements.push(statement);
                    has_server_section |= !file.is_in_tool_section();
                    if is_option && file.last_section() == Some(CLIENT) {
                        client_header.get_or_insert(Header::new(header_line, CLIENT));
                    }
                }
                // The server does not read a tool's section, and Percona's own example has a stray remark in one.
                Err(Flaw::NotAnOption(_)) if file.is_in_tool_section() && !clean.trim_start().starts_with('[') => {}
                Err(flaw) => drop(file.flaw.get_or_insert(flaw)),
            }
            file.text.extend([clean.as_str(), if line.ends_with('\n') { "\n" } else { "" }]);
        }
        match file.statements.iter().find(|it| !matches!(it, Statement::Directive(_))) {
            Some(Statement::Option { .. }) => file.text.insert_str(0, &format!("[{SERVER}]\n")),
            // If YAML folded the whole file onto a comment line, the server sees only the comment.
            None => file.flaw = file.flaw.or(folded_comment),
            Some(_) if !has_server_section => file.flaw = file.flaw.or(client_header.map(Flaw::ClientSectionOnly)),
            Some(_) => {}
        }
        file
    }

    /// Returns the text to give the server. It has Unix line ends, no byte-order mark, and a header before the first
    /// option.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns the first problem that would make the server ignore or misread a line.
    pub fn flaw(&self) -> Option<Flaw> {
        self.flaw.clone()
    }

    /// The statements that the person wrote, in order.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// Returns whether the file sets this option for the server. `name` is written with underscores.
    pub fn sets(&self, name: &str) -> bool {
        self.values(name).next().is_some()
    }

    /// Returns the last value that the server gets for an option, without its quotes.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values(name).last()?.map(unquoted)
    }

    fn last_section(&self) -> Option<&str> {
        self.statements.iter().rev().find_map(|statement| match statement {
            Statement::Section(name) => Some(name.as_str()),
            _ => None,
        })
    }

    fn is_in_tool_section(&self) -> bool {
        self.last_section().is_some_and(|name| !is_server_section(name))
    }

    fn values(&self, wanted: &str) -> impl Iterator<Item = Option<&str>> {
        let mut is_for_server = true;
        self.statements.iter().filter_map(move |statement| match statement {
            Statement::Section(name) => {
                is_for_server = is_server_section(name);
                None
            }
            Statement::Option { name, value } if is_for_server => {
                // MariaDB ignores the letter case of a name. MySQL refuses to start, and names the option.
                let name = name.to_ascii_lowercase();
                name.strip_prefix("loose_").unwrap_or(&name).eq_ignore_ascii_case(wanted).then_some(value.as_deref())
            }
            Statement::Option { .. } | Statement::Directive(_) => None,
        })
    }
}

/// Returns an option's value without the quotes around it.
pub fn unquoted(value: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}

/// Returns whether some server reads the section. `name` is in lower case.
pub fn is_server_section(name: &str) -> bool {
    let is_number = |text: &str| text.parse::<u8>().is_ok();
    let is_version =
        |text: &str| text.split_once('.').is_some_and(|(major, minor)| is_number(major) && is_number(minor));
    let unversioned = name.rsplit_once('-').filter(|(_, end)| is_version(end)).map_or(name, |(start, _)| start);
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

/// Parses one line, and returns `None` if it is empty or a comment.
fn statement(line: &str, number: usize) -> Result<Option<Statement>, Flaw> {
    let line = uncommented(line).trim();
    if line.is_empty() || line.starts_with(';') {
        return Ok(None);
    }
    if line.starts_with('!') {
        return Ok(Some(Statement::Directive(line.to_owned())));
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
    } else if is_server_section(&name) || TOOL_SECTIONS.split_whitespace().any(|tool| name == tool) {
        Ok(Statement::Section(name))
    } else {
        Err(Flaw::UnknownSection(Header::new(number, &name)))
    }
}

fn option(line: &str, number: usize) -> Result<Statement, Flaw> {
    let is_name = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let (name, value) = line.split_once('=').map_or((line, None), |(name, value)| (name.trim(), Some(value.trim())));
    if !is_name(name) {
        let is_folded = name.contains(char::is_whitespace) && name.split_whitespace().all(is_name);
        return Err(if is_folded && value.is_some() { Flaw::Folded(number) } else { Flaw::NotAnOption(number) });
    }
    // A string may contain spaces. After a number or a boolean, a space means that another option follows.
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
    fn what_the_server_would_ignore_is_reported(#[case] text: &str, #[case] flaw: Flaw) {
        assert_eq!(OptionFile::read(text).flaw(), Some(flaw));
    }

    #[rstest]
    fn a_section_that_the_server_does_not_read_is_named_with_the_remedy(
        #[values("msyqld", "mysqldd", "mysqls", "mariadb1", "maria", "mysqld8.0", "mysqld-8.0.36", "mysql")] name: &str,
    ) {
        let flaw = OptionFile::read(&format!("# tuning\n[{name}]\nmax_connections=77")).flaw().unwrap().to_string();
        assert!(flaw.starts_with(&format!("line 2 starts [{name}], ")) && flaw.contains("write [mysqld]"), "{flaw}");
    }

    #[rstest]
    fn the_sections_of_servers_and_tools_pass(
        #[values("sst", "xtrabackup", "client", "mysqld_safe", "mariadb", "galera", "mysqld-8.0", "mariadb-10.11")]
        name: &str,
    ) {
        assert_eq!(OptionFile::read(&format!("[{name}]\na=1")).flaw(), None);
    }

    #[rstest]
    #[case::before("[mysql]\na=1\n[mysqld]\nb=1")]
    #[case::after("[galera]\nb=1\n[mysql]\na=1")]
    #[case::no_header("b=1\n[mysql]\na=1")]
    fn the_clients_section_passes_beside_a_server_section(#[case] text: &str) {
        assert_eq!(OptionFile::read(text).flaw(), None);
    }

    #[rstest]
    #[case::dashes_and_a_comment("  socket = /tmp/a.sock  # why", Some("/tmp/a.sock"))]
    #[case::quoted("socket=\"/tmp/a #1.sock\" # why", Some("/tmp/a #1.sock"))]
    #[case::the_last_counts("socket=/a\nloose-socket=/b", Some("/b"))]
    #[case::capitals("LOOSE-Socket=/a", Some("/a"))]
    #[case::reopened_section("[mysqld]\n[sst]\n[galera]\nsocket=/a", Some("/a"))]
    #[case::before_another_section("socket=/a\n[client]\nsocket=/b", Some("/a"))]
    #[case::other_section("[mysqld]\n[client]\nsocket=/a", None)]
    #[case::comments("#socket=/a\n;socket=/a\n!include /socket", None)]
    #[case::in_other_options("mysqlx-socket=/x\ninit_connect=socket", None)]
    fn finds_a_server_option(#[case] text: &str, #[case] expected: Option<&str>) {
        let file = OptionFile::read(text);
        assert_eq!((file.get("socket"), file.sets("socket")), (expected, expected.is_some()));
    }

    #[rstest]
    #[case::header_and_comments("# ConfigVersion=2\n[mysqld]\n; it's old\n\na=1 # why\n", &["a=1"])]
    #[case::spacing("  a \t= x y \r\nbare\r\n", &["a=x y", "bare"])]
    #[case::order("b=1\na=1\nb=2", &["b=1", "a=1", "b=2"])]
    #[case::hash_in_quotes("a='x#y' # z\nb=\"it's # so\"", &["a='x#y'", "b=\"it's # so\""])]
    #[case::escaped_quote(r"a='x\'#y'#z", &[r"a='x\'#y'"])]
    #[case::escaped_backslash(r"a='x\\'#y", &[r"a='x\\'"])]
    #[case::semicolon_in_a_value("a=x;y = z", &["a=x;y = z"])]
    fn options_are_what_the_server_would_read(#[case] text: &str, #[case] expected: &[&str]) {
        let written = |statement| match statement {
            Statement::Option { name, value } => {
                Some(Vec::from_iter([Some(name), value].into_iter().flatten()).join("="))
            }
            _ => None,
        };
        assert_eq!(Vec::from_iter(OptionFile::read(text).statements.into_iter().filter_map(written)), expected);
    }
}
