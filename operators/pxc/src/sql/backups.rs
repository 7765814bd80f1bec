//! The statements that backups and restores need.

use quorate_mysql::{connection::text, quote::identifier};

use super::{Error, Session};

/// How far a MariaDB server's binary log has come.
pub(crate) struct LogState {
    /// The GTID number of the cluster's last transaction.
    pub last_transaction: u64,
    /// The file that is being written.
    pub file: String,
    pub leaves_out_databases: bool,
}

impl Session {
    /// Waits until the server has committed every transaction that the cluster has ordered so far.
    pub(crate) async fn catch_up(&mut self) -> Result<(), Error> {
        self.set_for_galera("wsrep_sync_wait = 1").await?;
        self.execute("SELECT 1").await
    }

    pub(crate) async fn log_state(&mut self) -> Result<LogState, Error> {
        let gtid = self.0.rows("SELECT WSREP_LAST_SEEN_GTID()").await?.first().and_then(|row| text(row, 0));
        let last_transaction = gtid.and_then(|gtid| gtid.rsplit('-').next()?.parse().ok());
        let status = self.0.rows("SHOW MASTER STATUS").await?;
        let column = |index| status.first().and_then(|row| text(row, index)).filter(|text| !text.is_empty());
        let (last_transaction, file) = last_transaction.zip(column(0)).ok_or(Error::NoLog)?;
        Ok(LogState { last_transaction, file, leaves_out_databases: column(2).or(column(3)).is_some() })
    }

    /// Begins a new binary log on this node alone. A transaction gets its number before it is logged, so this first
    /// waits for those that have one.
    pub(crate) async fn close_log(&mut self) -> Result<(), Error> {
        self.catch_up().await?;
        self.execute("FLUSH LOCAL BINARY LOGS").await
    }

    /// Reads every table, and describes the first that is damaged.
    pub(crate) async fn check_tables(&mut self) -> Result<Option<String>, Error> {
        let tables = "SELECT table_schema, table_name FROM information_schema.tables WHERE table_type IN \
                      ('BASE TABLE', 'SYSTEM VERSIONED') AND table_schema <> 'performance_schema'";
        for table in self.0.rows(tables).await? {
            let name = [0, 1].map(|column| identifier(&text(&table, column).unwrap_or_default()).to_string()).join(".");
            let findings = self.0.rows(&format!("CHECK TABLE {name}")).await?;
            let error = findings.iter().find(|row| text(row, 2).is_some_and(|kind| kind.eq_ignore_ascii_case("error")));
            if let Some(row) = error {
                return Ok(Some(format!("table {name} is damaged: {}", text(row, 3).unwrap_or_default())));
            }
        }
        Ok(None)
    }
}
