//! Copies views, routines, triggers and events from one server to another, through their `CREATE` statements.

mod header;

use std::collections::BTreeSet;

use derive_more::Display;
use itertools::Itertools;
use quorate_mysql::{
    connection::{self, bytes, error_code},
    quote::identifier,
};
use serde::{Deserialize, Serialize};

use super::{COPIER, SQL_MODE, Session, failure, literal, local_objects::SYSTEM_SCHEMAS, text};
use crate::engine::SqlError;

const CHARACTER_SET: &str = "character_set_client";
/// What `SHOW CREATE` gives after a routine's or trigger's name. The empty name stands for the statement.
const ROUTINE_COLUMNS: &[&str] = &["sql_mode", "", CHARACTER_SET, "collation_connection"];

/// An unknown database, column, table or function, a view that uses one, and an unknown definer. The peer may have tables
/// and accounts outside NDB.
const MISSING: [u16; 6] = [1049, 1054, 1146, 1305, 1356, 1449];
/// A view, routine, trigger or event of that name exists.
const EXISTS: [u16; 4] = [1050, 1304, 1359, 1537];
/// The function declares nothing about its effects, which a server with a binary log accepts only if it is told to.
const UNTRUSTED_FUNCTION: u16 = 1418;

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[display(rename_all = "lowercase")]
enum Kind {
    Function,
    Procedure,
    View,
    Trigger,
    Event,
}

impl Kind {
    /// Every kind, in an order in which none needs a later one.
    const ALL: [Self; 5] = [Self::Function, Self::Procedure, Self::View, Self::Trigger, Self::Event];

    /// Returns the query for the schemas and names. Triggers fire in the order in which they were created.
    fn listing(self) -> String {
        let (table, prefix, name, rest) = match self {
            Self::Function => ("ROUTINES", "ROUTINE", "ROUTINE_NAME", "AND ROUTINE_TYPE = 'FUNCTION' ORDER BY"),
            Self::Procedure => ("ROUTINES", "ROUTINE", "ROUTINE_NAME", "AND ROUTINE_TYPE = 'PROCEDURE' ORDER BY"),
            Self::View => ("VIEWS", "TABLE", "TABLE_NAME", "ORDER BY"),
            Self::Trigger => ("TRIGGERS", "TRIGGER", "TRIGGER_NAME", "ORDER BY ACTION_ORDER,"),
            Self::Event => ("EVENTS", "EVENT", "EVENT_NAME", "ORDER BY"),
        };
        format!(
            "SELECT {prefix}_SCHEMA, {name} FROM information_schema.{table} \
             WHERE {prefix}_SCHEMA NOT IN {SYSTEM_SCHEMAS} {rest} 1, 2"
        )
    }

    fn columns(self) -> &'static [&'static str] {
        match self {
            Self::View => &ROUTINE_COLUMNS[1..],
            Self::Event => &["sql_mode", "time_zone", "", CHARACTER_SET, "collation_connection"],
            Self::Function | Self::Procedure | Self::Trigger => ROUTINE_COLUMNS,
        }
    }
}

#[derive(Clone, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[display("{kind} {}.{}", identifier(schema), identifier(name))]
struct Object {
    kind: Kind,
    schema: String,
    name: String,
}

/// An object, and how to create it. It is stored in a new data directory, where a later release may find it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Definition {
    object: Object,
    /// The session variables that it was created under, and that decide what its text means.
    settings: Vec<(String, String)>,
    /// The statement, with its definer, in the character set that `settings` name.
    statement: Vec<u8>,
}

impl Definition {
    /// Returns the kind and the name, as a message gives them.
    pub(super) fn name(&self) -> String {
        self.object.to_string()
    }

    /// Returns an event that runs. Anything else is returned as it is.
    pub(super) fn enabled(&self) -> Self {
        let statement = header::with_status(&self.statement, "ENABLE").filter(|_| self.object.kind == Kind::Event);
        Self { statement: statement.unwrap_or_else(|| self.statement.clone()), ..self.clone() }
    }

    /// Returns the statements that create it. The first two are for the session that [`usual_session`] sets up.
    pub(super) fn statements(&self) -> [Vec<u8>; 3] {
        let settings = self.settings.iter().map(|(name, value)| format!("{} = {}", identifier(name), literal(value)));
        let (schema, settings) = (identifier(&self.object.schema), settings.format(", "));
        [format!("USE {schema}").into(), format!("SET SESSION {settings}").into(), self.statement.clone()]
    }
}

/// The statement that undoes a definition's session variables.
pub(super) fn usual_session() -> String {
    format!("SET NAMES utf8mb4, {}", SQL_MODE.assignment())
}

impl Session {
    /// Returns the names of the events that run on this server, as [`Definition::name`] gives them.
    pub(super) async fn enabled_events(&mut self) -> Result<Vec<String>, SqlError> {
        let query = "SELECT EVENT_SCHEMA, EVENT_NAME FROM information_schema.EVENTS WHERE STATUS = 'ENABLED'";
        let name = |row| Some(Object { kind: Kind::Event, schema: text(row, 0)?, name: text(row, 1)? }.to_string());
        Ok(self.rows("list each event", query).await?.iter().filter_map(name).collect())
    }

    /// Returns the server's definitions. Events come disabled, because one that is enabled on two servers runs twice.
    pub(crate) async fn definitions(&mut self) -> Result<Vec<Definition>, SqlError> {
        let objects = self.objects().await?;
        // The server would otherwise convert each text, and write a view's names and strings for this session's mode.
        let verbatim = "SET character_set_results = binary, sql_mode = '', sql_quote_show_create = 1";
        self.rows("set up a session", verbatim).await?;
        let mut definitions = Vec::new();
        for object in objects {
            definitions.push(self.definition(object).await?);
        }
        Ok(definitions)
    }

    async fn objects(&mut self) -> Result<Vec<Object>, SqlError> {
        let mut objects = Vec::new();
        for kind in Kind::ALL {
            let rows = self.rows(&format!("list each {kind}"), &kind.listing()).await?;
            objects.extend(
                rows.iter().filter_map(|row| Some(Object { kind, schema: text(row, 0)?, name: text(row, 1)? })),
            );
        }
        Ok(objects)
    }

    async fn definition(&mut self, object: Object) -> Result<Definition, SqlError> {
        let unusable = || SqlError::Refused(format!("the server gives no usable definition of {object}"));
        let rows = self.rows(&format!("show {object}"), &format!("SHOW CREATE {object}")).await?;
        let row = rows.first().ok_or_else(unusable)?;
        let (mut settings, mut statement) = (Vec::new(), Vec::new());
        for (name, column) in object.kind.columns().iter().zip(1..) {
            match *name {
                "" => statement = bytes(row, column).ok_or_else(unusable)?,
                name => settings.push((name.to_owned(), text(row, column).ok_or_else(unusable)?)),
            }
        }
        match object.kind {
            Kind::View => settings.push(("sql_mode".to_owned(), String::new())),
            Kind::Event => statement = header::with_status(&statement, "DISABLE").ok_or_else(unusable)?,
            Kind::Function | Kind::Procedure | Kind::Trigger => {}
        }
        if let Some((_, set)) = settings.iter().find(|(name, set)| name == CHARACTER_SET && !set.starts_with("utf8")) {
            for part in header::in_utf8(object.kind, &statement).into_iter().rev() {
                let hex: String = statement[part.clone()].iter().map(|byte| format!("{byte:02x}")).join("");
                let query = format!("SELECT CONVERT(_utf8mb4 x'{hex}' USING {})", identifier(set));
                let converted = self.rows(&format!("convert the name of {object}"), &query).await?;
                statement.splice(part, converted.first().and_then(|row| bytes(row, 0)).ok_or_else(unusable)?);
            }
        }
        Ok(Definition { object, settings, statement })
    }

    /// Works as [`Self::create_missing`] does, and then drops the account that does so.
    pub(crate) async fn copy(&mut self, definitions: &[Definition]) -> Result<Vec<String>, SqlError> {
        let reasons = self.create_missing(definitions, |code| MISSING.contains(&code)).await?;
        self.rows("drop an account", &format!("DROP USER IF EXISTS {}@localhost", identifier(COPIER))).await?;
        Ok(reasons)
    }

    /// Creates those of `definitions` that the server lacks. It is safe to interrupt and repeat. It leaves out those that
    /// the server refuses with a code that `may_skip` accepts, and returns why.
    pub(super) async fn create_missing(
        &mut self,
        definitions: &[Definition],
        may_skip: fn(u16) -> bool,
    ) -> Result<Vec<String>, SqlError> {
        let present = BTreeSet::from_iter(self.objects().await?);
        let mut due: Vec<_> = definitions.iter().filter(|it| !present.contains(&it.object)).collect();
        // A view may use another, so the rest are tried again for as long as that gets anywhere.
        let reasons = loop {
            let (mut left, mut reasons) = (Vec::new(), Vec::new());
            for definition in &due {
                let Err(error) = self.create(definition).await else { continue };
                let (code, why) = (error_code(&error), failure(&format!("create {}", definition.object), error));
                match code {
                    Some(code) if EXISTS.contains(&code) => {}
                    Some(code) if may_skip(code) && matches!(why, SqlError::Refused(_)) => {
                        left.push(*definition);
                        reasons.push(why.to_string());
                    }
                    _ => return Err(why),
                }
            }
            if left.len() == due.len() {
                break reasons;
            }
            due = left;
        };
        self.reset().await.map_err(|error| failure("set up a session", error))?;
        Ok(reasons)
    }

    async fn reset(&mut self) -> Result<(), connection::Error> {
        self.0.execute(&usual_session()).await
    }

    async fn create(&mut self, definition: &Definition) -> Result<(), connection::Error> {
        let [schema, settings, statement] = &definition.statements();
        self.reset().await?;
        self.0.execute_bytes(schema).await?;
        self.0.execute_bytes(settings).await?;
        match self.0.execute_bytes(statement).await {
            Err(error) if error_code(&error) == Some(UNTRUSTED_FUNCTION) => {
                self.0.execute("SET GLOBAL log_bin_trust_function_creators = ON").await?;
                let created = self.0.execute_bytes(statement).await;
                self.0.execute("SET GLOBAL log_bin_trust_function_creators = OFF").await.and(created)
            }
            created => created,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_definition_opens_and_its_names_stay_text() {
        let stored = r#"{"object": {"kind": "view", "schema": "a b", "name": "`; DROP"},
            "settings": [["sql_mode", ""]], "statement": [67, 233]}"#;
        let definition: Definition = serde_json::from_str(stored).unwrap();
        assert_eq!(definition.object.to_string(), "view `a b`.```; DROP`");
        assert_eq!(definition.statement, b"C\xe9");
    }
}
