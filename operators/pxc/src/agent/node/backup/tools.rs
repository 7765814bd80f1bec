//! The engine's backup tools, and how they log in.

use std::process::Command;

use quorate_backup::EngineVersion;

use crate::{
    agent::node::options::quoted,
    engine::{Account, Password},
    sql::Flavour,
};

#[derive(Clone, Copy)]
pub(in crate::agent::node) enum Program {
    Backup,
    Unpack,
}

impl Program {
    pub(in crate::agent::node) fn command(self, engine: &EngineVersion) -> Command {
        let mut command = Command::new(match (self, Flavour::of_engine(engine)) {
            (Self::Backup, Flavour::MariaDb) => "mariadb-backup",
            (Self::Unpack, Flavour::MariaDb) => "mbstream",
            (Self::Backup, Flavour::Percona) => "xtrabackup",
            (Self::Unpack, Flavour::Percona) => "xbstream",
        });
        // Percona's image keeps the XtraBackup of each release series outside the search path.
        let path = std::env::var("PATH").unwrap_or_default();
        command.env("PATH", format!("/usr/bin/pxc_extra/pxb-{}/bin:{path}", engine.series()));
        command
    }
}

/// Returns an option file by which the tools of `group` log in on the server's socket.
pub(in crate::agent::node) fn login(group: &str, flavour: Flavour, account: Account, password: &Password) -> String {
    let (user, password, socket) = (account.name(), quoted(password.expose()), crate::agent::node::files::SOCKET);
    let plain = if flavour == Flavour::MariaDb { "skip-ssl\n" } else { "" };
    format!("[{group}]\nuser={user}\npassword={password}\nsocket={socket}\n{plain}")
}
