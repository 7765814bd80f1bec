//! Plans the statements that bring a server's accounts to the desired state.
//!
//! Each managed account has a mark, which is a user attribute that NDB copies with it. The statement that sets a
//! password also sets the mark, and the mark becomes an id only once the account is complete. So a run can be
//! interrupted at any point.

use quorate_mysql::{hash::caching_sha2, quote::identifier};
use serde_json::json;

use super::literal;
use crate::engine::{Accounts, Password, SqlError};

pub(crate) const ROOT: &str = "root";
pub(crate) const OPERATOR: &str = "ndb-operator-user";
pub(crate) const READER: &str = "ndb-restart-reader";
pub(crate) const HEALTH_CHECKER: &str = "healthchecker";
/// This account exists on a newly initialised ordinal 0 until that server is first ready.
pub(crate) const INSTALLER: &str = "ndb-installer";
/// This account exists on a new server until it has created the views, routines, triggers and events of its peer.
pub(crate) const COPIER: &str = "ndb-copier";

const LOCALHOST: &str = "localhost";
pub(super) const MARK: &str = "ndb-operator";
/// The mark of an account that is ours, but may lack privileges or a copy in NDB.
const UNFINISHED: &str = "";
/// The mark of an account whose password the operator did not set.
const INITIAL: &str = "initial";

/// A row of `mysql.user`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Found {
    pub user: String,
    pub host: String,
    pub mark: Option<String>,
    /// Whether it has `NDB_STORED_USER`, with which NDB copies every change to the other servers.
    pub is_stored: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Account {
    user: &'static str,
    host: String,
}

/// A change to `account`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Statement {
    pub account: Account,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Create(Password),
    CreateIfMissing(Password),
    SetPassword { password: Password, mark: String },
    Grant(&'static str),
    Mark(String),
    RenameFrom(Account),
    Drop,
}

impl Account {
    /// The server keeps hosts in lower case.
    fn new(user: &'static str, host: &str) -> Self {
        Self { user, host: host.to_lowercase() }
    }

    pub(super) fn quoted(&self) -> String {
        format!("{}@{}", identifier(self.user), identifier(&self.host))
    }

    fn among<'a>(&self, found: &'a [Found]) -> Option<&'a Found> {
        found.iter().find(|it| it.user == self.user && it.host == self.host)
    }

    fn change(&self, change: Change) -> Statement {
        Statement { account: self.clone(), change }
    }

    /// `ALL` includes `NDB_STORED_USER`.
    fn grants(&self) -> &'static [&'static str] {
        match self.user {
            READER => &["SELECT ON `ndbinfo`.*", "NDB_STORED_USER ON *.*"],
            HEALTH_CHECKER => &["PROCESS ON *.*"],
            _ => &["ALL ON *.*"],
        }
    }

    /// Returns whether the account has its privileges. A grant is never repeated, because it makes the other servers
    /// rebuild the account, which briefly has no privileges.
    fn has_grants(&self, found: &Found) -> bool {
        match found.mark.as_deref() {
            Some(UNFINISHED) => false,
            None => self.user == ROOT && self.host == LOCALHOST,
            Some(_) => found.is_stored || self.host == LOCALHOST,
        }
    }

    fn set(&self, found: Option<&Found>, password: &Password, id: &str) -> Vec<Statement> {
        let password = password.clone();
        let first = match found {
            Some(found) if self.has_grants(found) => {
                return vec![self.change(Change::SetPassword { password, mark: id.to_owned() })];
            }
            Some(_) => Change::SetPassword { password, mark: UNFINISHED.to_owned() },
            None => Change::Create(password),
        };
        let grants = self.grants().iter().copied().map(Change::Grant);
        let changes = [first].into_iter().chain(grants).chain([Change::Mark(id.to_owned())]);
        changes.map(|change| self.change(change)).collect()
    }

    fn keep(&self, found: Option<&Found>, password: &Password, id: &str) -> Vec<Statement> {
        if found.is_some_and(|found| found.mark.as_deref() == Some(id) && self.has_grants(found)) {
            return Vec::new();
        }
        self.set(found, password, id)
    }
}

impl Statement {
    pub(super) fn sql(&self) -> Result<String, SqlError> {
        let account = self.account.quoted();
        let attribute = |mark: &str| format!("ATTRIBUTE {}", literal(&json!({ MARK: mark }).to_string()));
        let login = |hash: String, mark: &str| {
            // Root is not unlocked, because the user decides whether it may log in.
            let unlock = if self.account.user == ROOT { "" } else { " ACCOUNT UNLOCK" };
            let (hash, attribute) = (literal(&hash), attribute(mark));
            format!("IDENTIFIED WITH caching_sha2_password AS {hash} PASSWORD EXPIRE NEVER{unlock} {attribute}")
        };
        let hash = |password| caching_sha2(password).map_err(|why| SqlError::Refused(why.to_string()));
        Ok(match &self.change {
            Change::Create(password) => format!("CREATE USER {account} {}", login(hash(password)?, UNFINISHED)),
            Change::CreateIfMissing(password) => {
                format!("CREATE USER IF NOT EXISTS {account} {}", login(hash(password)?, UNFINISHED))
            }
            Change::SetPassword { password, mark } => format!("ALTER USER {account} {}", login(hash(password)?, mark)),
            Change::Grant(rights) if rights.starts_with("ALL") => {
                format!("GRANT {rights} TO {account} WITH GRANT OPTION")
            }
            Change::Grant(rights) => format!("GRANT {rights} TO {account}"),
            Change::Mark(mark) => format!("ALTER USER {account} {}", attribute(mark)),
            Change::RenameFrom(old) => format!("RENAME USER {} TO {account}", old.quoted()),
            Change::Drop => format!("DROP USER IF EXISTS {account}"),
        })
    }

    /// Returns the statement that makes the next run write the whole account again.
    pub(super) fn mark_unfinished(&self) -> Self {
        self.account.change(Change::Mark(UNFINISHED.to_owned()))
    }
}

/// Plans what the operator runs. Root comes first, because a user may be waiting for that account.
pub(super) fn synchronise(found: &[Found], wanted: &Accounts) -> Vec<Statement> {
    let root = Account::new(ROOT, &wanted.root_host);
    let is_outdated =
        |it: &&Found| it.user == ROOT && it.mark.is_some() && it.host != root.host && it.host != LOCALHOST;
    let mut outdated = found.iter().filter(is_outdated);
    let mut statements = Vec::new();
    if root.host != LOCALHOST {
        let mut current = root.among(found);
        if current.is_none() {
            current = outdated.next();
            statements.extend(current.map(|old| root.change(Change::RenameFrom(Account::new(ROOT, &old.host)))));
        }
        statements.extend(root.keep(current, &wanted.root, &wanted.id));
    }
    statements.extend(outdated.map(|old| Account::new(ROOT, &old.host).change(Change::Drop)));
    for (user, host, password) in
        [(ROOT, LOCALHOST, &wanted.root), (READER, "%", &wanted.reader), (OPERATOR, "%", &wanted.operator)]
    {
        let account = Account::new(user, host);
        statements.extend(account.keep(account.among(found), password, &wanted.id));
    }
    statements
}

/// Plans what root runs when the operator cannot log in. The mark on the operator's account is then wrong, so it is
/// ignored.
pub(super) fn repair(found: &[Found], wanted: &Accounts) -> Vec<Statement> {
    let operator = Account::new(OPERATOR, "%");
    let found = operator.among(found).map(|found| Found { mark: None, ..found.clone() });
    operator.set(found.as_ref(), &wanted.operator, &wanted.id)
}

/// Plans what the agent runs in a new data directory. Each of the `temporary` accounts gets all privileges and the health
/// checker's password.
pub(super) fn local(root: &Password, checker: &Password, temporary: &[&'static str]) -> Vec<Statement> {
    let root = Change::SetPassword { password: root.clone(), mark: INITIAL.to_owned() };
    let users = [HEALTH_CHECKER].into_iter().chain(temporary.iter().copied());
    let others = users.flat_map(|user| Account::new(user, LOCALHOST).set(None, checker, INITIAL));
    [Account::new(ROOT, LOCALHOST).change(root)].into_iter().chain(others).collect()
}

/// Plans what the installer runs: it creates or resets the two accounts that NDB copies, and then drops itself.
///
/// Two servers that change stored accounts at once block each other for 30 s. So the operator's own account comes last,
/// and the operator cannot use another server before the installer is done.
pub(super) fn stored(operator: &Password, reader: &Password) -> Vec<Statement> {
    let mut statements = Vec::new();
    for (user, password) in [(READER, reader), (OPERATOR, operator)] {
        let account = Account::new(user, "%");
        let reset = Change::SetPassword { password: password.clone(), mark: INITIAL.to_owned() };
        let grants = account.grants().iter().copied().map(Change::Grant);
        let changes = [Change::CreateIfMissing(password.clone()), reset].into_iter().chain(grants);
        statements.extend(changes.map(|change| account.change(change)));
    }
    statements.push(Account::new(INSTALLER, LOCALHOST).change(Change::Drop));
    statements
}

#[cfg(test)]
mod tests;
