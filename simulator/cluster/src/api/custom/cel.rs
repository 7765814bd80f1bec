//! A CRD's CEL rules.

use kube::core::cel::{
    CompilationResult, CompiledSchema, SchemaFormat, ValidationError, ValidationErrors, Validator, compile_schema,
};
use serde_json::Value;

use super::{Schema, check::type_name};
use crate::api::{
    json::{JsonExt, equal_except},
    problems::Problems,
};

thread_local! {
    /// Costly to set up, and the same for every schema.
    static CEL: Validator = Validator::new();
}

pub(super) struct CelRules {
    compiled: CompiledSchema,
    /// The fields of an object that can change with no need to ask the rules again.
    unseen: Option<&'static [&'static str]>,
    /// Whether the items of some list have a transition rule.
    compares_items: bool,
}

impl CelRules {
    pub(super) fn compile(schema: &Value) -> Self {
        let mut compiled = compile_schema(schema);
        let sees_status =
            own_text(&compiled).contains("status") || compiled.properties.get("status").is_some_and(has_rules);
        // Any other rule spares a value that has not changed, but one about changes may demand one.
        let unseen = match find_rule(&compiled, &|rule| rule.is_transition_rule) {
            Some(_) => None,
            None if sees_status => Some(&["metadata"][..]),
            None => Some(&["metadata", "status"][..]),
        };
        trim(&mut compiled, "");
        Self { compares_items: compares_items(&compiled), compiled, unseen }
    }

    /// Reports the rules that did not compile. `path` is that of the schema in its CRD.
    pub(super) fn check_syntax(&self, path: &str, problems: &mut Problems) {
        check_syntax(path, &self.compiled, problems);
    }

    /// `problems` are those that `schema` has found.
    pub(super) fn check(&self, schema: &Schema, new: &Value, old: Option<&Value>, problems: &mut Problems) {
        if !has_rules(&self.compiled)
            || old.zip(self.unseen).is_some_and(|(old, unseen)| equal_except(old, new, unseen))
        {
            return;
        }
        if problems.blocks_rules() {
            let detail = "some validation rules were not checked because the object was invalid; correct the existing \
                          errors to complete validation";
            return problems.invalid("<nil>", Value::Null, detail);
        }
        let mut errors = self.failures(&self.compiled, schema, new, old);
        // They come in the order of a hash map.
        errors.sort_by(|left, right| left.field_path.cmp(&right.field_path));
        for error in errors {
            let path = if error.field_path.is_empty() { "<nil>" } else { &error.field_path };
            match error.reason.as_deref() {
                Some("FieldValueForbidden") => problems.forbidden(path, &error.message),
                Some("FieldValueRequired") => problems.required(path, &error.message),
                _ => problems.invalid(path, type_name(at_path(new, &error.field_path)), &error.message),
            }
        }
    }

    /// The rules that `new` breaks, with paths that start from it.
    fn failures(
        &self,
        rules: &CompiledSchema,
        schema: &Schema,
        new: &Value,
        old: Option<&Value>,
    ) -> Vec<ValidationError> {
        let outcome = CEL.with(|cel| cel.validate_compiled(rules, new, old));
        let mut errors = outcome.err().map(ValidationErrors::into_vec).unwrap_or_default();
        errors.retain(|error| !old.is_some_and(|old| is_spared(error, rules, new, old)));
        // The validator pairs the items of lists by position, and the server by key.
        if self.compares_items && old.is_some() {
            errors.retain(|error| !error.field_path.split('[').skip(1).any(|rest| rest.starts_with(char::is_numeric)));
            errors.extend(self.failures_in_lists(rules, schema, new, old));
        }
        errors
    }

    fn failures_in_lists(
        &self,
        rules: &CompiledSchema,
        schema: &Schema,
        new: &Value,
        old: Option<&Value>,
    ) -> Vec<ValidationError> {
        let mut found = Vec::new();
        let mut add = |step: &str, errors: Vec<ValidationError>| {
            for mut error in errors {
                let dot = if error.field_path.is_empty() || error.field_path.starts_with('[') { "" } else { "." };
                error.field_path = format!("{step}{dot}{}", error.field_path);
                found.push(error);
            }
        };
        if let (Some(rules), Some(items)) = (&rules.items, &schema.items) {
            for (index, item) in new.items().iter().enumerate() {
                let is_same = |old: &&Value| schema.list_keys.iter().all(|key| old[key] == item[key]);
                let old = old.filter(|_| !schema.list_keys.is_empty()).and_then(|old| old.items().iter().find(is_same));
                add(&format!("[{index}]"), self.failures(rules, items, item, old));
            }
        }
        for (name, value) in new.as_object().into_iter().flatten() {
            let rules = rules.properties.get(name).or(rules.additional_properties.as_deref());
            if let (Some(rules), Some(schema)) = (rules, schema.field(name)) {
                add(name, self.failures_in_lists(rules, schema, value, old.and_then(|old| old.get(name))));
            }
        }
        found
    }
}

/// A value that has not changed may go on breaking a rule, unless that is about changes.
fn is_spared(error: &ValidationError, rules: &CompiledSchema, new: &Value, old: &Value) -> bool {
    let Some(broken) = find_rule(rules, &|compiled| compiled.rule.rule == error.rule) else { return false };
    let blamed = broken.rule.field_path.as_deref().unwrap_or_default().trim_start_matches('.');
    let path = error.field_path.strip_suffix(blamed).unwrap_or(&error.field_path);
    !broken.is_transition_rule && at_path(new, path) == at_path(old, path)
}

fn below(schema: &CompiledSchema) -> impl Iterator<Item = &CompiledSchema> {
    let single = [&schema.items, &schema.additional_properties].into_iter().flatten().map(Box::as_ref);
    let combined = [&schema.all_of, &schema.any_of, &schema.one_of].into_iter().flatten();
    schema.properties.values().chain(single).chain(combined)
}

fn has_rules(schema: &CompiledSchema) -> bool {
    !schema.validations.is_empty() || below(schema).any(has_rules)
}

fn has_format(schema: &CompiledSchema) -> bool {
    matches!(schema.format, SchemaFormat::DateTime | SchemaFormat::Duration) || below(schema).any(has_format)
}

fn find_rule<'a>(
    schema: &'a CompiledSchema,
    wanted: &impl Fn(&CompilationResult) -> bool,
) -> Option<&'a CompilationResult> {
    let own = schema.validations.iter().flatten().find(|rule| wanted(rule));
    own.or_else(|| below(schema).find_map(|schema| find_rule(schema, wanted)))
}

fn compares_items(schema: &CompiledSchema) -> bool {
    let in_items = schema.items.as_ref().and_then(|items| find_rule(items, &|rule| rule.is_transition_rule));
    in_items.is_some() || below(schema).any(compares_items)
}

/// The source of the rules that stand at this very node.
fn own_text(schema: &CompiledSchema) -> String {
    let rules = schema.validations.iter().flatten().map(|compiled| &compiled.rule);
    rules.flat_map(|rule| [rule.rule.as_str(), rule.message_expression.as_deref().unwrap_or_default()]).collect()
}

/// The validator converts the value afresh at every node of the schema, so those that no rule needs are dropped: the
/// ones with no rule in them, that no rule `above` names, and that compare as they are written.
fn trim(schema: &mut CompiledSchema, above: &str) {
    let text = format!("{above}{}", own_text(schema));
    // A field that is not a plain identifier is escaped in a rule, and under a map's schema a name is data.
    let is_named = |name: &str| text.contains(name) || !name.chars().all(char::is_alphanumeric);
    let keeps_all = schema.additional_properties.is_some();
    schema.properties.retain(|name, field| keeps_all || is_named(name) || has_rules(field) || has_format(field));
    let single = [&mut schema.items, &mut schema.additional_properties].into_iter().flatten().map(Box::as_mut);
    schema.properties.values_mut().chain(single).for_each(|below| trim(below, &text));
}

fn check_syntax(path: &str, rules: &CompiledSchema, problems: &mut Problems) {
    let errors = rules.validations.iter().enumerate().filter_map(|(index, rule)| Some((index, rule.as_ref().err()?)));
    for (index, error) in errors {
        problems.invalid(
            format_args!("{path}.x-kubernetes-validations[{index}].rule"),
            "object",
            format_args!("compilation failed: {error}"),
        );
    }
    let mut below: Vec<_> =
        rules.properties.iter().map(|(name, rules)| (format!("properties[{name}]"), rules)).collect();
    below.sort_by(|left, right| left.0.cmp(&right.0));
    below.extend(rules.items.as_deref().map(|rules| ("items".to_owned(), rules)));
    below.extend(rules.additional_properties.as_deref().map(|rules| ("additionalProperties".to_owned(), rules)));
    for (field, rules) in below {
        check_syntax(&format!("{path}.{field}"), rules, problems);
    }
}

/// Follows a path such as `spec.roles[0].name`.
fn at_path<'a>(object: &'a Value, path: &str) -> &'a Value {
    path.split(['.', '[', ']']).filter(|step| !step.is_empty()).fold(object, |value, step| {
        match step.parse::<usize>() {
            Ok(index) if value.is_array() => &value[index],
            _ => &value[step],
        }
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    /// Whether a write passes that changes the status, and only respells the spec.
    #[rstest]
    #[case::on_the_status("/properties/status", "self.count < 2", false)]
    #[case::at_the_root("", "self.status.count < 2", false)]
    #[case::a_transition_of_the_whole("", "self == oldSelf", false)]
    #[case::a_demand_for_change("/properties/spec", "self != oldSelf", false)]
    #[case::a_time_in_another_zone_is_equal("/properties/spec", "self == oldSelf", true)]
    #[case::a_time_far_below_keeps_its_type("", "self.status.count < 9 && self.spec.at.getFullYear() == 2025", true)]
    fn no_shortcut_hides_a_rule(#[case] place: &str, #[case] rule: &str, #[case] passes: bool) {
        let mut schema = json!({"type": "object", "properties": {
            "spec": {"type": "object", "properties": {"at": {"type": "string", "format": "date-time"}}},
            "status": {"type": "object", "properties": {"count": {"type": "integer"}}},
        }});
        schema.pointer_mut(place).unwrap()["x-kubernetes-validations"] = json!([{"rule": rule}]);
        let object = |at: &str, count: u8| json!({"spec": {"at": at}, "status": {"count": count}});
        let (old, new) = (object("2025-01-01T00:00:00Z", 1), object("2025-01-01T01:00:00+01:00", 2));
        let mut problems = Problems::default();
        CelRules::compile(&schema).check(&Schema::default(), &new, Some(&old), &mut problems);
        assert_eq!(problems.is_empty(), passes);
    }
}
