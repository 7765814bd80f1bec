//! One random change to an object.

use fastrand::Rng;
use serde_json::{Value, json};

/// Returns the changed object, and the change in words. Only what lies under the pointer `root` is changed.
pub(crate) fn mutate(object: &Value, root: &str, random: &mut Rng) -> (Value, String) {
    let mut pointers = Vec::new();
    collect(object.pointer(root).unwrap(), root, &mut pointers);
    pointers.retain(|pointer| pointer != "/apiVersion" && pointer != "/kind");
    let (path, other) = (random.choice(&pointers).unwrap(), random.choice(&pointers).unwrap());
    let is_item = path.rsplit('/').next().unwrap().parse::<usize>().is_ok();
    let operation = match random.u8(..10) {
        0 | 1 => json!({ "op": "remove", "path": path }),
        2 if is_item => json!({ "op": "copy", "from": path, "path": path }),
        3 => json!({ "op": "replace", "path": path, "value": object.pointer(other) }),
        _ => json!({ "op": "replace", "path": path, "value": replacement(object.pointer(path).unwrap(), random) }),
    };
    let mut mutant = object.clone();
    json_patch::patch(&mut mutant, &[serde_json::from_value(operation.clone()).unwrap()]).unwrap();
    (mutant, quorate_core::text::clip(&operation.to_string(), 250))
}

fn collect(value: &Value, pointer: &str, pointers: &mut Vec<String>) {
    let parts: Vec<_> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| (key.replace('~', "~0").replace('/', "~1"), it)).collect()
        }
        _ => Vec::new(),
    };
    for (step, part) in parts {
        pointers.push(format!("{pointer}/{step}"));
        collect(part, &format!("{pointer}/{step}"), pointers);
    }
}

/// Mostly a value of the same type, since another type is refused before any deeper check.
fn replacement(old: &Value, random: &mut Rng) -> Value {
    let choices = match old {
        Value::String(_) if random.u8(..4) > 0 => {
            json!(["", " ", "Two Words", "é", "a.b", "-1", "0", "1Gi", "x".repeat(64), "x".repeat(254)])
        }
        Value::Number(_) if random.u8(..4) > 0 => json!([-1, 0, 1, 2, 7, 1.5, 65_536, 2_147_483_648_u32]),
        Value::Bool(old) if random.u8(..4) > 0 => json!([!old]),
        _ => json!([null, "text", 1, true, [], {}, ["text"], { "unknown": 1 }]),
    };
    random.choice(choices.as_array().unwrap()).unwrap().clone()
}
