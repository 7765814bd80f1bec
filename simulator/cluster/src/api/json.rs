//! Ways to read and edit JSON that cannot panic, whatever shape a request gave it.

use serde_json::{Map, Value};

pub(crate) trait JsonExt {
    /// The string, or the empty one for any other value.
    fn text(&self) -> &str;
    /// The array's items, or none for any other value.
    fn items(&self) -> &[Value];
    /// The items of the array in a field.
    fn items_mut(&mut self, field: &str) -> &mut [Value];
    /// A field, made an empty object if it is absent or null.
    fn child(&mut self, field: &str) -> &mut Value;
    /// Sets a field, or removes it if `value` is null.
    fn set(&mut self, field: &str, value: impl Into<Value>);
    /// Sets a field that is absent.
    fn set_default(&mut self, field: &str, value: impl Into<Value>);
    fn unset(&mut self, field: &str) -> Option<Value>;
}

impl JsonExt for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn items_mut(&mut self, field: &str) -> &mut [Value] {
        self.get_mut(field).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
    }

    fn child(&mut self, field: &str) -> &mut Value {
        self.set_default(field, Map::new());
        // `set_default` has made sure that `self` is an object, the one thing that indexing requires.
        &mut self[field]
    }

    fn set(&mut self, field: &str, value: impl Into<Value>) {
        match (value.into(), self) {
            (Value::Null, this) => drop(this.unset(field)),
            (value, Value::Object(fields)) => drop(fields.insert(field.to_owned(), value)),
            (value, this) => *this = Value::Object(Map::from_iter([(field.to_owned(), value)])),
        }
    }

    fn set_default(&mut self, field: &str, value: impl Into<Value>) {
        if self.get(field).is_none_or(Value::is_null) {
            self.set(field, value);
        }
    }

    fn unset(&mut self, field: &str) -> Option<Value> {
        self.as_object_mut()?.remove(field)
    }
}

/// Whether two objects are equal apart from the named fields.
pub(crate) fn equal_except(left: &Value, right: &Value, ignored: &[&str]) -> bool {
    let fields = [left, right].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
    fields.filter(|field| !ignored.contains(&field.as_str())).all(|field| left[field] == right[field])
}

/// The path of a field, as error messages write it.
pub(crate) fn join(path: &str, field: &str) -> String {
    if path.is_empty() { field.to_owned() } else { format!("{path}.{field}") }
}
