//! The kinds that a cluster serves.

use std::{collections::BTreeMap, sync::Arc};

use kube::Resource;

use super::{ApiError, Kind, Result, kind::id, kinds, published};

/// The versions of each kind, by [`Kind::id`], with the preferred one first. The kinds that are only
/// [published](published::kind) are the same in every cluster, and are not read until one is asked for.
pub(crate) struct Registry(BTreeMap<String, Vec<Arc<Kind>>>);

impl Registry {
    pub(crate) fn built_in() -> Self {
        Self(kinds::all().into_iter().map(|kind| (kind.id.clone(), vec![Arc::new(kind)])).collect())
    }

    /// With no versions, the kind is gone.
    pub(crate) fn define(&mut self, id: &str, versions: Vec<Arc<Kind>>) {
        if versions.is_empty() {
            self.0.remove(id)
        } else {
            self.0.insert(id.to_owned(), versions)
        };
    }

    fn versions(&self, id: &str) -> &[Arc<Kind>] {
        match self.0.get(id) {
            Some(versions) => versions,
            None => published::kind(id).map(std::slice::from_ref).unwrap_or_default(),
        }
    }

    /// Every served version of every kind.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Arc<Kind>> {
        let others = published::resources().iter().filter(|resource| !self.0.contains_key(&resource.id));
        self.0
            .values()
            .flatten()
            .filter(|kind| kind.is_served)
            .chain(others.flat_map(|resource| self.versions(&resource.id)))
    }

    /// The preferred version.
    pub(crate) fn get(&self, id: &str) -> Option<&Arc<Kind>> {
        self.versions(id).first()
    }

    pub(crate) fn version(&self, id: &str, version: &str) -> Option<&Arc<Kind>> {
        self.versions(id).iter().find(|kind| kind.is_served && kind.resource.version == version)
    }

    /// The version in which objects are stored. It need not be served.
    pub(crate) fn storage(&self, id: &str) -> Option<&Arc<Kind>> {
        self.versions(id).iter().find(|kind| kind.is_storage)
    }

    pub(crate) fn of<K: Resource<DynamicType = ()>>(&self) -> Result<Arc<Kind>> {
        let id = id(&K::group(&()), &K::plural(&()));
        let kind = self.version(&id, &K::version(&())).or_else(|| self.get(&id));
        kind.cloned().ok_or_else(|| ApiError::not_served(id))
    }

    /// The kind that a manifest names.
    pub(crate) fn of_manifest(&self, api_version: &str, kind: &str) -> Option<Arc<Kind>> {
        self.all().find(|it| it.resource.api_version == api_version && it.resource.kind == kind).cloned()
    }

    /// Looks a kind up as kubectl would, except that a kind that is only stored yields to a custom one of its name.
    pub(crate) fn named(&self, name: &str) -> Option<Arc<Kind>> {
        let is_named = |kind: &&Arc<Kind>| {
            let names = [&kind.id, &kind.resource.kind, &kind.resource.plural];
            names.into_iter().chain(&kind.short_names).any(|known| known.eq_ignore_ascii_case(name))
        };
        let own = self.0.values().flatten().filter(is_named).min_by_key(|kind| kind.is_custom());
        own.or_else(|| self.all().find(is_named)).cloned()
    }
}
