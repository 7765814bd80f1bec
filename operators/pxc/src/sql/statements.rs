//! The statements in which the two servers differ.

use itertools::Itertools;
use quorate_backup::EngineVersion;
use quorate_mysql::{hash, quote::SqlMode};

use crate::engine::{Account, Password, PasswordChange, Rank};

/// This mode keeps each statement on one line, which an init file requires.
pub(crate) const SQL_MODE: SqlMode = SqlMode::BackslashEscapes;
/// MariaDB has no flag for a node that is about to stop. `init_slave` is local, can be set at run time and is lost at
/// a restart, so this comment in it serves as one.
pub(super) const LEAVING_MARK: &str = "/* leaving */";
/// The start of the comment that holds a server's rank, in the same variable.
pub(super) const RANK_MARK: &str = "/* rank ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Flavour {
    Percona,
    MariaDb,
}

/// Returns the statement that must run before any statement that holds a password.
pub(super) fn set_sql_mode() -> String {
    format!("SET {}", SQL_MODE.assignment())
}

/// Returns the statement that replaces the rank, and keeps the rest of the variable.
pub(super) fn set_rank(rank: Rank) -> String {
    let rest = "REGEXP_REPLACE(IFNULL(@@GLOBAL.init_slave, ''), '^/[*] rank [0-9]+ [*]/', '')";
    format!("SET GLOBAL init_slave = CONCAT('{RANK_MARK}{rank} */', {rest})")
}

fn hosts(account: Account) -> &'static [&'static str] {
    if account == Account::Root { &["%", "localhost"] } else { &["%"] }
}

fn user(account: Account, host: &str) -> String {
    format!("'{}'@'{host}'", account.name())
}

impl Flavour {
    /// Tells the flavour from a server's version, such as `11.8.10-MariaDB-log`.
    pub(crate) fn of_version(version: &str) -> Self {
        if version.contains("MariaDB") { Self::MariaDb } else { Self::Percona }
    }

    pub(crate) fn of_engine(engine: &EngineVersion) -> Self {
        if engine.name == <&str>::from(Self::MariaDb) { Self::MariaDb } else { Self::Percona }
    }

    /// Returns the statement that makes the node fail HAProxy's check while it still serves.
    pub(crate) fn announce_leaving(self) -> String {
        match self {
            Self::Percona => "SET GLOBAL pxc_maint_mode = 'MAINTENANCE'".to_owned(),
            Self::MariaDb => format!("SET GLOBAL init_slave = '{LEAVING_MARK}'"),
        }
    }

    /// Returns the statements that replace the accounts of a new database with these. Each statement is one line.
    pub(crate) fn create_accounts(self, accounts: &[(Account, Password)]) -> Vec<String> {
        let preamble: &[_] = match self {
            // Its installer leaves several passwordless roots, and runs with the grant tables unloaded.
            Self::MariaDb => &[
                "DELETE FROM mysql.global_priv WHERE User <> 'mariadb.sys'",
                "DELETE FROM mysql.proxies_priv",
                "FLUSH PRIVILEGES",
            ],
            Self::Percona => &["SET SESSION sql_log_bin = 0"],
        };
        let mut statements = vec![set_sql_mode()];
        statements.extend(preamble.iter().map(ToString::to_string));
        for (account, password) in accounts {
            for host in hosts(*account) {
                let verb = if (self, *host) == (Self::Percona, "localhost") { "ALTER" } else { "CREATE" };
                statements.extend([
                    format!("{verb} USER {}", self.definition(*account, host, password)),
                    self.grant(*account, host),
                ]);
            }
        }
        statements
    }

    /// Returns the statements that give restored data these accounts, and leave its others alone. Each is one line.
    pub(crate) fn restore_accounts(self, accounts: &[(Account, Password)]) -> Vec<String> {
        let mut statements = vec![set_sql_mode()];
        for (account, password) in accounts {
            for host in hosts(*account) {
                let (definition, user) = (self.definition(*account, host, password), user(*account, host));
                statements
                    .extend([format!("CREATE USER IF NOT EXISTS {definition}"), format!("ALTER USER {definition}")]);
                statements.extend([format!("ALTER USER {user} ACCOUNT UNLOCK"), self.grant(*account, host)]);
                statements.extend((self == Self::Percona).then(|| format!("ALTER USER {user} DISCARD OLD PASSWORD")));
            }
        }
        statements
    }

    fn definition(self, account: Account, host: &str, password: &Password) -> String {
        let identified = match self {
            Self::MariaDb => format!("IDENTIFIED VIA {}", native_password(password)),
            Self::Percona => format!("IDENTIFIED BY {}", SQL_MODE.literal(password.expose())),
        };
        let limit = if account == Account::Monitor { " WITH MAX_USER_CONNECTIONS 100" } else { "" };
        format!("{} {identified}{limit} PASSWORD EXPIRE NEVER", user(account, host))
    }

    fn grant(self, account: Account, host: &str) -> String {
        let option = if matches!(account, Account::Root | Account::Operator) { " WITH GRANT OPTION" } else { "" };
        format!("GRANT {} ON *.* TO {}{option}", self.rights(account), user(account, host))
    }

    fn rights(self, account: Account) -> &'static str {
        match (account, self) {
            (Account::Root | Account::Operator | Account::Xtrabackup, _) => "ALL",
            (Account::Replication, _) => "REPLICATION SLAVE",
            (Account::Monitor, Self::MariaDb) => {
                "SELECT, PROCESS, RELOAD, BINLOG MONITOR, SLAVE MONITOR, CONNECTION ADMIN"
            }
            (Account::Monitor, Self::Percona) => {
                "SELECT, PROCESS, RELOAD, SUPER, REPLICATION CLIENT, SERVICE_CONNECTION_ADMIN, SYSTEM_USER"
            }
        }
    }

    /// Returns the statements that apply a password change. They are safe to interrupt and repeat, and `current` works
    /// throughout.
    pub(super) fn accept(self, PasswordChange { account, current, next }: &PasswordChange) -> Vec<String> {
        let clauses = match self {
            Self::MariaDb => {
                let plugins = [current].into_iter().chain(next).map(native_password).join(" OR ");
                vec![format!("IDENTIFIED VIA {plugins}")]
            }
            // `RETAIN` keeps the primary password, which on a retry would be `next`. So `current` is set first.
            Self::Percona => vec![
                format!("IDENTIFIED BY {}", SQL_MODE.literal(current.expose())),
                match next {
                    Some(next) => format!("IDENTIFIED BY {} RETAIN CURRENT PASSWORD", SQL_MODE.literal(next.expose())),
                    None => "DISCARD OLD PASSWORD".to_owned(),
                },
            ],
        };
        let name = account.name();
        let alter = |host| clauses.iter().map(move |clause| format!("ALTER USER IF EXISTS '{name}'@'{host}' {clause}"));
        hosts(*account).iter().flat_map(alter).collect()
    }
}

/// Identifies a password by its hash, because Galera copies a statement's text to every node's cache, and to their logs
/// if it fails.
fn native_password(password: &Password) -> String {
    format!("mysql_native_password USING '{}'", hash::native(password))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(account: Account, current: &str, next: Option<&str>) -> PasswordChange {
        PasswordChange { account, current: Password::new(current), next: next.map(Password::new) }
    }

    #[test]
    fn a_quote_in_a_password_stays_text() {
        let expected = [
            "ALTER USER IF EXISTS 'monitor'@'%' IDENTIFIED BY 'old'",
            r"ALTER USER IF EXISTS 'monitor'@'%' IDENTIFIED BY '\'; --\\\n' RETAIN CURRENT PASSWORD",
        ];
        assert_eq!(Flavour::Percona.accept(&change(Account::Monitor, "old", Some("'; --\\\n"))), expected);
        let last = Flavour::Percona.accept(&change(Account::Monitor, "new", None)).pop().unwrap();
        assert_eq!(last, "ALTER USER IF EXISTS 'monitor'@'%' DISCARD OLD PASSWORD");
    }

    #[test]
    fn first_passwords_are_escaped_or_hashed() {
        let accounts = [Account::Root, Account::Monitor].map(|account| (account, Password::new("it's\n")));
        let percona = Flavour::Percona.create_accounts(&accounts);
        for expected in [
            r"CREATE USER 'root'@'%' IDENTIFIED BY 'it\'s\n' PASSWORD EXPIRE NEVER",
            r"ALTER USER 'root'@'localhost' IDENTIFIED BY 'it\'s\n' PASSWORD EXPIRE NEVER",
            "GRANT ALL ON *.* TO 'root'@'%' WITH GRANT OPTION",
            r"CREATE USER 'monitor'@'%' IDENTIFIED BY 'it\'s\n' WITH MAX_USER_CONNECTIONS 100 PASSWORD EXPIRE NEVER",
        ] {
            assert!(percona.iter().any(|statement| statement == expected), "{expected} is not in {percona:#?}");
        }
        let mariadb = Flavour::MariaDb.create_accounts(&accounts).join(";");
        assert_eq!(mariadb.matches("IDENTIFIED VIA mysql_native_password USING '*").count(), 3);
        assert!(!mariadb.contains("it\\'s") && !mariadb.contains('\n'), "{mariadb}");
    }

    #[test]
    fn mariadb_gets_hashes_for_both_of_roots_hosts() {
        let plugin = "mysql_native_password USING '*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19'";
        let expected = ["%", "localhost"]
            .map(|host| format!("ALTER USER IF EXISTS 'root'@'{host}' IDENTIFIED VIA {plugin} OR {plugin}"));
        assert_eq!(Flavour::MariaDb.accept(&change(Account::Root, "password", Some("password"))), expected);
    }
}
