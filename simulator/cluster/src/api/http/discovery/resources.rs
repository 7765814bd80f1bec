//! The groups, versions and resources that are served, in the plain and the aggregated form of discovery.

use std::sync::Arc;

use k8s_openapi::api::core::v1::{Event, Pod};
use kube::core::{ApiResource, Version};
use serde_json::{Value, json};

use crate::api::{Kind, Store, custom::Definition, json::JsonExt, published, scale::ScalePaths};

const READ_AND_CHANGE: &[&str] = &["get", "patch", "update"];

/// In order of precedence, for a name that several groups have: the core group, the other built-in ones, the custom.
pub(super) struct Catalog(Vec<Entry>);

pub(super) struct Entry {
    /// The kind's own, except for Events in their second API.
    pub(super) resource: ApiResource,
    pub(super) kind: Arc<Kind>,
    pub(super) definition: Option<Definition>,
    is_scalable: bool,
}

struct Subresource<'a> {
    name: &'a str,
    /// The group and version of its own kind, if it has one.
    group_version: Option<(&'a str, &'a str)>,
    kind: &'a str,
    verbs: &'a [&'a str],
}

impl Catalog {
    pub(super) fn of(store: &Store) -> Self {
        let entry = |kind: &Arc<Kind>| Entry {
            resource: kind.resource.clone(),
            kind: kind.clone(),
            definition: store.definition(kind),
            is_scalable: ScalePaths::of(kind, store).is_some(),
        };
        let mut entries: Vec<_> = store.kinds().all().map(entry).collect();
        let resource = ApiResource::erase::<k8s_openapi::api::events::v1::Event>(&());
        entries.extend(store.kinds().of::<Event>().map(|events| Entry { resource, ..entry(&events) }));
        entries.sort_by_cached_key(|Entry { resource, kind, .. }| {
            let preference = std::cmp::Reverse(Version::parse(&resource.version).priority());
            (kind.is_custom(), resource.group.clone(), preference)
        });
        Self(entries)
    }

    pub(super) fn entries(&self) -> &[Entry] {
        &self.0
    }

    pub(super) fn served_in(&self, group: &str, version: &str) -> Vec<&Entry> {
        self.0.iter().filter(|entry| entry.resource.group == group && entry.resource.version == version).collect()
    }

    fn groups(&self) -> Vec<&str> {
        distinct(self.0.iter().map(|entry| entry.resource.group.as_str()))
    }

    fn versions(&self, group: &str) -> Vec<&str> {
        let members = self.0.iter().filter(|entry| entry.resource.group == group);
        distinct(members.map(|entry| entry.resource.version.as_str()))
    }

    pub(super) fn group_list(&self) -> Value {
        let groups = self.groups().into_iter().filter(|group| !group.is_empty());
        let groups: Value = groups.filter_map(|group| self.group(group)).collect();
        json!({ "kind": "APIGroupList", "apiVersion": "v1", "groups": groups })
    }

    pub(super) fn group(&self, name: &str) -> Option<Value> {
        let describe = |version| json!({ "groupVersion": format!("{name}/{version}"), "version": version });
        let versions: Vec<_> = self.versions(name).into_iter().map(describe).collect();
        let preferred = versions.first()?;
        Some(json!({
            "kind": "APIGroup",
            "apiVersion": "v1",
            "name": name,
            "versions": versions,
            "preferredVersion": preferred,
        }))
    }

    pub(super) fn resource_list(&self, group: &str, version: &str) -> Option<Value> {
        let entries = self.served_in(group, version);
        let group_version = &entries.first()?.resource.api_version;
        let resources: Value = entries.iter().flat_map(|entry| entry.plain()).collect();
        Some(json!({
            "kind": "APIResourceList",
            "apiVersion": "v1",
            "groupVersion": group_version,
            "resources": resources,
        }))
    }

    /// Either the core group, or all the others.
    pub(super) fn aggregated(&self, core: bool) -> Value {
        let describe = |group| {
            let versions = self.versions(group).into_iter().map(|version| {
                let resources: Value = self.served_in(group, version).into_iter().map(Entry::aggregated).collect();
                json!({ "version": version, "resources": resources, "freshness": "Current" })
            });
            json!({ "metadata": { "name": group }, "versions": versions.collect::<Value>() })
        };
        let items: Value = self.groups().into_iter().filter(|group| group.is_empty() == core).map(describe).collect();
        json!({
            "kind": "APIGroupDiscoveryList",
            "apiVersion": "apidiscovery.k8s.io/v2",
            "metadata": {},
            "items": items,
        })
    }
}

impl Entry {
    fn singular(&self) -> String {
        match &self.definition {
            Some(definition) => definition.names()["singular"].text().to_owned(),
            None => self.resource.kind.to_lowercase(),
        }
    }

    /// The fields that both forms of discovery spell alike.
    fn common(&self) -> Value {
        let (short_names, categories) = match &self.definition {
            Some(definition) => (texts(&definition.names()["shortNames"]), texts(&definition.names()["categories"])),
            None => {
                let categories = published::resource(&self.kind.id).map(|resource| resource.categories.clone());
                (self.kind.short_names.iter().map(String::as_str).collect(), categories.unwrap_or_default())
            }
        };
        let mut common = json!({ "verbs": self.kind.verbs });
        for (field, names) in [("shortNames", short_names), ("categories", categories)] {
            common.set(field, Some(names).filter(|names| !names.is_empty()));
        }
        common
    }

    fn subresources(&self) -> impl Iterator<Item = Subresource<'_>> {
        let all = [
            (self.kind.is::<Pod>(), "binding", None, "Binding", &["create"][..]),
            (self.kind.is::<Pod>(), "eviction", Some(("policy", "v1")), "Eviction", &["create"]),
            (self.is_scalable, "scale", Some(("autoscaling", "v1")), "Scale", READ_AND_CHANGE),
            (self.kind.has_status, "status", None, self.resource.kind.as_str(), READ_AND_CHANGE),
        ];
        all.into_iter().filter_map(|(is_served, name, group_version, kind, verbs)| {
            is_served.then_some(Subresource { name, group_version, kind, verbs })
        })
    }

    /// The resource, then its subresources.
    fn plain(&self) -> Vec<Value> {
        let (plural, namespaced) = (self.resource.plural.as_str(), self.kind.namespaced);
        let mut main = self.common();
        main.set("name", plural);
        main.set("singularName", self.singular());
        main.set("namespaced", namespaced);
        main.set("kind", self.resource.kind.as_str());
        let subresources = self.subresources().map(|Subresource { name, group_version, kind, verbs }| {
            let name = format!("{plural}/{name}");
            let mut json =
                json!({ "name": name, "singularName": "", "namespaced": namespaced, "kind": kind, "verbs": verbs });
            json.set("group", group_version.map(|(group, _)| group));
            json.set("version", group_version.map(|(_, version)| version));
            json
        });
        [main].into_iter().chain(subresources).collect()
    }

    fn aggregated(&self) -> Value {
        let own = (self.resource.group.as_str(), self.resource.version.as_str());
        let response_kind = |(group, version), kind| json!({ "group": group, "version": version, "kind": kind });
        let subresources = self.subresources().map(|Subresource { name, group_version, kind, verbs }| {
            let kind = response_kind(group_version.unwrap_or(own), kind);
            json!({ "subresource": name, "responseKind": kind, "verbs": verbs })
        });
        let mut json = self.common();
        json.set("resource", self.resource.plural.as_str());
        json.set("singularResource", self.singular());
        json.set("scope", if self.kind.namespaced { "Namespaced" } else { "Cluster" });
        json.set("responseKind", response_kind(own, self.resource.kind.as_str()));
        json.set("subresources", subresources.collect::<Value>());
        json
    }
}

fn texts(list: &Value) -> Vec<&str> {
    list.items().iter().filter_map(Value::as_str).collect()
}

/// In the order in which they first come.
fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::BTreeSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}
