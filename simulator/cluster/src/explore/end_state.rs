//! What a run left in the cluster, less whatever may rightly differ between two runs.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use itertools::{EitherOrBoth, Itertools};
use regex::{Captures, Regex};
use serde_json::Value;

use crate::{
    Actor, Cluster, Verb,
    api::{Object, Record},
};

/// Versions, and what the cluster allocates.
const INCIDENTAL_FIELDS: [&str; 6] =
    ["resourceVersion", "generation", "observedGeneration", "nodeName", "nodePort", "healthCheckNodePort"];
const GENERATED_SUFFIX: usize = 5;
const SECRET: &str = "Secret ";
const GONE: &str = "(gone)";
/// Stands for a generated secret in the clean run, and equals any other. No base64 looks like it.
const GENERATED: &str = "(generated)";

/// UIDs, times and addresses, wherever they stand.
static INCIDENTAL_TEXT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let uid = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    Regex::new(&format!(r"{uid}|[0-9-]{{10}}T[0-9:.]{{8,}}Z|[0-9]{{1,3}}(\.[0-9]{{1,3}}){{3}}")).ok()
});

/// The objects that a cluster has, in the form in which an [`Explorer`](crate::Explorer) compares two runs.
#[derive(Debug)]
pub struct EndState(
    /// By kind, namespace and name. Several share an entry when their names were generated.
    BTreeMap<String, Vec<Value>>,
);

impl EndState {
    /// Takes the objects as they are now. `ignore` is as in [`Explorer::ignoring`](crate::Explorer::ignoring).
    pub fn of(cluster: &Cluster, ignore: &dyn Fn(&mut Value)) -> Self {
        let journal: Vec<_> = cluster.server().read(|store| store.journal.since(0).cloned().collect());
        // These are large, and only a controller that writes them can make them differ.
        let is_by_controller = |record: &Record| matches!(record.actor, Actor::ServiceAccount { .. });
        let mut skipped = vec!["CustomResourceDefinition", "ClusterRole"];
        skipped.retain(|kind| !journal.iter().any(|it| is_by_controller(it) && it.kind.resource.kind == *kind));
        skipped.push("Event");

        let (mut latest, mut blur) = (BTreeMap::new(), Blur::default());
        for record in journal.iter().filter(|record| !skipped.contains(&record.kind.resource.kind.as_str())) {
            latest
                .insert((&record.kind.resource.kind, record.object.namespace(), record.object.name()), record.after());
            blur.learn(&record.object, record.verb == Verb::Deleted);
        }

        let mut objects = BTreeMap::<_, Vec<_>>::new();
        for ((kind, namespace, name), object) in latest {
            let Some(mut object) = object.map(|object| Value::clone(object.json())) else { continue };
            ignore(&mut object);
            if !object.is_null() {
                blur.object(&mut object);
                let (name, slash) = (blur.text(name), if namespace.is_empty() { "" } else { "/" });
                objects.entry(format!("{kind} {namespace}{slash}{name}")).or_default().push(object);
            }
        }
        objects
            .values_mut()
            .filter(|twins| twins.len() > 1)
            .for_each(|twins| twins.sort_by_cached_key(Value::to_string));
        Self(objects)
    }

    pub(super) fn has_secrets(&self) -> bool {
        self.0.keys().any(|key| key.starts_with(SECRET))
    }

    /// Takes the values of Secrets that are not the same in `again`, another clean run, to be generated.
    pub(super) fn forget_generated_secrets(&mut self, again: &Self) {
        for (key, secrets) in self.0.iter_mut().filter(|(key, _)| key.starts_with(SECRET)) {
            for (secret, other) in secrets.iter_mut().zip(again.0.get(key).into_iter().flatten()) {
                let values = secret.get_mut("data").and_then(Value::as_object_mut).into_iter().flatten();
                values
                    .filter(|(name, value)| other["data"][name] != **value)
                    .for_each(|(_, it)| *it = GENERATED.into());
            }
        }
    }

    /// The first way in which this differs from `other`, which the text calls `name`.
    pub fn difference(&self, other: &Self, name: &str) -> Option<String> {
        other.0.keys().chain(self.0.keys()).find_map(|key| {
            let [ours, theirs] = [self, other].map(|state| state.0.get(key).map(Vec::as_slice).unwrap_or_default());
            if ours.len() != theirs.len() {
                return Some(format!("it ends with {} of {key}, and {name} with {}", ours.len(), theirs.len()));
            }
            let (path, ours, theirs) = ours.iter().zip(theirs).find_map(|(a, b)| first_difference(a, b, ""))?;
            let (ours, theirs) = first_different_lines(ours, theirs).unwrap_or_else(|| (ours.clone(), theirs.clone()));
            Some(format!("{key}: {path} ends as {ours}, and in {name} as {theirs}"))
        })
    }
}

/// Hides which name, UID or address an object was given, but not that something still refers to one that is gone.
#[derive(Default)]
struct Blur<'a> {
    /// What stands for each generated name.
    generated: BTreeMap<&'a str, String>,
    /// The UIDs of deleted objects, and the addresses of deleted pods. Neither is ever used again.
    gone: BTreeSet<&'a str>,
}

impl<'a> Blur<'a> {
    fn learn(&mut self, object: &'a Object, is_deleted: bool) {
        let (name, object, mark) = (object.name(), object.body(), if is_deleted { GONE } else { "*" });
        // A StatefulSet's pods have a `generateName` too, and names that mean something.
        let prefix = object["metadata"]["generateName"].as_str().filter(|it| name.len() == it.len() + GENERATED_SUFFIX);
        self.generated.extend(prefix.map(|prefix| (name, format!("{prefix}{mark}"))));
        if is_deleted {
            self.gone
                .extend([&object["metadata"]["uid"], &object["status"]["podIP"]].into_iter().filter_map(Value::as_str));
        }
    }

    fn object(&self, object: &mut Value) {
        let group = object["apiVersion"].as_str().and_then(|it| it.split_once('/')).map(|(group, _)| group);
        let is_custom = group.is_some_and(|group| group.contains('.') && !group.ends_with(".k8s.io"));
        for (field, value) in object.as_object_mut().into_iter().flatten() {
            // There, a field's name says nothing of who chose its value.
            let is_the_users = field == "data" || (is_custom && field == "spec");
            self.value(value, if is_the_users { &[] } else { &INCIDENTAL_FIELDS });
        }
    }

    fn value(&self, value: &mut Value, dropped: &[&str]) {
        match value {
            Value::String(text) => *text = self.text(text).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item, dropped)),
            Value::Object(fields) => {
                fields.retain(|key, _| !dropped.contains(&key.as_str()));
                fields.values_mut().for_each(|field| self.value(field, dropped));
                // The managed fields name an owner by its UID and an address by itself.
                if fields.keys().any(|key| key.starts_with("k:")) {
                    *fields =
                        std::mem::take(fields).into_iter().map(|(key, it)| (self.text(&key).into(), it)).collect();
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

    fn text<'t>(&'t self, text: &'t str) -> Cow<'t, str> {
        let mark = |found: &Captures| if self.gone.contains(&found[0]) { GONE } else { "*" };
        match (self.generated.get(text), INCIDENTAL_TEXT.as_ref()) {
            (Some(name), _) => name.into(),
            (None, Some(incidental)) => incidental.replace_all(text, mark),
            (None, None) => text.into(),
        }
    }
}

fn first_difference<'a>(ours: &'a Value, theirs: &'a Value, path: &str) -> Option<(String, &'a Value, &'a Value)> {
    match (ours, theirs) {
        _ if ours == theirs || (ours.is_string() && theirs == GENERATED) => None,
        (Value::Object(a), Value::Object(b)) => a
            .keys()
            .chain(b.keys())
            .find_map(|key| first_difference(&ours[key], &theirs[key], &format!("{path}.{key}"))),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).enumerate().find_map(|(i, (a, b))| first_difference(a, b, &format!("{path}[{i}]")))
        }
        _ => Some((path.to_owned(), ours, theirs)),
    }
}

/// For two texts such as configuration files, the first line in which they differ.
fn first_different_lines(ours: &Value, theirs: &Value) -> Option<(Value, Value)> {
    let (ours, theirs) = (ours.as_str()?.lines(), theirs.as_str()?.lines());
    let lines = ours.zip_longest(theirs).map(EitherOrBoth::left_and_right).find(|(ours, theirs)| ours != theirs)?;
    Some((lines.0.into(), lines.1.into()))
}
