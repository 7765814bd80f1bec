//! A CRD's CEL rules.

use kube::core::cel::{CompiledSchema, Validator, compile_schema};
use serde_json::Value;

use super::check::type_name;
use crate::api::{json::equal_except, problems::Problems};

thread_local! {
    /// Costly to set up, and the same for every schema.
    static CEL: Validator = Validator::new();
}

pub(super) struct CelRules {
    compiled: CompiledSchema,
    /// The fields of an object that can change with no need to ask the rules again.
    unseen: &'static [&'static str],
}

impl CelRules {
    pub(super) fn compile(schema: &Value) -> Self {
        let mut compiled = compile_schema(schema);
        let sees_status = compiled.validations.iter().flatten().any(|rule| rule.is_transition_rule)
            || own_text(&compiled).contains("status")
            || compiled.properties.get("status").is_some_and(has_rules);
        trim(&mut compiled, "");
        // A finalizer must be removable whatever the rules say.
        Self { compiled, unseen: if sees_status { &["metadata"] } else { &["metadata", "status"] } }
    }

    /// Reports the rules that did not compile. `path` is that of the schema in its CRD.
    pub(super) fn check_syntax(&self, path: &str, problems: &mut Problems) {
        check_syntax(path, &self.compiled, problems);
    }

    pub(super) fn check(&self, new: &Value, old: Option<&Value>, problems: &mut Problems) {
        if !has_rules(&self.compiled) || old.is_some_and(|old| equal_except(old, new, self.unseen)) {
            return;
        }
        let Err(errors) = CEL.with(|cel| cel.validate_compiled(&self.compiled, new, old)) else { return };
        let mut errors = errors.into_vec();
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
}

fn has_rules(schema: &CompiledSchema) -> bool {
    let single = [&schema.items, &schema.additional_properties].into_iter().flatten().map(Box::as_ref);
    let combined = [&schema.all_of, &schema.any_of, &schema.one_of].into_iter().flatten();
    !schema.validations.is_empty() || schema.properties.values().chain(single).chain(combined).any(has_rules)
}

/// The source of the rules that stand at this very node.
fn own_text(schema: &CompiledSchema) -> String {
    let rules = schema.validations.iter().flatten().map(|compiled| &compiled.rule);
    rules.flat_map(|rule| [rule.rule.as_str(), rule.message_expression.as_deref().unwrap_or_default()]).collect()
}

/// The validator converts the value afresh at every node of the schema, so those that no rule needs are dropped: the
/// ones with no rule in them, and whose types no rule `above` can depend on because it never names them.
fn trim(schema: &mut CompiledSchema, above: &str) {
    let text = format!("{above}{}", own_text(schema));
    // A field that is not a plain identifier is escaped in a rule, and under a map's schema a name is data.
    let is_named = |name: &str| text.contains(name) || !name.chars().all(char::is_alphanumeric);
    let keeps_all = schema.additional_properties.is_some();
    schema.properties.retain(|name, field| keeps_all || is_named(name) || has_rules(field));
    let single = [&mut schema.items, &mut schema.additional_properties].into_iter().flatten().map(Box::as_mut);
    schema.properties.values_mut().chain(single).for_each(|below| trim(below, &text));
}

fn check_syntax(path: &str, rules: &CompiledSchema, problems: &mut Problems) {
    for error in rules.compilation_errors() {
        problems.invalid(
            format_args!("{path}.x-kubernetes-validations"),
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

    /// Whether a write that changes only the status passes, with `rule` at the root or else on the status.
    #[rstest]
    #[case::on_the_status("/properties/status", "self.count < 2", false)]
    #[case::at_the_root("", "self.status.count < 2", false)]
    #[case::a_transition_of_the_whole("", "self == oldSelf", false)]
    #[case::a_time_far_below_keeps_its_type("", "self.status.count < 9 && self.spec.at.getFullYear() == 2025", true)]
    fn no_shortcut_hides_a_rule(#[case] place: &str, #[case] rule: &str, #[case] passes: bool) {
        let mut schema = json!({"type": "object", "properties": {
            "spec": {"type": "object", "properties": {"at": {"type": "string", "format": "date-time"}}},
            "status": {"type": "object", "properties": {"count": {"type": "integer"}}},
        }});
        schema.pointer_mut(place).unwrap()["x-kubernetes-validations"] = json!([{"rule": rule}]);
        let object = |count: u8| json!({"spec": {"at": "2025-01-01T00:00:00Z"}, "status": {"count": count}});
        let mut problems = Problems::default();
        CelRules::compile(&schema).check(&object(2), Some(&object(1)), &mut problems);
        assert_eq!(problems.is_empty(), passes);
    }
}
