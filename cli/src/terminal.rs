//! Prints and asks. Colours are dropped unless the output is a terminal, and when `NO_COLOR` is set.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use anyhow::{Result, ensure};
use itertools::Itertools;
use jiff::Timestamp;
use tabwriter::TabWriter;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const HEADING: Style = Style::new().bold();

pub(crate) fn print(text: &str) -> io::Result<()> {
    writeln!(anstream::stdout(), "{text}")
}

pub(crate) fn styled(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Returns text from the cluster without the control characters with which it could command a terminal.
pub(crate) fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Aligns the cells of these rows.
pub(crate) fn align(rows: impl IntoIterator<Item = Vec<String>>) -> io::Result<String> {
    let mut writer = TabWriter::new(Vec::new()).padding(3).ansi(true);
    writer.write_all(rows.into_iter().map(|row| row.join("\t")).join("\n").as_bytes())?;
    Ok(String::from_utf8_lossy(&writer.into_inner().map_err(io::Error::other)?).into_owned())
}

/// Lays out a table. A column that has no value in any row is left out.
pub(crate) fn table<const N: usize>(headings: [&str; N], rows: &[[Option<String>; N]]) -> io::Result<String> {
    let columns = Vec::from_iter((0..N).filter(|column| rows.iter().any(|row| row[*column].is_some())));
    let head = columns.iter().map(|column| styled(HEADING, headings[*column])).collect();
    let cells = |row: &[Option<String>; N]| {
        columns.iter().map(|it| row[*it].clone().unwrap_or_else(|| "-".to_owned())).collect()
    };
    align([head].into_iter().chain(rows.iter().map(cells)))
}

/// Returns the time since `then` in its largest unit that gives at least 2, as kubectl's column AGE does roughly.
pub(crate) fn age(then: Timestamp) -> String {
    let seconds = Timestamp::now().duration_since(then).as_secs().max(0);
    let (size, unit) =
        [(86_400, "d"), (3600, "h"), (60, "m")].into_iter().find(|(size, _)| seconds >= 2 * size).unwrap_or((1, "s"));
    format!("{}{unit}", seconds / size)
}

/// Says what is about to be given up, and fails unless the user types `word` or has agreed beforehand.
pub(crate) fn confirm(warning: &str, word: &str, has_agreed: bool) -> Result<()> {
    eprintln!("{warning}");
    if !has_agreed {
        eprint!("Type {word} to go on: ");
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        ensure!(answer.trim() == word, "that was not confirmed, so nothing is changed; a script can give --yes");
    }
    Ok(())
}
