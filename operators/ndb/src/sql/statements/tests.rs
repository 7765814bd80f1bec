use std::collections::BTreeMap;

use rstest::rstest;

use super::*;

/// A server's accounts by `user@host`, each with its password.
#[derive(Clone, Default)]
struct Server(BTreeMap<String, (Found, Option<Password>)>);

fn key(account: &Account) -> String {
    format!("{}@{}", account.user, account.host)
}

fn wanted(root_host: &str, root: &str) -> Accounts {
    let (operator, reader) = (Password::new("operator"), Password::new("reader"));
    let id = format!("{root_host} {}", root.len());
    Accounts { root_host: root_host.to_owned(), root: Password::new(root), operator, reader, id }
}

impl Server {
    /// Returns a server as ordinal 0's agent leaves it.
    fn new() -> Self {
        let (mut server, first) = (Self::default().with_users_own(ROOT, LOCALHOST), Password::new("first"));
        server.run(&local(&first, &first, &[INSTALLER]));
        server.run(&stored(&first, &first));
        server
    }

    fn with_users_own(mut self, user: &str, host: &str) -> Self {
        let found = Found { user: user.to_owned(), host: host.to_owned(), mark: None, is_stored: false };
        self.0.insert(format!("{user}@{host}"), (found, None));
        self
    }

    fn synchronised(mut self, wanted: &Accounts) -> Self {
        self.run(&synchronise(&self.found(), wanted));
        assert_eq!(synchronise(&self.found(), wanted), []);
        self
    }

    fn found(&self) -> Vec<Found> {
        self.0.values().map(|(found, _)| found.clone()).collect()
    }

    fn roots(&self) -> Vec<String> {
        self.found().into_iter().filter(|it| it.user == ROOT).map(|it| it.host).collect()
    }

    fn admits(&self, account: &str, password: &str) -> bool {
        self.0[account].1 == Some(Password::new(password))
    }

    fn run(&mut self, statements: &[Statement]) {
        for Statement { account, change } in statements.iter().cloned() {
            let name = key(&account);
            if matches!(change, Change::CreateIfMissing(_)) && self.0.contains_key(&name) {
                continue;
            }
            let source = if let Change::RenameFrom(old) = &change { key(old) } else { name.clone() };
            let before = self.0.remove(&source);
            assert_eq!(
                before.is_none(),
                matches!(change, Change::Create(_) | Change::CreateIfMissing(_)),
                "{change:?} of {name}"
            );
            let new = Found { user: account.user.to_owned(), host: String::new(), mark: None, is_stored: false };
            let (mut found, mut password) = before.unwrap_or((new, None));
            found.host = account.host;
            match change {
                Change::Create(new) | Change::CreateIfMissing(new) => {
                    (password, found.mark) = (Some(new), Some(UNFINISHED.to_owned()))
                }
                Change::SetPassword { password: new, mark } => (password, found.mark) = (Some(new), Some(mark)),
                Change::Grant(rights) => found.is_stored |= rights.starts_with("ALL") || rights.starts_with("NDB"),
                Change::Mark(mark) => found.mark = Some(mark),
                Change::RenameFrom(_) => {}
                Change::Drop => continue,
            }
            assert!(self.0.insert(name, (found, password)).is_none());
        }
    }
}

#[rstest]
#[case::narrowed("%", "10.%", &["10.%", "localhost"])]
#[case::to_localhost("%", "localhost", &["localhost"])]
#[case::from_localhost("LocalHost", "%", &["%", "localhost"])]
#[case::upper_case("%", "%.Example.com", &["%.example.com", "localhost"])]
fn a_new_root_host_leaves_no_second_root(#[case] before: &str, #[case] after: &str, #[case] expected: &[&str]) {
    let server = Server::new().synchronised(&wanted(before, "first")).synchronised(&wanted(after, "first"));
    assert_eq!(server.roots(), expected);
    assert!(!server.0["root@localhost"].0.is_stored);
}

#[test]
fn a_users_own_root_is_left_alone_until_it_is_named() {
    let server = Server::new().with_users_own(ROOT, "office").with_users_own(ROOT, "home");
    let server = server.synchronised(&wanted("%", "first")).synchronised(&wanted("home", "first"));
    assert_eq!(server.roots(), ["home", "localhost", "office"]);
    assert!(server.admits("root@home", "first") && server.0["root@home"].0.is_stored);
    assert_eq!(server.0["root@office"].0.mark, None);
}

#[test]
fn a_changed_root_password_reaches_both_accounts_without_a_grant() {
    let (mut server, wanted) = (Server::new().synchronised(&wanted("%", "first")), wanted("%", "second"));
    let statements = synchronise(&server.found(), &wanted);
    assert!(statements.iter().all(|it| matches!(it.change, Change::SetPassword { .. })));
    server.run(&statements);
    assert!(server.admits("root@%", "second") && server.admits("root@localhost", "second"));
}

#[test]
fn a_quote_in_the_root_password_never_reaches_a_statement() {
    let (mut server, password) = (Server::new(), "it's'; DROP DATABASE shop; \\\n");
    let statements = synchronise(&server.found(), &wanted("%", password));
    assert!(statements.iter().all(|it| !it.sql().unwrap().contains("shop")));
    server.run(&statements);
    assert!(server.admits("root@%", password));
}

#[rstest]
#[case::first_time("localhost")]
#[case::renaming("%")]
fn a_run_may_be_cut_off_anywhere_and_the_edit_then_undone(#[case] host: &str) {
    let (before, after) = (wanted(host, "first"), wanted("10.%", "second"));
    let settled = Server::new().synchronised(&before);
    let statements = synchronise(&settled.found(), &after);
    for done in 1..statements.len() {
        let mut cut = settled.clone();
        cut.run(&statements[..done]);
        let (finished, undone) = (cut.clone().synchronised(&after), cut.synchronised(&before));
        assert_eq!(finished.roots(), ["10.%", "localhost"]);
        assert!(finished.admits("root@10.%", "second"));
        assert_eq!(undone.found(), settled.found());
        assert!(undone.admits(&format!("root@{host}"), "first"));
    }
}

#[test]
fn the_operators_account_is_tied_to_no_host_and_no_server() {
    let server = Server::new();
    assert!(server.0["ndb-operator-user@%"].0.is_stored && server.0["ndb-restart-reader@%"].0.is_stored);
    assert!(!server.0["healthchecker@localhost"].0.is_stored);
}

#[test]
fn the_reader_may_only_read_ndbinfo() {
    let statements = stored(&Password::new("operator"), &Password::new("reader"));
    let grants: Vec<_> = statements
        .iter()
        .map(|it| it.sql().unwrap())
        .filter(|it| it.starts_with("GRANT") && it.contains(READER))
        .collect();
    let expected = ["SELECT ON `ndbinfo`.*", "NDB_STORED_USER ON *.*"];
    assert_eq!(grants, expected.map(|rights| format!("GRANT {rights} TO `ndb-restart-reader`@`%`")));
}

#[test]
fn root_repairs_the_operators_account_whatever_its_mark_says() {
    let wanted = wanted("%", "first");
    let mut server = Server::new().synchronised(&wanted);
    server.0.get_mut("ndb-operator-user@%").unwrap().1 = Some(Password::new("by hand"));
    server.run(&repair(&server.found(), &wanted));
    assert!(server.admits("ndb-operator-user@%", "operator"));
}

#[test]
fn a_new_data_directory_resets_the_stored_passwords_and_has_the_operator_check_them() {
    let wanted = wanted("%", "first");
    let mut server = Server::new().synchronised(&wanted);
    server = server.with_users_own(INSTALLER, LOCALHOST);
    server.run(&stored(&Password::new("stale"), &wanted.reader));
    assert!(server.admits("ndb-operator-user@%", "stale"));
    assert!(server.synchronised(&wanted).admits("ndb-operator-user@%", "operator"));
}

#[test]
fn the_installer_may_be_cut_off_anywhere_and_goes_last() {
    let first = Password::new("first");
    let statements = stored(&first, &first);
    for done in 0..statements.len() {
        let mut server = Server::default().with_users_own(ROOT, LOCALHOST);
        server.run(&local(&first, &first, &[INSTALLER]));
        server.run(&statements[..done]);
        assert!(server.admits("ndb-installer@localhost", "first"));
        server.run(&statements);
        assert_eq!(server.found(), Server::new().found());
        assert!(!server.0.contains_key("ndb-installer@localhost"));
    }
}
