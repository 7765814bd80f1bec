//! Reorganises tables so that they use new data nodes.

use std::collections::BTreeMap;

use quorate_mysql::{
    connection::{self, error_code, error_text},
    quote::identifier,
};

use super::{Session, failure, text};
use crate::engine::{Reorganised, SqlError, Table};

pub(super) const REORGANISE: &str = "ALTER TABLE";
pub(super) const OPTIMISE: &str = "OPTIMIZE TABLE";

const TABLES: &str = "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE ENGINE = 'ndbcluster' \
    ORDER BY 1, 2";
/// `ndbinfo` has UTF-8 names in Latin-1 columns, hence the cast. Its `dictionary_tables` cuts them off at 64 bytes.
const NAMES: &str = "SELECT id, CAST(fq_name AS BINARY) FROM ndbinfo.dict_obj_info WHERE type = 2";
const PRIMARIES: &str =
    "SELECT table_id, COUNT(DISTINCT current_primary) FROM ndbinfo.table_fragments GROUP BY table_id";

const NO_DATABASE: u16 = 1049;
const NO_TABLE: u16 = 1146;
const NOT_AUTO_PARTITIONED: u16 = 1511;
const NOT_IN_PLACE: u16 = 1846;

type Pairs = Vec<(String, String)>;

impl Session {
    pub(crate) async fn tables(&mut self) -> Result<Vec<Table>, SqlError> {
        // A join in the server would scan NDB once for each table.
        Ok(join(self.pairs(TABLES).await?, self.pairs(NAMES).await?, self.pairs(PRIMARIES).await?))
    }

    pub(crate) async fn reorganise(&mut self, table: &Table) -> Result<Reorganised, SqlError> {
        outcome(table, self.0.execute(&reorganisation(table)).await)
    }

    pub(crate) async fn optimise(&mut self, table: &Table) -> Result<(), SqlError> {
        let action = format!("optimise {table}");
        let rows = self.rows(&action, &format!("{OPTIMISE} {}", name(table))).await?;
        let messages = rows.iter().filter_map(|row| text(row, 2).zip(text(row, 3)));
        let Some(error) = first_error(messages) else { return Ok(()) };
        // The text is in the server's language, so it cannot tell whether the table is gone.
        if !self.pairs(TABLES).await?.contains(&(table.database.clone(), table.name.clone())) {
            return Ok(());
        }
        Err(SqlError::Refused(format!("the server refused to {action}: {error}")))
    }

    async fn pairs(&mut self, query: &str) -> Result<Pairs, SqlError> {
        let rows = self.rows("list NDB's tables", query).await?;
        Ok(rows.iter().filter_map(|row| text(row, 0).zip(text(row, 1))).collect())
    }
}

/// Combines the three lists. A table whose fragments are not found gets no primaries, so it counts as not reorganised.
fn join(tables: Pairs, names: Pairs, primaries: Pairs) -> Vec<Table> {
    let ids: BTreeMap<_, _> = names.into_iter().map(|(id, name)| (name, id)).collect();
    let primaries: BTreeMap<_, _> = primaries.into_iter().collect();
    let table = |(database, name)| {
        let count = ids.get(&format!("{database}/def/{name}")).and_then(|id| primaries.get(id)?.parse().ok());
        Table::new(database, name, count.unwrap_or(0))
    };
    tables.into_iter().map(table).collect()
}

fn name(table: &Table) -> String {
    format!("{}.{}", identifier(&table.database), identifier(&table.name))
}

fn reorganisation(table: &Table) -> String {
    format!("{REORGANISE} {} ALGORITHM=INPLACE, REORGANIZE PARTITION", name(table))
}

fn outcome(table: &Table, result: Result<(), connection::Error>) -> Result<Reorganised, SqlError> {
    let Err(error) = result else { return Ok(Reorganised::Spread) };
    match error_code(&error) {
        Some(NO_DATABASE | NO_TABLE) => Ok(Reorganised::Gone),
        Some(NOT_AUTO_PARTITIONED) => Ok(Reorganised::FixedPartitions),
        // `MAX_ROWS` is the older way to choose the number of partitions.
        Some(NOT_IN_PLACE) if error_text(&error).contains("MAX_ROWS") => Ok(Reorganised::FixedPartitions),
        _ => Err(failure(&format!("reorganise {table}"), error)),
    }
}

/// `OPTIMIZE TABLE` reports its failure in a row.
fn first_error(messages: impl IntoIterator<Item = (String, String)>) -> Option<String> {
    messages.into_iter().find(|(kind, _)| kind.eq_ignore_ascii_case("error")).map(|(_, text)| text)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::sql::tests::refusal;

    fn pairs(pairs: &[(&str, &str)]) -> Pairs {
        pairs.iter().map(|(first, second)| (first.to_string(), second.to_string())).collect()
    }

    #[rstest]
    #[case::hyphen("order-items", "`order-items`")]
    #[case::backtick("a`; DROP TABLE b", "`a``; DROP TABLE b`")]
    fn an_odd_table_name_is_quoted(#[case] name: &str, #[case] quoted: &str) {
        let expected = format!("ALTER TABLE `my shop`.{quoted} ALGORITHM=INPLACE, REORGANIZE PARTITION");
        assert_eq!(reorganisation(&Table::new("my shop", name, 2)), expected);
    }

    #[test]
    fn a_table_has_only_the_fragments_of_its_exact_name() {
        let tables = pairs(&[("é", "Items"), ("é", "items"), ("é", "no fragments"), ("é", "unknown")]);
        let names =
            [("1", "é/def/Items"), ("2", "é/def/items"), ("3", "é/def/NDB$BLOB_1_1"), ("4", "é/def/no fragments")];
        let tables = join(tables, pairs(&names), pairs(&[("1", "2"), ("2", "4"), ("3", "4")]));
        assert_eq!(tables.iter().map(|table| table.primaries).collect::<Vec<_>>(), [2, 4, 0, 0]);
    }

    #[rstest]
    #[case::dropped(1146, "", Some(Reorganised::Gone))]
    #[case::database_dropped(1049, "", Some(Reorganised::Gone))]
    #[case::explicit_partitions(1511, "", Some(Reorganised::FixedPartitions))]
    #[case::max_rows(1846, "Reason: REORGANIZE of table with MAX_ROWS.", Some(Reorganised::FixedPartitions))]
    #[case::another_reason(1846, "Reason: Failed to open", None)]
    #[case::out_of_memory(1114, "The table is full", None)]
    fn a_refusal_that_would_never_pass_is_an_outcome(
        #[case] code: u16,
        #[case] message: &str,
        #[case] expected: Option<Reorganised>,
    ) {
        assert_eq!(outcome(&Table::new("a", "b", 2), Err(refusal(code, message))).ok(), expected);
    }

    #[rstest]
    #[case::done(&[("note", "recreating"), ("status", "OK")], None)]
    #[case::capital(&[("Error", "full"), ("status", "Operation failed")], Some("full"))]
    #[case::lower_case(&[("error", "Corrupt")], Some("Corrupt"))]
    fn an_error_row_is_a_failure(#[case] rows: &[(&str, &str)], #[case] expected: Option<&str>) {
        assert_eq!(first_error(pairs(rows)).as_deref(), expected);
    }
}
