//! Finds the user objects that exist on only one server. NDB stores only NDB tables and the accounts that have
//! `NDB_STORED_USER`.

use super::{COPIER, HEALTH_CHECKER, INSTALLER, ROOT, Session, literal, text};
use crate::engine::{LocalObject, SqlError};

pub(super) const SYSTEM_SCHEMAS: &str = "('mysql', 'sys', 'information_schema', 'performance_schema', 'ndbinfo')";
/// The accounts on `localhost` that every new data directory gets.
pub(super) const SYSTEM_ACCOUNTS: [&str; 7] =
    ["mysql.infoschema", "mysql.session", "mysql.sys", ROOT, HEALTH_CHECKER, INSTALLER, COPIER];
/// A table of `information_schema`, the prefix of its columns, the kind of each row, and which rows count.
const CATALOGUES: [(&str, &str, &str, &str); 4] = [
    ("TABLES", "TABLE", "IF(TABLE_TYPE = 'VIEW', 'view', 'table')", "NOT ENGINE <=> 'ndbcluster'"),
    ("ROUTINES", "ROUTINE", "LOWER(ROUTINE_TYPE)", "TRUE"),
    ("TRIGGERS", "TRIGGER", "'trigger'", "TRUE"),
    ("EVENTS", "EVENT", "'event'", "TRUE"),
];

impl Session {
    pub(crate) async fn local_objects(&mut self) -> Result<Vec<LocalObject>, SqlError> {
        let in_schemas = CATALOGUES.map(|(table, prefix, kind, condition)| {
            format!(
                "SELECT {kind}, CONCAT({prefix}_SCHEMA, '.', {prefix}_NAME) FROM information_schema.{table} \
                 WHERE {prefix}_SCHEMA NOT IN {SYSTEM_SCHEMAS} AND {condition} ORDER BY 1, 2"
            )
        });
        let accounts = format!(
            "SELECT 'account', CONCAT(u.User, '@', u.Host) FROM mysql.user u LEFT JOIN mysql.global_grants g \
             ON g.USER = u.User AND g.HOST = u.Host AND g.PRIV = 'NDB_STORED_USER' \
             WHERE g.PRIV IS NULL AND NOT (u.Host = 'localhost' AND u.User IN ({})) ORDER BY 2",
            SYSTEM_ACCOUNTS.map(literal).join(", "),
        );
        let mut objects = Vec::new();
        for query in in_schemas.into_iter().chain([accounts]) {
            let rows = self.rows("list what it alone holds", &query).await?;
            let column = |row, index| text(row, index).unwrap_or_default();
            objects.extend(rows.iter().map(|row| LocalObject::new(column(row, 0), column(row, 1))));
        }
        Ok(objects)
    }
}
