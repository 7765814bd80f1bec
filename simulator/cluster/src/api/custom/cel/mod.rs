//! A CRD's CEL rules.
//!
//! The `cel` crate parses a rule, and `kube-cel` has Kubernetes' functions. Neither knows types or costs, by which the
//! API server refuses a rule. So a rule is turned into a small [`tree`], which is then [`estimate`]d when its CRD is
//! written, and [`evaluate`]d when an object is.

mod estimate;
mod evaluate;
mod functions;
mod reach;
mod time;
mod tree;
mod types;
mod values;

use serde::Deserialize;
use serde_json::Value;

use self::{evaluate::Evaluator, tree::Node, types::Type};
use super::{Schema, check::type_name};
use crate::api::{json::join, limits::MAX_BODY_BYTES, problems::Problems};

/// The most that a rule may cost, for all the values that it applies to in one object.
const RULE_BUDGET: u64 = 10_000_000;
const SCHEMA_BUDGET: u64 = 100_000_000;
const REASONS: [&str; 4] = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];
const ADVICE: &str = "try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, \
                      and strings are declared";

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Rule {
    rule: Expression,
    message: String,
    message_expression: Option<Expression>,
    reason: Option<String>,
    field_path: String,
    optional_old_self: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(from = "String")]
struct Expression {
    source: String,
    tree: Result<Node, String>,
    reads_old: bool,
}

impl From<String> for Expression {
    fn from(source: String) -> Self {
        let tree = Node::parse(&source);
        Self { reads_old: tree.as_ref().is_ok_and(|tree| tree.reads("oldSelf")), source, tree }
    }
}

impl Default for Expression {
    fn default() -> Self {
        String::new().into()
    }
}

/// Where a schema stands in its CRD.
#[derive(Clone, Copy)]
struct Place {
    is_root: bool,
    /// How many values of one object it can apply to, if the lists and maps around it are all bounded.
    count: Option<u64>,
    /// Whether a value there can be paired with its earlier version.
    has_history: bool,
}

/// Checks the rules in a CRD's schema. `path` is that of the schema.
pub(super) fn check_rules(path: &str, root: &Schema, problems: &mut Problems) {
    let total = check_rules_at(path, root, Place { is_root: true, count: Some(1), has_history: true }, problems);
    if total > SCHEMA_BUDGET {
        let excess = "x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema exceeds budget";
        problems.forbidden(path, format_args!("{excess} ({ADVICE})"));
    }
}

/// Returns what the rules here and below cost.
fn check_rules_at(path: &str, schema: &Schema, place: Place, problems: &mut Problems) -> u64 {
    let rules = schema.rules.iter().enumerate();
    let mut total = rules.fold(0u64, |total, (index, rule)| {
        total.saturating_add(rule.check(&format!("{path}.x-kubernetes-validations[{index}]"), schema, place, problems))
    });
    let is_list = schema.items.is_some();
    let bound = if is_list { schema.max_items } else { schema.additional().map_or(Some(1), |_| schema.max_properties) };
    let count = place.count.zip(bound).map(|(count, bound)| count.saturating_mul(bound as u64));
    let below =
        Place { is_root: false, count, has_history: place.has_history && !(is_list && schema.list_keys.is_empty()) };
    for (step, part) in schema.parts().filter(|(_, part)| part.has_rules()) {
        total = total.saturating_add(check_rules_at(&format!("{path}.{step}"), part, below, problems));
    }
    total
}

impl Rule {
    /// Returns its cost.
    fn check(&self, path: &str, schema: &Schema, place: Place, problems: &mut Problems) -> u64 {
        self.check_options(path, schema, place, problems);
        let own = Type::of(schema, place.is_root || schema.is_resource);
        let count = place.count.unwrap_or(MAX_BODY_BYTES as u64 / (types::least_bytes(schema) + 1));
        let expressions = [
            ("rule", Some(&self.rule), "bool", count),
            ("messageExpression", self.message_expression.as_ref(), "string", 1),
        ];
        let mut total = 0u64;
        for (field, expression, wanted, count) in expressions {
            let Some(expression) = expression else { continue };
            let (path, tree) = (format!("{path}.{field}"), expression.tree.as_ref().map_err(String::clone));
            let own = own.clone().ok_or("a rule needs a value that has a type".to_owned());
            let is_optional = self.optional_old_self == Some(true);
            match tree.and_then(|tree| estimate::cost(tree, own?, is_optional, wanted)) {
                Ok(cost) if cost.saturating_mul(count) > RULE_BUDGET => {
                    let factor = cost.saturating_mul(count) as f64 / RULE_BUDGET as f64;
                    problems.forbidden(
                        path,
                        format_args!("estimated rule cost exceeds budget by factor of {factor:.1}x ({ADVICE})"),
                    );
                }
                Ok(cost) => total += cost * count,
                Err(why) => problems.invalid(path, &expression.source, format_args!("compilation failed: {why}")),
            }
        }
        total
    }

    fn check_options(&self, path: &str, schema: &Schema, place: Place, problems: &mut Problems) {
        let (field, message) = (|name| join(path, name), self.message.trim());
        if (message.is_empty() && !self.message.is_empty()) || message.contains('\n') {
            problems.invalid(field("message"), &self.message, "must be one line that is not blank");
        }
        if message.is_empty() && self.rule.source.trim().contains('\n') {
            problems.required(field("message"), "message must be specified if rule contains line breaks");
        }
        if let Some(reason) = &self.reason {
            problems.one_of(field("reason"), reason.as_str(), &REASONS);
        }
        if schema.at(&self.field_path).is_none() {
            problems.invalid(field("fieldPath"), &self.field_path, "must be a valid path");
        }
        if self.rule.reads_old && !place.has_history {
            let detail = "oldSelf cannot be used on the uncorrelatable portion of the schema";
            problems.invalid(field("rule"), &self.rule.source, detail);
        }
        if self.optional_old_self.is_some() && !self.rule.reads_old {
            problems.invalid(
                field("optionalOldSelf"),
                self.optional_old_self,
                "may not be set if oldSelf is not used in rule",
            );
        }
    }

    fn report(&self, path: &str, value: &Value, message: &str, problems: &mut Problems) {
        let path = format!("{path}{}", self.field_path);
        let path = Some(path.trim_start_matches('.')).filter(|path| !path.is_empty()).unwrap_or("<nil>");
        match self.reason.as_deref() {
            Some("FieldValueForbidden") => problems.forbidden(path, message),
            Some("FieldValueRequired") => problems.required(path, message),
            Some("FieldValueDuplicate") => problems.duplicate(path, type_name(value)),
            _ => problems.invalid(path, type_name(value), message),
        }
    }
}

/// Reports each rule that a value breaks. One that has not changed may go on breaking a rule, unless that reads `oldSelf`.
pub(super) fn check_value(schema: &Schema, path: &str, value: &Value, old: Option<&Value>, problems: &mut Problems) {
    if !schema.has_rules() || value.is_null() {
        return;
    }
    let old = old.filter(|old| !old.is_null());
    let is_unchanged = old == Some(value);
    let applies = |rule: &&Rule| match rule.rule.reads_old {
        true => old.is_some() || rule.optional_old_self == Some(true),
        false => !is_unchanged,
    };
    let mut evaluator = None;
    for rule in schema.rules.iter().filter(applies) {
        let evaluator = evaluator.get_or_insert_with(|| Evaluator::new(schema, value, old));
        let is_optional = rule.optional_old_self == Some(true);
        let named = Some(rule.message.trim()).filter(|message| !message.is_empty());
        let source = rule.rule.source.trim();
        match evaluator.holds(&rule.rule, is_optional) {
            Ok(true) => {}
            Ok(false) => {
                let computed = rule.message_expression.as_ref().and_then(|it| evaluator.message(it, is_optional));
                let message = computed.or(named.map(str::to_owned)).unwrap_or_else(|| format!("failed rule: {source}"));
                rule.report(path, value, &message, problems);
            }
            Err(why) => {
                let path = if path.is_empty() { "<nil>" } else { path };
                problems.invalid(
                    path,
                    type_name(value),
                    format_args!("{why} evaluating rule: {}", named.unwrap_or(source)),
                );
            }
        }
    }
    match (value, &schema.items) {
        // No rule in a list without keys reads `oldSelf`.
        (Value::Array(_), _) if is_unchanged && schema.list_keys.is_empty() => {}
        (Value::Array(items), Some(of_items)) => {
            for (index, item) in items.iter().enumerate() {
                check_value(of_items, &format!("{path}[{index}]"), item, schema.earlier_item(item, old), problems);
            }
        }
        (Value::Object(fields), _) => {
            for (name, field) in fields {
                if let Some(of_field) = schema.field(name).filter(|schema| schema.has_rules()) {
                    check_value(of_field, &join(path, name), field, old.and_then(|old| old.get(name)), problems);
                }
            }
        }
        _ => {}
    }
}
