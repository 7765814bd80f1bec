//! How a scenario's `where` and `has` are compared with objects.

use serde_json::Value;

/// How much of a value a message shows.
const SHOWN_BYTES: usize = 400;
const SHOWN_ITEMS: usize = 5;

/// Whether `text` fits `pattern`, in which `*` stands for any text and `?` for one character.
pub(crate) fn glob(pattern: &str, text: &str) -> bool {
    let text: Vec<_> = text.chars().collect();
    // Whether the pattern so far can end just before each character.
    let mut reachable: Vec<_> = (0..=text.len()).map(|position| position == 0).collect();
    for wanted in pattern.chars() {
        if wanted == '*' {
            let first = reachable.iter().position(|it| *it).unwrap_or(reachable.len());
            reachable[first..].fill(true);
        } else {
            let advanced =
                reachable.iter().zip(&text).map(|(here, found)| *here && (wanted == '?' || wanted == *found));
            reachable = [false].into_iter().chain(advanced).collect();
        }
    }
    reachable.last() == Some(&true)
}

/// Checks `value` against `pattern`, and otherwise names the first difference.
///
/// A map may have further keys, and `null` asks for absence. A list of maps must appear in that order among any
/// others, while any other list must be equal.
pub(crate) fn check(pattern: &Value, value: &Value) -> Result<(), String> {
    compare(pattern, value, "")
}

fn compare(pattern: &Value, value: &Value, path: &str) -> Result<(), String> {
    let items = value.as_array().map(Vec::as_slice).unwrap_or_default();
    let fits = match (pattern, value) {
        (Value::Object(fields), Value::Object(_) | Value::Null) => {
            return fields.iter().try_for_each(|(key, field)| compare(field, &value[key], &format!("{path}.{key}")));
        }
        (Value::Array(wanted), Value::Array(_) | Value::Null) if wanted.iter().any(Value::is_object) => {
            return find_in_order(wanted, items, path);
        }
        // A short list says more as a whole.
        (Value::Array(wanted), Value::Array(_)) if wanted.len() == items.len() && items.len() > SHOWN_ITEMS => {
            let mut pairs = wanted.iter().zip(items).enumerate();
            return pairs.try_for_each(|(index, (entry, item))| compare(entry, item, &format!("{path}[{index}]")));
        }
        (Value::Array(wanted), Value::Array(_) | Value::Null) => {
            wanted.len() == items.len() && wanted.iter().zip(items).all(|(entry, item)| check(entry, item).is_ok())
        }
        (Value::String(wanted), Value::String(text)) => glob(wanted, text),
        _ => pattern == value,
    };
    if fits {
        Ok(())
    } else {
        Err(format!("{} is {}, not {}", path.trim_start_matches('.'), show(value), show(pattern)))
    }
}

/// If an entry of `wanted` fits no item, the difference is that from the item which it resembles most.
fn find_in_order(wanted: &[Value], items: &[Value], path: &str) -> Result<(), String> {
    let mut rest = items.iter();
    let Some(missing) = wanted.iter().find(|entry| !rest.any(|item| check(entry, item).is_ok())) else { return Ok(()) };
    let list = path.trim_start_matches('.');
    // The first of equally good items wins.
    match items.iter().enumerate().rev().max_by_key(|(_, item)| resemblance(missing, item)) {
        Some((index, item)) => {
            compare(missing, item, &format!("{path}[{index}]"))?;
            Err(format!("{list}[{index}] fits {}, but must come after the entries before that", show(missing)))
        }
        None => Err(format!("{list} is empty, so it lacks {}", show(missing))),
    }
}

/// How many of the fields that name an item agree, and then how many agree in all.
fn resemblance(pattern: &Value, item: &Value) -> (usize, usize) {
    let fields = pattern.as_object().into_iter().flatten();
    let agreeing: Vec<_> = fields.filter(|(key, field)| check(field, &item[key]).is_ok()).map(|(key, _)| key).collect();
    (agreeing.iter().filter(|key| matches!(key.as_str(), "name" | "type")).count(), agreeing.len())
}

fn show(value: &Value) -> String {
    if value.is_null() { "absent".to_owned() } else { quorate_core::text::clip(&value.to_string(), SHOWN_BYTES) }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("etcd-?", "etcd-2", true)]
    #[case("etcd-?", "etcd-2-leave", false)]
    #[case("*-leave*", "a-leave", true)]
    #[case("a*b*c", "a-c-b", false)]
    #[case("x*", "", false)]
    #[case("", "", true)]
    fn globs(#[case] pattern: &str, #[case] text: &str, #[case] expected: bool) {
        assert_eq!(glob(pattern, text), expected);
    }

    #[rstest]
    #[case::subset(json!({"a": {"b": 1}}), None)]
    #[case::absent(json!({"a": {"c": null}, "d": [], "e": {"f": null}}), None)]
    #[case::maps_in_order(json!({"maps": [{"n": 1}, {"n": 3}]}), None)]
    #[case::differs(json!({"a": {"b": 2}}), Some("a.b is 1, not 2"))]
    #[case::missing(json!({"x": {"y": "z"}}), Some("x.y is absent, not \"z\""))]
    #[case::present(json!({"a": {"b": null}}), Some("a.b is 1, not absent"))]
    #[case::scalars_exactly(json!({"words": ["a"]}), Some("words is"))]
    #[case::maps_out_of_order(json!({"maps": [{"n": 3}, {"n": 1}]}), Some("maps[0] fits {\"n\":1}, but must come after"))]
    #[case::in_the_item_of_that_name(json!({"pods": [{"name": "b", "up": true}]}), Some("pods[1].up is false, not true"))]
    #[case::in_no_item(json!({"none": [{"n": 1}]}), Some("none is empty, so it lacks {\"n\":1}"))]
    #[case::not_empty(json!({"maps": []}), Some("maps is"))]
    fn patterns(#[case] pattern: Value, #[case] difference: Option<&str>) {
        let pods = json!([{"name": "a", "up": true}, {"name": "b", "up": false}]);
        let value = json!({"pods": pods, "a": {"b": 1}, "words": ["a", "b"], "maps": [{"n": 1}, {"n": 2}, {"n": 3}]});
        let found = check(&pattern, &value).err();
        assert_eq!(found.is_some(), difference.is_some(), "{found:?}");
        assert!(found.unwrap_or_default().starts_with(difference.unwrap_or_default()));
    }
}
