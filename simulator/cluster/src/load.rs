//! Applying YAML files, such as the CRDs, roles and manifests that a controller ships with.

use std::{fs, path::Path};

use serde_json::Value;

use crate::{
    Actor, Cluster,
    api::{ApiError, Store, Write, unify_numbers},
};

/// The kinds that others depend on, and that are therefore applied first.
const FIRST: [&str; 2] = ["CustomResourceDefinition", "Namespace"];

/// Why [`Cluster::load`] or [`Cluster::load_yaml`] failed.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {reason}")]
#[non_exhaustive]
pub struct LoadError {
    /// The file or the object that is at fault.
    pub place: String,
    /// What is wrong with it.
    pub reason: String,
}

impl LoadError {
    fn new(place: impl std::fmt::Display, reason: impl ToString) -> Self {
        Self { place: place.to_string(), reason: reason.to_string() }
    }
}

impl Cluster {
    /// Applies a YAML or JSON file, or all such files in a folder and below it, as `kubectl apply --server-side` does.
    /// CRDs and namespaces are applied first. An object that names no namespace goes into `default`.
    ///
    /// # Errors
    ///
    /// If a file cannot be read or parsed, there is no object, or the API server refuses one. Earlier objects stay.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<(), LoadError> {
        let mut objects = Vec::new();
        let files = quorate_manifest::files(path.as_ref(), &["json", "yaml", "yml"]);
        for file in files.map_err(|error| LoadError::new(path.as_ref().display(), error))? {
            let bytes = fs::read(&file).map_err(|error| LoadError::new(file.display(), error))?;
            let parsed = quorate_manifest::text(&bytes).and_then(|text| quorate_manifest::objects(&text));
            let parsed = parsed.map_err(|error| LoadError::new(file.display(), error))?;
            objects.extend(parsed.into_iter().map(|object| (file.display().to_string(), object)));
        }
        self.apply_all(&path.as_ref().display().to_string(), objects)
    }

    /// As [`load`](Self::load), for the text of one file.
    ///
    /// # Errors
    ///
    /// If the text cannot be parsed, it has no object, or the API server refuses one.
    pub fn load_yaml(&self, text: &str) -> Result<(), LoadError> {
        const PLACE: &str = "the YAML";
        let objects = quorate_manifest::objects(text).map_err(|error| LoadError::new(PLACE, error))?;
        self.apply_all(PLACE, objects.into_iter().map(|object| (PLACE.to_owned(), object)).collect())
    }

    /// Each object comes with the name of its file.
    fn apply_all(&self, source: &str, mut objects: Vec<(String, Value)>) -> Result<(), LoadError> {
        if objects.is_empty() {
            return Err(LoadError::new(source, "there is no object to apply"));
        }
        objects.sort_by_key(|(_, object)| !FIRST.iter().any(|kind| object["kind"] == *kind));
        for (file, object) in objects {
            let named = ["/apiVersion", "/kind", "/metadata/name"].map(|field| object.pointer(field)?.as_str());
            let [Some(api_version), Some(kind), Some(name)] = named else {
                return Err(LoadError::new(file, "each object needs apiVersion, kind and metadata.name"));
            };
            let applied = self.server().write(|store| apply(store, api_version, kind, name, object.clone()));
            applied.map_err(|error| LoadError::new(format_args!("{file}: {kind} {name}"), error))?;
        }
        Ok(())
    }
}

fn apply(store: &mut Store, api_version: &str, kind: &str, name: &str, mut object: Value) -> Result<(), ApiError> {
    let found = store.kinds().of_manifest(api_version, kind);
    let kind = found.ok_or_else(|| ApiError::not_served(format_args!("{kind} in {api_version}; load its CRD too")))?;
    let namespace = object["metadata"]["namespace"].as_str().filter(|it| !it.is_empty()).unwrap_or("default");
    let write = Write { strict: true, ..Write::new(kind, namespace, Actor::Administrator, "kubectl") };
    unify_numbers(&mut object);
    store.apply(&write, name, object, true).map(drop)
}
