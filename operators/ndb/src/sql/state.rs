//! Reads what a server is doing, and what it knows about the other nodes.

use std::collections::BTreeMap;

use super::{
    OPERATOR, Session,
    statements::READER,
    tables::{OPTIMISE, REORGANISE},
    tcp, text,
};
use crate::{
    engine::{Password, Server, Spaces, SqlError, Usage},
    management::NodeId,
};

/// A line of the process list.
#[derive(Debug)]
struct Thread {
    user: String,
    state: String,
    statement: String,
}

impl Session {
    /// Returns whether the server can use NDB's tables. It accepts connections even when it cannot.
    pub(crate) async fn is_connected_to_ndb(&mut self) -> Result<bool, SqlError> {
        Ok(is_connected(&self.threads().await?))
    }

    /// Looks for a reorganisation in the process list. A statement stays there until it ends, even if its client has
    /// gone.
    pub(crate) async fn is_reorganising(&mut self) -> Result<bool, SqlError> {
        Ok(self.threads().await?.iter().any(Thread::reorganises))
    }

    /// The nodes that are connected to the data nodes.
    pub(crate) async fn connected_nodes(&mut self) -> Result<Vec<NodeId>, SqlError> {
        let rows = self.rows("list the connected nodes", "SELECT node_id FROM ndbinfo.processes").await?;
        Ok(rows.iter().filter_map(|row| text(row, 0)?.parse().ok()).collect())
    }

    /// The arbitrator that most data nodes name.
    pub(crate) async fn arbitrator(&mut self) -> Result<Option<NodeId>, SqlError> {
        let query = "SELECT arbitrator FROM ndbinfo.arbitrator_validity_summary ORDER BY consensus_count DESC LIMIT 1";
        let rows = self.rows("name the arbitrator", query).await?;
        Ok(rows.first().and_then(|row| text(row, 0)?.parse().ok()))
    }

    pub(crate) async fn spaces(&mut self) -> Result<Spaces, SqlError> {
        let memory = "SELECT memory_type, node_id, used, total FROM ndbinfo.memoryusage";
        let logs = "SELECT log_type, node_id, used, total FROM ndbinfo.logspaces ORDER BY used";
        Ok(Spaces { memory: self.usages(memory, "Data memory").await?, redo_log: self.usages(logs, "REDO").await? })
    }

    /// Returns each node's last row of this type.
    async fn usages(&mut self, query: &str, type_: &str) -> Result<BTreeMap<NodeId, Usage>, SqlError> {
        // The type is compared here, because the server may refuse to mix the view's collation with the session's.
        let rows = self.rows("report the data nodes' usage", query).await?;
        let usages = rows.iter().filter(|row| text(row, 0).as_deref() == Some(type_)).filter_map(|row| {
            let (used, total) = (text(row, 2)?.parse().ok()?, text(row, 3)?.parse().ok()?);
            Some((text(row, 1)?.parse().ok()?, Usage { used, total }))
        });
        Ok(usages.collect())
    }

    async fn threads(&mut self) -> Result<Vec<Thread>, SqlError> {
        let rows = self.rows("list its threads", "SHOW PROCESSLIST").await?;
        let threads = rows.iter().map(|row| {
            let [user, state, statement] = [1, 6, 7].map(|column| text(row, column).unwrap_or_default());
            Thread { user, state, statement }
        });
        Ok(threads.collect())
    }
}

impl Thread {
    fn reorganises(&self) -> bool {
        self.user == OPERATOR && [REORGANISE, OPTIMISE].iter().any(|verb| self.statement.starts_with(verb))
    }
}

fn is_connected(threads: &[Thread]) -> bool {
    let listens = |it: &&Thread| it.user == "system user" && it.state == "Waiting for event from ndbcluster";
    threads.iter().filter(listens).count() == 1
}

/// Returns how far the restart of data node `id` has come, or `None` if the other nodes have seen no restart.
pub(crate) async fn restart_status(server: &Server, reader: &Password, id: NodeId) -> Result<Option<String>, SqlError> {
    let mut session = Session::open(tcp(server), READER, reader).await?;
    let query = format!("SELECT node_restart_status FROM ndbinfo.restart_info WHERE node_id = {id} LIMIT 1");
    let rows = session.rows("read ndbinfo.restart_info", &query).await;
    session.close().await;
    Ok(rows?.first().and_then(|row| text(row, 0)))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn thread(user: &str, state: &str, statement: &str) -> Thread {
        Thread { user: user.to_owned(), state: state.to_owned(), statement: statement.to_owned() }
    }

    #[rstest]
    #[case::connected("system user", "Waiting for event from ndbcluster", true)]
    #[case::no_data_nodes("system user", "Waiting for ndbcluster to start", false)]
    #[case::another_user("app", "Waiting for event from ndbcluster", false)]
    fn answering_is_not_yet_ready(#[case] user: &str, #[case] state: &str, #[case] expected: bool) {
        assert_eq!(is_connected(&[thread("healthchecker", "init", ""), thread(user, state, "")]), expected);
    }

    #[rstest]
    #[case::reorganise(OPERATOR, "ALTER TABLE `a`.`b` ALGORITHM=INPLACE, REORG", true)]
    #[case::optimise(OPERATOR, "OPTIMIZE TABLE `a`.`b`", true)]
    #[case::an_account(OPERATOR, "ALTER USER `root`@`%`", false)]
    #[case::a_users_own("root", "ALTER TABLE `a`.`b` ADD c INT", false)]
    fn only_the_operators_statements_count(#[case] user: &str, #[case] statement: &str, #[case] expected: bool) {
        assert_eq!(thread(user, "", statement).reorganises(), expected);
    }
}
