//! Gives one server the declared accounts and databases.
//!
//! An account's mark says which password and grants it has. The mark is cleared before either changes and set
//! afterwards, so a run can be interrupted at any statement. A run that finds every mark right changes nothing.

mod statements;

use std::collections::{BTreeMap, BTreeSet};

use quorate_mysql::{
    connection::{self, Connection, error_code, error_text, text},
    quote::identifier,
};

pub use statements::Dialect;
use statements::{Held, LOCKED, Login, UNFINISHED};

use crate::{Declared, Refusals, Wanted};

const NO_SUCH_TABLE: u16 = 1146;

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("{0}")]
    Refused(String),
    #[error("{}", error_text(.0))]
    Connection(#[from] connection::Error),
}

/// Creates, updates and locks accounts as `wanted` says. It fails only if the server cannot be used at all.
pub async fn apply(connection: &mut Connection, dialect: Dialect, wanted: &Wanted) -> Result<Refusals, String> {
    Server { connection, dialect }.apply(wanted).await.map_err(|failure| failure.to_string())
}

struct Server<'a> {
    connection: &'a mut Connection,
    dialect: Dialect,
}

/// Every account of the server, with its mark if the operator has made it.
type Found = BTreeMap<Login, Option<String>>;

impl Server<'_> {
    async fn apply(&mut self, wanted: &Wanted) -> Result<Refusals, Failure> {
        let (found, mut outcomes) = (self.accounts().await?, Vec::new());
        let is_wanted = |login: &Login| {
            wanted.spared.contains(&login.user) || wanted.accounts.iter().any(|it| login.belongs_to(&it.account))
        };
        for (login, mark) in &found {
            if mark.as_ref().is_some_and(|mark| mark != LOCKED) && !is_wanted(login) {
                outcomes.push((&login.user, self.lock(login).await));
            }
        }
        for declared in &wanted.accounts {
            outcomes.push((&declared.account.name, self.keep(declared, &found).await));
        }
        let mut refusals = Refusals::new();
        for (user, outcome) in outcomes {
            match outcome {
                Err(Failure::Refused(why)) => drop(refusals.insert(user.clone(), why)),
                other => other?,
            }
        }
        Ok(refusals)
    }

    async fn accounts(&mut self) -> Result<Found, Failure> {
        let marked = |[user, host, mark]: [Option<String>; 3]| Some((Login { user: user?, host: host? }, mark));
        let mut found: Found = self.rows(&self.dialect.list_accounts()).await?.into_iter().filter_map(marked).collect();
        if self.dialect != Dialect::MariaDb {
            return Ok(found);
        }
        let marks = match self.rows(&statements::list_marks()).await {
            Err(error) if error_code(&error) == Some(NO_SUCH_TABLE) => {
                self.connection.execute(&statements::create_marks_table()).await.map(|()| Vec::new())
            }
            rows => rows,
        };
        for (login, mark) in marks?.into_iter().filter_map(marked) {
            match found.get_mut(&login) {
                Some(known) => *known = mark,
                // Somebody has dropped the account, and a later one of that name would not be ours.
                None => self.connection.execute(&login.forget_mark()).await?,
            }
        }
        Ok(found)
    }

    async fn lock(&mut self, login: &Login) -> Result<(), Failure> {
        let statements = [self.dialect.mark(login, UNFINISHED), login.lock(), self.dialect.mark(login, LOCKED)];
        self.run("lock it", &statements).await
    }

    async fn keep(&mut self, declared: &Declared, found: &Found) -> Result<(), Failure> {
        let account = &declared.account;
        // The server takes the most specific host that matches a client, so accounts of one name affect each other.
        let namesakes = found.iter().filter(|(login, _)| login.user == account.name);
        if let Some((foreign, _)) = namesakes.clone().find(|(_, mark)| mark.is_none()) {
            let remedy = "drop it, or choose another name";
            return Err(Failure::Refused(format!("{foreign} exists, and the operator did not create it; {remedy}")));
        }
        let existing: Vec<[Option<String>; 1]> = self.rows("SHOW DATABASES").await?;
        for name in account.databases.iter().filter(|name| !existing.contains(&[Some((*name).clone())])) {
            let statement = format!("CREATE DATABASE IF NOT EXISTS {}", identifier(name));
            self.run(&format!("create the database {name}"), &[statement]).await?;
        }
        let listed = account.hosts.iter().map(|host| Login { user: account.name.clone(), host: host.clone() });
        let existing = namesakes.map(|(login, _)| login.clone()).filter(|login| login.belongs_to(account));
        for login in BTreeSet::from_iter(listed.chain(existing)) {
            self.keep_login(&login, declared, found.get(&login).and_then(Option::as_deref)).await?;
        }
        Ok(())
    }

    /// Brings one host's account up to date. It has no `mark` if it does not exist.
    async fn keep_login(&mut self, login: &Login, declared: &Declared, mark: Option<&str>) -> Result<(), Failure> {
        let (password_id, grants_id) = mark.and_then(|mark| mark.split_once('-')).unwrap_or_default();
        let (has_password, has_grants) = (password_id == declared.password_id, grants_id == declared.grants_id());
        if has_password && has_grants {
            return Ok(());
        }
        if mark.is_some_and(|mark| mark != UNFINISHED) {
            self.run("mark it", &[self.dialect.mark(login, UNFINISHED)]).await?;
        }
        if mark.is_none() {
            self.set_password(login, declared, true).await?;
        }
        // NDB's other servers rebuild an account when it gets a grant, so none is repeated without need.
        if !has_grants {
            self.set_grants(login, declared).await?;
        }
        // This comes after the grants, because the connection Secret keeps the old password if one of them is refused.
        if mark.is_some() && !has_password {
            self.set_password(login, declared, false).await?;
        }
        let mark = format!("{}-{}", declared.password_id, declared.grants_id());
        self.run("mark it", &[self.dialect.mark(login, &mark)]).await
    }

    async fn set_password(&mut self, login: &Login, declared: &Declared, is_new: bool) -> Result<(), Failure> {
        let statements = self.dialect.set_password(login, &declared.password, is_new);
        for statement in statements.map_err(|why| Failure::Refused(why.to_string()))? {
            // Only the code is reported, because the server's message may quote the password's hash.
            self.connection.execute(&statement).await.map_err(|error| match error_code(&error) {
                Some(code) => Failure::Refused(format!("the server refused to set its password, with error {code}")),
                None => error.into(),
            })?;
        }
        Ok(())
    }

    /// The grants come first, so that a misspelt one revokes nothing.
    async fn set_grants(&mut self, login: &Login, declared: &Declared) -> Result<(), Failure> {
        let partial: Vec<[Option<String>; 2]> = self.rows("SHOW GLOBAL VARIABLES LIKE 'partial_revokes'").await?;
        let has_wildcards = !partial.iter().any(|[_, value]| value.as_deref() == Some("ON"));
        let scopes = statements::scopes(&declared.account, has_wildcards);
        let grants = self.dialect.grants(login, &declared.account, &scopes);
        self.run("grant its privileges", &grants).await?;

        let held =
            self.rows(&login.list_privileges()).await?.into_iter().map(|[database, privilege, grantable]| Held {
                database,
                privilege: privilege.unwrap_or_default(),
                is_grantable: grantable.as_deref() == Some("YES"),
            });
        let revocations = statements::revocations(login, &declared.account, &scopes, &Vec::from_iter(held));
        if !revocations.is_empty() {
            self.run("revoke a privilege", &revocations).await?;
            // The server lists some privileges under other names than they were granted by, and those were revoked too.
            self.run("grant its privileges", &grants).await?;
        }
        Ok(())
    }

    /// Runs statements that hold no password. `action` completes "the server refused to".
    async fn run(&mut self, action: &str, statements: &[String]) -> Result<(), Failure> {
        for statement in statements {
            self.connection.execute(statement).await.map_err(|error| match error_code(&error) {
                Some(code) => {
                    Failure::Refused(format!("the server refused to {action}: error {code}: {}", error_text(&error)))
                }
                None => error.into(),
            })?;
        }
        Ok(())
    }

    async fn rows<const N: usize>(&mut self, query: &str) -> Result<Vec<[Option<String>; N]>, connection::Error> {
        Ok(self
            .connection
            .rows(query)
            .await?
            .iter()
            .map(|row| std::array::from_fn(|column| text(row, column)))
            .collect())
    }
}
