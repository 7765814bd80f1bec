//! Loading the time zone tables.

use mysql_async::prelude::Queryable;

use super::{Session, failure};
use crate::engine::SqlError;

/// Well below any `max_allowed_packet` in use.
const BATCH_BYTES: usize = 256 << 10;

impl Session {
    /// `script` is what `mysql_tzinfo_to_sql` prints, which is one transaction of some thousand statements.
    pub(crate) async fn load_time_zones(&mut self, script: &str) -> Result<(), SqlError> {
        for batch in ["USE mysql".to_owned()].into_iter().chain(batches(script, BATCH_BYTES)) {
            self.0.query_drop(batch).await.map_err(|error| failure("load the time zones", error))?;
        }
        Ok(())
    }
}

fn batches(script: &str, bytes: usize) -> Vec<String> {
    let mut batches: Vec<String> = Vec::new();
    for statement in script.split_inclusive(";\n") {
        match batches.last_mut() {
            Some(batch) if batch.len() + statement.len() <= bytes => batch.push_str(statement),
            _ => batches.push(statement.to_owned()),
        }
    }
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_holds_whole_statements() {
        assert_eq!(batches("A;\nB;\nC (1)\n,(2)\n;\nD;\n", 8), ["A;\nB;\n", "C (1)\n,(2)\n;\n", "D;\n"]);
    }
}
