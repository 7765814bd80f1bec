//! The statements about accounts. The marks that they write are stored in users' databases, so their form may not change.

use std::fmt;

use itertools::Itertools;
use quorate_core::Password;
use quorate_mysql::{
    hash,
    quote::{SqlMode, identifier},
};

use crate::{Account, account::ALL};

/// MariaDB's accounts have no attributes, so their marks are in this table, which Galera replicates.
const MARKS_TABLE: &str = "mysql.quorate_accounts";
const MARK_ATTRIBUTE: &str = "quorate-account";
/// The mark of an account that is ours, and may have any password and grants.
pub(super) const UNFINISHED: &str = "";
pub(super) const LOCKED: &str = "locked";
/// With this privilege, NDB copies an account to every server.
const STORED_IN_NDB: &str = "NDB_STORED_USER";
const NO_PRIVILEGE: &str = "USAGE";

/// The kind of server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// MariaDB 10.5 or later.
    MariaDb,
    /// MySQL or Percona's server, 8.0.21 or later.
    MySql,
    /// MySQL as a server of NDB.
    Ndb,
}

/// One account of the server.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Login {
    pub user: String,
    pub host: String,
}

/// A privilege that an account has on a database, or on all.
pub(super) struct Held {
    pub database: Option<String>,
    pub privilege: String,
    pub is_grantable: bool,
}

/// No text that is quoted here has a backslash, so the result means the same in every SQL mode.
fn literal(text: &str) -> String {
    SqlMode::NoBackslashEscapes.literal(text)
}

impl fmt::Display for Login {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}@{}", identifier(&self.user), identifier(&self.host))
    }
}

impl Login {
    /// Whether this is one of the account's hosts, or an earlier one that a listed pattern includes. The server would
    /// prefer such a host to the pattern, so locking it would shut its clients out.
    pub(super) fn belongs_to(&self, account: &Account) -> bool {
        let includes =
            |host: &String| *host == self.host || host.strip_suffix('%').is_some_and(|it| self.host.starts_with(it));
        self.user == account.name && account.hosts.iter().any(includes)
    }

    pub(super) fn lock(&self) -> String {
        format!("ALTER USER {self} ACCOUNT LOCK")
    }

    pub(super) fn forget_mark(&self) -> String {
        format!("DELETE FROM {MARKS_TABLE} WHERE user = {} AND host = {}", literal(&self.user), literal(&self.host))
    }

    /// Returns the query for the fields of [`Held`].
    pub(super) fn list_privileges(&self) -> String {
        let grantee = literal(&format!("'{}'@'{}'", self.user, self.host));
        let from = |database, table| {
            format!(
                "SELECT {database}, PRIVILEGE_TYPE, IS_GRANTABLE FROM information_schema.{table} \
                 WHERE CAST(GRANTEE AS BINARY) = {grantee}"
            )
        };
        format!("{} UNION ALL {}", from("TABLE_SCHEMA", "SCHEMA_PRIVILEGES"), from("NULL", "USER_PRIVILEGES"))
    }
}

/// Returns the query for MariaDB's marks. A row outlives an account that somebody drops and creates again, so it counts
/// only together with a privilege on the table, which allows nothing and goes with the account.
pub(super) fn list_marks() -> String {
    format!(
        "SELECT marks.user, marks.host, IF(mark = '{UNFINISHED}' OR granted.User IS NOT NULL, mark, NULL) \
         FROM {MARKS_TABLE} marks LEFT JOIN mysql.tables_priv granted ON granted.User = marks.user \
         AND granted.Host = marks.host AND CONCAT(Db, '.', Table_name) = '{MARKS_TABLE}'"
    )
}

pub(super) fn create_marks_table() -> String {
    format!(
        "CREATE TABLE IF NOT EXISTS {MARKS_TABLE} (user VARBINARY(128), host VARBINARY(255), mark VARBINARY(64) NOT NULL, \
         PRIMARY KEY (user, host)) ENGINE = InnoDB COMMENT 'The accounts of spec.users'"
    )
}

impl Dialect {
    /// Returns the query for each account's user, host and mark. MariaDB's marks take another.
    pub(super) fn list_accounts(self) -> String {
        let attribute = format!("User_attributes->>'$.metadata.\"{MARK_ATTRIBUTE}\"'");
        format!("SELECT User, Host, {} FROM mysql.user", if self == Self::MariaDb { "NULL" } else { &attribute })
    }

    pub(super) fn mark(self, login: &Login, mark: &str) -> String {
        match self {
            Self::MariaDb => {
                format!(
                    "REPLACE INTO {MARKS_TABLE} VALUES ({})",
                    [&login.user, &login.host, mark].map(literal).join(", ")
                )
            }
            Self::MySql | Self::Ndb => format!("ALTER USER {login} {}", attribute(mark)),
        }
    }

    /// Returns the statements that set a password and unlock the account. If it `is_new`, they create it with a mark.
    pub(super) fn set_password(
        self,
        login: &Login,
        password: &Password,
        is_new: bool,
    ) -> Result<Vec<String>, hash::Error> {
        let identified = match self {
            Self::MariaDb => format!("VIA mysql_native_password USING '{}'", hash::native(password)),
            Self::MySql | Self::Ndb => format!("WITH caching_sha2_password AS '{}'", hash::caching_sha2(password)?),
        };
        let definition = format!("USER {login} IDENTIFIED {identified} PASSWORD EXPIRE NEVER ACCOUNT UNLOCK");
        let tie_to_mark = format!("GRANT REFERENCES ON {MARKS_TABLE} TO {login}");
        Ok(match self {
            Self::MariaDb if is_new => vec![self.mark(login, UNFINISHED), format!("CREATE {definition}"), tie_to_mark],
            Self::MariaDb => vec![tie_to_mark, format!("ALTER {definition}")],
            Self::MySql | Self::Ndb if !is_new => vec![format!("ALTER {definition}")],
            Self::MySql | Self::Ndb => vec![format!("CREATE {definition} {}", attribute(UNFINISHED))],
        })
    }

    pub(super) fn grants(self, login: &Login, account: &Account, scopes: &[Option<String>]) -> Vec<String> {
        let privileges =
            if account.privileges.is_empty() { NO_PRIVILEGE.to_owned() } else { account.privileges.iter().join(", ") };
        let option = if account.may_grant { " WITH GRANT OPTION" } else { "" };
        let grants =
            scopes.iter().map(|scope| format!("GRANT {privileges} ON {} TO {login}{option}", quoted(scope.as_deref())));
        grants.chain((self == Self::Ndb).then(|| format!("GRANT {STORED_IN_NDB} ON *.* TO {login}"))).collect()
    }
}

fn attribute(mark: &str) -> String {
    format!("ATTRIBUTE {}", literal(&serde_json::json!({ MARK_ATTRIBUTE: mark }).to_string()))
}

/// Returns the account's databases as a grant names them, or `None` for all. If the server `has_wildcards`, a bare
/// underscore would stand for any character, and so open other databases too.
pub(super) fn scopes(account: &Account, has_wildcards: bool) -> Vec<Option<String>> {
    let pattern = |name: &String| Some(if has_wildcards { name.replace('_', r"\_") } else { name.clone() });
    if account.databases.is_empty() { vec![None] } else { account.databases.iter().map(pattern).collect() }
}

fn quoted(scope: Option<&str>) -> String {
    format!("{}.*", scope.map_or("*".to_owned(), identifier))
}

/// Returns the statements that take away what the account has and should not have.
pub(super) fn revocations(login: &Login, account: &Account, scopes: &[Option<String>], held: &[Held]) -> Vec<String> {
    let revoke = |scope: &Option<String>| {
        let (held, is_listed) = (held.iter().filter(|it| it.database == *scope), scopes.contains(scope));
        let stays = |name: &&str| {
            [NO_PRIVILEGE, STORED_IN_NDB].contains(name)
                || (is_listed && (account.privileges.contains(ALL) || account.privileges.contains(*name)))
        };
        let option = held.clone().any(|it| it.is_grantable) && !(is_listed && account.may_grant);
        let surplus = held.map(|it| it.privilege.as_str()).filter(|name| !stays(name));
        let surplus = surplus.chain(option.then_some("GRANT OPTION")).join(", ");
        (!surplus.is_empty()).then(|| format!("REVOKE {surplus} ON {} FROM {login}", quoted(scope.as_deref())))
    };
    held.iter().map(|it| &it.database).unique().filter_map(revoke).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::account::tests::account;

    fn login() -> Login {
        Login { user: "a".into(), host: "%".into() }
    }

    #[rstest]
    #[case::an_underscore_is_no_wildcard("dbs: [my_db], grants: [SELECT]", r"SELECT ON `my\_db`.* TO `a`@`%`")]
    #[case::all_databases(
        "grants: [INSERT, SELECT], withGrantOption: true",
        "INSERT, SELECT ON *.* TO `a`@`%` WITH GRANT OPTION"
    )]
    #[case::no_grants_give_nothing("dbs: [b]", "USAGE ON `b`.* TO `a`@`%`")]
    fn grants(#[case] user: &str, #[case] expected: &str) {
        let account = account(&format!("{{name: a, {user}}}"));
        assert_eq!(Dialect::MariaDb.grants(&login(), &account, &scopes(&account, true)), [format!("GRANT {expected}")]);
    }

    /// The account has SELECT and INSERT on `b` with the grant option, and is stored in NDB.
    #[rstest]
    #[case::nothing("dbs: [b], grants: [ALL], withGrantOption: true", None)]
    #[case::a_privilege("dbs: [b], grants: [SELECT], withGrantOption: true", Some("INSERT"))]
    #[case::the_option("dbs: [b], grants: [ALL]", Some("GRANT OPTION"))]
    #[case::a_database("dbs: [c], grants: [ALL], withGrantOption: true", Some("SELECT, INSERT, GRANT OPTION"))]
    fn what_has_left_the_entry_is_revoked(#[case] user: &str, #[case] expected: Option<&str>) {
        let held = [(Some("b"), "SELECT"), (Some("b"), "INSERT"), (None, STORED_IN_NDB), (None, NO_PRIVILEGE)];
        let held = held.map(|(on, name)| Held {
            database: on.map(Into::into),
            privilege: name.into(),
            is_grantable: on.is_some(),
        });
        let account = account(&format!("{{name: a, {user}}}"));
        let expected = Vec::from_iter(expected.map(|it| format!("REVOKE {it} ON `b`.* FROM `a`@`%`")));
        assert_eq!(revocations(&login(), &account, &scopes(&account, true), &held), expected);
    }

    #[rstest]
    #[case::widened("10.1.%", "10.%", true)]
    #[case::anywhere("10.1.2.3", "%", true)]
    #[case::narrowed("%", "10.%", false)]
    #[case::moved("10.%", "11.%", false)]
    fn an_earlier_host_stays_open_only_within_a_listed_one(#[case] old: &str, #[case] new: &str, #[case] stays: bool) {
        let old = Login { host: old.into(), ..login() };
        assert_eq!(old.belongs_to(&account(&format!("{{name: a, hosts: ['{new}']}}"))), stays);
    }
}
