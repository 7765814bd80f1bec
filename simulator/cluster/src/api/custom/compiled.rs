//! A version's schema, parsed and checked once. An exploration creates the same CRDs in thousands of clusters.

use std::{collections::VecDeque, sync::Arc};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;

use super::{Schema, cel, structure};
use crate::api::problems::Problems;

pub(super) const SCHEMA_PATH: &str = "spec.validation.openAPIV3Schema";
/// How many schemas the process remembers.
const REMEMBERED: usize = 32;

pub(super) struct Compiled {
    source: Value,
    pub(super) schema: Arc<Schema>,
    /// Why the API server refuses the schema, if it does.
    pub(super) problems: Problems,
}

impl Compiled {
    pub(super) fn of(source: &Value) -> Arc<Self> {
        static RECENT: Mutex<VecDeque<Arc<Compiled>>> = Mutex::new(VecDeque::new());
        if let Some(known) = RECENT.lock().iter().find(|known| known.source == *source) {
            return known.clone();
        }
        let compiled = Arc::new(Self::new(source));
        let mut recent = RECENT.lock();
        recent.push_front(compiled.clone());
        recent.truncate(REMEMBERED);
        compiled
    }

    fn new(source: &Value) -> Self {
        let mut problems = Problems::default();
        match source {
            Value::Null => problems.required(SCHEMA_PATH, "schemas are required"),
            _ => structure::check(SCHEMA_PATH, source, &mut problems),
        }
        // Each check counts on the ones before it, as on a real server.
        let parsed = problems.is_empty().then(|| Schema::deserialize(source));
        let schema = parsed.and_then(|it| it.map_err(|error| problems.invalid(SCHEMA_PATH, "object", error)).ok());
        let schema = schema.unwrap_or_default();
        cel::check_rules(SCHEMA_PATH, &schema, &mut problems);
        if problems.is_empty() {
            schema.check_defaults(SCHEMA_PATH, &mut problems);
        }
        Self { source: source.clone(), schema: Arc::new(schema), problems }
    }
}
