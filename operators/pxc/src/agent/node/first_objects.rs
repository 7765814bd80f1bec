//! The database and the account that `MYSQL_DATABASE`, `MYSQL_USER` and `MYSQL_PASSWORD` ask for in a new cluster.

use anyhow::{Context, ensure};
use quorate_mysql::quote::identifier;

use crate::{engine::Account, sql::SQL_MODE};

/// Returns the statements that create them, each on one line. `variable` reads an environment variable.
pub(super) fn statements(variable: impl Fn(&str) -> Option<String>) -> anyhow::Result<Vec<String>> {
    let name = |of: &str| {
        // A value that was encoded with `echo` ends in a line break, which no name can.
        let name = variable(of).map(|text| text.trim().to_owned()).filter(|name| !name.is_empty());
        let is_one_line = name.as_ref().is_none_or(|name| !name.contains(char::is_control));
        ensure!(is_one_line, "{of} in the env Secret has a control character; remove it");
        Ok(name)
    };
    let (database, user) = (name("MYSQL_DATABASE")?, name("MYSQL_USER")?);
    // MySQL splits its init file into statements without regard to backticks.
    let is_plain = |name: &String| !["'", "\"", ";", "#", "/*", "-- "].iter().any(|text| name.contains(text));
    ensure!(
        database.iter().all(is_plain),
        "MYSQL_DATABASE in the env Secret has a quote, a semicolon or the start of a comment; choose another name"
    );
    let mut statements =
        Vec::from_iter(database.iter().map(|name| format!("CREATE DATABASE IF NOT EXISTS {}", identifier(name))));
    let Some(user) = user else { return Ok(statements) };

    let is_ours = Account::ALL.iter().any(|account| account.name() == user);
    ensure!(!is_ours, "MYSQL_USER in the env Secret is {user}, whose password is in the users Secret; choose another");
    let password = variable("MYSQL_PASSWORD").filter(|password| !password.is_empty());
    let password = password.context("the env Secret has MYSQL_USER but no MYSQL_PASSWORD; add it")?;
    let account = format!("{}@'%'", SQL_MODE.literal(&user));
    statements.push(format!("CREATE USER {account} IDENTIFIED BY {}", SQL_MODE.literal(&password)));
    // In a grant, a database's name is a pattern that could match other databases.
    let pattern = database.map(|name| name.replace('\\', r"\\").replace('_', r"\_").replace('%', r"\%"));
    statements.extend(pattern.map(|pattern| format!("GRANT ALL ON {}.* TO {account}", identifier(&pattern))));
    Ok(statements)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn for_values(values: [&str; 3]) -> anyhow::Result<Vec<String>> {
        let variables = ["MYSQL_DATABASE", "MYSQL_USER", "MYSQL_PASSWORD"].into_iter().zip(values);
        statements(|name| Some(variables.clone().find(|it| it.0 == name)?.1.to_owned()))
    }

    #[test]
    fn names_and_the_password_stay_text() {
        let expected = [
            "CREATE DATABASE IF NOT EXISTS `my_``db`",
            r"CREATE USER 'o\'neil'@'%' IDENTIFIED BY 'it\'s\n'",
            r"GRANT ALL ON `my\_``db`.* TO 'o\'neil'@'%'",
        ];
        assert_eq!(for_values(["my_`db\n", "o'neil", "it's\n"]).unwrap(), expected);
        assert_eq!(for_values(["", "", "unused"]).unwrap(), [""; 0]);
    }

    #[rstest]
    #[case(["app", "root", "x"], "MYSQL_USER in the env Secret is root")]
    #[case(["a;b", "", ""], "MYSQL_DATABASE in the env Secret has a quote, a semicolon")]
    #[case(["app", "app", ""], "no MYSQL_PASSWORD")]
    #[case(["a\nb", "", ""], "MYSQL_DATABASE in the env Secret has a control character")]
    fn a_mistake_is_named(#[case] values: [&str; 3], #[case] expected: &str) {
        assert!(for_values(values).unwrap_err().to_string().contains(expected));
    }
}
