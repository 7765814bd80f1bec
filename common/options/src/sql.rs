//! Has one server check the changed options, and set them if all are dynamic.

use std::collections::BTreeMap;

use itertools::Itertools;
use quorate_mysql::{
    connection::{Connection, Error, error_code, text},
    quote::{SqlMode, identifier},
};

use crate::{Change, Request, Verdict, names};

const SQL_MODE: SqlMode = SqlMode::NoBackslashEscapes;
/// A server checks all assignments of a `SET` in order before it makes any. So a statement that ends in this one
/// changes nothing, and fails with [`UNKNOWN_LOCALE`] only if the others are sound.
const FAILING_ASSIGNMENT: &str = "SESSION lc_messages = 'none'";
const UNKNOWN_LOCALE: u16 = 1649;
const UNKNOWN_VARIABLE: u16 = 1193;
const READ_ONLY: u16 = 1238;
const WRONG_TYPE: u16 = 1232;
/// A wrong value, and an unknown character set, collation, storage engine and time zone.
const WRONG_VALUE: [u16; 5] = [1231, 1115, 1273, 1286, 1298];
/// The warnings that a variable is deprecated. Any other may mean that the server has taken another value.
const DEPRECATED: [&str; 2] = ["1287", "1681"];
const UNCHECKED: &str = "or write loose_ before its name to skip this check";

/// Returns the server's verdict. It fails only if the connection does.
pub async fn apply(connection: &mut Connection, request: &Request) -> Result<Verdict, Error> {
    connection.execute(&format!("SET {}, SESSION sql_select_limit = 100000", SQL_MODE.assignment())).await?;
    let mut server = Server { known: BTreeMap::new(), connection };
    for query in ["SELECT LOWER(PLUGIN_NAME), '' FROM information_schema.PLUGINS", "SHOW GLOBAL VARIABLES"] {
        let rows = server.connection.rows(query).await?;
        server.known.extend(rows.iter().filter_map(|row| Some((text(row, 0)?, text(row, 1).unwrap_or_default()))));
    }

    let (mut assignments, mut mistakes, mut needs_restart) = (Vec::new(), Vec::new(), request.needs_restart);
    for change in &request.changes {
        match server.check(change).await? {
            Finding::Dynamic(assignment) => assignments.push(assignment),
            Finding::Wrong(why) if change.is_checked && change.is_edited => {
                mistakes.push(format!("{} {why}", change.name));
            }
            Finding::Static | Finding::Wrong(_) => needs_restart |= change.is_edited,
        }
    }
    if !mistakes.is_empty() {
        return Ok(Verdict::Refused(format!("{}; correct it, {UNCHECKED}", mistakes.join(", and "))));
    }
    if needs_restart {
        return Ok(Verdict::NeedsRestart);
    }
    // One variable may limit another, so those that do not get their values have a second try.
    for _ in 0..2 {
        for assignment in std::mem::take(&mut assignments) {
            if !server.set(&assignment).await? {
                assignments.push(assignment);
            }
        }
    }
    Ok(if assignments.is_empty() { Verdict::Applied } else { Verdict::NeedsRestart })
}

struct Server<'a> {
    connection: &'a mut Connection,
    /// Its variables with their values, and its plugins.
    known: BTreeMap<String, String>,
}

enum Finding {
    /// This assignment would work.
    Dynamic(String),
    /// Only a start can apply it.
    Static,
    /// The server would not start with it, or would misread it. The text follows the option's name.
    Wrong(&'static str),
}

impl Server<'_> {
    async fn check(&mut self, change: &Change) -> Result<Finding, Error> {
        let (name, value) = (change.name.to_ascii_lowercase(), change.value.as_deref());
        let is_mariadb = self.known.get("version").is_some_and(|version| version.contains("MariaDB"));
        if names::is_no_option(&name) {
            return Ok(Finding::Wrong("is a variable that an option file cannot set"));
        } else if name != change.name && !is_mariadb && !self.known.contains_key(&change.name) {
            return Ok(Finding::Wrong("has capitals, which this server does not accept"));
        }
        let is_switch = |current: &String| ["ON", "OFF"].contains(&current.as_str());
        if change.is_bare && self.known.get(&name).is_some_and(|current| !is_switch(current)) {
            return Ok(Finding::Static);
        }
        let variable = name.split('.').map(identifier).join(".");
        let mut code = WRONG_TYPE;
        for literal in literals(value) {
            let assignment = format!("GLOBAL {variable} = {literal}");
            match self.refusal(&format!("SET {assignment}, {FAILING_ASSIGNMENT}")).await? {
                None | Some(UNKNOWN_LOCALE) => return Ok(Finding::Dynamic(assignment)),
                Some(WRONG_TYPE) => {}
                Some(other) => {
                    code = other;
                    break;
                }
            }
        }
        let is_known = |name: &str| self.known.contains_key(name) || names::exists_only_at_start(name);
        let holds_number = self.known.get(&name).is_some_and(|current| current.parse::<i128>().is_ok());
        // A start accepts these words for some options that `SET` does not.
        let is_special = value.is_some_and(|it| ["", "auto", "disabled"].contains(&&*it.to_ascii_lowercase()));
        Ok(match code {
            UNKNOWN_VARIABLE if !is_known(&name) && !is_known(names::unmodified(&name)) => {
                Finding::Wrong("is not an option of the server")
            }
            _ if is_special => Finding::Static,
            READ_ONLY if holds_number && value.is_some_and(|it| number(it).is_none()) => {
                Finding::Wrong("needs a number")
            }
            _ if code == WRONG_TYPE || WRONG_VALUE.contains(&code) => Finding::Wrong("cannot have that value"),
            _ => Finding::Static,
        })
    }

    /// Returns whether the variable now has the very value. MariaDB, for one, grows its buffer pool only so far.
    async fn set(&mut self, assignment: &str) -> Result<bool, Error> {
        if self.refusal(&format!("SET {assignment}")).await?.is_some() {
            return Ok(false);
        }
        // MariaDB goes on showing an earlier statement's error until another has a warning.
        let warnings =
            if self.connection.has_warnings() { self.connection.rows("SHOW WARNINGS").await? } else { Vec::new() };
        Ok(warnings.iter().all(|row| text(row, 1).is_some_and(|code| DEPRECATED.contains(&code.as_str()))))
    }

    /// Runs a statement, and returns the server's error code if there is one.
    async fn refusal(&mut self, statement: &str) -> Result<Option<u16>, Error> {
        match self.connection.execute(statement).await {
            Ok(()) => Ok(None),
            Err(error) => error_code(&error).map(Some).ok_or(error),
        }
    }
}

/// Returns the forms in which a value may be meant, since an option file does not tell a number from a text.
fn literals(value: Option<&str>) -> Vec<String> {
    value.map_or(vec!["DEFAULT".to_owned()], |text| number(text).into_iter().chain([SQL_MODE.literal(text)]).collect())
}

/// Converts a number to SQL, which has no units such as `16M`.
fn number(text: &str) -> Option<String> {
    let unit = text.chars().last().and_then(|last| "KMGTPE".find(last.to_ascii_uppercase()));
    let Some(unit) = unit else {
        let is_plain = text.chars().all(|it| it.is_ascii_digit() || ".-".contains(it));
        return (is_plain && text.parse::<f64>().is_ok()).then(|| text.to_owned());
    };
    let count: u64 = text.get(..text.len() - 1)?.parse().ok()?;
    Some((u128::from(count) << (10 * (unit + 1))).to_string())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(None, &["DEFAULT"])]
    #[case(Some("500"), &["500", "'500'"])]
    #[case(Some("0.5"), &["0.5", "'0.5'"])]
    #[case(Some("16m"), &["16777216", "'16m'"])]
    #[case(Some("2G"), &["2147483648", "'2G'"])]
    #[case(Some("G"), &["'G'"])]
    #[case(Some("1--1"), &["'1--1'"])]
    #[case(Some("läden"), &["'läden'"])]
    #[case(Some("1', GLOBAL read_only = 'ON"), &["'1'', GLOBAL read_only = ''ON'"])]
    fn a_value_is_a_number_or_stays_text(#[case] value: Option<&str>, #[case] expected: &[&str]) {
        assert_eq!(literals(value), expected);
    }
}
