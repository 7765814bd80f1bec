//! What a run left in the cluster, less whatever may rightly differ between two runs.

use std::{borrow::Cow, collections::BTreeMap, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use crate::Change;

/// Versions, and what the cluster allocates.
const INCIDENTAL_FIELDS: [&str; 6] =
    ["resourceVersion", "generation", "observedGeneration", "nodeName", "nodePort", "healthCheckNodePort"];
const GENERATED_SUFFIX: usize = 5;

/// UIDs, times and addresses, wherever they stand.
static INCIDENTAL_TEXT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let uid = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    Regex::new(&format!(r"{uid}|[0-9-]{{10}}T[0-9:.]{{8,}}Z|[0-9]{{1,3}}(\.[0-9]{{1,3}}){{3}}")).ok()
});

/// The objects, by kind, namespace and name. Several share an entry when their names were generated.
pub(super) struct EndState(BTreeMap<String, Vec<Value>>);

impl EndState {
    pub(super) fn of(journal: &[Change], ignore: &dyn Fn(&mut Value)) -> Self {
        let (mut latest, mut generated) = (BTreeMap::new(), BTreeMap::new());
        for change in journal.iter().filter(|change| change.kind != "Event") {
            latest.insert((&change.kind, &change.namespace, &change.name), &change.after);
            let prefix = change.after.as_ref().and_then(|object| object["metadata"]["generateName"].as_str());
            // A StatefulSet's pods have a `generateName` too, and names that mean something.
            let prefix = prefix.filter(|prefix| change.name.len() == prefix.len() + GENERATED_SUFFIX);
            generated.extend(prefix.map(|prefix| (change.name.as_str(), format!("{prefix}*"))));
        }

        let mut objects = BTreeMap::<_, Vec<_>>::new();
        for ((kind, namespace, name), object) in latest {
            let Some(mut object) = object.as_deref().cloned() else { continue };
            ignore(&mut object);
            if !object.is_null() {
                blur(&mut object, &generated);
                let name = generated.get(name.as_str()).unwrap_or(name);
                let place = namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
                objects.entry(format!("{kind} {place}{name}")).or_default().push(object);
            }
        }
        objects
            .values_mut()
            .filter(|twins| twins.len() > 1)
            .for_each(|twins| twins.sort_by_cached_key(Value::to_string));
        Self(objects)
    }

    /// The first way in which this differs from the end of the clean run.
    pub(super) fn difference(&self, clean: &Self) -> Option<String> {
        clean.0.keys().chain(self.0.keys()).find_map(|key| {
            let [ours, theirs] = [self, clean].map(|state| state.0.get(key).map(Vec::as_slice).unwrap_or_default());
            if ours.len() != theirs.len() {
                return Some(format!("it ends with {} of {key}, and the clean run with {}", ours.len(), theirs.len()));
            }
            ours.iter().zip(theirs).find_map(|(ours, theirs)| first_difference(ours, theirs, &format!("{key}: ")))
        })
    }
}

fn blur(value: &mut Value, generated: &BTreeMap<&str, String>) {
    match value {
        Value::String(text) => {
            *text = generated.get(text.as_str()).cloned().unwrap_or_else(|| blurred(text).into_owned())
        }
        Value::Array(items) => items.iter_mut().for_each(|item| blur(item, generated)),
        Value::Object(fields) => {
            fields.retain(|key, _| !INCIDENTAL_FIELDS.contains(&key.as_str()));
            fields.values_mut().for_each(|field| blur(field, generated));
            // The managed fields name an owner by its UID and an address by itself.
            if fields.keys().any(|key| key.starts_with("k:")) {
                *fields =
                    std::mem::take(fields).into_iter().map(|(key, it)| (blurred(&key).into_owned(), it)).collect();
            }
            // Their order follows the names, addresses and times that were just blurred.
            for list in ["endpoints", "managedFields"] {
                if let Some(Value::Array(items)) = fields.get_mut(list) {
                    items.sort_by_cached_key(Value::to_string);
                }
            }
        }
        _ => {}
    }
}

fn blurred(text: &str) -> Cow<'_, str> {
    INCIDENTAL_TEXT.as_ref().map_or(text.into(), |incidental| incidental.replace_all(text, "*"))
}

fn first_difference(ours: &Value, theirs: &Value, path: &str) -> Option<String> {
    match (ours, theirs) {
        _ if ours == theirs => None,
        (Value::Object(a), Value::Object(b)) => a
            .keys()
            .chain(b.keys())
            .find_map(|key| first_difference(&ours[key], &theirs[key], &format!("{path}.{key}"))),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).enumerate().find_map(|(i, (a, b))| first_difference(a, b, &format!("{path}[{i}]")))
        }
        _ => Some(format!("{path} ends as {ours}, and in the clean run as {theirs}")),
    }
}
