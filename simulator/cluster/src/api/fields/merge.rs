//! What an apply does to the values: lay the intent over the live object, and take away what is no longer wanted.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{
    Shape,
    set::{FieldSet, describe},
};

pub(super) fn merge(live: &Value, intent: &Value, shape: &Shape) -> Value {
    match (live, intent) {
        _ if !shape.divides(live) => intent.clone(),
        (_, Value::Null) => live.clone(),
        (Value::Object(old), Value::Object(wanted)) => {
            let mut merged = old.clone();
            merged.extend(
                wanted.iter().map(|(field, value)| (field.clone(), merge(&live[field], value, shape.field(field)))),
            );
            merged.into()
        }
        (Value::Array(old), Value::Array(wanted)) => merge_items(old, wanted, shape).into(),
        _ => intent.clone(),
    }
}

/// The intent decides the order of its items. Any other item stays behind the one that it followed.
fn merge_items(live: &[Value], intent: &[Value], shape: &Shape) -> Vec<Value> {
    let places: BTreeMap<_, _> =
        intent.iter().enumerate().map(|(place, item)| (shape.item_step(item), place)).collect();
    let mut merged = Vec::new();
    let mut runs: Vec<_> = intent.iter().map(|item| vec![item.clone()]).collect();
    let mut current = &mut merged;
    for old in live {
        match places.get(&shape.item_step(old)) {
            Some(&place) => {
                current = &mut runs[place];
                current[0] = merge(old, &intent[place], shape.item());
            }
            None => current.push(old.clone()),
        }
    }
    merged.extend(runs.into_iter().flatten());
    merged
}

/// Removes the fields that the writer applied `before` and that are not `wanted` by anybody now. A structure goes as a
/// whole, defaults included, when nobody wants anything in it.
pub(super) fn prune(value: &mut Value, shape: &Shape, before: &FieldSet, wanted: &FieldSet) {
    if !shape.divides(value) {
        return;
    }
    let keep = |step: &str, value: &mut Value, shape: &Shape, is_item: bool| {
        let Some(before) = before.children.get(step) else { return true };
        let wanted = wanted.children.get(step).filter(|wanted| wanted.member || !is_item);
        wanted.inspect(|wanted| prune(value, shape, before, wanted)).is_some()
    };
    match value {
        Value::Object(fields) => {
            fields.retain(|name, value| keep(&format!("f:{name}"), value, shape.field(name), false))
        }
        Value::Array(items) => items.retain_mut(|item| keep(&shape.item_step(item), item, shape.item(), true)),
        _ => {}
    }
}

/// Refuses an intent with list items that cannot be told apart.
pub(crate) fn check_keys(value: &Value, shape: &Shape, path: &str) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    for child in shape.children(value) {
        if child.step == "k:{}" {
            return Err(format!("{path}: associative list with keys has an element that omits all key fields"));
        }
        let step = describe(&child.step);
        check_keys(child.value, child.shape, &format!("{path}{step}"))?;
        if !seen.insert(child.step) {
            return Err(format!("{path}: duplicate entries for key {step}"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case::new_items_go_last("x", "a", "xa")]
    #[case::others_keep_their_place("axb", "abc", "axbc")]
    #[case::the_intent_reorders("axb", "ba", "bax")]
    #[case::inserts_in_the_middle("ac", "abc", "abc")]
    fn order_of_items(#[case] live: &str, #[case] intent: &str, #[case] expected: &str) {
        let list = |names: &str| names.chars().map(|name| json!({ "name": name })).collect::<Value>();
        assert_eq!(merge(&list(live), &list(intent), &Shape::keyed("name", Shape::Deduced)), list(expected));
    }
}
